import assert from 'node:assert/strict';
import { ours } from '../support/e2e/kube/hosted-cluster.ts';
import { HYPERSHIFT_FINALIZER, KARPENTER_FINALIZER } from '../support/e2e/kube/manifests.ts';
import {
  assertNoAwsWrite,
  assertReaped,
  assertSpared,
  deletedCluster,
  PROD,
  runningCluster,
  seenCluster,
  TERMINATE,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const explain = async (target, options) => (await reaper.run(['explain', target, '-o', 'json'], options)).json;

describe('explain', () => {
  useWorld();

  it('finds a cluster by infraID, name or instance ID, with its evidence and timeline, and writes nothing', async () => {
    const cluster = await deletedCluster();
    await runningCluster('live-m3q9d');
    const { reapAfter } = (await reaper.reap()).cluster(PROD);
    kube.proxy.reset();
    for (const target of [PROD, cluster.fullName, cluster.ids[0]]) {
      const { clusters } = await explain(target);
      assert.deepEqual(
        clusters.map((one) => [one.infraID, one.verdict, one.reapAfter]),
        [[PROD, 'waiting', reapAfter]],
      );
      const times = clusters[0].timeline.map(({ at }) => Date.parse(at));
      assert.ok(times.length >= 2);
      assert.deepEqual(
        times,
        times.toSorted((a, b) => a - b),
      );
      assert.match(clusters[0].evidence.join('\n'), /clusters\/prod/);
    }
    assert.deepEqual(kube.proxy.writes(), []);
    assertNoAwsWrite();
  });

  it('lists every hold, as text and JSON, with commands that really lift them', async () => {
    const cluster = await deletedCluster(PROD, { pausedUntil: 'true', annotations: ours({ enabled: 'false' }) });
    await reaper.reap();
    const [{ blockers }] = (await explain(PROD)).clusters;
    const commandFor = (reason, start) =>
      blockers.find((one) => one.reason === reason).commands.find((line) => line.startsWith(start));
    const [optIn, adopt] = [
      commandFor('opted-out', 'kubectl annotate'),
      commandFor('paused', 'karpenter-reaper adopt'),
    ];
    const { stdout } = await reaper.run(['explain', PROD]);
    for (const command of [optIn, adopt]) assert.ok(stdout.includes(command), `"${command}" is not in\n${stdout}`);

    assert.equal((await kube.run('kubectl', optIn.split(' ').slice(1))).status, 0);
    await assertSpared(cluster, 'held: paused');
    await reaper.run([...adopt.split(' ').slice(1), '--yes']);
    await assertReaped(cluster);
  });

  it('shows why a deletion is stuck although no instance is left', async () => {
    const cluster = await seenCluster(PROD, { nodes: 0 });
    const condition = (type, status, message) => ({
      type,
      status,
      message,
      reason: 'Test',
      lastTransitionTime: '2026-01-05T10:00:00Z',
    });
    const conditions = [
      condition('ValidAWSIdentityProvider', 'False', 'WebIdentityErr'),
      condition('Degraded', 'False', 'AllIsWell'),
    ];
    await kube.patchStatus('hostedcontrolplanes', cluster.planeWhere, { conditions });
    await cluster.startDeleting();
    await kube.delete('hostedcontrolplanes', cluster.planeWhere);

    const [{ verdict, blockers }] = (await explain(cluster.fullName)).clusters;
    assert.equal(verdict, 'clean');
    const { stdout } = await reaper.run(['explain', cluster.fullName]);
    for (const text of [JSON.stringify(blockers), stdout]) {
      for (const part of [
        KARPENTER_FINALIZER,
        HYPERSHIFT_FINALIZER,
        'ValidAWSIdentityProvider',
        'WebIdentityErr',
        'kubectl',
      ]) {
        assert.ok(text.includes(part), `"${part}" is not in\n${text}`);
      }
      assert.doesNotMatch(text, /AllIsWell/);
    }
  });

  it('says who terminated an instance and why, after EC2 has forgotten it', async () => {
    const id = await aws.instance(PROD);
    await reaper.run(`adopt ${PROD} --yes --reason OPS-1234`);
    const { passID } = (await reaper.reapNow()).json;
    aws.setTraits(id, { forgotten: true });

    const { answer, clusters } = await explain(id);
    assert.ok(answer.includes(passID));
    assert.deepEqual(
      clusters[0].deletions.map(({ ids, requestID }) => [ids, requestID]),
      [[[id], aws.proxy.seen(TERMINATE)[0].requestID]],
    );
    const { stdout } = await reaper.run(['explain', id]);
    for (const part of [passID, 'admin', 'OPS-1234'])
      assert.ok(stdout.includes(part), `"${part}" is not in\n${stdout}`);
  });

  it('fails for a target that it does not know', async () => {
    const result = await reaper.run('explain prod-typo', { status: null });
    assert.notEqual(result.status, 0);
    assert.match(result.output, /prod-typo/);
  });
});
