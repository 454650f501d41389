import assert from 'node:assert/strict';
import { serviceTags } from '../support/e2e/aws/fixtures.ts';
import { HYPERSHIFT_FINALIZER } from '../support/e2e/kube/manifests.ts';
import {
  assertGone,
  assertKept,
  assertReaped,
  minutesPass,
  PROD,
  runningCluster,
  seenUnderHyperShift,
  seeThenDelete,
} from '../support/e2e/scenarios.ts';
import { until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';
import { metric } from '../support/metrics.ts';

const GATE = 'karpenter-reaper.io/teardown';
const PATCH = { verb: 'patch', resource: 'hostedcontrolplanes' };

const reapAfter = (minutes, ...rest) => (minutesPass(minutes), reaper.reap(...rest));

async function stuck(options, spoil, args) {
  const shift = await seenUnderHyperShift(options, args);
  await spoil(shift);
  await shift.cluster.startDeleting();
  await shift.settle();
  return shift;
}
const roleGone = (shift) => (shift.isKarpenterRoleGone = true);
const machineStuck = (shift) => (shift.hasStuckMachine = true);

describe('finishing the job', () => {
  useWorld();

  describe('--unstick', () => {
    it("ends a deletion that hangs because Karpenter's role is gone, which nothing else does", async () => {
      const shift = await stuck({}, roleGone);
      const rights = await kube.asPass('alice', { unstick: true });
      await reapAfter(31, '--unstick', rights);
      await assertGone(shift.launched);
      await reapAfter(1, '--unstick', rights);
      minutesPass(3);
      assert.equal((await reaper.dryRun('--unstick')).cluster(PROD).unstick.action, 'would-delete');
      assert.deepEqual(kube.proxy.seen(PATCH), []);
      assert.equal(await shift.step(), false);

      const { resourceVersion } = (await shift.cluster.readControlPlane()).metadata;
      const result = await reaper.run('reap --no-dry-run --unstick', rights);
      assert.deepEqual(await shift.cluster.controlPlaneFinalizers(), [HYPERSHIFT_FINALIZER]);
      assert.deepEqual(
        kube.proxy.seen(PATCH).map(({ body }) => JSON.parse(body).metadata.resourceVersion),
        [resourceVersion],
      );
      assert.match(result.stdout, /finalizer/);
      assert.deepEqual(
        result.audit.map(({ msg, actor }) => [msg, actor]),
        [['unstuck', 'alice']],
      );
      assert.ok((await kube.eventReasons('HostedCluster', 'prod')).includes('Unstuck'));
      assert.deepEqual(await metric(await kube.results(), 'unstuck_total'), [1]);
      await shift.settle();
      assert.equal(await shift.cluster.read(), undefined);
    });
  });

  it("reports the ordinary NodePools' instances, and terminates them only when told to, and only with proof", async () => {
    const apiDown = ({ cluster }) => cluster.setDeployment('kube-apiserver', 'down');
    const shift = await stuck({ version: '4.22', machines: 2 }, apiDown);
    await runningCluster('live-1');
    const others = [...(await aws.machines('classic-1', 1)), ...(await aws.machines('live-1', 1))];

    const reported = await assertReaped(shift.cluster);
    assert.deepEqual(reported.ids('kept'), shift.machines.toSorted());
    assert.doesNotMatch(reported.stdout, /classic-1/);
    assert.deepEqual(await metric(await kube.results(), 'leaked_machines'), [2]);
    await assertKept(shift.machines);

    await reaper.reapNow('--resources machines');
    await assertGone(shift.machines);
    await assertKept(others);
  });

  it('keeps the balancer of a cluster with cleanup-cloud-resources "false", and says so where it says clean', async () => {
    const cleanUp = (value) => ({
      annotations: { 'hypershift.openshift.io/cleanup-cloud-resources': value },
      nodes: 0,
    });
    await seeThenDelete([
      await runningCluster(PROD, cleanUp('false')),
      await runningCluster('tidy-1', cleanUp('true')),
    ]);
    const [kept, doomed] = [
      await aws.loadBalancer('classic', serviceTags(PROD)),
      await aws.loadBalancer('classic', serviceTags('tidy-1')),
    ];
    await reaper.reapNow('--resources load-balancers');
    await assertGone([doomed]);
    const { stdout } = await reaper.run(`reap --no-dry-run --resources load-balancers --only ${PROD} --wait`);
    assert.match(stdout.replace(/\s+/g, ' '), /is clean[^]*1 load balancer/);
    await assertKept([kept]);
  });

  it('neither opens the gate nor ends --wait while the Karpenter here can still launch', async () => {
    const shift = await stuck({ nodes: 1, machines: 1 }, machineStuck, '--finalizer');
    await aws.terminate(...shift.launched);
    const waiting = reaper.spawn(`reap --no-dry-run --finalizer --only ${PROD} --wait -o json`);
    await until('two passes have ended', () => !waiting.running || waiting.stderr.split('pass finished').length > 2);
    assert.ok(waiting.running, waiting.stderr);
    assert.ok((await shift.cluster.finalizers()).includes(GATE));

    shift.hasStuckMachine = false;
    await shift.settle();
    const result = await waiting.done();
    assert.deepEqual([result.status, result.verdict(PROD), await shift.cluster.read()], [0, 'clean', undefined]);
    assert.equal(shift.launched.length, 2);
    await assertGone(shift.launched);
  });
});
