/** EC2's own word on which things exist. Unlike the searches for leftovers, these take every state and every name. */
import {
  DescribeAddressesCommand,
  DescribeDhcpOptionsCommand,
  DescribeInternetGatewaysCommand,
  DescribeNatGatewaysCommand,
  DescribeNetworkAclsCommand,
  DescribeRouteTablesCommand,
  DescribeSnapshotsCommand,
  DescribeSubnetsCommand,
  DescribeVpcEndpointServiceConfigurationsCommand,
  DescribeVpcEndpointsCommand,
  DescribeVpcsCommand,
  DescribeVpnGatewaysCommand,
  type Tag,
} from '@aws-sdk/client-ec2';
import { remnantOf, type Confirmable, type Remnant } from '../../model/remains.ts';
import { NOT_TERMINATED, describe as describeInstances } from '../kinds/instances.ts';
import { lister, tagsOf, type Lister } from '../kinds/kind.ts';
import { listTemplates } from '../kinds/launch-templates.ts';
import { listInterfaces } from '../kinds/network-interfaces.ts';
import { listGroups } from '../kinds/security-groups.ts';
import { listVolumes, slim as slimVolume } from '../kinds/volumes.ts';
import type { AwsApi } from '../transport/api.ts';

export type Among = { Name: string; Values: string[] };
export type Ec2Type = Exclude<Confirmable, 'load-balancer' | 'target-group'>;

/** What a type adds to its ID and tags. */
type Found = Omit<Remnant, 'type' | 'tags' | 'id'> & { id?: string; tags?: Tag[] };

interface Listing {
  /** The filter that takes its IDs, if there is one. */
  byID?: string;
  /** The filter that takes a VPC's ID, for the types that keep a VPC. */
  byVpc?: string;
  list(api: AwsApi, among: Among): Promise<Omit<Remnant, 'type'>[]>;
}

function listing<Item>(filters: Omit<Listing, 'list'>, list: Lister<Item>, slim: (item: Item) => Found): Listing {
  const whole = ({ id = '', tags: tagList, ...found }: Found): Omit<Remnant, 'type'> => {
    const tags = tagsOf(tagList);
    return { ...found, id, tags, name: found.name ?? tags['Name'] };
  };
  return { ...filters, list: async (api, among) => (await list(api, [among])).map(slim).map(whole) };
}

/** Nothing else in an endpoint's interface names the endpoint. */
const ENDPOINT_IN_DESCRIPTION = /^VPC Endpoint Interface (vpce-\w+)$/;

