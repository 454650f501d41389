import assert from 'node:assert/strict';
import { entry, failing, verdict } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

describe('adopting a cluster that was seen here', () => {
  let scene: TeardownScene;
  let ids;

  /** Its API was down when it lost its finalizers, 35 minutes ago. It has a machine, and launched just before. */
  async function leak(settings, more = {}) {
    scene = new TeardownScene();
    scene.settings = { resources: ['instances', 'machines'], ...settings };
    ids = [scene.host('web', more), scene.leave('machines', 'web'), scene.launchNow('web')];
    await scene.reapAfter(1);
    scene.delete('web');
    scene.setApiDeployment('web', 'down');
    await scene.reap();
    scene.remove('web');
    await scene.reapFor(35);
  }

  it('keeps its proof, cause, machines and clocks where it lifts only the limit', async () => {
    await leak({ leakLimit: 0 });
    assert.equal(verdict(await scene.reap(), 'web'), 'held: too-many-leaks');
    const { done, refused } = await scene.adopt(undefined, { match: ['w*'] });
    assert.deepEqual([refused, done[0].verdict, done[0].preview.leaked], [[], 'due', { instances: 2, machines: 1 }]);
    assert.equal(scene.record('web').status.cause, 'api-down');

    assert.equal(entry(await scene.reap(), 'web').cause, 'api-down');
    assert.deepEqual(scene.running(ids), []);
    assert.match(scene.audit()[0].proof, /^HostedCluster clusters\/web .* was seen here, and adopted by tester/);
  });

  it('goes on with the next wave where it lifts only the limit', async () => {
    await leak({ canary: 600_000, gracePeriod: 1_800_000 });
    assert.equal(scene.running(ids).length, 2);
    assert.equal(verdict(await scene.reapAfter(5, { leakLimit: 0 }), 'web'), 'held: too-many-leaks');
    await scene.adopt(['web']);
    await scene.reapFor(10);
    assert.deepEqual(scene.running(ids), []);
  });

  it('is still held by a launch where it lifts only the limit', async () => {
    await leak({ leakLimit: 0 });
    await scene.adopt(['web']);
    scene.launchNow('web');
    assert.equal(verdict(await scene.reap(), 'web'), 'held: launched-after-deletion');
  });

  it('keeps its cause and machines, and starts the grace period again, where it lifts another hold', async () => {
    await leak({ leakLimit: 0 }, { pausedUntil: 'true' });
    await scene.adopt(['web'], { override: true });
    const { verdict, cause } = entry(await scene.reapAfter(29), 'web');
    assert.deepEqual([verdict, cause], ['waiting', 'api-down']);
    await scene.reapAfter(2);
    assert.deepEqual(scene.running(ids), []);
  });
});

describe('adopt --match that finds nothing to adopt', () => {
  let scene: TeardownScene;

  beforeEach(async () => {
    scene = new TeardownScene();
    scene.create('ci-live');
    await scene.leak('ci-paused', { pausedUntil: 'true' });
    await scene.leak('ci-due');
  });

  const refusals = async (glob) =>
    (await scene.adopt(undefined, { match: [glob] })).refused.map(({ infraID, reason }) => `${infraID}: ${reason}`);

  it('says why for each match', async () => {
    assert.deepEqual((await refusals('ci-*')).sort(), [
      'ci-due: it is due',
      'ci-live: it is live',
      'ci-paused: it is held (paused)',
    ]);
  });

  it('says so if nothing matches', async () => assert.deepEqual(await refusals('ci'), ['ci: no infraID matches it']));

  it('says nothing of the other matches once it finds one', async () => {
    scene.launch('ci-old');
    assert.deepEqual(await refusals('ci-*'), []);
    assert.equal(scene.record('ci-old').spec.adoption.by, 'tester');
  });
});

describe('a record with no retention', () => {
  it('stays until the counters have what it lists, and no longer', async () => {
    const scene = new TeardownScene();
    scene.settings = { retention: 0, historyRetention: 0 };
    await scene.leak('web');
    await scene.reapFor(15, { intercept: failing('saveConfigMap') });
    await scene.reapFor(5);
    assert.deepEqual([(await scene.results()).counters.deleted, scene.record('web')], [{ instances: 1 }, undefined]);
  });
});
