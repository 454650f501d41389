/** The only code that changes a record's spec: one transition for each event. */
import { isDeleting, isLive, type HostedCluster } from '../model/cluster.ts';
import { unique } from '../model/collections.ts';
import { ANNOTATION, type ForeignReason } from '../model/names.ts';
import type { Adoption, ClusterRecord, RecordSpec, RecordStatus, Statement, TooManyLeaks } from '../model/record.ts';
import { isNamed, sameScope, scopeOf, type Scope } from '../model/scope.ts';
import { toTime } from '../model/values.ts';
import { controlPlanesOf, type Fleet, type Subject } from '../model/snapshot.ts';
import { lasting, reappearance, withoutGrace } from './inheritance.ts';
import { wasLive } from './phase.ts';
import { asGone, isPaused, kinOf, sightingOf, twinsOf } from './sighting.ts';
import { signsAfter, signsLearned, unknownHolds, type Clearing, type Look } from './signs.ts';
import { countedTeardowns } from './teardowns.ts';

const MOST_FORMER_SCOPES = 5;

interface InFleet {
  fleet: Fleet;
  now: number;
  lastPassAt?: number;
}

export type RecordEvent =
  /** A pass saw its HostedCluster. */
  | ({ type: 'observed'; owner: HostedCluster } & InFleet)
  /** A watch saw it, between two passes and perhaps late. */
  | ({ type: 'replayed'; owner: HostedCluster } & InFleet)
  /** A pass did not see it. With `isWatched`, a watcher should have seen it go. */
  | ({ type: 'missing'; isWatched?: boolean } & InFleet)
  /** A watcher saw the last HostedCluster with its infraID go, and has `replayed` how that one was. */
  | { type: 'removal-seen'; uid: string }
  /** A live cluster on another platform has its infraID. */
  | { type: 'taken-over'; now: number }
  /** It was leaking while the count was past --leak-limit. */
  | { type: 'leaked-with-many'; count: TooManyLeaks }
  /** AWS was looked at. `automatic` is the adoption that --auto-adopt stands behind. */
  | { type: 'looked'; look: Look; automatic?: Adoption }
  /** A pass gave it a verdict, and found that these holds apply. */
  | { type: 'judged'; holds: string[] }
  /** Karpenter resources turned up under the name of an archived record. */
  | { type: 'rediscovered'; subject: Subject; fleet: Fleet }
  | { type: 'claimed'; reason: ForeignReason; now: number }
  | { type: 'adopted'; subject: Subject; adoption: Adoption; fleet: Fleet }
  | { type: 'disowned'; statement: Statement }
  /** Never stored: `adopt --override` must look at a disowned cluster as at any other. */
  | { type: 'reconsidered' }
  /** The passes of this namespace keep it from now on. */
  | { type: 'moved'; home: string }
  | { type: 'archived'; now: number };

type Of<Type> = Extract<RecordEvent, { type: Type }>;

/** A record that knows nothing yet, and proves nothing. */
export const blankRecord = ({ infraID, scope }: Subject, managementCluster: string): ClusterRecord => ({
  annotations: {},
  spec: { infraID, ...scopeOf(scope), managementCluster },
  status: {},
});

const withSpec = (record: ClusterRecord, change: Partial<RecordSpec>): ClusterRecord => ({
  ...record,
  spec: { ...record.spec, ...change },
});

/** The places this infraID has left with something possibly still in them. */
function formerScopes({ spec, status }: ClusterRecord, next: Scope): Scope[] | undefined {
  const left = status.verdict !== 'clean' && isNamed(spec) ? [scopeOf(spec)] : [];
  const scopes = [...(spec.formerScopes ?? []), ...left].filter((scope) => !sameScope(scope, next));
  return scopes.length > 0 ? scopes.slice(-MOST_FORMER_SCOPES) : undefined;
}

const pastOf = ({ deletions, terminating, deleting, unstuck, teardowns }: RecordStatus): RecordStatus => ({
  deletions,
  terminating,
  deleting,
  unstuck,
  teardowns: countedTeardowns({ teardowns }),
});

/** The record for another cluster under the same infraID, with no sign of life and no annotation that hastens a deletion. */
function afresh(record: ClusterRecord, scope: Scope, identity: string): ClusterRecord {
  const { spec } = blankRecord({ infraID: record.spec.infraID, scope }, identity);
  const home = record.spec.managementCluster === identity ? record.spec.home : undefined;
  return {
    stored: record.stored,
    damage: record.damage,
    annotations: withoutGrace(lasting(record.annotations)),
    spec: { ...spec, home, formerScopes: formerScopes(record, scope) },
    status: pastOf(record.status),
  };
}

