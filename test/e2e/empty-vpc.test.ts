import assert from 'node:assert/strict';
import { REMAINS_READS } from '../../src/aws/remains/rights.ts';
import { ownedBy, serviceTags } from '../support/e2e/aws/fixtures.ts';
import { iamAction } from '../support/e2e/aws/iam.ts';
import { Vpc } from '../support/e2e/aws/vpc.ts';
import { textOf } from '../support/e2e/aws/wire.ts';
import { assertGone, deletedCluster, PROD, seenCluster } from '../support/e2e/scenarios.ts';
import { until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const EVERY_KIND =
  '--resources machines,launch-templates,network-interfaces,load-balancers,target-groups,security-groups';
const WAIT = `scan --only ${PROD} --wait --for empty`;
const oneLine = (text) => text.replace(/\s+/g, ' ');

describe('a pipeline that ends in DeleteVpc', () => {
  useWorld();

  it('is told all that keeps the VPC, and waits only for what is going', async () => {
    const vpc = await Vpc.create(aws, ownedBy(PROD));
    const [group, eni, endpoint] = [
      await vpc.withTags({}).securityGroup('GuardDutyManagedSecurityGroup'),
      await vpc.networkInterface(),
      await vpc.endpoint('sts'),
    ];
    const guard = await vpc.withTags({}).endpoint('guardduty-data');
    const workers = await vpc.securityGroup(`${PROD}-default-sg`);
    const ofEndpoints = (await aws.query('ec2', 'DescribeVpcEndpoints')).match(/eni-\w+/g) ?? [];
    const balancer = await aws.loadBalancer('network', serviceTags(PROD));
    const ofBalancer = await vpc.interfaceOf(balancer);
    const volume = await aws.volume(ownedBy(PROD));
    const cluster = await seenCluster();

    await kube.run('kubectl', ['delete', 'hostedcluster', '--namespace=clusters', 'prod', '--wait=false']);
    await cluster.remove();
    const { json } = await reaper.reapNow(`--only ${PROD} --wait ${EVERY_KIND}`);
    await assertGone([...cluster.ids, balancer, workers]);
    const [{ items, complete }] = json.remains;
    const idsOf = (some) => some.map(({ id }) => id).sort();
    assert.deepEqual([json.clusters[0].verdict, complete], ['clean', true]);
    const inTheWay = items.filter((one) => one.inTheWay && !ofEndpoints.includes(one.id));
    assert.deepEqual(idsOf(inTheWay), [group, eni, endpoint, guard, ofBalancer].sort());
    const rest = items.filter((one) => !one.inTheWay && one.deletedBy !== 'AWS, with its NAT gateway');
    assert.deepEqual(idsOf(rest), [...vpc.ids, volume].sort());
    const costOf = (id) => items.find((one) => one.id === id).costPerHour;
    assert.deepEqual([vpc.nat, vpc.address, endpoint, vpc.s3].map(costOf), [0.045, 0.005, 0.01, 0]);

    const late = await reaper.run(`${WAIT} --timeout 1s`, { status: 1 });
    for (const id of [group, eni, endpoint, ofBalancer])
      assert.match(oneLine(late.stderr), new RegExp(`not empty after 1s: in the way: .*${id}`));
    assert.deepEqual(await vpc.destroy(), ['DeleteSubnet: DependencyViolation', 'DeleteVpc: DependencyViolation']);
    await vpc.send('ReleaseAddress', { AllocationId: vpc.address });

    // AWS deletes the balancer's interface in time, and nobody the rest.
    const waiting = reaper.spawn(`${WAIT} --timeout 3m`);
    await until('it has looked twice', () => waiting.stderr.split(`waiting for ${PROD}: in the way`).length > 2);
    for (const id of [eni, ofBalancer]) await vpc.send('DeleteNetworkInterface', { NetworkInterfaceId: id });
    await vpc.send('DeleteVpcEndpoints', { 'VpcEndpointId.1': endpoint });
    const { status, stderr } = await waiting.done();
    assert.equal(status, 1);
    assert.match(oneLine(stderr), new RegExp(`waiting cannot help: nobody is going to delete .*${guard}.*${group}`));

    await vpc.send('DeleteVpcEndpoints', { 'VpcEndpointId.1': guard });
    await vpc.send('DeleteSecurityGroup', { GroupId: group });
    const { stdout } = await reaper.run(`${WAIT} --timeout 1s`);
    assert.match(oneLine(stdout), /It is empty: nothing is in the way/);
    assert.deepEqual(await vpc.destroy(), []);
  });

  it('waits for none of the network that the cluster was given, and fails if it may not list it', async () => {
    await Vpc.create(aws, ownedBy(PROD));
    await deletedCluster(PROD, { nodes: 0 });
    await reaper.run(`${WAIT} --timeout 1s`);

    aws.proxy.fail((call) => REMAINS_READS.includes(iamAction(call)), 'denied');
    const { json } = await reaper.run(`${WAIT} --timeout 3m -o json`, { status: 1 });
    assert.match(json.errors[0].cure, /Attach the policy/);
    assert.match(json.errors.at(-1).message, /waiting cannot help: what is left may not be listed/);
    const { checks } = (await reaper.run('doctor -o json', { status: 1 })).json;
    assert.equal(checks.find(({ name }) => name === 'list what a cluster left').status, 'fail');
  });

  it('is refused a name that nothing knows, and shown the machines and zones of one that only tags know', async () => {
    assert.match((await reaper.run(`${WAIT} --timeout 1s`, { status: 2 })).stderr, /nothing is known of prod-x7k2p/);
    const [machine] = await aws.in({ region: 'eu-west-1' }).machines(PROD, 1);
    const zone = 'arn:aws:route53:::hostedzone/Z1';
    aws.proxy.listed.set(`${aws.account}/us-east-1`, new Map([[zone, ownedBy(PROD)]]));
    const { stdout } = await reaper.run(`explain ${PROD} --region eu-west-1`);
    assert.match(oneLine(stdout), new RegExp(`left of ${PROD} in \\d+/eu-west-1 .*${machine}.*${zone}`));
  });

  it('is told which endpoint service keeps a balancer', async () => {
    const balancer = await aws.loadBalancer('network', serviceTags(PROD));
    const made = await aws.query('ec2', 'CreateVpcEndpointServiceConfiguration', {
      NetworkLoadBalancerArn: [balancer],
    });
    await deletedCluster(PROD, { nodes: 0 });
    await reaper.reapNow(EVERY_KIND);
    const { stdout } = await reaper.run(`explain ${PROD} ${EVERY_KIND} --grace-period 0`);
    assert.match(oneLine(stdout), new RegExp(`ResourceInUse.*held by endpoint service ${textOf(made, 'serviceId')}`));
    assert.doesNotMatch(stdout, /Nothing blocks it/);
  });

  it('is refused a --for that cannot be meant', async () => {
    for (const [flags, cure] of [
      ['--for empty', /--for needs --wait/],
      ['--wait --for 30m', /clean or empty/],
    ])
      assert.match((await reaper.run(`scan --only ${PROD} ${flags}`, { status: 2 })).stderr, cure);
  });
});
