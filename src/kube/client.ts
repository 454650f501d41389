import { randomBytes } from 'node:crypto';
import type { V1Deployment, V1Lease } from '@kubernetes/client-node';
import pMap from 'p-map';
import {
  fullName,
  type ApiDeployment,
  type ApiState,
  type ControlPlane,
  type HostedCluster,
} from '../model/cluster.ts';
import { Failure, attempt, ifFound, isFailure } from '../model/failure.ts';
import { EVENTS, GROUP, LEASE_NAME, PROGRAM, RECORD_VERSION } from '../model/names.ts';
import type { ConfigMap, Kube, KubeEvent, Lease, RecordPage } from '../model/ports.ts';
import type { ClusterRecord, Suspension } from '../model/record.ts';
import { toTime, type Time } from '../model/values.ts';
import { whoAmI } from './resources/access.ts';
import type { Call, KubeApi } from './transport/api.ts';
import {
  apiDeploymentOf,
  apiStateOf,
  hasPods,
  CONTROL_PLANES,
  HOSTED_CLUSTERS,
  slimHostedCluster,
  type RawHosted,
} from './resources/hypershift.ts';
import { mirrorsOf, type Mirrors } from './view/mirrors.ts';
import { checkRecordCRD } from './resources/record-crd.ts';
import * as records from './resources/records.ts';
import { extendSuspension, readSuspension, saveSuspension } from './resources/suspension.ts';

const LONGEST_EVENT_MESSAGE = 1000;
const LABELS_AT_ONCE = { concurrency: 8 };

/** The library's type says Date, and it gives the text as it came. */
const timeOf = (time: Date | undefined): Time | undefined => time && toTime(new Date(time).getTime());

const leaseOf = ({ metadata, spec }: V1Lease): Lease => ({
  resourceVersion: metadata?.resourceVersion,
  holder: spec?.holderIdentity || undefined,
  acquiredAt: timeOf(spec?.acquireTime),
  renewedAt: timeOf(spec?.renewTime),
  durationSeconds: spec?.leaseDurationSeconds ?? 0,
});

export class KubeClient implements Kube {
  private readonly mirrors: Mirrors;

  constructor(
    private readonly api: KubeApi,
    private readonly signal: AbortSignal,
  ) {
    this.mirrors = mirrorsOf(api);
  }

  async identity(): Promise<string> {
    const what = 'read namespace kube-system';
    const uid = (await this.call(what, ({ core }) => core.readNamespace({ name: 'kube-system' }))).metadata?.uid;
    if (!uid) throw new Failure('unavailable', `could not ${what}: the answer has no UID`);
    return uid;
  }

  whoAmI(): Promise<string | undefined> {
    return whoAmI(this.api, this.signal);
  }

  hostedClusters(): Promise<HostedCluster[]> {
    return this.mirrors.clusters.read(this.signal);
  }

  async hostedCluster(namespace: string, name: string): Promise<HostedCluster | undefined> {
    const raw = await this.get<RawHosted>(`HostedCluster ${namespace}/${name}`, ({ custom }) =>
      custom.getNamespacedCustomObject({ ...HOSTED_CLUSTERS, namespace, name }),
    );
    return raw && slimHostedCluster(raw);
  }

  async setFinalizers(cluster: HostedCluster, finalizers: string[]): Promise<void> {
    await this.patchFinalizers('HostedCluster', HOSTED_CLUSTERS, cluster, finalizers);
  }

  async setControlPlaneFinalizers(plane: ControlPlane, finalizers: string[]): Promise<void> {
    await this.patchFinalizers('HostedControlPlane', CONTROL_PLANES, plane, finalizers);
  }

  async apiDeployment(namespace: string): Promise<ApiState> {
    return apiStateOf(await this.deployment(namespace, 'kube-apiserver'));
  }

  async karpenterRuns(namespace: string): Promise<boolean> {
    return hasPods(await this.deployment(namespace, 'karpenter'));
  }

  async controller(namespace: string, name: string): Promise<ApiDeployment> {
    return apiDeploymentOf(await this.deployment(namespace, name));
  }

  controlPlanes(): Promise<ControlPlane[]> {
    return this.mirrors.planes.read(this.signal);
  }

  async records(): Promise<ClusterRecord[]> {
    const all = await this.ofLedger(this.mirrors.records.read(this.signal));
    this.mirrors.unlabelled = all.filter((one) => 'label' in one);
    return all.filter((one) => 'spec' in one).filter(records.isInLedger);
  }

  async archivedUpTo(time: number): Promise<ClusterRecord[]> {
    const { items } = await this.api.page<records.RawRecord>(records.listArchivedUpTo(time), undefined, this.signal);
    return items.map(records.slimRecord).filter(records.isInLedger);
  }

  async labelArchive(): Promise<void> {
    const label = async (one: records.Unlabelled): Promise<void> => {
      const failure = await attempt(this.api.call(records.labelArchived(one), this.signal));
      if (failure instanceof Failure && failure.kind !== 'conflict' && failure.kind !== 'not-found') throw failure;
    };
    await pMap(this.mirrors.unlabelled.splice(0), label, LABELS_AT_ONCE);
  }

  async recordPage(after?: string): Promise<RecordPage> {
    const page = this.api.page<records.RawRecord>(records.LIST_RECORDS, after, this.signal);
    const { items, next, remaining } = await this.ofLedger(page);
    return { records: items.map(records.slimRecord).filter(records.isInLedger), next, remaining };
  }

  async record(infraID: string): Promise<ClusterRecord | undefined> {
    const raw = await ifFound(this.api.call(records.getRecord(infraID), this.signal));
    return raw?.spec.infraID === infraID ? records.slimRecord(raw) : undefined;
  }

