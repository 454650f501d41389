import assert from 'node:assert/strict';
import { ELSEWHERE, Scene, action, after, failing, ours, verdict } from '../support/scene.ts';

describe('adopt', () => {
  let scene;
  beforeEach(() => (scene = new Scene()));
  const refusal = async (...args) => (await scene.adopt(...args)).refused[0]?.reason;

  it('shows the cluster, keeps who and why, and starts the grace period', async () => {
    const [id] = scene.launch('old');
    let shown;
    await scene.adopt(['old'], { reason: 'from March', confirm: async (previews) => Boolean(([shown] = previews)) });
    assert.deepEqual(
      [shown.instances, shown.vpcs, shown.newestLaunch, shown.tags['karpenter.sh/nodepool']],
      [[id], ['vpc-0a1b2c3d'], '2026-01-04T10:00:00Z', ['default']],
    );
    assert.deepEqual(scene.record('old').spec.adoption, {
      by: 'tester',
      at: '2026-01-05T10:00:00Z',
      reason: 'from March',
    });
    assert.equal(verdict(await scene.reap(), 'old'), 'waiting');
    scene.wait(30);
    assert.equal(action(await scene.reap(), id), 'deleted');
    assert.equal(scene.logs.find(({ message }) => message === 'deleted').fields.adopter, 'tester');
  });

  it('shows the marks that would skip the grace period, and refuses one that comes later', async () => {
    await scene.leak('marked', { pausedUntil: 'true', annotations: ours({ 'reap-now': 'true' }) });
    const [id] = scene.launch('plain');
    let shown;
    const confirm = async (previews) => {
      shown = previews.map(({ skipsGrace }) => skipsGrace);
      return Boolean(Object.assign(scene.aws().resources.get(id).tags, ours({ 'reap-now': 'true' })));
    };
    const { done, refused } = await scene.adopt(['marked', 'plain'], { override: true, confirm });
    assert.deepEqual(shown, [['it has the annotation karpenter-reaper.io/reap-now'], []]);
    assert.deepEqual([done[0].verdict, refused[0].infraID], ['due', 'plain']);
  });

  it('writes nothing when the answer is no', async () => {
    scene.launch('old');
    assert.equal(await refusal(['old'], { confirm: async () => false }), 'it was not confirmed');
    assert.equal(scene.cluster.ledger.size, 0);
  });

  it('refuses what has changed while the question stood', async () => {
    scene.launch('grown');
    scene.launch('back');
    const confirm = async () => Boolean([scene.launch('grown'), scene.create('back')]);
    const { done, refused } = await scene.adopt(['grown', 'back'], { confirm, override: true });
    assert.deepEqual([done, refused.map(({ infraID }) => infraID).sort()], [[], ['back', 'grown']]);
  });

  it('refuses a live cluster and an empty name, whatever is overridden', async () => {
    scene.create('prod');
    assert.match(await refusal(['prod'], { override: true }), /live/);
    assert.match(await refusal(['typo'], { override: true }), /no Karpenter resources/);
  });

  it('refuses a launch in the last hour unless overridden', async () => {
    scene.aws().add('instances', 'young');
    scene.wait(59);
    assert.match(await refusal(['young']), /recent-launch/);
    assert.equal(await refusal(['young'], { override: true }), undefined);
  });

  it('covers nothing that is made after it', async () => {
    const [id] = scene.launch('old');
    await scene.adopt(['old']);
    scene.wait(31);
    scene.aws().add('launch-templates', 'old');
    assert.equal(verdict(await scene.reap(), 'old'), 'held: launched-after-deletion');
    assert.ok(scene.isRunning(id));
  });

  it('covers one place, which must be chosen when there are two', async () => {
    const [here] = scene.launch('old');
    const [there] = scene.launch('old', 1, { scope: ELSEWHERE });
    const region = ['us-east-1', ELSEWHERE.region];
    assert.match(await refusal(['old'], { region }), /several accounts or regions/);
    await scene.adopt(['old'], { region: [ELSEWHERE.region] });
    assert.match(await refusal(['old'], { region: ['us-east-1'] }), /in use for 123456789012\/eu-west-1/);
    scene.wait(31);
    await scene.reap({ region });
    assert.deepEqual([scene.isRunning(here), scene.isRunning(there, ELSEWHERE)], [true, false]);
  });

  it("gives a namesake none of the earlier cluster's marks", async () => {
    await scene.leak('prod');
    scene.cluster.annotateRecord('prod', ours({ 'reap-now': 'true', force: 'true' }));
    await scene.reap();
    scene.wait(2);
    await scene.reap();
    scene.launch('prod', 1, { scope: ELSEWHERE });
    await scene.adopt(['prod'], { region: [ELSEWHERE.region] });
    assert.equal(verdict(await scene.reap(), 'prod', ELSEWHERE.region), 'waiting');
  });

  it('with --all takes the unclaimed clusters, and no held one', async () => {
    await scene.leak('moved', { pausedUntil: 'true' });
    scene.launch('old');
    assert.deepEqual(
      (await scene.adopt(undefined, { override: true })).done.map(({ infraID }) => infraID),
      ['old'],
    );
  });

  it('is not overwritten by a pass that read the record before', async () => {
    scene.launch('old');
    await scene.reap();
    scene.launch('old');
    await scene.reap({ intercept: after('find', () => scene.adopt(['old'])) });
    assert.deepEqual([scene.record('old').spec.adoption.by, scene.record('old').status.verdict], ['tester', 'waiting']);
  });

  it('is not undone by a pass that saw an EKS namesake before it', async () => {
    const id = await scene.leak('prod');
    scene.aws().eks.add('prod');
    const intercept = after('eksClusters', () => (scene.aws().eks.clear(), scene.adopt(['prod'])));
    assert.equal(verdict(await scene.reap({ intercept }), 'prod'), 'unknown: it was adopted while a pass ran');
    scene.wait(31);
    assert.equal(action(await scene.reap(), id), 'deleted');
  });

  it('gives way in the next pass to an EKS namesake that is still there', async () => {
    const id = await scene.leak('prod');
    const { eks } = scene.aws();
    eks.add('prod');
    await scene.reap({ intercept: after('eksClusters', () => (eks.clear(), scene.adopt(['prod']))) });
    eks.add('prod');
    scene.wait(31);
    assert.equal(verdict(await scene.reap(), 'prod'), 'foreign: eks-cluster');
    assert.ok(scene.isRunning(id));
  });

  it('does not carry over to a cluster that comes back', async () => {
    scene.launch('old');
    await scene.adopt(['old']);
    scene.wait(31);
    scene.create('old');
    await scene.reap();
    scene.delete('old');
    assert.equal(verdict(await scene.reap(), 'old'), 'waiting');
  });
});

