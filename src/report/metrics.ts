/** Every metric, as one function of the stored results. */
import { Counter, Gauge, Registry } from 'prom-client';
import { unique } from '../model/collections.ts';
import { DELETABLE_KINDS, KINDS, VERDICTS } from '../model/names.ts';
import type { Counts } from '../model/record.ts';
import type { ClusterReport, Results } from '../model/report.ts';
import { CAUSES, DURATION_BUCKETS, NO_CAUSE, TEARDOWN_OUTCOMES } from '../model/teardown.ts';
import { SECOND, type Time } from '../model/values.ts';
import { instancesIn } from './figures.ts';
import { histogramRegistry, type Sample } from './histogram.ts';

export const METRIC_PREFIX = 'karpenter_reaper_';

export interface Metric {
  name: string;
  help: string;
  labels: string[];
  samples(results: Results): Sample[];
  /** The value before any pass has stored results. Without one, there is no series then. */
  initially?: number;
  isHistogram?: true;
}

type Leak = Pick<ClusterReport, 'infraID' | 'account' | 'region' | 'verdict' | 'leaked' | 'vcpus'> &
  Partial<Pick<ClusterReport, 'hostedCluster' | 'notEnforced' | 'costPerHour' | 'unpriced'>>;

const PLACE = ['infra_id', 'account', 'region'];
const placeOf = ({ infraID, account, region }: Leak): Sample[0] => ({ infra_id: infraID, account, region });

/** Clusters that the results had no room for are summed under one name. */
const leaksIn = ({ report, overflow }: Results): Leak[] => [
  ...report.clusters,
  ...overflow.map((rest) => ({ ...rest, infraID: '(other)', account: '', region: '' })),
];

const seconds = (time: Time | null): number => (time ? Date.parse(time) / SECOND : 0);
const single = (value: (results: Results) => number): Pick<Metric, 'labels' | 'samples'> => ({
  labels: [],
  samples: (results) => [[{}, value(results)]],
});
const byKind = (
  kinds: readonly (keyof Counts)[],
  counts: (results: Results) => Counts,
): Pick<Metric, 'labels' | 'samples'> => ({
  labels: ['kind'],
  samples: (results) => kinds.map((kind) => [{ kind }, counts(results)[kind] ?? 0]),
});
/** One series for each cluster that has a value. */
const byCluster = (value: (cluster: ClusterReport) => number | undefined): Pick<Metric, 'labels' | 'samples'> => ({
  labels: PLACE,
  samples: ({ report }) =>
    report.clusters.flatMap((cluster): Sample[] => {
      const found = value(cluster);
      return found === undefined ? [] : [[placeOf(cluster), found]];
    }),
});

/** The list of resources may have been cut to fit, so those that need no termination are taken from the count. */
function awaitsTermination({ verdict, leaked, resources }: ClusterReport): boolean {
  const leaving = resources.filter(
    ({ kind, state, action }) => leaked[kind] && state === 'shutting-down' && action !== 'deleted',
  );
  return (verdict === 'waiting' || verdict === 'due') && instancesIn(leaked) > leaving.length;
}

