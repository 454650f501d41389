import { ours } from '../support/e2e/kube/hosted-cluster.ts';
import { assertGone, assertKept, PROD, runningCluster, seeThenDelete } from '../support/e2e/scenarios.ts';
import { kube, reaper, useWorld } from '../support/e2e/world.ts';

const REAP_NOW = ours({ 'reap-now': 'true' });

describe('the reap-now mark', () => {
  useWorld();

  it("skips a cluster's grace period, and no other's", async () => {
    const [marked, other] = [await runningCluster(PROD, { annotations: REAP_NOW }), await runningCluster('test-b4n8s')];
    await seeThenDelete([marked, other]);
    await reaper.reap();
    await assertGone(marked.ids);
    await assertKept(other.ids);
    await kube.annotateRecord('test-b4n8s', { 'reap-now': 'yes' });
    await reaper.reap();
    await assertGone(other.ids);
  });
});