describe('disown', () => {
  let scene;
  beforeEach(() => (scene = new Scene()));

  it('makes a cluster foreign until it is adopted with --override', async () => {
    const id = await scene.leak('prod');
    await scene.disown(['prod']);
    assert.equal(verdict(await scene.reap(), 'prod'), 'foreign: disowned');
    assert.match((await scene.adopt(['prod'])).refused[0].cure, /--override/);
    await scene.adopt(['prod'], { override: true });
    scene.wait(30);
    assert.equal(action(await scene.reap(), id), 'deleted');
  });

  it('is not overridden by an adoption whose question stood since before it', async () => {
    const [moved] = scene.launch('moved');
    const [dead] = scene.launch('dead');
    const confirm = async () => Boolean(await scene.disown(['moved']));
    const { refused } = await scene.adopt(['moved', 'dead'], { confirm, override: true });
    assert.match(refused[0].reason, /changed since it was shown/);
    scene.wait(31);
    await scene.reap();
    assert.deepEqual([scene.isRunning(moved), scene.isRunning(dead)], [true, false]);
  });

  it('is shown to whoever is about to override it', async () => {
    scene.launch('moved');
    await scene.disown(['moved']);
    let shown;
    await scene.adopt(['moved'], { override: true, confirm: async (previews) => Boolean(([shown] = previews)) });
    assert.deepEqual(shown.signsOfLife, [{ sign: 'disowned', detail: 'tester disowned it at 2026-01-05T10:00:00Z' }]);
  });

  it('works for a cluster with no record, until it is served here', async () => {
    const [id] = scene.launch('prod');
    await scene.disown(['prod']);
    const report = await scene.reap();
    assert.deepEqual(
      [report.clusters.map((cluster) => [cluster.region, cluster.reason]), report.errors],
      [[['us-east-1', 'disowned']], []],
    );
    await scene.comeBack('prod');
    scene.delete('prod');
    assert.equal(action(await scene.reap({ gracePeriod: 0 }), id), 'deleted');
  });

  it('refuses a live cluster, which the next pass would take back', async () => {
    scene.create('prod');
    assert.match((await scene.disown(['prod'])).refused[0].reason, /live/);
  });
});

