import assert from 'node:assert/strict';
import { DELETABLE_KINDS } from '../../src/model/names.ts';
import { renderTable } from '../../src/report/table.ts';
import { action, entry, failing, ours, verdict } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

const OWNED = { 'kubernetes.io/cluster/prod': 'owned' };
const SERVICE = { ...OWNED, 'kubernetes.io/service-name': 'shop/web' };
const BUT_MACHINES = DELETABLE_KINDS.filter((kind) => kind !== 'machines');

describe('what something may still need', () => {
  let scene;
  beforeEach(() => (scene = new TeardownScene()));

  const add = (kind, more) => scene.aws().add(kind, 'prod', { createdAt: '2020-01-01T00:00:00Z', ...more });
  const balancerOf = (...targets) => add('load-balancers', { tags: SERVICE, targets });
  const exists = (id) => scene.aws().exists(id);

  describe('a balancer', () => {
    it('stays with the machines that are kept, and goes with them once that kind is on', async () => {
      const machine = add('machines');
      const balancer = balancerOf(machine);
      await scene.leak('prod');
      const report = (await scene.reapFor(15, { resources: BUT_MACHINES })).at(-1);
      assert.deepEqual([verdict(report, 'prod'), action(report, balancer)], ['clean', 'kept: serves-others']);
      await scene.reapFor(15, { resources: DELETABLE_KINDS });
      assert.deepEqual([machine, balancer].filter(exists), []);
    });

    for (const [target, make, stays] of [
      ['an instance that a tag keeps', () => scene.launch('prod', 1, { tags: ours({ keep: 'true' }) })[0], true],
      ["another cluster's stopped instance", () => scene.launch('web', 1, { state: 'stopped' })[0], true],
      ["another cluster's instance that is starting", () => scene.launch('web', 1, { state: 'pending' })[0], true],
      ['an address', () => '10.0.0.7', true],
      ['a balancer that stays', () => balancerOf('10.0.0.7'), true],
      ['an instance that goes', () => scene.launch('prod')[0], false],
      ['an instance that is terminated', () => scene.launch('web', 1, { state: 'terminated' })[0], false],
      ['a balancer that goes', () => balancerOf(), false],
    ]) {
      it(`${stays ? 'stays' : 'goes'} if its target is ${target}`, async () => {
        const balancer = balancerOf(make());
        await scene.leak('prod');
        await scene.reapFor(10, { resources: DELETABLE_KINDS });
        assert.equal(exists(balancer), stays);
      });
    }
  });

  describe("HyperShift's own security groups", () => {
    const addGroups = (more) =>
      ['prod-default-sg', 'prod-vpce-private-router'].map((name) =>
        add('security-groups', { tags: OWNED, name, ...more }),
      );
    beforeEach(() => (scene.settings = { resources: DELETABLE_KINDS }));

    it('go once the control plane is gone, and do not make its teardown a leak', async () => {
      const groups = addGroups();
      scene.end(scene.host('prod'));
      await scene.reap();
      scene.delete('prod');
      const report = (await scene.reapFor(45)).at(-1);
      assert.deepEqual(
        groups.map((id) => action(report, id)),
        Array(2).fill('kept: control-plane-here'),
      );
      scene.remove('prod');
      await scene.reapFor(10);
      assert.deepEqual([groups.filter(exists), verdict(await scene.scan(), 'prod')], [[], 'clean']);
      assert.notEqual(scene.record('prod').status.teardowns[0].outcome, 'leaked');
    });

    it('stay while that kind is off, and so do groups with a name or a tag that is only similar', async () => {
      const groups = addGroups();
      const similar = [
        add('security-groups', { tags: OWNED, name: 'my-prod-default-sg' }),
        add('security-groups', { tags: OWNED, name: 'prod-default-sg-2' }),
        add('security-groups', { tags: { 'elbv2.k8s.aws/cluster': 'prod' }, name: 'prod-default-sg' }),
        add('security-groups', { tags: { 'kubernetes.io/cluster/prod': 'shared' }, name: 'prod-default-sg' }),
      ];
      await scene.leak('prod');
      await scene.reapFor(10, { resources: ['instances'] });
      assert.deepEqual(groups.filter(exists), groups);
      await scene.reapFor(10);
      assert.deepEqual([...groups, ...similar].filter(exists), similar);
    });

    it('give a clean cluster no line in the report while that kind is off', async () => {
      addGroups();
      scene.end(await scene.leak('prod'));
      const table = async () => renderTable(await scene.scan({ resources: ['instances'] }), { colour: false });
      assert.doesNotMatch(await table(), /prod/);
      add('security-groups', { tags: OWNED, name: 'k8s-elb-1' });
      assert.match(await table(), /clean +prod/);
    });

    it('stay for a cluster that was only adopted', async () => {
      const [instance] = scene.launch('prod');
      const groups = addGroups();
      await scene.adopt(['prod']);
      const report = (await scene.reapFor(45)).at(-1);
      assert.deepEqual([exists(instance), verdict(report, 'prod')], [false, 'clean']);
      assert.deepEqual(
        groups.map((id) => action(report, id)),
        Array(2).fill('kept: not-seen-here'),
      );
    });

    it('stay, and are no leak, while something that we keep uses them', async () => {
      scene.aws().others.set('vpce-1', { type: 'vpc-endpoint', id: 'vpce-1', tags: {} });
      const groups = addGroups({ usedBy: 'vpce-1' });
      await scene.leak('prod');
      const report = (await scene.reapFor(10)).at(-1);
      assert.deepEqual([verdict(report, 'prod'), entry(report, 'prod').kept], ['clean', { 'security-groups': 2 }]);
      scene.aws().others.clear();
      await scene.reap({ intercept: failing('holdersOf', 'denied') });
      assert.deepEqual(groups.filter(exists), groups);
      await scene.reap();
      assert.deepEqual(groups.filter(exists), []);
    });
  });

  describe('our advice', () => {
    const leave = (type, id, tags = OWNED, more = {}) => scene.aws().others.set(id, { type, id, tags, ...more });
    const emptied = async (more) => scene.end(await scene.leak('prod', more));
    async function commandFor(id, given) {
      const { remains, blockers } = (await scene.explain('prod', given)).clusters[0];
      const { command } = remains.items.find((one) => one.id === id);
      if (command === null) assert.ok(!blockers.flatMap(({ commands }) => commands).some((one) => one.includes(id)));
      return command;
    }

    for (const type of ['vpc', 'subnet', 'nat-gateway', 'address', 'snapshot', 'vpc-endpoint', 'security-group']) {
      it(`deletes no ${type} that a tag keeps, or that lacks the required one`, async () => {
        const keeping = [
          { 'hypershift.openshift.io/do-not-delete': 'true' },
          ours({ keep: 'true' }),
          { 'kubernetes.io/cluster/web': 'shared' },
        ];
        keeping.forEach((tags, n) => leave(type, `kept-${n}`, { ...OWNED, ...tags }));
        leave(type, 'plain');
        await emptied();
        for (const n of keeping.keys()) assert.equal(await commandFor(`kept-${n}`), null);
        assert.match(await commandFor('plain'), /^aws ec2 (delete|release)-.* plain /);
        assert.equal(await commandFor('plain', { requireTag: 'team=a' }), null);
      });
    }

    it('deletes no balancer with a target that stays, though that kind is off or no Service made it', async () => {
      const idle = [balancerOf(), add('load-balancers', { tags: OWNED })];
      const serving = [balancerOf(add('machines')), add('load-balancers', { tags: OWNED, targets: ['10.0.0.7'] })];
      await emptied();
      for (const id of serving) assert.equal(await commandFor(id), null);
      assert.match(await commandFor(idle[0]), /^karpenter-reaper reap .*load-balancers/);
      assert.match(await commandFor(idle[1]), /^aws elbv2 delete-load-balancer/);
      for (const id of idle) assert.equal(await commandFor(id, { intercept: failing('trafficOf') }), null);
    });

    it("deletes no balancer that the cluster's owner wanted kept", async () => {
      const balancer = balancerOf();
      await emptied({ keepsBalancers: true });
      assert.equal(await commandFor(balancer), null);

      scene = new TeardownScene();
      const other = balancerOf();
      await emptied({ annotations: ours({ resources: 'instances' }) });
      assert.equal(await commandFor(other), null);
    });

    it('deletes no instance that an AWS service operates', async () => {
      const [managed, plain] = [add('instances', { managed: true }), add('instances', { tags: OWNED })];
      await emptied();
      assert.equal(await commandFor(managed), null);
      assert.match(await commandFor(plain), /terminate-instances/);
    });

    it("takes the network from no instance that is kept, nor from another cluster's in its VPC", async () => {
      leave('vpc', 'vpc-1');
      leave('nat-gateway', 'nat-1');
      await emptied();
      const kept = add('instances', { tags: { ...OWNED, ...ours({ keep: 'true' }) } });
      assert.equal(await commandFor('nat-1'), null);
      scene.aws().resources.delete(kept);
      assert.match(await commandFor('nat-1'), /delete-nat-gateway/);
      const [neighbour] = scene.launch('web', 1, { vpc: 'vpc-1' });
      assert.deepEqual([await commandFor('nat-1'), await commandFor(neighbour)], [null, null]);
    });
  });
});
