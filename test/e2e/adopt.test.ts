import assert from 'node:assert/strict';
import { HOUR } from '../support/e2e/aws/fixtures.ts';
import {
  assertGone,
  assertKept,
  assertNoAwsWrite,
  assertReaped,
  assertSpared,
  PROD,
  runningCluster,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

describe('adopting', () => {
  useWorld();

  const stranger = async (infraID, options) => ({ infraID, ids: await aws.instances(infraID, 2, options) });

  it('shows the cluster, starts its grace period, and keeps who and why', async () => {
    const cluster = await stranger(PROD, { tags: { team: 'payments' } });
    const bystander = await stranger('other-m3q9d');
    const before = Date.now();
    const { output } = await reaper.run(['adopt', PROD, '--yes', '--reason', 'left from before the install']);
    for (const shown of [/2 instances/, /vpc-/, /payments/]) assert.match(output, shown);
    assertNoAwsWrite();

    const { adoption } = (await kube.record(PROD)).spec;
    assert.equal(adoption.reason, 'left from before the install');
    assert.match(adoption.by, /admin/);
    const waiting = (await reaper.reap()).cluster(PROD);
    assert.equal(waiting.verdict, 'waiting');
    assert.ok(Date.parse(waiting.reapAfter) >= before + HOUR / 2);

    const { audit } = await assertReaped(cluster);
    assert.deepEqual(
      audit.map(({ adopter }) => adopter),
      [adoption.by, adoption.by],
    );
    await assertKept(bystander.ids);
  });

  it('adopts nothing without a yes', async () => {
    const cluster = await stranger(PROD);
    for (const input of ['', 'no\n']) {
      assert.notEqual((await reaper.run(`adopt ${PROD}`, { input, status: null })).status, 0);
    }
    await assertSpared(cluster, 'unclaimed');
  });

  it('--match says which matches it leaves out before it asks, and takes a no in one line', async () => {
    await stranger('old-a1');
    await stranger('old-rosa', { tags: { 'red-hat-managed': 'true' } });
    const { stdout } = await reaper.run('adopt --match old-*', { input: 'no\n', status: 1 });
    assert.match(stdout, /^old-a1 [^]*^Left out: old-rosa: it shows signs of life[^]*\n\nNothing was adopted.*\n$/m);
  });

  it('--all takes the unclaimed clusters, and no live, foreign or busy one', async () => {
    const dead = [await stranger('old-a1'), await stranger('old-b2')];
    await aws.eksCluster('shop');
    const others = [await runningCluster(), await stranger('shop'), await stranger('busy-c3', { age: 60_000 })];
    await reaper.run('adopt --all --yes', { status: null });
    await reaper.reapNow();
    await assertGone(dead.flatMap(({ ids }) => ids));
    await assertKept(others.flatMap(({ ids }) => ids));
  });

  it("takes a name that Kubernetes would not take for an object's", async () => {
    const cluster = await stranger('Old_Cluster');
    await assertSpared(cluster, 'unclaimed');
    await reaper.run('adopt Old_Cluster --yes');
    await assertReaped(cluster);
  });

  it('--auto-adopt takes clusters whose instances all have the tag, with its own grace period', async () => {
    const tags = { hub: 'east' };
    const [tagged, mixed] = [await stranger(PROD, { tags }), await stranger('mixed-b2', { tags })];
    mixed.ids.push(await aws.instance('mixed-b2', { tags: { hub: 'west' } }));

    const first = await assertSpared(tagged, 'waiting', '--auto-adopt hub=east');
    assert.ok(Date.parse(first.cluster(PROD).reapAfter) > Date.now() + 23 * HOUR);
    await assertSpared(tagged, 'unclaimed', '--auto-adopt-grace 0');
    const last = await assertReaped(tagged, '--auto-adopt hub=east --auto-adopt-grace 0');
    assert.equal(last.verdict('mixed-b2'), 'unclaimed');
    await assertKept(mixed.ids);
  });
});
