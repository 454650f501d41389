import assert from 'node:assert/strict';
import {
  assertGone,
  assertReaped,
  assertSpared,
  deletedCluster,
  PROD,
  runningCluster,
  seeThenDelete,
} from '../support/e2e/scenarios.ts';
import { aws, peer, reaper, useWorld } from '../support/e2e/world.ts';

describe("someone else's clusters", () => {
  useWorld({ peer: true });

  it('an EKS cluster is no leak, and cannot be adopted', async () => {
    await aws.eksCluster('shop');
    const shop = { infraID: 'shop', ids: await aws.instances('shop', 2) };
    const result = await assertSpared(shop, 'foreign: eks-cluster', '--fail-on-leaks');
    assert.deepEqual(result.cluster('shop').resources, []);
    await reaper.run('adopt shop --yes --override', { status: 1 });
    await assertSpared(shop, 'foreign: eks-cluster');
  });

  it('an EKS cluster of that name in another region does not', async () => {
    const cluster = await deletedCluster();
    await aws.in({ region: 'eu-west-1' }).eksCluster(PROD);
    await assertReaped(cluster, '--region eu-west-1');
  });

  it('--ignore spares the names that it matches, and ends their proof', async () => {
    const [ignored, other] = [await runningCluster(), await runningCluster('test-b4n8s')];
    await seeThenDelete([ignored, other]);
    await assertSpared(ignored, 'foreign: ignored', '--ignore prod-*');
    await assertGone(other.ids);
    await assertSpared(ignored, 'unclaimed');
  });

  it("a peer's cluster is spared, a cluster that no peer has is not, and the peer is only read", async () => {
    const [moved, dead] = [await runningCluster(), await runningCluster('test-b4n8s')];
    await seeThenDelete([moved, dead]);
    await peer.hostedCluster(PROD);
    await peer.grant('alice', ['list'], ['hostedclusters']);
    await assertSpared(moved, 'foreign: other-management-cluster', [
      '--peer-kubeconfig',
      peer.kubeconfig({ user: 'alice' }),
    ]);
    await assertGone(dead.ids);
    assert.deepEqual(peer.proxy.writes(), []);
  });

  it('a peer that cannot be read makes a cluster unknown', async () => {
    const cluster = await deletedCluster();
    await assertSpared(cluster, 'unknown', ['--peer-kubeconfig', peer.kubeconfig({ user: 'nobody' })], { status: 1 });
  });

  it('a disowned cluster is spared until it is adopted with --override', async () => {
    const cluster = await deletedCluster();
    await reaper.run(`disown ${PROD}`);
    await assertSpared(cluster, 'foreign: disowned');
    await reaper.run(`adopt ${PROD} --yes`, { status: 1 });
    await assertSpared(cluster, 'foreign: disowned');
    await reaper.run(`adopt ${PROD} --yes --override`);
    await assertReaped(cluster);
  });
});
