/** Writes what a pass concluded to the records. */
import pMap from 'p-map';
import { isCounted } from '../../cost/counters.ts';
import { sameJSON } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import type { Kube } from '../../model/ports.ts';
import type { ClusterRecord } from '../../model/record.ts';
import type { ScopeReport } from '../../model/report.ts';
import type { ClusterPlan } from '../../plan/cluster-plan.ts';
import { isHistory, pastRetention } from '../../ledger/expiry.ts';
import { planClusters } from '../../plan/plan.ts';
import type { Progress, Revision } from '../../plan/progress.ts';
import { transition } from '../../ledger/transition.ts';
import { concluded } from '../../outcome/status.ts';
import { unknown } from '../../plan/verdict.ts';
import { tidyArchive } from './archive.ts';
import { retryOnConflict } from './conflict.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';
import type { Ledger } from './ledger.ts';

/** The plan for a record that someone else has written meanwhile, so that their word is never undone. */
async function planOnNewer(ledger: Ledger, old: ClusterPlan, kube: Kube): Promise<ClusterPlan> {
  const known = ledger.stored.get(old.infraID)?.spec.adoption;
  const record = await ledger.refresh(old.infraID, kube);
  const [plan = old] = planClusters([old.observation], ledger.snapshot());
  // The adopter looked later than we did, and found no other owner. If there still is one, the next pass sees it.
  const isOutdated = plan.verdict === 'foreign' && record?.spec.adoption && !sameJSON(record.spec.adoption, known);
  return isOutdated ? { ...plan, ...unknown('it was adopted while a pass ran'), record } : plan;
}

/**
 * Stores each plan, with what was done about it, and gives the plans as they were stored. A record that cannot be stored
 * spoils no other.
 */
export async function storeRecords(pass: Pass, ledger: Ledger, clusters: Progress[], kube: Kube): Promise<Revision[]> {
  const store = async (of: Progress): Promise<Revision> => {
    let { plan } = of;
    const failure = await attempt(
      retryOnConflict(async ({ isFirst }) => {
        if (!isFirst) plan = await planOnNewer(ledger, plan, kube);
        const record = concluded({ ...of, plan });
        if (record) plan = { ...plan, record: await ledger.save(record, kube) };
      }),
    );
    if (failure) {
      pass.fail('kubernetes', failure, { infraID: plan.infraID });
      ledger.unsaved.add(plan.infraID);
    }
    return { of, plan };
  };
  const changed = clusters.filter(
    ({ plan, results }) =>
      plan.record && (plan.verdict !== 'live' || results.size > 0) && !ledger.unsaved.has(plan.infraID),
  );
  return pMap(changed, store, SIDE_BY_SIDE);
}

/** Ends the records that are past their retention. One that terminated instances is archived first. */
export async function expireRecords(
  pass: Pass,
  ledger: Ledger,
  plans: ClusterPlan[],
  scopes: ScopeReport[],
): Promise<void> {
  ledger.include(await tidyArchive(pass));
  const snapshot = ledger.snapshot();
  const over = new Set(pastRetention(plans, scopes, snapshot).map(({ infraID }) => infraID));
  // The counters are worked out from the records after this step, and the pass may not get that far.
  const isOver = (record: ClusterRecord): boolean =>
    over.has(record.spec.infraID) && isCounted(record, ledger.lastResults?.counters.serial);
  const ending = [...ledger.stored.values()].filter(
    (record) =>
      !ledger.unsaved.has(record.spec.infraID) &&
      !record.damage &&
      (record.spec.archivedAt ? !isHistory(record, snapshot) : isOver(record)),
  );
  const end = async (record: (typeof ending)[number]): Promise<void> => {
    const { infraID } = record.spec;
    const work = isHistory(record, snapshot)
      ? ledger.save(transition(record, { type: 'archived', now: snapshot.now }))
      : ledger.forget(infraID);
    const failure = await attempt<unknown>(work);
    if (failure instanceof Failure && failure.kind !== 'conflict') pass.fail('kubernetes', failure, { infraID });
  };
  await pMap(ending, end, SIDE_BY_SIDE);
}
