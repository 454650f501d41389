import assert from 'node:assert/strict';
import { checkLiveTags, checkResourceTags } from '../../src/cli/doctor/required-tag.ts';
import { flagLayer, resolveSettings } from '../../src/cli/settings/resolve.ts';
import { DELETABLE_KINDS } from '../../src/model/names.ts';
import { GATE, HYPERSHIFT, Scene, action, after, entry, ours, verdict } from '../support/scene.ts';

const requireTag = 'reaped-by=east';
const TAGGED = { 'reaped-by': 'east' };

describe('--require-tag', () => {
  let scene;
  const tag = (id, tags) => Object.assign(scene.aws().resources.get(id).tags, tags);
  beforeEach(() => {
    scene = new Scene();
    scene.settings = { requireTag };
  });

  it('deletes what has the tag, keeps what lacks it, and then holds the cluster', async () => {
    const bare = await scene.leak('a');
    const [tagged] = scene.launch('a', 1, { tags: TAGGED });
    const report = await scene.reap();
    assert.deepEqual([action(report, tagged), action(report, bare)], ['deleted', 'kept: missing-tag']);
    scene.wait(5);
    const later = await scene.reap();
    assert.deepEqual([verdict(later, 'a'), entry(later, 'a').leaked], ['held: missing-tag', { instances: 1 }]);
    assert.ok(scene.isRunning(bare));

    tag(bare, TAGGED);
    assert.equal(action(await scene.reap(), bare), 'deleted');
  });

  for (const tags of [
    { 'reaped-by': 'East' },
    { 'Reaped-By': 'east' },
    { 'reaped-by': '' },
    { 'reaped-by': 'east-2' },
  ]) {
    it(`keeps an instance with ${JSON.stringify(tags)}, even if it is tagged reap-now and force`, async () => {
      const id = await scene.leak('a');
      tag(id, { ...tags, ...ours({ 'reap-now': 'true', force: 'true' }) });
      assert.equal(action(await scene.reap(), id), 'kept: missing-tag');
      assert.ok(scene.isRunning(id));
    });
  }

  for (const kind of DELETABLE_KINDS) {
    it(`applies to ${kind}`, async () => {
      scene.settings.resources = DELETABLE_KINDS;
      scene.cluster.create({ account: '123456789012', region: 'us-east-1', name: 'a', infraID: 'a' });
      const id = scene.aws().add(kind, 'a', { createdAt: '2026-01-01T00:00:00.000Z', name: 'k8s-elb-1' });
      tag(id, { 'kubernetes.io/service-name': 'shop/web' });
      await scene.reap();
      scene.delete('a');
      await scene.reap();
      scene.wait(31);
      assert.equal(action(await scene.reap(), id), 'kept: missing-tag');
      tag(id, TAGGED);
      assert.equal(action(await scene.reap(), id), 'deleted');
    });
  }

  it('keeps an instance that loses the tag while the pass runs', async () => {
    const id = await scene.leak('a');
    tag(id, TAGGED);
    const intercept = after('awaitTurn', () => {
      tag(id, { 'reaped-by': 'west' });
      scene.wait(0.5);
    });
    await scene.reap({ intercept });
    assert.ok(scene.isRunning(id));
  });

  it('leaves a keep tag its own reason, since adding the required tag would change nothing', async () => {
    tag(await scene.leak('a'), ours({ keep: 'true' }));
    assert.equal(verdict(await scene.reap(), 'a'), 'held: keep-tag');
  });

  it('keeps the gate shut while the control plane may launch more, and no longer', async () => {
    scene.settings.finalizer = true;
    const id = scene.create('a', { finalizers: [HYPERSHIFT] });
    await scene.reap();
    scene.delete('a');
    scene.cluster.putControlPlane('a', { deletionTimestamp: new Date(scene.clock.now()).toISOString() });
    assert.equal(verdict(await scene.reap(), 'a'), 'held: missing-tag');
    assert.deepEqual(scene.finalizers('a'), [HYPERSHIFT, GATE]);
    scene.cluster.planes.clear();
    await scene.reap();
    assert.deepEqual([scene.finalizers('a'), scene.isRunning(id)], [[HYPERSHIFT], true]);
  });

  it('is explained, with the command that adds the tag', async () => {
    const id = await scene.leak('a');
    const text = JSON.stringify(await scene.explain('a'));
    assert.ok(text.includes(`asks for ${requireTag}, and ${id} lacks it`), text);
    assert.ok(text.includes(`aws ec2 create-tags --region us-east-1 --resources ${id} --tags`), text);
  });

  it('has doctor name the live AWS clusters that lack it', () => {
    const cluster = (name, more) => ({ namespace: 'clusters', name, onAWS: true, ...more });
    const fine = [
      cluster('tagged', { resourceTags: TAGGED }),
      cluster('azure', { onAWS: false }),
      cluster('going', { deletionTimestamp: '2026-01-01T00:00:00Z' }),
    ];
    const all = [...fine, cluster('bare'), cluster('other', { resourceTags: { 'reaped-by': 'west' } })];
    const [{ status, detail, cure }] = checkResourceTags(requireTag, all);
    assert.deepEqual([status, detail.split('. ')[0]], ['warn', 'clusters/bare, clusters/other']);
    assert.match(cure, /replace every node. Put the tag there only in new clusters/);
    assert.deepEqual([checkResourceTags(requireTag, fine), checkResourceTags(undefined, all)], [[], []]);
  });

  describe("in doctor's look at what live clusters run", () => {
    function look(given) {
      const { settings } = resolveSettings([flagLayer(given)]);
      return checkLiveTags({ area: 'AWS', cloud: scene.aws(), settings, live: ['a', 'b'] }, 'us-east-1', ['a', 'b']);
    }
    const summary = (checks) => checks.map(({ status, name }) => `${status}: ${name}`);

    it('gives the command that tags the instances that lack it, and no others', async () => {
      scene.launch('a', 1, { tags: TAGGED });
      scene.launch('not-live', 1);
      const [bare] = scene.launch('b', 1);
      const [{ status, detail, commands }, ...others] = await look({ requireTag });
      assert.deepEqual([status, detail.split('. ')[0], others], ['warn', 'instances of b', []]);
      const tags = `'[{"Key":"reaped-by","Value":"east"}]'`;
      assert.deepEqual(commands, [`aws ec2 create-tags --region us-east-1 --resources ${bare} --tags ${tags}`]);

      tag(bare, TAGGED);
      assert.deepEqual(summary(await look({ requireTag })), [`ok: ${requireTag} is on 2 resources of live clusters`]);
    });

    it("counts a Service's balancer only where balancers are deleted", async () => {
      for (const infraID of ['a', 'b']) scene.launch(infraID, 1, { tags: TAGGED });
      const tags = { 'kubernetes.io/cluster/a': 'owned', 'kubernetes.io/service-name': 'web/front' };
      scene.aws().add('load-balancers', 'a', { tags });
      assert.equal((await look({ requireTag }))[0].status, 'ok');
      assert.match((await look({ requireTag, resources: 'load-balancers' }))[0].detail, /^load-balancers of a\./);
    });

    it('does not vouch for a cluster that has no instance yet', async () => {
      scene.launch('a', 1, { tags: TAGGED });
      assert.match((await look({ requireTag })).at(-1).detail, /^not checked: no instance was found for b\./);
    });

    it("says whether autoAdopt's tag reaches them, and never advises adding it to them", async () => {
      scene.launch('a', 1, { tags: TAGGED });
      assert.equal((await look({ autoAdopt: 'reaped-by' }))[0].status, 'ok');
      const [{ status, commands }] = await look({ autoAdopt: 'reaped-by=west' });
      assert.deepEqual([status, commands], ['warn', undefined]);
    });
  });

  it('takes one whole tag, which IAM reads as plain text', () => {
    const parsed = (text) => resolveSettings([flagLayer({ requireTag: text })]).settings.requireTag;
    for (const good of ['a=b', 'example.com/cost centre=R und D', 'équipe=a=b']) assert.equal(parsed(good), good);
    for (const bad of ['a', 'a=', '=b', 'a = b', 'a=b,c=d', 'a=*', 'a=${aws:userid}', `${'k'.repeat(129)}=b`])
      assert.throws(() => parsed(bad), /--require-tag cannot be/, bad);
  });
});
