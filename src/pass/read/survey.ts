/** Searches, plans and reports: what every command that looks at AWS has in common. */
import { unique } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import { LEAK_VERDICTS, VERDICTS } from '../../model/names.ts';
import type { Report, ScopeReport } from '../../model/report.ts';
import { toTime } from '../../model/values.ts';
import type { ClusterPlan } from '../../plan/cluster-plan.ts';
import { resourcesIn, type Observation } from '../../model/observation.ts';
import { planClusters } from '../../plan/plan.ts';
import type { Progress, Revision } from '../../plan/progress.ts';
import { fleetOf, isLiveIn, whyServingIsUnknown } from '../../model/snapshot.ts';
import { summarise } from '../../outcome/summary.ts';
import type { Pass } from '../context.ts';
import { Journal } from '../delete/journal.ts';
import { lookUpRecords } from '../store/archive.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Wanted } from './places.ts';
import { Prices } from './prices.ts';
import { search } from './search.ts';
import { readTrails } from './trail.ts';

export interface SurveyOptions extends Wanted {
  /** Which plans CloudTrail is read for. By default, those that would terminate an instance. */
  needsTrail?: (plan: ClusterPlan) => boolean | undefined;
  /** CloudTrail must then be read for each of those, or the command fails. */
  isAdopting?: boolean;
}

/** For the commands that show a person an unclaimed cluster's signs of life. */
export const isDueOrUnclaimed = ({ needsTrail, verdict }: ClusterPlan): boolean =>
  needsTrail ?? verdict === 'unclaimed';

export class Survey {
  readonly journal: Journal;
  readonly prices: Prices;
  /** Undefined until the search is over. */
  scopes: ScopeReport[] | undefined;

  constructor(
    private readonly pass: Pass,
    private readonly ledger: Ledger,
  ) {
    this.prices = new Prices(pass, ledger.lastResults);
    this.journal = new Journal(pass, this.prices.byID);
  }

  /** Yields the urgent clusters, which do not wait for the search for strangers, and then the rest. */
  async *batches(options: SurveyOptions): AsyncGenerator<Progress[]> {
    const { urgent, rest } = await search(this.pass, this.ledger.snapshot(), options);
    yield await this.plan(urgent, options);
    const { observations, scopes } = await rest;
    const others = await this.plan(observations, options);
    this.scopes = scopes;
    yield others;
    await this.prices.settle();
  }

  async all(options: SurveyOptions): Promise<Progress[]> {
    const clusters: Progress[][] = [];
    for await (const batch of this.batches(options)) clusters.push(batch);
    return clusters.flat();
  }

  /** New plans for the leaks that have come back since the fleet was read. If that cannot be read, the old ones stand. */
  async returned(): Promise<Revision[]> {
    const { pass, ledger } = this;
    const leaking = this.journal.clusters.filter(({ plan }) => LEAK_VERDICTS.includes(plan.verdict));
    const clusters = leaking.length > 0 ? await attempt(pass.kube.hostedClusters()) : [];
    if (clusters instanceof Failure) return [];
    const snapshot = ledger.snapshot(undefined, fleetOf(ledger.fleet.identity, clusters, []));
    return leaking
      .filter(({ plan }) => isLiveIn(snapshot.fleet, plan))
      .flatMap((of) => planClusters([of.plan.observation], snapshot).map((plan) => ({ of, plan })));
  }

  private async plan(
    observations: Observation[],
    { needsTrail = (plan) => plan.needsTrail, isAdopting = false }: SurveyOptions,
  ): Promise<Progress[]> {
    const { pass, ledger } = this;
    await this.recall(observations);
    // Only a plan can say whether CloudTrail is needed, which is slow to read.
    const drafts = planClusters(observations, ledger.snapshot());
    const heard = await readTrails(pass, drafts.filter(needsTrail), isAdopting);
    const withTrails = observations.map((one) => heard.get(one) ?? one);
    const plans = heard.size > 0 ? planClusters(withTrails, ledger.snapshot()) : drafts;

    for (const { infraID, record, problem } of plans) {
      if (record) ledger.records.set(infraID, record);
      const unread = whyServingIsUnknown(ledger.fleet, infraID);
      if (problem) pass.note('error', problem);
      else if (unread) pass.note('warn', unread);
    }
    this.prices.ask(plans);
    return this.journal.add(plans);
  }

  /** A stranger may have an archived record. If that cannot be read, nothing is stored or deleted for it. */
  private async recall(observations: Observation[]): Promise<void> {
    const { pass, ledger } = this;
    const withResources = observations.filter((one) => resourcesIn(one)?.length).map(({ infraID }) => infraID);
    const strangers = unique(withResources).filter((name) => !ledger.stored.has(name));
    const found = await attempt(lookUpRecords(pass, strangers));
    if (!(found instanceof Failure)) return ledger.include(found);
    pass.fail('kubernetes', found);
    for (const infraID of strangers) ledger.unsaved.add(infraID);
  }
}

/** With no survey, or one that planned nothing, the pass failed before it had verdicts. */
export function reportOf(pass: Pass, command: Report['command'], survey?: Survey): Report {
  const clusters = (survey?.journal.clusters ?? [])
    .map(summarise)
    .sort((a, b) => VERDICTS.indexOf(b.verdict) - VERDICTS.indexOf(a.verdict) || (a.infraID < b.infraID ? -1 : 1));
  return {
    schemaVersion: 1,
    command,
    passID: pass.id,
    startedAt: toTime(pass.startedAt),
    finishedAt: toTime(pass.clock.now()),
    dryRun: command === 'scan' || pass.settings.dryRun,
    complete: survey?.scopes !== undefined && pass.errors.every(({ source }) => source === 'deletion'),
    clusters,
    scopes: survey?.scopes ?? [],
    errors: [...pass.errors],
    warnings: [...pass.warnings],
  };
}
