/** What each thing that a cluster left means for its VPC and for a pipeline, and who normally deletes it. */
import { TAG } from '../model/names.ts';
import { isBeingDeleted, isConfirmable, isOfCluster, type Confirmable, type Remnant } from '../model/remains.ts';
import { CONTROLLER_TAG, clusterTag } from '../model/resource.ts';
import { commandLine } from '../model/shell.ts';

export interface Nature {
  /** Null if that is not known. */
  keepsVpc: boolean | null;
  /** `given` is the network that the cluster was given. Only what it `made` is waited for. */
  role: 'made' | 'given' | 'data' | 'other';
  deletedBy: string;
  /** The words after `aws`, for each command that deleting it takes. None if it goes by itself. */
  steps: string[][];
}

const NETWORK_OWNER = 'whoever made the network, such as `hypershift destroy infra aws` or Terraform';
const CLOUD_CLEAN_UP = "HyperShift's teardown, if hypershift.openshift.io/cleanup-cloud-resources is true";
const KARPENTER = 'Karpenter';
const ITS_MAKER = 'whoever made it';

const made = (keepsVpc: boolean, deletedBy: string, ...steps: string[][]): Nature => ({
  keepsVpc,
  role: 'made',
  deletedBy,
  steps,
});

const given = (keepsVpc: boolean, ...steps: string[][]): Nature => ({
  keepsVpc,
  role: 'given',
  deletedBy: NETWORK_OWNER,
  steps,
});

const WITH_ITS_VPC: Nature = { ...given(false), deletedBy: 'AWS, with the VPC' };

const isKarpenters = ({ tags }: Remnant): boolean => TAG.nodePool in tags;

function ofInstance(instance: Remnant, infraID: string): Nature {
  const isMachine = TAG.machinePrefix + infraID in instance.tags;
  const deletedBy = isKarpenters(instance)
    ? KARPENTER
    : isMachine
      ? "Cluster API, in HyperShift's teardown"
      : ITS_MAKER;
  return made(true, deletedBy, ['ec2', 'terminate-instances', '--instance-ids', instance.id]);
}

/** A gateway endpoint is a route to S3 or DynamoDB. Any other has interfaces in the subnets. */
function ofEndpoint({ id, variant }: Remnant): Nature {
  const step = ['ec2', 'delete-vpc-endpoints', '--vpc-endpoint-ids', id];
  if (variant === 'Gateway') return given(true, step);
  return made(true, "HyperShift's teardown, if it leads to a private cluster's control plane", step);
}

const balancerOwner = ({ tags }: Remnant): string =>
  CONTROLLER_TAG in tags ? 'the AWS Load Balancer Controller, with its Ingress or Service' : CLOUD_CLEAN_UP;

function ofBalancer(balancer: Remnant): Nature {
  const { id, name = '' } = balancer;
  const step = /:loadbalancer\/[^/]+$/.test(id)
    ? ['elb', 'delete-load-balancer', '--load-balancer-name', name]
    : ['elbv2', 'delete-load-balancer', '--load-balancer-arn', id];
  return made(true, balancerOwner(balancer), step);
}

function ofInterface(eni: Remnant): Nature {
  const { id, attachedTo, variant, state } = eni;
  // EC2 answers with the first spelling, and documents the second.
  if (variant === 'nat_gateway' || variant === 'natGateway')
    return { ...given(true), deletedBy: 'AWS, with its NAT gateway' };
  if (attachedTo?.startsWith('arn:')) return made(true, 'AWS, some minutes after its load balancer');
  if (state === 'in-use') return made(true, 'AWS, with what it is attached to');
  const step = ['ec2', 'delete-network-interface', '--network-interface-id', id];
  return made(true, isKarpenters(eni) ? 'AWS with its instance, but this one was detached' : ITS_MAKER, step);
}

function ofGroup(group: Remnant, infraID: string): Nature {
  const { id, name = '', isVpcDefault } = group;
  if (isVpcDefault) return WITH_ITS_VPC;
  const deletedBy = name.startsWith(`${infraID}-`)
    ? "HyperShift's teardown, which tries once and often fails; then the reaper if security-groups is on, or `hypershift destroy infra aws`"
    : name.startsWith('k8s-')
      ? balancerOwner(group)
      : ITS_MAKER;
  return made(true, deletedBy, ['ec2', 'delete-security-group', '--group-id', id]);
}

function ofVolume({ id, attachedTo }: Remnant): Nature {
  const nature = attachedTo
    ? made(false, 'AWS with its instance, unless it is set to be retained')
    : made(false, `${CLOUD_CLEAN_UP}, unless it was retained on purpose`, ['ec2', 'delete-volume', '--volume-id', id]);
  return { ...nature, role: 'data' };
}

