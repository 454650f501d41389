import { once } from 'node:events';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { KubeClient } from '../../kube/client.ts';
import { messageOf, usageError } from '../../model/failure.ts';
import { EXIT } from '../../model/names.ts';
import type { Results } from '../../model/report.ts';
import { SECOND } from '../../model/values.ts';
import { withDeadline } from '../../net/deadline.ts';
import { loadResults } from '../../pass/store/results.ts';
import type { Handler } from '../handler.ts';
import { systemClock } from '../clock.ts';
import { connect, inheritSettings } from '../connect.ts';
import { orOpenGates, readyForPasses } from '../rescue.ts';
import { exporter } from '../serve/exporter.ts';
import { parseSchedule } from '../serve/schedule.ts';
import { runSchedule } from '../serve/scheduler.ts';
import { UnstoredPass } from '../serve/unstored.ts';
import { runWatch } from '../serve/watch.ts';
import { clusterPorts } from '../wiring.ts';

/** Shorter than a scrape's usual timeout, so that a slow API server gives the last results and not none. */
const READ_WITHIN = 5 * SECOND;

async function listen(server: Server, address: string): Promise<string> {
  const colon = address.lastIndexOf(':');
  const host = address.slice(0, colon).replace(/^\[|\]$/g, '');
  try {
    await once(server.listen({ host: host || undefined, port: Number(address.slice(colon + 1)) }), 'listening');
  } catch (error) {
    throw usageError(`cannot listen on ${address}: ${messageOf(error)}`, 'Choose another address with --listen.');
  }
  const bound = server.address() as AddressInfo;
  return `http://${bound.family === 'IPv6' ? `[${bound.address}]` : bound.address}:${bound.port}/`;
}

export const serveCommand: Handler = async (run) => {
  const cron = run.settings.schedule;
  if (run.settings.react && cron === undefined)
    throw usageError('--react needs --schedule', "Scheduled passes are its safety net: add --schedule '*/10 * * * *'.");
  const schedule = cron === undefined ? undefined : await orOpenGates(run, () => parseSchedule(cron));
  // The exporter alone decides nothing, so it needs neither the installed settings nor AWS.
  const { api, ports } = schedule === undefined ? { api: connect(run), ports: undefined } : await readyForPasses(run);
  const onlyWatches = schedule === undefined && run.settings.watch;
  // After a restore, a watcher suspends deletion for the installed grace period.
  if (onlyWatches && run.inherits) await inheritSettings(run, api, 'wanted');
  const { settings, log, signal } = run;

  const unstored = new UnstoredPass();
  const load = (): Promise<Results | undefined> =>
    withDeadline('reading the results', READ_WITHIN, new AbortController().signal, (own) =>
      loadResults(new KubeClient(api, own), settings.namespace),
    ).then((stored) => unstored.laidOver(stored));
  const server = createServer(exporter(load, systemClock, log));
  const start = (): Promise<string> => listen(server, settings.listen);
  const url = await (schedule ? orOpenGates(run, start) : start());
  log.info({ url }, `serving the report at ${url} and metrics at ${url}metrics`);

  if (schedule !== undefined && ports) await runSchedule(run, schedule, api, ports, unstored);
  else if (onlyWatches) await runWatch(run, api, clusterPorts(settings, api, log));
  else if (!signal.aborted) await once(signal, 'abort');
  server.close().closeAllConnections();
  log.info({}, 'stopped');
  return EXIT.done;
};
