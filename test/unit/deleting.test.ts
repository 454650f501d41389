import assert from 'node:assert/strict';
import { DELETABLE_KINDS } from '../../src/model/names.ts';
import { toTime } from '../../src/model/values.ts';
import { ELSEWHERE, HOME, HYPERSHIFT, Scene, action, after, failing, ours, verdict } from '../support/scene.ts';

const PROTECTED = { protections: ['disableApiTermination'] };

describe('terminating', () => {
  let scene;
  let id;
  beforeEach(async () => {
    scene = new Scene();
    id = await scene.leak('prod');
  });
  const aged = (days, more) =>
    scene.launch('prod', 1, { createdAt: toTime(scene.clock.now() - days * 86_400_000), ...more })[0];
  const running = (ids) => ids.filter((one) => scene.isRunning(one));

  it('takes marked instances first under the cap, then the oldest, as the dry run said', async () => {
    const [old, oldest, marked] = [aged(5), aged(9), aged(0.5, { tags: ours({ 'reap-now': 'true' }) })];
    const rehearsed = await scene.scan({ maxTerminations: 2 });
    assert.deepEqual(
      [id, old, oldest, marked].map((one) => action(rehearsed, one)),
      ['deferred: max-terminations', 'deferred: max-terminations', 'would-delete', 'would-delete'],
    );
    await scene.reap({ maxTerminations: 2 });
    assert.deepEqual(running([id, old, oldest, marked]), [id, old]);
  });

  it('shares the cap between regions, and terminates nothing with a cap of 0', async () => {
    const far = await scene.leak('far', ELSEWHERE);
    await scene.reap({ maxTerminations: 0 });
    assert.deepEqual(scene.callsTo('terminate'), []);
    await scene.reap({ maxTerminations: 1 });
    assert.deepEqual([scene.isRunning(id), scene.isRunning(far, ELSEWHERE)], [false, true]);
  });

  it('does not let refusals or hung instances use up the cap', async () => {
    const stubborn = [aged(9, PROTECTED), aged(8, { denied: true }), aged(7, { state: 'shutting-down', hangs: true })];
    const young = aged(0.5);
    await scene.reap({ maxTerminations: 1 });
    assert.deepEqual(running([id, young, ...stubborn]), [young, stubborn[0], stubborn[1]]);
  });

  it('counts a call without an answer against the cap', async () => {
    const far = await scene.leak('far', ELSEWHERE);
    await scene.reap({ maxTerminations: 1, intercept: failing('terminate', 'timeout', { times: 1 }) });
    assert.ok(scene.isRunning(far, ELSEWHERE));
  });

  it('lets no protected, denied or vanished instance shield the rest, and audits each deletion once', async () => {
    const [guarded, denied, vanishing] = [aged(3, PROTECTED), aged(3, { denied: true }), aged(3)];
    const rest = [id, ...scene.launch('prod', 20), ...scene.launch('prod', 20, { zone: 'b' })];
    const report = await scene.reap({ intercept: after('awaitTurn', () => scene.aws().resources.delete(vanishing)) });
    assert.deepEqual(
      [guarded, denied, vanishing].map((one) => action(report, one)),
      ['failed: OperationNotPermitted', 'failed: UnauthorizedOperation', 'deleted: not-found'],
    );
    assert.deepEqual(running(rest), []);
    const audited = scene.logs.filter(({ level }) => level === 'audit').map(({ fields }) => fields);
    assert.deepEqual(audited.map((line) => line.id).sort(), rest.sort());
    assert.ok(
      audited.every(
        (line) =>
          line.passID === report.passID &&
          /^request-/.test(line.requestID) &&
          /HostedCluster clusters\/prod/.test(line.proof),
      ),
    );
    assert.deepEqual([report.complete, report.errors.length], [true, 2]);
  });

  it('gives up for the pass when everything is denied, yet reaches an instance behind many refusals in time', async () => {
    for (let count = 0; count < 60; count++) aged(9, { denied: true });
    await scene.reap();
    assert.ok(scene.callsTo('terminate').length <= 30);
    for (let passes = 0; passes < 6; passes++) await scene.reap();
    assert.ok(!scene.isRunning(id));
  });

  it('retries throttling, and learns by looking what a failed call did', async () => {
    assert.equal(
      action(await scene.reap({ intercept: failing('terminate', 'throttled', { times: 3 }) }), id),
      'deleted',
    );
    const other = await scene.leak('other');
    assert.equal(
      action(await scene.reap({ intercept: failing('terminate', 'timeout', { landed: true }) }), other),
      'deleted',
    );
  });

  it("does not take someone else's termination for its own when its call was denied", async () => {
    const deny = failing('terminate', 'denied');
    const intercept = (call, proceed) => (
      call.name === 'terminate' && scene.aws().terminate([id], false),
      deny(call, proceed)
    );
    await scene.reap({ intercept });
    assert.equal(scene.record('prod').status.deletions, undefined);
  });

  it('is not held up for ever by a slow look at another kind', async () => {
    const intercept = (call, proceed) => (
      call.name === 'find' && call.args[0] === 'load-balancers' && scene.wait(2),
      proceed()
    );
    assert.equal(action(await scene.reap({ intercept }), id), 'deleted');
  });

  it('with --only never takes a name for an earlier cluster because the newest was once clean', async () => {
    const old = scene.create('ci-old', { name: 'ci' });
    await scene.reap({ dryRun: true });
    scene.cluster.delete('clusters/ci');
    scene.cluster.create({ ...HOME, name: 'ci', infraID: 'ci-new', finalizers: [HYPERSHIFT] });
    scene.cluster.delete('clusters/ci');
    await scene.reap({ dryRun: true });
    assert.equal(scene.record('ci-new').status.verdict, 'clean');
    assert.match((await scene.reap({ only: 'clusters/ci' })).errors[0].message, /several clusters: ci-new, ci-old/);
    assert.ok(scene.isRunning(old));
  });

  it('with --only never takes a name for an earlier cluster because the newest has no infraID yet', async () => {
    scene.cluster.create({ ...HOME, name: 'prod' });
    const [error] = (await scene.reap({ only: 'clusters/prod' })).errors;
    assert.deepEqual(
      [error.source, error.cure, scene.isRunning(id)],
      ['settings', 'For an earlier cluster of that name, give its infraID: prod.', true],
    );
    assert.equal(action(await scene.reap({ only: 'prod' }), id), 'deleted');
  });

  it('with --only deletes for that cluster alone, and refuses an unknown one', async () => {
    const other = await scene.leak('other');
    for (const only of ['typo', 'clusters/typo'])
      assert.equal((await scene.reap({ only })).errors[0].source, 'settings');
    const report = await scene.reap({ only: 'clusters/other' });
    assert.deepEqual([action(report, id), scene.isRunning(id), action(report, other)], [undefined, true, 'deleted']);
  });

  describe('force', () => {
    async function forcedIn(passes, options, minutesApart = 2) {
      const forced = [];
      for (let count = 0; count < passes; count++) {
        await scene.reap(options);
        forced.push(scene.callsTo('terminate').some(({ args }) => args[1]));
        scene.wait(minutesApart);
      }
      return forced;
    }
    const make = (traits) => Object.assign(scene.aws().resources.get(id), traits);

    it('comes after 3 attempts, and counts the instance as deleted once', async () => {
      make({ hangs: true });
      assert.deepEqual(await forcedIn(4), [false, false, false, true]);
      assert.equal(verdict(await scene.reap(), 'prod'), 'clean');
      const { deleted, forced } = (await scene.results()).counters;
      assert.deepEqual([deleted, forced], [{ instances: 1 }, 1]);
      assert.deepEqual(scene.eventReasons('prod'), ['LeakFound', 'Reaped', 'Reaped', 'Forced', 'Clean']);
    });

    it('is announced once, and an instance that hangs on still counts as leaked', async () => {
      make({ state: 'shutting-down', terminatedAt: Infinity });
      assert.deepEqual(await forcedIn(6), [false, false, false, true, true, true]);
      assert.deepEqual(
        [scene.eventReasons('prod'), scene.record('prod').status.leaked],
        [['LeakFound', 'Reaped', 'Forced'], { instances: 1 }],
      );
    });

    it('counts only attempts that are 2 minutes apart', async () => {
      make({ hangs: true });
      assert.deepEqual(await forcedIn(6, {}, 1), [false, false, false, false, false, true]);
    });

    it('does not come from runs in a row, however long ago the first attempt was', async () => {
      make({ hangs: true });
      await forcedIn(1, {}, 10);
      assert.deepEqual(await forcedIn(4, {}, 0), [false, false, false, false]);
    });

    it('comes after --force-after', async () => {
      make({ hangs: true });
      assert.deepEqual(await forcedIn(2, { forceAfter: 120_000 }), [false, true]);
    });

    for (const kind of ['throttled', 'credentials', 'denied', 'timeout', 'unavailable']) {
      it(`never comes from errors of the kind "${kind}"`, async () => {
        await forcedIn(5, { intercept: failing('terminate', kind) });
        scene.wait(60);
        assert.deepEqual(await forcedIn(1), [false]);
      });
    }

    it('leaves protection alone on escalation, unless --lift-protection is on', async () => {
      make(PROTECTED);
      await forcedIn(3, { liftProtection: true });
      await forcedIn(2);
      assert.ok(scene.isRunning(id));
      assert.deepEqual(scene.eventReasons('prod'), ['LeakFound', 'Refused']);
      await forcedIn(1, { liftProtection: true });
      assert.ok(!scene.isRunning(id));
    });

    it('lifts both protections of a marked instance at once, and of no other', async () => {
      make(PROTECTED);
      const marked = aged(1, {
        protections: ['disableApiTermination', 'disableApiStop'],
        tags: ours({ force: 'true' }),
      });
      const report = await scene.reap();
      assert.deepEqual(
        [action(report, marked), action(report, id)],
        ['deleted: forced', 'failed: OperationNotPermitted'],
      );
    });
  });
});