export const METRICS: Metric[] = [
  {
    name: 'leaked_resources',
    help: 'Resources of the enabled kinds that the last pass left. For an unknown cluster, the last count seen.',
    labels: [...PLACE, 'kind', 'verdict'],
    samples: (results) =>
      leaksIn(results).flatMap((leak) =>
        Object.entries(leak.leaked).map(([kind, count]): Sample => [
          { ...placeOf(leak), kind, verdict: leak.verdict },
          count,
        ]),
      ),
  },
  {
    name: 'leaked_vcpus',
    help: 'vCPUs of those instances, stopped ones included. Absent when they are not known.',
    labels: [...PLACE, 'verdict'],
    samples: (results) =>
      leaksIn(results)
        .filter(({ vcpus }) => vcpus > 0)
        .map((leak) => [{ ...placeOf(leak), verdict: leak.verdict }, leak.vcpus]),
  },
  {
    name: 'leaked_machines',
    help: "The ordinary NodePools' instances that outlast the grace period with no hold or keep tag, enabled or not.",
    ...byCluster(({ overdueMachines }) => overdueMachines || undefined),
  },
  {
    name: 'held_machines',
    help: 'Those that outlast it because of a hold or a keep tag, with the reason.',
    labels: [...PLACE, 'reason'],
    samples: ({ report }) =>
      report.clusters.flatMap(({ heldMachines: held, ...cluster }): Sample[] =>
        held ? [[{ ...placeOf(cluster), reason: held.reason }, held.count]] : [],
      ),
  },
  {
    name: 'leaked_dollars_per_hour',
    help: 'What is leaked or kept costs this in US dollars at list prices. Absent when none of it has a price.',
    labels: [...PLACE, 'verdict'],
    // A zero for a launch template would make the sum read $0 while every instance is unpriced.
    samples: (results) =>
      leaksIn(results)
        .filter(({ costPerHour, leaked }) => costPerHour !== 0 || instancesIn(leaked) > 0)
        .flatMap((leak): Sample[] =>
          typeof leak.costPerHour === 'number' ? [[{ ...placeOf(leak), verdict: leak.verdict }, leak.costPerHour]] : [],
        ),
  },
  {
    name: 'unpriced_resources',
    help: 'Those of its resources that have no price or only a part of one, so that the dollars are too low.',
    labels: [...PLACE, 'verdict'],
    samples: (results) =>
      leaksIn(results).flatMap((leak): Sample[] =>
        leak.unpriced ? [[{ ...placeOf(leak), verdict: leak.verdict }, leak.unpriced]] : [],
      ),
  },
  {
    name: 'kept_resources',
    help: 'Detached volumes, and leftovers of kinds that are not enabled.',
    ...byKind(KINDS.slice(1), ({ kept }) => kept),
  },
  {
    name: 'billing_leftovers',
    help: 'Things that a clean cluster left, that bill, and that no tag keeps. Machines are counted apart.',
    labels: [...PLACE, 'type'],
    samples: ({ report }) =>
      report.clusters.flatMap((cluster) =>
        Object.entries(cluster.billing?.types ?? {}).map(([type, count]): Sample => [
          { ...placeOf(cluster), type },
          count,
        ]),
      ),
  },
  {
    name: 'billing_since_timestamp_seconds',
    help: 'When a pass first found a clean cluster with such things.',
    ...byCluster(({ billing }) => billing && seconds(billing.since)),
  },
  {
    name: 'clusters',
    help: 'Clusters by verdict.',
    labels: ['verdict'],
    samples: ({ verdicts }) => VERDICTS.map((verdict) => [{ verdict }, verdicts[verdict] ?? 0]),
  },
  {
    name: 'cluster_info',
    help: '1 for each cluster that has other series, with its HostedCluster if that was ever seen here.',
    labels: [...PLACE, 'hosted_namespace', 'hosted_cluster'],
    samples: (results) =>
      leaksIn(results).map((leak) => {
        const [namespace = '', name = ''] = leak.hostedCluster?.split('/') ?? [];
        return [{ ...placeOf(leak), hosted_namespace: namespace, hosted_cluster: name }, 1];
      }),
  },
  {
    name: 'cluster_enforced',
    help: '1 if passes act on the cluster; 0 in a dry run, or if --enforce does not match it.',
    labels: PLACE,
    samples: (results) =>
      leaksIn(results).map((leak) => [placeOf(leak), Number(!results.report.dryRun && !leak.notEnforced)]),
  },
  {
    name: 'cluster_phase',
    help: '1 for each cluster that was seen here, with how far its teardown has come.',
    labels: [...PLACE, 'phase'],
    samples: ({ report }) =>
      report.clusters.flatMap((cluster): Sample[] =>
        cluster.phase ? [[{ ...placeOf(cluster), phase: cluster.phase }, 1]] : [],
      ),
  },
  {
    name: 'reap_after_timestamp_seconds',
    help: 'When the grace period ends, for a waiting or due cluster that has instances to terminate.',
    ...byCluster((cluster) =>
      cluster.reapAfter && awaitsTermination(cluster) ? seconds(cluster.reapAfter) : undefined,
    ),
  },
  {
    name: 'next_wave_timestamp_seconds',
    help: 'With --canary: when the next wave of terminations is due, for a cluster that is between two.',
    ...byCluster(({ nextWaveAt }) => (nextWaveAt ? seconds(nextWaveAt) : undefined)),
  },
  {
    name: 'last_reaped_timestamp_seconds',
    help: 'When instances of the cluster were last terminated. It stays for at least a day.',
    ...byCluster(({ lastReapedAt }) => (lastReapedAt ? seconds(lastReapedAt) : undefined)),
  },
  {
    name: 'cluster_held',
    help: '1 for each held cluster, with its first hold.',
    labels: [...PLACE, 'reason'],
    samples: ({ report }) =>
      report.clusters
        .filter(({ verdict }) => verdict === 'held')
        .map((cluster) => [{ ...placeOf(cluster), reason: cluster.reason ?? '' }, 1]),
  },
  {
    name: 'over_leak_limit',
    help: '1 for each cluster that --leak-limit holds and that still runs, whatever its first hold; 0 for the others that were counted with it.',
    labels: ['infra_id'],
    samples: ({ report }) => {
      const held = report.clusters.filter(({ countedWith }) => countedWith);
      const heldIDs = new Set(held.map(({ infraID }) => infraID));
      const all = unique([...heldIDs, ...held.flatMap(({ countedWith = [] }) => countedWith)]);
      return all.map((infraID) => [{ infra_id: infraID }, Number(heldIDs.has(infraID))]);
    },
  },
  {
    name: 'cluster_deleting_seconds',
    help: 'How long a HostedCluster had been deleting at the last pass or reaction, whatever its verdict.',
    labels: ['infra_id'],
    samples: ({ report, reactedAt = report.finishedAt }) =>
      report.clusters.flatMap(({ infraID, deletingSince }): Sample[] =>
        deletingSince ? [[{ infra_id: infraID }, Math.max(0, seconds(reactedAt) - seconds(deletingSince))]] : [],
      ),
  },
  {
    name: 'scope_readable',
    help: '1 if the last pass could read everything in an account and region, else 0.',
    labels: ['account', 'region'],
    samples: ({ report }) =>
      report.scopes.map(({ account, region, readable }) => [{ account, region }, Number(readable)]),
  },
  {
    name: 'unreachable_live_clusters',
    help: 'Live clusters in an account and region that could not be read: their leaks would not be seen.',
    labels: ['account', 'region'],
    samples: ({ report }) =>
      report.scopes
        .filter(({ readable, liveClusters }) => !readable && liveClusters > 0)
        .map(({ account, region, liveClusters }) => [{ account, region }, liveClusters]),
  },
  {
    name: 'deleted_resources_total',
    help: 'Resources deleted.',
    ...byKind(DELETABLE_KINDS, ({ counters }) => counters.deleted),
  },
  {
    name: 'delete_failures_total',
    help: 'Deletions that failed, once for each resource and pass.',
    ...byKind(DELETABLE_KINDS, ({ counters }) => counters.failures),
  },
  {
    name: 'forced_terminations_total',
    help: 'Instances terminated with Force and SkipOsShutdown.',
    ...single(({ counters }) => counters.forced),
  },
  {
    name: 'gate_timeouts_total',
    help: 'Teardown gates opened by --finalizer-timeout.',
    ...single(({ counters }) => counters.gateTimeouts),
  },
  {
    name: 'unstuck_total',
    help: "Control planes that --unstick took Karpenter's finalizer off.",
    ...single(({ counters }) => counters.unstuck ?? 0),
  },
  {
    name: 'teardowns_total',
    help: 'Deletions of HostedClusters, each counted once when its outcome is certain: orderly (with the cause none), leaked or stuck.',
    labels: ['outcome', 'cause'],
    samples: ({ counters }) =>
      TEARDOWN_OUTCOMES.flatMap((outcome) =>
        (outcome === 'orderly' ? [NO_CAUSE] : CAUSES).map((cause): Sample => [
          { outcome, cause },
          counters.teardowns?.counted[`${outcome}/${cause}`] ?? 0,
        ]),
      ),
  },
  {
    name: 'teardown_duration_seconds',
    help: 'A histogram of the time from a deletion until a pass found the cluster and its instances gone.',
    labels: ['outcome'],
    isHistogram: true,
    samples: ({ counters: { teardowns } }) =>
      TEARDOWN_OUTCOMES.flatMap((outcome): Sample[] => [
        ...[...DURATION_BUCKETS, Infinity].map((bound): Sample => [
          { outcome, le: bound === Infinity ? '+Inf' : String(bound) },
          teardowns?.within[`${outcome}/${bound}`] ?? 0,
        ]),
        [{ outcome }, teardowns?.seconds[outcome] ?? 0],
      ]),
  },
  {
    name: 'last_pass_timestamp_seconds',
    help: 'When the last pass ended; 0 if there has been none.',
    initially: 0,
    ...single(({ report }) => seconds(report.finishedAt)),
  },
  {
    name: 'last_success_timestamp_seconds',
    help: 'When a pass last read everything; 0 if none has. A refused deletion does not spoil a pass.',
    initially: 0,
    ...single(({ lastSuccessAt }) => seconds(lastSuccessAt)),
  },
  {
    name: 'last_pass_duration_seconds',
    help: 'How long the last pass took.',
    ...single(({ report }) => (Date.parse(report.finishedAt) - Date.parse(report.startedAt)) / SECOND),
  },
  { name: 'last_pass_errors', help: 'Errors in the last pass.', ...single(({ errorCount }) => errorCount) },
  {
    name: 'dry_run',
    help: '1 if the last pass was a dry run, else 0.',
    ...single(({ report }) => Number(report.dryRun)),
  },
  {
    name: 'suspended',
    help: '1 if the last pass found deletions suspended, else 0.',
    ...single(({ report }) => Number(report.suspended !== undefined)),
  },
  {
    name: 'suspended_since_timestamp_seconds',
    help: 'When deletions were suspended. Absent while they are not.',
    labels: [],
    samples: ({ report }) => (report.suspended ? [[{}, seconds(report.suspended.at)]] : []),
  },
  {
    name: 'self_suspended_until_timestamp_seconds',
    help: 'When the suspension ends that the reaper set itself, after a gap in its passes or a restore of etcd.',
    labels: ['after'],
    samples: ({ report: { suspended } }) =>
      suspended?.after && suspended.until ? [[{ after: suspended.after }, seconds(suspended.until)]] : [],
  },
];

export const METRICS_CONTENT_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

export function renderMetrics(results: Results | undefined): Promise<string> {
  const registry = new Registry();
  const histograms: Registry[] = [];
  for (const metric of METRICS) {
    const samples = results
      ? metric.samples(results)
      : metric.initially === undefined
        ? []
        : [[{}, metric.initially] as Sample];
    if (samples.length === 0) continue;
    if (metric.isHistogram) {
      histograms.push(histogramRegistry(METRIC_PREFIX + metric.name, metric.help, samples));
      continue;
    }
    const config = {
      name: METRIC_PREFIX + metric.name,
      help: metric.help,
      labelNames: metric.labels,
      registers: [registry],
    };
    const series = metric.name.endsWith('_total') ? new Counter(config) : new Gauge(config);
    for (const [labels, value] of samples) {
      if (series instanceof Gauge) series.set(labels, value);
      else series.inc(labels, value);
    }
  }
  return Registry.merge([registry, ...histograms]).metrics();
}
