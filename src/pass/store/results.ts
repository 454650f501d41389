/** The last pass's results, in a ConfigMap. */
import pMap from 'p-map';
import { isObject, sameJSON } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import { RESULTS_CONFIG_MAP } from '../../model/names.ts';
import type { ConfigMap, Kube } from '../../model/ports.ts';
import type { ClusterRecord } from '../../model/record.ts';
import { RESULTS, type Report, type Results } from '../../model/report.ts';
import { describeDamage, parseJSON } from '../../model/stored/schema.ts';
import { countedIn } from '../../cost/counters.ts';
import { withTeardownsCounted } from '../../cost/teardowns.ts';
import { nextResults, type Coverage } from '../../outcome/results.ts';
import { retryOnConflict } from './conflict.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';

const KEY = 'results.json';

function parse(configMap: ConfigMap | undefined, namespace: string): Results | undefined {
  const text = configMap?.data[KEY];
  if (text === undefined) return undefined;
  const where = `ConfigMap ${namespace}/${RESULTS_CONFIG_MAP}`;
  const results = parseJSON(text);
  const { error } = RESULTS.safeParse(results);
  if (!error) return results as Results;
  const isNewer = isObject(results) && Number(results.formatVersion) > 1;
  const why = isNewer ? 'was written by a newer karpenter-reaper' : `is damaged: ${describeDamage(error)}`;
  throw new Failure('refused', `${where} ${why}`, {
    code: 'results-unreadable',
    cure: `${isNewer ? 'Upgrade, or delete' : 'Delete'} it; the counters then start again, from the deletions that the records list.`,
  });
}

export async function loadResults(kube: Kube, namespace: string): Promise<Results | undefined> {
  return parse(await kube.configMap(namespace, RESULTS_CONFIG_MAP), namespace);
}

/** What cannot be read is never overwritten: the counters in it would be lost. */
export function storeResults(
  pass: Pass,
  report: Report,
  coverage: Coverage,
  records: ClusterRecord[],
  more?: Partial<Results>,
): Promise<Results> {
  const { lastKube: kube, settings } = pass;
  let sent: Results | undefined;
  return retryOnConflict(async () => {
    const current = await kube.configMap(settings.namespace, RESULTS_CONFIG_MAP);
    const previous = parse(current, settings.namespace);
    // Our own write may have landed with its answer lost. Counting it again would double the counters.
    if (previous && sameJSON(previous, sent)) return previous;
    const after = previous?.counters.serial;
    const keptSince = pass.startedAt - Math.max(settings.retention, settings.historyRetention);
    const teardowns = withTeardownsCounted(previous?.counters.teardowns, records, { after, keptSince });
    const counted = { ...pass.counters, ...countedIn(records, after) };
    const next = nextResults(previous, report, counted, coverage);
    sent = { ...next, counters: { ...next.counters, teardowns }, ...more };
    await kube.saveConfigMap(settings.namespace, RESULTS_CONFIG_MAP, {
      ...current,
      data: { [KEY]: JSON.stringify(sent) },
    });
    return sent;
  });
}

/** An event that cannot be written is a warning: the record and the metrics say the same. */
export async function emitEvents(pass: Pass): Promise<void> {
  const emit = async (event: (typeof pass.events)[number]): Promise<void> => {
    const failure = await attempt(pass.lastKube.emit(event));
    if (failure) pass.warn('kubernetes', failure);
  };
  await pMap(pass.events.splice(0), emit, SIDE_BY_SIDE);
}