describe('sweeping leftovers', () => {
  let scene;
  let instance;
  const owned = { 'kubernetes.io/cluster/k8s-prod': 'owned' };
  const forService = { ...owned, 'kubernetes.io/service-name': 'shop/web' };
  const add = (kind, more) => scene.aws().add(kind, 'k8s-prod', { createdAt: '2026-01-01T00:00:00Z', ...more });
  const addAll = () => [
    add('load-balancers', { tags: forService }),
    add('target-groups', { tags: forService }),
    add('network-interfaces'),
    add('security-groups', { tags: owned, name: 'k8s-elb-1' }),
    add('launch-templates'),
  ];
  beforeEach(async () => {
    scene = new Scene();
    instance = await scene.leak('k8s-prod');
    scene.settings.resources = DELETABLE_KINDS;
  });

  it('goes in dependency order, and keeps whatever no Service or Karpenter made, and every volume', async () => {
    const doomed = addAll();
    const kept = [
      add('load-balancers', { tags: owned }),
      add('target-groups', { tags: owned }),
      add('network-interfaces', { attached: true }),
      add('network-interfaces', { tags: owned }),
      add('security-groups', { tags: owned, name: 'k8s-prod-bastion-sg' }),
      add('security-groups', { tags: owned, name: 'workers' }),
      add('launch-templates', { tags: owned }),
      add('volumes'),
    ];
    await scene.reap();
    assert.deepEqual(
      scene.callsTo('terminate', 'remove').map(({ args }) => args[0].id ?? args[0][0]),
      [instance, ...doomed],
    );
    scene.wait(2);
    const report = await scene.reap();
    assert.deepEqual([verdict(report, 'k8s-prod'), action(report, kept.at(-1))], ['clean', 'kept: never-deleted']);
    assert.ok(kept.every((id) => scene.aws().exists(id)));
  });

  it('keeps kinds that are not enabled, which an annotation cannot add to', async () => {
    const ids = addAll();
    scene.cluster.annotateRecord('k8s-prod', ours({ resources: 'load-balancers, launch-templates' }));
    const report = await scene.reap({ resources: ['instances', 'network-interfaces', 'launch-templates'] });
    assert.deepEqual(
      [instance, ...ids].map((id) => action(report, id)),
      ['deleted', ...Array(4).fill('kept: not-enabled'), 'deleted'],
    );
  });

  it('waits while an instance is left to terminate', async () => {
    const template = add('launch-templates');
    Object.assign(scene.aws().resources.get(instance), PROTECTED);
    assert.equal(action(await scene.reap(), template), 'deferred: instances-remain');
  });

  it('waits too when the instances were passed over for a moment of doubt', async () => {
    const template = add('launch-templates');
    scene.peers.push(new Scene().cluster);
    const intercept = failing((call) => call.to === 'peer' && scene.callsTo('awaitTurn').length > 0, 'unavailable', {
      times: 1,
    });
    const report = await scene.reap({ intercept });
    assert.deepEqual(
      [report.clusters[0].verdict, action(report, template), scene.callsTo('remove')],
      ['unknown', 'none', []],
    );
  });

  it('defers what is in use, shows that on the record, and carries on in a later pass', async () => {
    const group = add('security-groups', { tags: owned, name: 'k8s-elb-1', usedBy: instance });
    const report = await scene.reap();
    assert.deepEqual([action(report, group), report.errors], ['deferred: in-use', []]);
    const states = Object.fromEntries(scene.record('k8s-prod').status.steps.map(({ kind, state }) => [kind, state]));
    assert.deepEqual(
      [states.instances, states['security-groups'], states['launch-templates']],
      ['deleting', 'deferred', 'done'],
    );
    scene.wait(2);
    assert.equal(action(await scene.reap(), group), 'deleted');
  });

  it('terminates although another kind cannot be read, which only prevents clean', async () => {
    const intercept = failing((call) => call.name === 'find' && call.args[0] === 'launch-templates', 'denied');
    assert.equal(action(await scene.reap({ intercept }), instance), 'deleted');
    scene.wait(2);
    assert.equal(verdict(await scene.reap({ intercept }), 'k8s-prod'), 'due');
    assert.equal(verdict(await scene.reap(), 'k8s-prod'), 'clean');
    assert.match(verdict(await scene.reap({ intercept }), 'k8s-prod'), /^unknown/);
    assert.deepEqual(scene.callsTo('saveRecord', 'emit'), []);
  });
});
