/**
 * The three bounds on what a wrong verdict can cost, for dry and real runs alike: clusters in a day (--leak-limit),
 * instances of a cluster in a wave (--canary), and instances in a pass (--max-terminations).
 */
import { deletedAt } from '../ledger/phase.ts';
import type { TooManyLeaks } from '../model/record.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { toTime } from '../model/values.ts';
import type { ClusterPlan } from './cluster-plan.ts';
import { daysAround, type Day } from './leak-count.ts';

/** A record names this many of the clusters that were counted. */
const MOST_NAMED = 20;

/** A leak is held, or else waits for the teardowns that may yet take the count past the limit. */
export interface Limited {
  hold?: TooManyLeaks;
  waitUntil?: number;
}

/** The leaks among `plans` that the leak limit stops. */
export function pastLeakLimit(plans: ClusterPlan[], snapshot: Snapshot): Map<ClusterPlan, Limited> {
  const { leakLimit } = snapshot.settings;
  const limited = new Map<ClusterPlan, Limited>();
  const leaks = plans.filter(({ leak, record }) => leak === 'leaking' && !record?.spec.tooManyLeaks);
  if (leakLimit === 'off' || leaks.length === 0) return limited;

  const limitOf = ({ live }: Day): number =>
    leakLimit === 'auto' ? Math.max(1, Math.floor(Math.sqrt(live))) : leakLimit;
  const timeOf = ({ record }: ClusterPlan): number => Date.parse((record && deletedAt(record.spec)) ?? '');
  const crowded = daysAround(leaks.map(timeOf), plans, snapshot)
    .filter((day) => day.leaked.length + day.mayLeak > limitOf(day))
    .sort((a, b) => b.leaked.length - a.leaked.length);
  for (const plan of leaks) {
    const time = timeOf(plan);
    const days = crowded.filter(({ start, end }) => start <= time && time <= end);
    const past = days.find((day) => day.leaked.length > limitOf(day));
    if (past) {
      const counted = past.leaked.toSorted().slice(0, MOST_NAMED);
      const hold = { at: toTime(snapshot.now), clusters: past.leaked.length, limit: limitOf(past), counted };
      limited.set(plan, { hold });
    } else if (days.length > 0) limited.set(plan, { waitUntil: Math.max(...days.map(({ knownBy }) => knownBy)) });
  }
  return limited;
}
