/** A plan and what has been done about it, as the report shows them. */
import { fullName } from '../model/cluster.ts';
import { sum } from '../model/collections.ts';
import { ownersTags } from '../model/owner-tags.ts';
import { chargesOf } from '../model/price.ts';
import type { ClusterReport, ResourceReport } from '../model/report.ts';
import { isInstanceKind, isShuttingDown, type Resource } from '../model/resource.ts';
import { reaperCommand } from '../model/shell.ts';
import { toTime } from '../model/values.ts';
import { countKinds } from '../model/words.ts';
import { isLeak } from '../plan/actions.ts';
import { nextWaveAt } from '../plan/canary.ts';
import { lookAgainAt } from '../plan/look-again.ts';
import { cluesTo } from '../plan/ownership/clues.ts';
import { keptByTag } from '../plan/keep.ts';
import { leftAfter, remaining, resultOf, unstickResultOf, type ActionResult, type Progress } from '../plan/progress.ts';
import type { ClusterPlan } from '../plan/cluster-plan.ts';
import { billingOf, otherLeftovers } from './billing.ts';

const isBilled = (resource: Resource): boolean => chargesOf(resource).length > 0;

function priceIn({ prices }: Progress, resource: Resource): Pick<ResourceReport, 'costPerHour' | 'partlyPriced'> {
  const price = prices.get(resource.id);
  if (!price) return { costPerHour: isBilled(resource) ? null : undefined };
  return { costPerHour: price.dollars, ...(price.isPartial && { partlyPriced: true }) };
}

/** What everything that the pass has left costs, kept resources included. */
export function costOf(progress: Progress): Pick<ClusterReport, 'costPerHour' | 'unpriced'> {
  const { verdict, observation } = progress.plan;
  if (!observation.kinds.instances?.value || verdict === 'live' || verdict === 'foreign') return { costPerHour: null };
  const planned = remaining(progress).filter(({ resource }) => isBilled(resource));
  const billed = [...planned.map(({ resource }) => priceIn(progress, resource)), ...otherLeftovers(progress)];
  const known = billed.filter(({ costPerHour }) => typeof costPerHour === 'number');
  const total = Math.round(sum(known.map(({ costPerHour }) => costPerHour ?? 0)) * 1e6) / 1e6;
  return {
    costPerHour: known.length === 0 && billed.length > 0 ? null : total,
    unpriced: billed.length - known.filter(({ partlyPriced }) => !partlyPriced).length || undefined,
  };
}

/** Those of the plan, and those that the pass worked on under an earlier plan. */
function resourcesOf(progress: Progress): ResourceReport[] {
  const all = new Map<string, ActionResult & { resource: Resource }>([
    ...progress.plan.actions.map(
      (one) => [one.resource.id, { ...resultOf(one, progress), resource: one.resource }] as const,
    ),
    ...progress.results,
  ]);
  return [...all.values()].map(({ resource, action, reason = null }) => {
    const { kind, id, name, state, createdAt, instanceType, vcpus } = resource;
    return {
      kind,
      id,
      action,
      reason,
      name,
      state,
      createdAt,
      instanceType,
      vcpus,
      ...priceIn(progress, resource),
    };
  });
}

/** Whatever runs on after the grace period must raise an alert, whether or not that kind is enabled. */
function machinesPastGrace(
  { isPastGrace, holds }: ClusterPlan,
  running: Resource[],
): Pick<ClusterReport, 'overdueMachines' | 'heldMachines'> {
  const all = isPastGrace ? running : [];
  const { length: count } = holds.length > 0 ? all : all.filter(keptByTag);
  return {
    overdueMachines: all.length - count || undefined,
    heldMachines: count > 0 ? { count, reason: holds[0]?.reason ?? 'keep-tag' } : undefined,
  };
}

/** A cluster that a person has spoken for pages nobody, and neither does one with nothing left at stake. */
function countedWith({ record, leak }: ClusterPlan): string[] | undefined {
  const held = record?.spec.tooManyLeaks;
  return held && leak === 'leaking' ? (held.counted ?? [record.spec.infraID]) : undefined;
}

/** Those that its instances share, or with none, its other resources. */
function tagsOf({ actions }: ClusterPlan): ClusterReport['tags'] {
  const resources = actions.map(({ resource }) => resource);
  const instances = resources.filter(({ kind }) => kind === 'instances');
  return ownersTags(instances.length > 0 ? instances : resources);
}

export function summarise(progress: Progress): ClusterReport {
  const { plan } = progress;
  const { infraID, verdict, here } = plan;
  const resources = resourcesOf(progress);
  const left = leftAfter(progress);
  const kept = plan.actions.filter((action) => !isLeak(action)).map(({ resource }) => resource);
  const deleted = resources.filter(({ action }) => action === 'deleted');
  const machines = remaining(progress)
    .map(({ resource }) => resource)
    .filter((one) => one.kind === 'machines' && !isShuttingDown(one));
  const terminations = [...(plan.record?.status.deletions ?? []), ...progress.deletions].filter(({ kind }) =>
    isInstanceKind(kind),
  );
  const unstick = unstickResultOf(progress);
  const clues = verdict === 'unclaimed' ? cluesTo(plan) : undefined;
  const needsExplaining =
    ['unclaimed', 'held', 'unknown'].includes(verdict) ||
    (verdict === 'clean' && (here.isStuck || (plan.isPastGrace && machines.length > 0))) ||
    resources.some(({ action }) => action === 'failed');
  const isOffered = clues?.signsOfLife.length === 0 && !here.isNamesake;
  return {
    infraID,
    ...plan.scope,
    hostedCluster: here.hostedCluster ?? null,
    verdict,
    reason: plan.reason ?? null,
    detail: plan.detail ?? null,
    reapAfter: plan.reapAfter === undefined ? null : toTime(plan.reapAfter),
    deletingSince: here.deletingSince ?? null,
    deleted: deleted.length > 0 ? countKinds(deleted) : undefined,
    ...left,
    ...costOf(progress),
    billing: billingOf(progress),
    countedWith: countedWith(plan),
    phase: here.phase,
    cause: plan.teardown?.cause,
    version: plan.record?.spec.hostedCluster?.version,
    controlPlane: here.controlPlane && fullName(here.controlPlane),
    notEnforced: plan.isEnforced ? undefined : true,
    kept: kept.length > 0 ? countKinds(kept) : undefined,
    ...machinesPastGrace(plan, machines),
    nextWaveAt: nextWaveAt(progress),
    lookAgainAt: lookAgainAt(progress),
    lastReapedAt: terminations.at(-1)?.at,
    unstick: unstick && { action: unstick.action, reason: unstick.reason ?? null },
    tags: clues ? undefined : tagsOf(plan),
    clues,
    nextCommand: isOffered
      ? reaperCommand('adopt', infraID)
      : needsExplaining
        ? reaperCommand('explain', infraID)
        : null,
    // Disowning covers every account and region, and so would cover our own cluster of that name too.
    disownCommand: clues && !here.isNamesake ? reaperCommand('disown', infraID) : undefined,
    resources,
  };
}
