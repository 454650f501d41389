/** The record's status: the verdict, each kind's state, and what has been deleted. */
import { isKnownLeak } from '../ledger/events.ts';
import { teardownsAfter } from '../ledger/teardowns.ts';
import { transition } from '../ledger/transition.ts';
import { groupBy } from '../model/collections.ts';
import { isFinished } from '../model/finished.ts';
import { KINDS, type Outcome } from '../model/names.ts';
import type { Attempt, ClusterRecord, RecordStatus, StepState } from '../model/record.ts';
import { isInstanceKind } from '../model/resource.ts';
import { toTime, toTheSecond } from '../model/values.ts';
import { resourcesIn, unreadableKinds } from '../model/observation.ts';
import { isLeak } from '../plan/actions.ts';
import { leakingAfter } from '../plan/leak-count.ts';
import { leftAfter, resultOf, type Progress } from '../plan/progress.ts';
import { billingStatus } from './billing.ts';
import { deletionsAfter } from './deletions.ts';
import { refusalsAfter } from './refusals.ts';

const MOST_ATTEMPTS = 4000;

const STATE_OF: [Outcome, StepState][] = [
  ['failed', 'failed'],
  ['deferred', 'deferred'],
  ['would-delete', 'pending'],
  ['none', 'pending'],
  ['deleted', 'deleting'],
  ['kept', 'kept'],
];

function stepStates(progress: Progress): RecordStatus['steps'] {
  const { actions, enabled, observation } = progress.plan;
  const byKind = groupBy(actions, ({ resource }) => resource.kind);
  return KINDS.filter((kind) => byKind.has(kind) || enabled.some((on) => on === kind)).map((kind) => {
    const outcomes = new Set(byKind.get(kind)?.map((action) => resultOf(action, progress).action));
    const state = STATE_OF.find(([outcome]) => outcomes.has(outcome))?.[1] ?? 'done';
    return { kind, state: unreadableKinds(observation).includes(kind) ? 'unreadable' : state };
  });
}

function attemptsAfter(status: RecordStatus, { plan, attempts }: Progress): Attempt[] | undefined {
  const resources = resourcesIn(plan.observation);
  const present = new Set(resources?.map(({ id }) => id));
  const earlier = (status.attempts ?? []).filter(({ id }) => !attempts.has(id) && (!resources || present.has(id)));
  const all = [...earlier, ...attempts.values()].slice(0, MOST_ATTEMPTS);
  return all.length > 0 ? all : undefined;
}

function teardownAfter(last: RecordStatus, { plan, deletions, serial }: Progress): RecordStatus {
  const { teardown: state = {}, verdict } = plan;
  const hasTerminated = deletions.some(({ kind }) => isInstanceKind(kind));
  const isNowLeaked = hasTerminated && state.teardown && state.teardown.serial === undefined;
  const teardown = state.teardown && { ...state.teardown, ...(isNowLeaked && { outcome: 'leaked' as const }) };
  // Once a leak has been announced, it does not turn back into a teardown that is under way.
  const isAnnounced = isKnownLeak(last) && !last.tearingDown;
  return {
    cause: state.cause,
    tearingDown: (state.isUnderWay && !isAnnounced && verdict !== 'clean') || undefined,
    teardowns: teardownsAfter(last, { ...state, teardown }, serial),
  };
}

/** The record to store for a plan and what has been done about it. */
export function concluded(progress: Progress): ClusterRecord | undefined {
  const { plan } = progress;
  const { record, verdict } = plan;
  if (!record) return undefined;
  const last = record.status;
  const past = deletionsAfter(last, progress);
  // An outage must not rewrite thousands of clean records, nor restart their retention.
  const standsAsItIs = verdict === 'live' || plan.here.cameBack || (verdict === 'unknown' && last.verdict === 'clean');
  const mayHaveLeaks = plan.actions.some(isLeak);
  if (standsAsItIs)
    return { ...record, status: { ...last, ...past, finished: mayHaveLeaks ? undefined : last.finished } };

  const { leaked, vcpus } = leftAfter(progress);
  const isOver = verdict === 'clean' || verdict === 'foreign';
  const status: RecordStatus = {
    verdict,
    reason: plan.reason,
    reapAfter: plan.reapAfter === undefined ? undefined : toTheSecond(toTime(plan.reapAfter)),
    leaked: Object.keys(leaked).length > 0 ? leaked : undefined,
    vcpus: vcpus || undefined,
    steps: verdict === 'unknown' ? last.steps : plan.proof === undefined ? undefined : stepStates(progress),
    cleanSince: verdict === 'clean' ? (last.cleanSince ?? toTime(plan.at)) : undefined,
    finished: isFinished({ verdict, controlPlane: plan.here.controlPlane }) || undefined,
    stuck: plan.here.isStuck || undefined,
    leaking: leakingAfter(plan),
    attempts: isOver ? undefined : attemptsAfter(last, progress),
    lastRefusal: isOver ? undefined : (progress.refusal ?? last.lastRefusal),
    refusals: isOver ? undefined : refusalsAfter(last, progress),
    ...teardownAfter(last, progress),
    ...billingStatus(progress),
    ...past,
  };
  return { ...transition(record, { type: 'judged', holds: plan.holds.map(({ reason }) => reason) }), status };
}
