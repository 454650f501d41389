import assert from 'node:assert/strict';
import { ManagementCluster } from '../support/e2e/kube/management-cluster.ts';
import { freePort } from '../support/e2e/net.ts';
import { Runner } from '../support/e2e/runner.ts';
import { assertGone, assertKept } from '../support/e2e/scenarios.ts';
import { until } from '../support/e2e/wait.ts';
import { aws, useWorld } from '../support/e2e/world.ts';

describe('an etcd that sends no progress notifications', () => {
  useWorld();
  const kube = new ManagementCluster();
  const reaper = new Runner(kube, aws);
  before(() => kube.start({ notifyEvery: false }));
  beforeEach(() => kube.reset());
  afterEach(() => reaper.reset());
  after(() => kube.stop());

  const running = async (infraID) =>
    Object.assign(await kube.hostedCluster(infraID), { ids: await aws.instances(infraID, 1) });

  it('is restored under serve, which still hears of a pause just before a deletion', async () => {
    const [paused, plain] = [await running('paused-x7k2p'), await running('plain-x7k2p')];
    await reaper.dryRun();
    const backup = await kube.server.backUp();
    for (let n = 0; n < 100; n++) await plain.annotate({ 'grace-period': `${n}h` });

    const flags = `--no-dry-run --grace-period 0 --react --listen 127.0.0.1:${await freePort()}`.split(' ');
    const env = { KUBECONFIG: kube.kubeconfig({ direct: true }) };
    const server = reaper.spawn(['serve', '--schedule', '@every 24h', ...flags], { env });
    const witness = await kube.hostedCluster('witness-x7k2p');
    await until('it watches', async () => {
      await witness.annotate({ 'grace-period': `${Date.now()}s` });
      return kube.record(witness.infraID);
    });
    await kube.server.restore(backup);

    await until('the records are served', () => kube.record(paused.infraID).catch(() => false));
    await paused.pause();
    await paused.remove();
    await plain.remove();
    const statusOf = async ({ infraID }) => (await kube.record(infraID)).status;
    await until('the plain one is clean', async () => (await statusOf(plain)).verdict === 'clean');
    await until('the paused one is held', async () => (await statusOf(paused)).reason === 'paused');
    await assertGone(plain.ids);
    await assertKept(paused.ids);
    assert.match(server.stderr, /the watch on HostedClusters broke/);
  });
});
