/** All that still has a deleted cluster's tags, whatever the service, and all in a VPC that it owns. It is only ever reported. */
import type { Problem } from './failure.ts';
import type { Kind } from './names.ts';
import { chargesOf, type Charge } from './price.ts';
import { clustersNamedIn, type Resource, type Tags } from './resource.ts';
import type { Scope } from './scope.ts';
import type { Time } from './values.ts';
import { plural } from './words.ts';

/** The types whose own service is asked whether they exist, in an order in which they can be deleted. */
export const CONFIRMABLE = [
  'instance',
  'vpc-endpoint',
  'endpoint-service',
  'load-balancer',
  'target-group',
  'network-interface',
  'security-group',
  'launch-template',
  'volume',
  'snapshot',
  'nat-gateway',
  'address',
  'internet-gateway',
  'vpn-gateway',
  'subnet',
  'route-table',
  'network-acl',
  'vpc',
  'dhcp-options',
] as const;
export type Confirmable = (typeof CONFIRMABLE)[number];

export const isConfirmable = (type: string): type is Confirmable => CONFIRMABLE.some((one) => one === type);

const TYPE_OF_KIND: Record<Kind, Confirmable> = {
  instances: 'instance',
  machines: 'instance',
  'load-balancers': 'load-balancer',
  'target-groups': 'target-group',
  'network-interfaces': 'network-interface',
  'security-groups': 'security-group',
  'launch-templates': 'launch-template',
  volumes: 'volume',
};

/** One thing, as AWS shows it. */
export interface Remnant {
  /** One of CONFIRMABLE, or else the service and type in its ARN, such as `ec2:fleet` or `s3`. */
  type: string;
  /** An EC2 ID, or else an ARN. */
  id: string;
  tags: Tags;
  name?: string;
  state?: string;
  vpc?: string;
  /** The ID of what it is attached to: an instance, an interface, an endpoint or a balancer. */
  attachedTo?: string;
  /** An endpoint's type, such as `Gateway`, or an interface's, such as `nat_gateway`. */
  variant?: string;
  /** An endpoint bills for each of its interfaces. */
  interfaces?: number;
  /** A VPC's main route table, default security group or default network ACL, which is deleted with it. */
  isVpcDefault?: boolean;
  /** For the kinds that a pass reads too. Their prices depend on it. */
  resource?: Resource;
}

/** What keeps AWS from deleting a resource. */
export type Holder = Pick<Remnant, 'type' | 'id' | 'name' | 'attachedTo'>;

/** One thing, as the report shows it. */
export interface RemnantReport extends Pick<Remnant, 'type' | 'id' | 'name' | 'state' | 'vpc'> {
  /** False if only the Tagging API names it, which lists deleted things for hours. */
  confirmed: boolean;
  /** Whether AWS refuses to delete the VPC while it exists. Null if that is not known. */
  keepsVpc: boolean | null;
  /** Whether `--for empty` waits for it. */
  inTheWay: boolean;
  /** Set if neither the reaper, nor HyperShift's teardown, nor AWS is going to delete it. */
  abandoned?: true;
  /** Set if it is the cluster's own, bills by the hour, and has no tag that keeps it. */
  bills?: true;
  /** In US dollars at list price: 0 if it is free, and null if that is not known. */
  costPerHour: number | null;
  /** Set if it also bills for something that has no price here, such as a licence. */
  partlyPriced?: true;
  /** Who normally deletes it. */
  deletedBy: string;
  command: string | null;
}

/** What one cluster has left in one account and region. */
export interface Remains extends Scope {
  infraID: string;
  at: Time;
  /** False if a read failed. The list may then lack things, and confirms fewer. */
  complete: boolean;
  /** Set if a read in its own region failed. Something may then be in the way that the list lacks. */
  inconclusive?: true;
  /** The reads that failed. */
  errors: Problem[];
  /** Why it gives no `aws` command: the cluster may still be running. */
  caution?: string;
  items: RemnantReport[];
}

const NOUNS: Partial<Record<string, string>> = {
  'vpc-endpoint': 'VPC endpoint',
  'nat-gateway': 'NAT gateway',
  address: 'Elastic IP',
  'vpn-gateway': 'VPN gateway',
  'network-acl': 'network ACL',
  vpc: 'VPC',
  'dhcp-options': 'DHCP option set',
} satisfies Partial<Record<Confirmable, string>>;

const nounOfType = (type: string): string =>
  isConfirmable(type) ? (NOUNS[type] ?? type.replaceAll('-', ' ')) : `${type} resource`;

/** "1 VPC endpoint, 2 security groups". */
export function typesInWords(things: { type: string }[]): string {
  const counts = new Map<string, number>();
  for (const { type } of things) counts.set(type, (counts.get(type) ?? 0) + 1);
  return [...counts].map(([type, count]) => plural(count, nounOfType(type))).join(', ');
}

const MOST_NAMED = 10;

/** "security group sg-0a1 (prod-default-sg), VPC endpoint vpce-0b2". An ARN is long, so its name stands for it. */
export function namesInWords(things: Holder[]): string {
  const inWords = ({ type, id, name }: Holder): string =>
    `${nounOfType(type)} ${name === undefined ? id : id.startsWith('arn:') ? name : `${id} (${name})`}`;
  const more = things.length > MOST_NAMED ? ` and ${things.length - MOST_NAMED} more` : '';
  return things.slice(0, MOST_NAMED).map(inWords).join(', ') + more;
}

export const isOfCluster = ({ tags }: Remnant, infraID: string): boolean => clustersNamedIn(tags).includes(infraID);

export const isBeingDeleted = ({ state }: Remnant): boolean => state === 'shutting-down' || state === 'deleting';

export const inTheWay = ({ items }: Remains): RemnantReport[] => items.filter((item) => item.inTheWay);

/** What it bills by the hour, which leaves out traffic. Empty if it is free. */
export function chargesOfRemnant({ type, resource, variant, interfaces = 1 }: Remnant): Charge[] {
  if (resource) return chargesOf(resource);
  if (type === 'nat-gateway' || type === 'address') return [{ product: { sort: 'network', type }, quantity: 1 }];
  if (type === 'vpc-endpoint' && variant === 'Interface')
    return [{ product: { sort: 'network', type }, quantity: interfaces }];
  const isFree = type === 'vpc-endpoint' ? variant === 'Gateway' : isConfirmable(type) && !BILLED.includes(type);
  return isFree ? [] : [{ quantity: 1 }];
}

const BILLED: Confirmable[] = ['instance', 'load-balancer', 'volume', 'snapshot'];

export const typeOf = ({ kind }: Resource): Confirmable => TYPE_OF_KIND[kind];

export const remnantOf = (resource: Resource): Remnant => {
  const { kind, id, tags, name, state, vpc } = resource;
  return { type: TYPE_OF_KIND[kind], id, tags, name, state, vpc, resource };
};
