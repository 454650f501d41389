import assert from 'node:assert/strict';
import { DAY, SECOND, toTime } from '../../src/model/values.ts';
import { stillGood } from '../../src/cost/prices.ts';
import { entry, failing, HOME, Scene } from '../support/scene.ts';

const OTHER = { ...HOME, account: '222222222222' };

describe('what leaks cost', () => {
  let scene;
  beforeEach(() => (scene = new Scene()));

  const costOf = (report, id) =>
    report.clusters.flatMap(({ resources }) => resources).find((resource) => resource.id === id).costPerHour;
  const asked = () => scene.callsTo('prices').map(({ args: [products] }) => products.map(({ type }) => type).join());
  const dryRun = (given) => scene.reap({ dryRun: true, ...given });
  const spot = { spotZone: `${HOME.region}a` };

  it('prices instances, machines, volumes and balancers, a stopped instance at 0 and an unknown type at null', async () => {
    const running = await scene.leak('a');
    const ids = [
      running,
      ...[spot, { state: 'stopped' }, { instanceType: 'z9.huge' }].flatMap((more) => scene.launch('a', 1, more)),
      scene.aws().add('machines', 'a', { createdAt: toTime(0) }),
      scene.aws().add('volumes', 'a', { gibibytes: 730 }),
      scene.aws().add('load-balancers', 'a', { tags: { 'elbv2.k8s.aws/cluster': 'a' } }),
    ];
    const report = await scene.scan();
    assert.deepEqual(
      ids.map((id) => costOf(report, id)),
      [0.384, 0.144, 0, null, 0.384, 0.08, 0.025],
    );
    assert.deepEqual([entry(report, 'a').costPerHour, entry(report, 'a').unpriced], [1.017, 1]);
    assert.deepEqual(report.warnings, []);
  });

  it('asks nothing when nothing has leaked, or with --no-prices', async () => {
    scene.create('live');
    await dryRun();
    assert.deepEqual(asked(), []);
    const [id] = scene.launch('stranger');
    assert.equal(costOf(await dryRun({ prices: false }), id), null);
    assert.deepEqual(asked(), []);
    assert.equal(costOf(await dryRun(), id), 0.384);
    assert.equal(costOf(await dryRun({ prices: false }), id), null);
  });

  it('keeps prices, and the lack of one, for a day, also through a pass that fails', async () => {
    const [id] = scene.launch('a', 3);
    scene.launch('a', 1, { instanceType: 'z9.huge' });
    await dryRun();
    assert.deepEqual(asked(), ['m6i.2xlarge', 'z9.huge']);
    await dryRun({ intercept: failing('hostedClusters') });
    scene.wait(23 * 60);
    scene.launch('a', 1, { instanceType: 'm6i.xlarge' });
    assert.equal(costOf(await dryRun(), id), 0.384);
    assert.deepEqual(asked(), ['m6i.xlarge']);
    scene.wait(61);
    await dryRun();
    assert.deepEqual(asked(), ['m6i.2xlarge', 'z9.huge']);
  });

  for (const [kind, minutes] of [
    ['denied', 24 * 60],
    ['barred', 24 * 60],
    ['unavailable', 60],
  ]) {
    it(`warns and gives null when prices are ${kind}, and asks again after ${minutes} minutes`, async () => {
      const [id] = scene.launch('a', 1, { state: 'stopped' });
      scene.launch('a', 1, { instanceType: 'm6i.xlarge' });
      const first = await dryRun({ intercept: failing('prices', kind) });
      assert.equal(asked().length, 1);
      scene.wait(minutes - 1);
      const second = await dryRun();
      assert.deepEqual(asked(), []);
      for (const report of [first, second]) {
        assert.deepEqual([costOf(report, id), entry(report, 'a').costPerHour, report.errors], [null, null, []]);
        assert.deepEqual(
          report.warnings.map(({ code }) => code),
          [kind],
        );
        assert.match(report.warnings[0].cure, /--no-prices/);
      }
      scene.wait(2);
      assert.equal(entry(await dryRun(), 'a').costPerHour, 0.192);
    });
  }

  it("takes list prices from whichever account may ask, but never another account's Spot prices", async () => {
    scene.settings = { roleArn: 'arn:aws:iam::{account}:role/reaper', account: [OTHER.account] };
    const ids = [HOME, OTHER].flatMap((scope, n) =>
      [{}, spot].flatMap((more) => scene.launch(`c${n}`, 1, { scope, ...more })),
    );
    const whereKnown = ({ name, scope }) => name === 'prices' && scope.account === HOME.account;
    const report = await dryRun({ intercept: failing(whereKnown, 'denied') });
    assert.deepEqual(
      ids.map((id) => costOf(report, id)),
      [0.384, null, 0.384, 0.144],
    );
  });

  it('terminates before the prices have come, and still bills the termination', async () => {
    scene.settings = { prices: false };
    const id = await scene.leak('a');
    let release;
    const terminated = new Promise((resolve) => (release = resolve));
    const intercept = async (call, proceed) => {
      if (call.name === 'prices') await terminated;
      if (call.name === 'terminate') release();
      return proceed();
    };
    await scene.reap({ prices: true, intercept });
    assert.equal(scene.isRunning(id), false);
    assert.equal(scene.record('a').status.deletions[0].bill.costPerHour, 0.384);
  });

  it('terminates and succeeds although the look-up of prices throws', async () => {
    scene.settings = { prices: false };
    const id = await scene.leak('a');
    const intercept = (call, proceed) => (call.name === 'prices' ? assert.fail('a bug') : proceed());
    const report = await scene.reap({ prices: true, intercept });
    assert.deepEqual([scene.isRunning(id), report.errors, report.complete], [false, [], true]);
    assert.equal(scene.record('a').status.deletions[0].bill.priced, 0);
  });

  it('leaves to the next pass what it has no time for', async () => {
    for (let n = 0; n < 30; n++) scene.launch('a', 1, { instanceType: `z${n}.huge` });
    const intercept = (call, proceed) => (call.name === 'prices' && scene.clock.advance(SECOND), proceed());
    assert.match((await dryRun({ intercept })).warnings[0].message, /took over 15s/);
    const first = asked();
    assert.deepEqual((await dryRun()).warnings, []);
    assert.ok(first.length < 20 && asked().length < 20);
    assert.equal(new Set([...first, ...asked()]).size, 30);
  });

  it('forgets stored prices that are damaged or from the future, and keeps only so many', () => {
    const until = toTime(DAY);
    const good = { until, dollars: 1 };
    const known = {
      good,
      a: null,
      b: { until, dollars: '1' },
      c: { until: 'soon', dollars: 1 },
      d: { ...good, until: toTime(30 * DAY) },
    };
    assert.deepEqual(stillGood({ known, failed: 'text' }, 0), { known: { good }, failed: {} });

    const many = (entry) =>
      Object.fromEntries(
        Array.from({ length: 5000 }, (_, n) => [`${OTHER.account}/ap-southeast-1a/spot/m${n}.48xlarge`, entry]),
      );
    const kept = stillGood({ known: many(good), failed: many({ until, code: 'AccessDeniedException' }) }, 0);
    assert.ok(JSON.stringify(kept).length < 2 ** 20 - 900_000);
  });
});
