import assert from 'node:assert/strict';
import { SECOND } from '../../src/model/values.ts';
import { Reactor } from '../../src/pass/watch/react.ts';
import { metric } from '../support/metrics.ts';
import { DEFAULTS, GATE, HYPERSHIFT, Scene, failing } from '../support/scene.ts';

describe('--react', () => {
  let scene, reactor, seen, reactions;
  function start(settings) {
    scene = new Scene();
    scene.settings = settings;
    reactor = new Reactor(scene.clock, { ...DEFAULTS, dryRun: false, ...settings });
    [seen, reactions] = [new Map(), []];
  }

  /** Tells the reactor what a watch would, and runs the passes that it asks for. */
  async function run(seconds, reapOptions = {}) {
    for (let second = 0; second < seconds; second++) {
      const now = new Map(scene.cluster.hostedClusters().map((cluster) => [cluster.uid, cluster]));
      for (const [uid, cluster] of now) if (seen.get(uid) !== cluster) reactor.changed(cluster, false);
      for (const [uid, cluster] of seen) if (!now.has(uid)) reactor.changed(cluster, true);
      seen = now;
      const reactTo = reactor.take();
      if (reactTo.length > 0) {
        reactions.push(reactTo);
        const reaction = { reactTo, looksAgainSoon: true };
        reactor.heard(await scene.reap({ ...reaction, ...reapOptions }), reactTo);
      }
      scene.clock.advance(SECOND);
    }
  }
  const endTeardown = (name) => scene.edit(name, { finalizers: [GATE] });

  describe('a gate with a timeout of a minute', () => {
    beforeEach(async () => {
      start({ finalizer: true, finalizerTimeout: 60 * SECOND });
      scene.create('prod', { finalizers: [HYPERSHIFT] });
      await run(1);
      scene.delete('prod');
      await run(50);
    });

    it('stays shut for that minute, and then opens although the ledger cannot be read', async () => {
      assert.deepEqual(scene.finalizers('prod'), [HYPERSHIFT, GATE]);
      await run(15, { intercept: failing('records') });
      assert.deepEqual(scene.finalizers('prod'), [HYPERSHIFT]);
    });
  });

  it('gates a new cluster without asking AWS, and lets it go once its instances have shut down', async () => {
    start({ finalizer: true });
    const id = scene.create('prod', { finalizers: [HYPERSHIFT] });
    await run(1);
    assert.deepEqual(
      [scene.finalizers('prod'), scene.calls.filter(({ to }) => to === 'aws')],
      [[HYPERSHIFT, GATE], []],
    );

    scene.delete('prod');
    await run(25);
    assert.ok(scene.isRunning(id));
    endTeardown('prod');
    await run(2);
    assert.deepEqual([scene.isRunning(id), scene.finalizers('prod')], [false, [GATE]]);
    await run(90);
    assert.equal(scene.finalizers('prod'), undefined);
    assert.ok(scene.record('prod').status.deletions.every(({ forced }) => !forced));

    reactions = [];
    await run(4000);
    assert.ok(reactions.length <= 1, 'it comes to rest');
  });

  it('acts when the grace period ends, and not before', async () => {
    start({ gracePeriod: 100 * SECOND });
    const id = scene.create('prod');
    await scene.reap();
    await run(1);
    scene.delete('prod');
    await run(100);
    assert.ok(scene.isRunning(id));
    await run(5);
    assert.ok(!scene.isRunning(id));
  });

  for (const isTold of [true, false]) {
    it(`${isTold ? 'resumes between two waves after a restart, from' : 'stops between two waves without'} the stored results`, async () => {
      start({ gracePeriod: 0, canary: 60 * SECOND });
      const ids = [scene.create('prod'), ...scene.launch('prod', 4)];
      await scene.reap();
      await run(1);
      scene.delete('prod');
      await run(30);
      reactor = new Reactor(scene.clock, { ...DEFAULTS, ...scene.settings });
      if (isTold) reactor.heard((await scene.results()).report);
      await run(120);
      assert.equal(ids.filter((id) => scene.isRunning(id)).length, isTold ? 0 : 4);
    });
  }

  it('writes no other record, and takes no notice of a status update', async () => {
    start({});
    for (const name of ['a', 'b']) scene.create(name, { finalizers: [HYPERSHIFT] });
    scene.delete('a');
    await run(5);
    scene.edit('a', { failingConditions: [{ type: 'CloudResourcesDestroyed', status: 'False' }] });
    await run(5);
    assert.deepEqual([reactions, [...scene.cluster.ledger.keys()]], [[['a']], ['a']]);
  });

  for (const [count, spared] of [
    [6, true],
    [4, false],
  ]) {
    it(`${spared ? 'holds' : 'reaps'} ${count} of 8 clusters that go a second apart, with no grace period`, async () => {
      start({ gracePeriod: 0, leakLimit: 4 });
      const ids = [...'abcdefgh'].map((name) => scene.create(name)).slice(0, count);
      await scene.reap();
      await run(1);
      for (const name of 'abcdefgh'.slice(0, count)) {
        scene.delete(name);
        await run(1);
      }
      await run(10);
      assert.deepEqual(
        ids.map((id) => scene.isRunning(id)),
        Array(count).fill(spared),
      );
    });
  }

  it('has a relaunch in the metrics within half a minute, and then comes to rest', async () => {
    start({ gracePeriod: 0 });
    scene.create('prod', { finalizers: [HYPERSHIFT] });
    scene.cluster.putControlPlane('prod');
    scene.cluster.deployments.set('clusters-prod', 'available');
    await scene.reap();
    scene.delete('prod');
    await run(200);
    const shown = async (name) => metric(await scene.results(), name);
    assert.deepEqual(await shown('leaked_resources'), []);
    scene.aws().add('instances', 'prod');
    await run(31);
    assert.deepEqual([await shown('leaked_resources'), await shown('cluster_held')], [[1], [1]]);
    assert.ok((await shown('cluster_deleting_seconds'))[0] >= 200);
    reactions = [];
    await run(600);
    assert.deepEqual(reactions, []);
  });

  it('has clusters that vanish together in the metrics without a scheduled pass', async () => {
    start({ leakLimit: 'auto' });
    for (const name of 'abcdef') scene.create(name);
    await scene.reap();
    await run(1);
    for (const name of 'abcdef') scene.delete(name);
    await run(10);
    assert.deepEqual(
      await metric(await scene.results(), 'cluster_held', { reason: 'too-many-leaks' }),
      [1, 1, 1, 1, 1, 1],
    );
  });

  it('shares one cap with the scheduled pass before it', async () => {
    start({ gracePeriod: 0, maxTerminations: 2 });
    const ids = ['a', 'b', 'c'].map((name) => scene.create(name));
    await scene.reap();
    await run(1);
    for (const name of ['a', 'b', 'c']) {
      scene.delete(name);
      await run(120);
    }
    assert.deepEqual(
      ids.map((id) => scene.isRunning(id)),
      [false, false, true],
    );
    await scene.reap();
    assert.ok(!scene.isRunning(ids[2]));
  });

  it('deletes nothing while the brake is on', async () => {
    start({ gracePeriod: 0 });
    const id = scene.create('prod');
    await scene.reap();
    await run(1);
    scene.cluster.saveSuspension({ by: 'tester', at: '2026-01-05T10:00:00Z' });
    scene.delete('prod');
    await run(60);
    assert.deepEqual([scene.isRunning(id), reactions.length], [true, 1]);
  });

  it('tries again when another pass has the Lease', async () => {
    start({ finalizer: true });
    scene.create('prod');
    scene.cluster.saveLease(DEFAULTS.namespace, {
      holder: 'other',
      renewedAt: '2026-01-05T10:00:00Z',
      durationSeconds: 4,
    });
    await run(3);
    assert.deepEqual(scene.finalizers('prod'), []);
    await run(5);
    assert.deepEqual(scene.finalizers('prod'), [GATE]);
  });
});
