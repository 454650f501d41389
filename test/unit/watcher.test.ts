import assert from 'node:assert/strict';
import { toTime } from '../../src/model/values.ts';
import { HYPERSHIFT, DEFAULTS, Scene, action, after, ours, verdict } from '../support/scene.ts';
import { WatcherPod } from '../support/watcher.ts';

const OPTED_OUT = { annotations: ours({ enabled: 'false' }) };

describe('a CronJob beside a watcher', () => {
  let scene, pod, id, fault;

  beforeEach(async () => {
    scene = new Scene();
    scene.settings = { watch: true };
    fault = undefined;
    pod = new WatcherPod(scene, DEFAULTS, (call, proceed) => (fault ? fault(call, proceed) : proceed()));
    await pod.start();
    id = scene.create('prod');
    await passAfter(0);
  });

  async function passAfter(minutes, given?) {
    await pod.settle();
    scene.wait(minutes);
    await pod.settle();
    return scene.reap(given);
  }

  /** The verdict once a pass has found it gone and its grace period is over. */
  async function ending() {
    await passAfter(1);
    const result = verdict(await passAfter(31), 'prod');
    assert.equal(scene.isRunning(id), result !== 'due');
    return result;
  }

  const WAYS = {
    'while it watches': (happen) => happen(),
    'while its pod restarts': (happen) => (pod.kill(), happen(), pod.start()),
    'while its watch is cut': (happen) => (pod.cut(), happen(), pod.resume()),
    async 'while its pod is down for several passes'(happen) {
      pod.kill();
      happen();
      for (const minutes of [5, 5, 5]) await passAfter(minutes);
      await pod.start();
    },
  };
  for (const [when, around] of Object.entries(WAYS)) {
    for (const [what, change, expected] of [
      ['opted out', OPTED_OUT, 'held: opted-out'],
      ['paused', { pausedUntil: 'true' }, 'held: paused'],
      ['left as it is', {}, 'due'],
    ]) {
      it(`finds a cluster ${expected} that is ${what} and deleted ${when}`, async () => {
        await around(() => (scene.edit('prod', change), scene.delete('prod')));
        assert.equal(await ending(), expected);
      });
    }
  }

  const GAPS = {
    'its pod was down': () => (pod.kill(), scene.delete('prod'), pod.forget(), pod.start()),
    'its watch ended in a 410': () => (pod.cut(), scene.delete('prod'), pod.forget(), pod.resume()),
  };
  for (const [when, loseIt] of Object.entries(GAPS)) {
    it(`holds a cluster that went while ${when}, across restarts, until it is adopted`, async () => {
      await loseIt();
      assert.equal(await ending(), 'held: unseen');
      pod.kill();
      await pod.start();
      assert.equal(verdict(await passAfter(60), 'prod'), 'held: unseen');
      await scene.adopt(['prod']);
      assert.equal(action(await passAfter(1), id), 'deleted');
    });

    it(`holds nothing after an orderly teardown while ${when}`, async () => {
      scene.aws().resources.delete(id);
      const template = scene.aws().add('launch-templates', 'prod');
      await loseIt();
      await passAfter(1);
      assert.equal(action(await passAfter(31), template), 'deleted');
      assert.ok(!scene.eventReasons('prod').includes('Held'));
    });
  }

  it('holds one that a pass saw deleting, and whose end nobody saw', async () => {
    scene.edit('prod', { finalizers: [HYPERSHIFT] });
    scene.delete('prod');
    await passAfter(1);
    pod.kill();
    scene.edit('prod', OPTED_OUT);
    scene.edit('prod', { finalizers: [] });
    pod.forget();
    await pod.start();
    assert.equal(await ending(), 'held: unseen');
  });

  it('waits, with no grace period and with no alarm, for a watcher that is a moment behind', async () => {
    scene.settings.gracePeriod = 0;
    pod.cut();
    scene.delete('prod');
    assert.equal(verdict(await passAfter(0), 'prod'), 'waiting');
    await pod.resume();
    assert.equal(action(await passAfter(0), id), 'deleted');
    assert.ok(!scene.eventReasons('prod').includes('Held'));
  });

  for (const [state, stop, start] of [
    ['down', () => pod.kill(), () => pod.start()],
    ['cut off', () => pod.cut(), () => pod.resume()],
    [
      'unable to store',
      () => (fault = (call, proceed) => (call.name === 'saveRecord' ? new Promise(() => {}) : proceed())),
      () => (pod.kill(), (fault = undefined), pod.start()),
    ],
  ]) {
    it(`deletes nothing while the watcher is ${state}, as the cluster may have come back and gone again`, async () => {
      scene.delete('prod');
      await passAfter(1);
      await passAfter(28);
      stop();
      scene.create('prod');
      scene.delete('prod');
      const report = await passAfter(3);
      assert.deepEqual([action(report, id), report.errors[0].code], ['deferred: watcher-behind', 'watcher-behind']);

      await start();
      assert.equal(verdict(await passAfter(1), 'prod'), 'waiting');
      assert.equal(await ending(), 'due');
    });
  }

  it('stops a pass in which the watcher falls behind', async () => {
    scene.delete('prod');
    await passAfter(1);
    const name = 'karpenter-reaper-watch';
    const fallBehind = () => {
      pod.kill();
      const lease = scene.cluster.lease(DEFAULTS.namespace, name);
      scene.cluster.saveLease(DEFAULTS.namespace, { ...lease, renewedAt: toTime(scene.clock.now() - 61_000) }, name);
    };
    const report = await passAfter(31, { intercept: after('awaitTurn', fallBehind) });
    assert.equal(action(report, id), 'deferred: watcher-behind');
  });

  it('takes no old removal for news when it starts', async () => {
    scene.edit('prod', { pausedUntil: 'true' });
    scene.delete('prod');
    await passAfter(1);
    scene.create('prod');
    await passAfter(1);
    scene.edit('prod', OPTED_OUT);
    scene.delete('prod');
    scene.create('expired');
    scene.delete('expired');
    await passAfter(1);
    scene.cluster.ledger.delete('expired');
    const before = structuredClone(scene.cluster.ledger);
    pod.kill();
    await pod.start();
    assert.deepEqual(scene.cluster.ledger, before);
  });

  it('makes up for a removal although a new HostedCluster has come since', async () => {
    pod.kill();
    scene.delete('prod');
    await passAfter(1);
    scene.create('prod');
    await pod.start();
    scene.delete('prod');
    assert.equal(await ending(), 'due');
  });

  it('lets no slower watcher put an earlier state in place of the last', async () => {
    const earlier = scene.cluster.hostedCluster('clusters', 'prod');
    scene.edit('prod', OPTED_OUT);
    scene.delete('prod');
    pod.watcher.changed(earlier, false);
    assert.equal(await ending(), 'held: opted-out');
  });

  it('reaps as before what was found gone before there was a watcher', async () => {
    pod.kill();
    scene.delete('prod');
    await passAfter(1, { watch: false });
    pod.forget();
    await pod.start();
    assert.equal(await ending(), 'due');
  });

  it('reaps without the watcher once that is turned off', async () => {
    pod.kill();
    scene.settings.watch = false;
    scene.delete('prod');
    assert.equal(await ending(), 'due');
  });
});
