/** What the list of a cluster's remains reads, beyond what a pass reads anyway. */
export const REMAINS_READS = [
  'Addresses',
  'DhcpOptions',
  'InternetGateways',
  'NatGateways',
  'NetworkAcls',
  'RouteTables',
  'Snapshots',
  'Subnets',
  'VpcEndpointServiceConfigurations',
  'VpcEndpoints',
  'Vpcs',
  'VpnGateways',
].map((things) => `ec2:Describe${things}`);
