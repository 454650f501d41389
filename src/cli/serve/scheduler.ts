/** The passes of `serve --schedule`, and the watch between them. */
import { once } from 'node:events';
import type { KubeApi } from '../../kube/transport/api.ts';
import { watchHostedClusters, type FleetListener } from '../../kube/view/watch.ts';
import { Failure, attempt, messageOf } from '../../model/failure.ts';
import type { Ports } from '../../model/ports.ts';
import type { Report } from '../../model/report.ts';
import { SECOND } from '../../model/values.ts';
import { loadResults } from '../../pass/store/results.ts';
import type { WatchRecorder } from '../../pass/watch/recorder.ts';
import { Reactor } from '../../pass/watch/react.ts';
import { passOptions, whatIf } from '../connect.ts';
import type { Invocation } from '../invocation.ts';
import { onePass } from '../one-pass.ts';
import { onSchedule, timeUntilRun, type Schedule } from './schedule.ts';
import type { UnstoredPass } from './unstored.ts';
import { PATIENCE, openWatcher } from './watch.ts';

const REACT_EVERY = SECOND / 5;

const both = (recorder: WatchRecorder, reactor: Reactor): FleetListener => ({
  listed(clusters) {
    recorder.listed(clusters);
    for (const cluster of clusters) reactor.changed(cluster, false);
  },
  removedEarlier: (clusters) => recorder.removedEarlier(clusters),
  changed(cluster, isGone) {
    recorder.changed(cluster, isGone);
    reactor.changed(cluster, isGone);
  },
  vanished(cluster) {
    recorder.vanished(cluster);
    reactor.changed(cluster, true);
  },
  planeChanged: (plane, isGone) => reactor.planeChanged(plane, isGone),
  broke: (why) => recorder.broke(why),
  caughtUp: () => recorder.caughtUp(),
});

/** Resolves once the run's signal has aborted and the last pass has stopped cleanly. */
export async function runSchedule(
  run: Invocation,
  schedule: Schedule,
  api: KubeApi,
  ports: Ports,
  unstored: UnstoredPass,
): Promise<void> {
  const { log, signal } = run;
  const settings = { ...run.settings, watch: true };
  const differences = whatIf(run);
  if (differences)
    log.warn(
      {},
      `these passes are what-ifs, and write nothing: ${differences.join(', ')} differ from the installed settings`,
    );
  const { watcher: recorder, close } = differences ? {} : openWatcher(run, ports);
  const reactor = recorder && settings.react ? new Reactor(ports.clock, settings) : undefined;
  const watching = recorder && watchHostedClusters(api, reactor ? both(recorder, reactor) : recorder, log, signal);
  const caughtUp = (): Promise<void> => Promise.race([recorder?.stored(), ports.clock.sleep(PATIENCE)]);

  async function pass(reactTo?: string[]): Promise<Report | undefined> {
    // A watch that is starting, or that a proxy has cut, delivers within seconds and no reason to fail a pass.
    const until = ports.clock.now() + 2 * PATIENCE;
    while (recorder?.watchFailure && !signal.aborted && ports.clock.now() < until) await ports.clock.sleep(SECOND / 10);
    await caughtUp();
    if (signal.aborted) return undefined;
    const { hasUnsavedChanges, watchFailure } = recorder ?? {};
    const options = { ...passOptions(run), progress: undefined, hasUnsavedChanges, watchFailure };
    const kind = reactTo
      ? { reactTo, looksAgainSoon: true, installation: {} }
      : { installation: { timeUntilRun: (nth: number) => timeUntilRun(schedule, nth) } };
    const reaped = await onePass(ports, settings, { ...options, ...kind });
    if (!reactTo) unstored.heard(reaped);
    return reaped.report;
  }

  // One pass at a time. A scheduled one waits for a reaction, and is skipped only for another scheduled one.
  let last: Promise<unknown> = Promise.resolve();
  const queued = { scheduled: false, reaction: false };
  function enqueue(kind: keyof typeof queued, reactTo?: string[]): void {
    queued[kind] = true;
    last = last
      .then(() => pass(reactTo))
      .catch((error: unknown) => void log.error({ err: error }, `the pass crashed: ${messageOf(error)}`))
      .then((report) => reactor?.heard(report, reactTo))
      .finally(() => (queued[kind] = false));
  }
  function react(): void {
    const infraIDs = queued.scheduled || queued.reaction ? [] : (reactor?.take() ?? []);
    if (infraIDs.length > 0) enqueue('reaction', infraIDs);
  }

  // The looks that the last process had planned. If they cannot be read, the first scheduled pass plans them again.
  const stored = reactor && (await attempt(loadResults(ports.kube(signal), settings.namespace)));
  if (!(stored instanceof Failure)) reactor?.heard(stored?.report);

  const tick = (): void =>
    queued.scheduled ? log.warn({}, 'the last pass is still running, so this one is skipped') : enqueue('scheduled');
  const stop = onSchedule(schedule, tick, log);
  const reacting = reactor && setInterval(react, REACT_EVERY);
  log.info(
    { schedule: settings.schedule, dryRun: settings.dryRun, react: reactor !== undefined },
    `passes run on the schedule ${settings.schedule}${reactor ? ', and for each cluster that changes' : ''}${settings.dryRun ? ', as dry runs' : ''}`,
  );

  if (!signal.aborted) await once(signal, 'abort');
  stop();
  clearInterval(reacting);
  await Promise.all([last, watching]);
  await close?.();
}
