import assert from 'node:assert/strict';
import { ours } from '../support/e2e/kube/hosted-cluster.ts';
import {
  assertGone,
  assertKept,
  assertNoAwsWrite,
  assertReaped,
  assertSpared,
  deletedCluster,
  PROD,
  TERMINATE,
} from '../support/e2e/scenarios.ts';
import { sleep } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const PROTECTED = { disableApiTermination: true };

const forcedCalls = () => aws.proxy.seen(TERMINATE).filter(({ params }) => params.Force === 'true');

describe('force', () => {
  useWorld();

  for (const [title, shutdown] of [
    ['hangs in shutting-down', 'hangs'],
    ['refuses to go', 'refuses'],
  ]) {
    it(`is not used by runs in a row on an instance that ${title}, then is by --force-after, and on no other`, async () => {
      const cluster = await deletedCluster(PROD, { nodes: 1, node: { shutdown } });
      for (let attempt = 1; attempt <= 4; attempt++)
        await reaper.reapNow([], { status: shutdown === 'refuses' ? 1 : 0 });
      assert.deepEqual(forcedCalls(), []);
      await assertKept(cluster.ids);

      const ordinary = await aws.instance(PROD);
      await assertReaped(cluster, '--force-after 1s');
      await assertGone([ordinary]);
      assert.deepEqual(
        forcedCalls().map(({ ids, params }) => [ids, params.SkipOsShutdown]),
        [[cluster.ids, 'true']],
      );
      assert.ok((await kube.eventReasons('ClusterRecord', PROD)).includes('Forced'));
    });
  }

  it('is used --force-after the first attempt', async () => {
    const cluster = await deletedCluster(PROD, { node: { shutdown: 'hangs' } });
    await assertSpared(cluster, 'due', '--force-after 1s');
    await sleep(1000);
    await assertReaped(cluster, '--force-after 1s');
  });

  it('as a mark on a cluster forces the first attempt and lifts both protections, after the grace period', async () => {
    const cluster = await deletedCluster(PROD, { annotations: ours({ force: 'true' }), node: { shutdown: 'hangs' } });
    cluster.ids.push(await aws.instance(PROD, { ...PROTECTED, disableApiStop: true }));
    await reaper.reap();
    await reaper.dryRun('--grace-period 0');
    assertNoAwsWrite();
    await assertReaped(cluster);
  });
});
