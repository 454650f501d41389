import assert from 'node:assert/strict';
import { HOME, failing, ours, verdict } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

describe('what is known of a running cluster', () => {
  let scene: TeardownScene;
  let id;

  beforeEach(async () => {
    scene = new TeardownScene();
    id = scene.host('web');
    await scene.reap();
  });

  const last = async (minutes) => verdict((await scene.reapFor(minutes)).at(-1), 'web');

  async function remove() {
    scene.remove('web');
    await scene.reap();
  }

  /** GitOps makes the manifest again, and prunes it. With `serves`, a control plane has come up in between. */
  async function reappear({ serves = false, ...more } = {}) {
    scene.cluster.create({ ...HOME, name: 'web', infraID: 'web', ...more });
    scene.cluster.putControlPlane('web');
    scene.setApiDeployment('web', 'down');
    await scene.reapFor(5);
    if (serves) scene.setApiDeployment('web', 'available');
    await scene.reapAfter(5);
    await remove();
  }

  describe('when a HostedCluster with its infraID appears and is pruned', () => {
    const KNOWN = {
      'foreign: disowned': async () => {
        await remove();
        await scene.disown(['web']);
      },
      'held: paused': async () => {
        scene.edit('web', { pausedUntil: 'true' });
        await scene.reap();
        await remove();
      },
      'held: opted-out': async () => {
        scene.edit('web', { annotations: ours({ enabled: 'false' }) });
        await scene.reap();
        await remove();
      },
      'held: launched-after-deletion': async () => {
        await remove();
        scene.launchNow('web');
        await scene.reap();
      },
      'held: api-answers': async () => {
        scene.setAnswering('web', true);
        await remove();
        await scene.reapFor(15);
        scene.setAnswering('web', false);
      },
    };

    for (const [expected, learn] of Object.entries(KNOWN)) {
      it(`stays ${expected} if no control plane served it, however often that happens`, async () => {
        await learn();
        await reappear();
        await reappear();
        assert.equal(await last(90), expected);
        assert.ok(scene.isRunning(id));
      });

      it(`is no longer ${expected} once a control plane has served it`, async () => {
        await learn();
        await reappear({ serves: true });
        await last(35);
        assert.ok(!scene.isRunning(id));
      });
    }

    it('is still asked at its old address, though the new HostedCluster has another', async () => {
      await remove();
      await reappear({ endpoint: 'new.invalid:6443' });
      scene.setAnswering('web', true);
      assert.equal(await last(35), 'held: api-answers');
    });

    it('needs nobody if it had shown no sign of life', async () => {
      await remove();
      await reappear();
      await last(35);
      assert.ok(!scene.isRunning(id));
    });

    it("does not take the old cluster's control plane, in another namespace, for the new one's", async () => {
      scene.strip('web');
      await scene.disown(['web']);
      scene.cluster.create({ ...HOME, name: 'other', infraID: 'web' });
      await scene.reap();
      scene.delete('other');
      scene.removePlane('web');
      assert.equal(await last(60), 'foreign: disowned');
    });

    it('stays disowned after a cluster on another platform has had its infraID', async () => {
      await KNOWN['foreign: disowned']();
      await reappear({ onAWS: false, serves: true });
      assert.equal(await last(5), 'foreign: disowned');
    });

    it('stays held while its control plane lives on under another infraID', async () => {
      scene.strip('web');
      scene.editPlane('web', { infraID: 'web-new' });
      scene.cluster.create({ ...HOME, name: 'other', infraID: 'web' });
      await scene.reap();
      scene.delete('other');
      assert.equal(await last(60), 'held: control-plane-alive');
    });
  });

  describe('when a restore fails, and is deleted for another try', () => {
    const minutesLeft = async () => {
      const { clusters } = await scene.scan();
      return Math.round((Date.parse(clusters[0].reapAfter) - scene.clock.now()) / 60_000);
    };

    for (const [onRecord, onNew, minutes] of [
      ['72h', undefined, 72 * 60],
      ['72h', '1h', 72 * 60],
      ['2h', '3h', 3 * 60],
      ['5m', undefined, 30],
    ]) {
      it(`has ${minutes} minutes, with ${onRecord} on its record and ${onNew ?? 'no grace period'} on the restored one`, async () => {
        scene.cluster.annotateRecord('web', ours({ 'grace-period': onRecord }));
        await remove();
        await reappear({ serves: true, annotations: onNew ? ours({ 'grace-period': onNew }) : {} });
        assert.equal(await minutesLeft(), minutes);
      });
    }

    for (const [onOld, minutes] of [
      ['72h', 72 * 60],
      ['5m', 30],
    ]) {
      it(`has ${minutes} minutes, with ${onOld} on the HostedCluster that was lost`, async () => {
        scene.edit('web', { annotations: ours({ 'grace-period': onOld }) });
        await scene.reap();
        await remove();
        await reappear();
        assert.equal(await minutesLeft(), minutes);
      });
    }

    it('takes a short grace period that is set afterwards', async () => {
      scene.cluster.annotateRecord('web', ours({ 'grace-period': '72h' }));
      await remove();
      await reappear();
      scene.cluster.annotateRecord('web', ours({ 'grace-period': '5m' }));
      assert.equal(await minutesLeft(), 5);
    });

    it('keeps a reap-now of false, which outvotes the mark on the restored one', async () => {
      scene.cluster.annotateRecord('web', ours({ 'reap-now': 'false' }));
      await remove();
      await reappear({ annotations: ours({ 'reap-now': 'true' }) });
      assert.equal(await minutesLeft(), 30);
    });
  });

  describe('when a backup tool puts its record back', () => {
    function restore({ spec }) {
      scene.cluster.ledger.delete('web');
      scene.cluster.saveRecord({ annotations: {}, spec: { ...spec, restoredBy: 'nightly' }, status: {} });
    }

    it('is no proof, until a person adopts it', async () => {
      const backup = scene.record('web');
      await remove();
      await scene.disown(['web']);
      restore(backup);
      assert.equal(await last(90), 'unclaimed');
      assert.match((await scene.scan()).clusters[0].detail, /Velero restore nightly/);
      await scene.adopt(['web']);
      await last(35);
      assert.ok(!scene.isRunning(id));
    });

    it('is proof again once a pass has seen the cluster live', async () => {
      restore(scene.record('web'));
      await scene.reap();
      await remove();
      await last(35);
      assert.ok(!scene.isRunning(id));
    });
  });

  describe('when its API falls silent', () => {
    async function answerFor(minutes) {
      scene.setAnswering('web', true);
      await remove();
      assert.equal(await last(minutes), 'held: api-answers');
      scene.setAnswering('web', false);
    }

    it('is held until a person overrides it, if it had answered well past the stop', async () => {
      await answerFor(10);
      assert.equal(await last(120), 'held: api-answers');
      assert.match((await scene.adopt(['web'])).refused[0].reason, /still answered at .*api-answers/);
      await scene.adopt(['web'], { override: true });
      await last(35);
      assert.ok(!scene.isRunning(id));
    });

    it('is reaped if it answered only as it died', async () => {
      await answerFor(5);
      await last(35);
      assert.ok(!scene.isRunning(id));
    });

    it("is reaped if the answers were another cluster's here, which has its address now", async () => {
      scene.host('next', { endpoint: scene.record('web').spec.hostedCluster.endpoint });
      scene.delete('next');
      await answerFor(20);
      await last(35);
      assert.ok(!scene.isRunning(id));
    });
  });

  for (const isPolled of [true, false]) {
    it(`is ${isPolled ? 'held' : 'reaped'} by CloudTrail's word only once it is known that its own Karpenter has stopped`, async () => {
      scene.settings = { cloudtrail: true };
      if (isPolled) scene.polling.add('web');
      scene.delete('web');
      scene.setApiDeployment('web', 'down');
      await scene.reap();
      await scene.reapAfter(35, { intercept: failing('karpenterRuns') });
      assert.ok(scene.isRunning(id));
      await last(20);
      assert.equal(scene.isRunning(id), isPolled);
    });
  }

  describe('when a launch template is made', () => {
    async function templateAfter(minutes) {
      await scene.reapFor(minutes, {}, 1);
      const template = scene.aws().add('launch-templates', 'web');
      await scene.reapAfter(1);
      scene.aws().resources.delete(template);
      await last(40);
    }

    function stickWithKarpenterRunning() {
      scene.delete('web');
      scene.setApiDeployment('web', 'down');
      scene.cluster.karpenterPods.add('clusters-web');
    }

    for (const resources of [['instances', 'launch-templates'], ['instances']]) {
      it(`is held if that is 4 minutes after the stop, with ${resources.join(' and ')} on`, async () => {
        scene.settings = { resources };
        await remove();
        await templateAfter(4);
        assert.equal(await last(0), 'held: launched-after-deletion');
      });
    }

    it('is reaped if that is 2 minutes after the stop', async () => {
      await remove();
      await templateAfter(2);
      assert.ok(!scene.isRunning(id));
    });

    it('is reaped if its own Karpenter here was still running', async () => {
      stickWithKarpenterRunning();
      await templateAfter(20);
      assert.ok(!scene.isRunning(id));
    });

    it('is held if its own Karpenter here had stopped minutes before', async () => {
      stickWithKarpenterRunning();
      await scene.reapFor(10);
      scene.cluster.karpenterPods.clear();
      await templateAfter(4);
      assert.equal(await last(0), 'held: launched-after-deletion');
    });
  });
});
