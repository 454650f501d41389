import assert from 'node:assert/strict';
import { Failure } from '../../src/model/failure.ts';
import { toTime } from '../../src/model/values.ts';
import { WatchRecorder } from '../../src/pass/watch/recorder.ts';
import { SandboxCluster } from '../../src/sandbox/cluster.ts';
import { DEFAULTS, HOME, Scene, action, after, failing, ours, verdict } from '../support/scene.ts';

describe('the last moment before a deletion', () => {
  let scene;
  let id;
  beforeEach(async () => {
    scene = new Scene();
    scene.peers.push(new SandboxCluster(scene.clock, 'peer'));
    id = await scene.leak('prod');
  });

  const takeLease = () =>
    scene.cluster.saveLease(DEFAULTS.namespace, {
      ...scene.cluster.lease(DEFAULTS.namespace),
      holder: 'other',
      renewedAt: toTime(scene.clock.now()),
    });

  it('deletes when nothing has changed', async () => {
    await scene.reap({ intercept: after('awaitTurn', () => {}) });
    assert.ok(!scene.isRunning(id));
  });

  const CHANGES = {
    'the cluster comes back under another name': () =>
      scene.cluster.create({ ...HOME, name: 'restored', infraID: 'prod' }),
    'its control plane comes back': () => scene.cluster.putControlPlane('prod'),
    'a peer gets it': () => scene.peers[0].create({ ...HOME, name: 'moved', infraID: 'prod' }),
    'it is opted out': () => scene.cluster.annotateRecord('prod', ours({ enabled: 'false' })),
    'it is disowned': () => scene.disown(['prod']),
    'its record is deleted': () => scene.cluster.ledger.clear(),
    'another pass takes the Lease': takeLease,
    'the instance gets a keep tag during a long wait': () => {
      Object.assign(scene.aws().resources.get(id).tags, ours({ keep: 'true' }));
      scene.wait(1);
    },
  };
  for (const [what, change] of Object.entries(CHANGES)) {
    it(`keeps the instance when ${what}`, async () => {
      const report = await scene.reap({ intercept: after('awaitTurn', change) });
      assert.ok(scene.isRunning(id));
      assert.match(action(report, id), /^(deferred|kept)/);
    });
  }

  it('keeps the instance when it is opted out even after the record was read again', async () => {
    await scene.reap({ intercept: after('record', CHANGES['it is opted out']) });
    assert.ok(scene.isRunning(id));
    assert.equal(scene.record('prod').status.reason, 'opted-out');
  });

  for (const name of ['record', 'hostedClusters', 'controlPlanes', 'saveLease', 'saveRecord']) {
    it(`keeps the instance when ${name} fails then`, async () => {
      const report = await scene.reap({
        intercept: failing((call) => call.name === name && scene.callsTo('awaitTurn').length > 0),
      });
      assert.deepEqual([scene.isRunning(id), report.complete], [true, false]);
    });
  }

  for (const name of ['eksClusters', 'find']) {
    it(`keeps the instance when ${name} fails in the second look at AWS`, async () => {
      const wait = after('awaitTurn', () => scene.wait(1));
      const fail = failing((call) => call.name === name && scene.callsTo('awaitTurn').length > 0);
      const report = await scene.reap({
        intercept: (call, proceed) => (call.name === 'awaitTurn' ? wait : fail)(call, proceed),
      });
      assert.deepEqual([scene.isRunning(id), report.complete], [true, false]);
      assert.equal(action(await scene.reap({ intercept: after('awaitTurn', () => scene.wait(1)) }), id), 'deleted');
    });
  }

  it('keeps the instance when confirming took too long', async () => {
    await scene.reap({ intercept: after('record', () => scene.wait(0.6)) });
    assert.ok(scene.isRunning(id));
    await scene.reap({ intercept: after('record', () => scene.wait(0.6)), requestTimeout: 60_000 });
    assert.ok(!scene.isRunning(id));
  });

  it('does not forget what a second look saw when the read after it fails', async () => {
    const [next] = scene.launch('prod');
    const launch = after('awaitTurn', () => (scene.wait(1), scene.aws().add('instances', 'prod')));
    const fail = failing('record', 'unavailable', { times: 1 });
    const intercept = (call, proceed) => (call.name === 'record' ? fail : launch)(call, proceed);
    await scene.reap({ maxTerminations: 1, intercept });
    assert.ok(scene.isRunning(id) && scene.isRunning(next));
    assert.equal(scene.record('prod').status.reason, 'launched-after-deletion');
  });

  it('rechecks before a retry too', async () => {
    const throttle = failing('terminate', 'throttled', { times: 1 });
    const comeBack = after('instances', CHANGES['the cluster comes back under another name']);
    await scene.reap({
      intercept: (call, proceed) => (call.name === 'terminate' ? throttle : comeBack)(call, proceed),
    });
    assert.ok(scene.isRunning(id));
  });

  it('rechecks between lifting protection and terminating too', async () => {
    scene.aws().resources.get(id).protections = ['disableApiTermination'];
    scene.cluster.annotateRecord('prod', ours({ force: 'true' }));
    await scene.reap({ intercept: after('liftProtection', CHANGES['it is opted out']) });
    assert.ok(scene.isRunning(id));
  });

  it('rechecks before sweeping leftovers too', async () => {
    const template = scene.leave('launch-templates', 'prod');
    await scene.reap({ intercept: after('terminate', CHANGES['it is opted out']) });
    assert.deepEqual([scene.isRunning(id), scene.aws().exists(template)], [false, true]);
  });

  for (const name of ['record', 'hostedClusters', 'controlPlanes']) {
    const failingAfter = (earlier) => failing((call) => call.name === name && scene.callsTo(earlier).length > 0);

    it(`keeps a leftover when ${name} fails before the sweep`, async () => {
      const template = scene.leave('launch-templates', 'prod');
      const report = await scene.reap({ intercept: failingAfter('terminate') });
      assert.deepEqual([scene.isRunning(id), scene.aws().exists(template), report.complete], [false, true, false]);
      assert.equal(action(await scene.reap(), template), 'deleted');
    });

    it(`lifts no protection when ${name} fails after the refusal`, async () => {
      const instance = scene.aws().resources.get(id);
      instance.protections = ['disableApiTermination'];
      scene.cluster.annotateRecord('prod', ours({ force: 'true' }));
      await scene.reap({ intercept: failingAfter('terminate') });
      assert.deepEqual([scene.callsTo('terminate').length, instance.protections], [1, ['disableApiTermination']]);
      assert.equal(action(await scene.reap(), id), 'deleted: forced');
    });
  }

  for (const kind of ['instances', 'launch-templates']) {
    it(`keeps a leftover when the second look at ${kind} fails`, async () => {
      const template = scene.leave('launch-templates', 'prod');
      const wait = after('terminate', () => scene.wait(1));
      const fail = failing(({ name, args }) => name === 'find' && args[0] === kind && !scene.isRunning(id));
      await scene.reap({ intercept: (call, proceed) => (call.name === 'terminate' ? wait : fail)(call, proceed) });
      assert.deepEqual([scene.isRunning(id), scene.aws().exists(template)], [false, true]);
      assert.equal(action(await scene.reap(), template), 'deleted');
    });
  }

  for (const name of ['identity', 'records', 'hostedClusters', 'controlPlanes']) {
    it(`changes nothing when the first ${name} read fails, and gives the Lease back`, async () => {
      const report = await scene.reap({ intercept: failing((call) => call.to === 'kube' && call.name === name) });
      assert.deepEqual([report.complete, scene.callsTo('saveRecord', 'terminate')], [false, []]);
      assert.equal(scene.cluster.lease(DEFAULTS.namespace).holder, undefined);
    });
  }

  it('does nothing while another pass holds the Lease, and takes it over once that has expired', async () => {
    takeLease();
    const skipped = await scene.reap();
    assert.deepEqual(
      [skipped.skippedFor, skipped.errors, [...new Set(scene.calls.map(({ name }) => name))]],
      ['other', [], ['lease', 'hostedClusters']],
    );
    scene.wait(0.5);
    assert.equal(action(await scene.reap(), id), 'deleted');
  });

  it('takes over a Lease that a machine with a wrong clock left behind', async () => {
    scene.cluster.saveLease(DEFAULTS.namespace, { ...takeLease(), renewedAt: '2030-01-01T00:00:00Z' });
    assert.equal(action(await scene.reap(), id), 'deleted');
  });

  it('gives back a Lease whose taking was never answered', async () => {
    await scene.reap({ intercept: failing('saveLease', 'timeout', { times: 1, landed: true }) });
    assert.equal(scene.cluster.lease(DEFAULTS.namespace).holder, undefined);
  });

  it('stops deleting when told to, and still stores what it did', async () => {
    const template = scene.leave('launch-templates', 'prod');
    const stop = new AbortController();
    const report = await scene.reap({ signal: stop.signal, intercept: after('terminate', () => stop.abort()) });
    assert.deepEqual(
      [action(report, id), action(report, template), report.complete],
      ['deleted', 'deferred: cut-off', false],
    );
    assert.deepEqual(
      [scene.record('prod').status.deletions[0].ids, (await scene.results()).counters.deleted],
      [[id], { instances: 1 }],
    );
    assert.equal(scene.cluster.lease(DEFAULTS.namespace).holder, undefined);
  });

  it('lets the next pass find out what a pass did just before it died', async () => {
    const isDead = (call) => call.name !== 'terminate' && scene.callsTo('terminate').length > 0;
    await scene.reap({ intercept: failing(isDead) });
    const crashed = `pass-${scene.passes}`;
    scene.wait(5);
    await scene.reap();
    assert.match((await scene.explain(id)).answer, new RegExp(`terminated ${id} of prod .* in pass ${crashed}`));
    assert.equal(scene.record('prod').status.terminating, undefined);
  });

  it('sends AWS no write in a dry run or a scan, which name what the real run deletes', async () => {
    scene.leave('launch-templates', 'prod');
    const named = (report, wanted) =>
      report.clusters[0].resources.filter((resource) => resource.action === wanted).map((resource) => resource.id);
    const scanned = await scene.scan();
    assert.deepEqual(
      scene.calls.filter(({ name }) => /^(save|set|delete|emit|terminate$|remove|lift)/.test(name)),
      [],
    );
    const rehearsed = await scene.reap({ dryRun: true });
    assert.deepEqual(scene.callsTo('terminate', 'remove', 'liftProtection'), []);
    const deleted = named(await scene.reap(), 'deleted');
    assert.equal(deleted.length, 2);
    assert.deepEqual([named(scanned, 'would-delete'), named(rehearsed, 'would-delete')], [deleted, deleted]);
  });
});

