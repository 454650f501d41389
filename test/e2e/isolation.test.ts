import assert from 'node:assert/strict';
import { crd } from '../support/e2e/kube/crds.ts';
import { HYPERSHIFT_FINALIZER } from '../support/e2e/kube/manifests.ts';
import {
  assertGone,
  assertKept,
  assertNoAwsWrite,
  assertReaped,
  assertSpared,
  minutesPass,
  PROD,
  runningCluster,
  seeThenDelete,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const GATE = 'karpenter-reaper.io/teardown';

describe('a run changes only what it was asked to', () => {
  useWorld();

  it('with --only it searches for, writes and prints its target alone', async () => {
    const [a, b] = [await runningCluster('a-1'), await runningCluster('b-1', { region: 'eu-west-1' })];
    await seeThenDelete([a, b]);
    await reaper.reap();
    await runningCluster('new-1');
    const others = async () => [
      (await kube.list('clusterrecords')).filter(({ metadata }) => metadata.name !== 'a-1'),
      await kube.eventReasons('ClusterRecord', 'b-1'),
    ];
    const before = await others();

    const result = await assertReaped(a, '--only a-1 --ignore b*');
    assert.deepEqual(await others(), before);
    assert.doesNotMatch(result.stdout, /b-1|new-1/);
    assert.deepEqual(
      result.awsCalls.filter(({ region, body }) => region === 'eu-west-1' || /b-1|new-1/.test(body)),
      [],
    );
    await assertKept(b.ids, aws.in(b.options));

    await reaper.reapNow();
    await assertGone(b.ids, aws.in(b.options));
  });

  it("a laptop's dry run against a real installation is a what-if, and the installation's own is not", async () => {
    reaper.onDefaults();
    await kube.installSettings({ dryRun: false, finalizer: true });
    const cluster = await runningCluster();
    await reaper.reap();
    await cluster.startDeleting();
    kube.proxy.reset();

    const table = await reaper.run('reap');
    assert.match(table.stdout, /what-if/i);
    const whatIf = await reaper.dryRun('--ignore prod-*');
    assert.deepEqual([whatIf.verdict(PROD), whatIf.json.whatIf.toSorted()], ['foreign: ignored', ['dryRun', 'ignore']]);
    assert.deepEqual(kube.proxy.writes(), []);

    const where = { namespace: 'karpenter-reaper', name: 'karpenter-reaper' };
    await kube.patch('configmaps', where, { data: { 'config.yaml': 'finalizer: true' } });
    assert.equal((await reaper.dryRun()).json.whatIf, undefined);
    assert.deepEqual(await cluster.finalizers(), [HYPERSHIFT_FINALIZER]);
  });

  it('a region that cannot exist and a time that cannot be read are named, and spoil nothing else', async () => {
    const typo = await kube.hostedCluster('typo-1', { region: 'us east 1' });
    const [good, odd] = [await runningCluster(), await runningCluster('odd-1')];
    const old = await runningCluster('old-1', { nodes: 0 });
    await reaper.dryRun();
    for (const cluster of [typo, good, odd, old]) await cluster.remove();
    await reaper.reap();
    // The API server takes a decimal comma. JavaScript does not.
    const hostedCluster = { goneAt: '2020-01-01T00:00:00,5Z' };
    await kube.patch('clusterrecords', { name: 'odd-1' }, { spec: { hostedCluster } });
    minutesPass(31);

    const result = await reaper.reap('--retention 10m', { status: null });
    await assertGone(good.ids);
    await assertKept(odd.ids);
    assert.equal(await kube.record('old-1'), undefined);
    for (const name of ['us east 1', 'odd-1']) {
      const problem = [...result.json.errors, ...result.json.warnings].find((one) =>
        JSON.stringify(one).includes(name),
      );
      assert.ok(problem?.cure, `no cure for ${name} from ${result}`);
    }
    assert.ok(!(await kube.lease()).spec.holderIdentity);
  });

  it('under a CRD without pausedAt nothing is deleted, gates open, and the pause outlasts the update', async () => {
    const [paused, dead] = [await runningCluster(), await runningCluster('dead-1')];
    await reaper.reap('--finalizer');
    const lacking = crd('clusterrecords');
    delete lacking.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.pausedAt;
    await kube.useRecordCRD(lacking);
    await paused.pause();
    await reaper.reap('--finalizer', { status: 1 });
    await paused.remove();
    await dead.startDeleting();
    assert.ok((await dead.finalizers()).includes(GATE));
    minutesPass(91);

    const result = await assertSpared(paused, 'held: paused', '--finalizer', { status: 1 });
    assert.match(result.json.errors.find(({ code }) => code === 'crd-outdated').cure, /kubectl apply/);
    assert.deepEqual(await dead.finalizers(), [HYPERSHIFT_FINALIZER]);
    assertNoAwsWrite();
    assert.match((await reaper.run('doctor', { status: 1 })).stdout, /pausedAt/);
    assert.equal((await reaper.scan()).verdict(PROD), 'held: paused');
    assert.match((await reaper.run(`explain ${PROD}`)).stdout, /paused/);

    await kube.useRecordCRD();
    for (let passes = 0; passes < 2; passes++) await assertSpared(paused, 'held: paused');
    await assertGone(dead.ids);
  });
});
