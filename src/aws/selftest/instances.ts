/** Launching, protecting and terminating `selftest`'s instances. */
import {
  DescribeInstancesCommand,
  EC2Client,
  ModifyInstanceAttributeCommand,
  RunInstancesCommand,
  TerminateInstancesCommand,
  type EC2ClientConfig,
  type RunInstancesCommandInput,
  type RunInstancesCommandOutput,
  type _InstanceType,
} from '@aws-sdk/client-ec2';
import { Failure, attempt } from '../../model/failure.ts';
import { TAG } from '../../model/names.ts';
import type { Resource, Tags } from '../../model/resource.ts';
import { describe, instancesByID, liftProtection } from '../kinds/instances.ts';
import type { AwsApi } from '../transport/api.ts';
import { OWN_RIGHTS, ownCall, withCure, withOwnCure } from './own-call.ts';
import type { Image, Subnet } from './site.ts';

/** Each instance shuts itself down this long after it boots, which terminates it, protected or not. */
export const LIFETIME_MINUTES = 45;

/** What all the instances of a run have in common. */
export interface Template {
  subnet: Subnet;
  image: Image;
  instanceType: string;
  /** With none, EC2 uses the VPC's default group. */
  securityGroups: string[];
}

/** Why EC2 may refuse a launch. Each pattern is tried on the message, which has the error's code in it. */
const LAUNCH_CURES: [RegExp, cure: string][] = [
  [
    /UnauthorizedOperation/,
    `${OWN_RIGHTS} If a policy demands certain tags, types or images, meet it with --tag, --instance-type or --image.`,
  ],
  [/Insufficient\w*Capacity|Unsupported:/, 'Name another type with --instance-type, or a subnet in another zone.'],
  [/Free Tier/i, "The account's free plan allows few types. Name one with --instance-type, such as t3.micro."],
  [
    /(Vcpu|Instance)LimitExceeded/,
    'The test runs two instances at a time. Name a type with fewer vCPUs with --instance-type, or raise the On-Demand quota.',
  ],
  [/InvalidGroup|security group/i, "Name a group of your own account, in the subnet's VPC, with --security-group."],
];

function withLaunchCure(error: unknown): never {
  if (!(error instanceof Failure)) throw error;
  const cure = LAUNCH_CURES.find(([pattern]) => pattern.test(error.message))?.[1];
  throw cure ? withCure(error, cure) : error;
}

const isBurstable = (instanceType: string): boolean => /^t\d/.test(instanceType);

/** One instance, with no public address, key or role. Many accounts demand that disks be encrypted and tagged. */
function launchInput({ subnet, image, instanceType, securityGroups }: Template, tags: Tags): RunInstancesCommandInput {
  const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
  return {
    ImageId: image.id,
    InstanceType: instanceType as _InstanceType,
    MinCount: 1,
    MaxCount: 1,
    NetworkInterfaces: [
      {
        DeviceIndex: 0,
        SubnetId: subnet.id,
        Groups: securityGroups.length > 0 ? securityGroups : undefined,
        AssociatePublicIpAddress: false,
        Ipv6AddressCount: 0,
        DeleteOnTermination: true,
      },
    ],
    BlockDeviceMappings: image.devices.map((DeviceName) => ({
      DeviceName,
      Ebs: { DeleteOnTermination: true, Encrypted: true },
    })),
    // An account can turn the endpoint off by default. The instance would then never get the user data that ends it.
    MetadataOptions: { HttpEndpoint: 'enabled', HttpTokens: 'required' },
    CreditSpecification: isBurstable(instanceType) ? { CpuCredits: 'standard' } : undefined,
    InstanceInitiatedShutdownBehavior: 'terminate',
    UserData: Buffer.from(`#!/bin/sh\nshutdown -h +${LIFETIME_MINUTES}\n`).toString('base64'),
    TagSpecifications: (['instance', 'volume', 'network-interface'] as const).map((ResourceType) => ({
      ResourceType,
      Tags,
    })),
  };
}

/** CloudTrail's events are taken for Karpenter's by their user agent. */
class ClientLikeKarpenters extends EC2Client {
  constructor(config: EC2ClientConfig) {
    super({ ...config, customUserAgent: 'karpenter.sh-selftest' });
  }
}

export class TestInstances {
  constructor(private readonly api: AwsApi) {}

  /** Fails if EC2 objects to the launch by DryRun. That tries rights and policies, and does not reserve capacity. */
  async rehearseLaunch(template: Template, tags: Tags): Promise<void> {
    const answer = await attempt(this.runInstances({ ...launchInput(template, tags), DryRun: true }));
    if (answer instanceof Failure && answer.code !== 'DryRunOperation') throw answer;
  }

  /** `ClientToken` makes a retry launch no second one. */
  async launch(template: Template, tags: Tags, ClientToken: string): Promise<string> {
    const { Instances } = await this.runInstances({ ...launchInput(template, tags), ClientToken });
    const id = Instances?.[0]?.InstanceId;
    if (!id) throw new Failure('unavailable', 'ec2:RunInstances named no instance');
    return id;
  }

  byID(ids: string[]): Promise<Resource[]> {
    return instancesByID(this.api, ids).catch(withOwnCure);
  }

  /** What `launch` made with this token, whether or not its answer arrived. */
  byToken(token: string): Promise<Resource[]> {
    return describe(this.api, [{ Name: 'client-token', Values: [token] }]).catch(withOwnCure);
  }

  async protect(InstanceId: string): Promise<void> {
    const command = new ModifyInstanceAttributeCommand({ InstanceId, DisableApiTermination: { Value: true } });
    await ownCall(this.api, 'ec2:ModifyInstanceAttribute', (options) => this.api.ec2.send(command, options));
  }

  async unprotect(id: string): Promise<void> {
    await ownCall(this.api, 'ec2:ModifyInstanceAttribute', () => liftProtection(this.api, id, 'disableApiTermination'));
  }

  async terminate(id: string): Promise<void> {
    const command = new TerminateInstancesCommand({ InstanceIds: [id] });
    await ownCall(this.api, 'ec2:TerminateInstances', (options) => this.api.ec2.send(command, options));
  }

  /** The call by which a Karpenter shows in CloudTrail. */
  async pollLikeKarpenter(infraID: string): Promise<void> {
    const command = new DescribeInstancesCommand({
      Filters: [{ Name: `tag:${TAG.eksClusterName}`, Values: [infraID] }],
    });
    const { api } = this;
    await ownCall(api, 'ec2:DescribeInstances', (options) => api.client(ClientLikeKarpenters).send(command, options));
  }

  private runInstances(input: RunInstancesCommandInput): Promise<RunInstancesCommandOutput> {
    const command = new RunInstancesCommand(input);
    return ownCall(this.api, 'ec2:RunInstances', (options) => this.api.ec2.send(command, options)).catch(
      withLaunchCure,
    );
  }
}
