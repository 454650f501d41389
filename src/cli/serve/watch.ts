/** `serve --watch` without --schedule: the watcher beside a CronJob. It needs no AWS. */
import type { KubeApi } from '../../kube/transport/api.ts';
import { watchHostedClusters } from '../../kube/view/watch.ts';
import { Failure } from '../../model/failure.ts';
import type { Ports } from '../../model/ports.ts';
import { SECOND } from '../../model/values.ts';
import { Watcher } from '../../pass/watch/watcher.ts';
import { newPassID } from '../clock.ts';
import type { Invocation } from '../invocation.ts';

/** How long what the watch has seen may take to be stored, before a pass or an exit goes ahead without it. */
export const PATIENCE = 5 * SECOND;

/** A watcher that outlives the run's signal until `close`, so that it can store what it has seen. */
export function openWatcher({ settings }: Invocation, ports: Ports): { watcher: Watcher; close: () => Promise<void> } {
  const closing = new AbortController();
  const watcher = new Watcher(ports, settings, newPassID(), closing.signal);
  async function close(): Promise<void> {
    const cancel = ports.clock.after(PATIENCE, () => closing.abort(new Failure('stopped', 'serve is closing')));
    await watcher.stored();
    await watcher.close();
    cancel();
  }
  return { watcher, close };
}

/** Resolves once the run's signal has aborted. */
export async function runWatch(run: Invocation, api: KubeApi, ports: Ports): Promise<void> {
  const { watcher, close } = openWatcher(run, ports);
  run.log.info({}, 'watching HostedClusters, and recording their changes between passes');
  await watchHostedClusters(api, watcher, run.log, run.signal);
  await close();
}
