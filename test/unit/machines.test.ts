import assert from 'node:assert/strict';
import { renderTable } from '../../src/report/table.ts';
import { machineTags } from '../../src/sandbox/region.ts';
import { entry, ours } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

describe('ordinary machines that run on', () => {
  let scene;
  beforeEach(() => (scene = new TeardownScene()));
  const machinesOf = (infraID, tags = {}) =>
    [1, 2, 3].map(() => scene.aws().add('machines', infraID, { tags: { ...machineTags(infraID), ...tags } }));
  async function deleted(names, more = {}, tags = {}) {
    for (const name of names) {
      scene.end(scene.create(name, more));
      machinesOf(name, tags);
    }
    await scene.reapAfter(1);
    for (const name of names) scene.delete(name);
    await scene.reapAfter(1);
  }

  it('page, and are in the headline, when six clusters vanish together', async () => {
    scene.onDefaults();
    await deleted([...'abcdef']);
    const report = await scene.reapAfter(31);
    assert.deepEqual(await scene.metric('held_machines', { reason: 'too-many-leaks' }), [3, 3, 3, 3, 3, 3]);
    assert.match(renderTable(report, { colour: false, width: 200 }).split('\n')[0], /18 .*machines/);
  });

  for (const [reason, more, tags] of [
    ['paused', { pausedUntil: 'true' }],
    ['opted-out', { annotations: ours({ enabled: 'false' }) }],
    ['keep-tag', {}, ours({ keep: 'true' })],
  ]) {
    it(`are counted as held by ${reason} once the grace period is over, and not before`, async () => {
      await deleted(['prod'], more, tags);
      assert.deepEqual(await scene.metric('held_machines'), []);
      await scene.reapAfter(31);
      assert.deepEqual(
        [await scene.metric('held_machines', { reason }), await scene.metric('leaked_machines')],
        [[3], []],
      );
    });
  }

  it('are reported after an adoption, and never terminated on it', async () => {
    const [instance] = scene.launch('old');
    const machines = machinesOf('old');
    scene.wait(1);
    await scene.adopt(['old']);
    const report = (await scene.reapFor(40, { resources: ['instances', 'machines'] })).at(-1);
    assert.deepEqual([entry(report, 'old').overdueMachines, await scene.metric('leaked_machines')], [3, [3]]);
    assert.deepEqual(scene.running([instance, ...machines]), machines);
  });
});
