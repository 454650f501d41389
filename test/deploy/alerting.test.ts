/** The real passes on the sandbox, whose metrics go through the real rules: who is told what, and when. */
import assert from 'node:assert/strict';
import { stringify } from 'yaml';
import { toTime } from '../../src/model/values.ts';
import { renderMetrics } from '../../src/report/metrics.ts';
import { Child, tempFile } from '../support/e2e/children.ts';
import { failing, ours } from '../support/scene.ts';
import { SITES, SiteScene } from '../support/site-scene.ts';
import { ALERTS_FILE } from './support/rules.ts';

const PASSES_APART = 5;

/** Prometheus's test clock starts at 0, which as a timestamp of ours means "never". */
const shifted = (series, value, start) =>
  /_timestamp_seconds/.test(series) && value > 0 ? Math.max(1, value - start / 1000) : value;

/** Runs passes for `minutes`. Then fails unless exactly these alerts have fired, each for the first time by its minute. */
async function assertAlerts(scene, minutes, expected, options) {
  const start = scene.clock.now();
  const samples = new Map();
  for (let minute = 0; minute <= minutes; minute++) {
    if (minute % PASSES_APART === 0) await scene.reap(options);
    const lines = (await renderMetrics(await scene.results())).split('\n');
    for (const line of lines.filter((one) => /^karpenter_reaper_(?!teardown)/.test(one))) {
      const [, series, value] = /^(.*) (\S+)$/.exec(line);
      samples.set(
        series,
        Object.assign(samples.get(series) ?? [], { [minute]: shifted(series, Number(value), start) }),
      );
    }
    scene.wait(1);
  }
  const input_series = [...samples].map(([series, values]) => ({
    series,
    values: Array.from({ length: minutes + 1 }, (_, minute) => values[minute] ?? 'stale').join(' '),
  }));
  const fired = (name) => `group by (alertname) (max_over_time(ALERTS{alertname=~"${name}", alertstate="firing"}[1d]))`;
  const sample = (name) => ({ labels: `{alertname="KarpenterReaper${name}"}`, value: 1 });
  const promql_expr_test = [
    { expr: fired('.+'), eval_time: `${minutes}m`, exp_samples: Object.keys(expected).map(sample) },
    ...Object.entries(expected).map(([name, minute]) => ({
      expr: fired(`KarpenterReaper${name}`),
      eval_time: `${minute}m`,
      exp_samples: [sample(name)],
    })),
  ];
  const tests = [{ interval: '1m', input_series, promql_expr_test }];
  const file = tempFile('tests.yaml', stringify({ rule_files: [ALERTS_FILE], tests }));
  const { status, stdout, stderr } = await new Child('promtool', ['test', 'rules', file]).exited;
  assert.equal(status, 0, stdout + stderr);
}

/** Four clusters, so the leak limit is 2. prod has enough instances for three waves. */
async function site(values) {
  const scene = new SiteScene(values);
  for (const name of ['prod', 'web', 'api', 'shop']) scene.host(name);
  scene.nodes = scene.launch('prod', 7);
  await scene.reap();
  return scene;
}

/** HyperShift has finished, and has left the instances. Our gate, if it is on, is still there. */
function leak(scene, name = 'prod') {
  scene.delete(name);
  scene.removePlane(name);
  scene.edit(name, { finalizers: scene.finalizers(name).filter((one) => one.startsWith('karpenter-reaper.io/')) });
}

