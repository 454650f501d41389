import assert from 'node:assert/strict';
import { ownedBy } from '../support/e2e/aws/fixtures.ts';
import {
  assertKept,
  assertReaped,
  assertSpared,
  deletedCluster,
  PROD,
  runningCluster,
  seenCluster,
  seeThenDelete,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

describe('what is left alone', () => {
  useWorld();

  it('live clusters, also one whose infraID starts with a dead one or whose name is a dead infraID', async () => {
    const dead = await runningCluster();
    const longer = await runningCluster(`${PROD}2`, { name: 'longer' });
    const namedAlike = await runningCluster('other-m3q9d', { name: PROD });
    await seeThenDelete([dead]);
    const result = await assertReaped(dead);
    for (const live of [longer, namedAlike]) {
      assert.equal(result.verdict(live.infraID), 'live');
      assert.deepEqual(result.cluster(live.infraID).resources, []);
      await assertKept(live.ids);
    }
  });

  it('a cluster re-created under the same name', async () => {
    const old = await deletedCluster();
    const fresh = await runningCluster('prod-n3w00');
    assert.equal(fresh.fullName, old.fullName);
    await assertReaped(old);
    await assertKept(fresh.ids);
  });

  it("a dead cluster's instances that are not Karpenter's, not owned, or managed by AWS", async () => {
    const cluster = await deletedCluster();
    const others = [
      ...(await aws.plainInstances({ ...ownedBy(PROD), 'sigs.k8s.io/cluster-api-provider-aws/role': 'node' })),
      ...(await aws.plainInstances({ 'karpenter.sh/nodepool': 'default' })),
      await aws.instance(PROD, { tags: { [`kubernetes.io/cluster/${PROD}`]: 'shared' } }),
      await aws.instance(PROD, { managed: true }),
    ];
    await assertReaped(cluster);
    assert.equal((await reaper.reapNow()).verdict(PROD), 'clean');
    await assertKept(others);
  });

  it('instances with a keep tag or two clusters in their tags', async () => {
    const cluster = await deletedCluster(PROD, { node: { tags: { 'karpenter-reaper.io/keep': 'False' } } });
    const kept = [
      await aws.instance(PROD, { tags: { 'karpenter-reaper.io/keep': '' } }),
      await aws.instance(PROD, { tags: { 'karpenter-reaper.io/keep': 'for the post-mortem' } }),
      await aws.instance(PROD, { tags: { 'hypershift.openshift.io/do-not-delete': 'true' } }),
      await aws.instance(PROD, { tags: { 'kubernetes.io/cluster/other-m3q9d': 'shared' } }),
    ];
    const result = await assertReaped(cluster);
    assert.deepEqual(result.ids('kept'), kept.toSorted());
    await assertKept(kept);
  });

  it('a cluster that was never seen here, however many passes find it', async () => {
    const stranger = { infraID: PROD, ids: await aws.instances(PROD, 2) };
    await assertSpared(stranger, 'unclaimed');
    const result = await assertSpared(stranger, 'unclaimed');
    assert.match(result.cluster(PROD).nextCommand, new RegExp(`adopt ${PROD}`));
  });

  it('a fleet with no leaks: no instance is described and no record is written', async () => {
    await seenCluster();
    kube.proxy.reset();
    const { awsCalls } = await reaper.reapNow();
    assert.deepEqual(
      awsCalls.flatMap((call) => call.returned ?? []),
      [],
    );
    assert.deepEqual(
      kube.proxy.writes().filter(({ resource }) => resource === 'clusterrecords'),
      [],
    );
  });
});
