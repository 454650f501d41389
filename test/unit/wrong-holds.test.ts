/** Holds and pages that a true leak, or an orderly teardown, must not get. */
import assert from 'node:assert/strict';
import { GATE, verdict } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

describe('under --react', () => {
  let scene;
  beforeEach(() => {
    scene = new TeardownScene();
    scene.settings = { react: true };
  });
  const react = (seconds, ...reactTo) => scene.reapAfter(seconds / 60, { reactTo, looksAgainSoon: true });

  describe('an API that answers as its control plane goes', () => {
    let id;
    beforeEach(async () => {
      scene.settings.finalizer = true;
      id = scene.host('prod');
      scene.setAnswering('prod', true);
      await scene.reap();
      scene.delete('prod');
      scene.removePlane('prod');
      scene.edit('prod', { finalizers: [GATE] });
      assert.equal(verdict(await react(1, 'prod'), 'prod'), 'waiting');
    });

    it('keeps the gate shut, and is reaped after it has missed two probes', async () => {
      scene.setAnswering('prod', false);
      await react(10, 'prod');
      assert.deepEqual([scene.isRunning(id), scene.finalizers('prod')], [true, [GATE]]);
      await react(10, 'prod');
      assert.ok(!scene.isRunning(id));
    });

    it('is held if it still answers after a minute', async () => {
      assert.equal(verdict(await react(50, 'prod'), 'prod'), 'waiting');
      assert.equal(verdict(await react(10, 'prod'), 'prod'), 'held: api-answers');
      scene.setAnswering('prod', false);
      await scene.reapFor(25);
      assert.ok(scene.isRunning(id));
    });

    it('is held if it misses a probe and answers the next', async () => {
      scene.setAnswering('prod', false);
      await react(10, 'prod');
      scene.setAnswering('prod', true);
      assert.equal(verdict(await react(10, 'prod'), 'prod'), 'held: api-answers');
    });
  });

  describe('six clusters that go together', () => {
    const NAMES = [...'abcdef'];
    async function paged(state) {
      scene.settings.leakLimit = 'auto';
      const ids = NAMES.map((name) => scene.host(name));
      await scene.reap();
      for (const name of NAMES) scene.delete(name);
      await react(2, ...NAMES);
      for (const id of ids) scene.aws().resources.get(id).state = state;
      for (const name of NAMES) {
        scene.remove(name);
        await react(2, name);
      }
      return (await scene.metric('cluster_held', { reason: 'too-many-leaks' })).length > 0;
    }

    it('page before any scheduled pass if their instances run on', async () => assert.ok(await paged('running')));

    it('page nobody if their instances are shutting down', async () => {
      assert.ok(!(await paged('shutting-down')));
      await scene.reap();
      assert.deepEqual(await scene.metric('cluster_held'), []);
    });
  });
});
