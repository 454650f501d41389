import assert from 'node:assert/strict';
import { HOUR } from '../support/e2e/aws/fixtures.ts';
import { REGION } from '../support/e2e/aws/scope.ts';
import { HYPERSHIFT_FINALIZER } from '../support/e2e/kube/manifests.ts';
import {
  assertGone,
  assertKept,
  assertReaped,
  assertSpared,
  deletedCluster,
  PROD,
  runningCluster,
  seenCluster,
  TERMINATE,
} from '../support/e2e/scenarios.ts';
import { until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

describe('reaping', () => {
  useWorld();

  /** Runs passes through a real grace period, and checks that the instances go after it and not before. */
  async function assertReapedAfterGrace(ids, reapAfter) {
    await assertKept(ids);
    await until('the cluster is due', async () => (await reaper.reap('--grace-period 5s')).verdict(PROD) === 'due');
    await assertGone(ids);
    for (const call of aws.proxy.writes()) assert.ok(call.at >= reapAfter, 'a deletion came inside the grace period');
    assert.equal((await reaper.reap()).verdict(PROD), 'clean');
    assert.equal((await kube.record(PROD)).status.verdict, 'clean');
  }

  it("terminates a deleted cluster's instances, stopped ones too, after the grace period", async () => {
    const cluster = await runningCluster();
    const ids = [...cluster.ids, await aws.instance(PROD, { stopped: true })];
    await assertSpared(cluster, 'live');
    await cluster.remove();

    const before = Date.now();
    const first = await reaper.reap('--grace-period 1h');
    assert.equal(first.verdict(PROD), 'waiting');
    assert.deepEqual(first.ids('none'), ids.toSorted());
    const goneAt = Date.parse(first.cluster(PROD).reapAfter) - HOUR;
    assert.ok(before <= goneAt && goneAt <= Date.now(), 'grace runs from the pass that found it gone');

    await assertReapedAfterGrace(ids, goneAt + 5000);
  });

  it('terminates the instances of a deletion that hangs on a finalizer, counting from its deletionTimestamp', async () => {
    const cluster = await seenCluster();
    const deletedAt = Date.parse(await cluster.startDeleting());

    const first = await reaper.reap();
    assert.equal(first.verdict(PROD), 'waiting');
    assert.equal(Date.parse(first.cluster(PROD).reapAfter), deletedAt + HOUR / 2);

    await assertReapedAfterGrace(cluster.ids, deletedAt + 5000);
    assert.deepEqual(await cluster.finalizers(), [HYPERSHIFT_FINALIZER]);
  });

  it('reaps a cluster whose AutoNode was turned off', async () => {
    await assertReaped(await deletedCluster(PROD, { autoNode: false }));
  });

  it("searches a recorded cluster's region, and keeps a namesake in another", async () => {
    const cluster = await deletedCluster(PROD, { region: 'eu-west-1' });
    const namesakes = await aws.instances(PROD, 1);
    const result = await reaper.reapNow();
    assert.equal(result.verdict(PROD, { region: 'eu-west-1' }), 'due');
    assert.equal(result.verdict(PROD, { region: REGION }), 'unclaimed');
    await assertGone(cluster.ids, aws.in({ region: 'eu-west-1' }));
    await assertKept(namesakes);
  });

  it('is not clean while an instance is shutting down', async () => {
    const cluster = await deletedCluster(PROD, { node: { shutdown: 'lingers' } });
    await reaper.reapNow();
    assert.equal((await reaper.reapNow()).verdict(PROD), 'due');
    await aws.terminate(...cluster.ids);
    assert.equal((await reaper.reapNow()).verdict(PROD), 'clean');
  });

  it('logs an audit line for every deletion, and lists it on the record', async () => {
    const cluster = await deletedCluster();
    const result = await assertReaped(cluster);
    const [{ requestID }] = aws.proxy.seen(TERMINATE);
    assert.deepEqual(result.audit.map(({ id }) => id).sort(), cluster.ids.toSorted());
    for (const line of result.audit) {
      assert.deepEqual(
        [line.kind, line.infraID, line.passID, line.requestID],
        ['instances', PROD, result.json.passID, requestID],
      );
      assert.match(line.proof, /clusters\/prod/);
    }
    const { deletions } = (await kube.record(PROD)).status;
    assert.deepEqual(deletions.flatMap(({ ids }) => ids).sort(), cluster.ids.toSorted());
  });
});
