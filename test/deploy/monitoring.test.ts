import assert from 'node:assert/strict';
import { parse } from 'yaml';
import { blocks } from '../release/support/markdown.ts';
import { ownSuspension } from '../../src/model/suspension.ts';
import { karpenterTags } from '../support/e2e/aws/fixtures.ts';
import { send } from '../support/e2e/net.ts';
import { until } from '../support/e2e/wait.ts';
import { confineTo, startAlertmanager, startPrometheus, startPushgateway } from './support/prometheus.ts';
import { render } from './support/render.ts';
import { ALERTS, DASHBOARD, metricsIn, PANEL_QUERIES, read } from './support/rules.ts';
import { aws, BASE, install, kube, laptop, NO_WAIT, runPass, watching, setUp, tearDown } from './support/site.ts';

/** The labels that a query groups, joins or selects by. */
const labelsIn = (expr) => [
  ...[...expr.matchAll(/\b(?:by|on|ignoring|group_left) \(([^)]+)\)/g)].flatMap((match) => match[1].split(', ')),
  ...[...expr.matchAll(/(\w+)(?:=~|!~|!=|=)"/g)].map((match) => match[1]),
];

/** One cluster in each state that has metrics of its own. */
async function leakInEveryWay() {
  await kube.hostedCluster('far-a1b2c', { account: '210987654321' });
  const ids = ['due-x7k2p', 'paused-x7k2p', 'kept-x7k2p', 'slow-x7k2p'];
  const [due, paused, kept, slow] = await Promise.all(ids.map((id) => kube.hostedCluster(id)));
  const enforced = ['soon-x7k2p', 'reaped-x7k2p'];
  const [soon, reaped] = await Promise.all(enforced.map((id) => kube.hostedCluster(id, { namespace: 'team-a' })));
  for (const id of [...ids.slice(0, 3), ...enforced, 'stranger-x7k2p']) await aws.instances(id, 2);
  await aws.machines('due-x7k2p', 1);
  await soon.annotate({ 'grace-period': '50m' });
  for (const id of ['due-x7k2p', 'reaped-x7k2p']) await aws.volume(karpenterTags(id));
  // The price list has no such type.
  await aws.volume(karpenterTags('paused-x7k2p'), { type: 'standard' });
  await paused.pause();
  await kept.annotate({ enabled: 'false' });
  await runPass();
  await Promise.all([...[due, paused, kept, soon, reaped].map((cluster) => cluster.remove()), slow.startDeleting()]);
  await runPass();
  // The next pass finds that the terminated instances are gone.
  await runPass();
}

describe('monitoring an installation that reaps for one team', () => {
  let exporter, pushgateway, alertmanager;
  const prometheus = {};

  before(async function () {
    this.timeout(900_000);
    await setUp();
    pushgateway = await startPushgateway();
    // With no wait, every state is reached in three passes. alerting.test.ts has the guards, and the time that they take.
    const settings = { ...NO_WAIT, enforce: 'team-a/*', pushgatewayUrl: pushgateway.url };
    await install({ ...BASE, dryRun: false, exporter: { enabled: true }, settings });
    exporter = await watching();
    await leakInEveryWay();

    const example = blocks(read('docs/chart.md'), 'yaml').find((text) => text.startsWith('route:'));
    alertmanager = await startAlertmanager(parse(example).route);
    const { spec, metadata } = (await render({ prometheusRule: { enabled: true } })).find('PrometheusRule');
    const { namespace } = metadata;
    prometheus.exporter = await startPrometheus({
      ...exporter,
      rules: confineTo(namespace, spec),
      labels: { namespace },
      alertmanager,
    });
    const rules = parse(read('rules/alerts.yaml'));
    prometheus.Pushgateway = await startPrometheus({ ...pushgateway, rules, honorLabels: true });
  });

  after(async () => {
    await Promise.all([pushgateway, alertmanager, ...Object.values(prometheus)].map((server) => server?.stop()));
    await tearDown();
  });

  for (const source of ['exporter', 'Pushgateway']) {
    it(`fires the prompt alerts from the ${source}, and has the slower ones pending`, async () => {
      const alerts = await until(
        'they fire',
        async () => {
          const all = await prometheus[source].alerts();
          return all.filter(({ state }) => state === 'firing').length >= 3 && all;
        },
        240_000,
      );
      assert.deepEqual(
        alerts.map(({ state, labels }) => `${state} ${labels.alertname} ${labels.infra_id ?? labels.account}`).sort(),
        [
          'firing KarpenterReaperInstancesTerminated reaped-x7k2p',
          'firing KarpenterReaperLeakDueInDryRun due-x7k2p',
          'firing KarpenterReaperLeakFound soon-x7k2p',
          'pending KarpenterReaperClusterHeld paused-x7k2p',
          'pending KarpenterReaperClusterOptedOut kept-x7k2p',
          'pending KarpenterReaperMachinesLeaked due-x7k2p',
          'pending KarpenterReaperScopeUnreadable 210987654321',
          'pending KarpenterReaperUnclaimedInstances stranger-x7k2p',
        ],
      );
      const { description } = alerts.find(({ labels }) => labels.alertname.endsWith('DueInDryRun')).annotations;
      assert.match(description, /^due-x7k2p has 2 resource\(s\) in 123456789012\/us-east-1 /);
      assert.match(description, / costs \$0\.\d\d an hour at list prices\.$/);
    });

    it(`fills every panel of the dashboard from the ${source}`, async () => {
      const results = {};
      for (const { title, expr } of PANEL_QUERIES) {
        const filled = async () => (await prometheus[source].query(expr))[0];
        results[title] = (await until(`"${title}" has data: ${expr}`, filled)).value[1];
      }
      assert.deepEqual(
        ['Mode', 'Leaked instances', 'Leaked vCPUs', 'Leaked machines', 'Unreadable regions'].map(
          (title) => results[title],
        ),
        ['0', '8', '32', '1', '1'],
      );
      const [, series] = /^label_values\((\w+), cluster\)$/.exec(DASHBOARD.templating.list[1].query);
      assert.equal((await prometheus[source].query(series)).length, 1);
    });
  }

  it("tells a team of its own clusters, and the platform of the rest, by the guide's route", async () => {
    const told = (receiver) =>
      [
        ...new Set(
          alertmanager.received[receiver].map(
            ({ labels }) => `${labels.alertname} ${labels.hosted_namespace}/${labels.hosted_cluster}`,
          ),
        ),
      ].sort();
    await until('three alerts arrive', () => told('team-a').length + told('platform').length >= 3, 240_000);
    assert.deepEqual(told('team-a'), [
      'KarpenterReaperInstancesTerminated team-a/reaped',
      'KarpenterReaperLeakFound team-a/soon',
    ]);
    assert.deepEqual(told('platform'), ['KarpenterReaperLeakDueInDryRun clusters/due']);
  });

  it('gets the same series from both', async () => {
    const ours = async ({ url }) =>
      (await send(`${url}/metrics`)).body.split('\n').filter((line) => line.startsWith('karpenter_reaper_'));
    const normal = (line) => {
      const labels = line.match(/\w+="[^"]*"/g)?.filter((label) => !/^(job|instance)=/.test(label)) ?? [];
      return [...metricsIn(line), ...labels.sort(), Number(line.split(' ').at(-1))].join(' ');
    };
    assert.deepEqual((await ours(pushgateway)).map(normal).sort(), (await ours(exporter)).map(normal).sort());
  });

  it('shows the brake', async () => {
    await laptop.run('suspend');
    await runPass();
    for (const server of Object.values(prometheus)) {
      await until(
        'the mode is "suspended"',
        async () => (await server.query(PANEL_QUERIES[0].expr))[0].value[1] === '2',
      );
    }
  });

  it('names only metrics and labels that the command exposes, in the alerts and the dashboard', async () => {
    // Held machines, and a cluster between two waves.
    await aws.machines('paused-x7k2p', 1);
    await kube.annotateRecord('soon-x7k2p', { 'reap-now': 'true' });
    const reap = (flags = '') =>
      laptop.run(`reap --no-dry-run --canary 10m --pushgateway-url ${pushgateway.url} ${flags}`);
    await laptop.run('resume');
    await reap();
    await laptop.run('suspend');
    const suspension = JSON.stringify(ownSuspension('gap', 'passes had stopped', Date.now(), 600_000));
    await kube.annotateRecord('karpenter-reaper.suspended', { suspension });
    await reap();
    const isScraped = async (name) => (await prometheus.Pushgateway.query(`karpenter_reaper_${name}`)).length > 0;
    await until(
      'the last push is scraped',
      async () => (await isScraped('next_wave_timestamp_seconds')) && isScraped('suspended_since_timestamp_seconds'),
    );
    await reap('--leak-limit 1');
    await until('the hold of the leak limit is scraped', () => isScraped('over_leak_limit'));
    for (const { expr } of [...ALERTS, ...PANEL_QUERIES]) {
      const known = ['cluster'];
      assert.notDeepEqual(metricsIn(expr), [], expr);
      for (const name of metricsIn(expr)) {
        const [series] = await prometheus.Pushgateway.query(`last_over_time(${name}[1h])`);
        assert.ok(series, `Nothing exposes ${name}`);
        known.push(...Object.keys(series.metric).filter((label) => !['job', 'instance'].includes(label)));
      }
      assert.deepEqual(
        labelsIn(expr).filter((label) => !known.includes(label)),
        [],
        expr,
      );
    }
  });
});
