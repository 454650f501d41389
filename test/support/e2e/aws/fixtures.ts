import { pollEvent } from './cloudtrail.ts';
import { LISTINGS } from './inventory.ts';
import { partitionOf } from './scope.ts';
import { itemsOf, tagList, textOf } from './wire.ts';

export const HOUR = 3_600_000;

export const ownedBy = (infraID) => ({ [`kubernetes.io/cluster/${infraID}`]: 'owned' });

/** What Karpenter puts on all that it makes, under HyperShift and EKS alike. */
export const karpenterTags = (infraID) => ({
  ...ownedBy(infraID),
  'eks:eks-cluster-name': infraID,
  'karpenter.sh/nodepool': 'default',
  'karpenter.k8s.aws/ec2nodeclass': 'default',
});

/** What Cluster API puts on the instances of an ordinary NodePool. */
export const machineTags = (infraID) => ({
  ...ownedBy(infraID),
  [`sigs.k8s.io/cluster-api-provider-aws/cluster/${infraID}`]: 'owned',
  'sigs.k8s.io/cluster-api-provider-aws/role': 'node',
});

/** What the AWS Load Balancer Controller puts on an Ingress's balancer, target groups and security group. */
export const controllerTags = (infraID) => ({ 'elbv2.k8s.aws/cluster': infraID, 'ingress.k8s.aws/stack': 'shop/web' });

export const serviceTags = (infraID) => ({ ...ownedBy(infraID), 'kubernetes.io/service-name': 'shop/web' });

const tagged = (ResourceType, tags) => ({ TagSpecification: [{ ResourceType, Tag: tagList(tags) }] });

let serial = 0;

/** Resources in one account and region. Each maker resolves to the ID under which the reaper reports it. */
export class AwsFixtures {
  constructor(proxy, account, region) {
    Object.assign(this, { proxy, account, region });
  }

  query(service, action, params) {
    return this.proxy.moto.query(this, service, action, params);
  }

  /** Karpenter's instances, three hours old. `tags` adds to Karpenter's; the other options are Inventory's traits. */
  instances(infraID, count, { tags, ...options } = {}) {
    return this.plainInstances({ ...karpenterTags(infraID), ...tags }, count, options);
  }

  async instance(infraID, options) {
    return (await this.instances(infraID, 1, options))[0];
  }

  /** The instances of an ordinary NodePool, with the same options. */
  machines(infraID, count, { tags, ...options } = {}) {
    return this.plainInstances({ ...machineTags(infraID), ...tags }, count, options);
  }

  /** CloudTrail shows, at once, that the cluster's Karpenter polled at each of these times. */
  karpenterPolls(infraID, ...times) {
    this.trailEvents(...times.map((at) => pollEvent(infraID, at)));
  }

  trailEvents(...events) {
    this.proxy.trailOf(this).push(...events);
  }

  /** What DescribeRegions says in this account. */
  enableRegions(...regions) {
    this.proxy.enabledRegions.set(this.account, regions);
  }

  /** Instances with just these tags. */
  async plainInstances(
    tags,
    count = 1,
    { zone, subnet, group, type = 'm5.xlarge', stopped, age = 3 * HOUR, ...traits } = {},
  ) {
    const xml = await this.query('ec2', 'RunInstances', {
      ImageId: 'ami-12345678',
      MinCount: count,
      MaxCount: count,
      InstanceType: type,
      SubnetId: subnet,
      SecurityGroupId: group && [group],
      // moto fails on any placement in the GovCloud and China regions.
      Placement: zone && { AvailabilityZone: this.region + zone },
      ...tagged('instance', tags),
    });
    const ids = itemsOf(xml, 'instancesSet').map((item) => textOf(item, 'instanceId'));
    for (const id of ids) this.setTraits(id, { launchedAt: new Date(Date.now() - age), ...traits });
    if (stopped) await this.query('ec2', 'StopInstances', { InstanceId: ids });
    return ids;
  }

  setTraits(id, traits) {
    Object.assign(this.proxy.inventory.traitsOf(id), traits);
  }

  /** Terminates instances behind the reaper's back, or ends their shutting-down. */
  async terminate(...ids) {
    for (const id of ids) this.setTraits(id, { shuttingDown: false, terminated: true });
    await this.query('ec2', 'TerminateInstances', { InstanceId: ids });
  }

  tag(id, tags) {
    return this.query('ec2', 'CreateTags', { ResourceId: [id], Tag: tagList(tags) });
  }

  async launchTemplate(tags) {
    const params = {
      LaunchTemplateName: `karpenter.k8s.aws/${++serial}`,
      LaunchTemplateData: { ImageId: 'ami-12345678' },
    };
    return textOf(
      await this.query('ec2', 'CreateLaunchTemplate', { ...params, ...tagged('launch-template', tags) }),
      'launchTemplateId',
    );
  }

