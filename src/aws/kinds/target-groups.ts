import type { AwsApi } from '../transport/api.ts';
import { hintedARNs } from '../tagging.ts';
import { ELB_READS, ELB_MARKS, confirmed, loadClients, type Described } from './elb.ts';
import type { KindAdapter } from './kind.ts';

const READ = 'elasticloadbalancing:DescribeTargetGroups';
const DELETE = 'elasticloadbalancing:DeleteTargetGroup';

export async function describe(api: AwsApi, arn: string): Promise<Described> {
  const { V2, DescribeTargetGroups } = await loadClients();
  const command = new DescribeTargetGroups({ TargetGroupArns: [arn] });
  const [group] =
    (await api.read(READ, 'otherReads', (options) => api.client(V2).send(command, options))).TargetGroups ?? [];
  return group && { kind: 'target-groups', vpc: group.VpcId };
}

export const targetGroups: KindAdapter = {
  find: async (api, infraIDs) => confirmed(api, await hintedARNs(api, infraIDs, 'targetgroup'), describe),
  async tryReading(api) {
    const { V2, DescribeTargetGroups } = await loadClients();
    return api.read(READ, 'otherReads', (options) =>
      api.client(V2).send(new DescribeTargetGroups({ PageSize: 1 }), options),
    );
  },
  async remove(api, { id }) {
    const { V2, DeleteTargetGroup } = await loadClients();
    return api.write(DELETE, (options) => api.client(V2).send(new DeleteTargetGroup({ TargetGroupArn: id }), options));
  },
  iam: {
    read: [...ELB_READS, READ],
    delete: { action: DELETE, arn: 'elasticloadbalancing:*:*:targetgroup/*', marks: ELB_MARKS },
  },
};
