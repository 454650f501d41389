/** What uses a resource, so that AWS refuses to delete it. A holder need not have the cluster's tags. */
import { DescribeVpcEndpointServiceConfigurationsCommand } from '@aws-sdk/client-ec2';
import type { Kind } from '../../model/names.ts';
import type { Holder } from '../../model/remains.ts';
import type { Resource } from '../../model/resource.ts';
import { loadClients, nameOf } from '../kinds/elb.ts';
import type { AwsApi } from '../transport/api.ts';
import { listed } from './ec2.ts';

/** No filter takes a balancer, so all the region's endpoint services are read. */
const servicesOf = (api: AwsApi, balancer: string): Promise<Holder[]> =>
  api.pages(
    'ec2:DescribeVpcEndpointServiceConfigurations',
    'describe',
    (NextToken, options) =>
      api.ec2.send(new DescribeVpcEndpointServiceConfigurationsCommand({ NextToken, MaxResults: 1000 }), options),
    ({ ServiceConfigurations = [], NextToken }) => [
      ServiceConfigurations.filter(({ NetworkLoadBalancerArns = [], GatewayLoadBalancerArns = [] }) =>
        [...NetworkLoadBalancerArns, ...GatewayLoadBalancerArns].includes(balancer),
      ).map(({ ServiceId = '' }) => ({ type: 'endpoint-service', id: ServiceId })),
      NextToken,
    ],
  );

async function balancersOf(api: AwsApi, targetGroup: string): Promise<Holder[]> {
  const { V2, DescribeTargetGroups } = await loadClients();
  const { TargetGroups } = await api.read('elasticloadbalancing:DescribeTargetGroups', 'otherReads', (options) =>
    api.client(V2).send(new DescribeTargetGroups({ TargetGroupArns: [targetGroup] }), options),
  );
  return (TargetGroups?.[0]?.LoadBalancerArns ?? []).map((id) => ({ type: 'load-balancer', id, name: nameOf(id) }));
}

async function instanceOf(api: AwsApi, eni: string): Promise<Holder[]> {
  const found = await listed(api, 'network-interface', { Name: 'network-interface-id', Values: [eni] });
  return found.flatMap(({ attachedTo }) => (attachedTo?.startsWith('i-') ? { type: 'instance', id: attachedTo } : []));
}

/** The interfaces that are in the group, and the other groups whose rules name it. */
async function usersOf(api: AwsApi, group: string): Promise<Holder[]> {
  const Values = [group];
  const found = await Promise.all([
    listed(api, 'network-interface', { Name: 'group-id', Values }),
    listed(api, 'security-group', { Name: 'ip-permission.group-id', Values }),
    listed(api, 'security-group', { Name: 'egress.ip-permission.group-id', Values }),
  ]);
  const others = found.flat().filter(({ id }) => id !== group);
  return [...new Map(others.map(({ type, id, name, attachedTo }) => [id, { type, id, name, attachedTo }])).values()];
}

const FINDERS: Partial<Record<Kind, (api: AwsApi, id: string) => Promise<Holder[]>>> = {
  'load-balancers': servicesOf,
  'target-groups': balancersOf,
  'network-interfaces': instanceOf,
  'security-groups': usersOf,
};

export const holdersOf = async (api: AwsApi, { kind, id }: Resource): Promise<Holder[]> =>
  (await FINDERS[kind]?.(api, id)) ?? [];
