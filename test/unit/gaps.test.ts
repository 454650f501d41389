import assert from 'node:assert/strict';
import { UnstoredPass } from '../../src/cli/serve/unstored.ts';
import { DAY, HOUR, MINUTE, toTime } from '../../src/model/values.ts';
import { renderMetrics } from '../../src/report/metrics.ts';
import { DEFAULTS, GATE, Scene, action, failing } from '../support/scene.ts';
import { WatcherPod } from '../support/watcher.ts';

const every = (period) => ({ installation: { timeUntilRun: (nth) => nth * period } });
const SCHEDULED = every(5 * MINUTE);
const BY_HAND = { installation: {} };

describe('a gap in the scheduled passes', () => {
  let scene, id;
  beforeEach(async () => {
    scene = new Scene();
    id = await scene.leak('prod');
    await scene.reap({ ...SCHEDULED, dryRun: true });
  });
  const after = async (minutes, given) => (scene.wait(minutes), action(await scene.reap(given), id));

  it('stops deletion for one grace period, and the metrics say why', async () => {
    assert.equal(await after(41, SCHEDULED), 'deferred: suspended');
    assert.match(await renderMetrics(await scene.results()), /self_suspended_until_timestamp_seconds{after="gap"} \d/);
    assert.equal(await after(29, SCHEDULED), 'deferred: suspended');
    assert.equal(await after(1, SCHEDULED), 'deleted');
    assert.doesNotMatch(await renderMetrics(await scene.results()), /after="gap"/);
  });

  it('is not one of a few passes', async () => assert.equal(await after(39, SCHEDULED), 'deleted'));

  it('is not the night of a nightly schedule', async () => {
    await scene.reap({ ...every(DAY), dryRun: true });
    assert.equal(await after(24 * 60, every(DAY)), 'deleted');
  });

  it('costs one pass when a schedule becomes nightly', async () => {
    assert.equal(await after(24 * 60, every(DAY)), 'deferred: suspended');
    assert.equal(await after(24 * 60, every(DAY)), 'deleted');
  });

  it('does not stop a command with no installation', async () => assert.equal(await after(600, {}), 'deleted'));

  it('stops a command in an installation once, and the schedule again when it resumes', async () => {
    assert.equal(await after(600, BY_HAND), 'deferred: suspended');
    assert.equal(await after(600, BY_HAND), 'deleted');
    assert.equal((await scene.reap(SCHEDULED)).suspended.after, 'gap');
  });

  it('can be ended by resume', async () => {
    await after(600, SCHEDULED);
    scene.cluster.saveSuspension(undefined);
    assert.equal(await after(5, SCHEDULED), 'deleted');
  });

  it("shortens no person's suspension", async () => {
    scene.cluster.saveSuspension({ by: 'alice', at: toTime(scene.clock.now()) });
    await after(600, SCHEDULED);
    assert.equal(await after(31, SCHEDULED), 'deferred: suspended');
  });

  for (const call of ['extendSuspension', ({ args }) => args[1] === 'karpenter-reaper-schedule']) {
    it(`is not lost with a failed ${typeof call === 'string' ? 'write' : 'read'}`, async () => {
      assert.equal(await after(600, { ...SCHEDULED, intercept: failing(call) }), 'deferred: recheck-failed');
      assert.equal(await after(5, SCHEDULED), 'deferred: suspended');
    });
  }

  it('keeps no gate shut past its timeout', async () => {
    scene.settings = { finalizer: true, gracePeriod: 4 * HOUR, finalizerTimeout: HOUR };
    scene.create('gated', { finalizers: [GATE] });
    scene.delete('gated');
    await after(45, SCHEDULED);
    assert.deepEqual(scene.finalizers('gated'), [GATE]);
    await after(15, SCHEDULED);
    assert.deepEqual([scene.finalizers('gated'), scene.cluster.suspension().after], [undefined, 'gap']);
  });
});

describe('a restore of etcd under a watcher', () => {
  const NAME = 'karpenter-reaper-watch';

  for (const [what, minutes, expected] of [
    ['stops deletion for one grace period', 2, ['deferred: suspended', 'deleted']],
    ["is not another watcher's clock that is a moment behind", 0.1, ['deleted']],
  ]) {
    it(what, async () => {
      const scene = new Scene();
      const pod = new WatcherPod(scene, DEFAULTS);
      const id = await scene.leak('prod');
      await pod.start();
      const { renewedAt } = scene.cluster.lease(DEFAULTS.namespace, NAME);
      scene.wait(minutes);
      await pod.resume();

      pod.cut();
      scene.cluster.saveLease(
        DEFAULTS.namespace,
        { ...scene.cluster.lease(DEFAULTS.namespace, NAME), renewedAt },
        NAME,
      );
      await pod.resume();
      for (const outcome of expected) {
        assert.equal(action(await scene.reap({ watch: true }), id), outcome);
        scene.wait(30);
        await pod.settle();
      }
    });
  }
});

describe('a pass of serve that can store nothing', () => {
  it('shows in the metrics, in place of the last that could, until one can again', async () => {
    const [scene, unstored] = [new Scene(), new UnstoredPass()];
    const gauges = async () => {
      const metrics = await renderMetrics(unstored.laidOver(await scene.results()));
      return ['last_pass_errors', 'last_success_timestamp_seconds'].map((name) =>
        Number(new RegExp(`^karpenter_reaper_${name} (.*)`, 'm').exec(metrics)[1]),
      );
    };
    await scene.leak('prod');
    const [, succeededAt] = await gauges();

    unstored.heard({ report: await scene.reap({ namespace: 'elsewhere' }) });
    assert.deepEqual(await gauges(), [1, succeededAt]);
    unstored.heard({ report: await scene.reap(), results: await scene.results() });
    assert.deepEqual(await gauges(), [0, scene.clock.now() / 1000]);
  });
});
