import { unique } from '../model/collections.ts';
import { Failure } from '../model/failure.ts';
import { TAG, type Kind } from '../model/names.ts';
import type { Clock, CloudScope, Poll, Protection, Receipt, Trail, TrailWindow } from '../model/ports.ts';
import type { Product } from '../model/price.ts';
import { remnantOf, type Confirmable, type Holder, type Remnant } from '../model/remains.ts';
import {
  clusterTag,
  clustersNamedIn,
  infraIDsInKeys,
  isInstanceKind,
  type Resource,
  type Tags,
  type Traffic,
} from '../model/resource.ts';
import { HOUR, MINUTE, toTime } from '../model/values.ts';
import type { Immediate } from './call.ts';

const SHUTDOWN_TAKES = MINUTE;
const TERMINATED_STAY_LISTED = HOUR;

const ID_PREFIX: Record<Kind, string> = {
  instances: 'i',
  machines: 'i',
  'load-balancers': 'lb',
  'target-groups': 'tg',
  'network-interfaces': 'eni',
  'security-groups': 'sg',
  'launch-templates': 'lt',
  volumes: 'vol',
};

/** In dollars an hour, near AWS's own. A volume's is for one GiB. */
const PRICES: Record<string, number> = {
  'm6i.xlarge': 0.192,
  'm6i.2xlarge': 0.384,
  'm6i.4xlarge': 0.768,
  'g5.2xlarge': 1.212,
  gp3: 0.08 / 730,
  classic: 0.025,
  network: 0.0225,
  'nat-gateway': 0.045,
  'vpc-endpoint': 0.01,
  address: 0.005,
};
const SPOT_SHARE = 0.375;

/** What a new resource is billed as, unless it is an instance. */
const BILLED_AS: Partial<Record<Kind, Partial<Resource>>> = {
  volumes: { volumeType: 'gp3', gibibytes: 100, iops: 3000, throughput: 125 },
  'load-balancers': { balancerType: 'classic' },
};

/** A resource, with what only the cloud knows of it. */
export interface SandboxResource extends Resource {
  zone?: string;
  protections?: Protection[];
  /** IAM refuses to delete it. */
  denied?: boolean;
  /** It stays `shutting-down` until it is forced. */
  hangs?: boolean;
  /** It cannot be deleted while this other resource exists. */
  usedBy?: string;
  /** A balancer's or a target group's. */
  targets?: string[];
  groups?: string[];
  terminatedAt?: number;
}

/** The four tags that Karpenter puts on everything, for HyperShift and EKS alike. */
export const karpenterTags = (infraID: string): Tags => ({
  [clusterTag(infraID)]: 'owned',
  [TAG.eksClusterName]: infraID,
  [TAG.nodePool]: 'default',
  'karpenter.k8s.aws/ec2nodeclass': 'default',
});

/** What Cluster API puts on the instances of an ordinary NodePool. */
export const machineTags = (infraID: string): Tags => ({
  [clusterTag(infraID)]: 'owned',
  [TAG.machinePrefix + infraID]: 'owned',
});

function visible(resource: Resource): Resource {
  const { kind, id, tags, name, createdAt, state, vpc, managed, attached } = resource;
  const { instanceType, vcpus, spotZone, licensed, volumeType, gibibytes, iops, throughput, balancerType } = resource;
  const size = { instanceType, vcpus, spotZone, licensed, volumeType, gibibytes, iops, throughput, balancerType };
  return { kind, id, tags, name, createdAt, state, vpc, managed, attached, ...size };
}

/** One account and region of an in-process AWS. The methods of the CloudScope port come first. */
export class SandboxRegion implements Immediate<CloudScope> {
  readonly resources = new Map<string, SandboxResource>();
  /** What is of no kind that a pass reads, such as a VPC. The Tagging API goes on listing one that is `deleted`. */
  readonly others = new Map<string, Remnant & { deleted?: boolean }>();
  readonly eks = new Set<string>();
  /** Every poll that a Karpenter has made here. CloudTrail shows each one some minutes later. */
  readonly polls: Poll[] = [];
  /** How long the Tagging API takes to list a new resource. */
  taggingLag = 0;
  trailDelay = 5 * MINUTE;

  constructor(
    private readonly clock: Clock,
    /** Gives numbers that are unique in the whole sandbox. */
    private readonly serial: () => number,
  ) {}

  taggedClusters(): string[] {
    const indexed = this.all().filter(
      ({ createdAt = '' }) => Date.parse(createdAt) + this.taggingLag <= this.clock.now(),
    );
    return unique(indexed.flatMap(({ tags }) => infraIDsInKeys(Object.keys(tags))));
  }

  eksClusters(): string[] {
    return [...this.eks];
  }

  /** Everything whose tags name one of the clusters. Sorting out the rest is the caller's job, as the port says. */
  find(kind: Kind, infraIDs: string[]): Resource[] {
    return this.all()
      .filter((one) => one.kind === kind && clustersNamedIn(one.tags).some((name) => infraIDs.includes(name)))
      .map(visible);
  }

  instances(ids: string[]): Resource[] {
    return this.all()
      .filter(({ kind, id }) => isInstanceKind(kind) && ids.includes(id))
      .map(visible);
  }

  terminatedInstances(infraIDs: string[]): Resource[] {
    return this.find('instances', infraIDs).filter(({ state }) => state === 'terminated');
  }

  tagged(infraIDs: string[]): Remnant[] {
    return [...this.all().map(remnantOf), ...this.others.values()]
      .filter(({ tags }) => clustersNamedIn(tags).some((name) => infraIDs.includes(name)))
      .map(({ type, id, tags }) => ({ type, id, tags }));
  }

