/**
 * The three bounds on what a wrong verdict can cost, for dry and real runs alike: clusters in a day (--leak-limit),
 * instances of a cluster in a wave (--canary), and instances in a pass (--max-terminations).
 */
import { deletedAt } from '../ledger/phase.ts';
import { groupBy, sum } from '../model/collections.ts';
import type { TooManyLeaks } from '../model/record.ts';
import { isInstanceKind, isShuttingDown } from '../model/resource.ts';
import type { Settings } from '../model/settings.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { toTime } from '../model/values.ts';
import { harmsIfRunning, isTermination, needsTerminating } from './actions.ts';
import { LAST_WAVE, NEXT_WAVE, inWaveOrder, isRunningOrStopped, wouldBeReplaced } from './canary.ts';
import type { ClusterPlan } from './cluster-plan.ts';
import { daysAround, type Day } from './leak-count.ts';
import { deferred, isDone, type Progress, type Round, type Task } from './progress.ts';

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

/** The instances that this pass has terminated, or may have. A refused one gives its place to the next in line. */
const lostInPass = ({ results, inFlight }: Progress): string[] =>
  [...results.values()]
    .filter(
      ({ resource, ...result }) =>
        isInstanceKind(resource.kind) &&
        !isShuttingDown(resource) &&
        (inFlight.has(resource.id) || (isDone(result) && result.reason !== 'not-found')),
    )
    .map(({ resource }) => resource.id);

/** Those of one cluster's tasks that its wave has room for. Its balancers wait for the last wave. */
function inWave(of: Progress, tasks: Task[]): Task[] {
  const { wave, actions, at } = of.plan;
  if (!wave || wave.number === LAST_WAVE) return tasks;
  // One that was put off keeps its place in the wave, since the next in line would be put off too.
  const putOff = [...of.results.values()].filter(
    ({ action, resource }) => action === 'deferred' && isRunningOrStopped(resource),
  );
  const places = new Set([...wave.lost, ...lostInPass(of), ...putOff.map(({ resource }) => resource.id)]);
  const isOneToReplace = actions.some(
    ({ resource, type }) =>
      wouldBeReplaced(resource) && type !== 'kept' && !places.has(resource.id) && !of.results.has(resource.id),
  );
  const fits = isOneToReplace ? wouldBeReplaced : isRunningOrStopped;
  for (const { resource } of inWaveOrder(
    tasks.map(({ action }) => action),
    at,
  )) {
    if (places.size < wave.limit && fits(resource)) places.add(resource.id);
  }
  return tasks.filter(({ action: { resource } }) => places.has(resource.id) || !harmsIfRunning(resource));
}

/** The same for the tasks of many clusters, in the order given. */
export function inTheirWaves(tasks: Task[]): Task[] {
  const admitted = new Set([...groupBy(tasks, ({ of }) => of)].flatMap(([of, own]) => inWave(of, own)));
  return tasks.filter((task) => admitted.has(task));
}

/** How many instances a pass may terminate. A scheduled pass and the reactions that follow it share one cap. */
export const capOf = ({ maxTerminations }: Settings, alreadyTerminated = 0): number =>
  Math.max(0, maxTerminations - alreadyTerminated);

/** The first of `tasks` that the waves and the cap have room for. If there are none, why they are put off. */
export function withinBounds(tasks: Task[], clusters: Progress[], cap: number): Round {
  const ready = inTheirWaves(tasks);
  if (ready.length === 0) return { tasks, result: NEXT_WAVE };
  const overCap = { tasks: ready, result: deferred('max-terminations') };
  if (cap === 0 && ready.some(({ action }) => isTermination(action))) return overCap;
  // An instance that is already shutting down takes no place, so that hung ones cannot starve the rest.
  if (!ready.some(({ action }) => needsTerminating(action))) return { tasks: ready };
  const room = cap - sum(clusters.map((one) => lostInPass(one).length));
  return room > 0 ? { tasks: ready.slice(0, room) } : overCap;
}
