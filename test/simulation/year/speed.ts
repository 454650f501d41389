import { checked } from '../../../src/model/stored/record.ts';
import type { World } from './world.ts';

/**
 * The sandbox parses every tag and every record at each call, which would take much of the run. These give the same
 * answers in this world, where no tag changes and a record is only ever replaced.
 */
export function speedUp(world: World) {
  const aws = world.aws();
  const infraIDOf = ({ id }) => world.owners.get(id).infraID;
  aws.taggedClusters = () => [...new Set(aws.all().map(infraIDOf))];
  aws.find = (kind, infraIDs) =>
    aws
      .all()
      .filter((one) => one.kind === kind && infraIDs.includes(infraIDOf(one)))
      .map((one) => ({ ...one, targets: undefined, zone: undefined, terminatedAt: undefined }));

  const known = new WeakMap();
  const checkedOnce = (record) => known.get(record) ?? known.set(record, checked(record)).get(record);
  world.cluster.recordPage = () => ({ records: [...world.cluster.ledger.values()].map(checkedOnce) });
}
