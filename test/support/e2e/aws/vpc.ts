/** A cluster's own VPC, and the deletions in it that AWS refuses and moto does not. */
import { AwsError } from './errors.ts';
import { partitionOf } from './scope.ts';
import { tagList, textOf } from './wire.ts';

const isThere = ({ fields }) => fields.state !== 'deleted';

/** What `action` lists and has `id` anywhere in its description. */
const naming = async (call, proxy, action, id) =>
  (await proxy.inventory.list(call, action)).filter((one) => isThere(one) && one.xml.includes(`>${id}<`));

async function refuseFor(users, id, call, proxy) {
  if (users.flat().length === 0) return proxy.moto.send(call);
  throw new AwsError('DependencyViolation', `The resource '${id}' has dependencies and cannot be deleted.`);
}

/** moto itself refuses while there is a subnet, or a route table but the main one. */
export async function deleteVpc(call, proxy) {
  const id = call.params.VpcId;
  const inIt = (things) => naming(call, proxy, `Describe${things}`, id);
  const groups = (await inIt('SecurityGroups')).filter(({ fields }) => fields['group-name'] !== 'default');
  const others = await Promise.all(['NetworkInterfaces', 'VpcEndpoints', 'NatGateways', 'InternetGateways'].map(inIt));
  return refuseFor([groups, ...others], id, call, proxy);
}

export async function deleteSubnet(call, proxy) {
  const id = call.params.SubnetId;
  const inIt = (things) => naming(call, proxy, `Describe${things}`, id);
  return refuseFor(await Promise.all(['NetworkInterfaces', 'VpcEndpoints', 'NatGateways'].map(inIt)), id, call, proxy);
}

/** moto leaves the gateway's interface behind. */
export async function deleteNatGateway(call, proxy) {
  const [gateway] = await naming(call, proxy, 'DescribeNatGateways', call.params.NatGatewayId);
  const NetworkInterfaceId = gateway && textOf(gateway.xml, 'networkInterfaceId');
  const reply = await proxy.moto.send(call);
  if (NetworkInterfaceId) await proxy.moto.query(call, 'ec2', 'DeleteNetworkInterface', { NetworkInterfaceId });
  return reply;
}

export async function deleteLoadBalancer(call, proxy) {
  const arn = call.params.LoadBalancerArn;
  if ((await naming(call, proxy, 'DescribeVpcEndpointServiceConfigurations', arn)).length === 0)
    return proxy.moto.send(call);
  throw new AwsError('ResourceInUse', `Load balancer '${arn}' is currently associated with another service`);
}

/** The network that `hypershift create infra aws` makes, cut down to one zone. All of it has `tags`. */
export class Vpc {
  constructor(aws, tags) {
    Object.assign(this, { aws, tags });
  }

