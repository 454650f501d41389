import assert from 'node:assert/strict';
import { HOUR, karpenterTags } from '../support/e2e/aws/fixtures.ts';
import { ours } from '../support/e2e/kube/hosted-cluster.ts';
import {
  assertGone,
  assertKept,
  assertReaped,
  assertSpared,
  deletedCluster,
  minutesPass,
  PROD,
  runningCluster,
  seenCluster,
  seenUnderHyperShift,
  seeThenDelete,
  withGuestApi,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';
import { metric } from '../support/metrics.ts';

const MINUTE = 60_000;

const reapAfter = (minutes, ...rest) => (minutesPass(minutes), reaper.reap(...rest));
const idsOf = (clusters) => clusters.flatMap(({ ids }) => ids);

describe('a real teardown', () => {
  useWorld();

  describe('whose API answers', () => {
    it('is held when it hangs with its control plane scaled down, as after a migration', () =>
      withGuestApi(200, async (api) => {
        const shift = await seenUnderHyperShift({ apiPort: api.port, machines: 1 });
        await shift.scaleDown();
        await shift.cluster.startDeleting();
        await shift.settle();
        await assertSpared(shift.cluster, 'held: api-answers', [], await kube.asPass('alice'));
      }));

    it("is reaped when only the HostedCluster's finalizers were stripped, and that API is served here", () =>
      withGuestApi(200, async (guestApi) => {
        const shift = await seenUnderHyperShift({ guestApi });
        shift.isKarpenterRoleGone = true;
        await shift.cluster.startDeleting();
        await shift.settle();
        await shift.cluster.remove({ keepControlPlane: true });
        await assertReaped(shift.cluster, [], await kube.asPass('alice'));
        assert.notEqual(guestApi.requests.length, 0);
      }));
  });

  it('is held by a misspelt opt-out and by one in a label, and not by an unrelated key', async () => {
    const held = [
      await runningCluster('case-1', { annotations: { 'Karpenter-Reaper.io/enabled': 'false' } }),
      await runningCluster('label-1', { labels: ours({ enabled: 'false' }) }),
    ];
    const other = await runningCluster(PROD, { annotations: { 'example.com/enabled': 'false' } });
    await seeThenDelete([...held, other]);
    const result = await assertReaped(other);
    for (const { infraID } of held) assert.equal(result.verdict(infraID), 'held: opted-out');
    await assertKept(idsOf(held));
  });

  for (const [what, hours] of [
    ['2 hours behind', -2],
    ['30 days ahead', 720],
  ]) {
    it(`keeps its grace period through a run on a machine whose clock is ${what}`, async () => {
      const cluster = await deletedCluster();
      const start = Date.now();
      const wrong = await reaper.dryRun([], { clockAhead: hours * HOUR });
      assert.ok(wrong.json.warnings.some(({ code }) => code === 'clock-skew'));
      const goneAt = Date.parse((await kube.record(PROD)).spec.hostedCluster.goneAt);
      assert.ok(start - 2000 <= goneAt && goneAt <= Date.now() + 2000);
      assert.equal((await reaper.reap()).verdict(PROD), 'waiting');
      await reapAfter(31);
      await assertGone(cluster.ids);
    });
  }

  it('shows no instance in the metrics of a hold over one launch template, which the alert needs', async () => {
    const shift = await seenUnderHyperShift({ pausedUntil: 'true' });
    const template = await aws.launchTemplate(karpenterTags(PROD));
    await shift.cluster.startDeleting();
    await shift.settle();
    await reaper.reapNow();
    await assertKept([template]);
    const results = await kube.results();
    assert.deepEqual(await metric(results, 'leaked_resources', { kind: 'instances' }), []);
    assert.deepEqual(await metric(results, 'leaked_resources', { kind: 'launch-templates' }), [1]);
  });

  describe('with --cloudtrail', () => {
    const lookUps = ({ awsCalls }) => awsCalls.filter(({ action }) => action === 'LookupEvents').length;
    /** Twice a minute, between these minutes from now. */
    const poll = (infraID, from, to) =>
      aws.karpenterPolls(
        infraID,
        ...Array.from({ length: (to - from) * 2 }, (_, n) => Date.now() + (from + n / 2) * MINUTE),
      );

    it('keeps a cluster that was moved without a trace but its polls, and reaps one that died', async () => {
      const [moved, dead] = [await runningCluster(), await runningCluster('dead-1')];
      await seeThenDelete([moved, dead]);
      poll('dead-1', -10, 0);
      assert.equal(lookUps(await assertSpared(dead, 'waiting', '--cloudtrail')), 0);

      minutesPass(15);
      poll(PROD, -10, 10);
      await assertSpared(moved, 'held: karpenter-active', '--cloudtrail');
      await assertGone(dead.ids);
      await reaper.run(`adopt ${PROD} --yes --cloudtrail`, { status: 1 });
      await reaper.run(`adopt ${PROD} --yes --cloudtrail --override`);
      await assertReaped(moved, '--cloudtrail');
    });

    it('calls a cluster unknown while the trail cannot be read', async () => {
      const cluster = await seenCluster();
      await cluster.remove();
      await reaper.reap();
      minutesPass(31);
      aws.proxy.fail({ action: 'LookupEvents' }, 'denied');
      assert.match((await assertSpared(cluster, 'unknown', '--cloudtrail', { status: 1 })).output, /LookupEvents/);
      assert.equal(lookUps(await assertReaped(cluster)), 0);
    });
  });
});
