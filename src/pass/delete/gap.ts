/**
 * A restore of etcd erases every `suspend`, opt-out and `disown` since the backup. To a pass it looks like a long time
 * without passes. So each scheduled pass renews a Lease, and a pass that finds it expired brakes for one grace period.
 */
import { SCHEDULE_LEASE_NAME } from '../../model/names.ts';
import { ownSuspension } from '../../model/suspension.ts';
import { MINUTE, SECOND, toTheSecond, toTime } from '../../model/values.ts';
import type { Pass } from '../context.ts';
import { retryOnConflict } from '../store/conflict.ts';

/** A gap is far longer than the schedule's once this many of its runs have gone by, and this much time. */
const MISSED_RUNS = 3;
const SHORTEST_GAP = 30 * MINUTE;

/** Call it with the pass's Lease held, and before the brake is read. */
export async function brakeAfterGap({ installation, kube, clock, settings, log, id }: Pass): Promise<void> {
  if (!installation) return;
  const { timeUntilRun } = installation;
  const { namespace, gracePeriod, timeout } = settings;
  const lease = await kube.lease(namespace, SCHEDULE_LEASE_NAME);
  const now = clock.now();

  const isExpired = lease?.renewedAt && now > Date.parse(lease.renewedAt) + lease.durationSeconds * SECOND;
  // Other passes brake once for a gap, and then clear the holder. Or a person would wait anew at each try.
  if (lease?.renewedAt && isExpired && (timeUntilRun || lease.holder)) {
    const what = `no scheduled pass is on record since ${toTheSecond(lease.renewedAt)}, as after a restore of etcd`;
    const suspension = ownSuspension('gap', what, now, gracePeriod);
    await retryOnConflict(() => kube.extendSuspension(suspension));
    log.audit({ passID: id, ...suspension }, 'suspended');
    if (!timeUntilRun) await kube.saveLease(namespace, { ...lease, holder: undefined }, SCHEDULE_LEASE_NAME);
  }
  if (!timeUntilRun) return;

  // This pass may itself take until its timeout, and no other starts meanwhile.
  const durationSeconds = Math.ceil((Math.max(timeUntilRun(MISSED_RUNS), SHORTEST_GAP) + timeout) / SECOND);
  const renewed = { ...lease, holder: id, renewedAt: toTime(now), durationSeconds };
  await kube.saveLease(namespace, renewed, SCHEDULE_LEASE_NAME);
}
