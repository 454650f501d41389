/** What `--leak-limit` counts: many leaks in one day are more likely one mistake than many bad teardowns. */
import { lossesIn } from '../ledger/deletions.ts';
import { deletedAt, leftAt } from '../ledger/phase.ts';
import { teardownBefore } from '../ledger/teardowns.ts';
import { isDeleting } from '../model/cluster.ts';
import { unique } from '../model/collections.ts';
import { intentOf, isOptedOut } from '../model/intent.ts';
import { TAG } from '../model/names.ts';
import type { ClusterRecord } from '../model/record.ts';
import { isInstanceKind, isShuttingDown } from '../model/resource.ts';
import { isLiveIn, type Snapshot } from '../model/snapshot.ts';
import { DAY, MINUTE } from '../model/values.ts';
import { isTagged, type Action } from './actions.ts';
import type { ClusterPlan } from './cluster-plan.ts';
import { graceOf } from './grace.ts';
import { pauseInForce } from './holds/paused.ts';
import { keptByTag } from './keep.ts';
import { proofIn } from './ownership/proof.ts';

/** A cluster that no pass has looked at since its deletion is waited for this long, again and again. */
const NEXT_PASS_WITHIN = 5 * MINUTE;

/** `may-leak` is a teardown that is still at work within its grace period, or a cluster that could not be looked at. */
export type LeakState = 'leaking' | 'may-leak';

/** A deleted cluster that counts, or may come to. */
interface Counted {
  infraID: string;
  deletedAt: number;
  /** For one that only may leak: when that should be known. */
  knownBy?: number;
}

/** The 24 hours from one cluster's deletion. */
export interface Day {
  start: number;
  end: number;
  /** The clusters that were deleted in it, and that leak or lost something to us. */
  leaked: string[];
  /** The others that may yet, and when that should be known of the last of them. */
  mayLeak: number;
  knownBy: number;
  /** How many clusters were live at some time in it. */
  live: number;
}

function isSpokenFor(record: ClusterRecord): boolean {
  const { adoption, foreign } = record.spec;
  const isAdoptedByPerson = adoption !== undefined && adoption.rule === undefined;
  return isAdoptedByPerson || Boolean(foreign ?? pauseInForce(record)) || isOptedOut(intentOf(record));
}

const canLeak = (record: ClusterRecord, { fleet }: Snapshot): boolean =>
  deletedAt(record.spec) !== undefined &&
  proofIn(record, fleet) !== undefined &&
  !isLiveIn(fleet, { infraID: record.spec.infraID, scope: record.spec }) &&
  !isSpokenFor(record);

/** Running machines show a mistake whether or not that kind is deleted. A balancer counts only if it would be. */
const isAtStake = ({ resource, type }: Action): boolean =>
  isInstanceKind(resource.kind)
    ? !isShuttingDown(resource) && !keptByTag(resource)
    : resource.kind === 'load-balancers' && type !== 'kept';

/** For a cluster that this pass has not looked at, by what the last one made of it. */
function lastKnownState({ status: { leaking, verdict } }: ClusterRecord): LeakState | undefined {
  if (leaking) return 'leaking';
  return leaking === false || verdict === 'clean' ? undefined : 'may-leak';
}

/** What a record's `leaking` says of a plan. */
export function leakingAfter({ leak, verdict, proof }: ClusterPlan): boolean | undefined {
  if (leak === 'leaking') return true;
  return leak === undefined && proof !== undefined && verdict !== 'clean' ? false : undefined;
}

export function leakStateOf(
  { record, observation, actions, here }: ClusterPlan,
  snapshot: Snapshot,
): LeakState | undefined {
  if (!record || !canLeak(record, snapshot)) return undefined;
  const atStake = actions.filter(isAtStake);
  const { instances, machines } = observation.kinds;
  if (atStake.length === 0) return !instances?.value || machines?.failure ? lastKnownState(record) : undefined;

  const { controlPlane, phase } = here;
  const isAtWork = controlPlane !== undefined && (phase !== 'gone' || isDeleting(controlPlane));
  const isInGrace =
    snapshot.now < (graceOf(record, snapshot)?.end ?? 0) &&
    !atStake.some(({ resource }) => isTagged(resource, TAG.reapNow));
  return isAtWork && isInGrace ? 'may-leak' : 'leaking';
}

/** An infraID that is used again may count for several of its clusters. */
function countedIn(record: ClusterRecord, state: LeakState | undefined, snapshot: Snapshot): Counted[] {
  const { spec, status } = record;
  const { infraID } = spec;
  const since = Date.parse(deletedAt(spec) ?? '');
  const losses = lossesIn(status).map(({ at }) => ({
    infraID,
    deletedAt: Date.parse(at) >= since ? since : Date.parse(teardownBefore(status, at)?.at ?? at),
  }));
  const counted: Counted[] = losses.length > 0 && !isSpokenFor(record) ? losses : [];
  if (state === 'leaking') counted.push({ infraID, deletedAt: since });
  if (state === 'may-leak') {
    const graceEnd = graceOf(record, snapshot)?.end ?? 0;
    const knownBy = graceEnd > snapshot.now ? graceEnd : snapshot.now + NEXT_PASS_WITHIN;
    counted.push({ infraID, deletedAt: since, knownBy });
  }
  return counted;
}

/** The times between which each cluster that was seen here was live. */
const livesIn = ({ records, fleet }: Snapshot): { from: number; to: number }[] =>
  [...records.values()].flatMap(({ spec: { hostedCluster: seen, managementCluster } }) => {
    if (!seen || managementCluster !== fleet.identity) return [];
    const to = Date.parse(leftAt(seen) ?? '') || Infinity;
    return { from: Math.min(Date.parse(seen.firstSeenAt), to), to };
  });

/** The days that begin with a deletion that counts, and that have one of the `times` in them. */
export function daysAround(times: number[], plans: ClusterPlan[], snapshot: Snapshot): Day[] {
  const planned = new Map(plans.filter(({ record }) => record).map((plan) => [plan.infraID, plan.leak]));
  const stateOf = (record: ClusterRecord): LeakState | undefined => {
    if (planned.has(record.spec.infraID)) return planned.get(record.spec.infraID);
    const state = lastKnownState(record);
    return state && canLeak(record, snapshot) ? state : undefined;
  };
  const counted = [...snapshot.records.values()].flatMap((record) => countedIn(record, stateOf(record), snapshot));
  const lives = livesIn(snapshot);

  return unique(counted.map((one) => one.deletedAt))
    .filter((start) => times.some((time) => start <= time && time <= start + DAY))
    .map((start) => {
      const end = start + DAY;
      const within = counted.filter((one) => start <= one.deletedAt && one.deletedAt <= end);
      const leaked = new Set(within.filter(({ knownBy }) => knownBy === undefined).map(({ infraID }) => infraID));
      const open = within.filter(({ infraID }) => !leaked.has(infraID));
      return {
        start,
        end,
        leaked: [...leaked],
        mayLeak: open.length,
        knownBy: open.reduce((last, { knownBy = 0 }) => Math.max(last, knownBy), 0),
        live: lives.filter(({ from, to }) => from <= end && to >= start).length,
      };
    });
}
