/** Why a teardown sticks or leaks, by what can be seen. The record's `cause` and `explain`'s blockers both come from here. */
import { faultsOf, vanishedUnwatched } from '../ledger/faults.ts';
import { isPaused } from '../ledger/sighting.ts';
import { isDeleting, planeNamespaceOf, type ControlPlane, type Controller } from '../model/cluster.ts';
import { FINALIZER } from '../model/names.ts';
import type { Observation } from '../model/observation.ts';
import type { ClusterRecord } from '../model/record.ts';
import { isShuttingDown, type Resource } from '../model/resource.ts';
import { clustersOf, controlPlanesOf, isServedHere, type Snapshot } from '../model/snapshot.ts';
import type { Cause } from '../model/teardown.ts';
import { MINUTE } from '../model/values.ts';
import { hasBeenQuiet } from './unstick.ts';

/** With nothing down, only time tells a machine or a node that hangs from one that is on its way. */
const MACHINES_TAKE = 15 * MINUTE;
const DRAINS_TAKE = 5 * MINUTE;
/** A launch that was under way when the control plane's deletion began is no fault of karpenter-operator. */
const LAUNCHES_TAKE = MINUTE;

/** One cluster in one account and region, beside what is known of the management cluster. */
export type Evidence = Pick<Snapshot, 'fleet' | 'controllers' | 'now'> & {
  observation: Observation;
  record?: ClusterRecord;
};

export const stillRunning = (resources: Resource[] = []): Resource[] => resources.filter((one) => !isShuttingDown(one));

const age = (object: ControlPlane | undefined, now: number): number =>
  now - Date.parse(object?.deletionTimestamp ?? '');

export const waitsForNodeClaims = (plane: ControlPlane): boolean =>
  isDeleting(plane) && plane.finalizers.includes(FINALIZER.karpenter);

/** Unlike the hold `paused`, this ends when the time in `pausedUntil` has passed. */
export const isPausedNow = (plane: ControlPlane, now: number): boolean =>
  isPaused({ ...plane, deletionTimestamp: undefined }, now);

/** The Deployments that the control plane's present stage needs. */
export function controllersNeededBy(plane: ControlPlane): Controller[] {
  if (!isDeleting(plane)) return ['cluster-api', 'capi-provider'];
  return waitsForNodeClaims(plane) ? ['karpenter-operator', 'karpenter'] : [];
}

/** Those that were read, and have no pod that is ready. One that does not exist may have another name in this version. */
export const controllersDown = (plane: ControlPlane, { controllers }: Evidence): Controller[] =>
  controllersNeededBy(plane).filter((name) => controllers?.get(plane.namespace)?.[name] === 'down');

/** False also when they could not be read. */
export const areControllersUp = (plane: ControlPlane, { controllers }: Evidence): boolean =>
  controllersNeededBy(plane).every((name) => controllers?.get(plane.namespace)?.[name] === 'available');

/** Karpenter has launched since karpenter-operator should have deleted the guest's NodePools. */
export const launchesOn = (plane: ControlPlane, record: ClusterRecord | undefined): boolean =>
  age(plane, Date.parse(record?.spec.relaunching?.at ?? '')) > LAUNCHES_TAKE;

/** An earlier cluster with this infraID may have left a control plane too. */
export function ownControlPlane({ fleet, observation, record }: Evidence): ControlPlane | undefined {
  const cluster = record?.spec.hostedCluster;
  const ownNamespace = cluster && planeNamespaceOf(cluster);
  return controlPlanesOf(fleet, observation.infraID).find(({ namespace }) => namespace === ownNamespace);
}

function whyMachinesStay(plane: ControlPlane, evidence: Evidence): Cause | undefined {
  const { fleet, now, observation } = evidence;
  const [cluster] = clustersOf(fleet, observation.infraID);
  // Without its HostedCluster, nothing has asked Cluster API to delete anything.
  if (!cluster) return undefined;
  const isApiDown = faultsOf(cluster, fleet, observation.infraID).includes('api-down');
  const hasHung = Boolean(observation.kinds.machines?.value?.length) && age(cluster, now) >= MACHINES_TAKE;
  if (isApiDown) return 'api-down';
  if (isPausedNow(plane, now)) return 'control-plane-paused';
  return hasHung || controllersDown(plane, evidence).length > 0 ? 'machine-stuck' : undefined;
}

function whyNodeClaimsStay(plane: ControlPlane, evidence: Evidence): Cause | undefined {
  const { fleet, observation, record, now } = evidence;
  const { infraID } = observation;
  const [fault] = faultsOf(clustersOf(fleet, infraID)[0], fleet, infraID);
  if (fault) return fault;
  if (isPausedNow(plane, now)) return 'control-plane-paused';
  if (controllersDown(plane, evidence).length > 0 || launchesOn(plane, record)) return 'karpenter-down';
  const isAllUp = areControllersUp(plane, evidence) && isServedHere(fleet, infraID);
  return isAllUp && record && hasBeenQuiet(record, observation) ? 'nodeclaims-stuck' : undefined;
}

/** What keeps this control plane here now, if that can be seen. */
export function whyItWaits(plane: ControlPlane, evidence: Evidence): Cause | undefined {
  if (!isDeleting(plane)) return whyMachinesStay(plane, evidence);
  if (waitsForNodeClaims(plane)) return whyNodeClaimsStay(plane, evidence);
  return isPausedNow(plane, evidence.now) ? 'control-plane-paused' : undefined;
}

/** From here, a blocked drain looks the same as a Karpenter that has lost its role. Terminating ends only the first. */
export const isWaitingForNodes = (plane: ControlPlane, { fleet, now, observation }: Evidence): boolean =>
  waitsForNodeClaims(plane) &&
  age(plane, now) >= DRAINS_TAKE &&
  isServedHere(fleet, observation.infraID) &&
  stillRunning(observation.kinds.instances?.value).length > 0;

/** Why instances outlived the HostedCluster, or the control plane. */
export function whyItLeaked(evidence: Evidence): Cause | undefined {
  const { observation, record } = evidence;
  const seen = record?.spec.hostedCluster;
  if (!seen) return undefined;
  // A cluster that never had AutoNode has no Karpenter instances, and can leak only machines.
  const hasKarpenters = Boolean(observation.kinds.instances?.value?.length);
  const faults = vanishedUnwatched(seen) ? [] : (seen.faults ?? []);
  const fault = faults.find((one) => one !== 'autonode-off' || hasKarpenters);
  // HyperShift takes its own finalizer off only after the control plane is gone.
  const isStripped = (seen.teardownOverAt ?? seen.goneAt) !== undefined && ownControlPlane(evidence) !== undefined;
  return fault ?? (isStripped ? 'finalizers-stripped' : undefined);
}
