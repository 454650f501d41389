/** The sandbox, and the truth about it that no API shows. */
import type { ClusterRecord } from '../../src/model/record.ts';
import type { Scope } from '../../src/model/scope.ts';
import { SandboxCluster } from '../../src/sandbox/cluster.ts';
import { HOME, Sandbox } from '../../src/sandbox/sandbox.ts';

/** One is the start of another, so that a loose match shows. */
export const INFRA_IDS = ['web-1', 'web-12', 'db-3', 'ci-4'];
export const OTHER_REGION = { ...HOME, region: 'eu-west-1' };
export const OTHER_ACCOUNT = { ...HOME, account: '210987654321' };
export const GATE = 'karpenter-reaper.io/teardown';
export const DESTROY = 'openshift.io/destroy-cluster';
export const HYPERSHIFT = 'hypershift.openshift.io/finalizer';
export const OIDC = 'hypershift.io/aws-oidc-discovery';
export const KARPENTER = 'hypershift.openshift.io/karpenter-finalizer';
export const OUR_TAG = 'team';

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

export const placeOf = ({ account, region }: Scope) => `${account}/${region}`;
export const endpointOf = (infraID: string) => `api.${infraID}.test:6443`;

export const isMachine = ({ kind }: { kind: string }) => kind === 'instances' || kind === 'machines';

/** A time, with the tick that orders it among the events of the same instant. */
export interface Moment {
  at: number;
  tick: number;
}

/** What keeps a teardown from ending. A guest API that is down does too, and is in the Deployment. */
export type Snag = 'disruption budget' | 'no IAM role' | 'AutoNode off' | 'CAPI machine' | 'operator down' | 'clean-up';

/** One HostedCluster object, from its creation on. */
export interface Life {
  index: number;
  infraID: string;
  scope: Scope;
  name: string;
  uid: string;
  /** The namespace of its control plane. */
  home: string;
  /** Whether its endpoint can be reached from here. */
  isPublic: boolean;
  keepsBalancers: boolean;
  /** Its manifest was made again, and no control plane has served it so far. Until one has, it has no endpoint. */
  neverServed?: boolean;
  deletedAt?: number;
  deletedTick?: number;
  snag?: Snag;
  /** HyperShift has deleted its CAPI Cluster. */
  capiDeleting?: boolean;
  /** The guest's NodePools are deleted, so its Karpenter launches no more. */
  toldToStop?: boolean;
}

/** A cluster that runs without a live HostedCluster here. */
export interface Elsewhere {
  scope: Scope;
  since: Moment;
  hasKarpenter: boolean;
  /** Whether its API answers us, at the endpoint that it had here. */
  answers: boolean;
}

/** What a HostedCluster said for a while. Each new life, pause and annotation starts another. */
export interface Version {
  life: Life;
  paused: boolean;
  annotations: Record<string, string>;
}

/** An AWS resource. A `bystander` has the cluster's tag, but Karpenter or a Service did not leave it behind. */
export interface Thing {
  id: string;
  kind: string;
  infraID: string;
  scope: Scope;
  bystander: boolean;
  bornAt: number;
  bornTick: number;
  /** The world's `unserved` when it was made: set if nothing here can have made it. */
  unserved?: Moment;
  /** The cluster whose Karpenter launched it. */
  launchedBy?: Life | Elsewhere;
  /** For a Service's balancer and its groups: the instances that it sends traffic to. */
  targets?: string[];
  /** When the reaper terminated it, and whether a control plane here was serving its cluster then. */
  reaped?: Moment & { sentTick: number; wasServed: boolean };
}

export class World {
  readonly sandbox = new Sandbox();
  readonly kube = this.sandbox.cluster;
  readonly clock = this.sandbox.clock;
  readonly peer = new SandboxCluster(this.clock, 'peer');
  readonly things = new Map<string, Thing>();
  readonly versions = new Map<string, Version[]>(INFRA_IDS.map((infraID) => [infraID, []]));
  readonly runsElsewhere = new Map<string, Elsewhere>();
  /** Whose each control plane here is, by its namespace. It may outlive its HostedCluster. */
  readonly planeOwners = new Map<string, Life>();
  /** Since when no control plane here has served the cluster's API. Absent while one does. */
  readonly unserved = new Map<string, Moment>();
  /** Since when its endpoint has answered although nothing here serves it. */
  readonly strayAnswer = new Map<string, Moment>();
  /** Since when a Karpenter here has polled for it without a break. */
  readonly pollsHereSince = new Map<string, number>();
  /** The lives whose control plane has run on here, since then, without their infraID. */
  readonly heirs = new Map<string, { life: Life; since: Moment }>();
  /** When the last of its control planes here went. */
  readonly planeGoneAt = new Map<string, number>();
  /** The tick of the last change to each cluster. */
  readonly changedAt = new Map<string, number>();
  /** The ClusterRecords as a backup tool copied them, by infraID. */
  readonly backup = new Map<string, ClusterRecord>();
  readonly trace: string[] = [];
  /** Counts calls and changes, to order those of one instant. */
  tick = 0;
  /** The operator's switch for `--finalizer`. */
  gateOn: boolean;
  /** The same for `--enforce`. */
  enforce: string[];
  /** When the brake was last put on or taken off. */
  brakeTick = 0;

