import assert from 'node:assert/strict';
import { TAG } from '../../src/model/names.ts';
import { MINUTE } from '../../src/model/values.ts';
import { GATE, HOME, HYPERSHIFT, Scene, entry, failing, ours, verdict } from '../support/scene.ts';

const HELD = 'held: too-many-leaks';

describe('--leak-limit', () => {
  let scene, instances;
  const running = () => [...instances].filter(([, id]) => scene.isRunning(id)).map(([name]) => name);

  async function create(names, more) {
    for (const name of names) instances.set(name, scene.create(name, more));
    await scene.reap();
  }

  /** Removes the HostedClusters, and runs a pass at once and one after the grace period. */
  async function remove(...names) {
    for (const name of names) scene.delete(name);
    await scene.reap();
    scene.wait(31);
    return scene.reap();
  }

  beforeEach(async () => {
    scene = new Scene();
    scene.settings = { leakLimit: 2 };
    instances = new Map();
    await create(['a', 'b', 'c', 'd']);
  });

  it('reaps as many clusters as the limit', async () => {
    await remove('a', 'b');
    assert.deepEqual(running(), ['c', 'd']);
  });

  it('holds them all at one more, from the first pass that sees them, and says why', async () => {
    for (const name of ['a', 'b', 'c']) scene.delete(name);
    assert.equal(verdict(await scene.reap(), 'a'), HELD);
    assert.deepEqual(scene.eventReasons('a').at(-1), 'Held');
    scene.wait(31);
    await scene.reap();
    assert.deepEqual(running(), ['a', 'b', 'c', 'd']);
    const [{ detail }] = (await scene.explain('c')).clusters[0].blockers;
    assert.match(detail, /3 clusters that had been deleted within 24 hours had leaked, and the limit was 2: a, b, c$/);
  });

  it('can be turned off', async () => {
    scene.settings.leakLimit = 'off';
    await remove('a', 'b', 'c', 'd');
    assert.deepEqual(running(), []);
  });

  it('holds every leak at 0', async () => {
    scene.settings.leakLimit = 0;
    assert.equal(verdict(await remove('a'), 'a'), HELD);
  });

  it("holds one team's 49 clusters of 146", async () => {
    scene.settings = { leakLimit: 10 };
    const team = Array.from({ length: 49 }, (_, n) => `team-${n}`);
    await create([...team, ...Array.from({ length: 93 }, (_, n) => `other-${n}`)]);
    const { clusters } = await remove(...team);
    assert.equal(clusters.filter(({ reason }) => reason === 'too-many-leaks').length, 49);
    assert.equal(running().length, 146);
  });

  it('holds the same clusters in a scan and a dry run', async () => {
    for (const name of ['a', 'b', 'c']) scene.delete(name);
    assert.equal(verdict(await scene.scan(), 'a'), HELD);
    assert.equal(verdict(await scene.reap({ dryRun: true }), 'a'), HELD);
  });

  for (const retention of [undefined, 0]) {
    it(`counts those that were reaped within 24 hours, with a retention of ${retention ?? '30d'}`, async () => {
      if (retention === 0) Object.assign(scene.settings, { retention, historyRetention: 0 });
      await remove('a', 'b');
      for (const minutes of [60, 60, 20 * 60]) {
        scene.wait(minutes);
        await scene.reap();
      }
      assert.equal(verdict(await remove('c'), 'c'), HELD);
    });
  }

  it('forgets those that were reaped before that', async () => {
    await remove('a', 'b');
    scene.wait(24 * 60 + 1);
    await remove('c', 'd');
    assert.deepEqual(running(), []);
  });

  it('counts a cluster whose termination a crash left unconfirmed', async () => {
    await remove('a');
    scene.delete('b');
    await scene.reap();
    scene.wait(31);
    const lost = failing(({ name }) => name === 'terminate' || name === 'instances', 'stopped', { landed: true });
    await scene.reap({ intercept: lost });
    assert.ok(scene.record('b').status.terminating);
    scene.delete('c');
    assert.equal(verdict(await scene.reap({ only: 'c' }), 'c'), HELD);
  });

  it('counts a cluster once, though it is both leaking and reaped', async () => {
    scene.settings.canary = 10 * MINUTE;
    const second = scene.launch('a')[0];
    await remove('a', 'b');
    scene.wait(10);
    await scene.reap();
    assert.deepEqual([running(), scene.isRunning(second)], [['c', 'd'], false]);
  });

  it('stops a prune that reactions see one cluster at a time', async () => {
    scene.settings.gracePeriod = 0;
    for (const name of instances.keys()) {
      scene.delete(name);
      await scene.reap({ reactTo: [name] });
    }
    assert.deepEqual(running(), ['c', 'd']);
  });

  it('counts the other leaks in a pass for one cluster, and while they cannot be read', async () => {
    for (const name of ['a', 'b']) scene.delete(name);
    await scene.reap();
    await scene.reap({ intercept: failing('find') });
    scene.delete('c');
    assert.equal(verdict(await scene.reap({ only: 'c' }), 'c'), HELD);
  });

  it('stays when the day is over, the others are gone and the setting is off', async () => {
    await remove('a', 'b', 'c');
    await scene.disown(['a', 'b']);
    scene.wait(48 * 60);
    assert.equal(verdict(await scene.reap({ leakLimit: 'off' }), 'c'), HELD);
  });

  it('ends for a cluster that comes back', async () => {
    await remove('a', 'b', 'c');
    for (const name of ['a', 'b', 'c']) await scene.comeBack(name);
    await remove('a');
    assert.deepEqual(running(), ['b', 'c', 'd']);
  });

  it('ends for those that are adopted, which do not count', async () => {
    await remove('a', 'b', 'c');
    const { done } = await scene.adopt(undefined, { match: ['[ab]'] });
    assert.deepEqual(
      done.map(({ infraID }) => infraID),
      ['a', 'b'],
    );
    scene.wait(31);
    await scene.reap();
    assert.deepEqual(running(), ['c', 'd']);
    await remove('d');
    assert.deepEqual(running(), ['c']);
  });

  it('is not lifted by adopt --all, nor by --match for a cluster that shows a sign of life', async () => {
    await remove('a', 'b', 'c');
    scene.launch('a', 1, { createdAt: new Date(scene.clock.now()).toISOString() });
    assert.deepEqual((await scene.adopt(undefined)).done, []);
    assert.deepEqual((await scene.adopt(undefined, { match: ['a'], override: true })).done, []);
  });

  for (const [said, more, say] of [
    ['opted out', { annotations: ours({ enabled: 'false' }) }],
    ['paused', { pausedUntil: 'true' }],
    ['kept by a tag', {}, (name) => (scene.aws().resources.get(instances.get(name)).tags[TAG.keep] = 'true')],
  ]) {
    it(`does not count clusters that were ${said}`, async () => {
      await create(['kept-1', 'kept-2'], more);
      for (const name of ['kept-1', 'kept-2']) say?.(name);
      await remove('kept-1', 'kept-2', 'a');
      assert.deepEqual(running(), ['b', 'c', 'd', 'kept-1', 'kept-2']);
    });
  }

  for (const isDisowned of [false, true]) {
    it(`${isDisowned ? 'does not count' : 'counts'} clusters that show a sign of life, ${isDisowned ? 'once' : 'until'} they are disowned`, async () => {
      await create(['x', 'y'], { endpoint: 'api.example:6443' });
      scene.answering.add('api.example:6443');
      await remove('x', 'y');
      if (isDisowned) await scene.disown(['x', 'y']);
      assert.equal(verdict(await remove('a'), 'a'), isDisowned ? 'due' : HELD);
    });
  }

  it('lets a dry run at one leak a week go on to reap them all', async () => {
    scene.settings.dryRun = true;
    for (const name of instances.keys()) {
      await remove(name);
      scene.wait(7 * 24 * 60);
    }
    await scene.reap({ dryRun: false });
    assert.deepEqual(running(), []);
  });

  it('counts an infraID that lost instances, though a new cluster has it now', async () => {
    await remove('a', 'b');
    await create(['a', 'b']);
    assert.equal(verdict(await remove('c'), 'c'), HELD);
  });

  for (const count of [2, 3]) {
    it(`${count > 2 ? 'holds' : 'reaps'} ${count} clusters that are adopted automatically`, async () => {
      Object.assign(scene.settings, { autoAdopt: 'team', autoAdoptGrace: 60 * MINUTE });
      const ids = [...'xyz'].slice(0, count).flatMap((name) => scene.launch(name, 1, { tags: { team: 'ci' } }));
      await scene.reap();
      scene.wait(61);
      await scene.reap();
      assert.equal(ids.filter((id) => scene.isRunning(id)).length, count > 2 ? count : 0);
    });

    it(`${count > 2 ? 'holds' : 'reaps'} ${count} clusters that would lose only balancers`, async () => {
      scene.settings.resources = ['instances', 'load-balancers'];
      const names = [...'xyz'].slice(0, count);
      for (const name of names) scene.cluster.create({ ...HOME, name, infraID: name });
      const ids = names.map((name) => scene.leave('load-balancers', name, { tags: { 'elbv2.k8s.aws/cluster': name } }));
      await scene.reap();
      await remove(...names);
      assert.equal(ids.filter((id) => scene.aws().resources.has(id)).length, count > 2 ? count : 0);
    });
  }

  it('does not count instances that are shutting down', async () => {
    for (const name of ['b', 'c', 'd']) scene.aws().resources.get(instances.get(name)).state = 'shutting-down';
    await remove('a', 'b', 'c', 'd');
    assert.deepEqual(running(), []);
  });

  describe('while control planes are still being torn down', () => {
    const names = ['x', 'y', 'z'];

    async function deleting(more) {
      await create(names, { finalizers: [HYPERSHIFT], ...more });
      for (const name of names) {
        scene.cluster.putControlPlane(name);
        scene.delete(name);
      }
      return scene.reap();
    }

    it('counts none until their grace is over', async () => {
      assert.equal(verdict(await deleting(), 'x'), 'waiting');
      scene.wait(31);
      assert.equal(verdict(await scene.reap(), 'x'), HELD);
    });

    for (const isOrderly of [true, false]) {
      it(`lets an earlier leak wait for them, and then ${isOrderly ? 'reaps it, if they end in order' : 'holds it, if they leak'}`, async () => {
        scene.delete('a');
        await scene.reap();
        scene.wait(20);
        await deleting();
        scene.wait(11);
        const report = await scene.reap();
        assert.deepEqual([verdict(report, 'a'), entry(report, 'a').countedWith], ['waiting', undefined]);
        for (const name of names) {
          if (isOrderly) scene.aws().terminate([instances.get(name)]);
          scene.cluster.planes.delete(name);
        }
        assert.equal(verdict(await scene.reap(), 'a'), isOrderly ? 'due' : HELD);
        assert.equal(running().includes('a'), !isOrderly);
      });
    }

    it('counts those with an instance whose tag skips the grace period', async () => {
      for (const name of names) scene.launch(name, 1, { tags: ours({ 'reap-now': 'true' }) });
      assert.equal(verdict(await deleting(), 'x'), HELD);
      assert.deepEqual(scene.callsTo('terminate'), []);
    });
  });

  it('opens the gates of those that it holds', async () => {
    scene.settings.finalizer = true;
    await scene.reap();
    assert.deepEqual(scene.finalizers('a'), [GATE]);
    for (const name of ['a', 'b', 'c']) scene.delete(name);
    assert.equal(verdict(await scene.reap(), 'a'), HELD);
    assert.equal(scene.finalizers('a'), undefined);
  });
});

