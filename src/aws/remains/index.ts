/** All that has a cluster's tags: the Tagging API names candidates of every service, and EC2 and ELB confirm theirs. */
import pMap from 'p-map';
import { chunks } from '../../model/collections.ts';
import { remnantOf, type Confirmable, type Remnant } from '../../model/remains.ts';
import { CONTROLLER_TAG, clusterTag, type Tags } from '../../model/resource.ts';
import { confirmed, nameOf } from '../kinds/elb.ts';
import { ofClusters } from '../kinds/kind.ts';
import { describe as describeBalancer } from '../kinds/load-balancers.ts';
import { describe as describeTargetGroup } from '../kinds/target-groups.ts';
import { SIDE_BY_SIDE, VALUES_A_FILTER, resourcesWith } from '../tagging.ts';
import type { AwsApi } from '../transport/api.ts';
import { LISTINGS, listed, type Ec2Type } from './ec2.ts';

export { holdersOf } from './holders.ts';

/** By the service and type in an ARN, where our name for the type is another. */
const TYPES: Partial<Record<string, Confirmable>> = {
  'ec2:elastic-ip': 'address',
  'ec2:natgateway': 'nat-gateway',
  'ec2:vpc-endpoint-service': 'endpoint-service',
  'elasticloadbalancing:loadbalancer': 'load-balancer',
  'elasticloadbalancing:targetgroup': 'target-group',
};

/** An ARN ends in `TYPE/ID`, `TYPE:ID`, or just an ID, as a bucket's does. */
function fromARN(arn: string, tags: Tags): Remnant {
  const [, , service = '', , , ...rest] = arn.split(':');
  const [, sort, id = ''] = /^(?:([^/:]+)[/:])?(.*)$/s.exec(rest.join(':')) ?? [];
  const inARN = sort === undefined ? service : `${service}:${sort}`;
  const isListed = service === 'ec2' && sort !== undefined && Object.hasOwn(LISTINGS, sort);
  const type = TYPES[inARN] ?? (isListed ? sort : inARN);
  if (service === 'ec2') return { type, id, tags, name: tags['Name'] };
  return { type, id: arn, tags, name: inARN in TYPES ? nameOf(arn) : undefined };
}

/** Karpenter and Cluster API set the cluster's tag beside their own. The Load Balancer Controller may not. */
export async function tagged(api: AwsApi, infraIDs: string[]): Promise<Remnant[]> {
  const filters = [
    ...infraIDs.map((infraID) => ({ Key: clusterTag(infraID) })),
    ...chunks(infraIDs, VALUES_A_FILTER).map((Values) => ({ Key: CONTROLLER_TAG, Values })),
  ];
  const found = await pMap(filters, (filter) => resourcesWith(api, filter), SIDE_BY_SIDE);
  return [...new Map(found.flat())].map(([arn, tags]) => fromARN(arn, tags));
}

export async function existing(
  api: AwsApi,
  type: Confirmable,
  infraIDs: string[],
  hints: Remnant[],
): Promise<Remnant[]> {
  if (type === 'load-balancer' || type === 'target-group') {
    const arns = hints.map(({ id }) => id);
    return (await confirmed(api, arns, type === 'load-balancer' ? describeBalancer : describeTargetGroup)).map(
      remnantOf,
    );
  }
  const byTag = ofClusters(infraIDs);
  const others = hints.filter(({ tags }) => !byTag.Values.some((key) => key in tags)).map(({ id }) => id);
  const { byID } = LISTINGS[type];
  const searches = [byTag, ...(byID === undefined ? [] : [{ Name: byID, Values: others }])];
  return (await Promise.all(searches.map((among) => listed(api, type, among)))).flat();
}

/** A balancer or a database shows as its network interfaces. */
export async function inVpcs(api: AwsApi, vpcs: string[]): Promise<Remnant[]> {
  const searches = Object.entries(LISTINGS).flatMap(([type, { byVpc }]) =>
    byVpc === undefined ? [] : listed(api, type as Ec2Type, { Name: byVpc, Values: vpcs }),
  );
  return (await Promise.all(searches)).flat();
}

/** They have no tags, only the description `ELB NAME`, `ELB net/NAME/ID` or `ELB app/NAME/ID`. */
export async function interfacesOf(api: AwsApi, balancers: string[]): Promise<Remnant[]> {
  const byDescription = new Map(balancers.map((arn) => [`ELB ${arn.replace(/^.*?:loadbalancer\//, '')}`, arn]));
  const found = await listed(api, 'network-interface', { Name: 'description', Values: [...byDescription.keys()] });
  return found.flatMap((one) => {
    const attachedTo = byDescription.get(one.name ?? '');
    return attachedTo === undefined ? [] : { ...one, attachedTo };
  });
}
