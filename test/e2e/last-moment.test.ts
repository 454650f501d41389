import assert from 'node:assert/strict';
import {
  assertGone,
  assertNoAwsWrite,
  assertReaped,
  deletedCluster,
  PROD,
  seenCluster,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

describe('a change while a pass runs', () => {
  useWorld();

  /** Runs a pass in which `change` happens once the pass has read Kubernetes and found the instances. */
  async function reapDuring(change, args) {
    const rule = aws.proxy.after({ action: 'DescribeInstances' }, change, { times: 1 });
    await reaper.reapNow(args, { status: null });
    assert.equal(rule.hits, 1);
  }

  const CHANGES_TO_A_DELETED_CLUSTER = {
    'it is restored': (cluster) => cluster.create(),
    'it is restored under another name': () => kube.hostedCluster(PROD, { name: 'restored', namespace: 'elsewhere' }),
    'its record opts out': () => kube.annotateRecord(PROD, { enabled: 'false' }),
    'its record asks for more time': () => kube.annotateRecord(PROD, { 'grace-period': '2h' }),
    'it is disowned': () => reaper.run(`disown ${PROD}`),
    'the API server stops answering': () => kube.proxy.fail({ resource: 'hostedclusters' }, 403),
  };
  for (const [title, change] of Object.entries(CHANGES_TO_A_DELETED_CLUSTER)) {
    it(`spares a deleted cluster when ${title}`, async () => {
      const cluster = await deletedCluster();
      await reapDuring(() => change(cluster));
      assertNoAwsWrite();
    });
  }

  const CHANGES_TO_A_DELETING_CLUSTER = {
    'opts out': (cluster) => cluster.annotate({ enabled: 'false' }),
    'is paused': (cluster) => cluster.pause(),
  };
  for (const [title, change] of Object.entries(CHANGES_TO_A_DELETING_CLUSTER)) {
    it(`spares a deleting cluster that ${title}`, async () => {
      const cluster = await seenCluster();
      await cluster.startDeleting();
      await reapDuring(() => change(cluster));
      assertNoAwsWrite();
    });
  }

  it('reaps, and keeps the change, when it has no bearing on the verdict', async () => {
    const cluster = await deletedCluster();
    await reapDuring(() =>
      kube.patch('clusterrecords', { name: PROD }, { metadata: { annotations: { ticket: 'OPS-1' } } }),
    );
    await assertGone(cluster.ids);
    assert.equal((await kube.record(PROD)).metadata.annotations.ticket, 'OPS-1');
  });

  it('never overwrites an adoption that lands just before its own write', async () => {
    const cluster = { infraID: PROD, ids: await aws.instances(PROD, 1) };
    await reaper.reap();
    cluster.ids.push(await aws.instance(PROD));
    const write = { resource: 'clusterrecords', verb: ['patch', 'update'] };
    const rule = kube.proxy.before(write, () => reaper.run(`adopt ${PROD} --yes`), { times: 1 });
    await reaper.reap();
    assert.equal(rule.hits, 1);
    await assertReaped(cluster);
  });
});
