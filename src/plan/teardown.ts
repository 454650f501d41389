/** How a cluster's teardown stands after one more observation. It is reported and counted, and decides no deletion. */
import { vanishedUnwatched } from '../ledger/faults.ts';
import { firstTermination, leftAt } from '../ledger/phase.ts';
import { currentTeardown } from '../ledger/teardowns.ts';
import { LEAK_VERDICTS, type HoldReason } from '../model/names.ts';
import { instancesIn } from '../model/observation.ts';
import type { ClusterRecord, Sighting } from '../model/record.ts';
import { isHyperShiftGroup, type Resource } from '../model/resource.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { TeardownState, Teardown } from '../model/teardown.ts';
import { HOUR, MINUTE, SECOND } from '../model/values.ts';
import { isLeak } from './actions.ts';
import {
  isWaitingForNodes,
  ownControlPlane,
  stillRunning,
  waitsForNodeClaims,
  whyItLeaked,
  whyItWaits,
  type Evidence,
} from './cause.ts';
import type { ClusterPlan } from './cluster-plan.ts';
import { periodOf } from './grace.ts';

/** With nothing seen wrong, a teardown that ends by itself within this was only slow. `doctor` needs to know of those. */
const SLOW_AT_MOST = HOUR;
/** A control plane that goes later than this after a termination was not waiting for it. */
const ENDS_WITHIN = 15 * MINUTE;
/** These suspect that the cluster lives on, and then it has not leaked. */
const MAY_LIVE_ON: HoldReason[] = [
  'opted-out',
  'paused',
  'control-plane-alive',
  'api-answers',
  'launched-after-deletion',
  'karpenter-active',
];

/** A deleted HostedCluster that was seen here. */
type Deleted = Omit<ClusterPlan, 'at'> &
  Evidence & { record: ClusterRecord; seen: Sighting; at: string; period: number };

/** Even an orderly teardown leaves these. */
const isLeftByAnyTeardown = (resource: Resource): boolean =>
  resource.kind === 'launch-templates' || isHyperShiftGroup(resource);

const isPast = ({ now, at }: Deleted, duration: number): boolean => now >= Date.parse(at) + duration;

const hasLeftInstances = ({ here, observation }: Deleted): boolean =>
  (here.phase === 'gone' || here.phase === 'control-plane-gone') && stillRunning(instancesIn(observation)).length > 0;

/** Karpenter's finalizer came off by itself, soon after we terminated the nodes that it waited for. */
function wasDrainBlocked(cluster: Deleted, { waitedForNodes }: Teardown): boolean {
  const { record, at, now, observation } = cluster;
  const plane = ownControlPlane(cluster);
  const isReleased = plane ? !waitsForNodeClaims(plane) : true;
  const isOurDoing = Date.parse(record.status.unstuck?.at ?? '') >= Date.parse(at);
  const terminatedAt = firstTermination(record, at);
  return (
    waitedForNodes === true &&
    isReleased &&
    !isOurDoing &&
    !record.spec.relaunching &&
    observation.kinds.instances?.value?.length === 0 &&
    terminatedAt <= now &&
    now <= terminatedAt + ENDS_WITHIN
  );
}

/** The first cause that was seen stays: what people then do about a stuck teardown is not why it stuck. */
function withCause(cluster: Deleted, last: Teardown): Teardown {
  const { here, record, at, verdict } = cluster;
  const plane = ownControlPlane(cluster);
  const hasLeaked = last.outcome === 'leaked' || hasLeftInstances(cluster) || firstTermination(record, at) < Infinity;
  const isStuck = here.isStuck && here.phase !== 'gone';
  const isOverdue = isStuck || verdict === 'due' || hasLeaked;
  const cause =
    last.cause ??
    (hasLeftInstances(cluster) ? whyItLeaked(cluster) : undefined) ??
    (isOverdue && plane ? whyItWaits(plane, cluster) : undefined) ??
    (wasDrainBlocked(cluster, last) ? 'drain-blocked' : undefined);
  const hasStuck = cause !== undefined || (isStuck && isPast(cluster, SLOW_AT_MOST));
  return {
    ...last,
    outcome: hasLeaked ? 'leaked' : hasStuck ? 'stuck' : last.outcome,
    cause,
    waitedForNodes: last.waitedForNodes ?? ((isOverdue && plane && isWaitingForNodes(plane, cluster)) || undefined),
  };
}

