import assert from 'node:assert/strict';
import { toTime } from '../../src/model/values.ts';
import { SandboxCluster } from '../../src/sandbox/cluster.ts';
import { HOME, HYPERSHIFT, Scene, action, after, entry, failing, ours, verdict } from '../support/scene.ts';

const ENDPOINT = '127.0.0.1:6443';

describe('holds', () => {
  let scene;
  beforeEach(() => (scene = new Scene()));

  async function isHeld(id, reason) {
    assert.equal(verdict(await scene.reap(), 'prod'), `held: ${reason}`);
    assert.ok(scene.isRunning(id));
  }
  const isReaped = async (id) => assert.equal(action(await scene.reap(), id), 'deleted');
  async function adoptionLifts(id) {
    assert.deepEqual((await scene.adopt(['prod'], { override: true })).refused, []);
    assert.equal(verdict(await scene.reap(), 'prod'), 'waiting');
    scene.wait(30);
    await isReaped(id);
  }

  for (const annotations of [
    { enabled: ' No ' },
    { enabled: 'nope' },
    { 'grace-period': '30' },
    { resources: 'volumes' },
    { force: '' },
    { enable: 'false' },
  ]) {
    it(`holds a cluster annotated ${JSON.stringify(annotations)}, even adopted and marked`, async () => {
      const id = await scene.leak('prod', { annotations: ours({ 'reap-now': 'true', ...annotations }) });
      await scene.adopt(['prod']);
      await isHeld(id, 'opted-out');
      assert.match(entry(await scene.scan(), 'prod').detail, new RegExp(Object.keys(annotations)[0]));

      const [{ commands }] = (await scene.explain('prod')).clusters[0].blockers;
      const [key, value] = commands.at(-1).split(' ').at(-1).split('=');
      scene.cluster.annotateRecord('prod', { [key]: value });
      await isReaped(id);
    });
  }

  it('forgets an opt-out that is taken off the HostedCluster', async () => {
    const id = scene.create('prod', { annotations: ours({ enabled: 'false' }), finalizers: [HYPERSHIFT] });
    scene.delete('prod');
    scene.wait(31);
    await isHeld(id, 'opted-out');
    scene.edit('prod', { annotations: {} });
    await isReaped(id);
  });

  for (const pausedUntil of ['true', 'True', '2027-01-01T00:00:00Z', 'garbage 1']) {
    it(`holds a cluster that was paused with "${pausedUntil}", until it is adopted`, async () => {
      const id = await scene.leak('prod', { pausedUntil });
      await isHeld(id, 'paused');
      await adoptionLifts(id);
    });
  }

  for (const pausedUntil of ['false', 'False', '2025-01-01T00:00:00Z']) {
    it(`reaps a cluster whose pausedUntil was "${pausedUntil}"`, async () =>
      isReaped(await scene.leak('prod', { pausedUntil })));
  }

  it('remembers a pause that ends only after the deletion, but not one that ended before', async () => {
    const ids = ['prod', 'resumed'].map((name) =>
      scene.create(name, { pausedUntil: 'true', finalizers: [HYPERSHIFT] }),
    );
    await scene.reap();
    scene.edit('resumed', { pausedUntil: undefined });
    await scene.reap();
    for (const name of ['prod', 'resumed']) scene.delete(name);
    scene.edit('prod', { pausedUntil: undefined });
    scene.wait(31);
    await isHeld(ids[0], 'paused');
    assert.ok(!scene.isRunning(ids[1]));
  });

  it('holds while the control plane lives on, adopted or not, but not while the HostedCluster is deleting', async () => {
    const stuck = scene.create('stuck', { finalizers: [HYPERSHIFT] });
    scene.delete('stuck');
    for (const name of ['prod', 'stuck']) scene.cluster.putControlPlane(name);
    const id = await scene.leak('prod');
    await scene.adopt(['prod']);
    scene.wait(31);
    await isHeld(id, 'control-plane-alive');
    assert.ok(!scene.isRunning(stuck));
    scene.cluster.putControlPlane('prod', { deletionTimestamp: toTime(scene.clock.now()) });
    await isReaped(id);
  });

  it('holds while a dying API answers, and takes one silence for a new grace period, not for death', async () => {
    scene.answering.add(ENDPOINT);
    const id = await scene.leak('prod', { endpoint: ENDPOINT });
    assert.deepEqual([scene.record('prod').status.reason, scene.isRunning(id)], ['api-answers', true]);
    scene.answering.clear();
    assert.equal(verdict(await scene.reap(), 'prod'), 'waiting');
    scene.wait(30);
    await isReaped(id);
  });

  it('remembers an answer or a launch from a pass that could not read everything', async () => {
    const id = await scene.leak('prod', { endpoint: ENDPOINT });
    await scene.leak('other');
    const late = scene.aws().add('instances', 'other');
    scene.answering.add(ENDPOINT);
    await scene.reap({ intercept: failing('eksClusters') });
    scene.answering.clear();
    scene.aws().resources.delete(late);
    const report = await scene.reap();
    assert.deepEqual(
      [verdict(report, 'prod'), verdict(report, 'other')],
      ['held: api-answers', 'held: launched-after-deletion'],
    );
    assert.ok(scene.isRunning(id));
  });

  it("lets only the record's own reap-now cut short the wait after an API falls silent, and not below 30 minutes", async () => {
    scene.answering.add(ENDPOINT);
    const [tagged] = scene.launch('prod', 1, { tags: ours({ 'reap-now': 'true' }) });
    const annotations = ours({ 'reap-now': 'true', 'grace-period': '2h' });
    const id = await scene.leak('prod', { endpoint: ENDPOINT, annotations });
    scene.answering.clear();
    await scene.reap();
    scene.wait(29);
    scene.cluster.annotateRecord('prod', ours({ 'reap-now': 'true' }));
    await scene.reap();
    scene.wait(1);
    scene.cluster.annotateRecord('prod', ours({ 'reap-now': undefined }));
    await scene.reap();
    assert.ok(scene.isRunning(id) && scene.isRunning(tagged));
    scene.cluster.annotateRecord('prod', ours({ 'reap-now': 'true' }));
    await isReaped(id);
  });

  it('sweeps a leftover from before the deletion, and holds for one that is made much later', async () => {
    await scene.leak('prod');
    await isReaped(scene.leave('launch-templates', 'prod'));
    scene.wait(60);
    const late = scene.aws().add('launch-templates', 'prod');
    assert.deepEqual(
      [verdict(await scene.reap(), 'prod'), scene.aws().exists(late)],
      ['held: launched-after-deletion', true],
    );
  });

  it('does not let an opt-in for an earlier cluster beat the opt-out of a new one', async () => {
    await scene.leak('prod');
    scene.cluster.annotateRecord('prod', ours({ enabled: 'true', 'grace-period': '0' }));
    await isHeld(await scene.leak('prod', { annotations: ours({ enabled: 'false' }) }), 'opted-out');
    assert.deepEqual(scene.record('prod').annotations, {});
  });

  it('names the infraID in the command of a Held event, where the record has another name', async () => {
    await scene.leak('Odd Name', { pausedUntil: 'true' });
    const { message } = scene.cluster.events.find(({ reason }) => reason === 'Held');
    assert.equal(message, "Not reaped: paused. Run: karpenter-reaper explain 'Odd Name'");
  });

  it('lifts an answering API only for an adoption that overrode it', async () => {
    const id = await scene.leak('prod', { endpoint: ENDPOINT });
    await scene.adopt(['prod']);
    scene.answering.add(ENDPOINT);
    scene.wait(31);
    await isHeld(id, 'api-answers');
    await adoptionLifts(id);
  });

  it('does not hold for an endpoint that a live cluster here has now', async () => {
    scene.answering.add(ENDPOINT);
    scene.create('successor', { endpoint: ENDPOINT });
    await isReaped(await scene.leak('prod', { endpoint: ENDPOINT }));
  });

  it('deletes nothing when the probe was cut off', async () => {
    const id = await scene.leak('prod', { endpoint: ENDPOINT });
    assert.match(verdict(await scene.reap({ intercept: failing('apiAnswers', 'stopped') }), 'prod'), /^unknown/);
    assert.ok(scene.isRunning(id));
  });

  it('holds after a later launch, even once that instance has gone again', async () => {
    const id = await scene.leak('prod');
    const late = scene.aws().add('instances', 'prod');
    await isHeld(id, 'launched-after-deletion');
    scene.aws().resources.delete(late);
    await isHeld(id, 'launched-after-deletion');
    await adoptionLifts(id);
  });

  it('does not hold for a launch while its control plane here was still serving', async () => {
    scene.create('prod', { finalizers: [HYPERSHIFT] });
    scene.cluster.putControlPlane('prod');
    scene.cluster.deployments.set('clusters-prod', 'available');
    scene.delete('prod');
    await scene.reap();
    scene.wait(31);
    await isReaped(scene.aws().add('instances', 'prod'));
  });

  it('keeps single resources by their tags, and holds the cluster when only those are left', async () => {
    const id = await scene.leak('prod');
    const tags = [
      ours({ keep: '' }),
      ours({ enabled: 'false' }),
      { 'hypershift.openshift.io/do-not-delete': 'true' },
      { 'kubernetes.io/cluster/other': 'shared' },
      { 'eks:eks-cluster-name': 'other' },
    ];
    const kept = tags.map((one) => scene.launch('prod', 1, { tags: { ...one, ...ours({ force: 'true' }) } })[0]);
    const [released] = scene.launch('prod', 1, { tags: ours({ keep: 'False', enabled: 'true' }) });
    const report = await scene.reap();
    assert.deepEqual(
      [id, released, ...kept].map((one) => action(report, one)),
      [
        'deleted',
        'deleted',
        'kept: keep-tag',
        'kept: keep-tag',
        'kept: do-not-delete',
        'kept: two-clusters',
        'kept: two-clusters',
      ],
    );
    scene.wait(2);
    await isHeld(kept[0], 'keep-tag');
  });
});

