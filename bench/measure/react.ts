import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { FINALIZER } from '../../src/model/names.ts';
import { MINUTE, SECOND } from '../../src/model/values.ts';
import { HostedClusterFixture } from '../../test/support/e2e/kube/hosted-cluster.ts';
import { NAMESPACE } from '../../test/support/e2e/kube/management-cluster.ts';
import { freePort } from '../../test/support/e2e/net.ts';
import { sleep, until } from '../../test/support/e2e/wait.ts';
import { bytesOf, startsFullList } from '../requests.ts';
import { NO_GUARDS } from '../stage.ts';

const TRIALS = 3;
const PATIENCE = 10 * MINUTE;
/** From the deletion to the end of teardown. HyperShift takes about 25 seconds, in which nothing is measured. */
const TEARDOWN = 2 * SECOND;
/** A cluster is looked at once more after it has gone. */
const LAST_REACTIONS = 8 * SECOND;

/** User and system time so far. Linux counts them in hundredths of a second. */
function cpuSecondsOf(child) {
  const fields = readFileSync(`/proc/${child.process.pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** A schedule that fires once, soon. */
function soon() {
  const at = new Date(Date.now() + 8 * SECOND);
  return `${at.getSeconds()} ${at.getMinutes()} ${at.getHours()} * * *`;
}

/** Seconds from `since` until `check` holds. */
async function secondsUntil(what, check) {
  const since = Date.now();
  await until(what, check);
  return (Date.now() - since) / SECOND;
}

async function timeGate(kube, { account, region }, n) {
  const cluster = await kube.hostedCluster(`new${n}-x7k2p`, { account, region, controlPlane: false });
  return secondsUntil('the gate is on', async () => (await cluster.finalizers()).includes(FINALIZER.gate));
}

/** HyperShift ends its teardown, and leaves every instance behind. */
async function timeRelease(kube, { name, infraID }) {
  const cluster = new HostedClusterFixture(kube, { namespace: 'clusters', name, infraID });
  // The copies went straight into etcd, and the API server edits nothing in a namespace that is not there.
  await kube.ensureNamespace(cluster.planeWhere.namespace);
  await cluster.startDeleting();
  await sleep(TEARDOWN);
  await cluster.finishTeardown();
  return secondsUntil('the HostedCluster is gone', async () => !(await cluster.read()));
}

/** After one scheduled pass of `serve --react`, creates and tears down clusters one after another. It uses up the stage. */
export async function measureReact(stage, { name, nodes }) {
  const { aws, kube } = stage;
  const leaving = stage.inState('live').slice(0, TRIALS);
  const dying = leaving.map(({ infraID }) => infraID);
  const leaks = await aws.load({ ...stage.fleet, dying }, nodes, { instant: true });
  await kube.settle();
  const results = async () =>
    (await kube.get('configmaps', { namespace: NAMESPACE, name: 'karpenter-reaper-results' })).metadata.resourceVersion;
  const before = await results();

  const listen = `127.0.0.1:${await freePort()}`;
  const flags = ['--react', '--finalizer', '--no-dry-run', '--listen', listen, ...NO_GUARDS];
  const server = stage.spawn('reaper', ['serve', '--schedule', soon(), ...flags], name);
  const [gate, release] = [[], []];
  let since, cpu;
  try {
    const hasPassed = async () => (await results()) !== before && !(await kube.lease()).spec.holderIdentity;
    await until('a scheduled pass has ended', async () => !server.running || hasPassed(), PATIENCE);
    assert.ok(server.running, 'serve has ended');
    [since, cpu] = [Date.now(), -cpuSecondsOf(server)];
    for (const [n, cluster] of leaving.entries()) {
      gate.push(await timeGate(kube, cluster, n));
      release.push(await timeRelease(kube, cluster));
    }
    await sleep(LAST_REACTIONS);
    cpu += cpuSecondsOf(server);
  } catch (error) {
    throw new Error(`serve logged:\n${server.stderr.slice(-3000)}`, { cause: error });
  } finally {
    await server.kill('SIGTERM');
  }

  const { mib, toKubernetes } = await server.usage();
  await stage.checkedTally(leaks);
  const reacting = toKubernetes.filter(({ at }) => at >= since);
  return {
    gate: Math.max(...gate),
    release: Math.max(...release),
    fullLists: reacting.filter(startsFullList).length,
    kubeMB: bytesOf(reacting) / 1e6,
    mib,
    cpuEach: cpu / TRIALS,
  };
}
