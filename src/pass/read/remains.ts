/** Reads all that some clusters have left. No deletion is decided from it. */
import pMap from 'p-map';
import { groupBy } from '../../model/collections.ts';
import { namesInWords, type Remains } from '../../model/remains.ts';
import { sameScope, scopeKey, scopeOf } from '../../model/scope.ts';
import { SECOND } from '../../model/values.ts';
import { remainsOf, type Listed } from '../../explain/remains.ts';
import { needsListing } from '../../ledger/leftovers.ts';
import { leftoversIn } from '../../outcome/billing.ts';
import type { ClusterPlan } from '../../plan/cluster-plan.ts';
import { isSearchable } from '../../plan/search.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';
import type { Ledger } from '../store/ledger.ts';
import { RemainsReader } from './findings.ts';
import type { Survey } from './survey.ts';

/** A live cluster, or someone else's, has left nothing. */
const mayHaveRemains = ({ verdict, scope, observation }: ClusterPlan): boolean =>
  verdict !== 'live' && verdict !== 'foreign' && isSearchable(scope) && observation.unreachable === undefined;

const listedFor = (plan: ClusterPlan): Listed => ({ infraID: plan.infraID, scope: plan.scope, plan });

/** Also notes in each cluster's progress what bills. A quick look asks EC2 only about the types that it has hints of. */
async function readRemains(
  pass: Pass,
  ledger: Ledger,
  { prices, journal }: Survey,
  clusters: Listed[],
  { isQuick = false, signal = pass.stop }: { isQuick?: boolean; signal?: AbortSignal } = {},
): Promise<Remains[]> {
  const snapshot = ledger.snapshot();
  const list = async (some: [Listed, ...Listed[]]): Promise<Remains[]> => {
    const { scope } = some[0];
    const findings = await new RemainsReader(pass, scope, signal).findings(some, isQuick);
    prices.askAboutRemnants(
      scope,
      findings.flatMap(({ confirmed }) => confirmed),
    );
    await prices.settle();
    return findings.flatMap((found, index) => {
      const cluster = some[index] ?? some[0];
      // A name that neither a plan nor a tag knows gets no list, so that it cannot pass for empty.
      const isKnown = cluster.plan !== undefined || found.isNamed || found.isInconclusive;
      return isKnown ? remainsOf(cluster, found, prices.byID, snapshot) : [];
    });
  };
  const all = (await pMap(groupBy(clusters, ({ scope }) => scopeKey(scope)).values(), list, SIDE_BY_SIDE)).flat();
  for (const progress of journal.clusters) {
    const { plan } = progress;
    const own = all.find((one) => one.infraID === plan.infraID && sameScope(one, plan.scope));
    if (own) progress.leftovers = leftoversIn(own, plan);
  }
  return all;
}

/** For a command that is about one cluster, in each account and region where it has a plan. */
export function remainsOfPlanned(pass: Pass, ledger: Ledger, survey: Survey): Promise<Remains[]> {
  const plans = survey.journal.clusters.map(({ plan }) => plan).filter(mayHaveRemains);
  return readRemains(pass, ledger, survey, plans.map(listedFor));
}

const isAllKept = ({ actions }: ClusterPlan): boolean =>
  actions.length > 0 && actions.every(({ type }) => type === 'kept');

/** Whether a wait for the cluster may end on this look, so that the list is worth its twenty calls. */
export const mayBeFinished = ({ journal }: Survey): boolean =>
  journal.clusters.every(({ plan }) => plan.verdict === 'clean' || !plan.proof || isAllKept(plan));

/** A scheduled pass lists this many clusters at most, and for this long. The next passes carry on. */
const MOST_LISTED = 20;
const LONGEST_LOOK = 15 * SECOND;

/** Those that turned clean last go first, so that no backlog of old ones delays their list. */
const newestFirst = (a: ClusterPlan, b: ClusterPlan): number =>
  (b.record?.status.cleanSince ?? '').localeCompare(a.record?.status.cleanSince ?? '');

/** For a scheduled pass: the clean clusters whose turn it is. */
export async function remainsOfClean(pass: Pass, ledger: Ledger, survey: Survey): Promise<Remains[]> {
  const snapshot = ledger.snapshot();
  const plans = survey.journal.clusters.map(({ plan }) => plan).filter((plan) => needsListing(plan, snapshot));
  if (plans.length === 0) return [];
  const signal = pass.deadline(LONGEST_LOOK, 'listing what clean clusters left', pass.stop);
  const chosen = plans.sort(newestFirst).slice(0, MOST_LISTED).map(listedFor);
  const all = await readRemains(pass, ledger, survey, chosen, { isQuick: true, signal });
  for (const remains of all) {
    const { infraID, account, region, inconclusive, errors } = remains;
    const left = remains.items.filter(({ inTheWay, bills }) => inTheWay || bills);
    if (left.length > 0)
      pass.log.warn(
        { passID: pass.id, infraID, account, region },
        `${infraID} is clean, but left ${namesInWords(left)}`,
      );
    // A denial is among the errors already.
    if (inconclusive && errors[0] && !pass.errors.includes(errors[0])) pass.note('warn', errors[0]);
  }
  return all;
}

/** A name that no pass has seen, and that has none of the kinds, may still be on other things wherever we searched. */
export async function remainsOfTarget(pass: Pass, ledger: Ledger, survey: Survey, infraID: string): Promise<Remains[]> {
  if (survey.journal.clusters.length > 0) return remainsOfPlanned(pass, ledger, survey);
  const searched = (survey.scopes ?? []).filter(({ readable }) => readable);
  const clusters = searched.map((scope) => ({ infraID, scope: scopeOf(scope) }));
  return readRemains(pass, ledger, survey, clusters);
}
