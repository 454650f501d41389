/** What the record copies from the HostedClusters and control planes that have its infraID. */
import { fullName, isLive, onlyGateLeft, type ControlPlane, type HostedCluster } from '../model/cluster.ts';
import { unique } from '../model/collections.ts';
import { CONTROL_PLANE_MARK } from '../model/names.ts';
import type { Sighting } from '../model/record.ts';
import { parseBoolean, toTime } from '../model/values.ts';
import { isOptedOut, readIntent } from '../model/intent.ts';
import { clustersOf, controlPlanesOf, type Fleet } from '../model/snapshot.ts';
import { faultsToRemember } from './faults.ts';
import { heirsOf, ownersOfHeirs } from './heirs.ts';
import { withControlPlane } from './phase.ts';

/** Paused now, or at the moment of its deletion. A value that cannot be read counts as paused. */
export function isPaused({ pausedUntil, deletionTimestamp }: ControlPlane, now: number): boolean {
  if (!pausedUntil) return false;
  const since = Math.min(now, deletionTimestamp ? Date.parse(deletionTimestamp) : now);
  return parseBoolean(pausedUntil) ?? !(/^\d{4}-\d\d-\d\dT/.test(pausedUntil) && Date.parse(pausedUntil) <= since);
}

/**
 * Of several HostedClusters with one infraID: a live one, else the one deleted last. That may be the recorded one
 * although it is gone: an older twin that still hangs must not put its own, long expired clock in its place.
 */
export function ownerAmong(
  clusters: HostedCluster[],
  last: Sighting | undefined,
  now: number,
): HostedCluster | undefined {
  const live = clusters.filter(isLive);
  const deletedAt = (cluster: HostedCluster): number => Date.parse(cluster.deletionTimestamp ?? '');
  const lastIsGone = !clusters.some(({ uid }) => uid === last?.uid);
  const lastEnded = Date.parse(last?.deletionTimestamp ?? last?.goneAt ?? toTime(now));
  const isOutlived = (cluster: HostedCluster): boolean =>
    lastIsGone && last?.twins?.includes(cluster.uid) === true && deletedAt(cluster) <= lastEnded;
  const isRecorded = ({ uid }: HostedCluster): number => Number(uid === last?.uid);
  return (
    live.find(isRecorded) ??
    live[0] ??
    clusters
      .filter((cluster) => !isOutlived(cluster))
      .sort((a, b) => deletedAt(b) - deletedAt(a) || isRecorded(b) - isRecorded(a))[0]
  );
}

/** Those of its annotations that opt it out. The rest are its own business, and must not replace the owner's. */
const optOutsOf = ({ annotations }: ControlPlane): [string, string][] =>
  Object.entries(annotations).filter(([key, value]) => isOptedOut(readIntent({ [key]: value })));

/** Twins share their instances, so one that opts out does so for all. An opt-out on the control plane outlives it. */
function annotationsOf(
  own: Sighting['annotations'],
  twins: ControlPlane[],
  planes: ControlPlane[],
  earlier?: Partial<Sighting>,
): Sighting['annotations'] {
  const isFromPlane = ([key]: [string, string]): boolean => key.startsWith(CONTROL_PLANE_MARK);
  const onCluster = [...Object.entries(own).filter((entry) => !isFromPlane(entry)), ...twins.flatMap(optOutsOf)];
  const onPlane = planes.flatMap(optOutsOf).map(([key, value]): [string, string] => [CONTROL_PLANE_MARK + key, value]);
  const remembered = planes.length > 0 ? [] : Object.entries(earlier?.annotations ?? {}).filter(isFromPlane);
  return Object.fromEntries([...onCluster, ...onPlane, ...remembered]);
}

/** The other HostedClusters with the owner's infraID count only if they are as live, or as deleted, as it is. */
export const twinsOf = (owner: HostedCluster, fleet: Fleet, infraID: string): HostedCluster[] =>
  clustersOf(fleet, infraID).filter((cluster) => isLive(cluster) === isLive(owner));

/** What has its infraID, and what lives on of it under another. */
export function kinOf(last: Sighting, fleet: Fleet, infraID: string): ControlPlane[] {
  const heirs = heirsOf(last, fleet, infraID);
  return [...clustersOf(fleet, infraID), ...heirs, ...ownersOfHeirs(heirs, fleet)];
}

/** A control plane that has only changed its infraID is no longer among `planes`, and must not be forgotten. */
function planeUIDs(planes: ControlPlane[], fleet: Fleet, earlier: string[] | undefined): string[] | undefined {
  if (planes.length === 0) return earlier;
  return unique([...(earlier ?? []).filter((uid) => fleet.byUID.has(uid)), ...planes.map(({ uid }) => uid)]);
}

function withHeir(sighting: Sighting, fleet: Fleet, infraID: string, now: number): Sighting {
  const [heir] = heirsOf(sighting, fleet, infraID);
  const { heir: known } = sighting;
  return { ...sighting, heir: heir ? { name: fullName(heir) } : known && { goneAt: toTime(now), ...known } };
}

/** `earlier` is the last sighting of the same HostedCluster, or what a new one takes over from the one before it. */
export function sightingOf(
  owner: HostedCluster,
  fleet: Fleet,
  infraID: string,
  now: number,
  earlier?: Partial<Sighting>,
  lastPassAt = now,
): Sighting {
  const twins = twinsOf(owner, fleet, infraID);
  const planes = controlPlanesOf(fleet, infraID);
  const others = clustersOf(fleet, infraID).filter(({ uid }) => uid !== owner.uid);
  const sighting: Sighting = {
    ...earlier,
    namespace: owner.namespace,
    name: owner.name,
    uid: owner.uid,
    twins: others.length > 0 ? others.map(({ uid }) => uid) : undefined,
    controlPlanes: planeUIDs(planes, fleet, earlier?.controlPlanes),
    annotations: annotationsOf(owner.annotations, twins, planes, earlier),
    keepsBalancers: twins.some((twin) => twin.keepsBalancers) || undefined,
    endpoint: owner.endpoint ?? earlier?.endpoint ?? planes.find((plane) => plane.endpoint)?.endpoint,
    version: owner.version ?? earlier?.version,
    faults: faultsToRemember(owner, fleet, infraID, earlier),
    firstSeenAt: earlier?.firstSeenAt ?? toTime(now),
    deletionTimestamp: owner.deletionTimestamp,
    teardownOverAt: earlier?.teardownOverAt ?? (twins.every(onlyGateLeft) ? toTime(now) : undefined),
  };
  return isLive(owner)
    ? sighting
    : withHeir(withControlPlane(sighting, fleet, infraID, now, lastPassAt), fleet, infraID, now);
}

/** The sighting of a HostedCluster that is no longer there. */
export function asGone(last: Sighting, fleet: Fleet, infraID: string, now: number, lastPassAt = now): Sighting {
  const hasVanished = !last.goneAt && !last.deletionTimestamp && lastPassAt < now;
  const sighting = {
    ...last,
    controlPlanes: planeUIDs(controlPlanesOf(fleet, infraID), fleet, last.controlPlanes),
    annotations: annotationsOf(last.annotations, kinOf(last, fleet, infraID), controlPlanesOf(fleet, infraID), last),
    goneAt: last.goneAt ?? toTime(now),
    lastSeenAt: hasVanished ? toTime(Math.max(lastPassAt, Date.parse(last.firstSeenAt) || 0)) : last.lastSeenAt,
  };
  return withHeir(withControlPlane(sighting, fleet, infraID, now, lastPassAt), fleet, infraID, now);
}
