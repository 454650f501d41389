import assert from 'node:assert/strict';
import { ACCOUNT, REGION } from '../support/e2e/aws/scope.ts';
import {
  assertGone,
  assertReaped,
  assertSpared,
  deletedCluster,
  PROD,
  runningCluster,
  seeThenDelete,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

describe('faults of AWS', () => {
  useWorld();

  const DESCRIBE = { action: 'DescribeInstances' };

  it('reads every page, past empty ones', async () => {
    const cluster = await deletedCluster(PROD, { nodes: 3 });
    await aws.instance('stranger-z1');
    Object.assign(aws.proxy, { pageSize: 2, emptyPages: true });
    assert.equal((await assertReaped(cluster)).verdict('stranger-z1'), 'unclaimed');
  });

  it('takes an error on the second page for unknown, and acts on no part of the list', async () => {
    const cluster = await deletedCluster();
    aws.proxy.pageSize = 1;
    aws.proxy.fail((call) => call.action === 'DescribeInstances' && call.params.NextToken, 'unavailable');
    await assertSpared(cluster, 'unknown', [], { status: 1 });
  });

  for (const fault of ['unauthenticated', 'denied', 'expired']) {
    it(`is unknown, never clean, when EC2 answers "${fault}", and carries on afterwards`, async () => {
      const cluster = await deletedCluster();
      aws.proxy.fail({ service: 'ec2' }, fault);
      const { json } = await assertSpared(cluster, 'unknown', [], { status: 1 });
      assert.equal(json.complete, false);
      assert.ok(json.errors.some(({ account, region }) => account === ACCOUNT && region === REGION));
      aws.proxy.heal();
      await assertReaped(cluster);
    });
  }

  for (const fault of ['throttled', 'unavailable']) {
    it(`retries every call that is ${fault} once`, async () => {
      const cluster = await deletedCluster();
      const actions = ['GetCallerIdentity', 'GetTagKeys', 'ListClusters', 'DescribeInstances', 'TerminateInstances'];
      const rules = actions.map((action) => aws.proxy.fail({ action }, fault, { times: 1 }));
      await assertReaped(cluster);
      assert.ok(rules.every(({ hits }) => hits === 1));
    });
  }

  it('gives up on a stalled body', async () => {
    const cluster = await deletedCluster();
    aws.proxy.stall(DESCRIBE);
    await assertSpared(cluster, 'unknown', '--request-timeout 3s', { status: 1 });
  });

  it('ends at --timeout, and gives the Lease back', async () => {
    await deletedCluster();
    aws.proxy.hang(DESCRIBE);
    const { json } = await reaper.reapNow('--timeout 3s --request-timeout 1h', { status: 1 });
    assert.equal(json.complete, false);
    assert.ok(!(await kube.lease()).spec.holderIdentity);
  });

  it('reaps in one region while another is down, even the default one', async () => {
    const [down, up] = [await runningCluster(), await runningCluster('eu-b4n8s', { region: 'eu-west-1' })];
    await seeThenDelete([down, up]);
    aws.proxy.fail({ region: REGION }, 'unavailable');
    await assertSpared(down, 'unknown', [], { status: 1 });
    await assertGone(up.ids, aws.in({ region: 'eu-west-1' }));
  });

  it('reaps a recorded cluster while the Tagging API is down, and says that it was', async () => {
    const cluster = await deletedCluster();
    aws.proxy.fail({ service: 'tagging' }, 'denied');
    assert.equal((await assertReaped(cluster, [], { status: 1 })).json.complete, false);
  });
});
