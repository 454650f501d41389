import assert from 'node:assert/strict';
import { parseSettings } from '../../src/cli/settings/file.ts';
import { globMistake } from '../../src/cli/settings/glob.ts';
import { parseDuration } from '../../src/model/values.ts';
import { render, template } from './support/render.ts';
import { read } from './support/rules.ts';

const ROLE = 'arn:aws:iam::123456789012:role/reaper';

describe("the chart's values", () => {
  const refused = [
    ['dryrun: false', /dryrun/],
    ['dryRun: "false"', /dryRun/],
    ['dryRun: null', /dryRun/],
    ['mode: Deployment', /mode/],
    ['schedule: 5m', /schedule/],
    ['schedule: 0 */5 * * * *', /five fields/],
    ['schedule: CRON_TZ=Europe/Paris */5 * * * *', /Set cronJob.timeZone/],
    ['schedule: TZ=UTC @hourly', /Set cronJob.timeZone/],
    ['{ mode: deployment, schedule: CRON_TZ=UTC * * * * }', /schedule/],
    ['image: { tag: 0.2.0+site.1 }', /tag/],
    ['image: { repository: "example.com/reaper:1" }', /repository/],
    ['image: { tag: 1.10 }', /tag/],
    ['aws: { roleARN: x }', /roleARN/],
    ['aws: { roleArn: reaper }', /roleArn/],
    ['resources: { limit: { memory: 1Gi } }', /limit/],
    ['peers: [{ secret: west }]', /secret/],
    ['networkPolicy: { egress: [] }', /egress/],
    ['serviceAccount: { name: karpenter-reaper-exporter }', /serviceAccount/],
    ['settings: { gracePeroid: 1h }', /gracePeroid/],
    ['settings: { dryRun: false }', /dryRun/],
    ['settings: { massDisappearance: 5 }', /--set-string settings.massDisappearance=[^]*leakLimit/],
    ['settings: { gracePeriod: 30 }', /gracePeriod/],
    ['settings: { gracePeriod: 1 week }', /gracePeriod/],
    ['settings: { timeout: 0s }', /timeout/],
    ['settings: { finalizer: "false" }', /finalizer/],
    ['settings: { resources: [volumes] }', /resources/],
    ['settings: { region: [us-east-1a] }', /region/],
    ['settings: { maxTerminations: -1 }', /maxTerminations/],
    ['settings: { externalId: 12345678901234567890 }', /externalId/],
    ['settings: { timeout: 30d }', /at most 20d/],
    ['settings: { autoAdopt: "false" }', /autoAdopt is a tag/],
    ['settings: { ignore: a b }', /settings.ignore cannot have "a b"/],
    ['settings: { ignore: [ci-*, -data-*] }', /settings.ignore cannot have "-data-\*"/],
    ['settings: { enforce: [team-a/* team-b/*] }', /settings.enforce cannot have/],
    // A variable that came out empty must not mean every cluster.
    ['settings: { enforce: [""] }', /enforce/],
    ['settings: { enforce: [012345678901] }', /enforce/],
    ['settings: { react: true }', /needs mode: deployment/],
    ['extraEnv: [{ name: KARPENTER_REAPER_UNSTICK, value: "true" }]', /Set settings.unstick instead/],
    ['schedule: "@every 5"', /schedule/],
    ['prometheusRule: { alertLabels: { severity: page } }', /cannot set severity/],
    ['aws: null', /missing property 'aws'|aws is required/],
    // YAML reads the first as octal, and drops the zero of the second.
    ['settings: { account: [012345670123] }', /account/],
    ['settings: { account: 012345678901 }', /account/],
    ['prometheusRule: { disabled: [KarpenterReaperHeld] }', /no alert KarpenterReaperHeld.*KarpenterReaperClusterHeld/],
    [`aws: { roleArn: "${ROLE}", existingSecret: keys }`, /only one of/],
    [
      `{ aws: { existingSecret: keys }, serviceAccount: { annotations: { eks.amazonaws.com/role-arn: x } } }`,
      /only one/,
    ],
    ['aws: { credentialsFileKey: credentials }', /needs aws.existingSecret/],
    ['serviceAccount: { create: false, annotations: { a: b } }', /needs serviceAccount.create/],
    ['trustedCA: { inject: true, configMap: mine }', /only one of/],
    ['{ mode: deployment, cronJob: { timeZone: Etc/UTC } }', /timeZone/],
    ['extraEnv: [{ name: KARPENTER_REAPER_FINALIZER, value: "true" }]', /Set settings.finalizer instead/],
    ['extraEnv: [{ name: KARPENTER_REAPER_DRY_RUN, value: "false" }]', /Set dryRun instead/],
  ];
  for (const [values, message] of refused) {
    it(`refuse ${values}`, async () => {
      const { status, stderr } = await template(values);
      assert.equal(status, 1);
      assert.match(stderr, message);
    });
  }

  it('give a dry run, until dryRun is false', async () => {
    assert.deepEqual((await render()).settings, { dryRun: true, watch: true });
    assert.deepEqual((await render({ dryRun: false })).settings, { dryRun: false, watch: true });
  });

  it("take a CronJob's schedules in both modes", async () => {
    for (const schedule of ['0/5 * * * *', '@every 5m']) {
      assert.equal((await render({ schedule })).find('CronJob').spec.schedule, schedule);
      const { passPod } = await render({ schedule, mode: 'deployment' });
      assert.ok(passPod.containers[0].args.includes(`--schedule=${schedule}`));
    }
  });

  it('take a time zone before any schedule in deployment mode', async () => {
    for (const schedule of ['CRON_TZ=Europe/Paris 0 */5 * * * *', 'TZ=UTC @hourly']) {
      const { passPod } = await render({ schedule, mode: 'deployment' });
      assert.ok(passPod.containers[0].args.includes(`--schedule=${schedule}`));
    }
  });

  it('keep account IDs, big numbers and zeros as they were written', async () => {
    const rendered = await render(`
      image: { tag: 20260105 }
      settings:
        account: [123456789012, '012345678901', 100000000000]
        enforce: 123456789012
        region: all
        maxTerminations: 10000000
        leakLimit: 0
        gracePeriod: 0
        externalId: '1e3'`);
    assert.match(rendered.find('ConfigMap').data['config.yaml'], /^maxTerminations: 10000000$/m);
    assert.deepEqual(rendered.settings, {
      dryRun: true,
      watch: true,
      account: ['123456789012', '012345678901', '100000000000'],
      enforce: ['123456789012'],
      region: 'all',
      maxTerminations: 10000000,
      leakLimit: 0,
      gracePeriod: 0,
      externalId: '1e3',
    });
    assert.match(rendered.passPod.containers[0].image, /:20260105$/);
  });

  it('take globs as a list or as one string, and an empty string for a setting that is off', async () => {
    for (const ignore of [['ci-[0-9]*', '{a,b}-*'], 'ci-*, clusters/*', ''])
      assert.deepEqual((await render({ settings: { ignore, autoAdopt: '' } })).settings.ignore, ignore);
  });

  it('take an empty string for any setting, which the command then finds at its default', async () => {
    const keys = Object.keys(JSON.parse(read('chart/values.schema.json')).properties.settings.properties);
    const rendered = await render({}, ['--set', keys.map((key) => `settings.${key}=`).join()]);
    assert.deepEqual(parseSettings(rendered.find('ConfigMap').data['config.yaml'], 'chart').values, {
      dryRun: 'true',
      watch: 'true',
    });
    const others = ({ objects }) =>
      objects.filter(({ kind }) => kind.includes('Role') || kind === 'Job').map(({ rules }) => rules);
    assert.deepEqual(others(rendered), others(await render()));
  });

  it('refuse the same globs as the command', async () => {
    const globs = [
      'ci-{1..3}',
      'ci-[a',
      '{ci}-*',
      'ci-{a,b',
      '!ci-*',
      '[ci-*]',
      '^ci-.*',
      '[ab]-*',
      'a-{b,c}',
      '*.local',
    ];
    for (const glob of globs)
      assert.equal((await template({ settings: { ignore: [glob] } })).status, globMistake(glob) ? 1 : 0, glob);
  });

  it('take a duration as people type it, if the command does', async () => {
    for (const gracePeriod of ['1h 30m', '1H', '1H30M', ' 90 s ', '1M', '30 M', '1h 30', '1 hour']) {
      const expected = parseDuration(gracePeriod) === undefined ? 1 : 0;
      assert.equal((await template({ settings: { gracePeriod } })).status, expected, gracePeriod);
    }
  });

  it('have doctor check the right to watch in deployment mode alone', async () => {
    const watches = async (mode) =>
      (await render({ mode }))
        .find('Pod', 'karpenter-reaper-doctor')
        .spec.containers[0].args.some((arg) => arg.startsWith('--schedule'));
    assert.deepEqual([await watches('deployment'), await watches('cronjob')], [true, false]);
  });

  it('keep account IDs from --set', async () => {
    const accounts = async (value) => (await render({}, ['--set', `settings.account=${value}`])).settings.account;
    assert.deepEqual(await accounts('123456789012'), ['123456789012']);
    assert.deepEqual(await accounts('{123456789012,012345670123}'), ['123456789012', '012345670123']);
  });

  for (const timeout of [undefined, '45s', '1h30m', '1.5h', '2m500ms', '1d', '1H 30 m']) {
    it(`leave a pass room for a timeout of ${timeout ?? 'the default'}, and 20 s to wrap up`, async () => {
      const needed = parseDuration(timeout ?? '10m') / 1000 + 20;
      const job = (await render({ settings: { timeout } })).find('CronJob').spec.jobTemplate.spec;
      for (const seconds of [job.activeDeadlineSeconds, job.template.spec.terminationGracePeriodSeconds]) {
        assert.ok(seconds >= needed && seconds <= needed + 120, `${seconds} s for ${needed} s`);
      }
    });
  }

  it('prefer a digest to a tag', async () => {
    const digest = `sha256:${'a'.repeat(64)}`;
    const { passPod } = await render({ image: { repository: 'example.com:5000/reaper', tag: 'v1', digest } });
    assert.equal(passPod.containers[0].image, `example.com:5000/reaper@${digest}`);
  });

  it("choose the token's audience by platform, unless told", async () => {
    const audience = async (aws, flags) =>
      (await render({ aws: { roleArn: ROLE, ...aws } }, flags)).passPod.volumes.find(({ name }) => name === 'aws')
        .projected.sources[0].serviceAccountToken.audience;
    const openShift = ['--api-versions', 'security.openshift.io/v1'];
    assert.equal(await audience({}), 'sts.amazonaws.com');
    assert.equal(await audience({}, openShift), 'openshift');
    assert.equal(await audience({ audience: 'mine' }, openShift), 'mine');
  });

  it('let extraEnv replace a variable, not repeat it', async () => {
    const extraEnv = [{ name: 'AWS_REGION', value: 'eu-west-1' }];
    const { passPod } = await render({ aws: { region: 'us-east-1' }, extraEnv });
    assert.deepEqual(
      passPod.containers[0].env.filter(({ name }) => name === 'AWS_REGION'),
      extraEnv,
    );
  });
});
