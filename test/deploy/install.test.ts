import assert from 'node:assert/strict';
import { NAMESPACE } from '../support/e2e/kube/management-cluster.ts';
import { withOperatorCRDs } from './support/operator.ts';
import { CHART } from './support/render.ts';
import { BASE, install, kube, kubectl, named, served, upgrade, useSite } from './support/site.ts';

/** What the API server says that a service account may do in our namespace, beyond what anyone may. */
async function rightsOf(name) {
  const token = await kube.serviceAccountToken(NAMESPACE, name);
  const review = JSON.stringify({ spec: { namespace: NAMESPACE } });
  const path = '/apis/authorization.k8s.io/v1/selfsubjectrulesreviews';
  const { stdout } = await kube.run('kubectl', ['--token', token, 'create', '--raw', path, '-f-'], { input: review });
  return JSON.parse(stdout)
    .status.resourceRules.filter(({ resources }) => !resources[0].startsWith('selfsubject'))
    .map(({ resources, resourceNames = [], verbs }) => `${[...resources, ...resourceNames].join('/')}: ${verbs}`)
    .sort();
}

describe('installing the chart', () => {
  useSite();

  it('works with default values and no Prometheus Operator, and says what to do next', async () => {
    const notes = await install({}, '--wait');
    assert.ok(await kube.get('cronjobs', named()));
    assert.ok(await kube.get('customresourcedefinitions', { name: 'clusterrecords.karpenter-reaper.io' }));
    assert.equal((await served()).component, 'exporter');
    for (const advice of [/DRY RUN/, /image.repository/, /no AWS credentials/, /No PrometheusRule/, /dryRun=false/]) {
      assert.match(notes, advice);
    }
  });

  it("adds the ServiceMonitor and PrometheusRule where the Operator's CRDs exist", async () => {
    await withOperatorCRDs(async () => {
      assert.doesNotMatch(await install(), /No PrometheusRule/);
      const listed = async () => JSON.parse(await kubectl('get', 'servicemonitors,prometheusrules', '-ojson')).items;
      const [{ spec: monitor }, rule] = await listed();
      const selector = Object.entries(monitor.selector.matchLabels).map((pair) => pair.join('='));
      const { items: services } = JSON.parse(await kubectl('get', 'services', '-l', selector.join(), '-ojson'));
      assert.deepEqual(
        services.flatMap(({ spec }) => spec.ports.map(({ name }) => name)),
        monitor.endpoints.map(({ port }) => port),
      );
      assert.equal(rule.kind, 'PrometheusRule');

      await upgrade('--set', 'serviceMonitor.enabled=false,prometheusRule.enabled=false');
      assert.deepEqual(await listed(), []);
    });
  });

  it('gives each service account the least that it needs', async () => {
    await install();
    assert.deepEqual(await rightsOf('karpenter-reaper-exporter'), [
      'clusterrecords: get,create,patch',
      'configmaps/karpenter-reaper-results: get',
      'hostedclusters: list,watch',
      'leases/karpenter-reaper-watch: get,update',
      'leases: create',
      'namespaces/kube-system: get',
    ]);
    assert.deepEqual(await rightsOf('karpenter-reaper'), [
      'clusterrecords: get,list,watch,create,patch,delete',
      'configmaps/karpenter-reaper-results: get,update',
      'configmaps: create',
      'deployments/kube-apiserver/cluster-api/capi-provider/karpenter-operator/karpenter: get',
      'events: create',
      'hostedclusters: get,list,watch',
      'hostedcontrolplanes: list,watch',
      'leases/karpenter-reaper-watch: get',
      'leases/karpenter-reaper/karpenter-reaper-schedule: get,update',
      'leases: create',
      'namespaces/kube-system: get',
    ]);
    assert.equal(await kube.get('clusterroles', { name: 'karpenter-reaper-release' }), undefined);

    assert.match(await upgrade('--set', 'settings.finalizer=true,exporter.watch=false'), /The watcher is off/);
    assert.deepEqual(await rightsOf('karpenter-reaper-exporter'), ['configmaps/karpenter-reaper-results: get']);
    assert.ok((await rightsOf('karpenter-reaper')).includes('hostedclusters: get,list,watch,patch'));
    assert.ok((await rightsOf('karpenter-reaper')).includes('hostedcontrolplanes: list,watch'));

    await upgrade('--set', 'settings.unstick=true');
    assert.ok((await rightsOf('karpenter-reaper')).includes('hostedcontrolplanes: list,watch,patch'));
  });

  it("refuses Argo CD's hooks in a Helm release", async () => {
    await assert.rejects(install({ argoCD: true }), /for Argo CD alone/);
  });

  it('refuses a second release, which would share the ledger but not the Lease', async () => {
    await install(BASE);
    const { status, stderr } = await kube.run('helm', ['install', 'second', CHART, '-n', 'default']);
    assert.equal(status, 1);
    assert.match(stderr, /ClusterRole "karpenter-reaper" .*exists/);
  });
});
