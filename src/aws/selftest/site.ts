/** What an account has for `selftest` to launch with: the subnet, its zone's instance types, and images. */
import {
  DescribeImagesCommand,
  DescribeInstanceTypeOfferingsCommand,
  DescribeInstanceTypesCommand,
  DescribeSubnetsCommand,
  type DescribeImagesCommandInput,
  type _InstanceType,
} from '@aws-sdk/client-ec2';
import { sum } from '../../model/collections.ts';
import { ifFound } from '../../model/failure.ts';
import type { AwsApi } from '../transport/api.ts';
import { ownCall, withOwnCure } from './own-call.ts';

export interface Subnet {
  id: string;
  zone: string;
  /** In a shared VPC, this is not the account that launches. */
  owner?: string;
}

export interface Image {
  id: string;
  architecture: string;
  isLinux: boolean;
  /** The device names of its EBS volumes, and their size in all. */
  devices: string[];
  gibibytes: number;
}

export class TestSite {
  constructor(private readonly api: AwsApi) {}

  /** Undefined if there is no such subnet. */
  async subnet(id: string): Promise<Subnet | undefined> {
    const { api } = this;
    const command = new DescribeSubnetsCommand({ SubnetIds: [id] });
    const found = await ifFound(ownCall(api, 'ec2:DescribeSubnets', (options) => api.ec2.send(command, options)));
    const { AvailabilityZone: zone, OwnerId: owner } = found?.Subnets?.[0] ?? {};
    return zone ? { id, zone, owner } : undefined;
  }

  /** Those of `types` that the zone offers, in the same order. */
  async offeredIn(zone: string, types: string[]): Promise<string[]> {
    const input = {
      LocationType: 'availability-zone' as const,
      Filters: [
        { Name: 'location', Values: [zone] },
        { Name: 'instance-type', Values: types },
      ],
    };
    const offered = await this.api
      .pages(
        'ec2:DescribeInstanceTypeOfferings',
        'describe',
        (NextToken, options) =>
          this.api.ec2.send(new DescribeInstanceTypeOfferingsCommand({ ...input, NextToken }), options),
        ({ InstanceTypeOfferings = [], NextToken }) => [InstanceTypeOfferings, NextToken],
      )
      .catch(withOwnCure);
    return types.filter((type) => offered.some(({ InstanceType }) => InstanceType === type));
  }

  async architecturesOf(type: string): Promise<string[]> {
    const { api } = this;
    const command = new DescribeInstanceTypesCommand({ InstanceTypes: [type as _InstanceType] });
    const found = await ownCall(api, 'ec2:DescribeInstanceTypes', (options) => api.ec2.send(command, options));
    return found.InstanceTypes?.[0]?.ProcessorInfo?.SupportedArchitectures ?? [];
  }

  image(id: string): Promise<Image | undefined> {
    return this.newestImage({ ImageIds: [id] });
  }

  amazonLinux(architecture: string): Promise<Image | undefined> {
    const name = `al2023-ami-minimal-2023.*-${architecture}`;
    return this.newestImage({ Owners: ['amazon'], Filters: [{ Name: 'name', Values: [name] }] });
  }

  private async newestImage(input: DescribeImagesCommandInput): Promise<Image | undefined> {
    const { api } = this;
    const command = new DescribeImagesCommand(input);
    const found = await ifFound(ownCall(api, 'ec2:DescribeImages', (options) => api.ec2.send(command, options)));
    const [newest] = (found?.Images ?? []).sort((a, b) => (b.CreationDate ?? '').localeCompare(a.CreationDate ?? ''));
    if (!newest?.ImageId) return undefined;
    const volumes = (newest.BlockDeviceMappings ?? []).filter(({ Ebs }) => Ebs);
    return {
      id: newest.ImageId,
      architecture: newest.Architecture ?? '',
      isLinux: !newest.Platform,
      devices: volumes.flatMap(({ DeviceName }) => DeviceName ?? []),
      gibibytes: sum(volumes.map(({ Ebs }) => Ebs?.VolumeSize ?? 0)),
    };
  }
}
