import assert from 'node:assert/strict';
import { freePort, send } from '../support/e2e/net.ts';
import { assertKept, deletedCluster, holdBack, PROD, runningCluster, TERMINATE } from '../support/e2e/scenarios.ts';
import { sleep, until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

describe('serve --schedule', () => {
  useWorld();

  async function serve(schedule) {
    const address = `127.0.0.1:${await freePort()}`;
    const server = reaper.spawn([
      'serve',
      '--schedule',
      schedule,
      '--listen',
      address,
      '--no-dry-run',
      '--grace-period',
      '0',
    ]);
    await server.ready(async () => (await send(`http://${address}/healthz`)).status === 200);
    return Object.assign(server, { metrics: async () => (await send(`http://${address}/metrics`)).body });
  }

  const watching = () => until('it watches', () => kube.proxy.seen({ verb: 'watch', status: 200 }).length > 0);
  const verdictOf = async (infraID) => (await kube.record(infraID))?.status?.verdict;

  it('catches a pause or an opt-out just before a deletion, which no pass sees', async () => {
    const [paused, optedOut, plain] = [
      await runningCluster(),
      await runningCluster('kept-b4n8s'),
      await runningCluster('plain-k2j4h'),
    ];
    const server = await serve('* * * * * *');
    await until('all are recorded', async () => (await kube.list('clusterrecords')).length === 3);
    await watching();

    // A pass takes the Lease before it lists, so none can look while this one is held up.
    const nextPass = holdBack(kube.proxy, { resource: 'leases', verb: 'get' });
    await nextPass.reached;
    await paused.pause();
    await optedOut.annotate({ enabled: 'false' });
    for (const cluster of [paused, optedOut, plain]) await cluster.remove();
    nextPass.release();

    await until('the plain cluster is clean', async () => (await verdictOf(plain.infraID)) === 'clean');
    await assertKept([...paused.ids, ...optedOut.ids]);
    assert.equal((await kube.record(PROD)).status.reason, 'paused');
    assert.equal((await kube.record('kept-b4n8s')).status.reason, 'opted-out');
    await until('the metrics show it', async () =>
      /deleted_resources_total{kind="instances"} 2/.test(await server.metrics()),
    );
    server.kill('SIGTERM');
    assert.equal((await server.done()).status, 0);
  });

  it('watches again after its watch is cut', async () => {
    await runningCluster();
    await serve('* * * * * *');
    await watching();
    kube.proxy.reset();
    await watching();
  });

  it('reaps nothing while it cannot watch, says so in its metrics, and reaps once it can', async () => {
    const cluster = await runningCluster();
    kube.proxy.fail({ verb: 'watch' }, 403);
    const server = await serve('* * * * * *');
    await until('a pass has failed', async () => /last_pass_errors 1/.test(await server.metrics()));
    await cluster.remove();
    await until('it waits for the watch', async () => (await verdictOf(PROD)) === 'waiting');
    await assertKept(cluster.ids);
    assert.match(server.stderr, /nothing is reaped while the watch on HostedClusters is broken: .*403/);
    kube.proxy.reset();
    await until('it is clean', async () => (await verdictOf(PROD)) === 'clean');
  });

  it('never overlaps passes, and on SIGTERM lets the running one store its work', async () => {
    const cluster = await deletedCluster();
    const terminating = holdBack(aws.proxy, TERMINATE, 'after');
    const server = await serve('* * * * * *');
    await terminating.reached;
    const passes = () => aws.proxy.seen({ action: 'GetTagKeys' }).length;
    const before = passes();
    await sleep(2500);
    assert.equal(passes(), before);

    server.kill('SIGTERM');
    await until('it says that it is stopping', () => /SIGTERM/.test(server.stderr));
    terminating.release();
    assert.equal((await server.done()).status, 0);
    assert.deepEqual(
      (await kube.record(PROD)).status.deletions.flatMap(({ ids }) => ids).sort(),
      cluster.ids.toSorted(),
    );
    assert.ok(!(await kube.lease()).spec.holderIdentity);
  });
});
