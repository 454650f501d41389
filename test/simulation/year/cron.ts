/** The chart's CronJob. */
import { Failure } from '../../../src/model/failure.ts';
import { SCHEDULE_LEASE_NAME } from '../../../src/model/names.ts';
import { SECOND, toTime } from '../../../src/model/values.ts';
import { DEFAULTS } from '../../support/scene.ts';
import { Dice } from './dice.ts';
import type { Sre } from './sre.ts';
import { PASSES_APART, type World } from './world.ts';

/** A Job's pod takes up to this long to start. */
const JITTER = 20 * SECOND;

/** Another pass would find it as it is, for as long as nothing happens in the world. */
function isAtRest({ verdict, reason, deletingSince, lookAgainAt, deleted, kept, overdueMachines, leaked }) {
  if (deletingSince || lookAgainAt || deleted) return false;
  if (verdict === 'clean') return !kept?.machines || overdueMachines > 0;
  if (verdict === 'held' && Object.keys(leaked).join() === 'launch-templates') return true;
  return verdict === 'live' || verdict === 'foreign' || reason === 'opted-out';
}

/** The calls of a pod that is killed at its first termination, just before or after that takes effect. */
function killedAtTermination(world: World, isAfter: boolean) {
  let isDead = false;
  return (call, proceed) => {
    if (!isDead && call.name !== 'terminate') return proceed();
    if (!isDead) world.note('pass killed');
    if (!isDead && isAfter) proceed();
    isDead = true;
    throw new Failure('stopped', 'the pod was killed');
  };
}

/**
 * Runs the passes until `end`. While every cluster is at rest, those between two events are skipped, but for the first and
 * the last. Their only trace would be the schedule's Lease, so that is renewed in their place, and the reaper sees no gap.
 */
export async function runSchedule(world: World, sre: Sre, end: number, { seed, everyPass, killsPasses }) {
  const { agenda, clock, cluster } = world;
  const dice = new Dice(seed + 1);
  const tally = { played: 0, skipped: 0, suspended: 0, errors: {} };
  const installation = { timeUntilRun: (nth: number) => nth * PASSES_APART };
  let restsSinceStep;
  let lastSkippedAt;

  for (let slot = clock.now(); slot < end; slot += PASSES_APART) {
    const at = slot + Math.round(dice.between(0, JITTER));
    const fortune = dice.count(1, 10);
    await agenda.runTo(at);
    if (!everyPass && restsSinceStep === agenda.steps && agenda.nextAt > slot + PASSES_APART + JITTER) {
      tally.skipped++;
      lastSkippedAt = at;
      continue;
    }
    if (lastSkippedAt) {
      const lease = cluster.lease(DEFAULTS.namespace, SCHEDULE_LEASE_NAME);
      cluster.saveLease(DEFAULTS.namespace, { ...lease, renewedAt: toTime(lastSkippedAt) }, SCHEDULE_LEASE_NAME);
      lastSkippedAt = undefined;
    }

    await agenda.advanceTo(at);
    const intercept = killsPasses && fortune <= 2 ? killedAtTermination(world, fortune === 1) : undefined;
    const report = await world.pass({ dryRun: world.isDryRun, installation, intercept });
    const isKilled = report.errors.some(({ message }) => message.includes('the pod was killed'));
    tally.played++;
    restsSinceStep = report.errors.length === 0 && report.clusters.every(isAtRest) ? agenda.steps : undefined;
    if (isKilled) continue;
    if (report.suspended) tally.suspended++;
    for (const { code } of report.errors) tally.errors[code] = (tally.errors[code] ?? 0) + 1;
    sre.hears(report);
  }
  return tally;
}
