/** Whether a control plane here serves the live HostedClusters that took the infraID of an earlier cluster. */
import pMap from 'p-map';
import { isLive, planeNamespaceOf, type HostedCluster } from '../../model/cluster.ts';
import { Failure, attempt } from '../../model/failure.ts';
import { wasLive } from '../../ledger/phase.ts';
import type { Fleet, Records } from '../../model/snapshot.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';

function hasReappeared({ infraID = '', uid }: HostedCluster, { identity }: Fleet, records: Records): boolean {
  const record = records.get(infraID);
  if (!record) return false;
  return record.spec.reappeared !== undefined || record.spec.hostedCluster?.uid !== uid || !wasLive(record, identity);
}

/** A control plane that the earlier cluster left behind does not count while it is being deleted. */
const hasOwnPlane = (cluster: HostedCluster, fleet: Fleet): boolean =>
  (fleet.planesByNamespace.get(planeNamespaceOf(cluster)) ?? []).some(
    (plane) => isLive(plane) && plane.infraID === cluster.infraID,
  );

/** Fills in `fleet.cameBack`. A read that fails only leaves the earlier cluster's signs of life in force. */
export async function readReappeared(pass: Pass, fleet: Fleet, records: Records): Promise<void> {
  const read = async (cluster: HostedCluster): Promise<void> => {
    const api = await attempt(pass.kube.apiDeployment(planeNamespaceOf(cluster)));
    if (api instanceof Failure) pass.warn('kubernetes', api, { infraID: cluster.infraID });
    else if (api.state === 'available') fleet.cameBack.add(cluster.uid);
  };
  const clusters = fleet.all.filter(
    (cluster) => isLive(cluster) && hasReappeared(cluster, fleet, records) && hasOwnPlane(cluster, fleet),
  );
  await pMap(clusters, read, SIDE_BY_SIDE);
}
