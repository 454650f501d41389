import assert from 'node:assert/strict';
import { verdict } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

describe('a cluster that is adopted while its own Karpenter still runs here, on the defaults', () => {
  let scene, id;

  async function template() {
    scene.wait(5);
    const made = scene.aws().add('launch-templates', 'prod');
    await scene.reapAfter(1);
    return made;
  }

  beforeEach(async () => {
    scene = new TeardownScene().onDefaults();
    id = scene.host('prod', { pausedUntil: 'true' });
    await scene.reap();
    scene.delete('prod');
    assert.equal(verdict(await scene.reapAfter(5), 'prod'), 'held: paused');
    await scene.adopt(['prod'], { override: true });
  });

  it('is reaped, with the launch template that this Karpenter made afterwards', async () => {
    const made = await template();
    scene.remove('prod');
    assert.equal(verdict((await scene.reapFor(60)).at(-1), 'prod'), 'clean');
    assert.equal(scene.aws().exists(made), false);
  });

  it('is held by one that is made after this Karpenter has stopped', async () => {
    scene.remove('prod');
    await scene.reapAfter(1);
    await template();
    assert.equal(verdict((await scene.reapFor(60)).at(-1), 'prod'), 'held: launched-after-deletion');
    assert.ok(scene.isRunning(id));
  });
});
