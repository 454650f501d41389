import assert from 'node:assert/strict';
import { ELSEWHERE, HYPERSHIFT, Scene, action, entry, failing, ours, verdict } from '../support/scene.ts';

describe('the grace period', () => {
  let scene;
  beforeEach(() => (scene = new Scene()));

  it('runs from the pass that found the cluster gone, not from the age of its instances', async () => {
    const id = scene.create('prod');
    await scene.reap();
    scene.delete('prod');
    scene.wait(600);
    assert.equal(entry(await scene.reap(), 'prod').reapAfter, '2026-01-05T20:30:00Z');
    scene.wait(29.99);
    assert.equal(verdict(await scene.reap(), 'prod'), 'waiting');
    assert.ok(scene.isRunning(id));

    scene.wait(0.01);
    assert.equal(action(await scene.reap(), id), 'deleted');
    assert.equal(action(await scene.reap(), id), 'deferred: shutting-down');
    scene.wait(2);
    assert.equal(verdict(await scene.reap(), 'prod'), 'clean');
  });

  it('runs from the deletionTimestamp if a pass saw one, also once the cluster is gone', async () => {
    const id = scene.create('prod', { finalizers: [HYPERSHIFT] });
    scene.delete('prod');
    scene.wait(20);
    assert.equal(verdict(await scene.reap(), 'prod'), 'waiting');
    scene.edit('prod', { finalizers: [] });
    scene.wait(10);
    assert.equal(action(await scene.reap(), id), 'deleted');
  });

  it("takes the cluster's own period, and the record's over the HostedCluster's", async () => {
    const id = await scene.leak('prod', { annotations: ours({ 'grace-period': '2h' }) });
    assert.equal(verdict(await scene.reap(), 'prod'), 'waiting');
    scene.cluster.annotateRecord('prod', ours({ 'grace-period': '10m' }));
    assert.equal(action(await scene.reap(), id), 'deleted');
  });

  it('starts afresh, without the marks, when a cluster comes back', async () => {
    const id = await scene.leak('prod');
    scene.cluster.annotateRecord('prod', ours({ 'reap-now': 'true', force: 'true', 'grace-period': '29m' }));
    scene.create('prod');
    assert.equal(verdict(await scene.reap(), 'prod'), 'live');
    assert.deepEqual(scene.record('prod').annotations, {});
    scene.delete('prod');
    assert.equal(verdict(await scene.reap(), 'prod'), 'waiting');
    assert.ok(scene.isRunning(id));
  });

  it('starts afresh when the infraID is used again by a cluster that is first seen deleting', async () => {
    await scene.leak('prod');
    scene.cluster.annotateRecord('prod', ours({ 'reap-now': 'true' }));
    scene.create('prod', { finalizers: [HYPERSHIFT] });
    scene.delete('prod');
    assert.equal(verdict(await scene.reap(), 'prod'), 'waiting');
  });

  for (const [annotations, expected] of [
    [{}, 'due'],
    [ours({ enabled: 'false' }), 'held: opted-out'],
  ]) {
    it(`runs from the end of the newer of two clusters with one infraID, which is then ${expected}`, async () => {
      const id = scene.create('prod', { finalizers: [HYPERSHIFT], annotations: ours({ 'reap-now': 'true' }) });
      scene.delete('prod');
      scene.create('prod', { name: 'newer', annotations });
      scene.wait(300);
      await scene.reap();
      scene.delete('newer');
      await scene.reap();
      scene.wait(29);
      await scene.reap();
      assert.ok(scene.isRunning(id));
      scene.wait(1);
      assert.equal(verdict(await scene.reap(), 'prod'), expected);
    });
  }

  it('is skipped by reap-now on the cluster, or on one instance for that instance alone', async () => {
    const plain = scene.create('a');
    const [marked] = scene.launch('a', 1, { tags: ours({ 'reap-now': ' Yes' }) });
    const other = scene.create('b', { annotations: ours({ 'reap-now': 'true' }) });
    await scene.reap();
    assert.ok(
      [plain, marked, other].every((id) => scene.isRunning(id)),
      'a mark never overrides live',
    );
    scene.delete('a');
    scene.delete('b');
    const report = await scene.reap();
    assert.deepEqual(
      [plain, marked, other].map((id) => action(report, id)),
      ['none', 'deleted', 'deleted'],
    );
  });
});

