import assert from 'node:assert/strict';
import {
  assertReaped,
  assertSpared,
  deletedCluster,
  minutesPass,
  PROD,
  seenCluster,
  withGuestApi,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

describe('holds', () => {
  useWorld();

  describe('paused', () => {
    for (const pausedUntil of ['True', '2999-01-01T00:00:00Z']) {
      it(`holds a cluster that was last seen paused (${pausedUntil}), until it is adopted with --override`, async () => {
        const cluster = await deletedCluster(PROD, { pausedUntil });
        await assertSpared(cluster, 'held: paused');
        await reaper.run(`adopt ${PROD} --yes`, { status: 1 });
        await assertSpared(cluster, 'held: paused');
        await reaper.run(`adopt ${PROD} --yes --override`);
        await assertReaped(cluster);
      });
    }
  });

  describe('control-plane-alive', () => {
    it('holds, whatever adopt says, until the control plane is deleting', async () => {
      const cluster = await seenCluster();
      await cluster.remove({ keepControlPlane: true });
      await assertSpared(cluster, 'held: control-plane-alive');
      await reaper.run(`adopt ${PROD} --yes --override`, { status: null });
      await assertSpared(cluster, 'held: control-plane-alive');
      await kube.delete('hostedcontrolplanes', cluster.planeWhere);
      await assertReaped(cluster);
    });
  });

  describe('api-answers', () => {
    it('holds while /readyz answers 200, 401 or 403, and sends it no credentials', () =>
      withGuestApi(200, async (api) => {
        const cluster = await deletedCluster(PROD, { apiPort: api.port });
        for (api.status of [200, 401, 403]) await assertSpared(cluster, 'held: api-answers');
        for (const { url, headers } of api.requests)
          assert.deepEqual([url, headers.authorization], ['/readyz', undefined]);
        api.status = 503;
        await reaper.reap();
        minutesPass(31);
        await assertReaped(cluster);
      }));
  });

  describe('launched-after-deletion', () => {
    it('holds the whole cluster, also once that instance is gone, until it is adopted', async () => {
      const cluster = await deletedCluster();
      await reaper.reap();
      const newcomer = await aws.instance(PROD, { age: 0 });
      await assertSpared(cluster, 'held: launched-after-deletion');
      await aws.terminate(newcomer);
      await assertSpared(cluster, 'held: launched-after-deletion');
      await reaper.run(`adopt ${PROD} --yes --override`);
      await assertReaped(cluster);
    });
  });
});
