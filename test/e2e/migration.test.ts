import assert from 'node:assert/strict';
import { assertNoAwsWrite, assertReaped, assertSpared, PROD, seenCluster } from '../support/e2e/scenarios.ts';
import { kube, peer, reaper, useWorld } from '../support/e2e/world.ts';

describe('migrating a cluster to another management cluster', () => {
  useWorld({ peer: true });

  const there = () => ({ env: { KUBECONFIG: peer.adminKubeconfig } });

  it('spares the workers at every step, and the new home reaps them when their time comes', async () => {
    const cluster = await seenCluster();
    await assertSpared(cluster, 'unclaimed', [], there());

    await cluster.pause();
    await assertSpared(cluster, 'live');
    const restored = await peer.hostedCluster(PROD, { pausedUntil: 'true' });
    await restored.pause(null);
    await assertSpared(cluster, 'live', [], there());

    await cluster.startDeleting();
    await assertSpared(cluster, 'held: paused');
    await cluster.remove();
    await assertSpared(cluster, 'held: paused');
    await reaper.run(`disown ${PROD}`);
    await assertSpared(cluster, 'foreign: disowned', '--fail-on-leaks');
    assertNoAwsWrite();

    await restored.remove();
    await assertReaped(cluster, [], there());
  });

  it("keeps records out of Velero's backups, and takes one that it restores for no proof", async () => {
    const cluster = await seenCluster();
    const { apiVersion, kind, metadata, spec } = await kube.record(PROD);
    assert.equal(metadata.labels['velero.io/exclude-from-backup'], 'true');
    await cluster.remove();
    await kube.delete('clusterrecords', { name: PROD });
    const labels = { 'velero.io/restore-name': 'nightly' };
    await kube.create('clusterrecords', { apiVersion, kind, metadata: { name: PROD, labels }, spec });
    await assertSpared(cluster, 'unclaimed');
    await assertSpared(cluster, 'unclaimed');

    await reaper.run(['adopt', '--match', 'no-such-*', '--yes'], { status: 1 });
    await reaper.run(`adopt ${PROD} --override --yes`);
    await assertReaped(cluster);
  });

  it('takes a ledger that is restored on the other management cluster for no proof', async () => {
    const cluster = await seenCluster();
    const { apiVersion, kind, spec, status } = await kube.record(PROD);
    await peer.create('clusterrecords', { apiVersion, kind, metadata: { name: PROD }, spec, status });
    await assertSpared(cluster, 'unclaimed', [], there());
  });
});