describe('proof of ownership', () => {
  let scene;
  beforeEach(() => (scene = new Scene()));

  it('is never given by the record of a stranger, however long it waits', async () => {
    const [id] = scene.launch('stranger');
    await scene.reap();
    scene.cluster.annotateRecord('stranger', ours({ 'reap-now': 'true' }));
    scene.wait(100_000);
    assert.equal(entry(await scene.reap(), 'stranger').nextCommand, 'karpenter-reaper adopt stranger');
    assert.ok(scene.isRunning(id));
  });

  it('is not given by a record that was written on another management cluster', async () => {
    const id = await scene.leak('prod');
    scene.record('prod').spec.managementCluster = 'another';
    assert.equal(verdict(await scene.reap(), 'prod'), 'unclaimed');
    assert.ok(scene.isRunning(id));
  });

  it('holds for one account and region only', async () => {
    const id = await scene.leak('prod');
    const [namesake] = scene.launch('prod', 1, { scope: ELSEWHERE });
    const report = await scene.reap({ region: [ELSEWHERE.region] });
    assert.deepEqual([action(report, id), verdict(report, 'prod', ELSEWHERE.region)], ['deleted', 'unclaimed']);
    assert.ok(scene.isRunning(namesake, ELSEWHERE));
  });

  it('still reports the old place of an infraID that is used again elsewhere', async () => {
    const id = await scene.leak('prod', ELSEWHERE);
    scene.create('prod');
    const report = await scene.reap();
    assert.deepEqual([verdict(report, 'prod'), verdict(report, 'prod', ELSEWHERE.region)], ['live', 'unclaimed']);
    assert.ok(scene.isRunning(id, ELSEWHERE));
  });

  for (const [what, twin] of [
    ['a twin on AWS', {}],
    ['a twin on another platform', { onAWS: false, account: '', region: '' }],
  ]) {
    it(`counts for nothing while ${what} is live`, async () => {
      const id = scene.create('prod', { finalizers: [HYPERSHIFT] });
      await scene.reap();
      scene.cluster.create({ ...scene.record('prod').spec, name: 'twin', infraID: 'prod', ...twin });
      scene.delete('prod');
      scene.wait(60);
      await scene.reap();
      assert.ok(scene.isRunning(id));
    });
  }

  it("covers only Karpenter's own, unmanaged instances of exactly that infraID", async () => {
    const id = await scene.leak('prod');
    const kept = [
      scene.create('prod-2'),
      ...scene.launch('prod', 1, { managed: true }),
      ...scene.launch('prod', 1, { tags: { 'kubernetes.io/cluster/prod': 'shared' } }),
      scene.aws().add('instances', 'prod', { tags: { 'kubernetes.io/cluster/prod': 'owned' } }),
    ];
    await scene.reap();
    assert.deepEqual(
      [id, ...kept].map((one) => scene.isRunning(one)),
      [false, true, true, true, true],
    );
  });

  it('is unknown, never clean, in an account that the credentials do not reach', async () => {
    const scope = { account: '210987654321', region: 'us-east-1' };
    const id = await scene.leak('prod', scope);
    const report = await scene.reap();
    assert.deepEqual(
      [verdict(report, 'prod'), report.complete],
      ['unknown: its account could not be reached (no-role)', false],
    );
    assert.ok(scene.isRunning(id, scope));
    assert.equal(action(await scene.reap({ roleArn: 'arn:aws:iam::{account}:role/reaper' }), id), 'deleted');
  });
});

describe('a pass that finds nothing new', () => {
  it('describes no instance of a live cluster, and writes no record', async () => {
    const scene = new Scene();
    scene.create('prod');
    await scene.reap();
    await scene.reap();
    assert.deepEqual(scene.callsTo('find', 'saveRecord'), []);
  });

  it('writes no record for leaks that have not changed, and keeps clean ones through an outage', async () => {
    const scene = new Scene();
    await scene.leak('done');
    await scene.reap();
    await scene.leak('held', { pausedUntil: 'true' });
    scene.launch('stranger');
    await scene.reap();
    scene.wait(5);
    await scene.reap();
    assert.deepEqual(scene.callsTo('saveRecord', 'emit'), []);
    await scene.reap({ intercept: failing('find') });
    assert.equal(scene.record('done').status.verdict, 'clean');
  });

  it('forgets a clean cluster after the retention, and not before, and never a leaking one', async () => {
    const scene = new Scene();
    scene.settings.historyRetention = 0;
    await scene.leak('held', { pausedUntil: 'true' });
    await scene.leak('prod');
    await scene.reap();
    scene.wait(5);
    await scene.reap();
    scene.wait(30 * 24 * 60 - 1);
    await scene.reap();
    assert.ok(scene.record('prod'));
    scene.wait(1);
    await scene.reap();
    assert.deepEqual([...scene.cluster.ledger.keys()], ['held']);
  });

  it('still asks EC2 about a long-clean cluster that the Tagging API does not list', async () => {
    const scene = new Scene();
    await scene.leak('prod');
    await scene.reap();
    scene.wait(5);
    await scene.reap();
    scene.wait(120);
    scene.aws().taggingLag = Infinity;
    scene.aws().add('instances', 'prod');
    assert.equal(verdict(await scene.reap(), 'prod'), 'held: launched-after-deletion');
  });
});
