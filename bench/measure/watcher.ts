import assert from 'node:assert/strict';
import { MINUTE, SECOND } from '../../src/model/values.ts';
import { NAMESPACE } from '../../test/support/e2e/kube/management-cluster.ts';
import { freePort } from '../../test/support/e2e/net.ts';
import { until } from '../../test/support/e2e/wait.ts';

/** The chart's pod beside a CronJob, from its start until its Lease tells the passes that they may delete. */
export async function measureWatcher(stage, { name }) {
  await stage.kube.settle();
  const server = stage.spawn('reaper', ['serve', '--watch', '--listen', `127.0.0.1:${await freePort()}`], name);
  const lease = () => stage.kube.get('leases', { namespace: NAMESPACE, name: 'karpenter-reaper-watch' });
  let readyAt;
  try {
    await until('it watches', async () => !server.running || (await lease())?.spec.holderIdentity, 5 * MINUTE);
    assert.ok(server.running, `serve has ended:\n${server.stderr.slice(-3000)}`);
    readyAt = Date.now();
  } finally {
    await server.kill('SIGTERM');
  }
  const { startedAt, mib } = await server.usage();
  return { seconds: (readyAt - startedAt) / SECOND, mib };
}