  async #network() {
    const subnets = itemsOf(await this.query('ec2', 'DescribeSubnets'), 'subnetSet').slice(0, 2);
    return { vpc: textOf(subnets[0], 'vpcId'), subnets: subnets.map((subnet) => textOf(subnet, 'subnetId')) };
  }

  async networkInterface(tags, { attachedTo } = {}) {
    const params = { SubnetId: (await this.#network()).subnets[0], ...tagged('network-interface', tags) };
    const id = textOf(await this.query('ec2', 'CreateNetworkInterface', params), 'networkInterfaceId');
    if (attachedTo) {
      await this.query('ec2', 'AttachNetworkInterface', {
        NetworkInterfaceId: id,
        InstanceId: attachedTo,
        DeviceIndex: 1,
      });
    }
    return id;
  }

  async volume(tags, { type = 'gp3', size = 8 } = {}) {
    const params = { AvailabilityZone: `${this.region}a`, Size: size, VolumeType: type, ...tagged('volume', tags) };
    return textOf(await this.query('ec2', 'CreateVolume', params), 'volumeId');
  }

  /** With `admits`, it has a rule that names that other group. */
  async securityGroup(name, tags, { admits } = {}) {
    const params = { GroupName: name, GroupDescription: name, VpcId: (await this.#network()).vpc };
    const id = textOf(
      await this.query('ec2', 'CreateSecurityGroup', { ...params, ...tagged('security-group', tags) }),
      'groupId',
    );
    const IpPermissions = [{ IpProtocol: '-1', Groups: [{ GroupId: admits }] }];
    if (admits) await this.query('ec2', 'AuthorizeSecurityGroupIngress', { GroupId: id, IpPermissions });
    return id;
  }

  /** `type` is classic, network or application. The last two can have a listener that uses `targetGroup`. */
  async loadBalancer(type, tags, { securityGroup, targetGroup } = {}) {
    const name = `balancer-${++serial}`;
    const shared = {
      Subnets: { member: (await this.#network()).subnets },
      SecurityGroups: securityGroup && { member: [securityGroup] },
      Tags: { member: tagList(tags) },
    };
    if (type === 'classic') {
      const Listeners = { member: [{ Protocol: 'TCP', LoadBalancerPort: 80, InstancePort: 30080 }] };
      await this.query('elb', 'CreateLoadBalancer', { LoadBalancerName: name, Listeners, ...shared });
      return this.#classicARN(name);
    }
    const arn = textOf(
      await this.query('elbv2', 'CreateLoadBalancer', { Name: name, Type: type, ...shared }),
      'LoadBalancerArn',
    );
    if (targetGroup) {
      const DefaultActions = { member: [{ Type: 'forward', TargetGroupArn: targetGroup }] };
      const Protocol = type === 'network' ? 'TCP' : 'HTTP';
      await this.query('elbv2', 'CreateListener', { LoadBalancerArn: arn, Protocol, Port: 80, DefaultActions });
    }
    return arn;
  }

  #classicARN(name) {
    return `arn:${partitionOf(this.region)}:elasticloadbalancing:${this.region}:${this.account}:loadbalancer/${name}`;
  }

  async targetGroup(tags) {
    const params = {
      Name: `k8s-targets-${++serial}`,
      Protocol: 'TCP',
      Port: 30080,
      VpcId: (await this.#network()).vpc,
    };
    return textOf(
      await this.query('elbv2', 'CreateTargetGroup', { ...params, Tags: { member: tagList(tags) } }),
      'TargetGroupArn',
    );
  }

  async eksCluster(name) {
    const { account, region } = this;
    const body = JSON.stringify({ name, roleArn: `arn:aws:iam::${account}:role/eks`, resourcesVpcConfig: {} });
    const headers = { 'content-type': 'application/json' };
    const reply = await this.proxy.moto.send({ account, region, service: 'eks', path: '/clusters', headers, body });
    if (reply.status !== 200) throw new Error(`moto refused CreateCluster: ${reply.body}`);
  }

  /** Those of `ids` that still exist, in the same order. An instance exists until it is terminated. */
  async surviving(ids) {
    const existing = [];
    for (const [action, { prefix }] of Object.entries(LISTINGS)) {
      if (!ids.some((id) => id.startsWith(prefix))) continue;
      const all = await this.proxy.inventory.list(this, action);
      existing.push(...all.filter(({ fields }) => fields['instance-state-name'] !== 'terminated').map(({ id }) => id));
    }
    if (ids.some((id) => id.startsWith('arn:')))
      existing.push(...(await this.proxy.moto.tagged(this)).map(([arn]) => arn));
    return ids.filter((id) => existing.includes(id));
  }
}
