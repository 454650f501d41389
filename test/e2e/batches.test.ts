import assert from 'node:assert/strict';
import { assertKept, assertReaped, deletedCluster, PROD, TERMINATE } from '../support/e2e/scenarios.ts';
import { aws, useWorld } from '../support/e2e/world.ts';

describe('a batch of instances', () => {
  useWorld();

  it('is sent in one call', async () => {
    await assertReaped(await deletedCluster(PROD, { nodes: 20 }));
    assert.equal(aws.proxy.seen(TERMINATE).length, 1);
  });

  it('survives a protected instance, and reports what really happened in each zone', async () => {
    const cluster = await deletedCluster();
    const guarded = await aws.instance(PROD, { disableApiTermination: true });
    cluster.ids.push(await aws.instance(PROD, { zone: 'b' }));
    const result = await assertReaped(cluster, [], { status: 1 });
    assert.deepEqual([result.ids('deleted'), result.ids('failed')], [cluster.ids.toSorted(), [guarded]]);
    assert.deepEqual(result.audit.map(({ id }) => id).sort(), cluster.ids.toSorted());
    assert.equal(result.json.complete, true);
    await assertKept([guarded]);
  });

  it('survives an instance that IAM denies, although the error does not name it', async () => {
    const cluster = await deletedCluster(PROD, { nodes: 4 });
    const denied = await aws.instance(PROD);
    aws.proxy.fail((call) => call.write && call.ids.includes(denied), 'denied');
    assert.deepEqual((await assertReaped(cluster, [], { status: 1 })).ids('failed'), [denied]);
  });

  it('survives an instance that vanishes just before the call', async () => {
    const cluster = await deletedCluster();
    const vanishing = await aws.instance(PROD);
    aws.proxy.before(TERMINATE, () => aws.setTraits(vanishing, { forgotten: true }));
    assert.deepEqual((await assertReaped(cluster)).ids('failed'), []);
  });

  it('looks again when the reply is lost, and audits each instance once', async () => {
    const cluster = await deletedCluster();
    aws.proxy.loseReply(TERMINATE, { times: 1 });
    const result = await assertReaped(cluster);
    assert.deepEqual(result.ids('deleted'), cluster.ids.toSorted());
    assert.deepEqual(result.audit.map(({ id }) => id).sort(), cluster.ids.toSorted());
  });
});