export const LISTINGS: Record<Ec2Type, Listing> = {
  instance: {
    byID: 'instance-id',
    byVpc: 'vpc-id',
    list: async (api, among) => (await describeInstances(api, [among, NOT_TERMINATED])).map(remnantOf),
  },
  'vpc-endpoint': listing(
    { byID: 'vpc-endpoint-id', byVpc: 'vpc-id' },
    lister(
      'ec2:DescribeVpcEndpoints',
      (ec2, input, options) => ec2.send(new DescribeVpcEndpointsCommand({ ...input, MaxResults: 1000 }), options),
      (page) => page.VpcEndpoints,
    ),
    (one) => ({
      id: one.VpcEndpointId,
      tags: one.Tags,
      name: one.ServiceName,
      state: one.State?.toLowerCase(),
      vpc: one.VpcId,
      variant: one.VpcEndpointType,
      interfaces: one.NetworkInterfaceIds?.length,
    }),
  ),
  'endpoint-service': listing(
    { byID: 'service-id' },
    lister(
      'ec2:DescribeVpcEndpointServiceConfigurations',
      (ec2, input, options) =>
        ec2.send(new DescribeVpcEndpointServiceConfigurationsCommand({ ...input, MaxResults: 1000 }), options),
      (page) => page.ServiceConfigurations,
    ),
    (one) => ({ id: one.ServiceId, tags: one.Tags, state: one.ServiceState?.toLowerCase() }),
  ),
  'network-interface': listing({ byID: 'network-interface-id', byVpc: 'vpc-id' }, listInterfaces, (one) => ({
    id: one.NetworkInterfaceId,
    tags: one.TagSet,
    name: one.Description || undefined,
    state: one.Status,
    vpc: one.VpcId,
    attachedTo: one.Attachment?.InstanceId ?? ENDPOINT_IN_DESCRIPTION.exec(one.Description ?? '')?.[1],
    variant: one.InterfaceType,
  })),
  'security-group': listing({ byID: 'group-id', byVpc: 'vpc-id' }, listGroups, (one) => ({
    id: one.GroupId,
    tags: one.Tags,
    name: one.GroupName,
    vpc: one.VpcId,
    isVpcDefault: one.GroupName === 'default',
  })),
  'launch-template': listing({}, listTemplates, (one) => ({
    id: one.LaunchTemplateId,
    tags: one.Tags,
    name: one.LaunchTemplateName,
  })),
  volume: listing({ byID: 'volume-id' }, listVolumes, (one) => ({
    ...remnantOf(slimVolume(one)),
    tags: one.Tags,
    state: one.State,
    attachedTo: one.Attachments?.[0]?.InstanceId,
  })),
  snapshot: listing(
    { byID: 'snapshot-id' },
    lister(
      'ec2:DescribeSnapshots',
      (ec2, input, options) =>
        ec2.send(new DescribeSnapshotsCommand({ ...input, MaxResults: 1000, OwnerIds: ['self'] }), options),
      (page) => page.Snapshots,
    ),
    (one) => ({ id: one.SnapshotId, tags: one.Tags }),
  ),
  'nat-gateway': listing(
    { byID: 'nat-gateway-id', byVpc: 'vpc-id' },
    lister(
      'ec2:DescribeNatGateways',
      // This call alone names its filters in the singular.
      (ec2, { Filters, NextToken }, options) =>
        ec2.send(new DescribeNatGatewaysCommand({ Filter: Filters, NextToken, MaxResults: 1000 }), options),
      (page) => page.NatGateways,
    ),
    (one) => ({ id: one.NatGatewayId, tags: one.Tags, state: one.State, vpc: one.VpcId }),
  ),
  address: listing(
    { byID: 'allocation-id' },
    lister(
      'ec2:DescribeAddresses',
      (ec2, { Filters }, options) => ec2.send(new DescribeAddressesCommand({ Filters }), options),
      (page) => page.Addresses,
    ),
    (one) => ({
      id: one.AllocationId,
      tags: one.Tags,
      name: one.PublicIp,
      attachedTo: one.InstanceId || one.NetworkInterfaceId || undefined,
    }),
  ),
  'internet-gateway': listing(
    { byID: 'internet-gateway-id', byVpc: 'attachment.vpc-id' },
    lister(
      'ec2:DescribeInternetGateways',
      (ec2, input, options) => ec2.send(new DescribeInternetGatewaysCommand({ ...input, MaxResults: 1000 }), options),
      (page) => page.InternetGateways,
    ),
    (one) => ({
      id: one.InternetGatewayId,
      tags: one.Tags,
      state: one.Attachments?.length ? undefined : 'detached',
      vpc: one.Attachments?.[0]?.VpcId,
    }),
  ),
  'vpn-gateway': listing(
    { byID: 'vpn-gateway-id', byVpc: 'attachment.vpc-id' },
    lister(
      'ec2:DescribeVpnGateways',
      (ec2, { Filters }, options) => ec2.send(new DescribeVpnGatewaysCommand({ Filters }), options),
      (page) => page.VpnGateways,
    ),
    (one) => ({
      id: one.VpnGatewayId,
      tags: one.Tags,
      state: one.State,
      vpc: one.VpcAttachments?.find(({ State }) => State !== 'detached')?.VpcId,
    }),
  ),
  subnet: listing(
    { byID: 'subnet-id', byVpc: 'vpc-id' },
    lister(
      'ec2:DescribeSubnets',
      (ec2, input, options) => ec2.send(new DescribeSubnetsCommand({ ...input, MaxResults: 1000 }), options),
      (page) => page.Subnets,
    ),
    (one) => ({ id: one.SubnetId, tags: one.Tags, vpc: one.VpcId }),
  ),
  'route-table': listing(
    { byID: 'route-table-id', byVpc: 'vpc-id' },
    lister(
      'ec2:DescribeRouteTables',
      (ec2, input, options) => ec2.send(new DescribeRouteTablesCommand({ ...input, MaxResults: 100 }), options),
      (page) => page.RouteTables,
    ),
    (one) => ({
      id: one.RouteTableId,
      tags: one.Tags,
      vpc: one.VpcId,
      isVpcDefault: one.Associations?.some(({ Main }) => Main),
    }),
  ),
  'network-acl': listing(
    { byID: 'network-acl-id', byVpc: 'vpc-id' },
    lister(
      'ec2:DescribeNetworkAcls',
      (ec2, input, options) => ec2.send(new DescribeNetworkAclsCommand({ ...input, MaxResults: 1000 }), options),
      (page) => page.NetworkAcls,
    ),
    (one) => ({ id: one.NetworkAclId, tags: one.Tags, vpc: one.VpcId, isVpcDefault: one.IsDefault }),
  ),
  vpc: listing(
    { byID: 'vpc-id' },
    lister(
      'ec2:DescribeVpcs',
      (ec2, input, options) => ec2.send(new DescribeVpcsCommand({ ...input, MaxResults: 1000 }), options),
      (page) => page.Vpcs,
    ),
    (one) => ({ id: one.VpcId, tags: one.Tags }),
  ),
  'dhcp-options': listing(
    { byID: 'dhcp-options-id' },
    lister(
      'ec2:DescribeDhcpOptions',
      (ec2, input, options) => ec2.send(new DescribeDhcpOptionsCommand({ ...input, MaxResults: 1000 }), options),
      (page) => page.DhcpOptions,
    ),
    (one) => ({ id: one.DhcpOptionsId, tags: one.Tags }),
  ),
};

/** EC2 goes on listing a deleted NAT gateway, endpoint or volume for a while. */
export async function listed(api: AwsApi, type: Ec2Type, among: Among): Promise<Remnant[]> {
  const found = await LISTINGS[type].list(api, among);
  return found.filter(({ state }) => state !== 'deleted').map((one) => ({ ...one, type }));
}
