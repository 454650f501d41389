/** When --unstick may take Karpenter's finalizer off a control plane. */
import { isDeleting, planeNamespaceOf, type ControlPlane } from '../model/cluster.ts';
import { FINALIZER } from '../model/names.ts';
import type { ClusterRecord } from '../model/record.ts';
import { MINUTE } from '../model/values.ts';
import type { Observation } from '../model/observation.ts';
import { controlPlanesOf, type Snapshot } from '../model/snapshot.ts';

/** A Karpenter that still works replaces a terminated instance within a minute. */
export const QUIET_FOR = 2 * MINUTE;

/** The control plane that waits for that finalizer. On one that is not being deleted, it would be put back at once. */
export function stuckControlPlane(infraID: string, { fleet, records, settings }: Snapshot): ControlPlane | undefined {
  const planes = controlPlanesOf(fleet, infraID);
  if (!settings.unstick || !planes.every(isDeleting)) return undefined;
  // An earlier cluster with this infraID may have left a control plane too, whose instances are in another region.
  const cluster = records.get(infraID)?.spec.hostedCluster;
  const ownNamespace = cluster && planeNamespaceOf(cluster);
  return planes.find(
    ({ namespace, finalizers }) =>
      namespace === (ownNamespace ?? namespace) && finalizers.includes(FINALIZER.karpenter),
  );
}

/** Whether this look, and one long enough before it, found no Karpenter instance and no launch in between. */
export function hasBeenQuiet({ spec }: ClusterRecord, { kinds, terminated }: Observation): boolean {
  if (!spec.quietSince || !kinds.instances?.value || !terminated?.value) return false;
  return Math.min(kinds.instances.at, terminated.at) >= Date.parse(spec.quietSince) + QUIET_FOR;
}
