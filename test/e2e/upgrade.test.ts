import assert from 'node:assert/strict';
import { ours } from '../support/e2e/kube/hosted-cluster.ts';
import { HYPERSHIFT_FINALIZER } from '../support/e2e/kube/manifests.ts';
import { released, RELEASES } from '../support/e2e/released.ts';
import { Runner } from '../support/e2e/runner.ts';
import {
  assertGone,
  assertKept,
  holdBack,
  launchNow,
  minutesPass,
  runningCluster,
  TERMINATE,
  withGuestApi,
} from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const FLAGS = '--finalizer --finalizer-timeout 1d --force-after 1d --grace-period 2h --ignore ignored-*';
const GATE = 'karpenter-reaper.io/teardown';
const FAR = 'eu-west-1';
const NOW = { annotations: ours({ 'reap-now': 'true' }) };
const VANISHED = [1, 2, 3, 4, 5].map((n) => `vanished${n}`);

/** Each cluster is named after its state. */
const STATES = {
  live: 'live',
  stranger: 'unclaimed',
  unreadable: 'unknown',
  eks: 'foreign: eks-cluster',
  ignored: 'foreign: ignored',
  disowned: 'foreign: disowned',
  reaped: 'clean',
  gone: 'waiting',
  deleting: 'waiting',
  adopted: 'waiting',
  hanging: 'due',
  refused: 'due',
  optedout: 'held: opted-out',
  paused: 'held: paused',
  plane: 'held: control-plane-alive',
  answering: 'held: api-answers',
  launching: 'held: launched-after-deletion',
  tagged: 'held: keep-tag',
  ...Object.fromEntries(VANISHED.map((name) => [name, 'held: mass-disappearance'])),
};

/** The old releases' mass disappearance is a hold of today's leak limit. */
const TODAY = { ...STATES, ...Object.fromEntries(VANISHED.map((name) => [name, 'held: too-many-leaks'])) };

const id = (name) => `${name}-x7k2p`;
const byName = (valueOf) => Object.fromEntries(Object.keys(STATES).map((name) => [name, valueOf(id(name))]));
const verdicts = (result) => byName((infraID) => result.verdict(infraID));
const clocks = (result) => byName((infraID) => result.cluster(infraID).reapAfter);

/** `actual`, without the fields that `old` does not have: a later release may add, but not change or drop. */
function asFarAs(old, actual) {
  if ([old, actual].some((value) => typeof value !== 'object' || value === null)) return actual;
  if (Array.isArray(old)) return actual.map((item, n) => asFarAs(old[n], item));
  return Object.fromEntries(Object.keys(old).map((key) => [key, asFarAs(old[key], actual[key])]));
}

async function stored() {
  const records = await kube.list('clusterrecords');
  const essence = ({ spec, status }) => ({ spec, deletions: status.deletions ?? [], cleanSince: status.cleanSince });
  return {
    records: Object.fromEntries(records.map((record) => [record.metadata.name, essence(record)])),
    deleted: (await kube.results()).counters.deleted,
    events: (await kube.list('events')).map(({ involvedObject, reason }) => `${involvedObject.name} ${reason}`).sort(),
  };
}

/** All that may change of what was stored: that hold gets today's name, and an event on the record and the cluster says so. */
function withHoldRenamed(before) {
  const after = structuredClone(before);
  for (const name of VANISHED) {
    const { spec } = after.records[id(name)];
    assert.ok(spec.massDisappearance);
    spec.holds &&= ['too-many-leaks'];
    after.events.push(`${id(name)} Held`, `${name} Held`);
  }
  after.events.sort();
  return after;
}

