/** What a pass leaves for `serve`. */
import { groupBy, sum } from '../model/collections.ts';
import type { Verdict } from '../model/names.ts';
import type { Counts } from '../model/record.ts';
import type { ClusterReport, Counters, Report, Results } from '../model/report.ts';
import { sameScope } from '../model/scope.ts';
import { DAY, type Time } from '../model/values.ts';
import { addCounts, countKinds, tallyOf } from '../model/words.ts';
import { isLeak } from '../plan/actions.ts';

/** A ConfigMap holds 1 MiB. */
const MOST_BYTES = 900_000;
const MOST_PROBLEMS = 100;

export const noCounters = (): Counters => ({ deleted: {}, failures: {}, forced: 0, gateTimeouts: 0 });

const encoder = new TextEncoder();
const bytesOf = (value: unknown): number => encoder.encode(JSON.stringify(value)).length + 1;

/** The items, from the front, that fit in the budget. */
function fitting<T>(items: T[], budget: number): T[] {
  let used = 0;
  const end = items.findIndex((item) => (used += bytesOf(item)) > budget);
  return end < 0 ? items : items.slice(0, end);
}

const totalOf = (counts: Counts[]): Counts => counts.reduce(addCounts, {});

/** It leaks, is being deleted, still bills, or had instances terminated within a day. */
const needsAttention = (cluster: ClusterReport, { finishedAt }: Report): boolean =>
  !['live', 'clean', 'foreign'].includes(cluster.verdict) ||
  cluster.deletingSince !== null ||
  (cluster.kept !== undefined && cluster.costPerHour !== 0) ||
  cluster.billing !== undefined ||
  cluster.overdueMachines !== undefined ||
  cluster.heldMachines !== undefined ||
  cluster.unstick !== undefined ||
  Date.parse(finishedAt) - Date.parse(cluster.lastReapedAt ?? '') < DAY;

/** Stuck deletions and holds get a place first, then the largest leaks, then as many resource lists as there is room for. */
function fitClusters(report: Report, budget: number): Pick<Results, 'overflow'> & { clusters: ClusterReport[] } {
  const size = (cluster: ClusterReport): number =>
    sum(Object.values(cluster.leaked)) +
    (cluster.overdueMachines ?? 0) +
    (cluster.heldMachines?.count ?? 0) +
    (cluster.deletingSince || cluster.verdict === 'held' ? 1e6 : 0);
  const ranked = report.clusters.filter((one) => needsAttention(one, report)).sort((a, b) => size(b) - size(a));
  const bare = fitting(
    ranked.map((cluster): ClusterReport => ({ ...cluster, resources: [] })),
    budget,
  );
  let room = budget - bytesOf(bare);
  bare.forEach((cluster, index) => {
    cluster.resources = fitting(ranked[index]?.resources ?? [], room / (bare.length - index));
    room -= bytesOf(cluster.resources);
  });
  const overflow = [...groupBy(ranked.slice(bare.length), (cluster) => cluster.verdict)].map(([verdict, rest]) => ({
    verdict,
    clusters: rest.length,
    deleted: totalOf(rest.map(({ deleted = {} }) => deleted)),
    leaked: totalOf(rest.map((cluster) => cluster.leaked)),
    vcpus: sum(rest.map((cluster) => cluster.vcpus)),
    costPerHour: sum(rest.map(({ costPerHour }) => costPerHour ?? 0)) || null,
    unpriced: sum(rest.map(({ unpriced = 0 }) => unpriced)) || undefined,
  }));
  return { clusters: bare, overflow };
}

export interface Coverage {
  /** False when the pass failed before it had verdicts; the last known leaks then stand. */
  decided: boolean;
  /** The pass read the fleet, and wrote down every cluster that it found deleting or gone. */
  recorded?: boolean;
  /** Set for a pass that was for some clusters only. */
  only?: {
    /** For the installation's own passes: the verdict that each cluster had. They may add to the list of leaks. */
    verdictsBefore?: Map<string, Verdict | undefined>;
  };
}

