import assert from 'node:assert/strict';
import { freePort, send } from '../support/e2e/net.ts';
import { assertGone, assertKept, deletedCluster, minutesPass, PROD, seenCluster } from '../support/e2e/scenarios.ts';
import { until } from '../support/e2e/wait.ts';
import { kube, reaper, useWorld } from '../support/e2e/world.ts';

const HEARTBEAT = { namespace: 'karpenter-reaper', name: 'karpenter-reaper-watch' };

describe('an installation', () => {
  useWorld();

  async function serve(...flags) {
    const address = `127.0.0.1:${await freePort()}`;
    const server = reaper.spawn(['serve', '--listen', address, ...flags]);
    await server.ready(async () => (await kube.get('leases', HEARTBEAT))?.spec.holderIdentity);
    return Object.assign(server, { metrics: async () => (await send(`http://${address}/metrics`)).body });
  }

  it('holds a cluster that went while its watcher was down, until a new one has replayed that', async () => {
    const cluster = await seenCluster();
    await cluster.remove();
    const { json } = await reaper.reapNow('--watch', { status: 1 });
    assert.deepEqual([json.errors[0].code, json.clusters[0].verdict], ['watcher-behind', 'waiting']);
    minutesPass(6);
    assert.equal((await reaper.reapNow('--watch', { status: 1 })).verdict(PROD), 'held: unseen');
    await assertKept(cluster.ids);

    await serve('--watch');
    await reaper.reapNow('--watch');
    await assertGone(cluster.ids);
  });

  it('shows that serve can store nothing, and is not moved while that runs, or to a missing namespace', async () => {
    await deletedCluster();
    const server = await serve('--schedule', '@every 1s');
    await until('a pass has succeeded', async () => /last_pass_errors 0/.test(await server.metrics()));
    kube.proxy.fail({ resource: 'configmaps', verb: 'update' }, 403);
    await until('the metrics show it', async () => /last_pass_errors 1/.test(await server.metrics()));

    assert.match((await reaper.run('move karpenter-reapr', { status: 2 })).stderr, /does not exist/);
    assert.match((await reaper.run('move clusters', { status: 2 })).stderr, /still runs/);
    server.kill('SIGTERM');
    await server.done();
    assert.equal((await reaper.run('move clusters -o json')).json.moved, 1);
  });
});