  existing(type: Confirmable): Remnant[] {
    return this.remnants().filter((one) => one.type === type);
  }

  inVpcs(vpcs: string[]): Remnant[] {
    return this.remnants().filter(({ vpc = '' }) => vpcs.includes(vpc));
  }

  interfacesOf(balancers: string[]): Remnant[] {
    return this.existing('network-interface').filter(({ attachedTo = '' }) => balancers.includes(attachedTo));
  }

  holdersOf({ id }: Resource): Holder[] {
    const usedBy = this.resources.get(id)?.usedBy;
    return this.remnants().flatMap((one) => (one.id === usedBy ? { type: one.type, id: one.id, name: one.name } : []));
  }

  trafficOf({ id }: Resource): Traffic {
    const { targets = [], groups = [] } = this.resources.get(id) ?? {};
    const isAlive = ({ state }: Resource): boolean => state !== 'terminated' && state !== 'shutting-down';
    const exists = (target: string): boolean => !target.startsWith('i-') || this.instances([target]).some(isAlive);
    return { targets: targets.filter(exists), groups };
  }

  /** Something makes a call here all the time, so the newest event is as old as the trail is late. */
  karpenterPolls({ since, from }: TrailWindow): Trail {
    const start = Math.min(Date.parse(since), Date.parse(from));
    const delivered = this.polls
      .filter(({ at }) => Date.parse(at) >= start && Date.parse(at) + this.trailDelay <= this.clock.now())
      .sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
    return { polls: delivered, isWhole: true, newestCallAt: toTime(this.clock.now() - this.trailDelay) };
  }

  prices(products: Product[]): (number | null)[] {
    return products.map(({ sort, type }) => {
      const dollars = sort === 'iops' || sort === 'throughput' ? undefined : PRICES[type];
      return dollars === undefined ? null : dollars * (sort === 'spot' ? SPOT_SHARE : 1);
    });
  }

  awaitTurn(): void {
    // The sandbox has no rate limit.
  }

  /** As EC2: an unknown or denied ID fails everything, while a protected one spares only its own zone. */
  terminate(ids: string[], force: boolean): Receipt {
    const targets = ids.map((id) => this.deletable(id));
    const guarded = targets.filter(({ protections }) => protections?.length);
    for (const target of targets) {
      if (guarded.some(({ zone }) => zone === target.zone) || target.state === 'terminated') continue;
      target.state = 'shutting-down';
      if (force || !target.hangs) target.terminatedAt ??= this.clock.now() + SHUTDOWN_TAKES;
    }
    const receipt = this.receipt();
    if (!guarded[0]) return receipt;
    const message = `The instance '${guarded[0].id}' may not be terminated. Modify its '${guarded[0].protections?.[0]}' instance attribute and try again.`;
    throw new Failure('protected', message, { code: 'OperationNotPermitted', ...receipt });
  }

  liftProtection(id: string, protection: Protection): Receipt {
    const instance = this.deletable(id);
    instance.protections = instance.protections?.filter((one) => one !== protection);
    return this.receipt();
  }

  remove({ id }: Resource): Receipt {
    const { usedBy, attached } = this.deletable(id);
    if (attached || (usedBy !== undefined && this.remnants().some((one) => one.id === usedBy))) {
      throw new Failure('in-use', `${id} has a dependent object`, { code: 'DependencyViolation' });
    }
    this.resources.delete(id);
    return this.receipt();
  }

  /** Creates a resource with Karpenter's tags, unless `more` has others, and gives its ID. */
  add(kind: Kind, infraID: string, more: Partial<SandboxResource> = {}): string {
    const digits = (Math.imul(this.serial(), 0x9e3779b1) >>> 0).toString(16).padStart(8, '0');
    const id = `${ID_PREFIX[kind]}-0${digits}${[...digits].reverse().join('')}`;
    const instance = isInstanceKind(kind) && {
      state: 'running',
      instanceType: 'm6i.2xlarge',
      vcpus: 8,
      zone: 'a',
      vpc: 'vpc-0a1b2c3d',
    };
    this.resources.set(id, {
      kind,
      id,
      tags: kind === 'machines' ? machineTags(infraID) : karpenterTags(infraID),
      createdAt: toTime(this.clock.now()),
      ...instance,
      ...BILLED_AS[kind],
      ...more,
    });
    return id;
  }

  /** Whether it is still there. An instance that is shutting down is. */
  exists(id: string): boolean {
    this.settle();
    const resource = this.resources.get(id);
    return resource !== undefined && resource.state !== 'terminated';
  }

  /** Everything that AWS would list now. */
  all(): SandboxResource[] {
    this.settle();
    return [...this.resources.values()];
  }

  private remnants(): Remnant[] {
    const resources = this.all().filter(({ state }) => state !== 'terminated');
    return [...resources.map(visible).map(remnantOf), ...[...this.others.values()].filter(({ deleted }) => !deleted)];
  }

  private settle(): void {
    const now = this.clock.now();
    for (const resource of this.resources.values()) {
      if (resource.terminatedAt === undefined || resource.terminatedAt > now) continue;
      resource.state = 'terminated';
      if (now > resource.terminatedAt + TERMINATED_STAY_LISTED) this.resources.delete(resource.id);
    }
  }

  private deletable(id: string): SandboxResource {
    this.settle();
    const resource = this.resources.get(id);
    if (!resource) throw new Failure('not-found', `The ID '${id}' does not exist`, { code: 'InvalidID.NotFound' });
    if (resource.denied)
      throw new Failure('denied', 'You are not authorized to perform this operation.', {
        code: 'UnauthorizedOperation',
      });
    return resource;
  }

  private receipt(): Receipt {
    return { requestID: `request-${this.serial()}` };
  }
}
