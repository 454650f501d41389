/** What one pass has done about one plan so far. */
import { sum } from '../model/collections.ts';
import type { Outcome } from '../model/names.ts';
import { resourcesIn } from '../model/observation.ts';
import type { Price } from '../model/price.ts';
import type { Attempt, Counts, Deletion, Leftovers, RecordStatus, Refusal } from '../model/record.ts';
import type { Resource } from '../model/resource.ts';
import { isLeak, type Action } from './actions.ts';
import type { ClusterPlan } from './cluster-plan.ts';

export interface ActionResult {
  action: Outcome;
  reason?: string;
}

/** Applying it to a record twice is the same as applying it once. */
export interface Progress {
  /** The one current plan. Only `Journal.revise` replaces it, when the cluster or its record has been read again. */
  readonly plan: ClusterPlan;
  passID: string;
  /** For the counters; see `AuditInfo`. A run without one cannot count what a cut-off pass deleted, and leaves it to the next. */
  serial?: number;
  /** By resource ID. They outlast the plan that they came from. */
  results: Map<string, ActionResult & { resource: Resource }>;
  unstickResult?: ActionResult;
  unstuck?: RecordStatus['unstuck'];
  deletions: Deletion[];
  /** What is about to be sent, or was sent without an answer, by resource ID. */
  inFlight: Map<string, { resource: Resource; deletion: Omit<Deletion, 'ids'> }>;
  attempts: Map<string, Attempt>;
  refusal?: Refusal;
  /** Set if this pass has listed what the cluster left. */
  leftovers?: Leftovers;
  /** By resource ID. */
  prices: ReadonlyMap<string, Price>;
}

/** An action, and the cluster that it belongs to. */
export interface Task {
  of: Progress;
  action: Action;
}

export interface Round {
  tasks: Task[];
  /** Set when the tasks are not to be carried out, but only given this result. */
  result?: ActionResult;
}

/** A newer plan for a cluster. */
export interface Revision {
  of: Progress;
  plan: ClusterPlan;
}

export const isDone = (result: ActionResult | undefined): boolean =>
  result?.action === 'deleted' || result?.action === 'would-delete';

export const noProgress = (plan: ClusterPlan, passID = ''): Progress => ({
  plan,
  passID,
  results: new Map(),
  deletions: [],
  inFlight: new Map(),
  attempts: new Map(),
  prices: new Map(),
});

export const deferred = (reason: string): ActionResult => ({ action: 'deferred', reason });

const NOT_REACHED = deferred('cut-off');

export const resultOf = ({ resource, type, reason }: Action, { results }: Progress): ActionResult =>
  results.get(resource.id) ?? (type === 'delete' ? NOT_REACHED : { action: type, reason });

export const unstickResultOf = ({ plan, unstickResult }: Progress): ActionResult | undefined =>
  unstickResult ?? (plan.unstick && NOT_REACHED);

/** The actions whose resource this pass has not deleted. */
export const remaining = (progress: Progress): Action[] =>
  progress.plan.actions.filter((action) => resultOf(action, progress).action !== 'deleted');

/** What the pass has left. What could not be read keeps its last count, and never looks like zero. */
export function leftAfter(progress: Progress): { leaked: Counts; vcpus: number } {
  const { verdict, record, observation, enabled } = progress.plan;
  const last = record?.status;
  if (verdict === 'live' || verdict === 'clean' || verdict === 'foreign') return { leaked: {}, vcpus: 0 };
  if (!resourcesIn(observation)) return { leaked: last?.leaked ?? {}, vcpus: last?.vcpus ?? 0 };

  const left = remaining(progress)
    .filter(isLeak)
    .map(({ resource }) => resource);
  const leaked: Counts = {};
  for (const kind of enabled) {
    const count = observation.kinds[kind]?.failure
      ? last?.leaked?.[kind]
      : left.filter((one) => one.kind === kind).length;
    if (count) leaked[kind] = count;
  }
  return { leaked, vcpus: sum(left.map((resource) => resource.vcpus ?? 0)) };
}
