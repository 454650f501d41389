/** How far a teardown has come, and the moments in it that the record remembers. */
import { isDeleting, isLive, onlyGateLeft } from '../model/cluster.ts';
import type { Phase } from '../model/names.ts';
import type { ClusterRecord, RecordSpec, Sighting } from '../model/record.ts';
import { isInstanceKind } from '../model/resource.ts';
import { SECOND, toTime, type Time } from '../model/values.ts';
import { clustersOf, controlPlanesOf, type Fleet } from '../model/snapshot.ts';

/** When it was found gone, or kept only by our finalizer: the gate must not switch off a hold. */
export const endedAt = (sighting: Sighting | undefined): Time | undefined =>
  sighting?.teardownOverAt ?? sighting?.goneAt;

/** When it was deleted, or else found gone. */
export const leftAt = (sighting: Sighting | undefined): Time | undefined =>
  sighting?.deletionTimestamp ?? sighting?.goneAt;

/** Whether the ledger last knew this cluster as live here. */
export function wasLive({ spec }: ClusterRecord, identity: string): boolean {
  const last = spec.hostedCluster;
  return spec.managementCluster === identity && last !== undefined && !last.deletionTimestamp && !last.goneAt;
}

/** A HostedCluster that only our own finalizer keeps counts as gone. */
export function phaseOf(fleet: Fleet, infraID: string, record: ClusterRecord | undefined): Phase {
  const clusters = clustersOf(fleet, infraID);
  const planes = controlPlanesOf(fleet, infraID);
  if (clusters.some(isLive)) return 'live';
  if (record?.spec.hostedCluster?.goneAt !== undefined || clusters.every(onlyGateLeft)) return 'gone';
  if (planes.length === 0) return 'control-plane-gone';
  return planes.every(isDeleting) ? 'control-plane-deleting' : 'deleting';
}

/**
 * The time before `servedSince` in which its API may not have been served here. An outage that no pass saw may have begun
 * at any time since the last that did. Several outages are taken as one, with the time between them.
 */
function outageBefore(
  servedSince: Time | undefined,
  sighting: Sighting,
  now: number,
  lastPassAt: number,
): Sighting['outage'] {
  const { outage, stoppedAt, servedHere } = sighting;
  const deleted = Date.parse(sighting.deletionTimestamp ?? sighting.lastSeenAt ?? sighting.goneAt ?? '');
  const end = servedSince ? Date.parse(servedSince) : NaN;
  if (!stoppedAt && !(end > Date.parse(outage?.endedAt ?? toTime(deleted)))) return outage;
  const lastServed = servedHere && end > lastPassAt ? Math.max(deleted, lastPassAt) : deleted;
  const start = stoppedAt ? Date.parse(stoppedAt) : lastServed;
  // A condition that is older than the stop, or has no time, does not say when the outage ended.
  const endedAt = toTime(end + SECOND > start ? end : now);
  return { startedAt: outage?.startedAt ?? toTime(start), endedAt };
}

/**
 * A deleted cluster's sighting, with what its control plane is doing. `stoppedAt` divides the signs of life: one from
 * before it may be our own Karpenter's doing, and one from after it cannot be.
 */
export function withControlPlane(
  sighting: Sighting,
  fleet: Fleet,
  infraID: string,
  now: number,
  lastPassAt: number,
): Sighting {
  const api = fleet.apiDeployments.get(infraID);
  const hasPlane = fleet.controlPlanes.has(infraID);
  const next = {
    ...sighting,
    controlPlaneGoneAt: hasPlane ? undefined : (sighting.controlPlaneGoneAt ?? toTime(now)),
    ownKarpenter: fleet.lingeringKarpenters.has(infraID)
      ? {}
      : sighting.ownKarpenter && { stoppedAt: sighting.ownKarpenter.stoppedAt ?? toTime(now) },
  };
  if (api === 'available') {
    const outage = outageBefore(fleet.servedSince.get(infraID), sighting, now, lastPassAt);
    return { ...next, servedHere: true, stoppedAt: undefined, outage, ownKarpenter: undefined };
  }
  const isUnread = hasPlane && typeof api !== 'string';
  if (isUnread && (sighting.servedHere || !endedAt(sighting))) return next;
  const stoppedAt = sighting.stoppedAt ?? (sighting.servedHere ? undefined : endedAt(sighting)) ?? toTime(now);
  return { ...next, servedHere: undefined, stoppedAt };
}

/** When an adoption started the grace period and the waves again. Whatever was made before it is no sign of life. */
export const restartedAt = ({ adoption }: RecordSpec): Time | undefined =>
  adoption?.keepsClocks ? undefined : adoption?.at;

/** When the grace period starts. Undefined for a cluster that the record does not know to be deleted. */
export const deletedAt = (spec: RecordSpec): Time | undefined => restartedAt(spec) ?? leftAt(spec.hostedCluster);

/** When we first terminated, or set out to terminate, an instance of it since then. Infinity if we have not. */
export function firstTermination({ spec, status }: ClusterRecord, since = deletedAt(spec)): number {
  const { deletions = [], deleting = [], terminating } = status;
  const sent = [...[...deletions, ...deleting].filter(({ kind }) => isInstanceKind(kind)), terminating ?? []].flat();
  return Math.min(...sent.map(({ at }) => Date.parse(at)).filter((at) => at >= Date.parse(since ?? '')));
}
