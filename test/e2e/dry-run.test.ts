import assert from 'node:assert/strict';
import { karpenterTags } from '../support/e2e/aws/fixtures.ts';
import { ours } from '../support/e2e/kube/hosted-cluster.ts';
import { NAMESPACE } from '../support/e2e/kube/management-cluster.ts';
import {
  assertNoAwsWrite,
  deletedCluster,
  PROD,
  runningCluster,
  seenCluster,
  seeThenDelete,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

describe('dry runs and scan', () => {
  useWorld();

  it('a dry run names exactly what the real run then deletes, and sends AWS no write', async () => {
    const [dead, optedOut] = [
      await runningCluster(),
      await runningCluster('kept-b4n8s', { annotations: ours({ enabled: 'false' }) }),
    ];
    await runningCluster('live-m3q9d');
    await aws.instance('stranger-z1');
    const leftovers = [await aws.launchTemplate(karpenterTags(PROD)), await aws.networkInterface(karpenterTags(PROD))];
    await aws.volume(karpenterTags(PROD));
    await seeThenDelete([dead, optedOut]);

    const dry = await reaper.dryRun('--grace-period 0');
    assert.equal(dry.json.dryRun, true);
    assert.deepEqual(dry.ids('would-delete'), [...dead.ids, ...leftovers].sort());
    assert.deepEqual(dry.audit, []);
    assert.deepEqual((await reaper.scan('--grace-period 0')).ids('would-delete'), dry.ids('would-delete'));
    assertNoAwsWrite();

    const real = await reaper.reapNow();
    assert.equal(real.json.dryRun, false);
    assert.deepEqual(real.ids('deleted'), dry.ids('would-delete'));
    assert.deepEqual(
      aws.proxy
        .writes()
        .flatMap(({ ids }) => ids)
        .sort(),
      dry.ids('would-delete'),
    );
  });

  it('scan writes nothing, and needs only the right to read', async () => {
    await deletedCluster();
    await runningCluster('live-m3q9d');
    await kube.grant(
      'alice',
      ['list', 'get'],
      ['hostedclusters', 'hostedcontrolplanes', 'clusterrecords', 'namespaces', 'configmaps'],
    );
    kube.proxy.reset();
    const env = { KUBECONFIG: kube.kubeconfig({ user: 'alice' }), KARPENTER_REAPER_DRY_RUN: 'false' };
    assert.equal((await reaper.scan('--grace-period 0', { env })).verdict(PROD), 'due');
    assert.deepEqual(kube.proxy.writes(), []);
    assertNoAwsWrite();
  });

  it('scan works before the CRD is installed', async () => {
    await kube.removeCRD('clusterrecords');
    await runningCluster('live-m3q9d');
    await (await runningCluster()).startDeleting();
    await aws.instance('stranger-z1');
    const result = await reaper.scan();
    assert.deepEqual(
      ['live-m3q9d', PROD, 'stranger-z1'].map((id) => result.verdict(id)),
      ['live', 'waiting', 'unclaimed'],
    );
    assert.deepEqual(kube.proxy.writes(), []);
  });

  it('the table says what leaked, whose it is, its vCPUs and what to run', async () => {
    await deletedCluster(PROD, { nodes: 3, node: { type: 'm5.4xlarge' } });
    await aws.instance('stranger-z1');
    const { stdout } = await reaper.run('scan');
    for (const part of [PROD, 'waiting', '48', 'unclaimed', 'karpenter-reaper adopt stranger-z1']) {
      assert.ok(stdout.includes(part), `"${part}" is not in\n${stdout}`);
    }
  });

  it('kubectl get clusterrecords is a leak report', async () => {
    await deletedCluster();
    await reaper.dryRun();
    assert.match((await kube.run('kubectl', ['get', 'clusterrecords'])).stdout, new RegExp(`^${PROD} .*waiting`, 'm'));
  });

  it('--fail-on-leaks exits with 3 for a leak, and with 0 for none', async () => {
    const cluster = await seenCluster();
    await reaper.scan('--fail-on-leaks');
    await cluster.remove();
    await reaper.scan('--fail-on-leaks', { status: 3 });
  });

  it('takes the installed settings, but never their dryRun', async () => {
    await deletedCluster();
    const data = { 'config.yaml': 'gracePeriod: 0\ndryRun: false\n' };
    await kube.create('configmaps', { metadata: { namespace: NAMESPACE, name: 'karpenter-reaper' }, data });
    const result = await reaper.dryRun();
    assert.deepEqual([result.verdict(PROD), result.json.dryRun], ['due', true]);
    assert.match(result.stderr, /ConfigMap/);
    assertNoAwsWrite();
  });
});
