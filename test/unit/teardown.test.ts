import assert from 'node:assert/strict';
import { ourAnnotations } from '../../src/kube/resources/annotations.ts';
import { HOUR, MINUTE } from '../../src/model/values.ts';
import { GATE, HYPERSHIFT, after, entry, failing, ours, verdict } from '../support/scene.ts';
import { BACKUP, TeardownScene } from '../support/teardown-scene.ts';

describe('a real teardown', () => {
  let scene, id;
  beforeEach(() => (scene = new TeardownScene()));

  async function seen(more) {
    id = scene.host('prod', more);
    await scene.reap();
  }
  const assertKept = (report, expected) =>
    assert.deepEqual([verdict(report, 'prod'), scene.isRunning(id)], [expected, true]);
  const assertReaped = (report) => assert.deepEqual([verdict(report, 'prod'), scene.isRunning(id)], ['due', false]);

  it('has a phase', async () => {
    await seen();
    const phases = [];
    for (const step of [() => {}, scene.delete, scene.deletePlane, scene.removePlane, scene.strip]) {
      step.call(scene, 'prod');
      phases.push(entry(await scene.reap(), 'prod').phase);
    }
    assert.deepEqual(phases, ['live', 'deleting', 'control-plane-deleting', 'control-plane-gone', 'gone']);
  });

  describe('an API that answers', () => {
    const PHASES = {
      'while its deletion hangs': () => scene.delete('prod'),
      'while its control plane is being deleted': () => (scene.delete('prod'), scene.deletePlane('prod')),
      'with the HostedCluster gone and its control plane stuck': () => (scene.strip('prod'), scene.deletePlane('prod')),
    };
    beforeEach(async () => {
      await seen();
      scene.setAnswering('prod', true);
    });

    for (const [when, arrange] of Object.entries(PHASES)) {
      it(`${when} is explained by an Available kube-apiserver here`, async () => {
        arrange();
        assertKept(await scene.reap(), 'waiting');
        assertReaped(await scene.reapAfter(31));
      });

      for (const state of ['down', 'absent']) {
        it(`${when} holds the cluster if that Deployment is ${state}, whatever its neighbour's is`, async () => {
          scene.host('neighbour');
          scene.setApiDeployment('prod', state);
          arrange();
          await scene.reap();
          assertKept(await scene.reapAfter(31), 'held: api-answers');
        });
      }

      it(`${when} is not explained by a Deployment that cannot be read`, async () => {
        arrange();
        const reports = await scene.reapFor(40, { intercept: failing('apiDeployment', 'denied') });
        assert.ok(scene.isRunning(id));
        assert.notDeepEqual([...reports.at(-1).errors, ...reports.at(-1).warnings], []);
      });
    }

    it('is not explained by a Deployment whose control plane is gone', async () => {
      scene.delete('prod');
      scene.cluster.planes.clear();
      assertKept(await scene.reapAfter(31), 'held: api-answers');
    });

    it('stays unexplained when the old control plane is scaled up again', async () => {
      scene.setApiDeployment('prod', 'down');
      scene.delete('prod');
      await scene.reap();
      scene.setApiDeployment('prod', 'available');
      assertKept(await scene.reapAfter(60), 'held: api-answers');
    });

    it('holds nothing once it is silent with the control plane here down', async () => {
      scene.setApiDeployment('prod', 'down');
      scene.setAnswering('prod', false);
      scene.delete('prod');
      assertReaped(await scene.reapAfter(31));
    });
  });

  describe('an API that falls silent', () => {
    const HASTE = {
      'grace-period: "0"': () => scene.cluster.annotateRecord('prod', ours({ 'grace-period': '0' })),
      '--grace-period 0': () => (scene.settings = { gracePeriod: 0 }),
      'reap-now on the record': () => scene.cluster.annotateRecord('prod', ours({ 'reap-now': 'true' })),
      'reap-now on the instance': () => Object.assign(scene.aws().resources.get(id).tags, ours({ 'reap-now': 'true' })),
    };
    async function answersAsItDies() {
      scene.setAnswering('prod', true);
      scene.remove('prod');
      await scene.reapFor(5);
      scene.setAnswering('prod', false);
    }

    for (const [mark, hasten] of Object.entries(HASTE)) {
      it(`must stay so for 30 minutes despite ${mark}`, async () => {
        await seen();
        hasten();
        await answersAsItDies();
        await scene.reap();
        await scene.reapAfter(29);
        assert.ok(scene.isRunning(id));
        await scene.reapAfter(2);
        assert.ok(!scene.isRunning(id));
      });

      it(`is not waited for with ${mark} if it never answered`, async () => {
        await seen();
        hasten();
        scene.remove('prod');
        await scene.reap();
        assert.ok(!scene.isRunning(id));
      });
    }

    it('starts its 30 minutes again after one more answer', async () => {
      await seen({ annotations: ours({ 'grace-period': '0' }) });
      await answersAsItDies();
      await scene.reap();
      scene.setAnswering('prod', true);
      assertKept(await scene.reapAfter(4), 'held: api-answers');
      scene.setAnswering('prod', false);
      await scene.reap();
      await scene.reapAfter(29);
      assert.ok(scene.isRunning(id));
    });

    it('waits for a grace period that is longer than that, counted from the silence', async () => {
      await seen({ annotations: ours({ 'grace-period': '2h' }) });
      await answersAsItDies();
      await scene.reap();
      await scene.reapAfter(119);
      assert.ok(scene.isRunning(id));
      assertReaped(await scene.reapAfter(2));
    });
  });

  describe("a launch while a third party's finalizer keeps the HostedCluster", () => {
    beforeEach(async () => {
      await seen({ finalizers: [BACKUP] });
      scene.delete('prod');
    });

    for (const [what, stop] of Object.entries({
      gone: () => scene.removePlane('prod'),
      'scaled down': () => scene.setApiDeployment('prod', 'down'),
    })) {
      it(`holds the cluster if the control plane here was ${what}, until it is adopted`, async () => {
        stop();
        await scene.reap();
        const newcomer = scene.launchNow('prod');
        assertKept(await scene.reapAfter(31), 'held: launched-after-deletion');
        scene.end(newcomer);
        scene.remove('prod');
        assertKept(await scene.reapAfter(120), 'held: launched-after-deletion');
        await scene.adopt(['prod'], { override: true });
        assertReaped(await scene.reapAfter(31));
      });

      it(`does not if it came before the control plane was ${what}`, async () => {
        await scene.reap();
        const newcomer = scene.launchNow('prod');
        scene.wait(1);
        stop();
        await scene.reap();
        assertReaped(await scene.reapAfter(31));
        assert.ok(!scene.isRunning(newcomer));
      });
    }
  });

  describe('a Karpenter here that relaunches', () => {
    beforeEach(async () => {
      await seen();
      scene.delete('prod');
      scene.wait(31);
    });
    async function relaunched(given) {
      await scene.reap(given);
      assert.ok(!scene.isRunning(id));
      id = scene.launchNow('prod');
    }

    it('is fought once, and then held with an event and a metric for as long as it is here', async () => {
      await relaunched();
      for (const report of await scene.reapFor(240, {}, 30)) assertKept(report, 'held: relaunching');
      assert.equal(scene.eventReasons('prod').filter((reason) => reason === 'Held').length, 1);
      assert.deepEqual(await scene.metric('cluster_held', { reason: 'relaunching' }), [1]);
      assert.match(JSON.stringify(await scene.explain('prod')), /karpenter-operator/);
    });

    it('is held although a pass in between found nothing', async () => {
      await scene.reap();
      await scene.reapAfter(2);
      id = scene.launchNow('prod');
      assertKept(await scene.reap(), 'held: relaunching');
    });

    it('is held although the pass that terminated could not write that down', async () => {
      await relaunched({
        intercept: failing((call) => call.name === 'saveRecord' && scene.callsTo('terminate').length > 0),
      });
      assertKept(await scene.reapAfter(2), 'held: relaunching');
    });

    it('is held whatever would hasten it', async () => {
      await relaunched();
      scene.cluster.annotateRecord('prod', ours({ 'reap-now': 'true', force: 'true' }));
      assertKept(await scene.reapAfter(2, { gracePeriod: 0 }), 'held: relaunching');
    });

    it('keeps the instances that the cap had left', async () => {
      const [spared] = scene.launch('prod');
      await scene.reap({ maxTerminations: 1 });
      const left = scene.running([id, spared]);
      scene.launchNow('prod');
      await scene.reapAfter(2);
      assert.deepEqual([left.length, scene.running(left)], [1, left]);
    });

    it('is not held for a launch before our first termination, nor after a dry run', async () => {
      await scene.reap({ dryRun: true });
      id = scene.launchNow('prod');
      assertReaped(await scene.reapAfter(1));
      assert.equal(verdict(await scene.reapAfter(2), 'prod'), 'clean');
    });

    it('is reaped a grace period after its control plane has gone, and not before', async () => {
      await relaunched();
      await scene.reap();
      scene.deletePlane('prod');
      assertKept(await scene.reapAfter(120), 'held: relaunching');
      scene.remove('prod');
      await scene.reap();
      await scene.reapAfter(29);
      assert.ok(scene.isRunning(id));
      assertReaped(await scene.reapAfter(2));
    });

    it('stays held if the launches go on without that control plane', async () => {
      await relaunched();
      await scene.reap();
      scene.remove('prod');
      await scene.reap();
      scene.launchNow('prod');
      await scene.reap();
      assertKept(await scene.reapAfter(120), 'held: launched-after-deletion');
    });

    it('is forgotten when the cluster is made again', async () => {
      await relaunched();
      await scene.reap();
      scene.remove('prod');
      await seen();
      scene.delete('prod');
      scene.launchNow('prod');
      assertReaped(await scene.reapAfter(31));
    });
  });

  describe('with the gate as the last finalizer', () => {
    async function gated(annotations) {
      scene.settings = { finalizer: true };
      await seen({ annotations });
      scene.delete('prod');
      scene.removePlane('prod');
      scene.edit('prod', { finalizers: [GATE] });
    }

    it("a cluster's own grace period stands, and the gate still times out", async () => {
      await gated(ours({ 'grace-period': '2d' }));
      for (const report of await scene.reapFor(70, {}, 10)) assertKept(report, 'waiting');
      assert.equal(scene.finalizers('prod'), undefined);
      assertKept(await scene.reapAfter(46 * 60), 'waiting');
      assertReaped(await scene.reapAfter(60));
    });

    it("the installation's is cut short", async () => {
      await gated({});
      await scene.reapFor(2, {}, 2);
      assert.ok(!scene.isRunning(id));
    });
  });

  describe('many clusters that leave together', () => {
    let names, ids;
    async function fleetOf(size) {
      scene.settings.leakLimit = 'auto';
      names = Array.from({ length: size }, (_, n) => `c${n}`);
      ids = names.map((name) => scene.host(name));
      await scene.reap();
    }
    /** In `groups`, with a pass after each and `apart` minutes between them. */
    async function leave(count, how, groups = 1, apart = 0) {
      for (let n = 0; n < count; n++) {
        how(names[n], ids[n]);
        if ((n + 1) % (count / groups) > 0) continue;
        await scene.reap();
        scene.wait(apart);
      }
    }
    const hang = (name) => scene.delete(name);
    const vanish = (name) => scene.remove(name);
    const tidily = (name, instance) => (instance === ids[0] || scene.end(instance), scene.remove(name));

    for (const [what, how] of Object.entries({ 'are seen deleting': hang, vanish })) {
      for (const groups of [1, 5]) {
        it(`are held when 20 of 24 ${what} within 15 minutes, over ${groups} passes`, async () => {
          await fleetOf(24);
          await leave(20, how, groups, 3);
          for (const name of names.slice(0, 20)) scene.remove(name);
          const report = (await scene.reapFor(60, {}, 20)).at(-1);
          for (const name of names.slice(0, 20)) assert.equal(verdict(report, name), 'held: too-many-leaks');
          assert.deepEqual(scene.running(ids), ids);
        });
      }

      it(`are reaped when they ${what} four at a time, over a day apart`, async () => {
        await fleetOf(24);
        for (let n = 0; n < 12; n += 4) {
          for (const name of names.slice(n, n + 4)) how(name);
          await scene.reapFor(40, {}, 10);
          scene.wait(24 * 60);
        }
        assert.deepEqual(scene.running(ids), ids.slice(12));
      });
    }

    it('are held when their deletions all hang past the grace period', async () => {
      await fleetOf(6);
      await leave(6, hang);
      await scene.reapFor(60, {}, 20);
      assert.deepEqual(scene.running(ids), ids);
    });

    it('wait in a pass for one of them that is the first to notice, and are held by the passes after it', async () => {
      await fleetOf(6);
      names.forEach(vanish);
      assert.equal(verdict(await scene.reap({ only: 'c0', gracePeriod: 0 }), 'c0'), 'waiting');
      scene.wait(20);
      await scene.reapFor(40, {}, 20);
      assert.deepEqual(scene.running(ids), ids);
    });

    it('are held when no pass ran for an hour while they vanished', async () => {
      await fleetOf(6);
      await leave(3, vanish, 1, 10);
      names.slice(3).forEach(vanish);
      scene.wait(60);
      await scene.reapFor(40, {}, 20);
      assert.deepEqual(scene.running(ids), ids);
    });

    it('are held although no grace period is set', async () => {
      scene.settings = { gracePeriod: 0 };
      await fleetOf(6);
      await leave(6, hang);
      assert.deepEqual(scene.running(ids), ids);
    });

    for (const [what, isSeenDeleting] of [
      ['between two passes', false],
      ['under the eyes of a pass', true],
    ]) {
      it(`neither hold nor page when 11 of 12 go cleanly ${what}`, async () => {
        await fleetOf(12);
        const pages = [];
        const watch = async (minutes) => {
          const report = await scene.reapAfter(minutes);
          pages.push(...(await scene.metric('cluster_held')));
          return report;
        };
        if (isSeenDeleting) {
          names.forEach(hang);
          await watch(1);
        }
        names.forEach((name, n) => tidily(name, ids[n]));
        assert.equal(verdict(await watch(4), 'c0'), 'waiting');
        assert.equal(verdict(await watch(31), 'c0'), 'due');
        assert.deepEqual([scene.running(ids), pages.filter(Boolean)], [[], []]);
      });
    }

    it('are held when only half go cleanly', async () => {
      await fleetOf(12);
      scene.end(...ids.slice(6));
      await leave(12, vanish);
      await scene.reapAfter(31);
      assert.deepEqual(scene.running(ids), ids.slice(0, 6));
    });

    it('are held when the others have left machines behind', async () => {
      await fleetOf(12);
      for (const name of names) scene.aws().add('machines', name);
      await leave(12, tidily);
      assert.equal(verdict(await scene.reapAfter(31), 'c0'), 'held: too-many-leaks');
    });

    it('wait while the others cannot be looked at', async () => {
      await fleetOf(1);
      for (let n = 1; n < 12; n++) scene.host((names[n] = `far${n}`), { region: 'eu-west-1' });
      await scene.reap();
      names.forEach(vanish);
      await scene.reapFor(40, { intercept: failing((call) => call.scope?.region === 'eu-west-1') }, 20);
      assert.ok(scene.isRunning(ids[0]));
    });

    it('stay held when it is we who empty the others', async () => {
      await fleetOf(6);
      await leave(6, vanish);
      await scene.adopt(names.slice(1));
      await scene.reapFor(60, {}, 20);
      assert.deepEqual(scene.running(ids), [ids[0]]);
    });
  });

  describe('an attempt to opt out', () => {
    for (const [where, key, value, expected] of [
      ['annotations', 'Karpenter-Reaper.io/enabled', 'false', 'held: opted-out'],
      ['annotations', 'karpenter-reaper.io/Enabled', 'false', 'held: opted-out'],
      ['annotations', 'karpenter-reaper/enabled', 'false', 'held: opted-out'],
      ['annotations', 'karpenter_reaper.io/enabled', 'false', 'held: opted-out'],
      ['annotations', 'karpenter-reaper.io/keep', 'true', 'held: opted-out'],
      ['labels', 'karpenter-reaper.io/enabled', 'false', 'held: opted-out'],
      ['labels', 'karpenter-reaper.io/grace-period', '2d', 'held: opted-out'],
      ['labels', 'karpenter-reaper.io/enabled', 'true', 'due'],
      ['annotations', 'karpenter.sh/enabled', 'false', 'due'],
    ]) {
      it(`${key}: "${value}" in the ${where} is ${expected}`, async () => {
        id = await scene.leak('prod', { annotations: ourAnnotations({ [where]: { [key]: value } }) });
        assert.deepEqual([verdict(await scene.reap(), 'prod'), scene.isRunning(id)], [expected, expected !== 'due']);
      });
    }

    it('on the control plane holds the cluster, also once that is gone', async () => {
      await seen();
      scene.editPlane('prod', { annotations: ours({ enabled: 'false' }) });
      scene.delete('prod');
      assertKept(await scene.reapAfter(31), 'held: opted-out');
      scene.remove('prod');
      await scene.reap();
      assertKept(await scene.reapAfter(31), 'held: opted-out');
    });
  });

  it('reports a local clock that is wrong, and not one that is nearly right', async () => {
    const warnings = async (skew) => {
      scene.clock.skew = () => skew;
      return (await scene.reap()).warnings.map(({ code }) => code);
    };
    assert.deepEqual(
      [await warnings(-2 * HOUR), await warnings(2 * MINUTE), await warnings(2000)],
      [['clock-skew'], ['clock-skew'], []],
    );
  });

  describe('with --cloudtrail', () => {
    beforeEach(async () => {
      scene.settings = { cloudtrail: true };
      scene.polling.add('prod');
      await seen();
      scene.wait(20);
    });
    const lookUps = () => scene.callsTo('karpenterPolls').length;
    async function gone({ isMoved }) {
      scene.remove('prod');
      if (!isMoved) scene.polling.clear();
      return scene.reap();
    }

    it('a Karpenter that polls from elsewhere holds the cluster, for good, until adopt --override', async () => {
      await gone({ isMoved: true });
      assertKept(await scene.reapAfter(31), 'held: karpenter-active');
      scene.polling.clear();
      assertKept(await scene.reapAfter(600), 'held: karpenter-active');
      await scene.adopt(['prod']);
      assertKept(await scene.reapAfter(31), 'held: karpenter-active');
      await scene.adopt(['prod'], { override: true });
      assertReaped(await scene.reapAfter(31));
    });

    it('adopt --override lifts it while the polls go on', async () => {
      await gone({ isMoved: true });
      await scene.reapAfter(31);
      await scene.adopt(['prod'], { override: true });
      assertReaped(await scene.reapAfter(31));
    });

    it("its own Karpenter's last polls, and a neighbour's, hold nothing", async () => {
      await gone({ isMoved: false });
      scene.polling.add('prod-2');
      assertReaped(await scene.reapAfter(31));
    });

    it('a control plane here that still runs explains the polls', async () => {
      scene.delete('prod');
      await scene.reap();
      assertReaped(await scene.reapAfter(31));
    });

    it('one that is scaled down does not', async () => {
      scene.setApiDeployment('prod', 'down');
      scene.delete('prod');
      await scene.reap();
      assertKept(await scene.reapAfter(31), 'held: karpenter-active');
    });

    const HASTE = {
      'no grace period': () => (scene.settings.gracePeriod = 0),
      'reap-now': () => scene.cluster.annotateRecord('prod', ours({ 'reap-now': 'true' })),
      'reap-now on the instance': () => Object.assign(scene.aws().resources.get(id).tags, ours({ 'reap-now': 'true' })),
      'the gate': () => {
        scene.settings.finalizer = true;
        scene.edit('prod', { finalizers: [HYPERSHIFT, GATE] });
      },
    };
    for (const [what, hasten] of Object.entries(HASTE)) {
      for (const isMoved of [true, false]) {
        it(`with ${what} it waits for the trail, and then ${isMoved ? 'keeps a moved' : 'reaps a dead'} cluster`, async () => {
          hasten();
          scene.delete('prod');
          scene.removePlane('prod');
          scene.edit('prod', { finalizers: scene.finalizers('prod').filter((name) => name === GATE) });
          if (!isMoved) scene.polling.clear();
          await scene.reapFor(7, {}, 1);
          assert.ok(scene.isRunning(id));
          await scene.reapFor(10, {}, 1);
          assert.equal(scene.isRunning(id), isMoved);
        });
      }
    }

    it('a trail that cannot be read makes the cluster unknown, for that pass', async () => {
      await gone({ isMoved: false });
      const report = await scene.reapAfter(31, { intercept: failing('karpenterPolls', 'denied') });
      assert.deepEqual([entry(report, 'prod').verdict, scene.isRunning(id), report.complete], ['unknown', true, false]);
      assertReaped(await scene.reap());
    });

    it('looks once for all clusters of a region, and only when it is about to terminate', async () => {
      const more = ['a', 'b'].map((name) => scene.host(name));
      await scene.reap();
      assert.equal(lookUps(), 0);
      for (const name of ['a', 'b']) scene.remove(name);
      await gone({ isMoved: false });
      assert.equal(lookUps(), 0);
      await scene.reapAfter(31, { intercept: after('awaitTurn', () => scene.wait(1)) });
      assert.deepEqual([lookUps(), scene.running([id, ...more])], [1, []]);
      await scene.reapAfter(5);
      assert.equal(lookUps(), 0);
    });

    it('does not look without the flag', async () => {
      await gone({ isMoved: true });
      assertReaped(await scene.reapAfter(31, { cloudtrail: false }));
      assert.equal(lookUps(), 0);
    });

    for (const isPolled of [true, false]) {
      const stranger = () => {
        if (isPolled) scene.polling.add('stranger');
        scene.wait(20);
        return scene.launch('stranger', 1, { tags: { team: 'ci' } })[0];
      };

      it(`adopt ${isPolled ? 'refuses a stranger that a' : 'takes a stranger that no'} Karpenter polls for`, async () => {
        const instance = stranger();
        await scene.adopt(['stranger']);
        assert.equal(scene.record('stranger')?.spec.adoption === undefined, isPolled);
        await scene.reapAfter(31);
        assert.equal(scene.isRunning(instance), isPolled);
      });

      it(`--auto-adopt ${isPolled ? 'keeps' : 'reaps'} the same`, async () => {
        const instance = stranger();
        await scene.reapFor(180, { autoAdopt: 'team=ci', autoAdoptGrace: HOUR }, 30);
        assert.equal(scene.isRunning(instance), isPolled);
      });
    }

    it('adopt refuses when the trail cannot be read', async () => {
      scene.launch('stranger');
      await scene.adopt(['stranger'], { intercept: failing('karpenterPolls', 'denied') });
      assert.equal(scene.record('stranger')?.spec.adoption, undefined);
    });
  });
});
