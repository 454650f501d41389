/** Images and launches, as far as `selftest` needs them. */
import { AwsError } from './errors.ts';
import { filtersOf, passing } from './filters.ts';
import { ec2Reply, listOf, textOf } from './wire.ts';

const linux = (date, architecture) => ({
  name: `al2023-ami-minimal-2023.9.${date.replaceAll('-', '')}.0-kernel-6.1-${architecture}`,
  creationDate: `${date}T00:00:00.000Z`,
  imageOwnerAlias: 'amazon',
  architecture,
});

export const IMAGES = {
  old: { imageId: 'ami-00000001', ...linux('2026-01-05', 'x86_64') },
  newest: { imageId: 'ami-00000002', ...linux('2026-06-05', 'x86_64') },
  arm: { imageId: 'ami-00000003', ...linux('2026-07-05', 'arm64') },
  lookalike: { imageId: 'ami-00000004', ...linux('2026-08-05', 'x86_64'), imageOwnerAlias: '' },
  windows: { imageId: 'ami-00000005', name: 'Windows_Server-2025', architecture: 'x86_64', platform: 'windows' },
};

const DISK = '<item><deviceName>/dev/xvda</deviceName><ebs><volumeSize>2</volumeSize></ebs></item>';

export function describeImages(call) {
  const isAsked = (name, value) => listOf(call.params, name).every((one) => one === value);
  const passes = passing(filtersOf(call.params), { name: ({ name }) => name });
  const found = Object.values(IMAGES).filter(
    (image) => isAsked('ImageId', image.imageId) && isAsked('Owner', image.imageOwnerAlias) && passes(image),
  );
  if (found.length === 0 && call.params['ImageId.1'])
    throw new AwsError('InvalidAMIID.NotFound', `The image id '[${call.params['ImageId.1']}]' does not exist`);
  const fieldsOf = (image) => Object.entries(image).map(([name, value]) => `<${name}>${value}</${name}>`);
  const items = found.map(
    (image) => `<item>${fieldsOf(image).join('')}<blockDeviceMapping>${DISK}</blockDeviceMapping></item>`,
  );
  return ec2Reply(call, `<imagesSet>${items.join('')}</imagesSet>`);
}

/** The architecture and vCPUs of some instance types. */
const TYPES = {
  't2.micro': ['x86_64', 1],
  't3.nano': ['x86_64', 2],
  't3.micro': ['x86_64', 2],
  't4g.micro': ['arm64', 2],
  'm5.large': ['x86_64', 2],
  'm5.xlarge': ['x86_64', 4],
};
const FREE_PLAN_TYPES = ['t3.micro', 't4g.micro'];

/** How an account limits launches. Tests change `proxy.launchLimits`. */
export const noLaunchLimits = () => ({
  /** What every zone offers. */
  offeredTypes: Object.keys(TYPES),
  isFreePlan: false,
  vcpuQuota: Infinity,
  /** The account that shares the subnets with this one. */
  subnetOwner: undefined,
});

export function describeInstanceTypeOfferings(call, { launchLimits }) {
  const { params, region } = call;
  const zones = [...'abcdef'].map((letter) => region + letter);
  const locations = params.LocationType === 'availability-zone' ? zones : [region];
  const passes = passing(filtersOf(params), { location: (one) => one.location, 'instance-type': (one) => one.type });
  const items = locations
    .flatMap((location) => launchLimits.offeredTypes.map((type) => ({ location, type })))
    .filter(passes)
    .map(({ location, type }) => `<item><instanceType>${type}</instanceType><location>${location}</location></item>`);
  return ec2Reply(call, `<instanceTypeOfferingSet>${items.join('')}</instanceTypeOfferingSet>`);
}

export function describeInstanceTypes(call) {
  const items = listOf(call.params, 'InstanceType').map((type) => {
    if (!TYPES[type]) throw new AwsError('InvalidInstanceType', `These instance types do not exist: [${type}]`);
    const architectures = `<supportedArchitectures><item>${TYPES[type][0]}</item></supportedArchitectures>`;
    return `<item><instanceType>${type}</instanceType><processorInfo>${architectures}</processorInfo></item>`;
  });
  return ec2Reply(call, `<instanceTypeSet>${items.join('')}</instanceTypeSet>`);
}

/** A shared subnet is listed with the account that owns it. */
export async function describeSubnets(call, { moto, launchLimits: { subnetOwner } }) {
  const reply = await moto.send(call);
  return subnetOwner ? { ...reply, body: `${reply.body}`.replace(/<ownerId>\d*/g, `<ownerId>${subnetOwner}`) } : reply;
}

/** A dry run makes none of these checks, since AWS promises only that it checks permissions. */
function checkLaunch(params, { offeredTypes, isFreePlan, vcpuQuota, subnetOwner }, instances) {
  const type = params.InstanceType;
  if (subnetOwner && !params['NetworkInterface.1.SecurityGroupId.1'])
    throw new AwsError('InvalidGroup.NotFound', "A participant cannot use the VPC's default security group");
  if (!offeredTypes.includes(type)) throw new AwsError('Unsupported', `${type} is not supported in this zone`);
  if (isFreePlan && !FREE_PLAN_TYPES.includes(type))
    throw new AwsError('InvalidParameterCombination', 'The specified instance type is not eligible for Free Tier.');
  if (params['CreditSpecification.CpuCredits'] && !/^t\d/.test(type))
    throw new AwsError('InstanceCreditSpecification.NotSupported', `${type} has no CPU credits`);
  const inUse = instances
    .filter(({ fields }) => !['stopped', 'terminated'].includes(fields['instance-state-name']))
    .map(({ xml }) => TYPES[textOf(xml, 'instanceType')]?.[1] ?? 0);
  if (inUse.reduce((sum, vcpus) => sum + vcpus, TYPES[type][1]) > vcpuQuota)
    throw new AwsError('VcpuLimitExceeded', `The request needs more than your limit of ${vcpuQuota} vCPUs`);
}

/** EC2 launches once for a client token, and takes a disk's size from the image. moto does neither. */
export async function runInstances(call, { inventory, moto, launchLimits }) {
  const all = await inventory.list(call, 'DescribeInstances');
  const earlier = all.find(({ fields }) => fields['client-token'] === call.params.ClientToken);
  if (earlier) return ec2Reply(call, `<instancesSet>${earlier.xml}</instancesSet>`);
  checkLaunch(call.params, launchLimits, all);
  const params = Object.entries(call.params).filter(([name]) => !name.startsWith('BlockDeviceMapping.'));
  return moto.send({ ...call, body: new URLSearchParams(params).toString() });
}
