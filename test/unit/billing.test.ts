import assert from 'node:assert/strict';
import { renderHTML } from '../../src/report/html.ts';
import { renderMetrics } from '../../src/report/metrics.ts';
import { renderTable } from '../../src/report/table.ts';
import { entry, failing, ours, verdict } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

const OWNED = { 'kubernetes.io/cluster/prod': 'owned' };
const [HOUR, DAY] = [60, 24 * 60];

describe('a clean cluster whose leftovers bill', () => {
  let scene;
  beforeEach(() => (scene = new TeardownScene()));

  const add = (kind, more) => scene.aws().add(kind, 'prod', { createdAt: '2020-01-01T00:00:00Z', ...more });
  const leave = (type, id, tags = OWNED) => scene.aws().others.set(id, { type, id, tags }) && id;
  const thing = (id) => scene.aws().others.get(id) ?? scene.aws().resources.get(id);
  const remove = (id) => scene.aws().others.delete(id) || scene.aws().resources.delete(id);
  async function turnClean() {
    scene.end(await scene.leak('prod'));
    return scene.reapAfter(5);
  }
  const hasExpired = () => !scene.record('prod') || scene.record('prod').spec.archivedAt !== undefined;
  const metrics = async () => renderMetrics(await scene.results());
  const isBilling = async () =>
    /^karpenter_reaper_billing_since_timestamp_seconds\{infra_id="prod"/m.test(await metrics());

  for (const [what, make, type, dollars] of [
    ['a volume', () => add('volumes', { tags: OWNED, gibibytes: 730 }), 'volume', 0.08],
    [
      "a Service's balancer",
      () => add('load-balancers', { tags: { ...OWNED, 'kubernetes.io/service-name': 'a/b' } }),
      'load-balancer',
      0.025,
    ],
    [
      "a balancer with only the controller's tag",
      () => add('load-balancers', { tags: { 'elbv2.k8s.aws/cluster': 'prod' } }),
      'load-balancer',
      0.025,
    ],
    ['a NAT gateway', () => leave('nat-gateway', 'nat-1'), 'nat-gateway', 0.045],
  ]) {
    it(`keeps its record, its line and its dollars until ${what} is gone`, async () => {
      const id = make();
      await turnClean();
      await scene.reapAfter(40 * DAY);
      await scene.reapAfter(5);
      const report = await scene.scan();
      const { billing, costPerHour } = entry(report, 'prod');
      assert.deepEqual([verdict(report, 'prod'), billing.types, costPerHour], ['clean', { [type]: 1 }, dollars]);
      assert.match(renderTable(report, { colour: false, width: 200 }), /clean +prod .*(kept|left) 1 /);
      assert.match(
        renderHTML((await scene.results()).report, scene.clock.now()),
        /(kept|left) 1 (volume|load balancer|NAT gateway)/,
      );
      assert.match(await metrics(), new RegExp(`leaked_dollars_per_hour\\{infra_id="prod".*"clean"\\} ${dollars}\n`));
      assert.match(await metrics(), new RegExp(`billing_leftovers\\{infra_id="prod".*type="${type}"\\} 1\n`));
      assert.equal((await scene.explain('prod')).clusters[0].costPerHour, dollars);

      remove(id);
      await scene.reapAfter(DAY);
      assert.deepEqual([hasExpired(), await isBilling()], [true, false]);
    });

    it(`lets its record go once a tag keeps ${what}`, async () => {
      const id = make();
      await turnClean();
      assert.equal(await isBilling(), true);
      thing(id).tags = { ...thing(id).tags, ...ours({ keep: 'true' }) };
      await scene.reap({ only: 'prod' });
      assert.equal(await isBilling(), false);
      await scene.reapAfter(31 * DAY);
      assert.equal(hasExpired(), true);
    });
  }

  it('is no longer reported once it is disowned', async () => {
    leave('nat-gateway', 'nat-1');
    await turnClean();
    await scene.disown(['prod']);
    await scene.reapAfter(5);
    assert.deepEqual([await isBilling(), scene.record('prod').status.billingSince], [false, undefined]);
  });

  it('is not one that left only what is free, shared, or known to the Tagging API alone', async () => {
    leave('subnet', 'subnet-1');
    leave('nat-gateway', 'nat-1', { 'kubernetes.io/cluster/prod': 'shared' });
    leave('ec2:fleet', 'fleet-1');
    await turnClean();
    assert.equal(await isBilling(), false);
    await scene.reapAfter(31 * DAY);
    assert.equal(hasExpired(), true);
  });

  it('is listed again after an hour, after five, and then once a day', async () => {
    leave('nat-gateway', 'nat-1');
    await turnClean();
    const hours = [];
    for (let hour = 1; hour <= 50; hour++) {
      await scene.reapAfter(HOUR);
      if (scene.callsTo('tagged').length > 0) hours.push(hour);
    }
    assert.deepEqual(hours, [1, 5, 25, 49]);
  });

  it('stays as it was last seen while AWS cannot be read', async () => {
    leave('nat-gateway', 'nat-1');
    await turnClean();
    const { billing } = entry(await scene.scan(), 'prod');
    for (const name of ['existing', 'tagged', 'find']) {
      const report = await scene.reapAfter(31 * DAY, { intercept: failing(name) });
      assert.deepEqual([entry(report, 'prod').billing, await isBilling()], [billing, true]);
    }
  });

  it('keeps its record until a list has shown that nothing bills', async () => {
    leave('subnet', 'subnet-1');
    await turnClean();
    await scene.reapAfter(31 * DAY, { intercept: failing('tagged') });
    assert.equal(hasExpired(), false);
    await scene.reapAfter(HOUR);
    assert.equal(hasExpired(), true);
  });

  it('is found before its record goes, if a keep tag has come off', async () => {
    leave('nat-gateway', 'nat-1', { ...OWNED, ...ours({ keep: 'true' }) });
    await turnClean();
    thing('nat-1').tags = OWNED;
    await scene.reapAfter(31 * DAY);
    assert.equal(await isBilling(), true);
  });
});

describe('explain, for a cluster that was gone before the reaper came', () => {
  it('lists its ordinary machines, and gives no command for them', async () => {
    const scene = new TeardownScene();
    const machine = scene.aws().add('machines', 'old');
    const { remains, errors, answer } = await scene.explain('old');
    assert.deepEqual([errors, remains[0].items.map(({ id, command }) => [id, command])], [[], [[machine, null]]]);
    assert.match(answer, /No HostedCluster or ClusterRecord has the infraID old/);
    assert.match((await scene.explain('typo')).errors[0].message, /nothing is known of typo/);
  });
});
