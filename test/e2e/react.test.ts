import assert from 'node:assert/strict';
import { HyperShift } from '../support/e2e/kube/hypershift.ts';
import { freePort } from '../support/e2e/net.ts';
import { assertGone, assertKept, PROD, runningCluster } from '../support/e2e/scenarios.ts';
import { until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const GATE = 'karpenter-reaper.io/teardown';

describe('serve --schedule --react', () => {
  useWorld();

  /** No scheduled pass comes while a test runs. */
  async function serve(...flags) {
    const listen = `127.0.0.1:${await freePort()}`;
    const server = reaper.spawn([
      'serve',
      '--schedule',
      '@every 24h',
      '--listen',
      listen,
      '--no-dry-run',
      '--finalizer',
      ...flags,
    ]);
    await until('it watches', () => kube.proxy.seen({ verb: 'watch', status: 200 }).length > 0);
    return server;
  }
  const hostedClusters = () => kube.list('hostedclusters');
  const isGated = async (infraID) =>
    (await hostedClusters()).some(
      ({ spec, metadata }) => spec.infraID === infraID && metadata.finalizers?.includes(GATE),
    );

  it('sees a leaking teardown through between two passes, and leaves a paused cluster its workers', async () => {
    const server = await serve('--react');
    const shift = await HyperShift.start(kube, aws, PROD, { version: '4.22', nodes: 2 });
    const paused = await runningCluster('moved-b4n8s', { pausedUntil: 'true' });
    await until('both are gated', async () => (await isGated(PROD)) && (await isGated('moved-b4n8s')));

    await shift.cluster.setDeployment('kube-apiserver', 'down');
    await shift.cluster.startDeleting();
    await shift.settle();
    await paused.remove();
    await until('the leaking cluster is gone', async () => !(await isGated(PROD)));
    await assertGone(shift.launched);
    await until('the paused one is held', async () => (await kube.record('moved-b4n8s')).status.reason === 'paused');
    await assertKept(paused.ids);
    assert.deepEqual(aws.proxy.seen({ action: 'GetTagKeys' }), []);
    server.kill('SIGTERM');
    assert.equal((await server.done()).status, 0);
  });

  it('only records a new cluster without --react', async () => {
    await serve();
    await runningCluster();
    await until('it is recorded', () => kube.record(PROD));
    const passes = kube.proxy.seen({ resource: 'leases', name: 'karpenter-reaper' });
    assert.deepEqual([await isGated(PROD), passes], [false, []]);
  });

  it('needs a schedule', async () => {
    assert.match((await reaper.run('serve --react', { status: 2 })).stderr, /--react needs --schedule/);
  });
});
