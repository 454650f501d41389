/** The order of deletion, for dry and real runs alike. */
import { isTermination, needsTerminating } from './actions.ts';
import { withinBounds } from './bounds.ts';
import { deferred, isDone, type Progress, type Round, type Task } from './progress.ts';

/** Leftovers wait until every instance that is to go is on its way. */
export const instancesRemain = ({ plan, results }: Progress): boolean =>
  plan.actions.some((action) => needsTerminating(action) && !isDone(results.get(action.resource.id)));

const launchedAt = ({ action }: Task): number => Date.parse(action.resource.createdAt ?? '') || 0;

/** Marked instances go first, then the oldest. The ID makes a pass that follows a crash choose the same ones. */
const inOrder = (a: Task, b: Task): number =>
  Number(b.action.first) - Number(a.action.first) ||
  launchedAt(a) - launchedAt(b) ||
  (a.action.resource.id < b.action.resource.id ? -1 : 1);

/** What to do next, given what has been done. Every task of a round must get a result before this is asked again. */
export function nextRound(clusters: Progress[], cap: number): Round | undefined {
  const open = clusters.flatMap((of) =>
    of.plan.actions
      .filter(({ type, resource }) => type === 'delete' && !of.results.has(resource.id))
      .map((action) => ({ of, action })),
  );
  if (open.length === 0) return undefined;

  const running = open.filter(({ action }) => needsTerminating(action)).sort(inOrder);
  if (running.length > 0) return withinBounds(running, clusters, cap);

  const shuttingDown = open.filter(({ action }) => isTermination(action));
  if (shuttingDown.length > 0) return withinBounds(shuttingDown, clusters, cap);

  const blocked = new Set(clusters.filter(instancesRemain));
  const waiting = open.filter(({ of }) => blocked.has(of));
  if (waiting.length > 0) return { tasks: waiting, result: deferred('instances-remain') };
  return withinBounds(open, clusters, cap);
}
