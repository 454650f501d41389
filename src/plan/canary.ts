/**
 * `--canary`: a cluster loses one running instance, then a quarter of the rest, then all. A Karpenter that is alive
 * replaces what it lost, and that launch holds the cluster. The wave is worked out from the terminations in the record,
 * each of which is stored before it is sent, so a crash cannot skip one.
 */
import { terminationsIn } from '../ledger/deletions.ts';
import { deletedAt } from '../ledger/phase.ts';
import { unique } from '../model/collections.ts';
import { TAG } from '../model/names.ts';
import type { Observation } from '../model/observation.ts';
import type { ClusterRecord } from '../model/record.ts';
import { isInstanceKind, isShuttingDown, type Resource } from '../model/resource.ts';
import type { Settings } from '../model/settings.ts';
import { MINUTE, toTime, type Time } from '../model/values.ts';
import type { Action } from './actions.ts';
import type { ClusterPlan } from './cluster-plan.ts';
import { deferred, type Progress } from './progress.ts';

export const LAST_WAVE = 3;
export const NEXT_WAVE = deferred('canary');

/** The `dueBy` of a termination inside the grace period. */
export const DUE_BY_TAG = `the tag ${TAG.reapNow}`;

/** A node that is younger may still be joining, and have no pods whose loss would be answered. */
const FILLS_WITHIN = 10 * MINUTE;

/** The wave that a cluster has reached. */
export interface Wave {
  number: 1 | 2 | typeof LAST_WAVE;
  /** How many instances it may have lost when this wave is over. */
  limit: number;
  /** The IDs of those that it has lost already. */
  lost: string[];
  /** When it last lost one. */
  lastAt?: number;
  /** The time between two waves. */
  apart: number;
}

export const isRunningOrStopped = (resource: Resource): boolean =>
  isInstanceKind(resource.kind) && !isShuttingDown(resource);

/** Only the loss of such an instance makes a Karpenter launch another. */
export const wouldBeReplaced = ({ kind, state }: Resource): boolean => kind === 'instances' && state === 'running';

/**
 * Marked instances first. Then those whose loss a Karpenter would most surely answer: the largest, since its pods are
 * the least likely to fit elsewhere, and of those the newest, which it launched because the others were full.
 */
export function inWaveOrder(actions: Action[], now: number): Action[] {
  const ranksOf = ({ resource, first, attempt }: Action): number[] => {
    const launchedAt = Date.parse(resource.createdAt ?? '') || 0;
    const hasFilled = now - launchedAt >= FILLS_WITHIN;
    const wasRefused = attempt?.refusedAt !== undefined;
    return [Number(!wasRefused), Number(first === true), resource.vcpus ?? 0, Number(hasFilled), launchedAt];
  };
  return actions
    .map((action) => ({ action, ranks: ranksOf(action) }))
    .sort((a, b) => b.ranks.map((rank, index) => rank - (a.ranks[index] ?? 0)).find(Boolean) ?? 0)
    .map(({ action }) => action);
}

type Judged = Pick<ClusterPlan, 'verdict' | 'actions' | 'observation'>;

/**
 * Oldest first. The waves start again after an adoption and after a launch by the cluster's own Karpenter. They also do
 * when the grace period ends: an instance that was picked by a tag may have been idle, so its loss has tested nothing.
 */
function losses({ spec, status }: ClusterRecord, { verdict, actions }: Judged): { at: number; ids: string[] }[] {
  const since = Math.max(...[deletedAt(spec), spec.relaunching?.at].map((at) => Date.parse(at ?? '') || 0));
  const stillThere = new Set(
    actions.filter(({ resource }) => isRunningOrStopped(resource)).map(({ resource }) => resource.id),
  );
  return terminationsIn(status)
    .filter(({ dueBy }) => verdict !== 'due' || dueBy !== DUE_BY_TAG)
    .map(({ at, ids, isInFlight }) => ({
      at: Date.parse(at),
      ids: ids.filter((id) => !(isInFlight && stillThere.has(id))),
    }))
    .filter(({ at, ids }) => at >= since && ids.length > 0)
    .sort((a, b) => a.at - b.at);
}

/** A wait counts only as far as EC2 has been asked for launches. */
const lookedAt = ({ kinds }: Observation): number => kinds.instances?.at ?? -Infinity;

/** Undefined with `--canary 0`. */
export function waveOf(record: ClusterRecord, plan: Judged, { canary: apart }: Settings): Wave | undefined {
  if (!apart) return undefined;
  const { actions, observation } = plan;
  const all = losses(record, plan);
  const lost = unique(all.flatMap(({ ids }) => ids));
  const lastWaitedFor = all.findLastIndex(
    ({ at }, next) => Math.min(all[next + 1]?.at ?? Infinity, lookedAt(observation)) - at >= apart,
  );
  const unanswered = unique(all.slice(0, lastWaitedFor + 1).flatMap(({ ids }) => ids)).length;

  const toGo = actions.filter(({ resource, type }) => isRunningOrStopped(resource) && type !== 'kept');
  const total = unique([...lost, ...toGo.map(({ resource }) => resource.id)]).length;
  const twoWaves = total === 0 ? 0 : 1 + Math.ceil((total - 1) / 4);
  const past = { lost, lastAt: all.at(-1)?.at, apart };
  if (unanswered >= twoWaves) return { ...past, number: LAST_WAVE, limit: total };
  return unanswered > 0 ? { ...past, number: 2, limit: twoWaves } : { ...past, number: 1, limit: 1 };
}

/** Undefined unless something was left for a later wave, and the wait for that has really begun. */
export function nextWaveAt({ plan, results, deletions, inFlight }: Progress): Time | undefined {
  const { wave, observation } = plan;
  if (!wave || ![...results.values()].some(({ reason }) => reason === NEXT_WAVE.reason)) return undefined;
  const sent = [...deletions, ...[...inFlight.values()].map(({ deletion }) => deletion)];
  const own = sent.filter(({ kind, repeat }) => isInstanceKind(kind) && !repeat).map(({ at }) => Date.parse(at));
  const at = Math.max(wave.lastAt ?? -Infinity, ...own) + wave.apart;
  return at > lookedAt(observation) ? toTime(at) : undefined;
}

/** The least time from the first wave to the last. */
export const lengthOfWaves = ({ canary }: Settings): number => (LAST_WAVE - 1) * canary;
