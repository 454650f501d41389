/** What the pass needs from the world. Every call either answers in full or throws a Failure. */
import type { ApiDeployment, ApiState, ControlPlane, Controller, HostedCluster } from './cluster.ts';
import type { DeletableKind, EventReason, Kind } from './names.ts';
import type { Product } from './price.ts';
import type { ClusterRecord, Suspension } from './record.ts';
import type { Confirmable, Holder, Remnant } from './remains.ts';
import type { Resource, Traffic } from './resource.ts';
import type { Scope } from './scope.ts';
import type { Time } from './values.ts';

export interface Clock {
  /** The management cluster's time, once its API server has answered. */
  now(): number;
  /** How far this machine's own clock is ahead of that, in milliseconds. */
  skew(): number;
  /** Rejects with the signal's reason when it aborts. */
  sleep(ms: number, signal?: AbortSignal): Promise<void>;
  /** Runs `task` once after `ms`, unless the returned function is called first. */
  after(ms: number, task: () => void): () => void;
}

export type Log = Record<'debug' | 'info' | 'warn' | 'error' | 'audit', (fields: object, message: string) => void>;

export interface Lease {
  resourceVersion?: string;
  holder?: string;
  acquiredAt?: Time;
  renewedAt?: Time;
  durationSeconds: number;
}

export interface ConfigMap {
  resourceVersion?: string;
  data: Record<string, string>;
}

export interface KubeEvent {
  on: { kind: 'ClusterRecord' | 'HostedCluster'; namespace?: string; name: string; uid: string };
  reason: EventReason;
  message: string;
  at: Time;
}

export interface RecordPage {
  records: ClusterRecord[];
  /** Asks for the next page. The last page has none. */
  next?: string;
  /** About how many records follow, if the API server says. */
  remaining?: number;
}

/** A management cluster. Writes create what has no resourceVersion, and fail with `conflict` on a stale one. */
export interface Kube {
  /** The UID of the kube-system namespace. */
  identity(): Promise<string>;
  /** Our user name. Undefined on an API server that cannot tell. */
  whoAmI(): Promise<string | undefined>;
  hostedClusters(): Promise<HostedCluster[]>;
  hostedCluster(namespace: string, name: string): Promise<HostedCluster | undefined>;
  setFinalizers(cluster: HostedCluster, finalizers: string[]): Promise<void>;
  controlPlanes(): Promise<ControlPlane[]>;
  setControlPlaneFinalizers(plane: ControlPlane, finalizers: string[]): Promise<void>;
  apiDeployment(namespace: string): Promise<ApiState>;
  /** Whether the Deployment `karpenter` there has a pod, or wants one. */
  karpenterRuns(namespace: string): Promise<boolean>;
  controller(namespace: string, name: Controller): Promise<ApiDeployment>;
  /** Fails unless the installed CRD has every field of a record. Writes nothing. */
  checkRecordCRD(): Promise<void>;
  /** Those that are not archived. Fails with `not-found` when the CRD is not installed. */
  records(): Promise<ClusterRecord[]>;
  /** Some of the archived records whose `lastIncidentAt` is no later than `time`. */
  archivedUpTo(time: number): Promise<ClusterRecord[]>;
  /** Labels the records that earlier releases archived, so that `records` need not read them again. */
  labelArchive(): Promise<void>;
  /** All records, archived ones too, a page at a time. There may be too many to hold: use `allRecords`. */
  recordPage(after?: string): Promise<RecordPage>;
  record(infraID: string): Promise<ClusterRecord | undefined>;
  /** Writes spec and status, and removes those of our annotations that `record` has dropped since `before`. */
  saveRecord(record: ClusterRecord, before?: ClusterRecord): Promise<ClusterRecord>;
  deleteRecord(record: ClusterRecord): Promise<void>;
  /** The last `suspend` that no `resume` has ended. Its time may be over. */
  suspension(): Promise<Suspension | undefined>;
  saveSuspension(suspension: Suspension | undefined): Promise<void>;
  /** Sets the brake, unless it is already set for at least as long. */
  extendSuspension(suspension: Suspension): Promise<void>;
  /** With no name, these two are for the Lease that keeps passes apart. */
  lease(namespace: string, name?: string): Promise<Lease | undefined>;
  saveLease(namespace: string, lease: Lease, name?: string): Promise<Lease>;
  configMap(namespace: string, name: string): Promise<ConfigMap | undefined>;
  saveConfigMap(namespace: string, name: string, configMap: ConfigMap): Promise<void>;
  emit(event: KubeEvent): Promise<void>;
}