describe('the leak limit on the defaults', () => {
  let scene;
  beforeEach(() => (scene = new Scene().onDefaults()));
  const named = (count, prefix = 'c') => Array.from({ length: count }, (_, n) => `${prefix}${n}`);
  const left = (ids) => ids.filter((id) => scene.isRunning(id)).length;
  async function passesFor(minutes) {
    let report;
    for (let waited = 0; waited < minutes; waited += 5) {
      report = await scene.reap();
      scene.wait(5);
    }
    return report;
  }

  for (const [gone, withNodes, without, isHeld] of [
    [4, 4, 0, true],
    [2, 4, 0, false],
    [5, 5, 6, true],
    [3, 5, 6, false],
    [2, 3, 0, true],
    [1, 1, 0, false],
    [8, 60, 0, true],
    [7, 60, 0, false],
  ]) {
    it(`${isHeld ? 'holds' : 'reaps'} ${gone} leaks in a fleet of ${withNodes + without}`, async () => {
      const ids = named(withNodes).map((name) => scene.create(name));
      for (const name of named(without, 'empty')) scene.cluster.create({ ...HOME, name, infraID: name });
      await scene.reap();
      for (const name of [...named(gone), ...named(without, 'empty')]) scene.delete(name);
      const report = await passesFor(45);
      assert.equal(left(ids), isHeld ? withNodes : withNodes - gone);
      assert.deepEqual(entry(report, 'c0').countedWith, isHeld ? named(gone) : undefined);
    });
  }

  for (const finalizer of [false, true]) {
    it(`loses nothing to a prune of 8 in 10, two minutes apart, with the gate ${finalizer ? 'on' : 'off'}`, async () => {
      scene.settings.finalizer = finalizer;
      const ids = named(10).map((name) => scene.create(name));
      await scene.reap();
      for (const name of named(8)) {
        scene.delete(name);
        await scene.reap();
        scene.wait(2);
      }
      await passesFor(90);
      assert.equal(left(ids), 10);
    });
  }

  for (const [what, stored, isHeld] of [
    ['held', { spec: { holds: ['mass-disappearance'] }, event: { belowThreshold: true } }, true],
    ['held, with no list of holds', { status: { verdict: 'held', reason: 'mass-disappearance' } }, true],
    ['had not judged yet', {}, true],
    ['found orderly', { event: { orderly: true } }, false],
    ['found below its threshold', { event: { belowThreshold: true } }, false],
  ]) {
    it(`${isHeld ? 'holds' : 'reaps'} a cluster of a mass disappearance that an earlier release ${what}`, async () => {
      const id = await scene.leak('prod');
      const record = scene.record('prod');
      const massDisappearance = { at: record.spec.hostedCluster.goneAt, vanished: 5, of: 6, ...stored.event };
      const spec = { ...record.spec, ...stored.spec, massDisappearance };
      scene.cluster.saveRecord({ ...record, spec, status: { ...record.status, ...stored.status } }, record);
      assert.equal(verdict(await passesFor(10), 'prod'), isHeld ? HELD : 'clean');
      assert.deepEqual(scene.record('prod').spec.massDisappearance, massDisappearance);
      if (!isHeld) return;
      await scene.adopt(['prod']);
      await passesFor(45);
      assert.ok(!scene.isRunning(id));
    });
  }
});
