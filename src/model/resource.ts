import { unique } from './collections.ts';
import { INSTANCE_KINDS, KARPENTER_KINDS, TAG, type Kind } from './names.ts';
import type { Time } from './values.ts';

export type Tags = Record<string, string>;

export interface Resource {
  kind: Kind;
  /** An EC2 ID; an ARN for load balancers and target groups. */
  id: string;
  tags: Tags;
  name?: string;
  /** For an instance, its launch time, which a stop and start renews. */
  createdAt?: Time;
  state?: string;
  vpc?: string;
  instanceType?: string;
  vcpus?: number;
  /** The zone of a Spot instance, on which its price depends. Other instances have none. */
  spotZone?: string;
  /** An instance on hardware that no other account shares. */
  dedicated?: boolean;
  /** An instance whose image bills for a licence or a Marketplace product. */
  licensed?: boolean;
  /** Its region's prices do not apply: it is on a Dedicated Host or an Outpost, for instance. */
  noListPrice?: boolean;
  volumeType?: string;
  gibibytes?: number;
  iops?: number;
  /** In MiB/s. */
  throughput?: number;
  /** classic, network, application or gateway. */
  balancerType?: string;
  /** An instance that an AWS service operates (`Operator.Managed`). */
  managed?: boolean;
  /** An interface or a volume that is in use. */
  attached?: boolean;
  /** For a balancer, a target group or one of HyperShift's security groups, of a kind that is enabled. */
  traffic?: Traffic;
}

export interface Traffic {
  /** The instance IDs, addresses or ARNs that are registered with it and exist, healthy or not. For a security group, its users. */
  targets: string[];
  /** A balancer's target groups and security groups. */
  groups: string[];
}

export const clusterTag = (infraID: string): string => TAG.clusterPrefix + infraID;

/** The AWS Load Balancer Controller's tag. Its value is the cluster's name. */
export const CONTROLLER_TAG = 'elbv2.k8s.aws/cluster';
/** Cluster API's tag. It is `node` on every machine of a hosted cluster. */
export const MACHINE_ROLE_TAG = 'sigs.k8s.io/cluster-api-provider-aws/role';

const namesAfter = (prefix: string, keys: string[]): string[] =>
  keys.filter((key) => key.startsWith(prefix) && key !== prefix).map((key) => key.slice(prefix.length));

export const infraIDsInKeys = (keys: string[]): string[] => namesAfter(TAG.clusterPrefix, keys);

/** Every cluster that these tags name, as its owner or not. */
export function clustersNamedIn(tags: Tags): string[] {
  const keys = Object.keys(tags);
  const inValues = [TAG.eksClusterName, CONTROLLER_TAG].flatMap((key) => tags[key] || []);
  return unique([...infraIDsInKeys(keys), ...namesAfter(TAG.machinePrefix, keys), ...inValues]);
}

export const isKarpenterKind = (kind: Kind): boolean => KARPENTER_KINDS.some((own) => own === kind);

export const isInstanceKind = (kind: Kind): boolean => INSTANCE_KINDS.some((own) => own === kind);

export const isShuttingDown = (resource: Resource): boolean => resource.state === 'shutting-down';

export const hasTargets = ({ kind }: Resource): boolean => kind === 'load-balancers' || kind === 'target-groups';

/** After the infraID: the group of every worker, and that of a private cluster's endpoint. Teardown leaves both. */
export const HYPERSHIFT_GROUP_ENDINGS = ['-default-sg', '-vpce-private-router'];

export const isHyperShiftGroupName = (name: string | undefined, infraID: string): boolean =>
  HYPERSHIFT_GROUP_ENDINGS.some((ending) => name === infraID + ending);

const isHyperShiftGroupOf = ({ name, tags }: Resource, infraID: string): boolean =>
  tags[clusterTag(infraID)] === 'owned' && isHyperShiftGroupName(name, infraID);

export const isHyperShiftGroup = (resource: Resource): boolean =>
  resource.kind === 'security-groups' &&
  clustersNamedIn(resource.tags).some((infraID) => isHyperShiftGroupOf(resource, infraID));

/** A group that is named after the infraID is no Service's, though the infraID may itself start with "k8s-". */
const isServiceGroupOf = ({ name = '' }: Resource, infraID: string): boolean =>
  name.startsWith('k8s-') && !name.startsWith(`${infraID}-`);

const byKarpenter = (resource: Resource): boolean => TAG.nodePool in resource.tags;

const byController = ({ kind, tags }: Resource, infraID: string): boolean =>
  ['load-balancers', 'target-groups', 'security-groups'].includes(kind) && tags[CONTROLLER_TAG] === infraID;

const forService = (resource: Resource, infraID: string): boolean =>
  TAG.serviceName in resource.tags || byController(resource, infraID);

/** A classic cluster's control plane and a bastion have Cluster API's tags too, with another role. */
const isWorkerMachine = ({ tags }: Resource, infraID: string): boolean =>
  tags[TAG.machinePrefix + infraID] === 'owned' && (tags[MACHINE_ROLE_TAG] ?? 'node') === 'node';

const isOursToEnd = (instance: Resource): boolean => instance.state !== 'terminated' && !instance.managed;

/** The Load Balancer Controller may set no `owned` tag. One that says `shared` is believed all the same. */
function isOwnedBy(resource: Resource, infraID: string): boolean {
  const lifecycle = resource.tags[clusterTag(infraID)];
  return lifecycle === undefined ? byController(resource, infraID) : lifecycle === 'owned';
}

/** What makes a resource that a cluster owns a leftover. The `owned` tag alone is also on things that must stay. */
const IS_LEFTOVER: Record<Kind, (resource: Resource, infraID: string) => boolean> = {
  instances: (instance) => byKarpenter(instance) && isOursToEnd(instance),
  machines: (machine, infraID) => isWorkerMachine(machine, infraID) && !byKarpenter(machine) && isOursToEnd(machine),
  'load-balancers': forService,
  'target-groups': forService,
  'network-interfaces': (eni) => byKarpenter(eni) && !eni.attached,
  'security-groups': (group, infraID) => isServiceGroupOf(group, infraID) || isHyperShiftGroupOf(group, infraID),
  'launch-templates': byKarpenter,
  volumes: (volume) => !volume.attached,
};

/** The clusters whose leftover this is. Server-side filters only narrow a search; this decides. */
export const ownersOf = (resource: Resource): string[] =>
  clustersNamedIn(resource.tags).filter(
    (infraID) => isOwnedBy(resource, infraID) && IS_LEFTOVER[resource.kind](resource, infraID),
  );
