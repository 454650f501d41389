import assert from 'node:assert/strict';
import { DEFAULTS, ELSEWHERE, GATE, failing, verdict } from '../support/scene.ts';
import { KARPENTER, TeardownScene } from '../support/teardown-scene.ts';

describe('what a failed call or an earlier cluster leaves behind', () => {
  let scene;
  beforeEach(() => (scene = new TeardownScene()));

  it('a batch that never arrived is counted only when it is sent again, also after a move', async () => {
    scene.create('prod', ELSEWHERE);
    await scene.reap();
    scene.delete('prod');
    const id = await scene.leak('prod');
    await scene.reap({ intercept: failing(({ name }) => name === 'terminate' || name === 'instances', 'timeout') });
    assert.deepEqual(scene.record('prod').status.terminating.ids, [id]);
    await scene.reapFor(10);
    assert.equal((await scene.results()).counters.deleted.instances, 1);
  });

  for (const [what, intercept, minutes] of [
    ['could write', undefined, 20],
    ['saw it deleting and could not write that down', failing('saveRecord'), 0],
  ]) {
    it(`a cluster that vanished was last seen live ${minutes} minutes in, when the pass then ${what}`, async () => {
      scene.create('prod', { finalizers: ['example.com/backup'] });
      const start = Date.parse((await scene.reap()).startedAt);
      if (intercept) scene.delete('prod');
      await scene.reapAfter(20, { intercept });
      scene.strip('prod');
      await scene.reapAfter(20);
      assert.equal(Date.parse(scene.record('prod').spec.hostedCluster.lastSeenAt) - start, minutes * 60_000);
    });
  }

  for (const [name, isTakenOff] of [
    ['prod', true],
    ['earlier', false],
  ]) {
    it(`--unstick ${isTakenOff ? 'frees' : 'leaves'} the control plane in clusters-${name} for clusters/prod`, async () => {
      scene.settings = { unstick: true };
      scene.end(scene.host('prod'));
      scene.editPlane('prod', { namespace: `clusters-${name}` });
      scene.delete('prod');
      scene.deletePlane('prod');
      await scene.reapFor(45);
      assert.equal(scene.plane('prod').finalizers.includes(KARPENTER), !isTakenOff);
    });
  }

  it('a poll holds its cluster also when the next look at CloudTrail would not reach it', async () => {
    scene.settings = { cloudtrail: true };
    scene.polling.add('prod');
    const id = await scene.leak('prod');
    assert.equal(verdict(await scene.reap(), 'prod'), 'held: karpenter-active');
    scene.polling.clear();
    scene.aws().polls.length = 0;
    assert.equal(verdict(await scene.reapAfter(60), 'prod'), 'held: karpenter-active');
    assert.ok(scene.isRunning(id));
  });

  for (const isArchived of [true, false]) {
    it(`a balancer under the name of ${isArchived ? 'an archived record stays' : 'a clean record goes'}`, async () => {
      scene.settings = { resources: ['instances', 'load-balancers'] };
      await scene.leak('prod');
      const tags = { 'kubernetes.io/cluster/prod': 'owned', 'kubernetes.io/service-name': 'default/web' };
      const createdAt = scene.record('prod').spec.hostedCluster.firstSeenAt;
      await scene.reapFor(5);
      await scene.reapAfter(isArchived ? DEFAULTS.retention / 60_000 : 5);
      assert.equal(scene.record('prod').spec.archivedAt !== undefined, isArchived);
      const id = scene.aws().add('load-balancers', 'prod', { tags, createdAt });
      await scene.reap({ only: 'prod' });
      assert.equal(scene.aws().exists(id), isArchived);
    });
  }

  it("a stranger's machines are not asked for, and those of a cluster that was seen here are", async () => {
    await scene.leak('prod');
    scene.launch('stranger');
    await scene.reap();
    const asked = scene.callsTo('find').filter(({ args: [kind] }) => kind === 'machines');
    assert.deepEqual([...new Set(asked.flatMap(({ args: [, names] }) => names))], ['prod']);
  });

  for (const isRead of [true, false]) {
    it(`a launch after the deletion is ${isRead ? '' : 'not '}explained by a Deployment that can${isRead ? '' : 'not'} be read`, async () => {
      scene.host('prod');
      scene.delete('prod');
      await scene.reap();
      const id = scene.launchNow('prod');
      await scene.reapAfter(31, { intercept: isRead ? undefined : failing('apiDeployment') });
      assert.equal(scene.isRunning(id), !isRead);
    });
  }

  for (const hadEnded of [true, false]) {
    it(`the machine of an adopted cluster that was seen here ${hadEnded ? 'stays if that proof had ended' : 'goes'}`, async () => {
      scene.settings = { resources: ['instances', 'machines'] };
      const machine = scene.aws().add('machines', 'prod');
      const instance = await scene.leak('prod');
      if (hadEnded) await scene.disown(['prod']);
      await scene.adopt(['prod'], { override: true });
      await scene.adopt(['prod']);
      await scene.reapAfter(31);
      assert.deepEqual(scene.running([instance, machine]), hadEnded ? [machine] : []);
    });
  }

  for (const isPolled of [true, false]) {
    it(`with --cloudtrail, a balancer with no instance ${isPolled ? 'stays while a Karpenter polls' : 'goes'}`, async () => {
      scene.settings = { cloudtrail: true, resources: ['instances', 'load-balancers'] };
      const tags = { 'kubernetes.io/cluster/prod': 'owned', 'kubernetes.io/service-name': 'default/web' };
      const id = scene.aws().add('load-balancers', 'prod', { tags });
      if (isPolled) scene.polling.add('prod');
      scene.end(await scene.leak('prod'));
      await scene.reap();
      assert.equal(scene.aws().exists(id), isPolled);
    });
  }

  for (const [leaks, expected] of [
    [1, 'due'],
    [5, 'held: too-many-leaks'],
  ] as const) {
    it(`${leaks} stuck of 12 are ${expected} when the rest are found gone and empty 20 minutes later`, async () => {
      scene.settings.leakLimit = 'auto';
      const names = Array.from({ length: 12 }, (_, index) => `ci-${index}`);
      const ids = names.map((name, index) =>
        scene.create(name, { finalizers: index < leaks ? ['example.com/backup'] : [] }),
      );
      await scene.reap();
      scene.wait(1);
      for (const name of names) scene.delete(name);
      scene.end(...ids.slice(leaks));
      await scene.reapAfter(20);
      assert.equal(verdict(await scene.reapAfter(31), 'ci-0'), expected);
    });
  }

  it('no gate goes on while the brake cannot be read', async () => {
    scene.create('prod');
    await scene.reap({ finalizer: true, intercept: failing('suspension') });
    assert.deepEqual(scene.finalizers('prod'), []);
    await scene.reap({ finalizer: true });
    assert.deepEqual(scene.finalizers('prod'), [GATE]);
  });
});
