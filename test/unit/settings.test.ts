import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseSettings, readSettingsFile } from '../../src/cli/settings/file.ts';
import { differences, readInstalledSettings } from '../../src/cli/settings/installed.ts';
import { flagLayer, resolveSettings, variableLayer } from '../../src/cli/settings/resolve.ts';
import { formatDuration, parseDuration } from '../../src/model/values.ts';
import { scratchFile } from '../support/command.ts';
import { DEFAULTS, Scene } from '../support/scene.ts';

const fromFile = (content) => resolveSettings([readSettingsFile(scratchFile('settings.yaml', content))]).settings;
const fromVariables = (env) => variableLayer(env, () => {});

function refusalOf(work) {
  let text;
  assert.throws(
    work,
    (error) => ((text = `${error.message} ${error.cure}`), error.kind === 'usage' && Boolean(error.cure)),
  );
  return text;
}

describe('the settings file', () => {
  const CLEAN =
    'gracePeriod: 1h30m\ndryRun: false\nmaxTerminations: 20\nregion: [us-east-1, eu-west-1]\naccount: ["012345678901"]\n';
  const EXPECTED = {
    ...DEFAULTS,
    gracePeriod: 5_400_000,
    dryRun: false,
    maxTerminations: 20,
    region: ['us-east-1', 'eu-west-1'],
    account: ['012345678901'],
  };
  const utf16 = (text) => Buffer.from(text, 'utf16le');

  const SAME = {
    'as it should be': CLEAN,
    'with a BOM': `\uFEFF${CLEAN}`,
    'with CRLF': CLEAN.replaceAll('\n', '\r\n'),
    'with CR': CLEAN.replaceAll('\n', '\r'),
    'as UTF-16LE': utf16(`\uFEFF${CLEAN}`),
    'as UTF-16BE': utf16(`\uFEFF${CLEAN}`).swap16(),
    'with tabs after the colons': CLEAN.replaceAll(': ', ':\t'),
    'with no-break spaces': CLEAN.replaceAll(': ', ':\u00A0'),
    'with quoted booleans and numbers': CLEAN.replace('false', '" No "').replace('20', "'20'"),
    'with standard tags': CLEAN.replace('false', '!!bool false'),
    'with empty keys': `${CLEAN}ignore:\nroleArn: ~\nfinalizer: null\nretention: ""\n`,
    'with a list as one string': CLEAN.replace('[us-east-1, eu-west-1]', 'us-east-1, eu-west-1,'),
    'with an account ID as a number with a leading zero': CLEAN.replace('["012345678901"]', '012345678901'),
    'with a space in a duration': CLEAN.replace('1h30m', '1h 30m'),
    'with capitals in a duration': CLEAN.replace('1h30m', '1H30M'),
    'with document markers and comments': `# ours\n---\n${CLEAN}---\n`,
    'as JSON indented with tabs': JSON.stringify(
      {
        gracePeriod: '90m',
        dryRun: false,
        maxTerminations: 20,
        region: EXPECTED.region,
        account: EXPECTED.account,
        roleArn: null,
      },
      null,
      '\t',
    ),
  };
  for (const [how, content] of Object.entries(SAME))
    it(`is read ${how}`, () => assert.deepEqual(fromFile(content), EXPECTED));

  it('gives the defaults, a dry run, when it is empty', () => {
    for (const content of ['', '# nothing\n', '{}', 'dryRun:\n'])
      assert.deepEqual(fromFile(content), { ...DEFAULTS, dryRun: true });
  });

  const bomb = [
    'region: &a [x, x, x, x, x, x, x, x, x]',
    ...['ignore', 'account', 'resources', 'peerKubeconfig'].map(
      (key, n) => `${key}: &${'bcde'[n]} [${Array(9).fill(`*${'abcd'[n]}`)}]`,
    ),
  ];
  const REFUSED = [
    ['gracePeriod: 30', /gracePeriod in .* no unit. Write 30s, 30m/],
    [utf16(CLEAN), /Save it as UTF-8/],
    ['gracePeriod: -5m', /gracePeriod .* such as 90s/],
    ['retention: 3M', /retention .* no unit for months/],
    ['gracePeriod: [1h, 2h]', /gracePeriod .* not a list/],
    ['timeout: 0', /timeout .* more than 0/],
    ['dryRun: off', /dryRun .* true or false/],
    ['dryRun: true\nregion: us-east-1\ndryRun: false', /dryRun twice, on lines 1 and 3/],
    ['gracePeroid: 1h', /line 1: unknown setting "gracePeroid" Did you mean gracePeriod\?/],
    ['dry-run: false', /Did you mean dryRun\?/],
    ['account: 12345678901', /account .* 12 digits, leading zeros included/],
    ['maxTerminations: 1,000', /maxTerminations .* plain digits/],
    ['resources: [instances, volumes]', /resources .* never deleted/],
    ['resources: launch-template', /Did you mean launch-templates\?/],
    ['region:\n\t- us-east-1', /line 2 .* Tabs are not allowed/],
    ['ignore: *-prod', /quotes/],
    ['```yaml\ndryRun: true\n```', /line 1 \(```yaml\)/],
    ['ignore: “ci-*”', /ignore .* quote/],
    ['ignore: a b', /ignore .* commas/],
    ['ignore:\n  -data-*', /ignore .* a space after the dash/],
    ['ignore: "[data-*,ci-*]"', /ignore .* brackets/],
    ['ignore: "[data-*]"', /ignore .* brackets/],
    ['ignore: ^data-.*', /ignore .* not a regular expression/],
    ['ignore: data-.*', /ignore .* not a regular expression/],
    ['ignore: ${IGNORE}', /ignore .* not filled in/],
    ['ignore: "{data-*}"', /ignore .* \{a,b\}/],
    ['ignore: data–*', /ignore .* Type it again/],
    ['ignore: data-*\u200B', /ignore .* invisible/],
    ['ignore: "!ci-*"', /ignore .* cannot be negated/],
    ['ignore: !ci-*', /line 1 \(ignore: !ci-\*\).* in quotes/],
    ['ignore: {a: b}', /ignore in .* is nested/],
    ['autoAdopt: true', /autoAdopt .* KEY=VALUE/],
    ['roleArn: arn:aws:iam::{acount}:role/x', /roleArn .* arn:aws:iam::\{account\}/],
    ['dryRun:false', /space after the colon/],
    ['dryRun: true\n---\ndryRun: false', /several YAML documents/],
    [bomb.join('\n'), /aliases/],
    [`# ${'x'.repeat(1024 * 1024)}`, /larger than 1 MiB/],
    ['['.repeat(1_000_000), /nested more than 32 deep/],
    [`ignore:\n${'- '.repeat(400_000)}`, /nested more than 32 deep/],
    [`ignore: [${Array.from({ length: 50_000 }, (_, n) => `&a${n} x`)}]`, /more than 1000 anchors/],
    [`ignore: [${','.repeat(1_000_000)}]`, /more than 50000 keys, values/],
    [`ignore: ${Array.from({ length: 10_001 }, (_, n) => `c${n}`)}`, /ignore .* at most 10000 items/],
    ['\n'.repeat(1_000_000), /more than 50000 keys, values/],
    [`ignore: "${'\\q'.repeat(500_000)}"`, /more than 50000 keys, values/],
    [`ignore: x${'{'.repeat(1_000_000)}`, /ignore .* at most 4096 characters/],
    [`roleArn: ${':role/'.repeat(100_000)}`, /roleArn .* at most 4096 characters/],
    ['enforce: "*a*a*a*a*a*a*b"', /enforce .* at most 6 of/],
    [`enforce: x${'{a,a}'.repeat(7)}`, /enforce .* at most 6 of/],
    [Buffer.from([0x69, 0x3a, 0x20, 0xe9, 0x0a]), /Save it as UTF-8/],
  ];
  for (const [content, expected] of REFUSED) {
    it(`refuses ${JSON.stringify(String(content).slice(0, 40))} with its cause and cure`, () =>
      assert.match(
        refusalOf(() => fromFile(content)),
        expected,
      ));
  }

  it('takes every kind of glob', () => {
    const globs = ['*', 'ci-?-[0-9]*', '[ab]-*', 'clusters/*', '*.k8s.local', 'My_Cluster', '{a,b}-{c,d}'];
    assert.deepEqual(fromFile(JSON.stringify({ ignore: globs })).ignore, globs);
  });

  it('takes a list of 10,000 items, and a choice of many globs', () => {
    const globs = Array.from({ length: 10_000 }, (_, n) => `team${n}-*`);
    assert.deepEqual(fromFile(`ignore:\n${globs.map((glob) => `  - ${glob} # why\n`).join('')}`).ignore, globs);
    const choice = `*-{${globs.slice(0, 50)}}`;
    assert.deepEqual(fromFile(`ignore: "${choice}"`).ignore, [choice]);
  });

  it('keeps a glob with braces whole, and always has instances among the kinds', () => {
    const { ignore, resources } = fromFile('ignore: "prod-{a,b}-*, ci-*"\nresources: Launch-Templates');
    assert.deepEqual(
      [ignore, resources],
      [
        ['prod-{a,b}-*', 'ci-*'],
        ['instances', 'launch-templates'],
      ],
    );
  });
});

describe('the sources of settings', () => {
  it('lets a flag beat its variable, and that the file, and says which won', () => {
    const { settings, sources } = resolveSettings([
      flagLayer({ gracePeriod: '1m', finalizer: false }),
      fromVariables({
        KARPENTER_REAPER_GRACE_PERIOD: '2m',
        KARPENTER_REAPER_RETENTION: '2d',
        KARPENTER_REAPER_TIMEOUT: '',
      }),
      parseSettings('gracePeriod: 3m\nretention: 3d\ntimeout: 3m\nfinalizer: yes', 'the file'),
    ]);
    assert.deepEqual(
      [settings.gracePeriod, settings.retention, settings.timeout, settings.finalizer],
      [60_000, 172_800_000, 180_000, false],
    );
    assert.deepEqual(
      [sources.gracePeriod, sources.retention, sources.timeout, sources.dryRun],
      ['--grace-period', 'KARPENTER_REAPER_RETENTION', 'timeout in the file', 'default'],
    );
  });

  it('refuses a mistyped variable, but not those that Kubernetes sets for a Service', () => {
    assert.match(
      refusalOf(() => fromVariables({ KARPENTER_REAPER_DRYRUN: 'false' })),
      /Did you mean KARPENTER_REAPER_DRY_RUN/,
    );
    const links = {
      KARPENTER_REAPER_PORT: 'x',
      KARPENTER_REAPER_SERVICE_HOST: 'x',
      KARPENTER_REAPER_PORT_8080_TCP_ADDR: 'x',
    };
    assert.deepEqual(variableLayer(links, assert.fail).values, {});
  });

  it('refuses a variable that shares a word with a setting, and only warns of any other', () => {
    const MEANT = {
      CONFIG_FILE: 'CONFIG',
      IGNORE_CLUSTERS: 'IGNORE',
      PEERS: 'PEER_KUBECONFIG',
      GRACE_PERIOD_SECONDS: 'GRACE_PERIOD',
    };
    for (const [given, meant] of Object.entries(MEANT)) {
      const refusal = refusalOf(() => fromVariables({ [`KARPENTER_REAPER_${given}`]: 'x' }));
      assert.ok(refusal.endsWith(`Did you mean KARPENTER_REAPER_${meant}?`), refusal);
    }
    const strangers = [];
    variableLayer({ KARPENTER_REAPER_IMAGE: 'x' }, (name) => strangers.push(name));
    assert.deepEqual(strangers, ['KARPENTER_REAPER_IMAGE']);
  });

  it("lets no empty flag or variable wipe out the file's list", () => {
    assert.match(
      refusalOf(() => flagLayer({ peerKubeconfig: [''] })),
      /--peer-kubeconfig is empty/,
    );
    assert.match(
      refusalOf(() => fromVariables({ KARPENTER_REAPER_IGNORE: ',' })),
      /KARPENTER_REAPER_IGNORE is empty/,
    );
    const layers = [fromVariables({ KARPENTER_REAPER_IGNORE: '' }), parseSettings('ignore: ci-*', 'the file')];
    assert.deepEqual(resolveSettings(layers).settings.ignore, ['ci-*']);
  });

  it("takes the installed file's settings, but never its dryRun", async () => {
    const scene = new Scene();
    scene.cluster.saveConfigMap('ns', 'karpenter-reaper', { data: { 'config.yaml': 'dryRun: false\nignore: ci-*' } });
    const { settings } = resolveSettings([
      await readInstalledSettings(scene.ports().kube(new AbortController().signal), 'ns'),
    ]);
    assert.deepEqual([settings.dryRun, settings.ignore], [true, ['ci-*']]);
  });

  it('adds to the installed ignore, whatever else is given', async () => {
    const data = { 'config.yaml': 'ignore: data-*\nregion: us-east-1' };
    const installed = await readInstalledSettings({ configMap: () => ({ data }) }, 'ns');
    const over = (text) => resolveSettings([parseSettings(text, 'the file'), installed]).settings;
    assert.deepEqual(over('ignore: mine').ignore, ['data-*', 'mine']);
    assert.deepEqual(over('ignore: []').ignore, ['data-*']);
    assert.deepEqual(over('region: eu-west-1').region, ['eu-west-1']);
  });

  for (const [file, flags, expected] of [
    ['', {}, []],
    ['ignore: a,b\ngracePeriod: 1h', { ignore: ['b', 'a'], gracePeriod: '60m', output: 'json', context: 'x' }, []],
    ['dryRun: false', {}, ['dryRun']],
    ['dryRun: maybe', {}, ['dryRun']],
    ['ignore: a', { ignore: ['a', 'b'], gracePeriod: '0', autoAdopt: 'ci' }, ['gracePeriod', 'autoAdopt', 'ignore']],
  ]) {
    it(`finds that ${JSON.stringify(flags)} differs from the installed ${JSON.stringify(file)} in [${expected}]`, async () => {
      const installed = await readInstalledSettings({ configMap: () => ({ data: { 'config.yaml': file } }) }, 'ns');
      assert.deepEqual(differences(resolveSettings([flagLayer(flags), installed]).settings, installed), expected);
    });
  }
});

describe('durations', () => {
  it("are Go's, plus days", () => {
    assert.deepEqual(
      ['0', '90s', '1.5h', '2d', '1m30s500ms', '1500us'].map(parseDuration),
      [0, 90_000, 5_400_000, 172_800_000, 90_500, 2],
    );
    for (const bad of ['', '5', 'h', '1w', '1h30', '1 month', '1e3s', '1,5h', '999999999d'])
      assert.equal(parseDuration(bad), undefined, bad);
  });

  it('read back as they are written', () => {
    fc.assert(
      fc.property(fc.integer({ min: 0, max: 2 ** 40 }), (ms) => parseDuration(formatDuration(ms)) === ms),
      { seed: 1 },
    );
  });
});
