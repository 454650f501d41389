import assert from 'node:assert/strict';
import { resolveSettings } from '../../src/cli/settings/resolve.ts';
import { renderTable } from '../../src/report/table.ts';
import { ELSEWHERE, HOME, Scene, failing, verdict } from '../support/scene.ts';

const headline = (report) =>
  renderTable(report, { colour: false })
    .split(/\n(Cost|\n)/)[0]
    .replaceAll('\n', ' ');

describe('--region all', () => {
  let scene;
  const isFar = (call) => call.scope?.region === ELSEWHERE.region;
  const searched = ({ scopes }) => scopes.map(({ region }) => region);
  beforeEach(() => {
    scene = new Scene();
    scene.settings = { region: ['all'] };
    scene.aws(ELSEWHERE);
  });

  for (const kind of ['timeout', 'unavailable']) {
    it(`only warns of a region where no cluster is (${kind}), reaps the rest, and says what it did not see`, async () => {
      const id = await scene.leak('prod');
      const report = await scene.reap({ intercept: failing(isFar, kind) });
      assert.deepEqual([report.errors, report.complete, scene.isRunning(id)], [[], true, false]);
      assert.match(report.warnings[0].cure, /--region all,-eu-west-1/);
      assert.match(headline(report), /Could not read all of 123456789012\/eu-west-1\.$/);
    });
  }

  for (const [when, arrange, intercept = failing(isFar, 'timeout')] of [
    ['a live cluster is there', () => scene.create('far', ELSEWHERE)],
    ['a deleted cluster was there', () => scene.leak('far', ELSEWHERE)],
    ['it is named too', () => scene.settings.region.push(ELSEWHERE.region)],
    ['IAM denies it', () => {}, failing(isFar, 'denied')],
    [
      'a tag names a cluster there',
      () => scene.launch('stranger', 1, { scope: ELSEWHERE }),
      failing('find', 'timeout'),
    ],
  ]) {
    it(`fails for a region when ${when}`, async () => {
      await arrange();
      const { errors, complete } = await scene.reap({ intercept });
      assert.deepEqual([errors[0].region, complete], [ELSEWHERE.region, false]);
    });
  }

  it("makes no call in a region that is left out, be it the SDK's own", async () => {
    scene.launch('stranger', 1, { scope: ELSEWHERE });
    assert.deepEqual(searched(await scene.scan({ region: ['all', '-eu-west-1'] })), [HOME.region]);
    assert.deepEqual(scene.calls.filter(isFar), []);
    assert.deepEqual(searched(await scene.scan({ region: ['all', '-us-east-1'] })), [ELSEWHERE.region]);
    assert.ok(scene.calls.every(({ scope }) => scope?.region !== HOME.region));
  });

  it('warns of an exclusion that leaves nothing out, unless the regions could not be listed', async () => {
    const region = ['all', '-us-esat-1', '-eu-west-1'];
    const [warning, ...others] = (await scene.scan({ region })).warnings;
    assert.match(`${warning.message} ${warning.cure}`, /leaves out us-esat-1, .* are eu-west-1/);
    assert.deepEqual(others, []);
    assert.deepEqual((await scene.scan({ region, intercept: failing('enabledRegions') })).warnings, []);
  });

  it('never leaves out the region of a cluster', async () => {
    await scene.leak('far', ELSEWHERE);
    assert.equal(verdict(await scene.scan({ region: ['all', '-eu-west-1'] }), 'far', ELSEWHERE.region), 'due');
  });

  it('refuses an exclusion that cannot mean anything', () => {
    const parse = (region) => resolveSettings([{ values: { region }, sourceOf: () => '--region' }]).settings.region;
    assert.deepEqual(parse('all,-eu-west-1'), ['all', '-eu-west-1']);
    for (const [region, cure] of [
      ['us-east-1,-eu-west-1', /Only `all` takes exclusions/],
      ['all,eu-west-1,-eu-west-1', /both named and left out/],
      ['all,!eu-west-1', /all,-ap-east-1 to leave one out/],
    ])
      assert.throws(() => parse(region), { kind: 'usage', cure });
  });
});

describe('a place that cannot be searched', () => {
  it('is in the headline with its live clusters, whether or not there are leaks', async () => {
    const scene = new Scene();
    await scene.leak('prod');
    for (const name of ['a', 'b']) scene.create(name, { account: '210987654321' });
    assert.match(
      headline(await scene.scan()),
      /1 leaked instance .* 2 live clusters not seen: could not read all of 210987654321\/us-east-1\.$/,
    );
    scene.create('c', { ...ELSEWHERE, account: '210987654321' });
    assert.match(headline(await scene.scan()), /3 live clusters not seen: .* 2 regions of 210987654321\.$/);
  });

  for (const [lacks, said, notSaid] of [
    ['region', /no region/, /account/],
    ['account', /no AWS account/, /region/],
  ]) {
    it(`is said to lack its ${lacks}, live or deleted`, async () => {
      const scene = new Scene();
      scene.cluster.create({ ...HOME, name: 'odd', infraID: 'odd', [lacks]: '' });
      const [warning] = (await scene.reap()).warnings;
      scene.delete('odd');
      const { errors, clusters } = await scene.reap();
      for (const { message } of [warning, errors[0]]) assert.match(message, said);
      for (const text of [warning.message, errors[0].message, clusters[0].reason]) assert.doesNotMatch(text, notSaid);
    });
  }
});
