/** Puts our finalizer on HostedClusters and takes it off. */
import pMap from 'p-map';
import type { LastSeen } from '../ledger/advance.ts';
import { fullName, hasGate, isDeleting, type HostedCluster } from '../model/cluster.ts';
import { Failure, attempt } from '../model/failure.ts';
import { FINALIZER } from '../model/names.ts';
import type { Kube } from '../model/ports.ts';
import type { ClusterRecord } from '../model/record.ts';
import type { Settings } from '../model/settings.ts';
import { SECOND, formatDuration, toTime } from '../model/values.ts';
import type { ClusterPlan } from '../plan/cluster-plan.ts';
import { mayOpen, mustOpen, needsGate, wavesOutlastGate, whyNoGate } from '../plan/gate.ts';
import { clustersOf, mayBeIn } from '../model/snapshot.ts';
import { retryOnConflict } from './store/conflict.ts';
import { SIDE_BY_SIDE, type Pass } from './context.ts';
import { isSelected, type Selection } from './selection.ts';
import type { Ledger } from './store/ledger.ts';
import { recordLastSeen } from './store/update.ts';

/** The most that a slow ledger may delay the overdue gates of a pass. */
const RECORD_WITHIN = 5 * SECOND;

/**
 * Writes the list that `edit` gives, and says whether it did. The write names the version that was read, so a
 * finalizer that another controller adds or removes meanwhile is never dropped or brought back. A failure is noted,
 * and spoils no other cluster.
 */
async function editFinalizers(
  pass: Pass,
  kube: Kube,
  cluster: HostedCluster,
  edit: (current: HostedCluster) => string[] | false,
): Promise<boolean> {
  const edited = await attempt(
    retryOnConflict(async ({ isFirst }) => {
      const current = isFirst ? cluster : await kube.hostedCluster(cluster.namespace, cluster.name);
      const finalizers = current?.uid === cluster.uid && edit(current);
      if (current && finalizers) await kube.setFinalizers(current, finalizers);
      return finalizers !== false;
    }),
  );
  if (edited instanceof Failure) pass.fail('kubernetes', edited, { infraID: cluster.infraID });
  return edited === true;
}

/** Says whether the finalizer was still there to take off. */
async function takeOff(pass: Pass, cluster: HostedCluster, why: string): Promise<boolean> {
  const removed = await editFinalizers(
    pass,
    pass.lastKube,
    cluster,
    (current) => hasGate(current) && current.finalizers.filter((name) => name !== FINALIZER.gate),
  );
  if (removed) pass.log.info({ passID: pass.id, hostedCluster: fullName(cluster), why }, 'finalizer removed');
  return removed;
}

/** Opens one gate that `mustOpen` under these settings, and tells of it. `record` gets the event too. */
async function openIfDue(
  pass: Pass,
  cluster: HostedCluster,
  settings: Settings,
  record?: ClusterRecord,
): Promise<void> {
  const why = mustOpen(cluster, settings, pass.clock.now());
  if (!why || !(await takeOff(pass, cluster, why))) return;
  const tell = (because: string): void => {
    const message = `the teardown gate of ${fullName(cluster)} was opened ${because}; instances may be left`;
    pass.warn('pass', new Failure('refused', message, { code: why }), { infraID: cluster.infraID });
  };
  if (why === 'gate-off') tell(`because ${whyNoGate(cluster, settings)}`);
  if (why !== 'timeout') return;

  tell(`after ${formatDuration(settings.finalizerTimeout)}`);
  pass.counters.gateTimeouts++;
  const message = `The teardown gate opened after ${formatDuration(settings.finalizerTimeout)}; instances may be left.`;
  const event = { reason: 'GateTimedOut' as const, message, at: toTime(pass.clock.now()) };
  pass.events.push({ ...event, on: { kind: 'HostedCluster', ...cluster } });
  if (record?.stored) pass.events.push({ ...event, on: { kind: 'ClusterRecord', ...record.stored } });
}

