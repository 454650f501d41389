/** What CloudTrail must have shown before a cluster's instances are terminated. */
import { deletedAt } from '../ledger/phase.ts';
import { isOverridden, ownKarpenterRuns } from '../ledger/signs.ts';
import { groupBy } from '../model/collections.ts';
import { Failure } from '../model/failure.ts';
import type { Poll, Trail, TrailWindow } from '../model/ports.ts';
import type { ClusterRecord } from '../model/record.ts';
import type { Settings } from '../model/settings.ts';
import { MINUTE, SECOND, toTheSecond, toTime } from '../model/values.ts';

/** Our own Karpenter's pod outlives its control plane by seconds. */
const OWN_KARPENTER_LINGERS = MINUTE;
/** Karpenter promises a poll every 2 minutes. */
const POLLS_WITHIN = 3 * MINUTE;
/** Twice what CloudTrail usually takes to show an event. */
const DELIVERED_WITHIN = 10 * MINUTE;
/** In an idle account the newest call is that of an earlier pass, and the alerts let passes be 15 minutes apart. */
const IDLE_FOR_AT_MOST = 18 * MINUTE;
/** A Karpenter that renews its credentials may still have a call under way with the old ones. */
const RENEWAL_OVERLAP = 10 * SECOND;

/** Which polls are looked at for one cluster. */
export interface Listening {
  since: number;
  /** Its own Karpenter here may be polling too, so that a poll alone shows nothing. */
  mayBeOwn: boolean;
}

/** Undefined when CloudTrail is not to be asked. */
export function listeningFor(
  record: ClusterRecord | undefined,
  settings: Settings,
  now: number,
): Listening | undefined {
  if (!settings.cloudtrail || (record && isOverridden(record, 'karpenter-active'))) return undefined;
  const sighting = record?.spec.hostedCluster;
  if (!record || sighting?.stoppedAt === undefined) {
    const deleted = Date.parse((record && deletedAt(record.spec)) ?? '') || now;
    return { since: Math.min(deleted, now) - DELIVERED_WITHIN - POLLS_WITHIN, mayBeOwn: sighting !== undefined };
  }
  // Its own Karpenter goes on polling while its API is down, for as long as its pod runs.
  const stopped = Math.max(Date.parse(sighting.stoppedAt), Date.parse(sighting.ownKarpenter?.stoppedAt ?? '') || 0);
  return { since: stopped + OWN_KARPENTER_LINGERS, mayBeOwn: ownKarpenterRuns(record.spec) };
}

/** Until then, silence in CloudTrail proves nothing. */
export const silenceCountsFrom = ({ since }: Listening): number => since + POLLS_WITHIN + DELIVERED_WITHIN;

/** How long a cluster waits for CloudTrail once it has stopped here. */
export const lengthOfTrailWait = ({ cloudtrail }: Settings): number =>
  cloudtrail ? OWN_KARPENTER_LINGERS + POLLS_WITHIN + DELIVERED_WITHIN : 0;

/** To see that two Karpenters take turns, each must have polled twice. */
export const trailWindow = (asked: Listening[], now: number): TrailWindow => ({
  since: toTime(Math.min(now, ...asked.map(({ since }) => since))),
  from: toTime(now - DELIVERED_WITHIN - (asked.some(({ mayBeOwn }) => mayBeOwn) ? 2 : 1) * POLLS_WITHIN),
  to: toTime(now - DELIVERED_WITHIN),
});

/**
 * The newest of one cluster's polls that shows a Karpenter other than ours. While ours may be polling, that takes two
 * callers side by side. One after the other is what a restart, or a renewal of credentials, looks like.
 */
export function pollFromElsewhere(polls: Poll[], { since, mayBeOwn }: Listening): Poll | undefined {
  const timeOf = ({ at }: Poll): number => Date.parse(at);
  // To be seen side by side each must have polled twice, and ours needs no time to stop.
  const from = mayBeOwn ? since - OWN_KARPENTER_LINGERS : since;
  const heard = polls.filter((poll) => timeOf(poll) >= from).sort((a, b) => timeOf(a) - timeOf(b));
  if (!mayBeOwn) return heard.at(-1);
  const callers = [...groupBy(heard, ({ caller }) => caller)];
  return heard.findLast((poll) =>
    callers.some(
      ([caller, theirs]) =>
        caller !== poll.caller &&
        timeOf(theirs[0]) <= timeOf(poll) &&
        timeOf(poll) + RENEWAL_OVERLAP < timeOf(theirs.at(-1) ?? poll),
    ),
  );
}

/** A trail that is late is silent too. So silence counts only if it shows a recent call, perhaps our own. */
export function whyTrailIsLate(
  { newestCallAt, isWhole }: Trail,
  { since }: Listening,
  now: number,
): Failure | undefined {
  const mustReach = Math.max(since + POLLS_WITHIN, now - (isWhole ? IDLE_FOR_AT_MOST : DELIVERED_WITHIN));
  if (Date.parse(newestCallAt ?? '') >= Math.min(mustReach, now - DELIVERED_WITHIN)) return undefined;
  const shows = newestCallAt
    ? `no DescribeInstances call since ${toTheSecond(newestCallAt)}`
    : 'no recent DescribeInstances call';
  return new Failure('unavailable', `CloudTrail shows ${shows}, so it may be late, and its silence proves nothing`, {
    code: 'trail-late',
    cure: 'Try again in 5 minutes, when it should show the calls of this run. Where nothing else calls EC2, passes must be at most 15 minutes apart.',
  });
}