describe('the alerts, on what passes report', () => {
  for (const [name, values, goneBy, expected] of [
    ['the defaults', SITES['the defaults'], 75, { LeakFound: 1 }],
    ['values-production.yaml', SITES['values-production.yaml'], 285, { LeakFound: 1 }],
    ['values-ci.yaml', SITES['values-ci.yaml'], 10, {}],
    [
      'the gate, and waves an hour apart',
      { finalizer: true, finalizerTimeout: '4h', canary: '1h' },
      180,
      { LeakFound: 1 },
    ],
  ]) {
    it(`tell of a plain leak under ${name}, and need nobody`, async () => {
      const scene = await site(values);
      leak(scene);
      await assertAlerts(scene, goneBy, { ...expected, InstancesTerminated: goneBy });
      assert.deepEqual(scene.running(scene.nodes), []);
    });
  }

  it('say nothing of a deletion that the reaper ends by itself, but that it will and did', async () => {
    const scene = await site({});
    scene.delete('prod');
    scene.deletePlane('prod');
    await assertAlerts(scene, 100, { LeakFound: 21, InstancesTerminated: 31 });
    assert.equal(scene.plane('prod'), undefined);
  });

  it('tell of a deletion that it cannot end', async () => {
    const scene = await site({});
    scene.stuckNodeClaims.add('prod');
    scene.delete('prod');
    scene.deletePlane('prod');
    await assertAlerts(scene, 100, { LeakFound: 21, InstancesTerminated: 31, DeletionStuck: 81 });
  });

  it('tell of a leak at once in a dry run too, and again when it is due', async () => {
    const scene = await site({ dryRun: true });
    leak(scene);
    await assertAlerts(scene, 75, { LeakFound: 1, LeakDueInDryRun: 31 });
  });

  it('tell of a Karpenter that replaces what is terminated', async () => {
    const scene = await site({});
    scene.delete('prod');
    scene.clock.after(32 * 60_000, () => scene.launch('prod', 1, { createdAt: toTime(scene.clock.now()) }));
    await assertAlerts(scene, 45, { LeakFound: 21, InstancesTerminated: 31, Relaunching: 36 });
  });

  it('tell of a leak that stays because CloudTrail may not be read', async () => {
    const scene = await site({});
    leak(scene);
    const intercept = failing('karpenterPolls', 'denied');
    await assertAlerts(scene, 75, { LeakFound: 1, LeakOutlivesGrace: 61, NoRecentSuccess: 65 }, { intercept });
  });

  it('page at once for a bad sync', async () => {
    const scene = await site(SITES['values-production.yaml']);
    for (const name of ['prod', 'web', 'api']) leak(scene, name);
    await assertAlerts(scene, 60, { TooManyLeaks: 1 });
  });

  it('page for one that left the control planes, which is another hold', async () => {
    const scene = await site({});
    for (const name of ['prod', 'web', 'api']) scene.strip(name);
    await assertAlerts(scene, 60, { TooManyLeaks: 1, ClusterHeld: 15 });
  });

  const everyInstance = (scene) =>
    scene
      .aws()
      .find('instances', ['prod'])
      .map(({ id }) => scene.aws().resources.get(id));
  const HOLDS = {
    'opted-out': [(scene) => scene.edit('prod', { annotations: ours({ enabled: 'false' }) }), { ClusterOptedOut: 60 }],
    'keep-tag': [
      (scene) => everyInstance(scene).forEach(({ tags }) => Object.assign(tags, ours({ keep: 'true' }))),
      { ClusterOptedOut: 60 },
    ],
    paused: [(scene) => scene.edit('prod', { pausedUntil: 'true' }), { ClusterHeld: 15 }],
    'api-answers': [(scene) => scene.setAnswering('prod', true), { ClusterHeld: 15 }],
    'missing-tag': [(scene) => (scene.settings.requireTag = 'team=a'), { ClusterHeld: 15 }],
    'karpenter-active': [(scene) => scene.polling.add('prod'), { LeakFound: 1, ClusterHeld: 45 }],
    // No watcher runs here, which fails the passes too.
    unseen: [(scene) => (scene.settings.watch = true), { LeakFound: 1, ClusterHeld: 25, NoRecentSuccess: 40 }],
    'launched-after-deletion': [
      (scene) => scene.clock.after(180_000, () => scene.launch('prod', 1, { createdAt: toTime(scene.clock.now()) })),
      { LeakFound: 1, ClusterHeld: 20 },
    ],
  };
  for (const [hold, [cause, expected]] of Object.entries(HOLDS)) {
    it(`tell of the hold ${hold}, and page nobody`, async () => {
      const scene = await site({});
      cause(scene);
      await scene.reap();
      leak(scene);
      await assertAlerts(scene, 65, expected);
      assert.equal(scene.record('prod').status.reason, hold);
    });
  }
});
