import assert from 'node:assert/strict';
import { Failure } from '../../src/model/failure.ts';
import { DAY, HOUR, MINUTE, toTime } from '../../src/model/values.ts';
import { ELSEWHERE, GATE, HOME, HYPERSHIFT, action, after, entry, failing, ours, verdict } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

const DAYS = DAY / MINUTE;

/** What is made after a cluster has stopped is a sign of life. */
const OLD = { createdAt: '2026-01-01T00:00:00Z' };

describe('production controls', () => {
  let scene;
  beforeEach(() => (scene = new TeardownScene()));

  describe('--enforce', () => {
    for (const [enforce, matches] of [
      [[], true],
      [['prod-*'], true],
      [['clusters/shop'], true],
      [['other', 'clusters/*'], true],
      [[HOME.account], true],
      [['prod'], false],
      [['team-b/*'], false],
      [['210987654321'], false],
    ]) {
      it(`[${enforce}] ${matches ? 'deletes for' : 'only reports'} prod-x7k2p, which was clusters/shop`, async () => {
        const id = scene.create('prod-x7k2p', { name: 'shop' });
        await scene.reap({ enforce });
        scene.delete('shop');
        await scene.reap({ enforce });
        const report = await scene.reapAfter(31, { enforce });
        assert.deepEqual(
          [action(report, id), scene.isRunning(id), entry(report, 'prod-x7k2p').notEnforced],
          matches ? ['deleted', false, undefined] : ['would-delete: not-enforced', true, true],
        );
        assert.deepEqual([report.errors, await scene.metric('cluster_enforced')], [[], [Number(matches)]]);
      });
    }

    it('keeps the proof and the clock of the rest, which scan shows and widening deletes', async () => {
      const id = await scene.leak('prod');
      const template = scene.aws().add('launch-templates', 'prod', OLD);
      await scene.reapFor(120, { enforce: ['other'] }, 30);
      assert.deepEqual([scene.aws().exists(template), scene.audit()], [true, []]);
      assert.equal(action(await scene.scan({ enforce: ['other', 'prod'] }), id), 'would-delete');
      await scene.reap({ enforce: ['other', 'prod'] });
      assert.deepEqual([scene.isRunning(id), scene.audit()[0].forced], [false, false]);
    });

    it('spends none of the cap on the rest', async () => {
      const ids = [await scene.leak('older'), await scene.leak('prod')];
      scene.aws().resources.get(ids[0]).createdAt = '2020-01-01T00:00:00Z';
      await scene.reap({ enforce: ['prod'], maxTerminations: 1 });
      assert.deepEqual(scene.running(ids), [ids[0]]);
    });

    it('is not widened by --only, or by a mark', async () => {
      const id = await scene.leak('prod', {
        annotations: ours({ 'reap-now': 'true', force: 'true', enabled: 'true' }),
      });
      await scene.reap({ enforce: ['other'], only: 'prod' });
      assert.ok(scene.isRunning(id));
    });

    it('gates only what it matches, and holds up no deletion of the rest', async () => {
      scene.settings = { finalizer: true };
      for (const name of ['a', 'b', 'c']) scene.host(name);
      await scene.reap({ enforce: ['a', 'b'] });
      assert.deepEqual(
        ['a', 'b', 'c'].map((name) => scene.finalizers(name).includes(GATE)),
        [true, true, false],
      );
      for (const name of ['a', 'b']) scene.delete(name);
      await scene.reap({ enforce: ['a'] });
      assert.deepEqual([scene.finalizers('a'), scene.finalizers('b')], [[HYPERSHIFT, GATE], [HYPERSHIFT]]);
    });
  });

  describe('the brake', () => {
    const suspend = (more) =>
      scene.cluster.saveSuspension({ by: 'alice', at: toTime(scene.clock.now()), reason: 'INC-7', ...more });

    it('stops every deletion and says who and why, until it is released', async () => {
      const id = await scene.leak('prod', { annotations: ours({ 'reap-now': 'true', force: 'true' }) });
      suspend();
      const report = (await scene.reapFor(60, {}, 20)).at(-1);
      assert.deepEqual([report.suspended.by, report.suspended.reason], ['alice', 'INC-7']);
      assert.deepEqual([action(report, id), scene.isRunning(id), report.errors], ['deferred: suspended', true, []]);
      assert.deepEqual(await scene.metric('suspended'), [1]);
      scene.cluster.saveSuspension(undefined);
      await scene.reap();
      assert.deepEqual([scene.isRunning(id), await scene.metric('suspended')], [false, [0]]);
    });

    it('stops the deletion of leftovers too', async () => {
      scene.end(await scene.leak('prod'));
      const template = scene.aws().add('launch-templates', 'prod');
      suspend();
      await scene.reap();
      assert.ok(scene.aws().exists(template));
    });

    it('ends by itself at its time, and has not counted toward force', async () => {
      const id = await scene.leak('prod');
      suspend({ until: toTime(scene.clock.now() + HOUR) });
      await scene.reapFor(55);
      assert.ok(scene.isRunning(id));
      const report = await scene.reapAfter(6);
      assert.deepEqual([action(report, id), report.suspended], ['deleted', undefined]);
    });

    it('stops a running pass at its next batch', async () => {
      const ids = [await scene.leak('prod'), ...scene.launch('prod', 1500)];
      const report = await scene.reap({ maxTerminations: 2000, intercept: after('terminate', suspend) });
      assert.equal(scene.callsTo('terminate').length, 1);
      assert.equal(action(report, scene.running(ids)[0]), 'deferred: suspended');
      assert.equal(report.suspended.by, 'alice');
    });

    it('stops a running pass between lifting protection and terminating', async () => {
      const id = await scene.leak('prod', { annotations: ours({ force: 'true' }) });
      scene.aws().resources.get(id).protections = ['disableApiTermination'];
      await scene.reap({ intercept: after('liftProtection', suspend) });
      assert.deepEqual([scene.callsTo('liftProtection').length, scene.isRunning(id)], [1, true]);
    });

    for (const [when, isDown] of Object.entries({
      'at all': () => true,
      'before a batch': () => scene.callsTo('awaitTurn').length > 0,
    })) {
      it(`stops every deletion when it cannot be read ${when}`, async () => {
        const id = await scene.leak('prod');
        scene.create('new');
        const report = await scene.reap({ intercept: failing((call) => call.name === 'suspension' && isDown()) });
        assert.deepEqual([scene.isRunning(id), report.complete], [true, false]);
        assert.ok(scene.record('new'), 'the ledger was not kept');
      });
    }

    it('lets passes keep the ledger and open overdue gates', async () => {
      scene.settings = { finalizer: true };
      scene.host('prod');
      await scene.reap();
      suspend();
      scene.delete('prod');
      scene.host('new', { pausedUntil: 'true' });
      await scene.reapAfter(60);
      assert.deepEqual([scene.finalizers('prod'), scene.finalizers('new')], [[HYPERSHIFT], [HYPERSHIFT]]);
      assert.ok(scene.record('new').spec.pausedAt);
    });

    it('shows in a scan', async () => {
      suspend();
      assert.equal((await scene.scan()).suspended.by, 'alice');
    });
  });

  describe('warnings', () => {
    it('say when instances will be terminated, whose they are, and when they were', async () => {
      scene.create('prod');
      await scene.reap();
      scene.delete('prod');
      await scene.reap();
      const seconds = (minutes) => (scene.clock.now() + minutes * MINUTE) / 1000;
      assert.deepEqual(await scene.metric('reap_after_timestamp_seconds'), [seconds(30)]);
      await scene.reapAfter(31);
      const reapedAt = seconds(0);
      await scene.reapAfter(5);
      assert.deepEqual(await scene.metric('reap_after_timestamp_seconds'), []);
      assert.deepEqual(await scene.metric('last_reaped_timestamp_seconds'), [reapedAt]);
      assert.deepEqual(
        await scene.metric('cluster_info', { hosted_namespace: 'clusters', hosted_cluster: 'prod' }),
        [1],
      );
    });

    it('say neither of an orderly teardown that leaves a launch template', async () => {
      scene.end(scene.create('prod'));
      const template = scene.aws().add('launch-templates', 'prod');
      await scene.reap();
      scene.delete('prod');
      await scene.reap();
      assert.deepEqual(await scene.metric('reap_after_timestamp_seconds'), []);
      await scene.reapAfter(31);
      assert.deepEqual(
        [scene.aws().exists(template), await scene.metric('last_reaped_timestamp_seconds')],
        [false, []],
      );
    });
  });

  describe('the trail', () => {
    const tag = (tags) => () => void Object.assign(scene.aws().all()[0].tags, ours(tags));
    const annotate = (values) => () => scene.cluster.annotateRecord('prod', ours(values));
    for (const [what, arrange, minutes, ...patterns] of [
      ['the default grace period', () => {}, 31, /30m/],
      [
        'a flag',
        () => ({ gracePeriod: 0, sources: { gracePeriod: '--grace-period' } }),
        0,
        /\b0s?\b/,
        /--grace-period/,
      ],
      [
        "the cluster's own grace period",
        annotate({ 'grace-period': '10m' }),
        11,
        /10m/,
        /annotation|karpenter-reaper.io\/grace-period/,
      ],
      ['reap-now on the record', annotate({ 'reap-now': 'true' }), 0, /reap-now/],
      ['reap-now on the instance', tag({ 'reap-now': 'true' }), 0, /reap-now/],
    ]) {
      it(`names the actor, the principal and ${what}, in the audit line, the record and explain`, async () => {
        const id = scene.create('prod');
        await scene.reap();
        scene.delete('prod');
        await scene.reap();
        await scene.reapAfter(minutes, arrange());
        const [{ actor, principal, dueBy }] = scene.audit();
        assert.equal(actor, scene.cluster.whoAmI());
        assert.match(principal, /^arn:aws:sts::123456789012:/);
        for (const pattern of patterns) assert.match(dueBy, pattern);
        const [stored] = scene.record('prod').status.deletions;
        assert.deepEqual([stored.actor, stored.principal, stored.dueBy], [actor, principal, dueBy]);
        const explained = JSON.stringify(await scene.explain(id));
        for (const part of [actor, principal, JSON.stringify(dueBy).slice(1, -1)])
          assert.ok(explained.includes(part), part);
      });
    }

    it('does not stop a termination when the API server cannot name the actor', async () => {
      const id = await scene.leak('prod');
      await scene.reap({ intercept: (call, proceed) => (call.name === 'whoAmI' ? undefined : proceed()) });
      assert.ok(!scene.isRunning(id));
    });
  });

  describe('history', () => {
    let id, passID;
    beforeEach(async () => {
      scene.end(scene.create('tidy'));
      await scene.reap();
      scene.delete('tidy');
      id = await scene.leak('prod', ELSEWHERE);
      [{ passID }] = await scene.reapFor(5);
      await scene.reapAfter(31 * DAYS);
    });

    it('outlasts the retention for a record that terminated instances, and costs no AWS call', async () => {
      assert.equal(scene.record('tidy'), undefined);
      await scene.reapAfter(360 * DAYS);
      assert.deepEqual(
        scene.calls.filter(({ scope }) => scope?.region === ELSEWHERE.region),
        [],
      );
      assert.ok(JSON.stringify(await scene.explain(id)).includes(passID));
    });

    it('ends at --history-retention, and the counters stay', async () => {
      await scene.reapAfter(370 * DAYS);
      await scene.reapAfter(5);
      assert.equal(scene.record('prod'), undefined);
      assert.deepEqual(await scene.metric('deleted_resources_total', { kind: 'instances' }), [1]);
    });

    it('is no proof against whoever uses the name next', async () => {
      const [theirs] = scene.launch('prod', 1, { scope: ELSEWHERE });
      const report = (await scene.reapFor(60, { region: [ELSEWHERE.region] }, 30)).at(-1);
      assert.deepEqual(
        [verdict(report, 'prod', ELSEWHERE.region), scene.isRunning(theirs, ELSEWHERE)],
        ['unclaimed', true],
      );
    });

    it('is carried on by a new cluster of that name here', async () => {
      const next = await scene.leak('prod', ELSEWHERE);
      await scene.reap();
      assert.deepEqual(
        scene
          .record('prod')
          .status.deletions.flatMap(({ ids }) => ids)
          .sort(),
        [id, next].sort(),
      );
    });
  });

  describe('after a crash', () => {
    /** A pass that dies at its nth call, before or after that takes effect. Resolves to whether it got that far. */
    async function crashAt(nth, hasLanded) {
      let linesAtDeath;
      const intercept = (call, proceed) => {
        if (linesAtDeath === undefined && scene.calls.length < nth) return proceed();
        if (linesAtDeath === undefined && hasLanded) proceed();
        linesAtDeath ??= scene.logs.length;
        throw new Failure('stopped', 'killed');
      };
      await scene.reap({ intercept });
      scene.logs.length = linesAtDeath ?? scene.logs.length;
      return linesAtDeath !== undefined;
    }

    for (const hasLanded of [false, true]) {
      it(`${hasLanded ? 'after' : 'before'} any call, the counters, the audit lines and the records agree`, async () => {
        for (let nth = 1, hasDied = true; hasDied; nth++) {
          scene = new TeardownScene();
          const ids = [await scene.leak('a'), await scene.leak('b'), scene.aws().add('launch-templates', 'b', OLD)];
          hasDied = await crashAt(nth, hasLanded);
          const where = `killed at call ${nth}, ${scene.calls[nth - 1]?.name}`;
          scene.wait(2);
          await scene.reapFor(10);
          const recorded = ['a', 'b'].flatMap((name) => scene.record(name).status.deletions.flatMap((one) => one.ids));
          assert.deepEqual(recorded.sort(), ids.sort(), where);
          assert.deepEqual([...new Set(scene.audit().map((line) => line.id))].sort(), ids, where);
          assert.deepEqual((await scene.results()).counters.deleted, { instances: 2, 'launch-templates': 1 }, where);
        }
      });
    }

    it('a pass for one cluster does not hide from the counters what a killed pass did for another', async () => {
      await scene.leak('a');
      await scene.reap({ intercept: failing('saveConfigMap') });
      scene.create('b');
      await scene.reap({ only: 'b' });
      scene.delete('b');
      await scene.reapAfter(1, { only: 'b', gracePeriod: 0 });
      await scene.reapAfter(5);
      assert.deepEqual((await scene.results()).counters.deleted, { instances: 2 });
    });
  });
});
