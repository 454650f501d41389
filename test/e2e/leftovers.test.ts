import assert from 'node:assert/strict';
import { controllerTags, karpenterTags, ownedBy, serviceTags } from '../support/e2e/aws/fixtures.ts';
import {
  assertGone,
  assertKept,
  assertNoAwsWrite,
  assertReaped,
  deletedCluster,
  PROD,
  runningCluster,
  seeThenDelete,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const ALL_KINDS =
  '--resources instances,load-balancers,target-groups,network-interfaces,security-groups,launch-templates';

/** What a cluster's Services leave behind, each in use by a balancer. */
async function serviceLeftovers(infraID) {
  const tags = serviceTags(infraID);
  const securityGroup = await aws.securityGroup(`k8s-elb-${infraID}`, ownedBy(infraID));
  const targetGroup = await aws.targetGroup(tags);
  return [
    await aws.loadBalancer('classic', tags, { securityGroup }),
    await aws.loadBalancer('network', tags, { targetGroup }),
    await aws.loadBalancer('application', tags),
    targetGroup,
    securityGroup,
  ];
}

/** What the AWS Load Balancer Controller leaves of an Ingress. None of it has the `owned` tag. */
async function ingressLeftovers(infraID, more) {
  const tags = { ...controllerTags(infraID), ...more };
  const securityGroup = await aws.securityGroup(`k8s-shop-web-${infraID}`, tags);
  const targetGroup = await aws.targetGroup(tags);
  return [await aws.loadBalancer('application', tags, { securityGroup, targetGroup }), targetGroup, securityGroup];
}

const karpenterLeftovers = async (infraID, tags) => [
  await aws.networkInterface({ ...karpenterTags(infraID), ...tags }),
  await aws.launchTemplate({ ...karpenterTags(infraID), ...tags }),
];

const stepOf = async (kind) => (await kube.record(PROD)).status.steps.find((step) => step.kind === kind).state;

describe('leftovers', () => {
  useWorld();

  it("deletes every kind in dependency order, with an audit line each, and none of a live cluster's", async () => {
    const cluster = await deletedCluster();
    const ids = [...cluster.ids, ...(await serviceLeftovers(PROD)), ...(await karpenterLeftovers(PROD))];
    const { infraID } = await runningCluster(`${PROD}2`, { name: 'live' });
    const live = [...(await serviceLeftovers(infraID)), ...(await karpenterLeftovers(infraID))];

    assert.deepEqual((await reaper.dryRun(`--grace-period 0 ${ALL_KINDS}`)).ids('would-delete'), ids.toSorted());
    await reaper.reap(ALL_KINDS);
    assertNoAwsWrite();

    const { audit } = await reaper.reapNow(ALL_KINDS);
    await assertGone(ids);
    await assertKept(live);
    assert.deepEqual(audit.map(({ id }) => id).sort(), ids.toSorted());
    assert.deepEqual(
      aws.proxy.writes().map(({ action }) => action),
      [
        'TerminateInstances',
        ...Array(3).fill('DeleteLoadBalancer'),
        'DeleteTargetGroup',
        'DeleteNetworkInterface',
        'DeleteSecurityGroup',
        'DeleteLaunchTemplate',
      ],
    );
    // The Tagging API still lists all of them.
    assert.equal((await reaper.reapNow(ALL_KINDS)).verdict(PROD), 'clean');
  });

  it("reports the Load Balancer Controller's, deletes them under the same kinds, and keeps everyone else's", async () => {
    await deletedCluster(PROD, { nodes: 0 });
    const ids = await ingressLeftovers(PROD);
    const { infraID } = await runningCluster(`${PROD}2`, { name: 'live' });
    const others = [
      ...(await ingressLeftovers(infraID)),
      ...(await ingressLeftovers('stranger-z1')),
      await aws.loadBalancer('network', { ...controllerTags(PROD), [`kubernetes.io/cluster/${PROD}`]: 'shared' }),
      await aws.securityGroup('made-by-hand', controllerTags(PROD)),
    ];
    assert.deepEqual((await reaper.reapNow()).ids('kept'), ids.toSorted());
    assertNoAwsWrite();

    const tagged = [
      await aws.targetGroup({ ...controllerTags(PROD), 'karpenter-reaper.io/keep': 'yes' }),
      await aws.loadBalancer('network', { ...controllerTags(PROD), ...ownedBy(infraID) }),
    ];
    assert.deepEqual((await reaper.reapNow(ALL_KINDS)).ids('deleted'), ids.toSorted());
    await assertGone(ids);
    await assertKept([...others, ...tagged]);
  });

  it('keeps what only looks like a leftover, and still ends clean', async () => {
    const cluster = await deletedCluster();
    const [machine] = await aws.plainInstances(ownedBy(PROD));
    const volumes = [
      await aws.volume({ ...ownedBy(PROD), CSIVolumeName: 'pvc-1', 'ebs.csi.aws.com/cluster': 'true' }),
      await aws.volume(karpenterTags(PROD)),
    ];
    const others = [
      await aws.securityGroup(`${PROD}-bastion-sg`, ownedBy(PROD)),
      await aws.loadBalancer('classic', ownedBy(PROD)),
      await aws.loadBalancer('network', ownedBy(PROD)),
      await aws.loadBalancer('network', { ...serviceTags(PROD), [`kubernetes.io/cluster/${PROD}`]: 'shared' }),
      await aws.targetGroup(ownedBy(PROD)),
      await aws.networkInterface(karpenterTags(PROD), { attachedTo: machine }),
      await aws.networkInterface(ownedBy(PROD)),
      await aws.launchTemplate(ownedBy(PROD)),
    ];
    assert.deepEqual((await assertReaped(cluster, ALL_KINDS)).ids('kept'), volumes.toSorted());
    assert.equal((await reaper.reapNow(ALL_KINDS)).verdict(PROD), 'clean');
    assert.deepEqual(
      aws.proxy.writes().map(({ action }) => action),
      ['TerminateInstances'],
    );
    await assertKept([...volumes, ...others]);
  });

  it("sweeps a cluster with no instance left, and by default keeps its Services' resources", async () => {
    await deletedCluster(PROD, { nodes: 0 });
    const [swept, kept] = [await karpenterLeftovers(PROD), await serviceLeftovers(PROD)];
    assert.deepEqual((await reaper.reapNow()).ids('kept'), kept.toSorted());
    await assertGone(swept);
    await assertKept(kept);
    assert.equal((await reaper.reapNow()).verdict(PROD), 'clean');
  });

  it('keeps those of a held or an unclaimed cluster, and those with a keep tag', async () => {
    await seeThenDelete([
      await kube.hostedCluster(PROD),
      await kube.hostedCluster('paused-b4n8s', { pausedUntil: 'true' }),
    ]);
    const kept = [
      ...(await karpenterLeftovers('paused-b4n8s')),
      ...(await karpenterLeftovers('stranger-z1')),
      ...(await karpenterLeftovers(PROD, { 'karpenter-reaper.io/keep': 'yes' })),
      await aws.loadBalancer('classic', { ...serviceTags(PROD), 'hypershift.openshift.io/do-not-delete': 'true' }),
    ];
    const result = await reaper.reapNow(ALL_KINDS);
    const verdicts = ['paused-b4n8s', 'stranger-z1', PROD].map((infraID) => result.verdict(infraID));
    assert.deepEqual(verdicts, ['held: paused', 'unclaimed', 'held: keep-tag']);
    await assertKept(kept);
  });

  it('defers what is still in use, goes on with the rest, and carries on in the next pass', async () => {
    await deletedCluster(PROD, { nodes: 0 });
    const group = await aws.securityGroup('k8s-elb-a1', ownedBy(PROD));
    const workers = await aws.securityGroup(`${PROD}-bastion-sg`, ownedBy(PROD), { admits: group });
    const template = await aws.launchTemplate(karpenterTags(PROD));
    const first = await reaper.reapNow(ALL_KINDS);
    assert.deepEqual([first.action(group), first.action(template)], ['deferred', 'deleted']);
    assert.equal(await stepOf('security-groups'), 'deferred');
    await assertKept([group, workers]);

    await aws.query('ec2', 'DeleteSecurityGroup', { GroupId: workers });
    await reaper.reapNow(ALL_KINDS);
    await assertGone([group]);
  });

  it('takes "not found" for success, and a refusal for a failure that stops nothing else', async () => {
    await deletedCluster(PROD, { nodes: 0 });
    const [networkInterface, LaunchTemplateId] = await karpenterLeftovers(PROD);
    aws.proxy.fail({ action: 'DeleteNetworkInterface' }, 'denied');
    aws.proxy.before({ action: 'DeleteLaunchTemplate' }, () =>
      aws.query('ec2', 'DeleteLaunchTemplate', { LaunchTemplateId }),
    );
    const result = await reaper.reapNow([], { status: 1 });
    assert.deepEqual([result.ids('failed'), result.ids('deleted')], [[networkInterface], [LaunchTemplateId]]);
  });
});
