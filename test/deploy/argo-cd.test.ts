import assert from 'node:assert/strict';
import { parse } from 'yaml';
import { FINALIZER } from '../../src/model/names.ts';
import { ROOT } from '../support/e2e/tools.ts';
import { until } from '../support/e2e/wait.ts';
import { ArgoCD } from './support/argo-cd.ts';
import { read } from './support/rules.ts';
import { aws, kube, kubectl, laptop, leak, removeApplied, runPass, startPass, useSite } from './support/site.ts';

const GRANT = `${ROOT}/chart/examples/openshift-gitops.yaml`;

function example(version, values) {
  const argo = new ArgoCD(parse(read('chart/examples/argo-cd.yaml')), version);
  // This API server has no Prometheus Operator.
  const off = { enabled: false };
  Object.assign(argo.values, { serviceMonitor: off, prometheusRule: off, exporter: off, dryRun: false }, values);
  return argo;
}

describe('the example Argo CD Application', () => {
  let cluster;
  useSite();
  beforeEach(async () => {
    cluster = await kube.hostedCluster('prod-x7k2p');
    await kubectl('apply', '-f', GRANT);
  });
  afterEach(removeApplied);

  const isGated = async () => (await cluster.finalizers()).includes(FINALIZER.gate);
  const namesIn = (objects) => objects.map(({ kind, metadata }) => `${kind}/${metadata.name}`).sort();

  it('needs the grant for its CRD on OpenShift GitOps, and then syncs, also after a failed pass', async () => {
    const argo = example('3.2');
    await kubectl('delete', '-f', GRANT);
    await kubectl('delete', 'crd/clusterrecords.karpenter-reaper.io', '--ignore-not-found');
    await assert.rejects(argo.sync(), /cannot create resource "customresourcedefinitions"/);
    await kubectl('apply', '-f', GRANT);
    await argo.sync();

    // As the CronJob controller leaves it.
    const status = { lastSuccessfulTime: '2026-03-02T09:00:30Z', lastScheduleTime: '2026-03-02T09:05:00Z' };
    await kubectl('patch', 'cronjob/karpenter-reaper', '--subresource=status', '-p', JSON.stringify({ status }));
    argo.values.schedule = '*/10 * * * *';
    await argo.sync();
    assert.equal(await kubectl('get', 'cronjob/karpenter-reaper', '-ojsonpath={.spec.schedule}'), '*/10 * * * *');
  });

  it('keeps the brake through a sync, and releases when a sync turns the gate off', async () => {
    const argo = example('3.2', { settings: { finalizer: true, gracePeriod: 0, cloudtrail: false } });
    await argo.sync();
    const ids = await leak('dead-a1b2c', 1);
    assert.equal((await laptop.run('suspend --reason drill')).status, 0);
    await argo.sync();
    await runPass();
    assert.deepEqual(await aws.surviving(ids), ids);
    assert.ok(await isGated());

    assert.equal((await laptop.run('resume')).status, 0);
    argo.values.settings.finalizer = false;
    await argo.sync();
    assert.ok(!(await isGated()));
    await runPass();
    assert.deepEqual(await aws.surviving(ids), []);
  });

  it('releases when it is deleted in mid-pass, with a last commit never synced, and keeps the ledger', async () => {
    const argo = example('3.2', { settings: { finalizer: true } });
    await argo.sync();
    await runPass();
    assert.ok(await isGated());
    const hang = aws.proxy.hang({});
    const run = await startPass();
    await until('the pass is under way', () => hang.hits > 0);

    argo.values.settings.finalizer = false;
    await argo.delete();
    assert.ok(run.result, 'The pass has ended');
    assert.ok(!(await isGated()));
    assert.ok(await kube.record('prod-x7k2p'));
    assert.deepEqual(
      namesIn(await argo.tracked()),
      ['ClusterRole', 'ClusterRoleBinding', 'ServiceAccount'].map((kind) => `${kind}/karpenter-reaper-release`),
    );
  });

  for (const argoCD of [true, false]) {
    it(`is deleted by 3.3.0 with argoCD: ${argoCD}, and leaves no finalizer`, async () => {
      const argo = example('3.3.0', { argoCD });
      await argo.sync();
      await cluster.addFinalizer(FINALIZER.gate);
      await argo.delete();
      assert.ok(!(await isGated()));
    });
  }
});
