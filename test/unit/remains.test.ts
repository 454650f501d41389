import assert from 'node:assert/strict';
import { DELETABLE_KINDS } from '../../src/model/names.ts';
import { renderExplanation } from '../../src/report/explanation.ts';
import { renderTable } from '../../src/report/table.ts';
import { ELSEWHERE, failing, ours, verdict } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

const OWNED = { 'kubernetes.io/cluster/prod': 'owned' };
const SERVICE = { ...OWNED, 'kubernetes.io/service-name': 'shop/web' };
const oneLine = (text) => text.replace(/\s+/g, ' ');

describe('what a cluster left', () => {
  let scene;
  beforeEach(() => (scene = new TeardownScene()));

  const leave = (type, id, more) => scene.aws().others.set(id, { type, id, tags: OWNED, ...more });
  const emptied = async (more) => scene.end(await scene.leak('prod', more));
  const list = async (given) => (await scene.scan({ only: 'prod', ...given })).remains[0];
  const item = async (id, given) => (await list(given)).items.find((one) => one.id === id);

  for (const [type, traits, keepsVpc, inTheWay, costPerHour, command] of [
    ['security-group', { name: 'prod-default-sg' }, true, true, 0, 'delete-security-group'],
    ['security-group', { name: 'default', isVpcDefault: true }, false, false, 0, null],
    ['vpc-endpoint', { variant: 'Interface', interfaces: 3 }, true, true, 0.03, 'delete-vpc-endpoints'],
    ['vpc-endpoint', { variant: 'GatewayLoadBalancer' }, true, true, null, 'delete-vpc-endpoints'],
    ['vpc-endpoint', { variant: 'Gateway' }, true, false, 0, 'delete-vpc-endpoints'],
    ['vpc-endpoint', { variant: 'Interface', state: 'deleting' }, true, true, 0.01, null],
    ['network-interface', { state: 'available' }, true, true, 0, 'delete-network-interface'],
    ['network-interface', { state: 'in-use', variant: 'nat_gateway' }, true, false, 0, null],
    ['nat-gateway', {}, true, false, 0.045, 'delete-nat-gateway'],
    ['address', { attachedTo: 'eni-1' }, true, false, 0.005, 'release-address'],
    ['address', {}, false, true, 0.005, 'release-address'],
    ['snapshot', {}, false, false, null, 'delete-snapshot'],
    ['subnet', {}, true, false, 0, 'delete-subnet'],
    ['security-group', { tags: { 'kubernetes.io/cluster/prod': 'shared' } }, true, false, 0, null],
    ['security-group', { tags: { ...OWNED, ...ours({ keep: 'true' }) } }, true, true, 0, null],
    ['ec2:fleet', {}, false, false, null, null],
    ['rds:db', {}, null, false, null, null],
  ]) {
    it(`${type} ${JSON.stringify(traits)} is ${inTheWay ? '' : 'not '}in the way`, async () => {
      leave(type, 'it', traits);
      await emptied();
      const found = await item('it');
      assert.deepEqual(
        [found.keepsVpc, found.inTheWay, found.costPerHour, found.command?.split(' ')[2] ?? null, found.confirmed],
        [keepsVpc, inTheWay, costPerHour, command, !type.includes(':')],
      );
    });
  }

  it("leaves out what only the Tagging API still lists, and another cluster's", async () => {
    leave('vpc-endpoint', 'gone', { deleted: true });
    leave('vpc-endpoint', 'other', { tags: { 'kubernetes.io/cluster/prod-2': 'owned' } });
    await emptied();
    const { items, complete } = await list();
    assert.deepEqual([items, complete], [[], true]);
  });

  it('is the same list in explain, scan --only and reap --only, which delete none of it and keep the verdict', async () => {
    leave('security-group', 'sg-1', { name: 'prod-default-sg' });
    leave('vpc', 'vpc-1');
    await emptied();
    scene.settings = { resources: DELETABLE_KINDS };
    const [reaped, explained] = [await scene.reap({ only: 'prod' }), await scene.explain('prod')];
    const expected = await list();
    assert.deepEqual([reaped.remains, explained.clusters[0].remains], [[expected], expected]);
    assert.deepEqual([verdict(reaped, 'prod'), reaped.errors, expected.items.length], ['clean', [], 2]);
    assert.match(oneLine(renderTable(reaped, { colour: false })), /In the way: 1 security group.*sg-1 prod-default-sg/);
    const text = oneLine(renderExplanation(explained, { colour: false }));
    assert.match(text, /its VPC cannot be deleted while these are left: security group sg-1/);
    assert.doesNotMatch(text, /Nothing blocks it/);
  });

  it('has the untagged interfaces of a balancer that the reaper deleted', async () => {
    const balancer = scene.aws().add('load-balancers', 'prod', { tags: SERVICE });
    leave('network-interface', 'eni-1', { tags: {}, attachedTo: balancer, state: 'in-use' });
    leave('network-interface', 'eni-2', { tags: {}, attachedTo: 'lb-other', state: 'in-use' });
    await emptied();
    const { remains } = await scene.reap({ only: 'prod', resources: DELETABLE_KINDS });
    for (const { items } of [remains[0], await list()]) {
      assert.deepEqual(
        items.map(({ id, inTheWay }) => [id, inTheWay]),
        [['eni-1', true]],
      );
    }
  });

  it('gives no command that would go past a hold, or past a control plane', async () => {
    leave('security-group', 'sg-1');
    await scene.leak('prod', { pausedUntil: 'true' });
    const held = await list();
    assert.deepEqual([held.caution, held.items.map(({ command }) => command)], ['it is held (paused)', [null, null]]);

    scene = new TeardownScene();
    leave('security-group', 'sg-1');
    scene.end(scene.host('prod'));
    assert.deepEqual((await scene.scan({ only: 'prod' })).remains, []);
    scene.delete('prod');
    assert.equal((await item('sg-1')).command, null);
  });

  it('fails the command, and is incomplete, if a read is denied', async () => {
    leave('vpc-endpoint', 'vpce-1');
    await emptied();
    const intercept = failing(({ name, args }) => name === 'existing' && args[0] === 'vpc-endpoint', 'denied');
    for (const run of ['reap', 'scan']) {
      const { errors, remains } = await scene[run]({ only: 'prod', intercept });
      const [{ items, complete, inconclusive }] = remains;
      assert.deepEqual([errors.map(({ code }) => code), complete, inconclusive], [['denied'], false, true]);
      assert.deepEqual([items[0].confirmed, items[0].inTheWay, items[0].command], [false, true, null]);
    }
  });

  it('has what keeps a VPC that the cluster owns, whatever its tags, and gives no command for that', async () => {
    leave('vpc', 'vpc-1');
    leave('vpc', 'vpc-2', { tags: { 'kubernetes.io/cluster/prod': 'shared' } });
    leave('vpc-endpoint', 'guard', { tags: {}, vpc: 'vpc-1', variant: 'Interface' });
    leave('security-group', 'default', { tags: {}, vpc: 'vpc-1', isVpcDefault: true });
    leave('vpc-endpoint', 'theirs', { tags: {}, vpc: 'vpc-2', variant: 'Interface' });
    await emptied();
    const { items } = await list();
    assert.deepEqual(
      items.map(({ id }) => id),
      ['guard', 'vpc-1', 'vpc-2'],
    );
    assert.deepEqual([items[0].inTheWay, items[0].command, items[0].bills], [true, null, undefined]);
  });

  it("has the partition's global things, and none of that region's own", async () => {
    const zone = 'arn:aws:route53:::hostedzone/Z1';
    leave('route53:hostedzone', zone);
    leave('rds:db', 'arn:aws:rds:us-east-1:123456789012:db:namesake');
    await scene.leak('prod', ELSEWHERE);
    await scene.reapFor(10);
    assert.deepEqual(
      (await list()).items.map(({ id }) => id),
      [zone],
    );
    const intercept = failing(({ name, scope }) => name === 'tagged' && scope.region === 'us-east-1', 'barred');
    const { complete, inconclusive } = await list({ intercept });
    assert.deepEqual([complete, inconclusive], [false, undefined]);
  });

  it('says what nobody is going to delete', async () => {
    const abandoned = async (given) => (await list(given)).items.flatMap(({ id, abandoned }) => (abandoned ? id : []));
    const group = scene.aws().add('security-groups', 'prod', { tags: OWNED, name: 'prod-default-sg' });
    leave('vpc-endpoint', 'vpce-1');
    leave('vpc-endpoint', 'vpce-2', { state: 'deleting' });
    for (const n of [1, 2, 3]) leave('network-interface', `eni-${n}`, { state: 'in-use', attachedTo: `vpce-${n}` });
    scene.end(scene.host('prod'));
    await scene.reap();
    scene.delete('prod');
    assert.deepEqual(await abandoned(), []);
    scene.remove('prod');
    assert.deepEqual(await abandoned(), ['vpce-1', 'eni-1', group]);
    assert.deepEqual(await abandoned({ resources: DELETABLE_KINDS }), ['vpce-1', 'eni-1']);
    for (const [usedBy, stays] of [
      ['vpce-1', true],
      ['vpce-2', false],
    ]) {
      Object.assign(scene.aws().resources.get(group), { usedBy });
      assert.equal((await abandoned({ resources: DELETABLE_KINDS })).includes(group), stays);
    }
  });

  it('proves nothing if the Tagging API or EC2 is down', async () => {
    await emptied();
    for (const name of ['tagged', 'existing'])
      assert.equal((await list({ intercept: failing(name) })).inconclusive, true);
  });

  describe('in scheduled passes', () => {
    const looksIn = async (passes, given) => {
      const looks = [];
      for (let pass = 0; pass < passes; pass++) {
        await scene.reapAfter(5, given);
        looks.push(scene.callsTo('tagged').length);
      }
      return looks;
    };

    it('is looked for once if nothing bills, and named', async () => {
      leave('security-group', 'sg-1', { name: 'prod-default-sg' });
      await scene.leak('prod');
      assert.deepEqual(await looksIn(1), [0]);
      const report = await scene.reapAfter(5);
      assert.match(renderTable(report, { colour: false }), /prod left 1 security group/);
      assert.ok(scene.logs.some(({ message }) => message.includes('clean, but left security group sg-1')));
      assert.deepEqual(await looksIn(3), [0, 0, 0]);
    });

    it('is not looked for until normal teardown has had its turn', async () => {
      scene.end(scene.host('prod'));
      await scene.reap();
      scene.delete('prod');
      assert.deepEqual(await looksIn(2), [0, 0]);
      scene.remove('prod');
      assert.deepEqual(await looksIn(2), [1, 0]);
    });

    it('is a warning if it fails, and is tried again an hour later', async () => {
      await emptied();
      const report = await scene.reapAfter(5, { intercept: failing('tagged') });
      assert.deepEqual([report.errors, report.complete, report.remains[0].complete], [[], true, false]);
      assert.deepEqual([report.warnings.length, (await looksIn(12)).indexOf(1)], [1, 11]);
    });
  });

  describe('a refusal', () => {
    for (const [kind, traits] of [
      ['load-balancers', { tags: SERVICE }],
      ['target-groups', { tags: SERVICE }],
      ['security-groups', { tags: OWNED, name: 'k8s-elb-1' }],
      ['network-interfaces', {}],
      ['launch-templates', {}],
    ]) {
      it(`of one of the ${kind} is a blocker until it is gone, with what holds it`, async () => {
        scene.settings = { resources: DELETABLE_KINDS };
        leave('endpoint-service', 'holder-1', { tags: {} });
        const held = scene.aws().add(kind, 'prod', { ...traits, usedBy: 'holder-1' });
        const denied = scene.aws().add(kind, 'prod', { ...traits, denied: true });
        await emptied();
        await scene.reapFor(10);
        const blockers = async (given) => (await scene.explain('prod', given)).clusters[0].blockers;
        const about = (all, reason) => all.find((one) => one.reason === reason)?.detail;
        assert.match(about(await blockers(), 'in-use'), new RegExp(`${held}.*held by endpoint service holder-1`));
        assert.match(about(await blockers(), 'refused'), new RegExp(denied));
        assert.match(about(await blockers({ intercept: failing('holdersOf') }), 'in-use'), /could not be read/);

        scene.aws().others.clear();
        scene.aws().resources.get(denied).denied = false;
        await scene.reapFor(5);
        assert.deepEqual(await blockers(), []);
      });
    }
  });
});
