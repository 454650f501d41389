/** Deletions that AWS refuses while something uses the resource, and moto does not. */
import { errorReply } from './wire.ts';

export async function deleteSecurityGroup(call, proxy) {
  const [id] = call.ids;
  const users = [
    ...(await proxy.inventory.list(call, 'DescribeSecurityGroups'))
      .filter((group) => group.id !== id)
      .map(({ xml }) => xml),
    ...(await proxy.inventory.list(call, 'DescribeNetworkInterfaces')).map(({ xml }) => xml),
    await proxy.moto.query(call, 'elb', 'DescribeLoadBalancers'),
    await proxy.moto.query(call, 'elbv2', 'DescribeLoadBalancers'),
  ];
  if (!users.some((xml) => xml.includes(`>${id}<`))) return proxy.moto.send(call);
  return errorReply(call, 'DependencyViolation', `resource ${id} has a dependent object`);
}

export async function deleteNetworkInterface(call, proxy) {
  const found = (await proxy.inventory.list(call, 'DescribeNetworkInterfaces')).find(({ id }) => id === call.ids[0]);
  if (found?.fields.status !== 'in-use') return proxy.moto.send(call);
  return errorReply(call, 'InvalidNetworkInterface.InUse', `Interface: [${found.id}] in use.`);
}
