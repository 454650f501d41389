/** Every command: what it is called, what its help says, and where its code is. Code is loaded only when it runs. */
import { Option } from 'commander';
import { usageError } from '../model/failure.ts';
import { collect } from './flags.ts';
import { GOALS, type Handler } from './handler.ts';
import {
  parseFor,
  parseGlobs,
  parseGrouping,
  parseID,
  parseInstanceType,
  parseSecurityGroups,
  parseTags,
  parseReason,
  parseSince,
  parseTrust,
  parseUntil,
  parseVerdicts,
} from './option-values.ts';
import { KEYS, SEARCH, type Key } from './settings/schema.ts';

export interface CommandSpec {
  usage: string;
  summary: string;
  details?: string;
  options?: Option[];
  /** The settings that its help shows. Every command accepts them all. */
  settings: Key[];
  /** If its help is long: the few options and settings that most people need, which come first. */
  common?: string[];
  examples: string[];
  load(): Promise<Handler>;
}

const CLUSTER: Key[] = ['kubeconfig', 'context', 'namespace', 'requestTimeout', 'timeout', 'output', 'logLevel'];
const DECIDE: Key[] = [
  ...SEARCH,
  'enforce',
  'unstick',
  'gracePeriod',
  'maxTerminations',
  'canary',
  'leakLimit',
  'autoAdopt',
  'autoAdoptGrace',
];
const ACT: Key[] = [
  'dryRun',
  'retention',
  'historyRetention',
  'forceAfter',
  'liftProtection',
  'finalizer',
  'finalizerTimeout',
  'watch',
  'pushgatewayUrl',
];

function onlyOnce(target: string, earlier: string | undefined): string {
  if (earlier === undefined || earlier === target) return target;
  throw usageError('--only is given twice', 'Run the command once for each cluster.');
}

const goal = (): Option =>
  new Option(
    '--for <STATE>',
    'With --wait: clean (the default), or empty, when nothing is left but volumes and the network that it was given',
  ).argParser((text) => {
    if (GOALS.some((one) => one === text)) return text;
    throw usageError(
      `--for cannot be ${JSON.stringify(text.slice(0, 80))}`,
      'Write clean or empty. --timeout says for how long.',
    );
  });

const reason = (): Option => new Option('--reason <TEXT>', 'Why; kept with who and when').argParser(parseReason);

