/** What is wrong with a HostedCluster that bears on its teardown. From 4.22 a teardown can end between two passes. */
import { isLive, type ControlPlane, type HostedCluster } from '../model/cluster.ts';
import type { Sighting } from '../model/record.ts';
import { controlPlanesOf, type Fleet } from '../model/snapshot.ts';
import type { Fault } from '../model/teardown.ts';
import { MINUTE } from '../model/values.ts';

/** What a pass saw says nothing of a cluster that vanished more than this long afterwards. */
const FRESH_FOR = 30 * MINUTE;

const isFalse = (objects: ControlPlane[], condition: string): boolean =>
  objects.some(({ failingConditions }) => failingConditions.some(({ type }) => type === condition));

/** In the order in which they explain a teardown. `cluster` is undefined once only the control plane is left. */
export function faultsOf(cluster: HostedCluster | undefined, fleet: Fleet, infraID: string): Fault[] {
  const objects = [...(cluster ? [cluster] : []), ...controlPlanesOf(fleet, infraID)];
  const api = fleet.apiDeployments.get(infraID);
  const isApiDown = typeof api === 'string' ? api !== 'available' : isFalse(objects, 'KubeAPIServerAvailable');
  const seen: [Fault, boolean][] = [
    ['api-down', isApiDown],
    ['autonode-off', cluster?.autoNode === false],
    ['iam-gone', isFalse(objects, 'ValidAWSIdentityProvider')],
  ];
  return seen.filter(([, isSeen]) => isSeen).map(([fault]) => fault);
}

/** The API and the conditions go down with the control plane in every teardown, so then the earlier ones stand. */
export function faultsToRemember(
  cluster: HostedCluster,
  fleet: Fleet,
  infraID: string,
  earlier?: Partial<Sighting>,
): Fault[] | undefined {
  const hasPlane = fleet.controlPlanes.has(infraID) && fleet.apiDeployments.get(infraID) !== 'absent';
  const faults = faultsOf(cluster, fleet, infraID);
  const kept =
    isLive(cluster) || hasPlane ? faults : (earlier?.faults ?? faults.filter((one) => one === 'autonode-off'));
  return kept.length > 0 ? kept : undefined;
}

/** It was never seen deleting, and the passes had stopped, or are far apart. */
export const vanishedUnwatched = ({ lastSeenAt, goneAt }: Sighting): boolean =>
  Date.parse(goneAt ?? '') - Date.parse(lastSeenAt ?? '') > FRESH_FOR;
