import assert from 'node:assert/strict';
import { karpenterTags } from '../support/e2e/aws/fixtures.ts';
import { ACCOUNT } from '../support/e2e/aws/scope.ts';
import {
  assertGone,
  assertKept,
  assertNoAwsWrite,
  assertReaped,
  assertSpared,
  deletedCluster,
  minutesPass,
  PROD,
  runningCluster,
  TERMINATE,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';
import { metric } from '../support/metrics.ts';

const DAYS = 24 * 60;

describe('production controls', () => {
  useWorld();

  it('--enforce deletes and gates for one team, and gives the rest a dry run that can be widened', async () => {
    const [ours, theirs] = [
      await runningCluster('a-1', { namespace: 'team-a' }),
      await runningCluster('b-1', { namespace: 'team-b' }),
    ];
    await reaper.reap('--enforce team-a/* --finalizer');
    assert.deepEqual([(await ours.finalizers()).length, (await theirs.finalizers()).length], [2, 1]);
    for (const cluster of [ours, theirs]) await cluster.remove();

    const result = await assertReaped(ours, '--enforce team-a/*');
    assert.deepEqual([result.ids('would-delete'), result.cluster('b-1').notEnforced], [theirs.ids.toSorted(), true]);
    assert.deepEqual(await metric(await kube.results(), 'cluster_enforced', { infra_id: 'b-1' }), [0]);
    await assertKept(theirs.ids);
    assert.equal((await reaper.scan('--grace-period 0 --enforce team-*/*')).cluster('b-1').notEnforced, undefined);
    await assertReaped(theirs, `--enforce ${ACCOUNT}`);
  });

  describe('the brake', () => {
    it('needs no AWS, holds for a run from a laptop, says who and why, and ends with resume', async () => {
      const cluster = await deletedCluster();
      const alice = await kube.asPass('alice');
      const { awsCalls } = await reaper.run(['suspend', '--reason', 'INC-7: wrong cluster'], alice);
      assert.deepEqual(awsCalls, []);
      const { json } = await assertSpared(cluster, 'due');
      assert.deepEqual([json.suspended.by, json.suspended.reason], ['alice', 'INC-7: wrong cluster']);
      assert.deepEqual(await metric(await kube.results(), 'suspended'), [1]);
      const laptop = await reaper.run(`reap --no-dry-run --grace-period 0 --only ${PROD}`);
      assert.match(laptop.stdout, /alice[^]*INC-7/);
      assertNoAwsWrite();
      await reaper.run('resume', alice);
      await assertReaped(cluster);
    });

    it('stops a running pass at its next batch, and ends by itself after --for', async () => {
      const cluster = await deletedCluster();
      const template = await aws.launchTemplate(karpenterTags(PROD));
      aws.proxy.after(TERMINATE, () => reaper.run('suspend --for 1h'), { times: 1 });
      assert.equal((await assertReaped(cluster)).action(template), 'deferred');
      await assertKept([template]);
      minutesPass(61);
      await reaper.reap();
      await assertGone([template]);
    });

    it('is named by explain when it is damaged, and resume does not say that it was off', async () => {
      const cluster = await deletedCluster();
      await reaper.run('suspend');
      const damage = ['clusterrecord', 'karpenter-reaper.suspended', 'karpenter-reaper.io/suspension=x'];
      await kube.run('kubectl', ['annotate', '--overwrite', ...damage]);
      await reaper.reapNow([], { status: 1 });
      const { blockers } = (await reaper.run(`explain ${PROD} --grace-period 0 -o json`)).cluster(PROD);
      assert.deepEqual(
        blockers.map(({ reason, commands }) => [reason, commands[0].split(' ')[1]]),
        [['brake-unreadable', 'resume']],
      );
      assert.match((await reaper.run('resume')).stdout, /^Resumed, though[^]*damaged[^]*deletes\s+what/);
      await assertReaped(cluster);
    });
  });

  it('the trail says who terminated and by what right, for --history-retention and at no cost in AWS', async () => {
    const cluster = await deletedCluster(PROD, { nodes: 1, region: 'eu-west-1' });
    const [{ actor, principal, dueBy }] = (await reaper.reapNow([], await kube.asPass('alice'))).audit;
    assert.equal(actor, 'alice');
    assert.match(principal, new RegExp(`^arn:aws:(sts|iam)::${ACCOUNT}:`));
    assert.match(dueBy, /--grace-period/);
    await reaper.reap();
    minutesPass(31 * DAYS);
    await reaper.reap();

    minutesPass(360 * DAYS);
    assert.deepEqual(
      (await reaper.reap()).awsCalls.filter(({ region }) => region === 'eu-west-1'),
      [],
    );
    const explained = (await reaper.run(['explain', ...cluster.ids])).stdout.replace(/\s+/g, ' ');
    for (const part of [actor, principal, dueBy]) assert.ok(explained.includes(part), `${part} is not in ${explained}`);

    minutesPass(10 * DAYS);
    await reaper.reap();
    assert.equal(await kube.record(PROD), undefined);
  });
});