  constructor({ hasPeer, finalizer, enforce }: { hasPeer: boolean; finalizer: boolean; enforce: string[] }) {
    if (hasPeer) this.sandbox.peers.push(this.peer);
    this.gateOn = finalizer;
    this.enforce = enforce;
    for (const infraID of INFRA_IDS) this.unserved.set(infraID, this.moment());
  }

  moment(): Moment {
    return { at: this.clock.now(), tick: ++this.tick };
  }

  /** Brings up to date what follows from a change to the cluster. */
  changed(infraID: string) {
    const now = this.moment();
    this.changedAt.set(infraID, now.tick);
    for (const [home] of this.planeOwners) if (!this.kube.planes.has(home)) this.dropPlane(home);
    const serving = this.withPlanes(infraID).filter((life) => this.isServed(life));
    for (const life of serving.filter(({ neverServed }) => neverServed)) {
      life.neverServed = false;
      if (this.objectOf(life)) this.kube.edit(life.name, { endpoint: endpointOf(infraID) });
    }
    const answersThere = this.runsElsewhere.get(infraID)?.answers === true;
    const since = (moments: Map<string, Moment>, holds: boolean) =>
      holds ? moments.set(infraID, moments.get(infraID) ?? now) : moments.delete(infraID);
    since(this.unserved, serving.length === 0);
    since(this.strayAnswer, serving.length === 0 && answersThere);
    const answers = answersThere || serving.some(({ isPublic }) => isPublic);
    this.sandbox.answering[answers ? 'add' : 'delete'](endpointOf(infraID));
  }

  dropPlane(home: string) {
    const life = this.planeOwners.get(home);
    if (life) this.planeGoneAt.set(life.infraID, this.clock.now());
    for (const objects of [this.planeOwners, this.kube.planes, this.kube.deployments, this.kube.karpenterPods])
      objects.delete(home);
  }

  /** The lives of this infraID that have a control plane here. */
  withPlanes(infraID: string): Life[] {
    return [...this.planeOwners.values()].filter((life) => life.infraID === infraID);
  }

  planeOf(life: Life) {
    return this.planeOwners.get(life.home) === life ? this.kube.planes.get(life.home) : undefined;
  }

  isServed(life: Life) {
    return this.planeOf(life) !== undefined && this.kube.deployments.get(life.home) === 'available';
  }

  lives(infraID: string): Life[] {
    return [...new Set(this.versions.get(infraID).map(({ life }) => life))];
  }

  /** The newest life, up to this one, that a control plane here has served. The workers are that one's. */
  lastServed(life?: Life) {
    return life && this.lives(life.infraID).findLast(({ index, neverServed }) => index <= life.index && !neverServed);
  }

  /** Whether a Karpenter pod here runs on for it, although its API is not served. */
  hasLingeringKarpenter(infraID: string) {
    return this.withPlanes(infraID).some(({ home }) => this.kube.karpenterPods.has(home));
  }

  objectOf(life?: Life) {
    const cluster = life && this.kube.clusters.get(life.name);
    return cluster?.uid === life?.uid && cluster?.infraID ? cluster : undefined;
  }

  isBraked() {
    const brake = this.kube.suspension();
    return brake !== undefined && !(Date.parse(brake.until) <= this.clock.now());
  }

  note(text: string) {
    this.trace.push(`${new Date(this.clock.now()).toISOString().slice(8, 19)} ${text}`);
  }

  latest(infraID: string): Version | undefined {
    return this.versions.get(infraID)?.at(-1);
  }

  /** The HostedCluster of the latest life, while it exists. */
  hostedCluster(infraID: string) {
    return this.objectOf(this.latest(infraID)?.life);
  }

  isLive(infraID: string) {
    const life = this.latest(infraID)?.life;
    return life !== undefined && life.deletedAt === undefined;
  }

  /** Whether anyone's workload runs on the instances that have this name in this place. */
  isRunning(infraID: string, scope: Scope) {
    const places = [this.isLive(infraID) && this.latest(infraID).life.scope, this.runsElsewhere.get(infraID)?.scope];
    return places.some((place) => place && placeOf(place) === placeOf(scope));
  }

  /** All that a cluster has ever had, bystanders aside. */
  madeBy(infraID: string, scope?: Scope): Thing[] {
    return [...this.things.values()].filter(
      (thing) => thing.infraID === infraID && !thing.bystander && (!scope || placeOf(thing.scope) === placeOf(scope)),
    );
  }

  leftOf(infraID: string, scope?: Scope): Thing[] {
    return this.madeBy(infraID, scope).filter((thing) => this.exists(thing));
  }

  exists({ scope, id }: Thing) {
    return this.sandbox.aws(scope).exists(id);
  }

  /** Someone other than the reaper deletes it. EC2 goes on listing an instance for an hour. */
  destroy(thing: Thing, takes = 0) {
    if (!isMachine(thing)) return void this.sandbox.aws(thing.scope).resources.delete(thing.id);
    const instance = this.resource(thing);
    instance.state = 'shutting-down';
    instance.terminatedAt ??= this.clock.now() + takes;
  }

  resource({ scope, id }: Thing) {
    return this.sandbox.aws(scope).resources.get(id);
  }
}
