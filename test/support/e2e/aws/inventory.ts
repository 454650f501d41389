import { itemsOf, tagsOf, textOf } from './wire.ts';

/** A part of a VPC. Its filter by ID is `name-id`. */
const network = (name, list, idParam, prefix) => ({
  list,
  idParam,
  prefix,
  fields: { [`${name}-id`]: idParam[0].toLowerCase() + idParam.slice(1), state: 'state', 'vpc-id': 'vpcId' },
});

/** One that is attached to a VPC, and has no `vpc-id` filter. */
function gateway(...names) {
  const listing = network(...names);
  delete listing.fields['vpc-id'];
  listing.fields['attachment.vpc-id'] = (xml) => textOf(xml, 'vpcId');
  return listing;
}

/** For a filter that takes any of the groups inside an element. */
const groupsIn = (element) => (xml) =>
  [...(new RegExp(`<${element}>.*?</${element}>`, 's').exec(xml)?.[0].matchAll(/<groupId>([^<]*)/g) ?? [])].map(
    ([, id]) => id,
  );

/** For each Describe call: its list element, its ID parameter, how its IDs start, and the element behind each filter. */
export const LISTINGS = {
  DescribeInstances: {
    list: 'reservationSet',
    idParam: 'InstanceId',
    prefix: 'i-',
    fields: {
      'instance-id': 'instanceId',
      'vpc-id': 'vpcId',
      'instance-state-name': 'name',
      'availability-zone': 'availabilityZone',
      'client-token': 'clientToken',
    },
  },
  DescribeLaunchTemplates: {
    list: 'launchTemplates',
    idParam: 'LaunchTemplateId',
    prefix: 'lt-',
    fields: { 'launch-template-name': 'launchTemplateName' },
  },
  DescribeNetworkInterfaces: {
    list: 'networkInterfaceSet',
    idParam: 'NetworkInterfaceId',
    prefix: 'eni-',
    fields: {
      'network-interface-id': 'networkInterfaceId',
      'vpc-id': 'vpcId',
      status: 'status',
      description: 'description',
      'group-id': groupsIn('groupSet'),
    },
  },
  DescribeSecurityGroups: {
    list: 'securityGroupInfo',
    idParam: 'GroupId',
    prefix: 'sg-',
    fields: {
      'group-id': 'groupId',
      'group-name': 'groupName',
      'vpc-id': 'vpcId',
      'ip-permission.group-id': groupsIn('ipPermissions'),
      'egress.ip-permission.group-id': groupsIn('ipPermissionsEgress'),
    },
  },
  DescribeVolumes: {
    list: 'volumeSet',
    idParam: 'VolumeId',
    prefix: 'vol-',
    fields: { 'volume-id': 'volumeId', status: 'status' },
  },
  DescribeAddresses: network('allocation', 'addressesSet', 'AllocationId', 'eipalloc-'),
  DescribeInternetGateways: gateway('internet-gateway', 'internetGatewaySet', 'InternetGatewayId', 'igw-'),
  DescribeVpnGateways: gateway('vpn-gateway', 'vpnGatewaySet', 'VpnGatewayId', 'vgw-'),
  DescribeNetworkAcls: network('network-acl', 'networkAclSet', 'NetworkAclId', 'acl-'),
  DescribeNatGateways: network('nat-gateway', 'natGatewaySet', 'NatGatewayId', 'nat-'),
  DescribeVpcEndpoints: network('vpc-endpoint', 'vpcEndpointSet', 'VpcEndpointId', 'vpce-'),
  DescribeVpcEndpointServiceConfigurations: network('service', 'serviceConfigurationSet', 'ServiceId', 'vpce-svc-'),
};

/** Lists inside an item whose elements have the same names as the item's own. */
const NESTED = /<(attachment|attachmentSet|ipPermissions|ipPermissionsEgress)>.*?<\/\1>/gs;

/** Adds what EC2 says about an instance and moto does not. */
function lifelike(xml, { launchedAt, managed, spot, shuttingDown } = {}) {
  const vcpus = 4 * Number(/\.(\d+)xlarge/.exec(textOf(xml, 'instanceType'))?.[1] ?? 1);
  const cpus = `<cpuOptions><coreCount>${vcpus / 2}</coreCount><threadsPerCore>2</threadsPerCore></cpuOptions>`;
  const operator = `<operator><managed>${managed === true}</managed></operator>`;
  const lifecycle = spot ? '<instanceLifecycle>spot</instanceLifecycle>' : '';
  let item = xml.replace('<instanceId>', `${cpus}${operator}${lifecycle}<instanceId>`);
  if (launchedAt) item = item.replace(/<launchTime>[^<]*/, `<launchTime>${launchedAt.toISOString()}`);
  if (!shuttingDown) return item;
  return item.replace(/<instanceState>.*?<\/name>/, '<instanceState><code>32</code><name>shutting-down</name>');
}

/** moto shows a NAT gateway's interface as an ordinary one that is detached. */
const ofNatGateway = (xml) =>
  xml
    .replace(/<interfaceType>[^<]*<\/interfaceType>/, '')
    .replace('<status>available</status>', '<status>in-use</status><interfaceType>nat_gateway</interfaceType>');

/** What exists in moto, with what it cannot hold. */
export class Inventory {
  /**
   * By instance ID: launchedAt, managed, spot, disableApiTermination, disableApiStop, shuttingDown, terminated, forgotten (EC2 no
   * longer knows the ID), and shutdown: 'lingers' until a test ends it, 'hangs' until forced, or 'refuses' unless forced.
   */
  traits = new Map();

  constructor(moto) {
    this.moto = moto;
  }

  traitsOf(id) {
    if (!this.traits.has(id)) this.traits.set(id, {});
    return this.traits.get(id);
  }

  /** moto keeps a terminated instance's first interface, which EC2 deletes. */
  async #lifelikeInterfaces(scope, items) {
    const wentWithInstance = (xml) =>
      textOf(xml, 'deviceIndex') === '0' && this.traits.get(textOf(xml, 'instanceId'))?.terminated;
    const existing = items.filter((xml) => !wentWithInstance(xml));
    if (existing.every((xml) => textOf(xml, 'instanceId'))) return existing;
    const gateways = await this.moto.query(scope, 'ec2', 'DescribeNatGateways');
    return existing.map((xml) =>
      gateways.includes(`>${textOf(xml, 'networkInterfaceId')}<`) ? ofNatGateway(xml) : xml,
    );
  }

  /** Everything that a Describe call could return in an account and region, as `{ id, tags, fields, xml }`. */
  async list(scope, action) {
    const { list, idParam, fields } = LISTINGS[action];
    let items = itemsOf(await this.moto.query(scope, 'ec2', action), list);
    if (action === 'DescribeInstances') {
      items = items
        .flatMap((reservation) => itemsOf(reservation, 'instancesSet'))
        .map((xml) => [xml, this.traits.get(textOf(xml, 'instanceId'))])
        .filter(([, traits]) => !traits?.forgotten)
        .map(([xml, traits]) => lifelike(xml, traits));
    }
    if (action === 'DescribeNetworkInterfaces') items = await this.#lifelikeInterfaces(scope, items);
    return items.map((xml) => {
      const own = xml.replace(NESTED, '');
      return {
        id: textOf(own, idParam[0].toLowerCase() + idParam.slice(1)),
        tags: tagsOf(xml),
        fields: Object.fromEntries(
          Object.entries(fields).map(([filter, element]) => [
            filter,
            typeof element === 'function' ? element(xml) : textOf(own, element),
          ]),
        ),
        xml,
      };
    });
  }
}