/**
 * A pass for one cluster usually runs on a laptop or in a pipeline, with other rights and another `dryRun`. So it
 * brings only that cluster up to date, and neither hides nor raises an alert about the scheduled passes.
 */
function withNews(previous: Results, report: Report, { verdictsBefore }: NonNullable<Coverage['only']>): Results {
  const verdicts = { ...previous.verdicts };
  let { clusters } = previous.report;
  let room = MOST_BYTES - bytesOf(previous);
  for (const fresh of report.clusters.filter(({ verdict }) => verdict !== 'unknown')) {
    const old = clusters.find((one) => one.infraID === fresh.infraID && sameScope(one, fresh));
    if (!old && !verdictsBefore) continue;
    const before = old?.verdict ?? verdictsBefore?.get(fresh.infraID);
    if (before) verdicts[before] = Math.max(0, (verdicts[before] ?? 0) - 1);
    verdicts[fresh.verdict] = (verdicts[fresh.verdict] ?? 0) + 1;
    const entry = { ...fresh, resources: fitting(fresh.resources, bytesOf(old?.resources ?? []) + room / 10) };
    room -= bytesOf(entry) - (old ? bytesOf(old) : 0);
    const isKept = needsAttention(fresh, report) && (old !== undefined || room > 0);
    clusters = [...clusters.filter((one) => one !== old), ...(isKept ? [entry] : [])];
  }
  const reactedAt = verdictsBefore ? report.finishedAt : previous.reactedAt;
  return { ...previous, verdicts, reactedAt, report: { ...previous.report, clusters } };
}

/** A cluster that the ledger has as live was still there then. Results of the first release name only their last pass. */
export function recordedAt(results: Results | undefined): Time | null {
  if (!results || results.isPartial) return null;
  return results.recordedAt === undefined ? results.report.startedAt : results.recordedAt;
}

export function nextResults(
  previous: Results | undefined,
  report: Report,
  counted: Counters,
  { decided, recorded, only }: Coverage,
): Results {
  const before = previous?.counters ?? noCounters();
  const counters = {
    deleted: addCounts(before.deleted, counted.deleted),
    failures: addCounts(before.failures, counted.failures),
    forced: before.forced + counted.forced,
    gateTimeouts: before.gateTimeouts + counted.gateTimeouts,
    unstuck: (before.unstuck ?? 0) + (counted.unstuck ?? 0) || undefined,
    serial: counted.serial,
  };
  if (only && previous && !previous.isPartial) return { ...withNews(previous, report, only), counters };

  const problems = {
    errors: fitting(report.errors.slice(0, MOST_PROBLEMS), MOST_BYTES / 20),
    warnings: fitting(report.warnings.slice(0, MOST_PROBLEMS), MOST_BYTES / 20),
  };
  const totals = {
    formatVersion: 1 as const,
    counters,
    errorCount: report.errors.length,
    isPartial: only ? (true as const) : undefined,
    recordedAt: recorded && !only ? report.startedAt : recordedAt(previous),
  };
  const lastSuccessAt = report.complete ? report.finishedAt : (previous?.lastSuccessAt ?? null);
  if (!decided && previous) {
    const { clusters, scopes } = previous.report;
    const suspended = report.suspended ?? previous.report.suspended;
    return {
      ...previous,
      ...totals,
      lastSuccessAt,
      reactedAt: undefined,
      report: { ...report, ...problems, clusters, scopes, suspended },
    };
  }

  const scopes = fitting(
    report.scopes.toSorted((a, b) => Number(a.readable) - Number(b.readable)),
    MOST_BYTES / 5,
  );
  const { clusters, overflow } = fitClusters(report, MOST_BYTES * 0.9 - bytesOf(scopes));
  const verdicts = tallyOf(report.clusters);
  const kept = countKinds(report.clusters.flatMap(({ resources }) => resources.filter((one) => !isLeak(one))));
  return {
    ...totals,
    lastSuccessAt,
    report: { ...report, ...problems, clusters, scopes },
    verdicts,
    kept,
    overflow,
  };
}