describe("someone else's cluster", () => {
  let scene;
  let peer;
  beforeEach(() => {
    scene = new Scene();
    scene.peers.push((peer = new SandboxCluster(scene.clock, 'peer')));
  });

  const CLAIMS = {
    'eks-cluster': [() => scene.aws().eks.add('prod'), () => scene.aws().eks.clear()],
    'other-management-cluster': [
      () => peer.create({ ...HOME, name: 'moved', infraID: 'prod' }),
      () => peer.clusters.clear(),
    ],
    ignored: [() => (scene.settings.ignore = ['{x,Pr}o?']), () => (scene.settings.ignore = ['pro'])],
  };
  for (const [reason, [claim, withdraw]] of Object.entries(CLAIMS)) {
    it(`is foreign (${reason}), is not described, and has no proof afterwards although it is still deleting here`, async () => {
      const id = await scene.leak('prod', { finalizers: [HYPERSHIFT] });
      claim();
      assert.equal(verdict(await scene.reap(), 'prod'), `foreign: ${reason}`);
      assert.deepEqual(scene.callsTo('find'), []);
      assert.match((await scene.adopt(['prod'], { override: true })).refused[0].reason, /foreign/);
      withdraw();
      assert.equal(verdict(await scene.reap(), 'prod'), 'unclaimed');
      assert.ok(scene.isRunning(id));
    });
  }

  it('is judged by one list of EKS clusters, the same for recorded clusters and for strangers', async () => {
    await scene.leak('prod');
    scene.launch('stranger');
    const report = await scene.scan();
    assert.deepEqual([verdict(report, 'prod'), verdict(report, 'stranger')], ['due', 'unclaimed']);
    assert.equal(scene.callsTo('eksClusters').length, 1);
  });

  it('is not ours to call foreign when the peer is this very cluster', async () => {
    scene.peers.push(scene.cluster);
    const id = scene.create('prod', { finalizers: [HYPERSHIFT] });
    scene.delete('prod');
    scene.wait(31);
    assert.equal(action(await scene.reap(), id), 'deleted');
  });

  it('keeps its proof when it is deleted between reading this very cluster as a peer and as our own', async () => {
    scene.peers[0] = scene.cluster;
    const id = scene.create('prod');
    await scene.reap();
    await scene.reap({
      intercept: after(
        (call) => call.to === 'peer',
        () => scene.delete('prod'),
      ),
    });
    scene.wait(30);
    assert.equal(action(await scene.reap(), id), 'deleted');
  });

  for (const [what, call] of [
    ['EKS', 'eksClusters'],
    ['a peer', (one) => one.to === 'peer'],
    ['its instances', (one) => one.name === 'find' && one.args[0] === 'instances'],
  ]) {
    it(`cannot be ruled out while ${what} cannot be read`, async () => {
      const id = await scene.leak('prod');
      const report = await scene.reap({ intercept: failing(call) });
      assert.deepEqual(
        [entry(report, 'prod').verdict, entry(report, 'prod').leaked, report.complete],
        ['unknown', { instances: 1 }, false],
      );
      assert.ok(scene.isRunning(id));
      assert.equal(action(await scene.reap(), id), 'deleted');
    });
  }
});
