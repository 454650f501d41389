import assert from 'node:assert/strict';
import { Scene, failing } from '../support/scene.ts';

describe("a record's conditions", () => {
  let scene;
  beforeEach(() => (scene = new Scene()));

  const condition = (type) => scene.record('prod').status.conditions.find((one) => one.type === type);
  const state = (type) => `${condition(type).status} ${condition(type).reason}`;
  const terminate = (id) => scene.aws().resources.delete(id);

  async function reaped() {
    await scene.leak('prod');
    await scene.reap();
    scene.wait(5);
    await scene.reap();
    assert.equal(state('Clean'), 'True NothingLeft');
  }

  it('follow a leak to its end, with a time that moves only when the status does', async () => {
    scene.create('prod');
    await scene.reap();
    const [first, states] = [condition('Clean').lastTransitionTime, [state('Clean')]];
    scene.delete('prod');
    for (const minutes of [1, 31]) {
      scene.wait(minutes);
      await scene.reap();
      states.push(state('Clean'));
      assert.equal(condition('Clean').lastTransitionTime, first);
    }
    scene.wait(5);
    await scene.reap();
    assert.deepEqual([...states, state('Clean')], ['False Live', 'False Waiting', 'False Due', 'True NothingLeft']);
    assert.equal(Date.parse(condition('Clean').lastTransitionTime), scene.clock.now());
    assert.deepEqual([state('Held'), condition('Held').lastTransitionTime], ['False NotHeld', first]);
  });

  it('name a hold, and are Unknown while the cluster cannot be checked', async () => {
    await scene.leak('prod', { pausedUntil: 'true' });
    assert.deepEqual([state('Held'), state('Clean')], ['True Paused', 'False Held']);
    assert.match(condition('Held').message, /seen paused/);
    await scene.reap({ intercept: failing('find') });
    assert.deepEqual([state('Held'), state('Clean')], ['Unknown NotChecked', 'Unknown NotChecked']);
    await scene.adopt(['prod'], { override: true });
    assert.deepEqual([state('Held'), state('Clean')], ['False NotHeld', 'False Waiting']);
  });

  it('cost a quiet pass no write', async () => {
    await reaped();
    await scene.leak('held', { pausedUntil: 'true' });
    scene.create('live');
    scene.launch('stranger');
    await scene.reap();
    scene.wait(10);
    await scene.reap();
    assert.deepEqual(scene.callsTo('saveRecord'), []);
  });

  it('are not Clean while a control plane may launch, nor until AWS has been asked after it went', async () => {
    const id = scene.create('prod');
    await scene.reap();
    scene.delete('prod');
    scene.cluster.putControlPlane('prod');
    terminate(id);
    await scene.reap();
    assert.deepEqual([scene.record('prod').status.verdict, state('Clean')], ['clean', 'False MayLaunchMore']);
    scene.cluster.planes.delete('prod');
    await scene.reap({ intercept: failing('find') });
    assert.equal(state('Clean'), 'False MayLaunchMore');
    await scene.reap();
    assert.equal(state('Clean'), 'True NothingLeft');
  });

  const CHANGES = {
    'its infraID is live again': async () => {
      scene.create('prod');
      await scene.reap({ intercept: failing('find') });
    },
    'a control plane comes back, even if AWS cannot be read': async () => {
      scene.cluster.putControlPlane('prod');
      await scene.reap({ intercept: failing('find') });
    },
    'an instance turns up': async () => {
      scene.launch('prod');
      await scene.reap({ dryRun: true });
    },
    'an instance turns up in a pass that can give no verdict': async () => {
      scene.launch('prod');
      await scene.reap({ intercept: failing('eksClusters') });
    },
    'it is disowned': () => scene.disown(['prod']),
  };
  for (const [what, change] of Object.entries(CHANGES)) {
    it(`are no longer Clean once ${what}`, async () => {
      await reaped();
      await change();
      assert.equal(condition('Clean').status, 'False');
    });
  }

  it('are not added to an archived record that nothing else changes', async () => {
    await reaped();
    scene.wait(31 * 24 * 60);
    await scene.reap();
    const { spec, status } = scene.record('prod');
    assert.ok(spec.archivedAt);
    delete status.conditions;
    delete status.finished;
    await scene.reap();
    assert.deepEqual(scene.callsTo('saveRecord'), []);
  });
});
