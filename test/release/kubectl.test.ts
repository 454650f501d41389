import assert from 'node:assert/strict';
import { PROD } from '../support/e2e/scenarios.ts';
import { until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';
import { Reader } from './support/reader.ts';

const CHAPTER = 'With kubectl alone';

describe('someone who has only kubectl', () => {
  useWorld();

  it("follows docs/recipes.md to a wait that ends when the cluster's instances are gone, and finds what is held", async () => {
    const names = { NAME: 'prod', NAMESPACE: 'clusters', INFRA_ID: PROD };
    const env = { KUBECONFIG: kube.kubeconfig({ direct: true }), ...names };
    const reader = new Reader('docs/recipes.md', env, { chapter: CHAPTER });
    const cluster = await kube.hostedCluster(PROD);
    const moved = await kube.hostedCluster('moved-a1b2c', { pausedUntil: 'true' });
    const [leaked, kept] = [await aws.instances(PROD, 2), await aws.instances(moved.infraID, 1)];
    await reaper.dryRun();

    const pipeline = reader.paste(CHAPTER);
    await until('the cluster is being deleted', async () => (await cluster.read()).metadata.deletionTimestamp);
    await moved.startDeleting();
    for (const one of [cluster, moved]) await one.finishTeardown();
    await reaper.dryRun();
    await reader.type(`kubectl wait --for=condition=Clean clusterrecord/${PROD} --timeout=0`, { status: 1 });

    await reaper.reap('--grace-period 0');
    await reaper.reap('--grace-period 0');
    assert.match(await pipeline, /(prod-x7k2p condition met[^]*){2}/);
    assert.deepEqual(await aws.surviving([...leaked, ...kept]), kept);

    const held = await reader.paste(CHAPTER);
    assert.match(held, /^moved-a1b2c .* held +paused[^]*seen paused/m);
    assert.doesNotMatch(held, /prod-x7k2p/);
    reader.assertFinished();
  });
});
