import assert from 'node:assert/strict';
import { setImmediate as turn } from 'node:timers/promises';
import { Failure } from '../../src/model/failure.ts';
import { DAY, MINUTE } from '../../src/model/values.ts';
import { SandboxCluster } from '../../src/sandbox/cluster.ts';
import { ELSEWHERE, GATE, HOME, HYPERSHIFT, after, entry, failing, ours, verdict } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

const WRITES = /^(save|set|delete|emit|terminate$|remove|lift)/;
const OTHER_ACCOUNT = { ...HOME, account: '210987654321' };

describe('a run changes only what it was asked to', () => {
  let scene;
  beforeEach(() => (scene = new TeardownScene()));

  const writes = () => scene.calls.map(({ name }) => name).filter((name) => WRITES.test(name));

  describe('with other clusters in every state', () => {
    let a;
    const others = () =>
      structuredClone({
        records: [...scene.cluster.ledger].filter(([infraID]) => infraID !== 'a'),
        clusters: [...scene.cluster.clusters],
        events: scene.cluster.events.filter(({ on }) => on.name !== 'a'),
        resources: [HOME, ELSEWHERE].flatMap((scope) =>
          scene
            .aws(scope)
            .all()
            .filter(({ id }) => id !== a),
        ),
      });

    beforeEach(async () => {
      scene.settings = { finalizer: true };
      a = scene.create('a');
      scene.create('b');
      scene.create('b-far', ELSEWHERE);
      scene.end(scene.create('clean'));
      scene.host('gated');
      scene.create('unnoticed');
      await scene.reap();
      for (const infraID of ['a', 'b', 'b-far', 'clean']) scene.strip(infraID);
      scene.delete('gated');
      await scene.reap();
      scene.strip('unnoticed');
      scene.create('new');
      scene.launch('stranger');
      scene.wait(1);
    });

    const RECKLESS = { gracePeriod: 0, ignore: ['b*'], retention: 0, finalizerTimeout: 0 };

    it('a pass for all, with reckless flags, changes them', async () => {
      const before = others();
      await scene.reap(RECKLESS);
      for (const [part, now] of Object.entries(others())) assert.notDeepEqual(now, before[part], part);
    });

    for (const only of ['a', 'clusters/a']) {
      it(`--only ${only} searches for, writes and prints its target alone`, async () => {
        const before = others();
        const leaks = await scene.metric('leaked_resources', { infra_id: 'b' });
        const report = await scene.reap({ ...RECKLESS, only });
        assert.ok(!scene.isRunning(a));
        assert.deepEqual(others(), before);
        assert.deepEqual(
          report.clusters.map(({ infraID }) => infraID),
          ['a'],
        );
        for (const { scope } of scene.calls) assert.notEqual(scope?.region, ELSEWHERE.region);
        for (const { args } of scene.callsTo('find')) assert.deepEqual(args[1], ['a']);
        assert.deepEqual([leaks, await scene.metric('leaked_resources', { infra_id: 'b' })], [[1], [1]]);
      });
    }

    it("--only does not fail for another cluster's region", async () => {
      const intercept = failing((call) => call.scope?.region === ELSEWHERE.region, 'denied');
      assert.deepEqual((await scene.reap({ only: 'a', intercept })).errors, []);
    });

    it('--only leaves the others alone when it fails, too', async () => {
      const before = others();
      await scene.reap({ ...RECKLESS, only: 'a', intercept: failing('controlPlanes') });
      assert.deepEqual(others(), before);
    });

    it('adopt and disown write their targets alone', async () => {
      const before = others();
      await scene.adopt(['a'], RECKLESS);
      assert.ok(scene.record('a').spec.adoption);
      await scene.disown(['a']);
      assert.ok(scene.record('a').spec.disowned);
      assert.deepEqual(others(), before);
    });

    const WHAT_IF = { ...RECKLESS, dryRun: true, whatIf: ['gracePeriod', 'dryRun'] };

    it('a what-if gives its verdicts, writes nothing, and says so', async () => {
      const report = await scene.reap(WHAT_IF);
      assert.deepEqual([verdict(report, 'a'), verdict(report, 'b')], ['due', 'foreign: ignored']);
      assert.deepEqual([report.whatIf, writes()], [WHAT_IF.whatIf, []]);
    });

    for (const name of ['records', 'controlPlanes', 'find']) {
      it(`a what-if writes nothing when ${name} fails`, async () => {
        const report = await scene.reap({ ...WHAT_IF, intercept: failing(name) });
        assert.deepEqual([report.complete, writes()], [false, []]);
      });
    }

    it("the installation's own dry run keeps the ledger and opens gates", async () => {
      const report = await scene.reap({ dryRun: true });
      assert.deepEqual([report.whatIf, scene.finalizers('gated')], [undefined, [HYPERSHIFT]]);
      assert.ok(scene.record('new'));
    });
  });

  describe('a change during the pass', () => {
    const CHANGES = {
      live: () => scene.cluster.create({ ...HOME, name: 'prod', infraID: 'prod' }),
      'held: opted-out': () => scene.cluster.annotateRecord('prod', ours({ enabled: 'false' })),
      'foreign: other-management-cluster': () => scene.peers[0].create({ ...HOME, name: 'moved', infraID: 'prod' }),
    };
    for (const [expected, change] of Object.entries(CHANGES)) {
      it(`is ${expected} in the report, the record and the metrics alike`, async () => {
        scene.peers.push(new SandboxCluster(scene.clock, 'peer'));
        const id = await scene.leak('prod');
        const report = await scene.reap({ intercept: after('awaitTurn', change) });
        const [word] = expected.split(':');
        assert.ok(scene.isRunning(id));
        assert.deepEqual([verdict(report, 'prod'), scene.record('prod').status.verdict], [expected, word]);
        assert.deepEqual(entry(report, 'prod').leaked, word === 'held' ? { instances: 1 } : {});
        assert.deepEqual(await scene.metric('leaked_resources'), word === 'held' ? [1] : []);
        assert.deepEqual(await scene.metric('clusters', { verdict: word }), [1]);
        assert.deepEqual(await scene.metric('clusters', { verdict: 'due' }), [0]);
      });
    }
  });

  describe('one bad thing', () => {
    beforeEach(() => (scene.settings = { roleArn: 'arn:aws:iam::{account}:role/reaper' }));

    const isAboutBad = ({ args }) => JSON.stringify(args).includes('"bad"');
    const spoil = (change) => () => void change(scene.record('bad'));
    /** How the cluster is made, and what then goes wrong with it. That may give an interceptor. */
    const FAULTS = {
      'a region that cannot exist': [
        { region: 'us east 1' },
        () => failing((call) => call.scope?.region === 'us east 1', 'refused'),
      ],
      'a region that AWS refuses': [
        ELSEWHERE,
        () => failing((call) => call.scope?.region === ELSEWHERE.region, 'denied'),
      ],
      'an account that AWS refuses': [
        OTHER_ACCOUNT,
        () => failing((call) => call.scope?.account === OTHER_ACCOUNT.account, 'denied'),
      ],
      'a name that AWS refuses': [{}, () => failing((call) => call.to === 'aws' && isAboutBad(call), 'refused')],
      'a record that cannot be written': [
        {},
        () => failing((call) => call.name === 'saveRecord' && isAboutBad(call), 'refused'),
      ],
      'a leap second in a record': [{}, spoil(({ spec }) => (spec.hostedCluster.goneAt = '2025-12-31T23:59:60Z'))],
      'a time that is none in a record': [{}, spoil(({ spec }) => (spec.adoption = { by: 'me', at: 'yesterday' }))],
    };
    for (const [what, [options, arrange]] of Object.entries(FAULTS)) {
      it(`${what} is named, and stops neither another cluster's termination nor expiry`, async () => {
        const [good, bad] = [scene.create('good'), scene.create('bad', options)];
        scene.end(scene.create('old'));
        await scene.reap();
        for (const infraID of ['good', 'bad', 'old']) scene.delete(infraID);
        await scene.reap();
        const report = await scene.reapAfter(31 * 24 * 60, { intercept: arrange() });

        assert.deepEqual([scene.isRunning(good), scene.isRunning(bad, { ...HOME, ...options })], [false, true]);
        assert.equal(scene.record('old'), undefined);
        const name = options.account === OTHER_ACCOUNT.account ? options.account : (options.region ?? 'bad');
        const problems = [...report.errors, ...report.warnings];
        assert.ok(
          problems.some((problem) => JSON.stringify(problem).includes(name)),
          JSON.stringify(problems),
        );
        assert.equal(scene.cluster.lease('karpenter-reaper').holder, undefined);
      });
    }

    for (const value of ['99999999999d', '1e400s', '-1h']) {
      it(`a grace period of ${value} keeps its own cluster alone`, async () => {
        const bad = await scene.leak('bad', { annotations: ours({ 'grace-period': value }) });
        const good = await scene.leak('good');
        await scene.reap();
        assert.deepEqual(scene.running([good, bad]), [bad]);
      });
    }

    it('the Lease is given back whichever call throws something unexpected', async () => {
      async function leaking() {
        scene = new TeardownScene();
        await scene.leak('prod');
      }
      await leaking();
      await scene.reap();
      const names = new Set(scene.calls.map(({ name }) => name).filter((name) => !/lease/i.test(name)));
      assert.ok(names.has('terminate'));
      for (const name of names) {
        await leaking();
        const intercept = (call, proceed) => (call.name === name ? assert.fail('a bug') : proceed());
        await scene.reap({ intercept }).catch(() => {});
        assert.equal(scene.cluster.lease('karpenter-reaper').holder, undefined, name);
      }
    });

    it('a Tagging API that hangs in 40 clean accounts does not keep a pass from the one proven leak', async () => {
      const account = Array.from({ length: 40 }, (_, n) => String(100000000000 + n));
      const last = { ...HOME, account: '999999999999' };
      const id = await scene.leak('prod', last);
      const intercept = async (call, proceed) => {
        if (call.name !== 'taggedClusters' || call.scope.account === last.account) return proceed();
        await new Promise((resolve) => scene.clock.after(2 * MINUTE, resolve));
        throw new Failure('timeout', 'no answer');
      };
      let report;
      void scene.reap({ account, intercept }).then((done) => (report = done));
      for (const start = scene.clock.now(); !report && scene.clock.now() < start + DAY; scene.wait(1 / 60))
        await turn();
      assert.ok(!scene.isRunning(id, last));
    });
  });

  describe("a peer's cluster of the same name", () => {
    for (const [where, scope, expected] of [
      ['in the same account and region', HOME, 'foreign: other-management-cluster'],
      ['whose account is not known', { ...HOME, account: '' }, 'foreign: other-management-cluster'],
      ['in another region', ELSEWHERE, 'due'],
      ['in another account', OTHER_ACCOUNT, 'due'],
    ]) {
      it(`${where} leaves ours ${expected}`, async () => {
        scene.peers.push(new SandboxCluster(scene.clock, 'peer'));
        scene.peers[0].create({ ...scope, name: 'dev', infraID: 'dev' });
        const id = await scene.leak('dev');
        assert.deepEqual([verdict(await scene.reap(), 'dev'), scene.isRunning(id)], [expected, expected !== 'due']);
      });
    }
  });

  describe('under a CRD that is out of date', () => {
    const outdated = (call, proceed) => {
      if (call.name === 'checkRecordCRD') throw new Failure('refused', 'out of date', { code: 'crd-outdated' });
      return proceed();
    };

    for (const [what, intercept] of Object.entries({
      'is out of date': outdated,
      'cannot be checked': failing('checkRecordCRD'),
    })) {
      it(`a pass whose CRD ${what} deletes nothing, and opens an overdue gate`, async () => {
        scene.settings = { finalizer: true };
        const id = scene.host('prod');
        const template = scene.aws().add('launch-templates', 'prod');
        await scene.reap();
        assert.ok(scene.finalizers('prod').includes(GATE));
        scene.delete('prod');
        const report = await scene.reapAfter(61, { intercept });
        assert.notDeepEqual(report.errors, []);
        assert.deepEqual([scene.isRunning(id), scene.aws().exists(template)], [true, true]);
        assert.deepEqual(scene.finalizers('prod'), [HYPERSHIFT]);
        await scene.reap();
        assert.ok(!scene.isRunning(id));
      });
    }
  });
});
