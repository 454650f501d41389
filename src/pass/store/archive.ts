/** The archived records. There may be hundreds of thousands, so the ledger has only those that a command asks for. */
import pMap from 'p-map';
import { fullName } from '../../model/cluster.ts';
import { unique } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import type { Kube } from '../../model/ports.ts';
import type { ClusterRecord } from '../../model/record.ts';
import type { Fleet, Records } from '../../model/snapshot.ts';
import { SECOND } from '../../model/values.ts';
import { bystanderNamed, infraIDsNamed } from '../../plan/ownership/target.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';
import { allRecords } from '../read/all-records.ts';

/** What a pass spends on each chore at most. The next pass carries on. */
const CHORE_TIME = 30 * SECOND;

/** The records of these infraIDs, archived or not. */
export async function lookUpRecords({ kube }: Pass, infraIDs: string[]): Promise<ClusterRecord[]> {
  const found = await pMap(infraIDs, (infraID) => kube.record(infraID), SIDE_BY_SIDE);
  return found.filter((record) => record !== undefined);
}

/** Goes through the whole archive, which is slow. */
export async function searchArchive(
  pass: Pass,
  isWanted: (record: ClusterRecord) => boolean,
): Promise<ClusterRecord[]> {
  const found: ClusterRecord[] = [];
  for await (const record of allRecords(pass.kube, pass.progress))
    if (record.spec.archivedAt && isWanted(record)) found.push(record);
  return found;
}

/** The records that `stored` lacks, of the fleet and of `targets`, which are infraIDs or `namespace/name`. */
export async function recallFor(
  pass: Pass,
  targets: string[],
  fleet: Fleet,
  stored: Records,
): Promise<ClusterRecord[]> {
  const here = fleet.all.flatMap(({ onAWS, infraID }) => (onAWS && infraID) || []);
  const infraIDs = unique([...here, ...targets.filter((target) => !target.includes('/'))]);
  const recalled = await lookUpRecords(
    pass,
    infraIDs.filter((infraID) => !stored.has(infraID)),
  );
  const unknown = targets.filter(
    (name) => !bystanderNamed(name, fleet) && infraIDsNamed(name, fleet, stored).length === 0,
  );
  const isNamed = ({ spec: { hostedCluster } }: ClusterRecord): boolean =>
    hostedCluster !== undefined && unknown.includes(fullName(hostedCluster));
  return unknown.length > 0 ? [...recalled, ...(await searchArchive(pass, isNamed))] : recalled;
}

/** Labels what earlier releases archived, and gives some of the records that are past --history-retention. */
export async function tidyArchive(pass: Pass): Promise<ClusterRecord[]> {
  async function chore<T>(what: string, work: (kube: Kube) => Promise<T>): Promise<T | undefined> {
    const done = await attempt(work(pass.ports.kube(pass.deadline(CHORE_TIME, what, pass.stop))));
    if (!(done instanceof Failure)) return done;
    if (done.kind === 'stopped') pass.log.info({ passID: pass.id }, `${what} is left to the next pass`);
    else pass.warn('kubernetes', done);
    return undefined;
  }
  await chore('labelling the rest of the archived records', (kube) => kube.labelArchive());
  const before = pass.clock.now() - pass.settings.historyRetention;
  return (await chore('expiring archived records', (kube) => kube.archivedUpTo(before))) ?? [];
}
