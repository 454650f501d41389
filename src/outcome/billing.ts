/** What a clean cluster has left that bills. Each pass sees the kinds. The rest is in its record, from the last list. */
import { isCleanAndOurs } from '../ledger/leftovers.ts';
import { groupBy } from '../model/collections.ts';
import { unreadableKinds } from '../model/observation.ts';
import type { Leftovers, RecordStatus } from '../model/record.ts';
import { remnantOf, type Remains, type Remnant } from '../model/remains.ts';
import type { ClusterReport } from '../model/report.ts';
import { toTime } from '../model/values.ts';
import type { ClusterPlan } from '../plan/cluster-plan.ts';
import { billsUnasked } from '../plan/keep.ts';
import type { Progress } from '../plan/progress.ts';

/** A record must stay small. The dearest are kept. */
const MOST_THINGS = 200;

/** A thing that the plan has is seen afresh in every pass, and must not be counted twice. */
function notIn<T extends { id: string }>({ actions }: ClusterPlan, things: T[]): T[] {
  const planned = new Set(actions.map(({ resource }) => resource.id));
  return things.filter(({ id }) => !planned.has(id));
}

/** What its record keeps of a list. One that may lack things does not replace the last. */
export function leftoversIn({ at, items, inconclusive }: Remains, plan: ClusterPlan): Leftovers {
  const found = notIn(plan, items)
    .filter(({ bills }) => bills)
    .sort((a, b) => (b.costPerHour ?? 0) - (a.costPerHour ?? 0))
    .slice(0, MOST_THINGS)
    .map(({ type, id, costPerHour, partlyPriced }) => ({
      type,
      id,
      costPerHour: costPerHour ?? undefined,
      partlyPriced,
    }));
  const last = plan.record?.status.leftovers?.billing;
  const billing = inconclusive && last ? last : found;
  return { listedAt: at, incomplete: inconclusive, billing: billing.length > 0 ? billing : undefined };
}

/** Those that are of no kind that a pass searches for. A cluster that could not be checked keeps what was last known. */
export function otherLeftovers({ plan, leftovers }: Progress): NonNullable<Leftovers['billing']> {
  if (!isCleanAndOurs(plan) && plan.verdict !== 'unknown') return [];
  return notIn(plan, (leftovers ?? plan.record?.status.leftovers)?.billing ?? []);
}

/** Machines have an alert of their own. */
const keptAndBilling = (plan: ClusterPlan): Remnant[] =>
  plan.actions
    .flatMap(({ resource }) => (resource.kind === 'machines' ? [] : remnantOf(resource)))
    .filter(billsUnasked);

export function billingStatus(progress: Progress): Pick<RecordStatus, 'billingSince' | 'leftovers'> {
  const { plan } = progress;
  const last = plan.record?.status ?? {};
  if (plan.verdict === 'unknown') return { billingSince: last.billingSince, leftovers: last.leftovers };
  if (!isCleanAndOurs(plan)) return {};
  const leftovers = progress.leftovers ?? last.leftovers;
  if (keptAndBilling(plan).length + otherLeftovers(progress).length > 0)
    return { billingSince: last.billingSince ?? toTime(plan.at), leftovers };
  return { billingSince: unreadableKinds(plan.observation).length > 0 ? last.billingSince : undefined, leftovers };
}

const countTypes = (things: { type: string }[]): Record<string, number> =>
  Object.fromEntries([...groupBy(things, ({ type }) => type)].map(([type, { length }]) => [type, length]));

export function billingOf(progress: Progress): ClusterReport['billing'] {
  const { billingSince: since } = billingStatus(progress);
  if (since === undefined) return undefined;
  const others = otherLeftovers(progress);
  return { since, types: countTypes([...keptAndBilling(progress.plan), ...others]), others };
}
