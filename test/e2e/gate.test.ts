import assert from 'node:assert/strict';
import { HYPERSHIFT_FINALIZER } from '../support/e2e/kube/manifests.ts';
import { PROD, runningCluster } from '../support/e2e/scenarios.ts';
import { sleepPast, until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const GATE = 'karpenter-reaper.io/teardown';
const PATCH = { verb: 'patch', resource: 'hostedclusters' };

async function gatedCluster(infraID, options) {
  const cluster = await runningCluster(infraID, options);
  await reaper.reap('--finalizer');
  assert.deepEqual(await cluster.finalizers(), [HYPERSHIFT_FINALIZER, GATE]);
  return cluster;
}

async function deletingCluster(options) {
  const cluster = await gatedCluster(PROD, options);
  cluster.deletedAt = Date.parse(await cluster.startDeleting());
  return cluster;
}

const assertShut = async (cluster) => assert.ok((await cluster.finalizers())?.includes(GATE), 'the gate is open');
const assertOpen = async (cluster) => assert.deepEqual(await cluster.finalizers(), [HYPERSHIFT_FINALIZER]);

describe('the teardown gate', () => {
  useWorld();

  it('goes only on live AutoNode clusters, and only in a real run with --finalizer', async () => {
    const cluster = await kube.hostedCluster(PROD);
    const others = [
      await kube.hostedCluster('plain-1', { autoNode: false }),
      await kube.hostedCluster('metal-1', { platform: 'None' }),
      await kube.hostedCluster('deleting-1'),
    ];
    await others[2].startDeleting();
    await reaper.reap();
    await reaper.dryRun('--finalizer');
    assert.deepEqual(kube.proxy.seen(PATCH), []);
    await reaper.reap('--finalizer');
    await assertShut(cluster);
    for (const other of others) await assertOpen(other);
  });

  it('ends the grace period once it is the only finalizer, and lets the cluster go with its instances', async () => {
    const cluster = await deletingCluster({ node: { shutdown: 'lingers' } });
    assert.equal((await reaper.reap('--finalizer')).verdict(PROD), 'waiting');
    await cluster.finishTeardown();
    assert.equal((await reaper.reap('--finalizer')).verdict(PROD), 'due');
    await reaper.reap('--finalizer');
    await assertShut(cluster);
    await aws.terminate(...cluster.ids);
    await reaper.reap('--finalizer');
    assert.equal(await cluster.read(), undefined);
  });

  describe('comes off', () => {
    for (const [title, outage] of Object.entries({
      'AWS down': () => aws.proxy.fail({}, 'unauthenticated'),
      'the ledger unreadable': () => kube.proxy.fail({ resource: 'clusterrecords' }, 403),
      'the control planes unreadable': () => kube.proxy.fail({ resource: 'hostedcontrolplanes' }, 403),
    })) {
      it(`at the timeout, and not before, with ${title}`, async () => {
        const cluster = await deletingCluster();
        outage();
        await reaper.reap('--finalizer', { status: 1 });
        await assertShut(cluster);
        await sleepPast(cluster.deletedAt + 1000);
        await reaper.reap('--finalizer --finalizer-timeout 1s', { status: 1 });
        await assertOpen(cluster);
        assert.ok((await kube.eventReasons('HostedCluster', 'prod')).includes('GateTimedOut'));
      });
    }

    it('at the timeout while AWS hangs for the whole pass', async () => {
      const cluster = await deletingCluster();
      aws.proxy.hang({});
      await sleepPast(cluster.deletedAt + 1000);
      const pass = reaper.spawn('reap --no-dry-run --finalizer --finalizer-timeout 1s --request-timeout 1h');
      await until('the gate opens', async () => !(await cluster.finalizers()).includes(GATE));
      assert.ok(pass.running);
    });

    it('of a live cluster only by release, which needs nothing but HostedClusters', async () => {
      const [live, deleting] = [await gatedCluster('live-m3q9d'), await deletingCluster()];
      await kube.grant('alice', ['list', 'get', 'patch'], ['hostedclusters']);
      const { awsCalls } = await reaper.run('release', { env: { KUBECONFIG: kube.kubeconfig({ user: 'alice' }) } });
      await assertOpen(live);
      await assertOpen(deleting);
      assert.deepEqual(awsCalls, []);
    });
  });

  describe('in a race with another controller', () => {
    it('never drops the finalizer that it adds', async () => {
      const cluster = await kube.hostedCluster(PROD);
      kube.proxy.before(PATCH, () => cluster.addFinalizer('example.com/backup'), { times: 1 });
      await reaper.reap('--finalizer');
      assert.deepEqual(await cluster.finalizers(), [HYPERSHIFT_FINALIZER, 'example.com/backup', GATE]);
    });

    it('never restores the finalizer that it removes', async () => {
      const cluster = await gatedCluster(PROD, { nodes: 0, controlPlane: false });
      await cluster.addFinalizer('example.com/backup');
      await cluster.startDeleting();
      kube.proxy.before(PATCH, () => cluster.removeFinalizer(HYPERSHIFT_FINALIZER), { times: 1 });
      await reaper.reap('--finalizer');
      assert.deepEqual(await cluster.finalizers(), ['example.com/backup']);
    });

    it('does not go on a cluster whose deletion has just begun', async () => {
      const cluster = await kube.hostedCluster(PROD);
      const rule = kube.proxy.before(PATCH, () => cluster.startDeleting(), { times: 1 });
      await reaper.reap('--finalizer');
      assert.equal(rule.hits, 1);
      await assertOpen(cluster);
    });
  });
});