  async saveRecord(record: ClusterRecord, before?: ClusterRecord): Promise<ClusterRecord> {
    const save = (isCRDOutdated: boolean): Promise<records.RawRecord> =>
      this.api.call(records.saveRecord(record, before, isCRDOutdated), this.signal);
    const saved = await attempt(save(false));
    if (!(saved instanceof Failure)) return records.slimRecord(saved);
    if (saved.kind !== 'refused' || !saved.message.includes('unknown field')) throw saved;
    return records.slimRecord(await save(true));
  }

  checkRecordCRD(): Promise<void> {
    return checkRecordCRD(this.api, this.signal);
  }

  suspension(): Promise<Suspension | undefined> {
    return readSuspension(this.api, this.signal);
  }

  saveSuspension(suspension: Suspension | undefined): Promise<void> {
    return saveSuspension(this.api, suspension, this.signal);
  }

  extendSuspension(suspension: Suspension): Promise<void> {
    return extendSuspension(this.api, suspension, this.signal);
  }

  async deleteRecord(record: ClusterRecord): Promise<void> {
    await this.api.call(records.deleteRecord(record), this.signal);
  }

  async lease(namespace: string, name = LEASE_NAME): Promise<Lease | undefined> {
    const raw = await this.get(`Lease ${namespace}/${name}`, ({ coordination }) =>
      coordination.readNamespacedLease({ namespace, name }),
    );
    return raw && leaseOf(raw);
  }

  async saveLease(namespace: string, lease: Lease, name = LEASE_NAME): Promise<Lease> {
    const { V1MicroTime } = await import('./transport/library.ts');
    const [acquireTime, renewTime] = [lease.acquiredAt, lease.renewedAt].map((at) =>
      at ? new V1MicroTime(at) : undefined,
    );
    const { resourceVersion } = lease;
    const spec = { holderIdentity: lease.holder, acquireTime, renewTime, leaseDurationSeconds: lease.durationSeconds };
    const write = { namespace, name, body: { metadata: { name, resourceVersion }, spec } };
    return leaseOf(
      await this.call(`write Lease ${namespace}/${name}`, ({ coordination }) =>
        resourceVersion ? coordination.replaceNamespacedLease(write) : coordination.createNamespacedLease(write),
      ),
    );
  }

  async configMap(namespace: string, name: string): Promise<ConfigMap | undefined> {
    const raw = await this.get(`ConfigMap ${namespace}/${name}`, ({ core }) =>
      core.readNamespacedConfigMap({ namespace, name }),
    );
    return raw && { resourceVersion: raw.metadata?.resourceVersion, data: raw.data ?? {} };
  }

  async saveConfigMap(namespace: string, name: string, { resourceVersion, data }: ConfigMap): Promise<void> {
    const write = { namespace, name, body: { metadata: { name, resourceVersion }, data } };
    await this.call(`write ConfigMap ${namespace}/${name}`, ({ core }) =>
      resourceVersion ? core.replaceNamespacedConfigMap(write) : core.createNamespacedConfigMap(write),
    );
  }

  async emit({ on: { kind, namespace, name, uid }, reason, message, at }: KubeEvent): Promise<void> {
    const apiVersion = kind === 'ClusterRecord' ? `${GROUP}/${RECORD_VERSION}` : 'hypershift.openshift.io/v1beta1';
    const body = {
      // Named here, so that a retry cannot make a second one.
      metadata: { name: `${name.slice(0, 200).replace(/[.-]+$/, '')}.${randomBytes(8).toString('hex')}` },
      involvedObject: { apiVersion, kind, namespace, name, uid },
      type: EVENTS[reason],
      reason,
      message: message.slice(0, LONGEST_EVENT_MESSAGE),
      source: { component: PROGRAM },
      firstTimestamp: new Date(at),
      lastTimestamp: new Date(at),
      count: 1,
    };
    // Kubernetes keeps the events of cluster-scoped objects in `default`.
    const event = { namespace: namespace ?? 'default', body };
    const failure = await attempt(this.call('create an event', ({ core }) => core.createNamespacedEvent(event)));
    // A deleted cluster's namespace may have gone with it.
    if (failure instanceof Failure && !['conflict', 'not-found'].includes(failure.kind)) throw failure;
  }

  /** Rights are checked before existence, and nobody has been granted a CRD that is not installed. */
  private async ofLedger<T>(listing: Promise<T>): Promise<T> {
    const list = await attempt(listing);
    if (!(list instanceof Failure)) return list;
    if (list.kind !== 'denied') throw list;
    const discovery = await attempt(
      this.call('list ClusterRecords', ({ custom }) => custom.getAPIResources(records.RECORDS)),
    );
    throw isFailure(discovery, 'not-found') ? discovery : list;
  }

  private deployment(namespace: string, name: string): Promise<V1Deployment | undefined> {
    return this.get(`Deployment ${namespace}/${name}`, ({ apps }) =>
      apps.readNamespacedDeployment({ namespace, name }),
    );
  }

  private patchFinalizers(
    kind: string,
    type: typeof HOSTED_CLUSTERS,
    object: ControlPlane,
    finalizers: string[],
  ): Promise<RawHosted> {
    const { namespace, name, resourceVersion } = object;
    const patch = { ...type, namespace, name, body: { metadata: { resourceVersion, finalizers } } };
    return this.call(`change the finalizers of ${kind} ${fullName(object)}`, ({ custom }) =>
      custom.patchNamespacedCustomObject(patch),
    );
  }

  private call<T>(what: string, send: Call<T>['send']): Promise<T> {
    return this.api.call({ what, send }, this.signal);
  }

  private get<T>(object: string, send: Call<T>['send']): Promise<T | undefined> {
    return ifFound(this.call(`read ${object}`, send));
  }
}
