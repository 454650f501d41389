import {
  DescribeInstancesCommand,
  ModifyInstanceAttributeCommand,
  TerminateInstancesCommand,
  type Filter,
  type Instance,
} from '@aws-sdk/client-ec2';
import { TAG } from '../../model/names.ts';
import type { Protection, Receipt } from '../../model/ports.ts';
import type { Resource } from '../../model/resource.ts';
import type { AwsApi } from '../transport/api.ts';
import { instanceBilling } from './billing.ts';
import { KARPENTERS, mustBeListed, describeAll, ofClusters, tagsOf, type Filters, type KindAdapter } from './kind.ts';

const READ = 'ec2:DescribeInstances';
const DELETE = 'ec2:TerminateInstances';
export const LIFT_PROTECTION = 'ec2:ModifyInstanceAttribute';

/** Keeps out the machines of every other kind of cluster in the account, which can be many. */
const BY_KARPENTER: Filter = { Name: `tag:${TAG.nodePool}`, Values: ['*'] };
export const NOT_TERMINATED: Filter = {
  Name: 'instance-state-name',
  Values: ['pending', 'running', 'shutting-down', 'stopping', 'stopped'],
};

function slim(instance: Instance): Resource {
  const { CoreCount, ThreadsPerCore = 1 } = instance.CpuOptions ?? {};
  const tags = tagsOf(instance.Tags);
  // The parser's strings are slices that would keep each whole page alive; a clone has its own.
  return structuredClone({
    kind: 'instances',
    id: instance.InstanceId ?? '',
    tags,
    name: tags['Name'],
    createdAt: instance.LaunchTime?.toISOString(),
    state: instance.State?.Name,
    vpc: instance.VpcId,
    instanceType: instance.InstanceType,
    vcpus: CoreCount && CoreCount * ThreadsPerCore,
    ...instanceBilling(instance),
    managed: instance.Operator?.Managed,
  });
}

export const describe = (api: AwsApi, filters: Filters): Promise<Resource[]> =>
  describeAll(api, filters, {
    action: READ,
    send: (input, options) => api.ec2.send(new DescribeInstancesCommand({ ...input, MaxResults: 1000 }), options),
    slim: (page) => mustBeListed(READ, page.Reservations).flatMap(({ Instances = [] }) => Instances.map(slim)),
  });

/** By filter, because asking by ID fails as a whole if one is unknown. */
export const instancesByID = (api: AwsApi, ids: string[]): Promise<Resource[]> =>
  describe(api, [{ Name: 'instance-id', Values: ids }]);

export const terminatedInstances = (api: AwsApi, infraIDs: string[]): Promise<Resource[]> =>
  describe(api, [ofClusters(infraIDs), BY_KARPENTER, { Name: 'instance-state-name', Values: ['terminated'] }]);

export function terminate(api: AwsApi, InstanceIds: string[], force: boolean): Promise<Receipt> {
  const command = new TerminateInstancesCommand({ InstanceIds, ...(force && { Force: true, SkipOsShutdown: true }) });
  return api.write(DELETE, (options) => api.ec2.send(command, options));
}

export function liftProtection(
  api: AwsApi,
  InstanceId: string,
  protection: Protection,
  DryRun?: true,
): Promise<Receipt> {
  const attribute = protection === 'disableApiStop' ? 'DisableApiStop' : 'DisableApiTermination';
  const command = new ModifyInstanceAttributeCommand({ InstanceId, [attribute]: { Value: false }, DryRun });
  return api.write(LIFT_PROTECTION, (options) => api.ec2.send(command, options));
}

export const instances: KindAdapter = {
  find: (api, infraIDs) => describe(api, [ofClusters(infraIDs), BY_KARPENTER, NOT_TERMINATED]),
  rehearse: (api, { id }) =>
    api.write(DELETE, (options) =>
      api.ec2.send(new TerminateInstancesCommand({ InstanceIds: [id], DryRun: true }), options),
    ),
  iam: { read: [READ], delete: { action: DELETE, arn: 'ec2:*:*:instance/*', marks: [KARPENTERS] } },
};