/** One that is in use goes with its gateway, balancer or instance, and that decides whether it is waited for. */
function ofAddress({ id, attachedTo }: Remnant): Nature {
  const step = ['ec2', 'release-address', '--allocation-id', id];
  return attachedTo ? given(true, step) : made(false, ITS_MAKER, step);
}

function ofInternetGateway({ id, vpc, state }: Remnant): Nature {
  const named = ['--internet-gateway-id', id];
  const detach = vpc === undefined ? [] : [['ec2', 'detach-internet-gateway', ...named, '--vpc-id', vpc]];
  return given(state !== 'detached', ...detach, ['ec2', 'delete-internet-gateway', ...named]);
}

function ofVpnGateway({ id, vpc }: Remnant): Nature {
  const named = ['--vpn-gateway-id', id];
  // It may serve another VPC next, so an attached one is only detached.
  if (vpc !== undefined) return given(true, ['ec2', 'detach-vpn-gateway', ...named, '--vpc-id', vpc]);
  return given(false, ['ec2', 'delete-vpn-gateway', ...named]);
}

const NATURES: Record<Confirmable, (remnant: Remnant, infraID: string) => Nature> = {
  instance: ofInstance,
  'vpc-endpoint': ofEndpoint,
  // It keeps its balancer, which keeps the VPC.
  'endpoint-service': ({ id }) =>
    made(true, ITS_MAKER, ['ec2', 'delete-vpc-endpoint-service-configurations', '--service-ids', id]),
  'load-balancer': ofBalancer,
  'target-group': (group) =>
    made(false, balancerOwner(group), ['elbv2', 'delete-target-group', '--target-group-arn', group.id]),
  'network-interface': ofInterface,
  'security-group': ofGroup,
  'launch-template': (template) =>
    made(false, isKarpenters(template) ? KARPENTER : ITS_MAKER, [
      'ec2',
      'delete-launch-template',
      '--launch-template-id',
      template.id,
    ]),
  volume: ofVolume,
  snapshot: ({ id }) => ({ ...made(false, ITS_MAKER, ['ec2', 'delete-snapshot', '--snapshot-id', id]), role: 'data' }),
  'nat-gateway': ({ id }) => given(true, ['ec2', 'delete-nat-gateway', '--nat-gateway-id', id]),
  address: ofAddress,
  'internet-gateway': ofInternetGateway,
  'vpn-gateway': ofVpnGateway,
  subnet: ({ id }) => given(true, ['ec2', 'delete-subnet', '--subnet-id', id]),
  'route-table': ({ id, isVpcDefault }) =>
    isVpcDefault ? WITH_ITS_VPC : given(true, ['ec2', 'delete-route-table', '--route-table-id', id]),
  'network-acl': ({ id, isVpcDefault }) =>
    isVpcDefault ? WITH_ITS_VPC : given(true, ['ec2', 'delete-network-acl', '--network-acl-id', id]),
  vpc: ({ id }) => given(false, ['ec2', 'delete-vpc', '--vpc-id', id]),
  'dhcp-options': ({ id }) => given(false, ['ec2', 'delete-dhcp-options', '--dhcp-options-id', id]),
};

/** Of the types that nothing confirms, those that a HyperShift cluster usually has. None is in a VPC. */
const OTHERS: [type: RegExp, deletedBy: string][] = [
  [/^ec2:(fleet|spot-instances-request)$/, 'AWS, some time after its instances: it only records a launch'],
  [/^(elasticloadbalancing:listener(-rule)?|ec2:security-group-rule)$/, 'AWS, with what it is a part of'],
  [/^(s3|route53:hostedzone)$/, '`hypershift destroy infra aws`, or whoever made it'],
  [/^iam:/, '`hypershift destroy iam aws`, or whoever made it'],
];

export function natureOf(remnant: Remnant, infraID: string): Nature {
  const { type, tags } = remnant;
  if (!isConfirmable(type)) {
    const deletedBy = OTHERS.find(([pattern]) => pattern.test(type))?.[1];
    return { keepsVpc: deletedBy ? false : null, role: 'other', deletedBy: deletedBy ?? ITS_MAKER, steps: [] };
  }
  const nature = NATURES[type](remnant, infraID);
  if (tags[clusterTag(infraID)] === 'shared')
    return { ...nature, role: 'given', deletedBy: 'its owner: the cluster only shared it', steps: [] };
  if (isBeingDeleted(remnant)) return { ...nature, deletedBy: 'AWS, which is deleting it now', steps: [] };
  if (isOfCluster(remnant, infraID) || nature.steps.length === 0) return nature;
  return { ...nature, deletedBy: `${ITS_MAKER}: it is in the cluster's VPC, without the cluster's tags`, steps: [] };
}

export const awsCommand = (steps: string[][], region: string): string =>
  steps.map((words) => commandLine('aws', ...words, '--region', region)).join(' && ');
