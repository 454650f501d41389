import {
  fullName,
  type ApiDeployment,
  type ApiState,
  type ControlPlane,
  type Controller,
  type HostedCluster,
} from '../model/cluster.ts';
import { Failure } from '../model/failure.ts';
import { LEASE_NAME } from '../model/names.ts';
import type { Clock, ConfigMap, Kube, KubeEvent, Lease, RecordPage } from '../model/ports.ts';
import { lastIncidentAt, recordName, type ClusterRecord, type Suspension } from '../model/record.ts';
import type { Scope } from '../model/scope.ts';
import { checked } from '../model/stored/record.ts';
import { outlasts } from '../model/suspension.ts';
import { SECOND, toTime, type Time } from '../model/values.ts';
import { copy, type Immediate } from './call.ts';

export type NewCluster = Partial<HostedCluster> & Scope & { name: string };

/** Remembers when each last changed, as its condition would. */
class Deployments extends Map<string, ApiDeployment> {
  readonly since = new Map<string, Time>();

  constructor(private readonly now: () => number) {
    super();
  }

  override set(namespace: string, state: ApiDeployment): this {
    if (this.get(namespace) !== state) this.since.set(namespace, toTime(this.now()));
    return super.set(namespace, state);
  }
}

/** An in-process API server. The methods of the Kube port come first; the rest is what people and controllers do. */
export class SandboxCluster implements Immediate<Kube> {
  /** By `namespace/name`. */
  readonly clusters = new Map<string, HostedCluster>();
  readonly planes = new Map<string, ControlPlane>();
  /** By infraID. */
  readonly ledger = new Map<string, ClusterRecord>();
  readonly events: KubeEvent[] = [];
  /** The kube-apiserver Deployments, by namespace. */
  readonly deployments = new Deployments(() => this.clock.now());
  /** The namespaces in which Karpenter's pod runs on although the API there is not served. */
  readonly karpenterPods = new Set<string>();
  /** The other Deployments, by `namespace/name`. One that is not listed runs. */
  readonly controllers = new Map<string, ApiDeployment>();
  hasRecordCRD = true;
  private suspended: Suspension | undefined;
  private readonly leases = new Map<string, Lease>();
  private readonly configMaps = new Map<string, ConfigMap>();
  private counter = 0;

  constructor(
    private readonly clock: Clock,
    readonly uid: string,
  ) {}

  identity(): string {
    return this.uid;
  }

  whoAmI(): string {
    return 'system:serviceaccount:karpenter-reaper:karpenter-reaper';
  }

  hostedClusters(): HostedCluster[] {
    return [...this.clusters.values()];
  }

  hostedCluster(namespace: string, name: string): HostedCluster | undefined {
    return this.clusters.get(fullName({ namespace, name }));
  }

  setFinalizers(cluster: HostedCluster, finalizers: string[]): void {
    const current = this.clusters.get(fullName(cluster));
    this.checkVersion(current?.resourceVersion, cluster.resourceVersion);
    if (current?.deletionTimestamp && finalizers.some((name) => !current.finalizers.includes(name))) {
      throw new Failure('refused', 'no new finalizers can be added if the object is being deleted');
    }
    this.edit(fullName(cluster), { finalizers });
  }

  controlPlanes(): ControlPlane[] {
    return [...this.planes.values()];
  }

  /** A control plane that is being deleted goes with its last finalizer. */
  setControlPlaneFinalizers(plane: ControlPlane, finalizers: string[]): void {
    const [key = '', current] = [...this.planes].find(([, one]) => fullName(one) === fullName(plane)) ?? [];
    this.checkVersion(current?.resourceVersion, plane.resourceVersion);
    if (current?.deletionTimestamp && finalizers.length === 0) this.planes.delete(key);
    else this.putControlPlane(key, { ...current, finalizers });
  }

  apiDeployment(namespace: string): ApiState {
    const state = this.deployments.get(namespace);
    return state ? { state, since: this.deployments.since.get(namespace) } : { state: 'absent' };
  }

  karpenterRuns(namespace: string): boolean {
    return this.deployments.get(namespace) === 'available' || this.karpenterPods.has(namespace);
  }

  controller(namespace: string, name: Controller): ApiDeployment {
    return this.controllers.get(fullName({ namespace, name })) ?? 'available';
  }

  checkRecordCRD(): void {
    if (!this.hasRecordCRD) throw new Failure('not-found', 'the ClusterRecord CRD is not installed');
  }

  suspension(): Suspension | undefined {
    return this.suspended;
  }

  saveSuspension(suspension: Suspension | undefined): void {
    this.suspended = copy(suspension);
  }

  extendSuspension(suspension: Suspension): void {
    if (outlasts(suspension, this.suspended)) this.saveSuspension(suspension);
  }

  records(): ClusterRecord[] {
    return this.recordPage().records.filter(({ spec, damage }) => !spec.archivedAt || damage);
  }

  archivedUpTo(time: number): ClusterRecord[] {
    return [...this.ledger.values()].filter(({ spec, status }) => spec.archivedAt && lastIncidentAt(status) <= time);
  }

  labelArchive(): void {
    // The sandbox finds archived records without a label.
  }

