/** When a cluster needs another pass, although nothing changes on the management cluster. `--wait` and `--react` go by it. */
import { deletedAt } from '../ledger/phase.ts';
import { isInstanceKind, isShuttingDown } from '../model/resource.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { MINUTE, SECOND, toTime, type Time } from '../model/values.ts';
import { nextWaveAt } from './canary.ts';
import type { ClusterPlan } from './cluster-plan.ts';
import { resultOf, unstickResultOf, type ActionResult, type Progress } from './progress.ts';
import { QUIET_FOR } from './unstick.ts';

const FIRST_PAUSE = 2 * SECOND;
const LONGEST_PAUSE = 30 * SECOND;
/** What is still not done this long after the last change is left to the scheduled passes. */
export const FOLLOWED_FOR = 15 * MINUTE;
/** A Karpenter that was not told to stop replaces an instance within about six minutes, and no watch shows that. */
const RELAUNCHES_WITHIN = 7 * MINUTE;
/** Looking again soon would not change these. */
const LASTING = ['max-terminations', 'canary', 'instances-remain', 'suspended', 'crd-outdated', 'too-many-refusals'];

/** The pause before the next look at something that has not changed for `elapsed`. */
export const pauseAfter = (elapsed: number): number => Math.min(Math.max(elapsed / 2, FIRST_PAUSE), LONGEST_PAUSE);

/** The first time at which the clock alone changes the plan. */
export function changesAt({ verdict, reapAfter, here }: ClusterPlan, { settings, now }: Snapshot): number | undefined {
  const mayBeStuck = settings.unstick && verdict === 'clean' && here.controlPlane && here.phase !== 'deleting';
  const times = [
    verdict === 'waiting' && reapAfter,
    settings.finalizer && Date.parse(here.deletingSince ?? '') + settings.finalizerTimeout,
    mayBeStuck && now + QUIET_FOR,
  ].filter((time): time is number => typeof time === 'number' && time > now);
  return times.length > 0 ? Math.min(...times) : undefined;
}

const isUnderWay = (result: ActionResult | undefined): boolean =>
  result?.action === 'deleted' || (result?.action === 'deferred' && !LASTING.includes(result.reason ?? ''));

function isInMotion(progress: Progress): boolean {
  const { verdict, actions } = progress.plan;
  return (
    verdict === 'unknown' ||
    isUnderWay(unstickResultOf(progress)) ||
    actions.some((action) => isUnderWay(resultOf(action, progress))) ||
    (verdict === 'waiting' && actions.some(({ type, resource }) => type !== 'kept' && isShuttingDown(resource)))
  );
}

const latest = (times: (Time | undefined)[]): number =>
  times.reduce((last, time) => Math.max(last, Date.parse(time ?? '') || 0), 0);

export function lookAgainAt(progress: Progress): Time | undefined {
  const { plan, unstuck } = progress;
  const { record, verdict, here } = plan;
  if (!record || verdict === 'live') return undefined;
  const { spec, status } = record;
  const deletions = [...(status.deletions ?? []), ...progress.deletions];
  const seen = spec.hostedCluster;
  const changedAt = latest([
    ...[deletedAt(spec), seen?.stoppedAt, seen?.controlPlaneGoneAt, seen?.teardownOverAt, seen?.goneAt],
    ...[...deletions, unstuck].map((done) => done?.at),
    verdict === 'waiting' ? undefined : status.reapAfter,
  ]);
  const terminatedAt = latest(deletions.filter(({ kind }) => isInstanceKind(kind)).map(({ at }) => at));
  const now = Math.max(plan.at, latest(deletions.map(({ at }) => at)));

  const mayRelaunch = here.controlPlane && verdict !== 'held' && now < terminatedAt + RELAUNCHES_WITHIN;
  const times = [
    plan.changesAt,
    Date.parse(nextWaveAt(progress) ?? ''),
    isInMotion(progress) && now < changedAt + FOLLOWED_FOR && now + pauseAfter(now - changedAt),
    mayRelaunch && now + LONGEST_PAUSE,
  ].filter((time): time is number => Boolean(time));
  return times.length > 0 ? toTime(Math.min(...times)) : undefined;
}