/**
 * Opens the gates that are overdue, judged by the HostedClusters alone. It takes the gate to be on whatever this run's
 * settings say, since they may not be the installation's.
 */
export async function openOverdueGates(
  pass: Pass,
  { selection = {}, holdsLease = false }: { selection?: Selection; holdsLease?: boolean } = {},
): Promise<{ unrecorded: LastSeen[]; others: HostedCluster[] }> {
  const { clock } = pass;
  const settings = { ...pass.settings, finalizer: true, dryRun: false, enforce: [] };
  const all = await pass.lastKube.hostedClusters();
  const selected = all.filter((cluster) => isSelected(cluster, selection));
  const overdue = selected.filter((cluster) => mustOpen(cluster, settings, clock.now()));

  // The HostedCluster may go with the gate, and its pause or opt-out must outlast a crash of this pass.
  const kube = pass.ports.kube(pass.deadline(RECORD_WITHIN, 'recording a cluster before its gate opens', pass.stop));
  const unrecorded: LastSeen[] = [];
  const remember = async (infraID: string): Promise<ClusterRecord | undefined> => {
    const seen = { infraID, clusters: all.filter((one) => one.infraID === infraID) };
    try {
      return await recordLastSeen({ kube, clock, identity: await kube.identity() }, seen);
    } catch {
      // They are written with the rest of the ledger, which reports whatever is wrong with it.
      return void unrecorded.push(seen);
    }
  };
  const open = async (cluster: HostedCluster): Promise<void> =>
    openIfDue(pass, cluster, settings, holdsLease && cluster.infraID ? await remember(cluster.infraID) : undefined);
  await pMap(overdue, open, SIDE_BY_SIDE);
  return { unrecorded, others: selected.filter((cluster) => !overdue.includes(cluster)) };
}

/** Opens the gates that this run's settings have turned off. Only the holder of the Lease may decide that. */
export async function openUnwantedGates(pass: Pass, clusters: HostedCluster[]): Promise<void> {
  await pMap(clusters.filter(hasGate), (cluster) => openIfDue(pass, cluster, pass.settings), SIDE_BY_SIDE);
}

/** Opens the gates of the clusters that there is nothing more to wait for. */
export async function openFinishedGates(pass: Pass, ledger: Ledger, plans: ClusterPlan[]): Promise<void> {
  // Once the HostedCluster is gone, only the stored record remembers a pause or an opt-out.
  const gates = plans
    .filter((plan) => plan.here.deletingSince && !ledger.unsaved.has(plan.infraID) && mayOpen(plan))
    .flatMap(({ infraID, scope, verdict }) =>
      clustersOf(ledger.fleet, infraID)
        .filter((cluster) => isDeleting(cluster) && hasGate(cluster) && mayBeIn(cluster, scope))
        .map(
          (cluster) => [cluster, verdict === 'waiting' || verdict === 'due' ? 'no-instance-left' : verdict] as const,
        ),
    );
  await pMap(new Map(gates), ([cluster, why]) => takeOff(pass, cluster, why), SIDE_BY_SIDE);
}

export async function closeGates(pass: Pass, clusters: HostedCluster[]): Promise<void> {
  const warning = wavesOutlastGate(pass.settings);
  if (warning) pass.warn('settings', warning);
  const isNeeded = (cluster: HostedCluster): boolean => needsGate(cluster, pass.settings);
  const close = (cluster: HostedCluster): Promise<boolean> =>
    editFinalizers(pass, pass.kube, cluster, (current) => isNeeded(current) && [...current.finalizers, FINALIZER.gate]);
  await pMap(clusters.filter(isNeeded), close, SIDE_BY_SIDE);
}

/** Takes our finalizer off every HostedCluster, live ones too, and names those it came off. */
export async function releaseAll(pass: Pass): Promise<string[]> {
  const gated = (await pass.kube.hostedClusters()).filter(hasGate);
  const removed = await pMap(gated, (cluster) => takeOff(pass, cluster, 'release'), SIDE_BY_SIDE);
  return gated.filter((_, index) => removed[index]).map(fullName);
}