describe('--auto-adopt', () => {
  let scene;
  beforeEach(() => {
    scene = new Scene();
    scene.settings.autoAdopt = 'team=ci';
  });
  async function aDayLater() {
    await scene.reap();
    scene.wait(24 * 60);
    return scene.reap();
  }

  it('adopts a cluster whose instances all have the tag, with the longer grace', async () => {
    const [id] = scene.launch('old', 1, { tags: { team: 'ci' } });
    await scene.reap();
    scene.wait(24 * 60 - 1);
    assert.equal(verdict(await scene.reap(), 'old'), 'waiting');
    scene.wait(1);
    assert.equal(action(await scene.reap(), id), 'deleted');
  });

  it('leaves a cluster with one other instance, with no instance, or that was once foreign', async () => {
    scene.launch('mixed', 1, { tags: { team: 'ci' } });
    scene.launch('mixed', 1, { tags: { team: 'web' } });
    scene.aws().add('launch-templates', 'empty');
    scene.launch('moved', 1, { tags: { team: 'ci' } });
    await scene.reap();
    await scene.reap({ ignore: ['moved'] });
    const report = await aDayLater();
    assert.deepEqual(
      ['mixed', 'empty', 'moved'].map((name) => verdict(report, name)),
      Array(3).fill('unclaimed'),
    );
  });

  it('leaves a namesake of a clean cluster, whose record outlasts its retention for as long as that one runs', async () => {
    const [id] = scene.launch('dev', 1, { scope: ELSEWHERE, tags: { team: 'ci' } });
    scene.settings.region = [ELSEWHERE.region];
    await scene.leak('dev');
    await scene.reap();
    for (let days = 0; days < 33; days++)
      assert.equal(verdict(await aDayLater(), 'dev', ELSEWHERE.region), 'unclaimed');
    scene.aws(ELSEWHERE).terminate([id], false);
    assert.equal(scene.record('dev').spec.archivedAt, undefined);
    await aDayLater();
    assert.ok(scene.record('dev').spec.archivedAt);
  });

  it('keeps that record when a leftover turns up, and goes by itself just before it is swept', async () => {
    const [id] = scene.launch('dev', 1, { scope: ELSEWHERE, tags: { team: 'ci' } });
    scene.settings.region = [ELSEWHERE.region];
    await scene.leak('dev');
    await scene.reap();
    await aDayLater();
    scene.wait(31 * 24 * 60);
    const eni = scene.aws().add('network-interfaces', 'dev', { createdAt: undefined });
    // Its tag is the hint that makes a pass look at more than the instances of a long-clean cluster.
    scene.aws().add('volumes', 'dev');
    await scene.reap({ intercept: after('awaitTurn', () => (scene.aws().resources.delete(eni), scene.wait(1))) });
    assert.ok(scene.record('dev'));
    await aDayLater();
    await aDayLater();
    assert.ok(scene.isRunning(id, ELSEWHERE));
  });

  it('keeps that record when the search that would show the namesake fails', async () => {
    const [id] = scene.launch('dev', 1, { scope: ELSEWHERE, tags: { team: 'ci' } });
    scene.settings.region = [ELSEWHERE.region];
    await scene.leak('dev');
    await scene.reap();
    await aDayLater();
    scene.wait(31 * 24 * 60);
    await scene.reap({ intercept: failing((call) => call.scope?.region === ELSEWHERE.region) });
    await aDayLater();
    assert.ok(scene.isRunning(id, ELSEWHERE));
  });

  it('keeps that record while an account that the infraID has left is out of reach, and no longer', async () => {
    const roleArn = 'arn:aws:iam::{account}:role/reaper';
    const far = { account: '210987654321', region: 'us-east-1' };
    const id = await scene.leak('dev', far);
    await scene.leak('dev');
    await scene.reap();
    await aDayLater();
    scene.wait(31 * 24 * 60);
    Object.assign(scene.settings, { autoAdopt: undefined, historyRetention: 0 });
    assert.deepEqual([(await scene.reap()).errors, scene.record('dev').status.verdict], [[], 'clean']);
    scene.aws(far).terminate([id], false);
    scene.wait(600);
    await scene.reap({ roleArn });
    assert.equal(scene.record('dev'), undefined);
  });

  it('lapses when it is turned off', async () => {
    scene.launch('old', 1, { tags: { team: 'ci' } });
    await scene.reap();
    scene.settings.autoAdopt = undefined;
    assert.equal(verdict(await aDayLater(), 'old'), 'unclaimed');
  });
});