/** The record as a new HostedCluster with these annotations finds it. */
function handedOn(record: ClusterRecord, own: Record<string, string>, now: number): ClusterRecord {
  const { spec } = record;
  const isKnown = spec.hostedCluster !== undefined || Object.keys(signsAfter(spec)).length > 0;
  const next = withSpec(record, {
    reappeared: isKnown ? reappearance(spec, own, now) : undefined,
    inheritedGrace: record.annotations[ANNOTATION.gracePeriod],
  });
  return { ...next, annotations: lasting(record.annotations, own) };
}

function clearingsBy(owner: HostedCluster, { reappeared }: RecordSpec, fleet: Fleet): Clearing[] {
  if (!isLive(owner)) return ['appeared'];
  return reappeared && !fleet.cameBack.has(owner.uid) ? ['appeared', 'live'] : ['appeared', 'live', 'came-back'];
}

function observed(
  before: ClusterRecord,
  { owner, fleet, now, lastPassAt }: Of<'observed' | 'replayed'>,
): ClusterRecord {
  const { infraID, hostedCluster: last, managementCluster } = before.spec;
  const isSameLife =
    managementCluster === fleet.identity &&
    last?.uid === owner.uid &&
    !last.goneAt &&
    (isDeleting(owner) || !last.deletionTimestamp);
  const record = isSameLife ? before : handedOn(before, owner.annotations, now);
  const isTearingDown = isDeleting(owner) && isSameLife && sameScope(record.spec, owner);
  const signs = isTearingDown ? record.spec : signsAfter(record.spec, ...clearingsBy(owner, record.spec, fleet));

  // An earlier cluster's control plane may live on under another infraID, with workers that have this one in their tags.
  const earlier = isSameLife ? last : { controlPlanes: last?.controlPlanes };
  const sighting = sightingOf(owner, fleet, infraID, now, earlier, lastPassAt);
  const keepsBalancers = sighting.keepsBalancers ?? (signs.reappeared && last?.keepsBalancers);
  const planes = isLive(owner) ? [] : controlPlanesOf(fleet, infraID);
  const paused = [...twinsOf(owner, fleet, infraID), ...planes].some((object) => isPaused(object, now));
  const seen = {
    hostedCluster: { ...sighting, keepsBalancers },
    ...(paused && { pausedAt: record.spec.pausedAt ?? toTime(now) }),
  };
  if (isTearingDown) return withSpec(record, seen);

  const fresh = afresh(record, owner, fleet.identity);
  return {
    ...withSpec(fresh, { ...signs, ...seen }),
    annotations: record.annotations,
    status: { ...fresh.status, verdict: isLive(owner) ? 'live' : undefined },
  };
}

/** That cluster has no instances, so it ends our proof and says nothing against the signs of life. */
function takenOver(before: ClusterRecord, { now }: Of<'taken-over'>): ClusterRecord {
  const { spec, annotations, status } = handedOn(before, {}, now);
  const fresh = withSpec(afresh(before, spec, spec.managementCluster), signsAfter(spec, 'appeared'));
  return { ...fresh, annotations, status: { ...pastOf(status), verdict: 'live' } };
}

/** It keeps a pause and the annotations, but starts no clock: to the next pass, one that was live and is gone has vanished. */
function replayed(record: ClusterRecord, event: Of<'replayed'>): ClusterRecord {
  const next = observed(record, event);
  const { identity } = event.fleet;
  const { hostedCluster: last, managementCluster, pausedAt } = record.spec;
  const seen = next.spec.hostedCluster;
  if (!last || seen?.uid !== last.uid || managementCluster !== identity) {
    // A watch that resumes replays old lives, so only a pass that sees the cluster live may clear a sign. And a watch
    // has not read the control plane, so it cannot say that it is gone.
    const hostedCluster = seen && { ...seen, stoppedAt: undefined, controlPlaneGoneAt: undefined };
    const { reappeared, inheritedGrace, pausedAt: paused } = next.spec;
    return withSpec(next, { ...signsAfter(record.spec), reappeared, inheritedGrace, pausedAt: paused, hostedCluster });
  }
  // A watch runs a little behind, so it must not bring back a cluster that a pass has already seen go.
  const { annotations, keepsBalancers, twins, endpoint = last.endpoint } = seen;
  return withSpec(record, {
    hostedCluster: { ...last, annotations, keepsBalancers, twins, endpoint },
    pausedAt: wasLive(record, identity) ? next.spec.pausedAt : (pausedAt ?? next.spec.pausedAt),
  });
}

