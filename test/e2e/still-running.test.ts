import assert from 'node:assert/strict';
import { controllerTags } from '../support/e2e/aws/fixtures.ts';
import { NAMESPACE } from '../support/e2e/kube/management-cluster.ts';
import {
  PROD,
  assertGone,
  assertKept,
  assertReaped,
  assertSpared,
  deletedCluster,
  minutesPass,
  runningCluster,
  seenCluster,
} from '../support/e2e/scenarios.ts';
import { aws, kube, peer, reaper, useWorld } from '../support/e2e/world.ts';

describe('a running cluster that looks dead', () => {
  useWorld({ peer: true });

  it('is kept from a run in the wrong namespace, which writes nothing, and reaped there after `move`', async () => {
    const { ids } = await deletedCluster();
    kube.proxy.calls.length = 0;
    for (const command of ['reap --no-dry-run --grace-period 0', `adopt ${PROD} --yes`]) {
      const { output } = await reaper.run(`${command} -n clusters`, { status: 2 });
      assert.match(output.replace(/\s+/g, ' '), new RegExp(`Pass --namespace ${NAMESPACE}:`));
    }
    assert.deepEqual(
      kube.proxy.writes().filter(({ path }) => !path.includes('selfsubject')),
      [],
    );

    assert.match((await reaper.run('move Clusters', { status: 2 })).stderr, /not a namespace/);
    assert.equal((await reaper.run('move clusters -o json')).json.moved, 1);
    await reaper.run('reap --no-dry-run --grace-period 0', { status: 2 });
    await assertKept(ids);
    await reaper.reapNow('-n clusters');
    await assertGone(ids);
  });

  it('is held while its control plane runs on under a new infraID', async () => {
    const cluster = await seenCluster();
    const plane = await kube.get('hostedcontrolplanes', cluster.planeWhere);
    await cluster.remove({ keepControlPlane: true });
    await kube.patch('hostedcontrolplanes', cluster.planeWhere, { spec: { infraID: 'prod-n3w1d' } });
    assert.equal((await kube.get('hostedcontrolplanes', cluster.planeWhere)).metadata.uid, plane.metadata.uid);
    await assertSpared(cluster, 'held: control-plane-alive');
    await cluster.removeControlPlane();
    await assertReaped(cluster);
  });

  it("is foreign if a peer's ledger has it, and needs --override if that cannot be read", async () => {
    const ids = await aws.instances(PROD, 1);
    const theirs = await peer.hostedCluster(PROD);
    await reaper.dryRun(['--kubeconfig', peer.adminKubeconfig]);
    await theirs.remove();
    await peer.grant('alice', ['list'], ['hostedclusters']);
    const [open, blind] = [peer.adminKubeconfig, peer.kubeconfig({ user: 'alice' })].map((file) => [
      '--peer-kubeconfig',
      file,
    ]);

    assert.equal((await reaper.reapNow(open)).verdict(PROD), 'foreign: other-management-cluster');
    await reaper.run(['adopt', PROD, '--yes', '--override', ...open], { status: 1 });
    assert.match(
      (await reaper.run(['adopt', PROD, '--yes', ...blind], { status: 1 })).output,
      /peer-ledger-unreadable/,
    );
    await reaper.reapNow(blind);
    await assertKept(ids);
    await reaper.run(['adopt', PROD, '--yes', '--override', ...blind]);
    await reaper.reapNow(blind);
    await assertGone(ids);
  });

  it('is kept while CloudTrail is late, and reaped once that shows our own calls', async () => {
    aws.proxy.isTrailLate = true;
    const cluster = await deletedCluster();
    await reaper.reapNow('--cloudtrail');
    minutesPass(15);
    assert.equal((await reaper.reapNow('--cloudtrail', { status: 1 })).json.errors[0].code, 'trail-late');
    await assertKept(cluster.ids);
    aws.proxy.isTrailLate = false;
    await assertReaped(cluster, '--cloudtrail');
  });

  it("makes doctor warn until CloudTrail shows a live cluster's polls", async () => {
    await runningCluster();
    const status = async () =>
      (await reaper.run('doctor --cloudtrail -o json')).json.checks.find(({ name }) =>
        /Karpenter in CloudTrail/.test(name),
      ).status;
    assert.equal(await status(), 'warn');
    aws.karpenterPolls(PROD, Date.now() - 6 * 60_000);
    assert.equal(await status(), 'ok');
  });

  it("keeps its balancers that have a dead cluster's name, and the dead one's own go", async () => {
    const tags = controllerTags(PROD);
    async function serving(Id) {
      const [targetGroup, securityGroup] = [await aws.targetGroup(tags), await aws.securityGroup(`k8s-${Id}`, tags)];
      const balancer = await aws.loadBalancer('network', tags, { targetGroup, securityGroup });
      await aws.query('elbv2', 'RegisterTargets', { TargetGroupArn: targetGroup, Targets: { member: [{ Id }] } });
      const classic = await aws.loadBalancer('classic', tags);
      const registration = { LoadBalancerName: classic.split('/')[1], Instances: { member: [{ InstanceId: Id }] } };
      await aws.query('elb', 'RegisterInstancesWithLoadBalancer', registration);
      return [balancer, classic, targetGroup, securityGroup];
    }
    const [live, dead] = [await runningCluster('web-a1b2c'), await deletedCluster()];
    const [theirs, own] = [await serving(live.ids[0]), await serving(dead.ids[0])];
    const { json } = await reaper.reapNow(
      `--only ${PROD} --wait --resources load-balancers,target-groups,security-groups`,
    );
    await assertGone(own);
    await assertKept(theirs);
    assert.deepEqual(
      json.clusters[0].resources.map(({ reason }) => reason),
      Array(4).fill('serves-others'),
    );
  });
});
