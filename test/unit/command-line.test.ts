import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { COMMANDS } from '../../src/cli/catalogue.ts';
import { COMMAND, command, scratchFile } from '../support/command.ts';

const widest = (output) => Math.max(...output.split('\n').map((line) => line.length));

describe('the built command', () => {
  it('plays the demo in two screens, without colour in a pipe and without a word on stderr', () => {
    const { status, stdout, stderr } = command(['demo'], { FORCE_COLOR: '', CI: 'true', COLUMNS: '80' });
    assert.deepEqual([status, stderr], [0, '']);
    assert.ok(stdout.split('\n').length <= 66 && widest(stdout) <= 80 && !stdout.includes('\x1b'));
    assert.match(
      stdout,
      /Would delete 1 instance[^]*Failed to delete 1 instance[^]*\(forced\)[^]*Took Karpenter's finalizer off/,
    );
    assert.match(
      stdout,
      /held +shop-m4v8d +paused\nclean +prod-x7k2p .* is gone\.\nclean +test-q9r8s .*\nunclaimed +ci-9f3kq\nlive +web-a1b2c /,
    );
  });

  it('exits 3 for leaks only with --fail-on-leaks', () => {
    assert.deepEqual(
      [[], ['--fail-on-leaks']].map((flags) => command(['demo', '-o', 'json', ...flags]).status),
      [0, 3],
    );
  });

  it('prints its version', () => {
    assert.equal(command(['--version']).stdout, `${JSON.parse(readFileSync('package.json', 'utf8')).version}\n`);
  });

  for (const name of ['', ...COMMANDS.map(({ usage }) => usage.split(' ')[0])]) {
    it(`has help with examples for "${name}"`, () => {
      const { status, stdout } = command([name, '--help'].filter(Boolean));
      assert.deepEqual([status, widest(stdout) <= 100], [0, true]);
      assert.match(stdout, new RegExp(`Examples:\n {2}karpenter-reaper ${name}`));
    });
  }

  for (const [args, expected] of [
    [['sacn'], /unknown command 'sacn'\nDid you mean scan\?/],
    [['reap', '--no-dryrun'], /Did you mean --no-dry-run\?/],
    [['reap', '--dry-run', 'false'], /too many arguments/],
    [['reap', '--dry-run=maybe'], /--dry-run cannot be "maybe"/],
    [['reap', '--dryrun'], /Did you mean --dry-run\?/],
    [['reap', '--dry-run', '--no-dry-run'], /both given/],
    [['reap', '--ignore', '--dry-run'], /--ignore has no value: --dry-run follows it/],
    [['reap', '--only', '--wait'], /--only has no value/],
    [['adopt', 'old', '--reason', '-y'], /--reason has no value/],
    [['reap', '--ignore', ''], /--ignore is empty/],
    [['reap', '--only', 'a', '--only', 'b'], /--only is given twice/],
    [['reap', '--wait'], /--wait needs --only/],
    [['reap', '--no-dry-run', '--only', ''], /--only is empty/],
    [['adopt'], /one of: infraIDs, --match or --all/],
    [['doctor', '-o', 'html'], /no HTML output/],
    [['serve', '--schedule', 'hourly'], /cron expression/],
    [['scan', '--config', '/no/such/file'], /cannot be read/],
    [['scan', '--config', '/dev/zero'], /larger than 1 MiB/],
    [['scan'], /kubeconfig .*\n.*--kubeconfig/],
  ]) {
    it(`refuses \`${args.join(' ')}\` with status 2 and no stack trace`, () => {
      const { status, stdout, stderr } = command(args);
      assert.deepEqual([status, stdout], [2, '']);
      assert.match(stderr, expected);
      assert.doesNotMatch(stderr, /^\s+at /m);
    });
  }

  it('prints one JSON document even when it cannot start', () => {
    const { complete, dryRun, errors } = JSON.parse(command(['reap', '-o', 'json', '--grace-period', '5']).stdout);
    assert.deepEqual([complete, dryRun, errors[0].source], [false, true, 'settings']);
  });

  it('prints the settings in force and their sources, with flags before or after the command', () => {
    const file = scratchFile('reaper.yaml', 'retention: 36h\npushgatewayUrl: http://me:secret@127.0.0.1:1');
    const args = [
      '--region',
      'us-east-1',
      'settings',
      '--region',
      'eu-west-1,us-west-2',
      '--dry-run=No',
      '--config',
      file,
      '-o=json',
    ];
    const { settings } = JSON.parse(command(args, { KARPENTER_REAPER_FINALIZER: 'Yes' }).stdout);
    assert.deepEqual(
      [settings.region, settings.dryRun, settings.finalizer, settings.retention, settings.pushgatewayUrl.value],
      [
        { value: ['us-east-1', 'eu-west-1', 'us-west-2'], source: '--region' },
        { value: false, source: '--no-dry-run' },
        { value: true, source: 'KARPENTER_REAPER_FINALIZER' },
        { value: '1d12h', source: file },
        'http://127.0.0.1:1',
      ],
    );
  });

  it('prints a read-only policy for a dry run, and tag conditions on every right to delete', () => {
    const statements = (...flags) => JSON.parse(command(['iam-policy', ...flags]).stdout).Statement;
    assert.ok(
      statements()
        .flatMap(({ Action }) => Action)
        .every((action) => /:(Describe|List|Get|Lookup)/.test(action)),
    );
    const [, ...writes] = statements('--no-dry-run', '--resources', 'load-balancers', '--region', 'us-gov-west-1');
    assert.deepEqual(
      writes.map(({ Action, Resource, Condition }) => [
        ...Action,
        ...new Set(Resource.map((arn) => arn.split(':')[1])),
        ...Object.keys(Condition.Null),
      ]),
      [
        ['ec2:TerminateInstances', 'aws-us-gov', 'aws:ResourceTag/karpenter.sh/nodepool'],
        ['ec2:ModifyInstanceAttribute', 'aws-us-gov', 'aws:ResourceTag/karpenter.sh/nodepool'],
        ['elasticloadbalancing:DeleteLoadBalancer', 'aws-us-gov', 'aws:ResourceTag/kubernetes.io/service-name'],
        ['elasticloadbalancing:DeleteLoadBalancer', 'aws-us-gov', 'aws:ResourceTag/elbv2.k8s.aws/cluster'],
      ],
    );
  });

  it("prints the policy for the partition of the AWS profile's region", () => {
    const AWS_CONFIG_FILE = scratchFile('aws-config', '[default]\nregion = cn-north-1\n');
    const { stdout } = command(['iam-policy', '--no-dry-run'], { AWS_CONFIG_FILE });
    assert.match(stdout, /"arn:aws-cn:ec2:/);
  });

  it('takes a value that starts with a dash after =, and a --dry-run that comes last', () => {
    const args = ['settings', '--external-id=--x', '--no-dry-run', '--dry-run', '-o', 'json'];
    const { settings } = JSON.parse(command(args).stdout);
    assert.deepEqual([settings.externalId.value, settings.dryRun.value], ['--x', true]);
  });

  it('says so when its output cannot be written', async () => {
    const readOnly = openSync(scratchFile('report.html', ''), 'r');
    const child = spawn(process.execPath, [COMMAND, 'demo', '-o', 'html'], { stdio: ['ignore', readOnly, 'pipe'] });
    const [stderr, [status]] = await Promise.all([text(child.stderr), once(child, 'exit')]);
    assert.match(stderr, /^karpenter-reaper: the output could not be written: .*\n$/);
    assert.equal(status, 1);
  });

  it('does not crash on a closed pipe', async () => {
    const child = spawn(process.execPath, [COMMAND, 'demo']);
    child.stdout.destroy();
    assert.deepEqual(await Promise.all([text(child.stderr), once(child, 'exit')]), ['', [0, null]]);
  });
});
