/**
 * A running cluster can get a new infraID: the field is patched away, or the HostedCluster is force-removed and made
 * again without one. HyperShift then writes the new one to the same control plane, whose workers keep the old tags.
 */
import { planeNamespaceOf, type ControlPlane } from '../model/cluster.ts';
import type { Sighting } from '../model/record.ts';
import type { Fleet } from '../model/snapshot.ts';
import { SECOND } from '../model/values.ts';

/** The record's word for it, or else those that were in its namespace while it was there. Names are reused. */
function planesOf(last: Sighting, fleet: Fleet): ControlPlane[] {
  if (last.controlPlanes) return last.controlPlanes.flatMap((uid) => fleet.byUID.get(uid) ?? []);
  const wasThereAt = Date.parse(last.deletionTimestamp ?? last.lastSeenAt ?? last.firstSeenAt);
  const inItsNamespace = fleet.planesByNamespace.get(planeNamespaceOf(last)) ?? [];
  // Kubernetes rounds its times down to the second.
  return inItsNamespace.filter(({ createdAt = '' }) => Date.parse(createdAt) + SECOND <= wasThereAt);
}

/** The HostedClusters and control planes that had this infraID, and are still here under another or under none. */
export function heirsOf(last: Sighting, fleet: Fleet, infraID: string): ControlPlane[] {
  const clusters = [last.uid, ...(last.twins ?? [])].flatMap((uid) => fleet.byUID.get(uid) ?? []);
  return [...clusters, ...planesOf(last, fleet)].filter((one) => one.infraID !== infraID);
}

/** The HostedCluster that has each of these control planes now. Its pause or opt-out covers the old workers too. */
export const ownersOfHeirs = (heirs: ControlPlane[], fleet: Fleet): ControlPlane[] =>
  heirs.flatMap(({ namespace }) => fleet.all.filter((cluster) => planeNamespaceOf(cluster) === namespace));
