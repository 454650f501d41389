import { ours } from '../support/e2e/kube/hosted-cluster.ts';
import { assertGone, assertReaped, assertSpared, deletedCluster, PROD } from '../support/e2e/scenarios.ts';
import { kube, reaper, useWorld } from '../support/e2e/world.ts';

describe('annotations', () => {
  useWorld();

  it('an opt-out outlives the HostedCluster and adoption, and the record can take it back', async () => {
    const cluster = await deletedCluster(PROD, { annotations: ours({ enabled: ' No ' }) });
    await assertSpared(cluster, 'held: opted-out');
    await reaper.run(`adopt ${PROD} --yes --override`, { status: null });
    await assertSpared(cluster, 'held: opted-out');
    await kube.annotateRecord(PROD, { enabled: 'true' });
    await assertReaped(cluster);
  });

  it('grace-period lengthens or shortens the wait, and the record wins', async () => {
    const cluster = await deletedCluster(PROD, { annotations: ours({ 'grace-period': '2h' }) });
    await assertSpared(cluster, 'waiting');
    await kube.annotateRecord(PROD, { 'grace-period': '0' });
    await reaper.reap();
    await assertGone(cluster.ids);
  });
});