  recordPage(): RecordPage {
    this.checkRecordCRD();
    return { records: [...this.ledger.values()].map(checked) };
  }

  record(infraID: string): ClusterRecord | undefined {
    const record = this.ledger.get(infraID);
    return record && checked(record);
  }

  saveRecord(record: ClusterRecord, before?: ClusterRecord): ClusterRecord {
    const { infraID } = record.spec;
    const current = this.ledger.get(infraID);
    this.checkVersion(current?.stored?.resourceVersion, record.stored?.resourceVersion);
    const isDropped = (key: string): boolean => key in (before?.annotations ?? {}) && !(key in record.annotations);
    const saved = {
      ...copy({ spec: record.spec, status: record.status }),
      annotations: Object.fromEntries(Object.entries(current?.annotations ?? {}).filter(([key]) => !isDropped(key))),
      stored: {
        name: recordName(infraID),
        uid: current?.stored?.uid ?? this.newUID(),
        resourceVersion: this.newVersion(),
      },
    };
    this.ledger.set(infraID, saved);
    return checked(saved);
  }

  deleteRecord(record: ClusterRecord): void {
    this.checkVersion(this.ledger.get(record.spec.infraID)?.stored?.resourceVersion, record.stored?.resourceVersion);
    this.ledger.delete(record.spec.infraID);
  }

  lease(namespace: string, name = LEASE_NAME): Lease | undefined {
    return this.leases.get(fullName({ namespace, name }));
  }

  saveLease(namespace: string, lease: Lease, name = LEASE_NAME): Lease {
    return this.put(this.leases, fullName({ namespace, name }), lease);
  }

  configMap(namespace: string, name: string): ConfigMap | undefined {
    return this.configMaps.get(fullName({ namespace, name }));
  }

  saveConfigMap(namespace: string, name: string, configMap: ConfigMap): void {
    this.put(this.configMaps, fullName({ namespace, name }), configMap);
  }

  emit(event: KubeEvent): void {
    const { kind, namespace, name, uid } = event.on;
    this.events.push({ ...event, on: { kind, namespace, name, uid } });
  }

  /** Creates a HostedCluster, and gives its `namespace/name`. */
  create(given: NewCluster): string {
    const cluster: HostedCluster = {
      namespace: 'clusters',
      onAWS: true,
      autoNode: true,
      finalizers: [],
      annotations: {},
      failingConditions: [],
      uid: this.newUID(),
      ...copy(given),
      resourceVersion: this.newVersion(),
    };
    if (this.clusters.has(fullName(cluster))) throw new Failure('conflict', `${fullName(cluster)} already exists`);
    this.clusters.set(fullName(cluster), cluster);
    return fullName(cluster);
  }

  /** A HostedCluster that is being deleted goes with its last finalizer. */
  edit(name: string, change: Partial<HostedCluster>): void {
    const current = this.clusters.get(name);
    if (!current) return;
    const next = { ...current, ...change, resourceVersion: this.newVersion() };
    if (next.deletionTimestamp && next.finalizers.length === 0) this.clusters.delete(name);
    else this.clusters.set(name, next);
  }

  delete(name: string): void {
    const now = toTime(Math.floor(this.clock.now() / SECOND) * SECOND);
    this.edit(name, { deletionTimestamp: this.clusters.get(name)?.deletionTimestamp ?? now });
  }

  /** Creates or replaces the HostedControlPlane of a cluster. `planes` has it under the infraID. */
  putControlPlane(infraID: string, more: Partial<ControlPlane> = {}): void {
    this.planes.set(infraID, {
      namespace: `clusters-${infraID}`,
      name: infraID,
      uid: this.planes.get(infraID)?.uid ?? this.newUID(),
      createdAt: this.planes.get(infraID)?.createdAt ?? toTime(this.clock.now()),
      infraID,
      finalizers: [],
      annotations: {},
      failingConditions: [],
      ...more,
      resourceVersion: this.newVersion(),
    });
  }

  /** As `kubectl annotate clusterrecord`. An undefined value removes the annotation. */
  annotateRecord(infraID: string, changes: Record<string, string | undefined>): void {
    const record = this.ledger.get(infraID);
    if (!record?.stored) throw new Failure('not-found', `there is no ClusterRecord ${infraID}`);
    const annotations = copy({ ...record.annotations, ...changes }) as Record<string, string>;
    this.ledger.set(infraID, {
      ...record,
      annotations,
      stored: { ...record.stored, resourceVersion: this.newVersion() },
    });
  }

  private put<T extends { resourceVersion?: string }>(objects: Map<string, T>, key: string, object: T): T {
    this.checkVersion(objects.get(key)?.resourceVersion, object.resourceVersion);
    const saved = { ...copy(object), resourceVersion: this.newVersion() };
    objects.set(key, saved);
    return saved;
  }

  private checkVersion(current: string | undefined, given: string | undefined): void {
    if (current === undefined && given !== undefined) throw new Failure('not-found', 'the object is gone');
    if (current !== given) throw new Failure('conflict', 'the object has been modified');
  }

  private newVersion(): string {
    return String(++this.counter);
  }

  private newUID(): string {
    return `${this.uid}-${++this.counter}`;
  }
}
