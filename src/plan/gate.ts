/** When the teardown gate, our finalizer, goes on and comes off. */
import { hasGate, isLive, type HostedCluster } from '../model/cluster.ts';
import { Failure } from '../model/failure.ts';
import { FINALIZER, type Verdict } from '../model/names.ts';
import { isInstanceKind } from '../model/resource.ts';
import { isImpossible } from '../model/scope.ts';
import type { Settings } from '../model/settings.ts';
import { formatDuration } from '../model/values.ts';
import { lengthOfWaves } from './canary.ts';
import { lengthOfTrailWait } from './cloudtrail.ts';
import type { ClusterPlan } from './cluster-plan.ts';
import { isEnforced } from './enforce.ts';
import { pauseInForce } from './holds/paused.ts';
import { intentOf, isOptedOut } from '../model/intent.ts';

/** Why the gate is off for this cluster, if it is. */
export function whyNoGate(cluster: HostedCluster, settings: Settings): string | undefined {
  if (!settings.finalizer) return '--finalizer is off';
  if (settings.dryRun) return 'a dry run holds no deletion back';
  return isEnforced({ infraID: cluster.infraID ?? '', scope: cluster }, cluster, settings)
    ? undefined
    : '--enforce does not match it';
}

const canLeak = (cluster: HostedCluster): boolean =>
  cluster.onAWS && cluster.infraID !== undefined && !isImpossible(cluster);

export const needsGate = (cluster: HostedCluster, settings: Settings): boolean =>
  isLive(cluster) && cluster.autoNode && !hasGate(cluster) && canLeak(cluster) && !whyNoGate(cluster, settings);

/** Why the gate must open, judged by the HostedCluster alone, so that no outage can keep it shut. */
export function mustOpen(cluster: HostedCluster, settings: Settings, now: number): string | undefined {
  if (!cluster.deletionTimestamp || !hasGate(cluster)) return undefined;
  if (cluster.finalizers.includes(FINALIZER.destroyCommand)) return 'destroy-command';
  if (whyNoGate(cluster, settings)) return 'gate-off';
  if (!canLeak(cluster)) return 'nothing-to-reap';
  return now >= Date.parse(cluster.deletionTimestamp) + settings.finalizerTimeout ? 'timeout' : undefined;
}

/** The timeout does not wait for the waves, so that no setting can make a deletion hang. */
export function wavesOutlastGate(settings: Settings): Failure | undefined {
  const { finalizer, finalizerTimeout } = settings;
  const waves = lengthOfWaves(settings) + lengthOfTrailWait(settings);
  if (!finalizer || waves === 0 || waves < finalizerTimeout) return undefined;
  const message = `the wait for CloudTrail and the waves of --canary take ${formatDuration(waves)}, but the teardown gate opens after ${formatDuration(finalizerTimeout)}, so a HostedCluster can go before its instances`;
  return new Failure('usage', message, { code: 'canary', cure: 'Raise --finalizer-timeout, or shorten --canary.' });
}

/** No instance is left to wait for, and no control plane here can launch another. */
function isFinished({ actions, enabled, observation, here }: ClusterPlan): boolean {
  const isUnread = enabled.some((kind) => isInstanceKind(kind) && observation.kinds[kind]?.failure);
  const waitingFor = actions.filter(({ resource, type }) => isInstanceKind(resource.kind) && type !== 'kept');
  return waitingFor.length === 0 && !isUnread && !here.controlPlane;
}

const willNotBeReaped = (): boolean => true;

/** Every verdict must be named, so that a new one cannot open the gate by default. */
const OPENS: Record<Verdict, (plan: ClusterPlan) => boolean> = {
  live: willNotBeReaped,
  foreign: willNotBeReaped,
  unclaimed: willNotBeReaped,
  // Tags speak only for what is there now, not for what may yet be launched.
  held: (plan) => (plan.reason !== 'keep-tag' && plan.reason !== 'missing-tag') || isFinished(plan),
  unknown: ({ record }) =>
    Boolean(record && (record.spec.foreign ?? pauseInForce(record) ?? isOptedOut(intentOf(record)))),
  clean: isFinished,
  waiting: isFinished,
  due: isFinished,
};

/** Whether there is nothing more to wait for. */
export const mayOpen = (plan: ClusterPlan): boolean => OPENS[plan.verdict](plan);