export interface Peer {
  name: string;
  hostedClusters(signal: AbortSignal): Promise<HostedCluster[]>;
  /** Those that are not archived. A peer with no reaper has none. */
  records(signal: AbortSignal): Promise<ClusterRecord[]>;
}

export interface Receipt {
  requestID?: string;
}

export type Protection = 'disableApiTermination' | 'disableApiStop';

/** What to read of CloudTrail: all of the time from `from` to `to`, and as much since `since` as is quick to read. */
export interface TrailWindow {
  since: Time;
  from: Time;
  to: Time;
}

/** A call in which a Karpenter asked EC2 for its cluster's instances. */
export interface Poll {
  infraID: string;
  at: Time;
  /** The session that made it. Absent if the event does not say. */
  caller?: string;
}

export interface Trail {
  /** One for each name that a Karpenter's filters had, oldest first. */
  polls: Poll[];
  /** There were so few events that all since `since` were read. */
  isWhole: boolean;
  /** The newest call that CloudTrail shows, whoever made it. */
  newestCallAt?: Time;
}

/** One AWS account and region. Reads are paced and retried. Writes are sent once, after `awaitTurn`. */
export interface CloudScope {
  /** Cluster names in tag keys. Only a hint: it lags, and lists what is long gone. */
  taggedClusters(): Promise<string[]>;
  eksClusters(): Promise<string[]>;
  /** At least every leftover of these clusters; `ownersOf` sorts out the rest. */
  find(kind: Kind, infraIDs: string[]): Promise<Resource[]>;
  /** Those of the instances that EC2 still lists, in any state. */
  instances(ids: string[]): Promise<Resource[]>;
  /** At least the terminated instances of these clusters' Karpenters, which EC2 lists for about an hour. */
  terminatedInstances(infraIDs: string[]): Promise<Resource[]>;
  /** All that the Tagging API lists with these clusters' tags, whatever the service. Some may be long gone. */
  tagged(infraIDs: string[]): Promise<Remnant[]>;
  /** At least those of one type that exist, and that have these clusters' tags or are among `hints`. */
  existing(type: Confirmable, infraIDs: string[], hints: Remnant[]): Promise<Remnant[]>;
  /** All that keeps these VPCs from being deleted, whatever its tags. */
  inVpcs(vpcs: string[]): Promise<Remnant[]>;
  /** The network interfaces of these balancers, which may themselves be gone. */
  interfacesOf(balancers: string[]): Promise<Remnant[]>;
  /** Whom a balancer or a target group serves. One that is gone serves nobody. */
  trafficOf(resource: Resource): Promise<Traffic>;
  /** What uses a resource, so that it cannot be deleted. */
  holdersOf(resource: Resource): Promise<Holder[]>;
  karpenterPolls(window: TrailWindow): Promise<Trail>;
  /** The list price of each, in US dollars an hour, or null if it has none. Spot prices take one call for all. */
  prices(products: Product[], now: Time): Promise<(number | null)[]>;
  /** Waits until the rate limit has room to delete `count` resources in one call. */
  awaitTurn(kind: DeletableKind, count: number): Promise<void>;
  terminate(ids: string[], force: boolean): Promise<Receipt>;
  liftProtection(id: string, protection: Protection): Promise<Receipt>;
  remove(leftover: Resource): Promise<Receipt>;
}

/** AWS for the length of one pass. */
export interface Cloud {
  /** The SDK's region, if it has one. */
  defaultRegion(): Promise<string | undefined>;
  /** The credentials' own account and partition. STS is asked in each of `regions` until one answers. */
  identity(regions: string[], signal: AbortSignal): Promise<{ account: string; partition: string; arn: string }>;
  partitionOf(region: string): string;
  /** The region in which the Tagging API lists the global things of this one's partition. */
  globalRegionOf(region: string): string;
  /** Call `identity` first. */
  enabledRegions(account: string, signal: AbortSignal): Promise<string[]>;
  /** Calls on the result end when `signal` aborts. */
  in(scope: Scope, signal: AbortSignal): CloudScope;
}

export interface Ports {
  clock: Clock;
  log: Log;
  /** From 0 to 1, for jitter. */
  random(): number;
  /** Calls on the result end when `signal` aborts. */
  kube(signal: AbortSignal): Kube;
  peers: Peer[];
  cloud(passID: string): Cloud;
  /** Whether a Kubernetes API server answers at `host:port`. Throws only when `signal` aborts. */
  apiAnswers(endpoint: string, signal: AbortSignal): Promise<boolean>;
}