function durationOf({ seen, now }: Deleted): Pick<Teardown, 'seconds' | 'estimated'> {
  if (vanishedUnwatched(seen)) return {};
  const start = Date.parse(seen.deletionTimestamp ?? seen.lastSeenAt ?? seen.goneAt ?? '');
  return {
    seconds: Math.max(0, Math.round((now - start) / SECOND)),
    estimated: seen.deletionTimestamp ? undefined : true,
  };
}

function advanced(cluster: Deleted, last: Teardown): TeardownState {
  const { here, holds, observation, period, record, at } = cluster;
  const teardown = last.serial === undefined ? withCause(cluster, last) : last;
  const { instances, machines } = observation.kinds;
  const isEmpty = instances?.value?.length === 0 && machines?.value?.length === 0;
  // A control plane that has lost its HostedCluster may stay for ever.
  const isGone = here.phase === 'gone' && (!ownControlPlane(cluster) || isPast(cluster, period));
  const isEnded = isGone && isEmpty;
  const isDead = !holds.some(({ reason }) => MAY_LIVE_ON.includes(reason));
  // A hold takes a pass or two to show, so a leak counts only once its grace period is over or it is being reaped.
  const isSure = isDead && (isPast(cluster, period) || firstTermination(record, at) < Infinity);
  const isFinal = isEnded || (isGone && teardown.outcome === 'leaked' && isSure);
  if (!isEnded || last.endSerial !== undefined) return { teardown, isFinal, isEnded };
  return {
    teardown: { ...teardown, outcome: teardown.outcome ?? 'orderly', ...durationOf(cluster) },
    isFinal,
    isEnded,
  };
}

function stateOf(cluster: Deleted): TeardownState {
  const { record, seen, at, verdict, here, actions, observation, period } = cluster;
  const last = currentTeardown(record);
  // An earlier release saw this one end, and did not note how it went.
  if (!last && record.status.cleanSince && !here.deletingSince) return {};
  const started = { at, version: seen.version, ...last };
  const state = verdict === 'unknown' ? { teardown: started } : advanced(cluster, started);
  const isReaping = verdict === 'due' && stillRunning(instancesIn(observation)).length > 0;
  const hasGoneWrong = state.teardown?.outcome === 'leaked' || state.teardown?.outcome === 'stuck';
  const isUnderWay = !isPast(cluster, period) && !isReaping && state.teardown?.outcome !== 'leaked';
  const leaks = !isUnderWay && actions.some((one) => isLeak(one) && !isLeftByAnyTeardown(one.resource));
  const needsCause = hasGoneWrong || leaks || (here.isStuck && here.phase !== 'gone');
  // Inside the grace period, what keeps the control plane is shown but not kept: it may be mended in time.
  const plane = verdict === 'unknown' ? undefined : ownControlPlane(cluster);
  const cause = state.teardown?.cause ?? (plane && whyItWaits(plane, cluster));
  return { ...state, isUnderWay, cause: cause ?? (needsCause ? 'unknown' : undefined) };
}

export function teardownOf(plan: ClusterPlan, snapshot: Snapshot): TeardownState {
  const { record, verdict } = plan;
  if (verdict === 'live' || verdict === 'foreign') return {};
  const seen = record?.spec.hostedCluster;
  const at = leftAt(seen);
  const isOurs = record?.spec.managementCluster === snapshot.fleet.identity && !record.spec.archivedAt;
  if (!record || !seen || !at || !isOurs || record.damage !== undefined)
    return { cause: LEAK_VERDICTS.includes(verdict) ? 'unknown' : record?.status.cause };
  const { fleet, controllers, now } = snapshot;
  return stateOf({ ...plan, fleet, controllers, now, record, seen, at, period: periodOf(record, snapshot).period });
}
