import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { MINUTE, parseDuration } from '../../src/model/values.ts';
import { Child, tempFile } from '../support/e2e/children.ts';
import { ROOT } from '../support/e2e/tools.ts';
import { ALERTS, ALERTS_FILE, read } from './support/rules.ts';

const TESTS = readdirSync(join(ROOT, 'rules/tests'));
// Every scalar as text, or the series 0x90 would be read as a hexadecimal number.
const CASES = TESTS.flatMap((file) => parse(read(`rules/tests/${file}`), { schema: 'failsafe' }).tests);

const promtool = (...args) => new Child('promtool', args).exited;

/** Runs one alert's checks on a copy of it that waits longer. */
function testWithDelay(rule, minutes) {
  const delayed = { ...rule, for: `${parseDuration(rule.for) / MINUTE + minutes}m` };
  const rules = tempFile('alerts.yaml', stringify({ groups: [{ name: 'delayed', rules: [delayed] }] }));
  const tests = CASES.map((one) => ({
    ...one,
    alert_rule_test: one.alert_rule_test.filter(({ alertname }) => alertname === rule.alert),
  })).filter((one) => one.alert_rule_test.length > 0);
  return promtool('test', 'rules', tempFile('tests.yaml', stringify({ rule_files: [rules], tests })));
}

/** A case's alerts about clusters, once each cluster has an owner and a price. */
function withOwnerAndCost({ input_series, alert_rule_test, ...rest }) {
  const owner = { hosted_namespace: 'team-a', hosted_cluster: 'prod' };
  const cost = ' All that it left costs $1.00 an hour at list prices.';
  const checks = alert_rule_test
    .filter(({ exp_alerts }) => exp_alerts[0]?.exp_labels.infra_id)
    .map((check) => ({
      ...check,
      exp_alerts: check.exp_alerts.map(({ exp_labels, exp_annotations: said }) => ({
        exp_labels: { ...exp_labels, ...owner },
        exp_annotations: /DeletionStuck|InstancesTerminated/.test(check.alertname)
          ? said
          : { ...said, description: said.description + cost },
      })),
    }));
  const places = checks.flatMap(({ exp_alerts }) =>
    exp_alerts.map(
      ({ exp_labels: { cluster = '', infra_id } }) =>
        `cluster="${cluster}",infra_id="${infra_id}",account="111111111111",region="us-east-1"`,
    ),
  );
  const more = [...new Set(places)]
    .flatMap((place) => [`${place},job="exporter"`, `${place},job="pushed"`])
    .flatMap((labels) => [
      `karpenter_reaper_cluster_info{${labels},hosted_namespace="team-a",hosted_cluster="prod"}`,
      `karpenter_reaper_leaked_dollars_per_hour{${labels},verdict="due"}`,
    ])
    .map((series) => ({ series, values: '1x120' }));
  return checks.length > 0 ? { ...rest, input_series: [...input_series, ...more], alert_rule_test: checks } : [];
}

describe('the alerts', () => {
  it('pass promtool check', async () => {
    const { status, stdout, stderr } = await promtool('check', 'rules', '--lint-fatal', ALERTS_FILE);
    assert.equal(status, 0, stdout + stderr);
  });

  it('pass their promtool tests', async () => {
    const { status, stdout, stderr } = await promtool(
      'test',
      'rules',
      ...TESTS.map((file) => join(ROOT, 'rules/tests', file)),
    );
    assert.equal(status, 0, stdout + stderr);
  });

  for (const rule of ALERTS) {
    const { alert } = rule;
    it(`${alert} is tested at its "for", just before it, and with no series`, async () => {
      assert.equal((await testWithDelay(rule, 0)).status, 0);
      for (const { status, stdout, stderr } of [await testWithDelay(rule, -1), await testWithDelay(rule, 1)]) {
        assert.equal(status, 1);
        assert.match(stdout + stderr, new RegExp(`alertname: ?${alert}, time`));
      }
      const checks = CASES.filter((one) => one.input_series.length === 0).flatMap((one) => one.alert_rule_test);
      assert.ok(checks.some(({ alertname }) => alertname === alert));
    });
  }

  // The cases themselves have no info series and no price, and so show that the alerts need neither.
  it("name a cluster's owner and what its leak costs, also when two sources report them", async () => {
    const file = tempFile(
      'tests.yaml',
      stringify({ rule_files: [ALERTS_FILE], tests: CASES.flatMap(withOwnerAndCost) }),
    );
    const { status, stdout, stderr } = await promtool('test', 'rules', file);
    assert.equal(status, 0, stdout + stderr);
  });

  it('each give a command to run first', () => {
    const without = ALERTS.filter(({ annotations }) => !/`(kubectl|karpenter-reaper) /.test(annotations.description));
    assert.deepEqual(without, []);
  });

  it('keep opt-outs and unclaimed instances at info', () => {
    const chosen = ALERTS.filter(({ expr }) =>
      /reason=~?"[^"]*(opted-out|keep-tag)|verdict=~?"[^"]*unclaimed/.test(expr),
    );
    assert.deepEqual(
      chosen.map(({ labels }) => labels.severity),
      ['info', 'info'],
    );
  });

  for (const file of ['alerts.yaml', 'dashboard.json']) {
    it(`are in the chart as in rules/${file}`, () => {
      assert.ok(read(`chart/files/${file}`) === read(`rules/${file}`), `Run: cp rules/${file} chart/files/`);
    });
  }
});
