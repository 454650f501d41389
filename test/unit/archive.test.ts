import assert from 'node:assert/strict';
import { Scene, entry, failing, verdict } from '../support/scene.ts';

const DAYS = 24 * 60;

describe('an archived record', () => {
  let scene, id;
  beforeEach(async () => {
    scene = new Scene();
    id = await scene.leak('prod');
    for (const minutes of [5, 31 * DAYS, 5]) {
      await scene.reap();
      scene.wait(minutes);
    }
    assert.ok(scene.record('prod').spec.archivedAt);
  });
  const terminated = () => scene.record('prod').status.deletions.flatMap(({ ids }) => ids);

  it('is not read by a pass, and is deleted after --history-retention and not before', async () => {
    await scene.reap();
    assert.deepEqual([scene.cluster.records(), scene.callsTo('record', 'recordPage')], [[], []]);
    for (const [days, size] of [
      [368, 1],
      [2, 0],
    ]) {
      scene.wait(days * DAYS);
      await scene.reap();
      assert.equal(scene.cluster.ledger.size, size);
    }
  });

  it('is found by its instance, its infraID and its name', async () => {
    assert.match((await scene.explain(id)).answer, /karpenter-reaper terminated/);
    for (const target of ['prod', 'clusters/prod'])
      assert.equal((await scene.explain(target)).clusters[0].infraID, 'prod');
  });

  it('keeps its history when the cluster is live again, and then proves it', async () => {
    const again = await scene.leak('prod');
    await scene.reap();
    assert.deepEqual(terminated(), [id, again]);
  });

  it('keeps its history when instances turn up, and proves nothing of them', async () => {
    const [stranger] = scene.launch('prod');
    assert.equal(verdict(await scene.reap({ gracePeriod: 0 }), 'prod'), 'unclaimed');
    assert.deepEqual([terminated(), scene.isRunning(stranger)], [[id], true]);
  });

  for (const kind of ['unavailable', 'denied']) {
    it(`is not adopted automatically while reading it is ${kind}`, async () => {
      const [stranger] = scene.launch('prod', 1, { tags: { team: 'a' } });
      const report = await scene.reap({ autoAdopt: 'team', autoAdoptGrace: 0, intercept: failing('record', kind) });
      assert.deepEqual(
        [report.complete, entry(report, 'prod') !== undefined, scene.isRunning(stranger)],
        [false, true, true],
      );
    });
  }
});

describe('a record that has long been clean', () => {
  it('is left as it is by a reaction for another cluster, and serves one for its own', async () => {
    const scene = new Scene();
    const first = await scene.leak('old');
    for (const minutes of [5, 3 * DAYS, 5]) {
      await scene.reap();
      scene.wait(minutes);
    }
    const [before, other] = [scene.record('old'), await scene.leak('prod')];
    await scene.reap({ reactTo: ['prod'] });
    assert.deepEqual([scene.isRunning(other), scene.record('old')], [false, before]);
    assert.equal((await scene.results()).counters.deleted.instances, 2);
    const [late] = scene.launch('old');
    assert.equal(verdict(await scene.reap({ reactTo: ['old'] }), 'old'), 'held: launched-after-deletion');
    assert.deepEqual([scene.isRunning(late), scene.record('old').status.deletions[0].ids], [true, [first]]);
  });
});
