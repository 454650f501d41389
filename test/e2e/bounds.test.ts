import assert from 'node:assert/strict';
import { freePort } from '../support/e2e/net.ts';
import {
  assertGone,
  assertKept,
  deletedCluster,
  holdBack,
  launchNow,
  minutesPass,
  PROD,
  runningCluster,
  seeThenDelete,
  TERMINATE,
} from '../support/e2e/scenarios.ts';
import { until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const oneLine = (text) => text.replace(/\s+/g, ' ');

describe('--canary', () => {
  useWorld();
  const WAVES = '--no-dry-run --grace-period 0 --canary 10m';
  const left = async ({ ids }) => (await aws.surviving(ids)).length;

  it('costs a cluster that runs on elsewhere one instance, although the pass that took it was killed', async () => {
    const cluster = await deletedCluster(PROD, { nodes: 6 });
    const { reached, release } = holdBack(aws.proxy, TERMINATE, 'after');
    const doomed = reaper.spawn(`reap ${WAVES}`);
    await reached;
    doomed.kill('SIGKILL');
    await doomed.exited;
    release();

    minutesPass(5);
    const { stdout } = await reaper.run(`reap ${WAVES}`);
    assert.match(oneLine(stdout), /next wave in \dm.*Deferred 5 instances \(for a later wave of --canary\)/);
    await launchNow(PROD);
    minutesPass(6);
    assert.equal((await reaper.reapNow('--canary 10m')).verdict(PROD), 'held: launched-after-deletion');
    assert.equal(await left(cluster), 5);
  });

  it('has --wait give up at once when the next wave is too late, and see a dead cluster through in three', async () => {
    const cluster = await deletedCluster(PROD, { nodes: 6 });
    const { output } = await reaper.run(`reap ${WAVES} --only ${PROD} --wait --timeout 5m`, { status: 1 });
    assert.match(oneLine(output), /waves of --canary take 20m.*cannot help.*next wave of --canary is due at/);
    assert.equal(await left(cluster), 5);

    minutesPass(10);
    await reaper.run(`reap --no-dry-run --grace-period 0 --canary 2s --only ${PROD} --wait`);
    await assertGone(cluster.ids);
    const waves = aws.proxy
      .seen(TERMINATE)
      .filter(({ ids }, index, all) => all.findIndex((one) => one.ids.includes(ids[0])) === index);
    assert.deepEqual(
      waves.map(({ ids }) => ids.length),
      [1, 2, 3],
    );
  });

  it('has --react take each wave on time, behind the gate', async () => {
    const cluster = await runningCluster(PROD, { nodes: 3 });
    const listen = `127.0.0.1:${await freePort()}`;
    const flags = `--listen ${listen} --no-dry-run --grace-period 0 --finalizer --react --canary 3s`.split(' ');
    reaper.spawn(['serve', '--schedule', '@every 24h', ...flags]);
    await until('it is gated', async () => (await cluster.read()).metadata.finalizers.length > 1);
    await until('a pass has seen it', async () => (await kube.list('clusterrecords')).length > 0);
    await cluster.startDeleting();
    await cluster.finishTeardown();
    await until('the gate opens', async () => (await cluster.read()) === undefined);
    await assertGone(cluster.ids);
  });
});

describe('with no setting but --no-dry-run', () => {
  useWorld();
  beforeEach(() => reaper.onDefaults());

  it('sees a leak through in three waves, and spares a cluster that was moved without a word', async () => {
    const [dead, moved] = [await runningCluster(PROD, { nodes: 6 }), await runningCluster('moved', { name: 'moved' })];
    for (const name of ['live-1', 'live-2']) await runningCluster(name, { name, nodes: 0 });
    await seeThenDelete([dead, moved]);
    const left = [];
    for (const minutes of [0, 31, 11, 11]) {
      minutesPass(minutes);
      aws.karpenterPolls('moved', aws.proxy.now() - 11 * 60_000);
      await reaper.reap();
      left.push((await aws.surviving(dead.ids)).length);
    }
    assert.deepEqual(left, [6, 5, 3, 0]);
    assert.equal((await reaper.scan()).verdict('moved'), 'held: karpenter-active');
    await assertKept(moved.ids);
  });

  it('names what replaces the setting massDisappearance', async () => {
    for (const [args, env] of [['--mass-disappearance 5'], ['', { KARPENTER_REAPER_MASS_DISAPPEARANCE: '5' }]]) {
      const { output } = await reaper.run(`reap ${args}`, { env, status: 2 });
      assert.match(oneLine(output), /leakLimit \(--leak-limit\), which is on by default, has taken its place/);
    }
  });
});

describe('--leak-limit', () => {
  useWorld();

  it('holds all that a bad sync removed until they are adopted, and keeps that in their records', async () => {
    const names = ['team-a-1', 'team-a-2', 'team-b-1'];
    const clusters = [];
    for (const name of names) clusters.push(await runningCluster(name, { name, nodes: 1 }));
    await seeThenDelete(clusters);
    const { stdout } = await reaper.run('reap --no-dry-run --grace-period 0 --leak-limit 2');
    assert.match(
      oneLine(stdout),
      /held, too-many-leaks \(3\).*3 clusters that had been deleted within 24 hours had leaked/,
    );

    assert.equal((await reaper.reapNow()).verdict('team-a-1'), 'held: too-many-leaks');
    await reaper.run(['adopt', '--match', 'team-a-*', '--yes']);
    await reaper.reapNow('--leak-limit 2');
    await assertGone([...clusters[0].ids, ...clusters[1].ids]);
    await assertKept(clusters[2].ids);
  });
});
