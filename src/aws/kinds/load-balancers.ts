import type { AwsApi } from '../transport/api.ts';
import { hintedARNs } from '../tagging.ts';
import { isEdgeZone } from './billing.ts';
import { ELB_READS, ELB_MARKS, confirmed, isClassic, loadClients, nameOf, type Described } from './elb.ts';
import type { KindAdapter } from './kind.ts';

const READ = 'elasticloadbalancing:DescribeLoadBalancers';
const DELETE = 'elasticloadbalancing:DeleteLoadBalancer';

/** What either API says of a balancer. Classic ones name their zones only, and are never outside the region's own. */
interface Balancer {
  CreatedTime?: Date;
  VPCId?: string;
  VpcId?: string;
  Type?: string;
  AvailabilityZones?: (string | { ZoneName?: string; OutpostId?: string })[];
}

const isAtTheEdge = ({ AvailabilityZones = [] }: Balancer): boolean =>
  AvailabilityZones.some((zone) => typeof zone !== 'string' && (isEdgeZone(zone.ZoneName) || zone.OutpostId));

export async function describe(api: AwsApi, arn: string): Promise<Described> {
  const { Classic, DescribeClassic, V2, DescribeV2 } = await loadClients();
  const found = await api.read(READ, 'otherReads', async (options): Promise<Balancer[] | undefined> =>
    isClassic(arn)
      ? (await api.client(Classic).send(new DescribeClassic({ LoadBalancerNames: [nameOf(arn)] }), options))
          .LoadBalancerDescriptions
      : (await api.client(V2).send(new DescribeV2({ LoadBalancerArns: [arn] }), options)).LoadBalancers,
  );
  const [balancer] = found ?? [];
  return (
    balancer && {
      kind: 'load-balancers',
      createdAt: balancer.CreatedTime?.toISOString(),
      vpc: balancer.VpcId ?? balancer.VPCId,
      balancerType: balancer.Type ?? 'classic',
      noListPrice: isAtTheEdge(balancer) || undefined,
    }
  );
}

/** Classic, network and application load balancers. */
export const loadBalancers: KindAdapter = {
  find: async (api, infraIDs) => confirmed(api, await hintedARNs(api, infraIDs, 'loadbalancer'), describe),
  async tryReading(api) {
    const { V2, DescribeV2 } = await loadClients();
    return api.read(READ, 'otherReads', (options) => api.client(V2).send(new DescribeV2({ PageSize: 1 }), options));
  },
  async remove(api, { id }) {
    const { Classic, DeleteClassic, V2, DeleteV2 } = await loadClients();
    return api.write(DELETE, (options) =>
      isClassic(id)
        ? api.client(Classic).send(new DeleteClassic({ LoadBalancerName: nameOf(id) }), options)
        : api.client(V2).send(new DeleteV2({ LoadBalancerArn: id }), options),
    );
  },
  iam: {
    read: [...ELB_READS, READ],
    delete: { action: DELETE, arn: 'elasticloadbalancing:*:*:loadbalancer/*', marks: ELB_MARKS },
  },
};