  static async create(aws, tags) {
    const it = new Vpc(aws, tags);
    const VpcId = (it.id = await it.#make('CreateVpc', 'vpc', 'vpcId', { CidrBlock: '10.0.0.0/16' }));
    it.subnet = await it.#make('CreateSubnet', 'subnet', 'subnetId', { VpcId, CidrBlock: '10.0.0.0/20' });
    it.routes = await it.#make('CreateRouteTable', 'route-table', 'routeTableId', { VpcId });
    it.gateway = await it.#make('CreateInternetGateway', 'internet-gateway', 'internetGatewayId');
    await aws.query('ec2', 'AttachInternetGateway', { VpcId, InternetGatewayId: it.gateway });
    it.address = await it.#make('AllocateAddress', 'elastic-ip', 'allocationId', { Domain: 'vpc' });
    const nat = { SubnetId: it.subnet, AllocationId: it.address };
    it.nat = await it.#make('CreateNatGateway', 'natgateway', 'natGatewayId', nat);
    it.s3 = await it.endpoint('s3', 'Gateway');
    return it;
  }

  get ids() {
    return [this.id, this.subnet, this.routes, this.gateway, this.address, this.nat, this.s3];
  }

  endpoint(service, VpcEndpointType = 'Interface') {
    return this.#make('CreateVpcEndpoint', 'vpc-endpoint', 'vpcEndpointId', {
      VpcId: this.id,
      ServiceName: `com.amazonaws.${this.aws.region}.${service}`,
      VpcEndpointType,
      SubnetId: VpcEndpointType === 'Interface' ? [this.subnet] : undefined,
    });
  }

  /** With `admits`, it has a rule that names that other group. */
  async securityGroup(GroupName, { admits } = {}) {
    const params = { VpcId: this.id, GroupName, GroupDescription: GroupName };
    const GroupId = await this.#make('CreateSecurityGroup', 'security-group', 'groupId', params);
    const IpPermissions = [{ IpProtocol: '-1', Groups: [{ GroupId: admits }] }];
    if (admits) await this.aws.query('ec2', 'AuthorizeSecurityGroupIngress', { GroupId, IpPermissions });
    return GroupId;
  }

  /** For making things in it with other tags. */
  withTags(tags) {
    return Object.assign(new Vpc(this.aws, tags), { id: this.id, subnet: this.subnet });
  }

  networkInterface() {
    return this.#make('CreateNetworkInterface', 'network-interface', 'networkInterfaceId', { SubnetId: this.subnet });
  }

  /** As ELB makes one: with no tags. */
  async interfaceOf(balancer) {
    const params = { SubnetId: this.subnet, Description: `ELB ${balancer.split(':loadbalancer/')[1]}` };
    return textOf(await this.aws.query('ec2', 'CreateNetworkInterface', params), 'networkInterfaceId');
  }

  /** Sends one EC2 call through the proxy, as a pipeline would, and gives the code of AWS's refusal if there is one. */
  async send(Action, params) {
    const body = new URLSearchParams({ Action, Version: '2016-11-15', ...params });
    const authorization = `AWS4-HMAC-SHA256 Credential=testing/20260101/${this.aws.region}/ec2/aws4_request`;
    const reply = await fetch(this.aws.proxy.url, { method: 'POST', body, headers: { authorization } });
    const text = await reply.text();
    return reply.ok ? undefined : textOf(text, 'Code');
  }

  /** Deletes what `create` made, and gives the refusals. It can be run again. */
  async destroy() {
    this.steps ??= [
      ['DeleteVpcEndpoints', { 'VpcEndpointId.1': this.s3 }],
      ['DeleteNatGateway', { NatGatewayId: this.nat }],
      ['DetachInternetGateway', { InternetGatewayId: this.gateway, VpcId: this.id }],
      ['DeleteInternetGateway', { InternetGatewayId: this.gateway }],
      ['DeleteRouteTable', { RouteTableId: this.routes }],
      ['DeleteSubnet', { SubnetId: this.subnet }],
      ['DeleteVpc', { VpcId: this.id }],
    ];
    const refusals = [];
    for (const step of this.steps.splice(0)) {
      const code = await this.send(...step);
      if (!code) continue;
      refusals.push(`${step[0]}: ${code}`);
      this.steps.push(step);
    }
    return refusals;
  }

  /** moto's Tagging API lacks some of these types, so the proxy's is told of each. */
  async #make(action, type, idElement, params) {
    const { aws, tags } = this;
    const TagSpecification = Object.keys(tags).length > 0 ? [{ ResourceType: type, Tag: tagList(tags) }] : undefined;
    const id = textOf(await aws.query('ec2', action, { ...params, TagSpecification }), idElement);
    const key = `${aws.account}/${aws.region}`;
    const arn = `arn:${partitionOf(aws.region)}:ec2:${aws.region}:${aws.account}:${type}/${id}`;
    aws.proxy.listed.set(key, new Map(aws.proxy.listed.get(key)).set(arn, tags));
    return id;
  }
}
