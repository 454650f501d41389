import assert from 'node:assert/strict';
import { Failure } from '../../src/model/failure.ts';
import { HOUR, MINUTE, toTime } from '../../src/model/values.ts';
import { Reactor } from '../../src/pass/watch/react.ts';
import { renderMetrics } from '../../src/report/metrics.ts';
import { DEFAULTS, GATE, HYPERSHIFT, Scene, action, after, entry, failing, ours, verdict } from '../support/scene.ts';

const WAVE = 10 * MINUTE;

describe('--canary', () => {
  let scene, ids;
  const lost = () => ids.filter((id) => !scene.isRunning(id)).length;

  /** A due cluster with that many instances, the newest first. */
  async function leak(count, more) {
    ids = [await scene.leak('a', more)];
    ids.push(...scene.launch('a', count - 1, { createdAt: toTime(scene.clock.now() - 48 * HOUR) }));
  }

  /** What it has lost after each pass, given the minutes before each. */
  async function losses(...pauses) {
    const counts = [];
    for (const minutes of pauses) {
      scene.wait(minutes);
      await scene.reap();
      counts.push(lost());
    }
    return counts;
  }

  beforeEach(() => {
    scene = new Scene();
    scene.settings = { canary: WAVE };
  });

  for (const [count, waves] of [
    [1, [1, 1, 1]],
    [2, [1, 2, 2]],
    [5, [1, 2, 5]],
    [6, [1, 3, 6]],
    [41, [1, 11, 41]],
  ]) {
    it(`takes ${count} instances in the waves ${waves}, and none in between`, async () => {
      await leak(count);
      const [one, two, all] = waves;
      assert.deepEqual(await losses(0, 9, 1, 9, 1), [one, one, two, two, all]);
    });
  }

  it('takes all at once when it is 0', async () => {
    await leak(9);
    await scene.reap({ canary: 0 });
    assert.equal(lost(), 9);
  });

  for (const [which, traits] of Object.entries({
    'the largest, however old': { vcpus: 64, age: 900 * HOUR },
    'the newest of equals': { age: HOUR },
    'a marked one, however small': { vcpus: 1, age: 900 * HOUR, tags: ours({ 'reap-now': 'true' }) },
  })) {
    it(`begins with ${which}, and not with one that has had no time to fill`, async () => {
      scene.settings.gracePeriod = 0;
      scene.create('a');
      scene.launch('a', 3);
      const launchedAgo = (age) => toTime(scene.clock.now() - age);
      scene.launch('a', 1, { createdAt: launchedAgo(MINUTE) });
      const { age, ...rest } = traits;
      const [id] = scene.launch('a', 1, { ...rest, createdAt: launchedAgo(age) });
      await scene.reap();
      scene.delete('a');
      await scene.reap();
      assert.deepEqual(scene.callsTo('terminate')[0].args[0], [id]);
    });
  }

  it('has all three waves after the grace period, though tagged instances went during it', async () => {
    ids = [scene.create('a'), ...scene.launch('a', 8), ...scene.launch('a', 3, { tags: ours({ 'reap-now': 'true' }) })];
    await scene.reap();
    scene.delete('a');
    assert.deepEqual(await losses(0, 10, 10, 10, 10, 10), [1, 3, 3, 4, 6, 12]);
  });

  it('takes one wave a pass, however late the passes come', async () => {
    await leak(9);
    assert.deepEqual(await losses(600, 600, 600), [1, 3, 9]);
  });

  it('defers the rest, and says when the next wave is', async () => {
    await leak(3);
    const at = toTime(scene.clock.now() + WAVE);
    const report = await scene.reap();
    assert.deepEqual(
      ids.map((id) => action(report, id)),
      ['deleted', 'deferred: canary', 'deferred: canary'],
    );
    assert.equal(entry(report, 'a').nextWaveAt, at);
    assert.match(
      await renderMetrics(await scene.results()),
      new RegExp(`next_wave\\S+ ${Date.parse(at) / 1000}$`, 'm'),
    );

    scene.wait(4);
    assert.equal(entry(await scene.scan(), 'a').nextWaveAt, at);
    const { blockers } = (await scene.explain('a')).clusters[0];
    assert.match(blockers.find(({ reason }) => reason === 'canary').detail, /has lost 1 instance.*6m from now/);
  });

  it('shows the same wave in a dry run, and starts no clock', async () => {
    await leak(3);
    for (const report of [await scene.reap({ dryRun: true }), await scene.scan()]) {
      assert.deepEqual(
        ids.map((id) => action(report, id)),
        ['would-delete', 'deferred: canary', 'deferred: canary'],
      );
      assert.equal(entry(report, 'a').nextWaveAt, undefined);
    }
    assert.deepEqual(await losses(60), [1]);
  });

  for (const [wave, pauses, cost] of [
    [1, [0], 1],
    [2, [0, 10], 3],
  ]) {
    it(`keeps the rest for good once a Karpenter answers wave ${wave}`, async () => {
      await leak(9);
      await losses(...pauses);
      scene.wait(6);
      scene.launch('a', 1, { createdAt: toTime(scene.clock.now()) });
      assert.deepEqual(await losses(4, 600), [cost, cost]);
      assert.equal(verdict(await scene.reap(), 'a'), 'held: launched-after-deletion');
    });
  }

  it('does not count a wait that ended after it looked for launches', async () => {
    await leak(9);
    await losses(0);
    scene.clock.advance(WAVE - 5000);
    const answerLate = () => {
      scene.launch('a', 1, { createdAt: toTime(scene.clock.now()) });
      scene.clock.advance(10_000);
    };
    await scene.reap({ intercept: after(({ name, args }) => name === 'find' && args[0] === 'instances', answerLate) });
    assert.equal(lost(), 1);
  });

  it('covers an adoption, and starts again with each', async () => {
    scene.create('live');
    ids = scene.launch('stranger', 9);
    await scene.adopt(['stranger']);
    assert.deepEqual(await losses(31), [1]);
    scene.wait(1);
    await scene.adopt(['stranger']);
    assert.deepEqual(await losses(31, 10, 10), [2, 4, 9]);
  });

  it('covers an adoption that comes while a wave is about to be sent', async () => {
    await leak(9);
    await losses(0, 10);
    scene.wait(10);
    const readopt = async () => {
      scene.wait(0.1);
      await scene.adopt(['a'], { gracePeriod: 0 });
    };
    await scene.reap({ gracePeriod: 0, intercept: after('awaitTurn', readopt) });
    assert.equal(lost(), 4);
  });

  it('starts again after its own Karpenter has answered and is gone', async () => {
    scene.settings.gracePeriod = 0;
    ids = [scene.create('a', { finalizers: [HYPERSHIFT] }), ...scene.launch('a', 8)];
    scene.cluster.putControlPlane('a');
    scene.cluster.deployments.set('clusters-a', 'available');
    await scene.reap();
    scene.delete('a');
    await losses(0);
    scene.wait(2);
    ids.push(...scene.launch('a', 1, { createdAt: toTime(scene.clock.now()) }));
    assert.deepEqual(await losses(10, 10), [1, 1]);
    scene.cluster.planes.delete('a');
    assert.deepEqual(await losses(10, 10, 10), [2, 4, 10]);
  });

  it('is skipped by no mark', async () => {
    await leak(1, { annotations: ours({ 'reap-now': 'true', force: 'true' }) });
    const createdAt = toTime(scene.clock.now() - 2 * HOUR);
    ids.push(...scene.launch('a', 8, { createdAt, tags: ours({ 'reap-now': 'true', force: 'true' }) }));
    assert.deepEqual(await losses(0, 1, 9, 10), [1, 1, 3, 9]);
  });

  it('begins with a running instance, since nothing replaces a stopped one, however large', async () => {
    await leak(2);
    const stopped = scene.launch('a', 1, { state: 'stopped', vcpus: 64 })[0];
    const report = await scene.reap();
    assert.equal(action(report, stopped), 'deferred: canary');
    assert.equal(lost(), 1);
  });

  it('begins with a stopped instance if none runs', async () => {
    await leak(2);
    for (const id of ids) scene.aws().resources.get(id).state = 'stopped';
    const report = await scene.reap();
    assert.deepEqual(
      ids.map((id) => action(report, id)),
      ['deleted', 'deferred: canary'],
    );
  });

  it('gives the place of a refused instance to the next, and asks for it last from then on', async () => {
    await leak(9);
    const refuse = (call, proceed) => {
      if (call.name === 'terminate' && call.args[0].includes(ids[0])) throw new Failure('protected', 'protected');
      return proceed();
    };
    assert.equal(action(await scene.reap({ intercept: refuse }), ids[0]), 'failed: protected');
    assert.equal(lost(), 1);
    scene.wait(10);
    assert.equal(action(await scene.reap({ intercept: refuse }), ids[0]), 'deferred: canary');
    assert.equal(lost(), 3);
  });

  it('asks for no other instance when the first is put off', async () => {
    await leak(9);
    const report = await scene.reap({ intercept: failing('awaitTurn') });
    assert.equal(scene.callsTo('awaitTurn').length, 1);
    assert.equal(action(report, ids[1]), 'deferred: canary');
  });

  it('finishes a wave that the cap cut short before it waits for the next', async () => {
    await leak(13);
    scene.settings.maxTerminations = 2;
    assert.deepEqual(await losses(0, 10, 1, 9, 1), [1, 3, 4, 4, 6]);
  });

  it('gives each cluster its own waves', async () => {
    const other = await scene.leak('b');
    await leak(9);
    assert.deepEqual(await losses(0), [1]);
    assert.equal(scene.isRunning(other), false);
  });

  describe('after a crash', () => {
    /** The process dies at the first termination: before it reaches AWS, or with `landed`, just after. */
    function crashing(landed) {
      let isDead = false;
      return (call, proceed) => {
        if (call.name === 'terminate' && !isDead) {
          isDead = true;
          if (landed) proceed();
        }
        if (isDead) throw new Failure('stopped', 'the process is dead');
        return proceed();
      };
    }

    it('waits for a wave whose answer was never stored', async () => {
      await leak(9);
      await scene.reap({ intercept: crashing(true) });
      assert.equal(scene.record('a').status.deletions, undefined);
      assert.deepEqual(await losses(5, 5, 10), [1, 3, 9]);
    });

    it('does not take a wave that was never sent for done', async () => {
      await leak(9);
      await scene.reap({ intercept: crashing(false) });
      assert.deepEqual(await losses(60, 10, 10), [1, 3, 9]);
    });
  });

  it('keeps balancers until the last wave, even if one instance was all', async () => {
    scene.settings.resources = ['instances', 'load-balancers', 'launch-templates'];
    await leak(1);
    const createdAt = toTime(scene.clock.now() - 2 * HOUR);
    const tags = { 'kubernetes.io/cluster/a': 'owned', 'kubernetes.io/service-name': 'ingress/router' };
    const balancer = scene.aws().add('load-balancers', 'a', { createdAt, tags });
    const template = scene.aws().add('launch-templates', 'a', { createdAt });
    const first = await scene.reap();
    assert.deepEqual([action(first, balancer), action(first, template)], ['deferred: canary', 'deleted']);
    scene.wait(10);
    assert.equal(action(await scene.reap(), balancer), 'deleted');
  });

  describe('with the gate', () => {
    async function deleted(settings) {
      Object.assign(scene.settings, { finalizer: true, gracePeriod: 0, ...settings });
      ids = [scene.create('a'), ...scene.launch('a', 8)];
      const report = await scene.reap();
      scene.delete('a');
      return report;
    }

    it('keeps the HostedCluster until the last wave is over', async () => {
      assert.deepEqual((await deleted()).warnings, []);
      assert.deepEqual(await losses(0, 10), [1, 3]);
      assert.deepEqual(scene.finalizers('a'), [GATE]);
      await losses(10, 5);
      assert.equal(scene.finalizers('a'), undefined);
    });

    it('lets it go at the timeout, warns of that beforehand, and goes on with the waves', async () => {
      const { warnings } = await deleted({ finalizerTimeout: 15 * MINUTE });
      assert.match(warnings[0].message, /take 20m, but the teardown gate opens after 15m/);
      assert.deepEqual(await losses(0, 10, 5), [1, 3, 3]);
      assert.equal(scene.finalizers('a'), undefined);
      assert.deepEqual(await losses(5), [9]);
    });
  });

  it('has --react sleep until the next wave', async () => {
    await leak(9);
    await scene.reap();
    scene.wait(5);
    const reactor = new Reactor(scene.clock, { ...DEFAULTS, ...scene.settings });
    reactor.heard(await scene.reap());
    scene.wait(4.9);
    assert.deepEqual(reactor.take(), []);
    scene.wait(0.1);
    assert.deepEqual(reactor.take(), ['a']);
  });
});
