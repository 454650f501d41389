/** The watcher renews a Lease while all that it has seen is stored. Passes in other processes delete only while it does. */
import { Failure } from '../../model/failure.ts';
import { WATCH_LEASE_NAME } from '../../model/names.ts';
import type { Lease } from '../../model/ports.ts';
import { MINUTE, toTheSecond } from '../../model/values.ts';
import type { Pass } from '../context.ts';

/** Long enough for an ordinary restart of the pod, which then fails no pass. */
export const HEARTBEAT_LASTS = MINUTE;

export const isFresh = (lease: Lease | undefined, now: number): boolean =>
  Math.abs(now - Date.parse(lease?.renewedAt ?? '')) <= HEARTBEAT_LASTS;

/** Throws unless the watcher is up to date. One that is behind may not have recorded a cluster that came back and went again. */
export async function checkHeartbeat({ kube, clock, settings: { namespace } }: Pass): Promise<void> {
  const lease = await kube.lease(namespace, WATCH_LEASE_NAME);
  if (isFresh(lease, clock.now())) return;
  const state = lease?.renewedAt ? `it was last up to date at ${toTheSecond(lease.renewedAt)}` : 'it has not started';
  throw new Failure('unavailable', `nothing is reaped while the watcher is down or behind: ${state}`, {
    code: 'watcher-behind',
    cure: `Read its log: \`kubectl logs -n ${namespace} service/karpenter-reaper\`. To do without it, pass --no-watch, or set the chart's exporter.watch to false.`,
  });
}
