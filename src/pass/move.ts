/** `move`: gives the ledger another home namespace. */
import pMap from 'p-map';
import { canHaveHome } from '../ledger/home.ts';
import { transition } from '../ledger/transition.ts';
import { unique } from '../model/collections.ts';
import { usageError } from '../model/failure.ts';
import { LEASE_NAME, WATCH_LEASE_NAME } from '../model/names.ts';
import type { ClusterRecord } from '../model/record.ts';
import { SECOND } from '../model/values.ts';
import { SIDE_BY_SIDE, type Pass } from './context.ts';
import { retryOnConflict } from './store/conflict.ts';

/** The pods of an installation that was just removed take a moment to stop. */
const PODS_STOP_WITHIN = 10 * SECOND;

/** Names the CronJob or Deployment that would start passes in a namespace, if there is one. */
export type FindWorkload = (namespace: string) => Promise<string | undefined>;

/** A pass or a watcher that is at work there, whatever started it. */
async function findProcess({ kube, clock }: Pass, namespace: string): Promise<string | undefined> {
  for (const name of [LEASE_NAME, WATCH_LEASE_NAME]) {
    const lease = await kube.lease(namespace, name);
    const isHeld = lease?.holder && clock.now() < Date.parse(lease.renewedAt ?? '') + lease.durationSeconds * SECOND;
    if (isHeld) return `${lease.holder} holds the Lease ${name}`;
  }
  return undefined;
}

/** Its passes would all be refused from then on, and nothing would be reaped. */
async function refuseIfRunning(pass: Pass, namespace: string, findWorkload: FindWorkload): Promise<void> {
  const { clock, stop } = pass;
  const until = clock.now() + PODS_STOP_WITHIN;
  const workload = await findWorkload(namespace);
  while (!workload && clock.now() < until && (await findProcess(pass, namespace))) await clock.sleep(SECOND, stop);
  const sign = workload ? `${workload} is not stopped` : await findProcess(pass, namespace);
  if (sign === undefined) return;
  throw usageError(
    `the reaper in the namespace ${namespace} still runs: ${sign}`,
    'Uninstall or stop it, and try again. The Lease of a process that was killed expires within a minute.',
  );
}

/** Gives the number of records that it changed. Cut off, it leaves both namespaces refused until it is run again. */
export async function moveLedger(pass: Pass, home: string, findWorkload: FindWorkload): Promise<number> {
  const { kube } = pass;
  const [identity, records] = await Promise.all([kube.identity(), kube.records()]);
  const away = records.filter((record) => canHaveHome(record, identity) && record.spec.home !== home);
  for (const old of unique(away.flatMap(({ spec }) => spec.home ?? []))) await refuseIfRunning(pass, old, findWorkload);
  const move = (listed: ClusterRecord): Promise<void> =>
    retryOnConflict(async ({ isFirst }) => {
      const record = isFirst ? listed : await kube.record(listed.spec.infraID);
      if (record) await kube.saveRecord(transition(record, { type: 'moved', home }), record);
    });
  await pMap(away, move, SIDE_BY_SIDE);
  return away.length;
}