export const COMMANDS: CommandSpec[] = [
  {
    usage: 'demo',
    summary: 'Show the reaper at work on a simulated cluster, with no credentials and no network',
    details: 'With -o json or -o html it prints the report of the dry run in the story.',
    settings: ['output'],
    examples: ['demo', 'demo -o html > report.html'],
    load: async () => (await import('./commands/demo.ts')).demoCommand,
  },
  {
    usage: 'scan',
    summary: 'Print the leak report; writes nothing, and works before anything is installed',
    options: [
      new Option('--only <TARGET>', 'Ask about this one infraID or namespace/name').argParser(onlyOnce),
      new Option('--wait', 'With --only: exit 0 once nothing is left and nothing can launch more, or 1 at --timeout'),
      goal(),
      new Option(
        '--verdict <VERDICT>',
        'List only the clusters with these verdicts; --fail-on-leaks still counts all',
      ).argParser(parseVerdicts),
    ],
    settings: [...DECIDE, ...CLUSTER, 'failOnLeaks'],
    common: ['region', 'only', 'wait', 'verdict', 'output'],
    examples: [
      'scan',
      'scan --region us-east-1,eu-west-1 -o json',
      'scan --verdict due,held -o csv',
      'scan --only prod-x7k2p --wait --timeout 45m',
      'scan --only prod-x7k2p --wait --for empty',
      'scan -o html > leaks.html',
    ],
    load: async () => (await import('./commands/scan.ts')).scanCommand,
  },
  {
    usage: 'reap',
    summary: 'Check once for leaks, and delete those that are due; a dry run unless --no-dry-run',
    details:
      'Such a check is called a pass. A dry run writes records, events and metrics, and changes nothing in AWS. If its settings differ from the installed ones, it writes nothing at all.',
    options: [
      new Option('--only <TARGET>', 'Search for, delete and report this one infraID or namespace/name').argParser(
        onlyOnce,
      ),
      new Option('--wait', 'With --only: repeat until nothing is left and nothing can launch more'),
      goal(),
    ],
    settings: [...DECIDE, ...ACT, ...CLUSTER, 'startedBy', 'failOnLeaks'],
    common: ['dryRun', 'only', 'wait', 'timeout', 'gracePeriod', 'enforce', 'output'],
    examples: ['reap', 'reap --no-dry-run', 'reap --no-dry-run --only clusters/prod --wait --timeout 45m'],
    load: async () => (await import('./commands/reap.ts')).reapCommand,
  },
  {
    usage: 'adopt [INFRA_ID...]',
    summary: 'Say that clusters are dead and yours',
    details:
      'An adoption covers one account and region, and only what was launched before it. The grace period starts again, unless the only hold was too-many-leaks or unseen.',
    options: [
      new Option('--all', 'Every unclaimed cluster'),
      new Option(
        '--match <GLOB...>',
        'The clusters whose infraID matches, if unclaimed or held only as too-many-leaks or unseen. It fails if there are none',
      ).argParser(parseGlobs),
      new Option('-y, --yes', 'Do not ask'),
      new Option('--override', 'Adopt despite signs of life, or after disown'),
      reason(),
    ],
    settings: [...SEARCH, ...CLUSTER],
    examples: ["adopt old-ci-9f3kq --reason 'CI cluster from March'", "adopt --match 'ci-*'", 'adopt --all'],
    load: async () => (await import('./commands/adopt.ts')).adoptCommand,
  },
  {
    usage: 'disown <INFRA_ID...>',
    summary: "Say that clusters have moved away and are someone else's",
    details:
      'The infraID is then foreign in every account and region, until a control plane serves it here again, or it is adopted with --override.',
    options: [reason(), new Option('-y, --yes', 'Has no effect: disown never asks').hideHelp()],
    settings: CLUSTER,
    examples: ["disown shop-m4v8d --reason 'moved to mgmt-2'"],
    load: async () => (await import('./commands/adopt.ts')).disownCommand,
  },
  {
    usage: 'suspend',
    summary: 'Stop the reaper from deleting anything, at once, until resume',
    details:
      'Passes still write records, and take our finalizer off at its timeout. It needs no AWS and no Helm, and no upgrade or sync reverts it.',
    options: [reason(), new Option('--for <DURATION>', 'Resume by itself after this long').argParser(parseFor)],
    settings: CLUSTER.filter((key) => key !== 'namespace' && key !== 'timeout'),
    examples: ["suspend --reason 'etcd restore, INC-1234'", 'suspend --for 2h'],
    load: async () => (await import('./commands/suspend.ts')).suspendCommand,
  },
  {
    usage: 'resume',
    summary: 'End a suspension',
    settings: CLUSTER.filter((key) => key !== 'namespace' && key !== 'timeout'),
    examples: ['resume'],
    load: async () => (await import('./commands/suspend.ts')).resumeCommand,
  },
  {
    usage: 'explain <TARGET>',
    summary: 'Show the evidence, timeline and blockers of an infraID, namespace/name or instance ID',
    settings: [...DECIDE, ...CLUSTER],
    examples: ['explain clusters/prod', 'explain i-0123456789abcdef0', 'explain prod-x7k2p -o json'],
    load: async () => (await import('./commands/explain.ts')).explainCommand,
  },
  {
    usage: 'history',
    summary: 'Sum up the instances that were reaped and what they cost; needs no AWS',
    details: "Dollars are AWS's list prices at the time of each termination.",
    options: [
      new Option('--since <WHEN>', 'From this date in UTC, or this long ago (default: 30d before the end)').argParser(
        parseSince,
      ),
      new Option('--until <WHEN>', 'Up to the start of this date in UTC, or this long ago (default: now)').argParser(
        parseUntil,
      ),
      new Option(
        '--by <GROUP>',
        'One line for each cluster (the default), namespace, account, cause, version or tag:KEY',
      ).argParser(parseGrouping),
      new Option('--peers', 'Add the records of each --peer-kubeconfig'),
    ],
    settings: [...CLUSTER, 'peerKubeconfig'],
    examples: [
      'history',
      'history --since 90d --by namespace',
      'history --by tag:team -o csv',
      'history --since 2026-12-01 --until 2027-01-01 --by cause --peers',
    ],
    load: async () => (await import('./commands/history.ts')).historyCommand,
  },
  {
    usage: 'serve',
    summary: 'Serve /metrics, /healthz, /readyz, / and /report.json; with --schedule, run passes too',
    details:
      'Without --schedule it needs no AWS credentials, and without --watch too it only reads the stored results. Settings are read once, at the start.',
    settings: ['listen', 'schedule', 'react', ...ACT, ...DECIDE, ...CLUSTER.filter((key) => key !== 'output')],
    common: ['listen', 'watch', 'schedule', 'react', 'dryRun'],
    examples: ['serve', "serve --listen :8080 --schedule '*/5 * * * *'"],
    load: async () => (await import('./commands/serve.ts')).serveCommand,
  },
  {
    usage: 'doctor',
    summary: 'Check CRDs, RBAC, credentials and IAM rights, and say how to mend each failure',
    details: "With --no-dry-run it checks the rights to delete too, by EC2's DryRun. It never deletes.",
    settings: ['dryRun', 'finalizer', 'unstick', 'liftProtection', 'schedule', ...SEARCH, ...CLUSTER],
    examples: ['doctor', 'doctor --no-dry-run'],
    load: async () => (await import('./commands/doctor.ts')).doctorCommand,
  },
  {
    usage: 'selftest',
    summary: 'Launch a few small instances in your AWS account, reap them, and check what happened',
    details:
      'It needs no Kubernetes, asks before it launches, and touches nothing else. It launches with your credentials, and reaps as --role-arn if that is given.',
    options: [
      new Option('--subnet <ID>', 'Where to launch; required').argParser(parseID('--subnet', 'subnet')),
      new Option('--image <AMI>', 'A Linux image that runs its user data (default: Amazon Linux 2023)').argParser(
        parseID('--image', 'ami'),
      ),
      new Option('--instance-type <TYPE>', 'What to launch (default: a small type that the zone offers)').argParser(
        parseInstanceType,
      ),
      new Option(
        '--security-group <ID>',
        "In place of the VPC's default group; needed in a shared subnet; can be repeated",
      ).argParser(parseSecurityGroups),
      new Option(
        '--tag <KEY=VALUE>',
        'A tag that your account demands of instances or disks; can be repeated',
      ).argParser(parseTags),
      new Option('-y, --yes', 'Do not ask'),
    ],
    settings: [
      'region',
      'roleArn',
      'externalId',
      'requireTag',
      'eksCheck',
      'cloudtrail',
      'prices',
      'requestTimeout',
      'timeout',
      'output',
      'logLevel',
    ],
    examples: [
      'selftest --subnet subnet-0123456789abcdef0',
      'selftest --subnet "$SUBNET" --role-arn "$ROLE_ARN" --yes -o json',
    ],
    load: async () => (await import('./commands/selftest.ts')).selftestCommand,
  },
  {
    usage: 'iam-policy',
    summary: 'Print the least IAM policy for the settings',
    details: 'With -o cloudformation it prints the role too, as a template for a stack or a StackSet.',
    options: [
      new Option(
        '--trust <ARN>',
        'With -o cloudformation: a role, user or OIDC provider that may assume the role; can be repeated',
      ).argParser(parseTrust),
    ],
    settings: [
      'dryRun',
      'resources',
      'requireTag',
      'output',
      'roleArn',
      'externalId',
      'account',
      'region',
      'eksCheck',
      'cloudtrail',
      'prices',
    ],
    examples: [
      'iam-policy',
      'iam-policy --no-dry-run --resources instances,launch-templates',
      'iam-policy --no-dry-run -o cloudformation --trust "$ROLE_ARN"',
    ],
    load: async () => (await import('./commands/iam-policy.ts')).iamPolicyCommand,
  },
  {
    usage: 'release',
    summary: 'Take our finalizer off every HostedCluster',
    details: 'Stop passes that run with --finalizer first, or the next one puts it back.',
    options: [
      new Option(
        '--stop <KIND/NAME>',
        'First stop this cronjob/NAME or deployment/NAME, and wait for its pods',
      ).argParser(collect),
    ],
    settings: CLUSTER,
    examples: ['release', 'release --stop cronjob/karpenter-reaper'],
    load: async () => (await import('./commands/release.ts')).releaseCommand,
  },
  {
    usage: 'move <NAMESPACE>',
    summary: 'Hand the records over to an installation in another namespace',
    details:
      'The records belong to one namespace, and a pass from any other is refused. The new namespace must exist, and the old installation must be gone or stopped.',
    settings: CLUSTER.filter((key) => key !== 'namespace'),
    examples: ['move platform-tools'],
    load: async () => (await import('./commands/move.ts')).moveCommand,
  },
  {
    usage: 'settings',
    summary: 'Print the settings in force, and where each came from',
    settings: KEYS,
    examples: ['settings', 'settings --config reaper.yaml -o json'],
    load: async () => (await import('./commands/settings.ts')).settingsCommand,
  },
];
