import { AwsError } from '../../test/support/e2e/aws/errors.ts';
import { filtersOf, pageOf, passing } from '../../test/support/e2e/aws/filters.ts';
import { describeSpotPriceHistory } from '../../test/support/e2e/aws/prices.ts';
import { ec2Reply, listOf } from '../../test/support/e2e/aws/wire.ts';
import { instanceXML, stateXML, tagsXML } from './instance-xml.ts';

const LARGEST_PAGE = 1000;
const LARGEST_BATCH = 1000;

const READERS = {
  'instance-id': ({ id }) => id,
  'instance-state-name': ({ state }) => state,
  status: ({ state }) => state,
  'group-name': ({ name }) => name,
};

const brief = (idElement) => (resource) =>
  `<item><${idElement}>${resource.id}</${idElement}><status>${resource.state ?? ''}</status>${tagsXML(resource.tags)}</item>`;

const describe = (kind, listElement, toXML) => (call, region, tally) => {
  const { MaxResults = LARGEST_PAGE, NextToken } = call.params;
  region.buckets.take('describe');
  const size = Math.min(Number(MaxResults), LARGEST_PAGE);
  const filters = filtersOf(call.params);
  const found = region.candidates(kind, filters).filter(passing(filters, READERS));
  const { page: items, next } = pageOf(found, NextToken, size);
  if (kind === 'instances') tally.described += items.length;
  const list = `<${listElement}>${items.map((item) => toXML(item, region)).join('')}</${listElement}>`;
  return ec2Reply(call, next ? `${list}<nextToken>${next}</nextToken>` : list);
};

function terminate(call, region, tally) {
  const ids = new Set(listOf(call.params, 'InstanceId'));
  if (ids.size > LARGEST_BATCH) throw new AwsError('InvalidParameterValue', 'Too many instance IDs');
  region.buckets.take('terminateRequests');
  region.buckets.take('terminatedInstances', ids.size);
  const instances = [...region.kinds.instances.values()].flatMap((all) => all.filter(({ id }) => ids.has(id)));
  if (instances.length < ids.size) throw new AwsError('InvalidInstanceID.NotFound', 'An instance ID does not exist');

  tally.lastTerminatedAt = Date.now();
  const changes = instances.map((instance) => {
    const before = stateXML(instance.state);
    instance.state = region.terminatesAtOnce ? 'terminated' : 'shutting-down';
    tally.terminated.push(instance.id);
    return `<item><instanceId>${instance.id}</instanceId><currentState>${stateXML(instance.state)}</currentState><previousState>${before}</previousState></item>`;
  });
  return ec2Reply(call, `<instancesSet>${changes.join('')}</instancesSet>`);
}

/** The list of what a cluster left asks about these too. The benchmark's clusters have none. */
const NETWORK =
  'Addresses DhcpOptions InternetGateways NatGateways NetworkAcls RouteTables Snapshots Subnets VpcEndpointServiceConfigurations VpcEndpoints Vpcs VpnGateways';
const describeNone = (call, region) => {
  region.buckets.take('describe');
  return ec2Reply(call, '');
};

export const EC2 = {
  ...Object.fromEntries(NETWORK.split(' ').map((things) => [`Describe${things}`, describeNone])),
  DescribeInstances: describe('instances', 'reservationSet', instanceXML),
  DescribeLaunchTemplates: describe('templates', 'launchTemplates', brief('launchTemplateId')),
  DescribeNetworkInterfaces: describe('interfaces', 'networkInterfaceSet', brief('networkInterfaceId')),
  DescribeSecurityGroups: describe('groups', 'securityGroupInfo', brief('groupId')),
  DescribeVolumes: describe('volumes', 'volumeSet', brief('volumeId')),
  DescribeSpotPriceHistory(call, region) {
    region.buckets.take('describe');
    return describeSpotPriceHistory(call);
  },
  TerminateInstances: terminate,
};
