/** When a cluster becomes due. It never depends on an instance's age. */
import { ANNOTATION } from '../model/names.ts';
import type { ClusterRecord } from '../model/record.ts';
import { MINUTE, SECOND, formatDuration } from '../model/values.ts';
import { intentOf } from '../model/intent.ts';
import { deletedAt, restartedAt } from '../ledger/phase.ts';
import { isOverridden } from '../ledger/signs.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { listeningFor, silenceCountsFrom } from './cloudtrail.ts';
import { waitsForWatcherUntil } from './holds/unseen.ts';

/** An API that has answered may only be restarting, and one missed answer must not end a running cluster. */
const SHORTEST_SILENCE = 30 * MINUTE;
/** One that answered only as its control plane went must still miss two probes, this far apart. */
const SILENCE_AFTER_STOPPING = 10 * SECOND;

export interface Grace {
  /** In milliseconds. */
  end: number;
  /** The grace period that applied and where it came from, or the mark that skipped it. */
  dueBy: string;
  /** When an instance's own `reap-now` tag starts to count. */
  tagsCountFrom: number;
  /** What it waits for beyond its grace period. No mark skips that. */
  waitsFor?: string;
}

const whereIs = (key: string, record: ClusterRecord): string =>
  `the annotation ${key} on its ${key in record.annotations ? 'ClusterRecord' : 'HostedCluster'}`;

/** The length of its grace period, and where that comes from. */
export function periodOf(record: ClusterRecord, { settings, sources }: Snapshot): { period: number; source: string } {
  const { gracePeriod } = intentOf(record);
  if (gracePeriod !== undefined) return { period: gracePeriod, source: whereIs(ANNOTATION.gracePeriod, record) };
  const key = record.spec.adoption?.rule === undefined ? 'gracePeriod' : 'autoAdoptGrace';
  const source = sources?.[key] ?? `the setting ${key}`;
  return { period: settings[key], source: source === 'default' ? `the default of ${key}` : source };
}

/** Given only if instances or balancers would be deleted. Those wait for CloudTrail and for the leak limit. */
export interface AtStake {
  /** When the teardowns should be over that may yet take the count past --leak-limit. */
  othersEndAt?: number;
}

/** Undefined for a cluster that the record does not know to be deleted. */
export function graceOf(record: ClusterRecord, snapshot: Snapshot, atStake?: AtStake): Grace | undefined {
  const { settings, now } = snapshot;
  const { hostedCluster, api } = record.spec;
  const startedAt = deletedAt(record.spec);
  if (startedAt === undefined) return undefined;
  const intent = intentOf(record);
  const { period, source } = periodOf(record, snapshot);
  const start = Math.max(Date.parse(startedAt), Date.parse(hostedCluster?.heir?.goneAt ?? '') || 0);
  const heard = isOverridden(record, 'api-answers') ? undefined : api;
  const silentSince = heard?.silentSince && !heard.stopping ? Date.parse(heard.silentSince) : undefined;

  let end = Math.max(start, silentSince ?? 0) + period;
  let dueBy = `a grace period of ${formatDuration(period)}, from ${source}`;
  const teardownOverAt = Date.parse(hostedCluster?.teardownOverAt ?? '');
  const isCutByGate =
    settings.finalizer &&
    !restartedAt(record.spec) &&
    !silentSince &&
    !hostedCluster?.heir &&
    intent.gracePeriod === undefined;
  if (isCutByGate && teardownOverAt < end) {
    end = teardownOverAt;
    dueBy = `the end of normal teardown, which with the gate on ends ${dueBy}`;
  }
  // Marks travel with a cluster that is moved, so once its API has answered only the record's own counts.
  if (intent.reapNow && (!silentSince || ANNOTATION.reapNow in record.annotations)) {
    [end, dueBy] = [Math.min(start, now), whereIs(ANNOTATION.reapNow, record)];
  }

  const listening = atStake && hostedCluster?.stoppedAt ? listeningFor(record, settings, now) : undefined;
  const waits: [until: number | false | undefined, waitsFor: string][] = [
    [silentSince && silentSince + SHORTEST_SILENCE, `its API to stay silent for ${formatDuration(SHORTEST_SILENCE)}`],
    [
      heard?.stopping && (Date.parse(heard.silentSince ?? '') || now) + SILENCE_AFTER_STOPPING,
      'its API server to stop',
    ],
    [waitsForWatcherUntil(record), 'the watcher to record how it was when it went'],
    [listening && silenceCountsFrom(listening), 'CloudTrail to show whether a Karpenter elsewhere polls for it'],
    [
      atStake?.othersEndAt,
      'the teardown of the clusters that were deleted with it, since --leak-limit counts those that leak',
    ],
  ];
  const grace: Grace = { end, dueBy, tagsCountFrom: silentSince ? Infinity : 0 };
  for (const [until, waitsFor] of waits) {
    if (!until) continue;
    grace.tagsCountFrom = Math.max(grace.tagsCountFrom, until);
    if (until > grace.end) Object.assign(grace, { end: until, waitsFor });
  }
  return grace;
}
