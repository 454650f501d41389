/** Whom a balancer or a target group serves. */
import { unique } from '../../model/collections.ts';
import { ifFound } from '../../model/failure.ts';
import { isShuttingDown, type Resource, type Traffic } from '../../model/resource.ts';
import type { AwsApi } from '../transport/api.ts';
import { isClassic, loadClients, nameOf } from './elb.ts';
import { instancesByID } from './instances.ts';
import { mustBeListed } from './kind.ts';

const BALANCERS = 'elasticloadbalancing:DescribeLoadBalancers';
const TARGET_GROUPS = 'elasticloadbalancing:DescribeTargetGroups';
const INSTANCE_HEALTH = 'elasticloadbalancing:DescribeInstanceHealth';
const TARGET_HEALTH = 'elasticloadbalancing:DescribeTargetHealth';
export const TRAFFIC_READS = [TARGET_GROUPS, INSTANCE_HEALTH, TARGET_HEALTH];

/** Whatever their health: a balancer with no healthy target sends requests to all of them. */
async function registeredIn(api: AwsApi, TargetGroupArn: string): Promise<string[]> {
  const { V2, DescribeTargetHealth } = await loadClients();
  const { TargetHealthDescriptions } = await api.read(TARGET_HEALTH, 'otherReads', (options) =>
    api.client(V2).send(new DescribeTargetHealth({ TargetGroupArn }), options),
  );
  return mustBeListed(TARGET_HEALTH, TargetHealthDescriptions).map(({ Target }) => Target?.Id ?? '');
}

async function ofClassic(api: AwsApi, LoadBalancerName: string): Promise<Traffic> {
  const { Classic, DescribeClassic, DescribeInstanceHealth } = await loadClients();
  const { InstanceStates } = await api.read(INSTANCE_HEALTH, 'otherReads', (options) =>
    api.client(Classic).send(new DescribeInstanceHealth({ LoadBalancerName }), options),
  );
  const { LoadBalancerDescriptions } = await api.read(BALANCERS, 'otherReads', (options) =>
    api.client(Classic).send(new DescribeClassic({ LoadBalancerNames: [LoadBalancerName] }), options),
  );
  return {
    targets: mustBeListed(INSTANCE_HEALTH, InstanceStates).map(({ InstanceId = '' }) => InstanceId),
    groups: LoadBalancerDescriptions?.[0]?.SecurityGroups ?? [],
  };
}

async function ofV2(api: AwsApi, LoadBalancerArn: string): Promise<Traffic> {
  const { V2, DescribeV2, DescribeTargetGroups } = await loadClients();
  const { LoadBalancers } = await api.read(BALANCERS, 'otherReads', (options) =>
    api.client(V2).send(new DescribeV2({ LoadBalancerArns: [LoadBalancerArn] }), options),
  );
  const arns = await api.pages(
    TARGET_GROUPS,
    'otherReads',
    (Marker, options) => api.client(V2).send(new DescribeTargetGroups({ LoadBalancerArn, Marker }), options),
    (page) => [
      mustBeListed(TARGET_GROUPS, page.TargetGroups).map(({ TargetGroupArn = '' }) => TargetGroupArn),
      page.NextMarker,
    ],
  );
  const targets = await Promise.all(arns.map(async (arn) => (await ifFound(registeredIn(api, arn))) ?? []));
  return { targets: targets.flat(), groups: [...arns, ...(LoadBalancers?.[0]?.SecurityGroups ?? [])] };
}

/** An instance stays registered after its termination, so EC2 is asked. Nothing can say whether an address is in use. */
async function existing(api: AwsApi, targets: string[]): Promise<string[]> {
  const isInstance = (id: string): boolean => id.startsWith('i-');
  const instances = await instancesByID(api, unique(targets.filter(isInstance)));
  const alive = instances.filter((one) => one.state !== 'terminated' && !isShuttingDown(one));
  return [...alive.map(({ id }) => id), ...targets.filter((id) => !isInstance(id))];
}

export async function trafficOf(api: AwsApi, { kind, id }: Resource): Promise<Traffic> {
  const read = async (): Promise<Traffic> => {
    if (kind === 'target-groups') return { targets: await registeredIn(api, id), groups: [] };
    return isClassic(id) ? ofClassic(api, nameOf(id)) : ofV2(api, id);
  };
  const { targets, groups } = (await ifFound(read())) ?? { targets: [], groups: [] };
  return { targets: await existing(api, targets), groups };
}