function missing(record: ClusterRecord, { fleet, now, lastPassAt, isWatched }: Of<'missing'>): ClusterRecord {
  const { infraID, hostedCluster, managementCluster, pausedAt, archivedAt } = record.spec;
  if (!hostedCluster || managementCluster !== fleet.identity || archivedAt) return record;
  const paused = [...kinOf(hostedCluster, fleet, infraID), ...controlPlanesOf(fleet, infraID)].some((one) =>
    isPaused(one, now),
  );
  // One that lives on under another infraID, or in a twin, is still there for passes to read.
  const hasJustGone = !hostedCluster.goneAt && !fleet.byUID.has(hostedCluster.uid) && !fleet.clusters.has(infraID);
  const isUnseen = isWatched && hasJustGone && !record.spec.removalSeen;
  return withSpec(record, {
    hostedCluster: asGone(hostedCluster, fleet, infraID, now, lastPassAt),
    unseenAt: record.spec.unseenAt ?? (isUnseen ? toTime(now) : undefined),
    pausedAt: pausedAt ?? (paused ? toTime(now) : undefined),
  });
}

/** A late watcher makes up for the removal that a pass found unseen, but not for that of an earlier HostedCluster. */
function removalSeen(record: ClusterRecord, { uid }: Of<'removal-seen'>): ClusterRecord {
  const { hostedCluster: last, unseenAt } = record.spec;
  const isMadeUp = last?.goneAt && last.goneAt === unseenAt && [last.uid, ...(last.twins ?? [])].includes(uid);
  return withSpec(record, { removalSeen: true, unseenAt: isMadeUp ? undefined : unseenAt });
}

function looked(before: ClusterRecord, { look, automatic }: Of<'looked'>): ClusterRecord {
  const { adoption: stated } = before.spec;
  const { claimedBy } = look.observation;
  const adoption = stated && stated.rule === undefined ? stated : automatic;
  const isAnswered = adoption?.peerUnread && claimedBy && !claimedBy.failure;
  const record = withSpec(before, { adoption: isAnswered ? { ...adoption, peerUnread: undefined } : adoption });
  return withSpec(record, signsLearned(record, look));
}

function adopted(record: ClusterRecord, { subject, adoption, fleet }: Of<'adopted'>): ClusterRecord {
  const fresh = afresh(record, subject.scope, fleet.identity);
  if (!sameScope(record.spec, subject.scope) || record.spec.archivedAt) return withSpec(fresh, { adoption });
  const { hostedCluster: last } = record.spec;
  const goneAt = last?.goneAt ?? (fleet.clusters.has(subject.infraID) ? undefined : adoption.at);
  const hostedCluster = last && { ...last, goneAt };
  const signs = signsAfter(record.spec, adoption.keepsClocks ? 'go-ahead' : 'adoption');
  const spec = { ...fresh.spec, ...signs, hostedCluster, adoption };
  return { ...record, spec, status: { ...record.status, reason: undefined } };
}

export function transition(record: ClusterRecord, event: RecordEvent): ClusterRecord {
  const { spec, status } = record;
  switch (event.type) {
    case 'observed':
      return observed(record, event);
    case 'replayed':
      return replayed(record, event);
    case 'missing':
      return missing(record, event);
    case 'removal-seen':
      return removalSeen(record, event);
    case 'taken-over':
      return takenOver(record, event);
    case 'leaked-with-many':
      return withSpec(record, { tooManyLeaks: spec.tooManyLeaks ?? event.count });
    case 'looked':
      return looked(record, event);
    case 'judged': {
      const holds = unique([...event.holds, ...unknownHolds(record)]);
      return withSpec(record, { holds: holds.length > 0 ? holds : undefined });
    }
    case 'rediscovered':
      return afresh(record, event.subject.scope, event.fleet.identity);
    case 'claimed':
      return withSpec(record, {
        adoption: undefined,
        foreign: spec.foreign ?? { at: toTime(event.now), reason: event.reason },
      });
    case 'adopted':
      return adopted(record, event);
    case 'disowned': {
      const { statement: disowned } = event;
      const foreign = { at: disowned.at, reason: 'disowned' as const };
      const next = withSpec(record, { adoption: undefined, archivedAt: undefined, disowned, foreign });
      return { ...next, status: { ...pastOf(status), verdict: 'foreign', reason: 'disowned' } };
    }
    case 'reconsidered':
      return withSpec(record, { disowned: undefined });
    case 'moved':
      return withSpec(record, { home: event.home });
    case 'archived':
      return withSpec(record, { archivedAt: toTime(event.now), formerScopes: undefined, home: undefined });
  }
}