function upgradeFrom(commit) {
  useWorld();

  let old, oldCRD;
  before(function () {
    this.timeout(900_000);
    const { command, crd } = released(commit);
    [old, oldCRD] = [new Runner(kube, aws, command), crd];
  });
  beforeEach(() => kube.useRecordCRD(oldCRD));
  afterEach(() => old.reset());

  /** Lets the old release bring a cluster into each of STATES. */
  async function liveThroughEveryState(api) {
    const clusters = {};
    const create = async (name, options) => (clusters[name] = await runningCluster(id(name), { nodes: 1, ...options }));
    minutesPass(-20);
    await Promise.all(VANISHED.map((name) => create(name)));
    await old.reap(FLAGS);
    for (const name of VANISHED) await clusters[name].remove();
    await old.reap(FLAGS);
    minutesPass(20);

    const leaving = await Promise.all([
      ...['eks', 'ignored', 'disowned', 'gone', 'launching'].map((name) => create(name)),
      create('unreadable', { region: FAR }),
      create('reaped', NOW),
      create('hanging', { ...NOW, node: { shutdown: 'lingers' } }),
      create('refused', { ...NOW, node: { disableApiTermination: true, zone: 'b' } }),
      create('optedout', { annotations: ours({ enabled: 'false' }) }),
      create('paused', { pausedUntil: 'true' }),
      create('answering', { apiPort: api.port }),
      create('tagged', { node: { tags: ours({ keep: 'true' }) } }),
    ]);
    await Promise.all(['live', 'deleting', 'plane'].map((name) => create(name)));
    // Enough stay for this to be no mass disappearance.
    await Promise.all(
      Array.from({ length: 15 }, (_, n) => kube.hostedCluster(id(`idle${n}`), { controlPlane: false })),
    );
    for (const name of ['stranger', 'adopted']) clusters[name] = { ids: await aws.instances(id(name), 1) };
    await old.reap(FLAGS);

    await Promise.all(leaving.map((cluster) => cluster.remove()));
    await clusters.plane.remove({ keepControlPlane: true });
    await clusters.deleting.startDeleting();
    await aws.eksCluster(id('eks'));
    await old.reap(FLAGS, { status: 1 });
    await old.run(`adopt ${id('adopted')} --yes`);
    await old.run(`disown ${id('disowned')}`);
    minutesPass(1);
    await launchNow(id('launching'));
    aws.proxy.fail({ region: FAR }, 'denied');
    return clusters;
  }

  it('carries on with the same verdicts, clocks, history and counters, before and after the CRD is updated', () =>
    withGuestApi(200, async (api) => {
      const clusters = await liveThroughEveryState(api);
      const idsOf = (names) => names.flatMap((name) => clusters[name].ids);
      const last = await old.reap(FLAGS, { status: 1 });
      assert.deepEqual(verdicts(last), STATES);
      const before = withHoldRenamed(await stored());
      assert.deepEqual(before.deleted, { instances: 2 });

      async function assertCarriedOn() {
        const result = await reaper.reap(FLAGS, { status: 1 });
        assert.deepEqual(verdicts(result), TODAY);
        assert.deepEqual(clocks(result), clocks(last));
        assert.deepEqual(asFarAs(before, await stored()), before);
        assert.deepEqual(await clusters.deleting.finalizers(), [HYPERSHIFT_FINALIZER, GATE]);
        const { stdout } = await reaper.run(['explain', ...clusters.reaped.ids], { status: null });
        assert.ok(stdout.includes(before.records[id('reaped')].deletions[0].passID), stdout);
        return { ...result, isOutdated: result.json.errors.some(({ code }) => code === 'crd-outdated') };
      }

      const early = await assertCarriedOn();
      assert.deepEqual([early.isOutdated, early.awsCalls.filter(({ write }) => write)], [true, []]);
      await kube.useRecordCRD();
      assert.equal((await assertCarriedOn()).isOutdated, false);

      // The old clocks run out, and the old holds stand with nothing but the ledger to show for them.
      aws.proxy.heal();
      aws.setTraits(clusters.refused.ids[0], { disableApiTermination: false });
      await reaper.run(`adopt ${id('vanished1')} --yes`);
      minutesPass(120);
      await reaper.reap(FLAGS);
      const ended = ['gone', 'deleting', 'adopted', 'refused', 'reaped', 'vanished1'];
      await assertGone(idsOf(ended));
      await assertGone(clusters.unreadable.ids, aws.in({ region: FAR }));
      await assertKept(idsOf(Object.keys(STATES).filter((name) => ![...ended, 'unreadable'].includes(name))));
      assert.deepEqual((await kube.results()).counters.deleted, { instances: 8 });
    })).timeout(600_000);

  it('accounts once for what the old release terminated just before it was killed', async () => {
    const cluster = await runningCluster();
    await old.dryRun();
    await cluster.remove();
    const terminating = holdBack(aws.proxy, TERMINATE, 'after');
    const pass = old.spawn('reap --no-dry-run --grace-period 0');
    await terminating.reached;
    await pass.kill();
    const { passID } = (await kube.record(cluster.infraID)).status.terminating;
    minutesPass(2);

    const audit = [...(await reaper.reapNow([], { status: 1 })).audit];
    await kube.useRecordCRD();
    for (let passes = 0; passes < 2; passes++) audit.push(...(await reaper.reapNow()).audit);
    assert.deepEqual(
      audit.map((line) => [line.id, line.passID]).sort(),
      cluster.ids.map((one) => [one, passID]).sort(),
    );
    assert.deepEqual((await kube.results()).counters.deleted, { instances: 2 });
  });
}

for (const commit of RELEASES) describe(`an upgrade from ${commit}`, () => upgradeFrom(commit));
