/** Ways in which a running cluster can look dead. Each test that keeps has a twin that reaps. */
import assert from 'node:assert/strict';
import { MINUTE, toTime } from '../../src/model/values.ts';
import { HOME, HYPERSHIFT, action, entry, failing, ours, verdict } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

describe('a cluster that may still run', () => {
  let scene, id;
  beforeEach(async () => {
    scene = new TeardownScene();
    id = scene.host('prod');
    await scene.reap();
    scene.wait(1);
  });
  const last = async (minutes, given?) => verdict((await scene.reapFor(minutes, given)).at(-1), 'prod');

  describe('under another infraID', () => {
    const WAYS = {
      'has a new one': () => scene.edit('prod', { infraID: 'prod-2' }),
      'has none': () => scene.edit('prod', { infraID: undefined }),
      'is force-removed and made again': () => {
        scene.strip('prod');
        scene.cluster.create({ ...HOME, name: 'prod', infraID: 'prod-2', finalizers: [HYPERSHIFT] });
      },
    };
    for (const [way, change] of Object.entries(WAYS)) {
      it(`is held if its HostedCluster ${way}, and reaped a grace period after all of it is gone`, async () => {
        change();
        scene.editPlane('prod', { infraID: 'prod-2' });
        assert.equal(await last(120), 'held: control-plane-alive');
        scene.remove('prod');
        assert.equal(await last(25), 'waiting');
        assert.ok(scene.isRunning(id));
        await scene.reapAfter(6);
        assert.ok(!scene.isRunning(id));
      });
    }

    it('is reaped if only its name has gone to a new cluster, with a new control plane', async () => {
      scene.remove('prod');
      scene.cluster.create({ ...HOME, name: 'prod', infraID: 'prod-2' });
      scene.cluster.putControlPlane('prod', { infraID: 'prod-2' });
      await scene.reapFor(35);
      assert.ok(!scene.isRunning(id));
    });
  });

  describe('that is scaled up here again', () => {
    for (const isStopSeen of [true, false]) {
      for (const [when, held] of [
        ['while it was stopped', true],
        ['afterwards', false],
      ]) {
        it(`is ${held ? 'held' : 'reaped'} if it launched ${when}, and a pass ${isStopSeen ? 'saw' : 'missed'} the stop`, async () => {
          scene.delete('prod');
          await scene.reapAfter(1);
          scene.setApiDeployment('prod', 'down');
          if (isStopSeen) await scene.reapAfter(1);
          if (held) scene.launchNow('prod');
          scene.wait(1);
          scene.setApiDeployment('prod', 'available');
          if (!held) scene.launchNow('prod');
          assert.equal(verdict(await scene.reapAfter(30), 'prod'), held ? 'held: launched-after-deletion' : 'due');
          assert.equal(scene.isRunning(id), held);
        });
      }
    }
  });

  describe("with a grace-period on an earlier cluster's record", () => {
    for (const isNew of [true, false]) {
      it(isNew ? 'gets the usual one' : 'is reaped by it if it is the same cluster', async () => {
        scene.cluster.annotateRecord('prod', ours({ 'grace-period': '1m' }));
        if (isNew) {
          scene.remove('prod');
          scene.host('prod');
        }
        await scene.reap();
        scene.remove('prod');
        await scene.reapFor(10);
        assert.equal(scene.isRunning(id), isNew);
      });
    }
  });

  describe('with a hold from a later release', () => {
    const edit = (change) => {
      const { spec, status, ...rest } = scene.record('prod');
      scene.cluster.saveRecord({ ...rest, spec: { ...spec, ...change.spec }, status: { ...status, ...change.status } });
    };
    for (const [where, change] of Object.entries({
      'as its reason': { status: { verdict: 'held', reason: 'frozen' } },
      'behind one that we know': { spec: { holds: ['paused', 'frozen'] } },
    })) {
      it(`is held if that is stored ${where}, also after a failed pass, until it is adopted with --override`, async () => {
        scene.remove('prod');
        await scene.reap();
        edit(change);
        await scene.reap({ intercept: failing('find') });
        assert.equal(await last(60), 'held: frozen');
        assert.match((await scene.adopt(['prod'])).refused[0].reason, /unknown-hold/);
        assert.ok(scene.isRunning(id));
        await scene.adopt(['prod'], { override: true });
        await scene.reapAfter(31);
        assert.ok(!scene.isRunning(id));
      });
    }
  });

  describe('under --cloudtrail', () => {
    beforeEach(() => (scene.settings = { cloudtrail: true }));

    it('is not reaped while the trail is late, and is once it has caught up', async () => {
      scene.aws().trailDelay = 20 * MINUTE;
      scene.remove('prod');
      const report = (await scene.reapFor(35)).at(-1);
      assert.deepEqual([entry(report, 'prod').verdict, report.errors[0].code], ['unknown', 'trail-late']);
      assert.ok(scene.isRunning(id));
      scene.aws().trailDelay = 5 * MINUTE;
      await scene.reapAfter(5);
      assert.ok(!scene.isRunning(id));
    });

    for (const [delay, isWhole, isReaped] of [
      [15, true, true],
      [15, false, false],
      [10, false, true],
    ]) {
      it(`is ${isReaped ? '' : 'not '}reaped if the newest call is ${delay} minutes old in ${isWhole ? 'an idle' : 'a busy'} account`, async () => {
        scene.aws().trailDelay = delay * MINUTE;
        scene.remove('prod');
        const intercept = (call, proceed) => (call.name === 'karpenterPolls' ? { ...proceed(), isWhole } : proceed());
        await scene.reapFor(35, { intercept });
        assert.equal(scene.isRunning(id), !isReaped);
      });
    }

    it("is not reaped on an idle account's trail that ends before a Karpenter must have polled", async () => {
      scene.aws().trailDelay = 15 * MINUTE;
      scene.remove('prod');
      await scene.reapFor(15, { gracePeriod: 0 });
      assert.ok(scene.isRunning(id));
      await scene.reapAfter(5, { gracePeriod: 0 });
      assert.ok(!scene.isRunning(id));
    });

    for (const api of ['down', 'available']) {
      for (const isMoved of [false, true]) {
        it(`with its API ${api} here and its own Karpenter polling, is ${isMoved ? 'held if a second one polls too' : 'reaped, though that one renews its session'}`, async () => {
          scene.polling.add('prod');
          if (isMoved) scene.alsoPolling.add('prod');
          scene.setApiDeployment('prod', api);
          scene.cluster.karpenterPods.add('clusters-prod');
          scene.wait(45);
          scene.delete('prod');
          assert.equal(await last(30), isMoved ? 'held: karpenter-active' : 'due');
          assert.equal(scene.isRunning(id), isMoved);
        });
      }
    }

    for (const isMoved of [false, true]) {
      it(`is ${isMoved ? 'held if polls go on after' : 'reaped once'} its own Karpenter has stopped`, async () => {
        scene.polling.add('prod');
        scene.setApiDeployment('prod', 'down');
        scene.cluster.karpenterPods.add('clusters-prod');
        scene.delete('prod');
        assert.equal(await last(20), 'waiting');
        scene.cluster.karpenterPods.clear();
        if (!isMoved) scene.polling.clear();
        assert.equal(await last(15), isMoved ? 'held: karpenter-active' : 'due');
        assert.equal(scene.isRunning(id), isMoved);
      });
    }

    it("shows an unclaimed cluster's polls in scan and explain, and offers only a silent one for adoption", async () => {
      for (const name of ['busy', 'dead']) scene.launch(name);
      scene.polling.add('busy');
      scene.wait(15);
      const report = await scene.scan();
      const signsOf = ({ clues }) => clues.signsOfLife.map(({ sign }) => sign);
      assert.deepEqual(signsOf(entry(report, 'busy')), ['karpenter-active']);
      assert.deepEqual(signsOf((await scene.explain('busy')).clusters[0]), ['karpenter-active']);
      assert.match(entry(report, 'dead').nextCommand, /adopt/);

      const blind = await scene.scan({ intercept: failing('karpenterPolls', 'denied') });
      assert.deepEqual([blind.errors.length, blind.warnings.length], [0, 1]);
    });
  });

  describe('as the target of a balancer with the name of a dead one', () => {
    const tags = { 'elbv2.k8s.aws/cluster': 'dead' };
    const resources = ['instances', 'load-balancers', 'target-groups', 'security-groups'];
    async function balancerOf(targetOf, own = tags) {
      const worker = await scene.leak('dead');
      const add = (kind, more) => scene.aws().add(kind, 'dead', { tags: own, createdAt: toTime(0), ...more });
      const groups = [add('target-groups', {}), add('security-groups', { name: 'k8s-web' })];
      return [add('load-balancers', { targets: [targetOf(worker)], groups }), ...groups];
    }
    const left = (ids) => ids.filter((one) => scene.aws().exists(one));

    it('keeps it with its groups, suggests no deletion, and calls the dead one clean', async () => {
      const ids = await balancerOf(() => id);
      const report = (await scene.reapFor(5, { resources })).at(-1);
      assert.deepEqual(left(ids), ids);
      assert.deepEqual([verdict(report, 'dead'), action(report, ids[2])], ['clean', 'kept: serves-others']);
      const [{ remains }] = (await scene.explain('dead', { resources })).clusters;
      assert.deepEqual(
        remains.items.map(({ command }) => command),
        [null, null, null],
      );
    });

    it("deletes one whose targets are the dead cluster's own", async () => {
      const ids = await balancerOf((worker) => worker);
      await scene.reapFor(5, { resources });
      assert.deepEqual(left(ids), []);
    });

    it("keeps it, and a Service's too, and fails the pass, if its targets may not be read", async () => {
      const [copied] = await balancerOf((worker) => worker);
      const service = scene.aws().add('load-balancers', 'web', {
        tags: { 'kubernetes.io/cluster/web': 'owned', 'kubernetes.io/service-name': 'a/b' },
      });
      await scene.leak('web');
      const report = await scene.reap({ resources, intercept: failing('trafficOf', 'denied') });
      assert.deepEqual([left([copied, service]), report.complete], [[copied, service], false]);
    });
  });
});