describe('the watch between passes', () => {
  let scene;
  let stop;
  beforeEach(() => ([scene, stop] = [new Scene(), new AbortController()]));
  afterEach(() => stop.abort());

  /** The cluster changes and is deleted before any pass sees that. */
  async function watchDeletion(change, intercept) {
    const id = scene.create('prod');
    await scene.reap();
    const recorder = new WatchRecorder(scene.ports(intercept), stop.signal);
    const [cluster] = scene.cluster.hostedClusters();
    recorder.listed([cluster]);
    recorder.caughtUp();
    recorder.changed({ ...cluster, ...change }, false);
    scene.delete('prod');
    recorder.changed({ ...cluster, ...change }, true);
    return { id, recorder };
  }

  for (const [change, expected] of [
    [{ pausedUntil: 'true' }, 'held: paused'],
    [{ annotations: ours({ enabled: 'false' }) }, 'held: opted-out'],
    [{}, 'due'],
  ]) {
    it(`makes a cluster deleted right after ${JSON.stringify(change)} ${expected}`, async () => {
      await (await watchDeletion(change)).recorder.stored();
      assert.equal(verdict(await scene.reap({ gracePeriod: 0 }), 'prod'), expected);
    });
  }

  it('keeps a cluster from being reaped while what it saw is not stored', async () => {
    const { id, recorder } = await watchDeletion({ pausedUntil: 'true' }, () => new Promise(() => {}));
    await scene.reap({ gracePeriod: 0, hasUnsavedChanges: recorder.hasUnsavedChanges });
    assert.ok(scene.isRunning(id));
  });

  it('keeps every cluster before it has delivered, and from the moment that it breaks', async () => {
    const id = await scene.leak('prod');
    const recorder = new WatchRecorder(scene.ports(), stop.signal);
    const { hasUnsavedChanges, watchFailure } = recorder;
    assert.match(
      (await scene.reap({ hasUnsavedChanges, watchFailure })).errors[0].message,
      /has delivered nothing yet/,
    );
    recorder.caughtUp();
    await scene.reap({
      hasUnsavedChanges,
      intercept: after('awaitTurn', () => recorder.broke(new Failure('timeout', 'cut'))),
    });
    assert.ok(scene.isRunning(id));
    recorder.caughtUp();
    await scene.reap({ hasUnsavedChanges });
    assert.ok(!scene.isRunning(id));
  });

  it('replays no earlier life over a disown, which ends only when a pass sees the cluster served', async () => {
    const id = await scene.leak('prod');
    scene.create('prod');
    const [second] = scene.cluster.hostedClusters();
    scene.delete('prod');
    await scene.disown(['prod']);
    const recorder = new WatchRecorder(scene.ports(), stop.signal);
    recorder.changed(second, false);
    recorder.changed(second, true);
    await recorder.stored();
    assert.equal(verdict(await scene.reap({ gracePeriod: 0 }), 'prod'), 'foreign: disowned');
    await scene.comeBack('prod');
    scene.delete('prod');
    assert.equal(action(await scene.reap({ gracePeriod: 0 }), id), 'deleted');
  });

  it('does not take a replayed life for the sighting that makes a restored record proof', async () => {
    const id = await scene.leak('prod');
    scene.create('prod');
    const [second] = scene.cluster.hostedClusters();
    scene.delete('prod');
    const { spec } = scene.record('prod');
    scene.cluster.ledger.delete('prod');
    scene.cluster.saveRecord({ annotations: {}, spec: { ...spec, restoredBy: 'nightly' }, status: {} });
    const recorder = new WatchRecorder(scene.ports(), stop.signal);
    recorder.changed(second, false);
    recorder.changed(second, true);
    await recorder.stored();
    assert.equal(verdict(await scene.reap({ gracePeriod: 0 }), 'prod'), 'unclaimed');
    await scene.comeBack('prod');
    scene.delete('prod');
    assert.equal(action(await scene.reap({ gracePeriod: 0 }), id), 'deleted');
  });

  it('keeps the one cluster about which news comes while the owners are read again', async () => {
    const ids = [await scene.leak('prod'), await scene.leak('other')];
    const news = new Set();
    const report = await scene.reap({
      hasUnsavedChanges: (infraID) => news.has(infraID),
      intercept: after('record', () => news.add('prod')),
    });
    assert.deepEqual(
      ids.map((id) => action(report, id)),
      ['deferred: recheck-failed', 'deleted'],
    );
    assert.equal(scene.record('prod').status.terminating, undefined);
  });
});

describe('a cluster that comes back while AWS is searched', () => {
  for (const [name, run] of [
    ['a dry run', (scene, intercept) => scene.reap({ dryRun: true, intercept })],
    ['a pass inside its grace period', (scene, intercept) => scene.reap({ gracePeriod: 7_200_000, intercept })],
    ['a scan', (scene, intercept) => scene.scan({ intercept })],
  ]) {
    it(`is no leak to ${name}`, async () => {
      const scene = new Scene();
      await scene.leak('prod');
      await scene.leak('other');
      const { clusters } = await run(
        scene,
        after('find', () => scene.create('prod')),
      );
      const leaks = clusters.map(({ infraID, verdict, leaked }) => [infraID, verdict === 'live', leaked.instances]);
      assert.deepEqual(leaks, [
        ['other', false, 1],
        ['prod', true, undefined],
      ]);
    });
  }
});
