import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { tempDir } from '../support/e2e/children.ts';
import { CHART, offlineHelm, podSpecOf, render } from './support/render.ts';
import { ALERTS, alertsIn, DASHBOARD, read } from './support/rules.ts';

const labelsOf = (object) => ((object.spec.jobTemplate ?? object).spec.template ?? object).metadata.labels;
const selects = (selector, labels) => Object.entries(selector).every(([key, value]) => labels[key] === value);

describe("the chart's objects", () => {
  it('pass helm lint', async () => {
    const { status, stdout } = await offlineHelm(['lint', '--strict', CHART]);
    assert.equal(status, 0, stdout);
  });

  it("have the package's version", () => {
    const { version, appVersion } = parse(read('chart/Chart.yaml'));
    assert.deepEqual([version, appVersion], Array(2).fill(JSON.parse(read('package.json')).version));
  });

  it('run a pass every 5 minutes, one at a time and with no retry', async () => {
    const { schedule, concurrencyPolicy, jobTemplate } = (await render()).find('CronJob').spec;
    assert.deepEqual(
      [schedule, concurrencyPolicy, jobTemplate.spec.backoffLimit, jobTemplate.spec.template.spec.restartPolicy],
      ['*/5 * * * *', 'Forbid', 0, 'Never'],
    );
  });

  for (const mode of ['cronjob', 'deployment']) {
    it(`confine every pod in ${mode} mode, and place it as told`, async () => {
      const placing = {
        nodeSelector: { infra: '' },
        tolerations: [{ key: 'infra' }],
        imagePullSecrets: [{ name: 'a' }],
      };
      const { podSpecs } = await render({ mode, ...placing });
      assert.equal(podSpecs.length, mode === 'cronjob' ? 6 : 5);
      for (const pod of podSpecs) {
        const [{ securityContext, resources }] = pod.containers;
        assert.doesNotMatch(JSON.stringify(pod), /runAsUser|runAsGroup|fsGroup/);
        assert.equal(pod.enableServiceLinks, false);
        assert.equal(securityContext.readOnlyRootFilesystem, true);
        for (const amounts of [resources.requests, resources.limits]) assert.ok(amounts.cpu && amounts.memory);
        for (const [key, value] of Object.entries(placing)) assert.deepEqual(pod[key], value);
      }
    });

    it(`label the pods so that each selector finds only its own in ${mode} mode`, async () => {
      const rendered = await render({ mode, podLabels: { 'app.kubernetes.io/component': 'mine', team: 'a' } });
      const owners = rendered.objects.filter(podSpecOf);
      const found = (selector) =>
        owners.filter((owner) => selects(selector, labelsOf(owner))).map(({ metadata }) => metadata.name);
      assert.deepEqual(found(labelsOf(rendered.find('CronJob') ?? rendered.find('Deployment'))), ['karpenter-reaper']);
      assert.deepEqual(found(rendered.find('Service').spec.selector), [
        mode === 'cronjob' ? 'karpenter-reaper-exporter' : 'karpenter-reaper',
      ]);
      assert.equal(found(rendered.find('NetworkPolicy').spec.podSelector.matchLabels).length, owners.length);
      assert.equal(found({ team: 'a' }).length, owners.length);
    });
  }

  it('have the Service scraped after Argo CD has labelled it with the name of the Application', async () => {
    const rendered = await render({ serviceMonitor: { enabled: true } });
    const labels = { ...rendered.find('Service').metadata.labels, 'app.kubernetes.io/instance': 'east-reaper' };
    const { matchLabels } = rendered.find('ServiceMonitor').spec.selector;
    assert.ok(selects(matchLabels, labels));
    assert.ok(!selects(matchLabels, { ...labels, 'app.kubernetes.io/name': 'another' }));
  });

  for (const [version, tag] of [
    ['0.2.0+site.1', /:0\.2\.0_site\.1$/],
    [`0.2.0+${'a'.repeat(56)}.${'b'.repeat(20)}`, /:0\.2\.0_a+$/],
  ]) {
    it(`have valid labels and a valid image when packaged as ${version}`, async () => {
      const folder = tempDir('package');
      await offlineHelm(['package', CHART, '-d', folder, '--version', version, '--app-version', version]);
      const { objects, passPod } = await render({}, [], join(folder, readdirSync(folder)[0]));
      for (const value of objects.flatMap(({ metadata }) => Object.values(metadata.labels)))
        assert.match(value, /^[a-z\d]([\w.-]{0,61}[a-z\d])?$/i);
      assert.match(passPod.containers[0].image, tag);
    });
  }

  it('give AWS credentials and peers to the passes and doctor only', async () => {
    const { podSpecs } = await render({ aws: { existingSecret: 'aws-keys' }, peers: [{ secretName: 'west' }] });
    const trusted = podSpecs.filter((pod) => /aws-keys|west|AWS_/.test(JSON.stringify(pod)));
    assert.deepEqual(trusted.map((pod) => pod.containers[0].args[0]).sort(), ['doctor', 'doctor', 'reap']);
  });

  it("put the EKS annotation on the passes' service account only, and never use the node's role", async () => {
    const annotations = { 'eks.amazonaws.com/role-arn': 'arn:aws:iam::123456789012:role/reaper' };
    const { objects, passPod, passEnv } = await render({ serviceAccount: { annotations } });
    const annotated = objects.filter(({ metadata }) => metadata.annotations?.['eks.amazonaws.com/role-arn']);
    assert.deepEqual(
      annotated.map(({ kind, metadata }) => [kind, metadata.name]),
      [['ServiceAccount', passPod.serviceAccountName]],
    );
    assert.deepEqual(passEnv, { AWS_EC2_METADATA_DISABLED: 'true' });
  });

  it('open only the metrics port, to those named', async () => {
    const from = [{ namespaceSelector: { matchLabels: { team: 'monitoring' } } }];
    const ingress = async (values) => (await render(values)).find('NetworkPolicy').spec.ingress;
    assert.deepEqual(await ingress({ networkPolicy: { from } }), [{ from, ports: [{ port: 8080, protocol: 'TCP' }] }]);
    assert.equal(await ingress({ exporter: { enabled: false } }), undefined);
  });

  it('restart the pod of deployment mode when the settings change', async () => {
    const templateOf = async (dryRun) =>
      (await render({ mode: 'deployment', dryRun })).find('Deployment').spec.template;
    assert.notDeepEqual(await templateOf(true), await templateOf(false));
  });

  it('release after every upgrade when there is no cluster to ask whether the gate was on', async () => {
    const hook = (await render()).find('Job', 'karpenter-reaper-gate-off');
    assert.match(hook.metadata.annotations['helm.sh/hook'], /post-upgrade/);
    assert.equal((await render({ settings: { finalizer: true } })).find('Job', 'karpenter-reaper-gate-off'), undefined);
  });

  it('have the alerts and the dashboard of rules/, also when packaged', async () => {
    const folder = tempDir('package');
    await offlineHelm(['package', CHART, '-d', folder]);
    const values = { prometheusRule: { enabled: true }, dashboard: { enabled: true } };
    const rendered = await render(values, [], join(folder, readdirSync(folder)[0]));
    assert.deepEqual(
      alertsIn(rendered.find('PrometheusRule').spec),
      ALERTS.map(({ labels, annotations, ...rule }) => ({
        ...rule,
        labels: { ...labels, namespace: 'reaper' },
        annotations: {
          ...annotations,
          description: annotations.description.replace('-n karpenter-reaper', '-n reaper'),
        },
      })),
    );
    const { data } = rendered.find('ConfigMap', 'karpenter-reaper-dashboard');
    assert.deepEqual(JSON.parse(data['karpenter-reaper.json']), DASHBOARD);
  });

  it('leave out, label and link alerts as told', async () => {
    const [first, second, ...rest] = ALERTS;
    const alertLabels = { team: 'platform' };
    const prometheusRule = { enabled: true, disabled: [first.alert], alertLabels, runbookUrl: 'https://example.com/r' };
    const alerts = alertsIn((await render({ prometheusRule })).find('PrometheusRule').spec);
    assert.equal(alerts.length, rest.length + 1);
    assert.deepEqual(alerts[0].labels, { ...second.labels, team: 'platform', namespace: 'reaper' });
    assert.equal(alerts[0].annotations.runbook_url, `https://example.com/r#${second.alert.toLowerCase()}`);
  });
});
