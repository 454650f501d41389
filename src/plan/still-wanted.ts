/** What remains of a batch once its clusters have been planned again. */
import { groupBy } from '../model/collections.ts';
import { isInstanceKind } from '../model/resource.ts';
import { inTheirWaves } from './bounds.ts';
import { NEXT_WAVE } from './canary.ts';
import type { ClusterPlan } from './cluster-plan.ts';
import { instancesRemain } from './order.ts';
import { deferred, type ActionResult, type Progress, type Task } from './progress.ts';

/** A task that is no longer wanted comes with its result. */
type Renewed = Task & { result?: ActionResult };

export const nowIs = ({ verdict, reason }: ClusterPlan): ActionResult =>
  deferred(`now ${[verdict, reason ?? []].flat().join(': ')}`);

function renewedIn(of: Progress, tasks: Task[]): Renewed[] {
  const { plan } = of;
  const actions = new Map(plan.actions.map((action) => [action.resource.id, action]));
  const isReapable = plan.verdict === 'due' || plan.verdict === 'waiting';
  return tasks.map((task): Renewed => {
    const action = actions.get(task.action.resource.id);
    if (action?.type === 'kept') return { ...task, result: { action: 'kept', reason: action.reason } };
    if (action?.type !== 'delete' || !plan.isEnforced)
      return { ...task, result: !action && isReapable ? deferred('changed') : nowIs(plan) };
    if (!isInstanceKind(action.resource.kind) && instancesRemain(of))
      return { ...task, result: deferred('instances-remain') };
    return { of, action };
  });
}

/** The tasks as their clusters' present plans have them. */
export function underNewPlans(tasks: Task[]): Renewed[] {
  const renewed = [...groupBy(tasks, ({ of }) => of)].flatMap(([of, own]) => renewedIn(of, own));
  const admitted = new Set(inTheirWaves(renewed.filter(({ result }) => !result)));
  return renewed.map((task) => (task.result || admitted.has(task) ? task : { ...task, result: NEXT_WAVE }));
}
