import assert from 'node:assert/strict';
import { Failure } from '../../src/model/failure.ts';
import { DAY, toTime } from '../../src/model/values.ts';
import { renderExplanation } from '../../src/report/explanation.ts';
import { ELSEWHERE, HOME, HYPERSHIFT, Scene, failing, ours } from '../support/scene.ts';

const KARPENTER = 'hypershift.openshift.io/karpenter-finalizer';

describe('explain', () => {
  let scene;
  beforeEach(() => (scene = new Scene()));
  const blockers = async (target) => (await scene.explain(target)).clusters[0].blockers;

  it("says nothing of Karpenter's finalizer under a namesake in another region", async () => {
    await scene.leak('prod', { finalizers: [HYPERSHIFT] });
    scene.cluster.putControlPlane('prod', { deletionTimestamp: toTime(scene.clock.now()), finalizers: [KARPENTER] });
    scene.aws(ELSEWHERE).add('launch-templates', 'prod');
    const { clusters } = await scene.explain('prod', { region: [ELSEWHERE.region] });
    const mentions = clusters.map((one) => [one.region, one.blockers.some(({ detail }) => detail.includes(KARPENTER))]);
    assert.deepEqual(Object.fromEntries(mentions), { 'us-east-1': true, 'eu-west-1': false });
  });

  it('offers neither adopt nor disown for the namesake of a leak of ours', async () => {
    await scene.leak('prod');
    scene.launch('prod', 1, { scope: ELSEWHERE });
    const namesake = async () =>
      (await scene.explain('prod', { region: [ELSEWHERE.region] })).clusters.find(
        ({ verdict }) => verdict === 'unclaimed',
      );
    assert.doesNotMatch(JSON.stringify(await namesake()), /karpenter-reaper (adopt|disown)/);
    await scene.reap();
    scene.wait(2);
    await scene.reap();
    assert.equal((await namesake()).nextCommand, 'karpenter-reaper adopt prod');
  });

  for (const annotations of [{ enabled: 'flase' }, { enable: 'false' }, { 'grace-period': '7 days' }]) {
    it(`offers first to keep a cluster with ${JSON.stringify(annotations)}`, async () => {
      await scene.leak('prod', { annotations: ours(annotations) });
      const [{ cure, commands }] = await blockers('prod');
      assert.match(commands[0], /enabled=false$/);
      assert.match(cure, /the second lets it be reaped/);
    });
  }

  it('offers force for the hung instances alone, and names every one that was refused', async () => {
    const hung = await scene.leak('prod');
    const guarded = scene.launch('prod', 2, { protections: ['disableApiTermination'] });
    await scene.reap();
    const found = await blockers('prod');
    assert.deepEqual(
      found.map(({ reason }) => reason),
      ['protected', 'shutting-down'],
    );
    assert.ok(guarded.every((id) => found[0].detail.includes(id)));
    assert.match(found[1].commands.join(), new RegExp(`^aws ec2 create-tags --resources ${hung} --tags`));
  });

  const LAST_PASSES = {
    'pass-failed': { intercept: failing('find') },
    'max-terminations': { maxTerminations: 0 },
    'dry-run': { only: 'other' },
  };
  for (const [reason, options] of Object.entries(LAST_PASSES)) {
    it(`blames the last pass for all clusters (${reason}) for a due cluster that was left`, async () => {
      await scene.leak('prod');
      await scene.leak('other');
      await scene.reap(options);
      assert.deepEqual([...new Set((await blockers('prod')).map((blocker) => blocker.reason))], [reason]);
    });
  }

  it("does not blame the last pass for another region's error", async () => {
    scene.create('prod');
    await scene.leak('far', ELSEWHERE);
    scene.delete('prod');
    const report = await scene.reap({ intercept: failing((call) => call.scope?.region === ELSEWHERE.region) });
    assert.equal(report.complete, false);
    scene.wait(31);
    assert.deepEqual(await blockers('prod'), []);
  });

  it('says when no pass has recorded a cluster, and how to take back a disown', async () => {
    scene.create('prod', { finalizers: ['example.com/other'] });
    scene.delete('prod');
    const [{ blockers: found, timeline }] = (await scene.explain('prod')).clusters;
    assert.deepEqual([found[0].reason, timeline.filter(({ what }) => /first seen/.test(what))], ['no-record', []]);
    await scene.disown(['prod']);
    assert.deepEqual((await blockers('prod'))[0].commands, ['karpenter-reaper adopt prod --override']);
  });

  it("gives an instance the reason of the adoption that it was reaped under, and no other's", async () => {
    const first = await scene.leak('prod');
    await scene.reap();
    const [second] = scene.launch('prod');
    await scene.adopt(['prod'], { reason: 'ticket 42' });
    scene.wait(31);
    await scene.reap();
    assert.doesNotMatch((await scene.explain(first)).answer, /ticket 42/);
    await scene.disown(['prod']);
    assert.match((await scene.explain(second)).answer, /ticket 42/);
  });

  it('lists every hold, each with a command', async () => {
    scene.cluster.putControlPlane('prod');
    await scene.leak('prod', { pausedUntil: 'true' });
    assert.deepEqual(
      (await blockers('prod')).map(({ reason, commands }) => [reason, commands.length > 0]),
      [
        ['paused', true],
        ['control-plane-alive', true],
      ],
    );
  });

  it('says that only the dry run stands in the way, and then what AWS refused', async () => {
    const id = await scene.leak('prod');
    assert.deepEqual(
      (await blockers('prod')).map(({ reason }) => reason),
      ['dry-run'],
    );
    scene.aws().resources.get(id).protections = ['disableApiTermination'];
    await scene.reap();
    assert.match(
      (await blockers(id))[0].commands[0],
      new RegExp(`create-tags --resources ${id} --tags Key=karpenter-reaper.io/force`),
    );
  });

  it('says who terminated an instance long after EC2 has forgotten it, and does not claim another', async () => {
    const ours = await scene.leak('prod');
    const theirs = scene.create('web');
    await scene.reap();
    scene.aws().terminate([theirs], false);
    assert.match((await scene.explain(theirs)).answer, /no ClusterRecord lists it/);
    scene.wait(600);
    assert.match(
      (await scene.explain(ours)).answer,
      /in pass pass-3, AWS request request-\d+\. Proof: HostedCluster clusters\/prod/,
    );
    assert.deepEqual(
      scene.calls.filter(({ name }) => /^(save|emit)/.test(name)),
      [],
    );
  });

  for (const [why, traits] of [
    ['has no infraID yet', { infraID: undefined }],
    ['is not on AWS', { infraID: 'odd', onAWS: false }],
  ]) {
    it(`says what the deletion of a HostedCluster that ${why} waits for, without asking AWS`, async () => {
      scene.cluster.create({ ...HOME, name: 'odd', finalizers: [HYPERSHIFT, 'example.com/backup'], ...traits });
      const explain = () => scene.explain('clusters/odd', { intercept: failing((call) => call.to === 'aws') });
      const live = await explain();
      assert.deepEqual(
        [live.answer, live.blockers],
        [`HostedCluster clusters/odd ${why}, so it has nothing to reap.`, []],
      );
      scene.delete('odd');
      const { blockers: found, errors } = await explain();
      assert.deepEqual(
        [found.map(({ detail }) => detail.split(' ').at(-1)), errors],
        [['example.com/backup', HYPERSHIFT], []],
      );
    });
  }

  it('knows a HostedCluster that is not on AWS by its infraID too', async () => {
    scene.cluster.create({ ...HOME, name: 'odd', infraID: 'odd-k2j4h', onAWS: false });
    const { answer, errors } = await scene.explain('odd-k2j4h');
    assert.deepEqual([answer, errors], ['HostedCluster clusters/odd is not on AWS, so it has nothing to reap.', []]);
  });

  it('does not pass an earlier cluster off as the HostedCluster that has its name now', async () => {
    await scene.leak('prod');
    assert.equal((await scene.explain('clusters/prod')).answer, null);
    scene.cluster.create({ ...HOME, name: 'prod' });
    const { answer, clusters } = await scene.explain('clusters/prod');
    assert.match(answer, /has no infraID yet.* Earlier, the name was that of prod\./);
    assert.equal(clusters[0].verdict, 'due');
  });

  it('offers no adoption for a stranger that shows a sign of life', async () => {
    scene.launch('idle');
    scene.aws().add('instances', 'busy');
    assert.deepEqual((await blockers('idle'))[0].commands, [
      'karpenter-reaper adopt idle',
      'karpenter-reaper disown idle',
    ]);
    assert.deepEqual((await blockers('busy'))[0].commands, ['karpenter-reaper disown busy']);
  });

  it('does not offer a dry run that would be a what-if, and so record nothing', async () => {
    scene.create('prod', { finalizers: [HYPERSHIFT] });
    scene.delete('prod');
    const offered = async (options) => (await scene.explain('prod', options)).clusters[0].blockers[0].commands;
    assert.deepEqual(await offered(), ['karpenter-reaper reap --only=prod']);
    assert.deepEqual(await offered({ whatIf: ['dryRun'] }), ['karpenter-reaper doctor']);
  });

  it('says how to stop a cluster that is waiting or due, and no other', async () => {
    const ways = async () => (await scene.explain('prod')).clusters[0].toStop?.map(({ command }) => command);
    const suspend = "karpenter-reaper suspend '--reason=checking prod'";
    const id = scene.create('prod', { finalizers: [HYPERSHIFT] });
    const tag = `aws ec2 create-tags --region us-east-1 --tags Key=karpenter-reaper.io/keep,Value=true --resources ${id}`;
    assert.equal(await ways(), undefined);
    scene.delete('prod');
    assert.deepEqual(await ways(), [
      'kubectl annotate --overwrite hostedcluster prod -n clusters karpenter-reaper.io/enabled=false',
      suspend,
      tag,
    ]);
    await scene.reap();
    scene.wait(31);
    assert.deepEqual(await ways(), [
      'kubectl annotate --overwrite clusterrecord prod karpenter-reaper.io/enabled=false',
      suspend,
      tag,
    ]);
    const text = renderExplanation(await scene.explain('prod'), false, 80);
    assert.match(text, /^prod in \S+ is due\n(.+\n)+If it was deleted by mistake[^]*\nTo stop it\n/);
    scene.cluster.annotateRecord('prod', ours({ enabled: 'false' }));
    assert.equal(await ways(), undefined);
  });

  it('names the brake while it is on, an out-of-date CRD, and --enforce', async () => {
    await scene.leak('prod');
    const outdated = (call, proceed) => {
      if (call.name === 'checkRecordCRD') throw new Failure('refused', 'it is out of date', { code: 'crd-outdated' });
      return proceed();
    };
    await scene.reap({ intercept: outdated });
    const now = scene.clock.now();
    scene.cluster.saveSuspension({ by: 'alice', at: toTime(now), reason: 'etcd', until: toTime(now + 60_000) });
    const [{ blockers: found }] = (await scene.explain('prod', { enforce: ['ci/*'] })).clusters;
    assert.deepEqual(
      found.map(({ reason, commands }) => [reason, commands[0]]),
      [
        ['suspended', 'karpenter-reaper resume'],
        ['crd-outdated', 'kubectl apply -f chart/crds/'],
        ['not-enforced', 'karpenter-reaper reap --only=prod --enforce=prod --no-dry-run --wait'],
      ],
    );
    assert.match(found[0].detail, /^alice suspended .*: etcd$/);
    scene.wait(2);
    assert.deepEqual(
      (await blockers('prod')).map(({ reason }) => reason),
      ['crd-outdated'],
    );
  });

  it('says who ran a termination and what made it due, also once the record is archived, and how far back it sees', async () => {
    assert.match((await scene.explain('i-0123456789abcdef0')).errors[0].cure, /^No cluster has a record\./);
    const start = toTime(scene.clock.now());
    const id = await scene.leak('prod');
    scene.create('web');
    await scene.reap({ gracePeriod: 0, sources: { gracePeriod: '--grace-period' } });
    for (const days of [1, 31]) {
      scene.wait(days * 24 * 60);
      await scene.reap();
    }
    const { answer, clusters, seesBackTo } = await scene.explain(id);
    const trail =
      /Due by: a grace period of 0s, from --grace-period\. Actor: system:serviceaccount:\S+ Principal: arn:aws:sts/;
    assert.match(answer, trail);
    assert.match(clusters[0].timeline.map(({ what }) => what).join('\n'), new RegExp(`${trail.source}[^]*archived`));
    assert.equal(seesBackTo, start);

    scene.wait(400 * 24 * 60);
    await scene.reap();
    const later = await scene.explain(id);
    assert.equal(later.seesBackTo, toTime(scene.clock.now() - 400 * DAY));
    assert.match(later.errors[0].message, /^no ClusterRecord lists/);
    assert.ok(later.errors[0].cure.includes(`go back to ${later.seesBackTo.slice(0, 19)}`));
  });

  it('blames the target only if everything could be read', async () => {
    assert.deepEqual(
      (await scene.explain('typo')).errors.map(({ source }) => source),
      ['settings'],
    );
    assert.equal((await scene.explain('typo', { intercept: failing('find') })).clusters[0].verdict, 'unknown');
  });
});
