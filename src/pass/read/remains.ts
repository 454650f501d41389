/** Reads all that some clusters have left. No deletion is decided from it. */
import pMap from 'p-map';
import { groupBy } from '../../model/collections.ts';
import { inTheWay, namesInWords, type Remains } from '../../model/remains.ts';
import { scopeKey, scopeOf } from '../../model/scope.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { SECOND, toTime } from '../../model/values.ts';
import { remainsOf, type Listed } from '../../explain/remains.ts';
import type { ClusterPlan } from '../../plan/cluster-plan.ts';
import { isSearchable } from '../../plan/search.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';
import type { Ledger } from '../store/ledger.ts';
import { RemainsReader } from './findings.ts';
import type { Prices } from './prices.ts';
import type { Survey } from './survey.ts';

/** A live cluster, or someone else's, has left nothing. */
const mayHaveRemains = ({ verdict, scope, observation }: ClusterPlan): boolean =>
  verdict !== 'live' && verdict !== 'foreign' && isSearchable(scope) && observation.unreachable === undefined;

const listedFor = (plan: ClusterPlan): Listed => ({ infraID: plan.infraID, scope: plan.scope, plan });

/** Without `prices` it is a quick look, which asks for none, and asks EC2 only about the types that it has hints of. */
async function readRemains(
  pass: Pass,
  snapshot: Snapshot,
  clusters: Listed[],
  { prices, signal = pass.stop }: { prices?: Prices; signal?: AbortSignal },
): Promise<Remains[]> {
  const list = async (some: [Listed, ...Listed[]]): Promise<Remains[]> => {
    const { scope } = some[0];
    const findings = await new RemainsReader(pass, scope, signal).findings(some, prices === undefined);
    prices?.askAboutRemnants(
      scope,
      findings.flatMap(({ confirmed }) => confirmed),
    );
    await prices?.settle();
    return findings.flatMap((found, index) => {
      const cluster = some[index] ?? some[0];
      // A name that neither a plan nor a tag knows gets no list, so that it cannot pass for empty.
      const isKnown = cluster.plan !== undefined || found.isNamed || found.isInconclusive;
      return isKnown ? remainsOf(cluster, found, prices?.byID ?? new Map(), snapshot) : [];
    });
  };
  return (await pMap(groupBy(clusters, ({ scope }) => scopeKey(scope)).values(), list, SIDE_BY_SIDE)).flat();
}

/** For a command that is about one cluster, in each account and region where it has a plan. */
export function remainsOfPlanned(pass: Pass, ledger: Ledger, { journal, prices }: Survey): Promise<Remains[]> {
  const plans = journal.clusters.map(({ plan }) => plan).filter(mayHaveRemains);
  return readRemains(pass, ledger.snapshot(), plans.map(listedFor), { prices });
}

/** Whether a wait for the cluster may end on this look, so that the list is worth its twenty calls. */
export const mayBeFinished = ({ journal }: Survey): boolean =>
  journal.clusters.every(
    ({ plan }) => plan.verdict === 'clean' || !plan.proof || plan.actions.every(({ type }) => type === 'kept'),
  );

/** A scheduled pass looks at this many clusters at most, and for this long. `explain` has no such limits. */
const MOST_NEWLY_CLEAN = 20;
const LONGEST_LOOK = 15 * SECOND;

/**
 * The one look that scheduled passes take at a cluster: in the first that finds it clean, with its control plane gone.
 * Until then normal teardown may still delete what is left.
 */
export async function remainsOfNewlyClean(pass: Pass, ledger: Ledger, { journal }: Survey): Promise<Remains[]> {
  const lastPassEnd = Date.parse(ledger.lastResults?.report.finishedAt ?? toTime(pass.startedAt - 1));
  const isNewlyClean = ({ infraID, verdict, proof, here }: ClusterPlan): boolean => {
    const { spec, status } = ledger.stored.get(infraID) ?? {};
    const times = [status?.cleanSince, spec?.hostedCluster?.controlPlaneGoneAt];
    const isNew = times.some((time) => Date.parse(time ?? '') > lastPassEnd);
    return verdict === 'clean' && proof !== undefined && !here.controlPlane && isNew;
  };
  const plans = journal.clusters.map(({ plan }) => plan).filter(isNewlyClean);
  if (plans.length === 0) return [];
  const signal = pass.deadline(LONGEST_LOOK, 'listing what clean clusters left', pass.stop);
  const all = await readRemains(pass, ledger.snapshot(), plans.slice(0, MOST_NEWLY_CLEAN).map(listedFor), { signal });
  for (const remains of all) {
    const { infraID, account, region } = remains;
    const left = inTheWay(remains);
    if (left.length > 0)
      pass.log.warn(
        { passID: pass.id, infraID, account, region },
        `${infraID} is clean, but left ${namesInWords(left)}`,
      );
  }
  return all;
}

/** A name that no pass has seen, and that has none of the kinds, may still be on other things wherever we searched. */
export async function remainsOfTarget(pass: Pass, ledger: Ledger, survey: Survey, infraID: string): Promise<Remains[]> {
  if (survey.journal.clusters.length > 0) return remainsOfPlanned(pass, ledger, survey);
  const searched = (survey.scopes ?? []).filter(({ readable }) => readable);
  const clusters = searched.map((scope) => ({ infraID, scope: scopeOf(scope) }));
  return readRemains(pass, ledger.snapshot(), clusters, { prices: survey.prices });
}
