/** The one definition of every setting. Flags, variables, the file, the help and the reference all come from it. */
import * as z from 'zod';
import { DELETABLE_KINDS, KARPENTER_KINDS, PROGRAM, type DeletableKind } from '../../model/names.ts';
import { ALL_REGIONS, accountOfARN, exclusionOf } from '../../model/scope.ts';
import { DAY, parseBoolean, parseDuration, splitList } from '../../model/values.ts';
import { globMistake } from './glob.ts';
import { didYouMean } from './suggest.ts';

/** Every source gives text, or a list of texts. */
export type Raw = string | string[];

export interface Definition<T = unknown> {
  shape: 'value' | 'list' | 'boolean';
  placeholder?: string;
  schema: z.ZodType<T>;
  default?: string;
  help: string;
  /** For the `--no-` flag of a boolean that is on by default. */
  helpWhenOff?: string;
}

type Type<T> = Pick<Definition<T>, 'shape' | 'placeholder' | 'schema'>;

const LONGEST_VALUE = 4096;
const LONGEST_LIST = 10_000;

/** A text that `parse` turns into a value. `cure` says what would have been right. */
const text = <T>(
  parse: (text: string) => T | undefined,
  cure: string | ((text: string) => string),
): z.ZodType<T, string> =>
  z
    .string('Give one value, not a list.')
    .max(LONGEST_VALUE, `A value has at most ${LONGEST_VALUE} characters.`)
    .transform((raw, context) => {
      const parsed = parse(raw.trim());
      if (parsed !== undefined) return parsed;
      context.addIssue(typeof cure === 'string' ? cure : cure(raw.trim()));
      return z.NEVER;
    });

const value = <T>(placeholder: string, schema: z.ZodType<T, string>): Type<T> => ({
  shape: 'value',
  placeholder,
  schema,
});

const list = <T>(placeholder: string, item: z.ZodType<T, string>): Type<T[]> => ({
  shape: 'list',
  placeholder,
  schema: z.preprocess(
    (raw: Raw) => [...new Set([raw].flat().flatMap(splitList))],
    z.array(z.string()).max(LONGEST_LIST, `A list has at most ${LONGEST_LIST} items.`).pipe(z.array(item)),
  ),
});

const matching = (pattern: RegExp, cure: string): z.ZodType<string, string> =>
  text((raw) => (pattern.test(raw) ? raw : undefined), cure);
const anything = matching(/./, 'It cannot be empty.');

const oneOf = <T extends string>(words: readonly T[]): z.ZodType<T, string> =>
  text(
    (raw) => words.find((word) => word === raw.toLowerCase()),
    (raw) =>
      raw === 'volumes'
        ? 'Volumes are reported, never deleted.'
        : `${didYouMean(raw, words)}Choose from: ${words.join(', ')}.`,
  );

const boolean: Type<boolean> = { shape: 'boolean', schema: text(parseBoolean, 'Write true or false.') };

const parseCount = (raw: string): number | undefined => (/^\+?\d{1,9}(\.0+)?$/.test(raw) ? Number(raw) : undefined);

const count = value('N', text(parseCount, 'Write a whole number, 0 or more, in plain digits.'));

/** Helm reads a bare `off` as false. */
function parseLimit(raw: string): number | 'auto' | 'off' | undefined {
  if (/^auto$/i.test(raw)) return 'auto';
  return /^off$/i.test(raw) || parseBoolean(raw) === false ? 'off' : parseCount(raw);
}

const limit = value('N', text(parseLimit, 'Write auto, off, or a whole number in plain digits. 0 holds every leak.'));

function durationCure(raw: string): string {
  if (/^[\d.]+$/.test(raw)) return `It has no unit. Write ${raw}s, ${raw}m, ${raw}h or ${raw}d.`;
  return /^[\d.]+\s*M$/.test(raw)
    ? 'Write m for minutes; there is no unit for months.'
    : 'Write a duration such as 90s, 1h30m or 2d.';
}
const duration = value('DURATION', text(parseDuration, durationCure));
const deadline = value(
  'DURATION',
  text(parseDuration, durationCure).refine((ms) => ms > 0 && ms <= 20 * DAY, 'It must be more than 0 and at most 20d.'),
);

const kinds: Type<DeletableKind[]> = {
  ...list('KIND', oneOf(DELETABLE_KINDS)),
  schema: list('KIND', oneOf(DELETABLE_KINDS)).schema.transform((chosen) =>
    DELETABLE_KINDS.filter((kind) => kind === 'instances' || chosen.includes(kind)),
  ),
};

const regionWords = list(
  'REGION',
  matching(
    /^(all|-?[a-z]{2,4}(-[a-z]+)+-\d+)$/,
    'Write a region such as us-east-1, all, or all,-ap-east-1 to leave one out.',
  ),
);
const regions: Type<string[]> = {
  ...regionWords,
  schema: regionWords.schema
    .refine(
      (words) => words.includes(ALL_REGIONS) || !words.some((word) => word.startsWith('-')),
      'Only `all` takes exclusions: write all,-ap-east-1.',
    )
    .refine(
      (words) => !words.some((word) => words.includes(exclusionOf(word))),
      'A region cannot be both named and left out.',
    ),
};

const roleARN = text(
  (raw) =>
    /^[^{}/]+:role\/[^{}\s]+$/.test(raw.replaceAll('{account}', '')) &&
    accountOfARN(raw.replaceAll('{account}', '0'.repeat(12)))
      ? raw
      : undefined,
  'Write it as arn:aws:iam::{account}:role/NAME.',
);

const tagRule = text(
  (raw) => (/^[^=]/.test(raw) && parseBoolean(raw) === undefined && !/^(on|off)$/i.test(raw) ? raw : undefined),
  'Give a tag as KEY or KEY=VALUE, or leave it out to turn it off.',
);

/** The characters that every AWS service takes in a tag. That leaves out `$`, with which IAM would read a variable. */
const wholeTag = matching(
  /^(?![^=]*( =|= ))[\p{L}\p{N} _.:/+@-]{1,128}=[\p{L}\p{N} _.:/+@=-]{1,256}$/u,
  'Write one tag as KEY=VALUE, with no space around the =. They take up to 128 and 256 letters, digits, spaces and _.:/+@-.',
);

const glob = text(
  (raw) => (globMistake(raw) ? undefined : raw),
  (raw) => globMistake(raw) ?? '',
);

const address = text(
  (raw) => (/^(\[[\da-f:.]+\]|[\w.-]*):\d{1,5}$/i.test(raw) && Number(raw.split(':').at(-1)) < 65536 ? raw : undefined),
  'Write HOST:PORT, or :PORT for every address.',
);

const url = text(
  (raw) => (/^https?:\/\//.test(raw) && URL.canParse(raw) ? raw : undefined),
  'Write a URL such as http://pushgateway:9091.',
);

export const SETTINGS = {
  gracePeriod: { ...duration, default: '30m', help: 'How long normal teardown has before the reaper acts' },
  dryRun: {
    ...boolean,
    default: 'true',
    help: 'Change nothing in AWS',
    helpWhenOff: 'Delete what is due',
  },
  enforce: {
    ...list('GLOB', glob),
    default: '',
    help: 'Delete only for these infraIDs, namespace/names or account IDs; others get a dry run. Unset, it covers all',
  },
  maxTerminations: {
    ...count,
    default: '500',
    help: 'Instances to terminate in one pass: those with reap-now first, then the oldest',
  },
  canary: {
    ...duration,
    default: '10m',
    help: "Terminate a cluster's instances in three waves this far apart: one, a quarter, the rest. 0 turns it off",
  },
  leakLimit: {
    ...limit,
    default: 'auto',
    help: 'Hold the leaks if more clusters than this leak that were deleted within 24 hours: a number, off, or auto for the square root of the fleet',
  },
  resources: {
    ...kinds,
    default: KARPENTER_KINDS.join(','),
    help: 'Kinds to delete; also machines, load-balancers, target-groups, security-groups',
  },
  requireTag: {
    ...value('KEY=VALUE', wholeTag),
    help: 'Delete nothing that lacks this tag; the IAM policy demands it too',
  },
  region: {
    ...regions,
    default: '',
    help: "Regions to search on top of every cluster's own, or all that are enabled (all,-REGION leaves one out); the SDK's region if none",
  },
  account: {
    ...list('ID', matching(/^\d{12}$/, 'An account ID has 12 digits, leading zeros included.')),
    default: '',
    help: 'Accounts to search that no cluster names',
  },
  roleArn: { ...value('ARN', roleARN), help: 'The role to assume in other accounts; {account} in it is filled in' },
  externalId: {
    ...value('ID', matching(/^[\w+=,.@:/-]{2,1224}$/, 'STS takes 2 to 1,224 letters, digits and _+=,.@:/-.')),
    help: 'The external ID for that role',
  },
  autoAdopt: {
    ...value('KEY[=VALUE]', tagRule),
    help: 'Adopt unclaimed clusters whose instances all have this tag. Tags travel with a migrated or restored cluster',
  },
  autoAdoptGrace: { ...duration, default: '24h', help: 'The grace period after an automatic adoption' },
  retention: {
    ...duration,
    default: '30d',
    help: "How long a clean cluster's record is kept; longer while what it left bills",
  },
  historyRetention: {
    ...duration,
    default: '400d',
    help: 'How long a record is kept after it last terminated an instance, or its teardown leaked or stuck',
  },
  ignore: {
    ...list('GLOB', glob),
    default: '',
    help: "Clusters that are someone else's, by infraID or HostedCluster name",
  },
  peerKubeconfig: { ...list('FILE', anything), default: '', help: 'Other management clusters, which are only read' },
  eksCheck: {
    ...boolean,
    default: 'true',
    help: 'Ask EKS whether a cluster is one of its own',
    helpWhenOff: 'Do not ask EKS, where it is denied; nothing is then adopted automatically',
  },
  cloudtrail: {
    ...boolean,
    default: 'true',
    help: "Before terminating, look in CloudTrail for a Karpenter that still polls for the cluster's instances",
    helpWhenOff: 'Do not ask CloudTrail; a cluster that runs elsewhere may then show no sign of life',
  },
  prices: {
    ...boolean,
    default: 'true',
    help: "Look up what leaks cost at AWS's list prices",
    helpWhenOff: 'Ask for no prices',
  },
  unstick: {
    ...boolean,
    default: 'false',
    help: "Take Karpenter's finalizer off a deleting control plane once no instance is left",
  },
  forceAfter: {
    ...duration,
    default: '30m',
    help: 'Force an instance that is still there this long after the first attempt',
  },
  liftProtection: { ...boolean, default: 'false', help: 'Lift termination protection when escalating to force' },
  finalizer: {
    ...boolean,
    default: 'false',
    help: 'Keep a deleted HostedCluster until its instances are gone (the teardown gate)',
  },
  finalizerTimeout: { ...duration, default: '90m', help: 'The longest that the gate delays a deletion' },
  requestTimeout: { ...deadline, default: '30s', help: 'The deadline for one call, body included' },
  timeout: { ...deadline, default: '10m', help: 'The deadline for a pass. If given, also for all of --wait' },
  kubeconfig: { ...value('FILE', anything), help: "The management cluster's kubeconfig; as kubectl if not given" },
  context: { ...value('NAME', anything), help: 'The context in it' },
  namespace: {
    ...value(
      'NAME',
      matching(/^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/, 'A namespace has lower-case letters, digits and hyphens.'),
    ),
    default: PROGRAM,
    help: "Where the reaper is installed, not a HostedCluster's namespace; in a pod, the pod's own",
  },
  listen: { ...value('ADDRESS', address), default: '127.0.0.1:8080', help: 'Where serve listens' },
  schedule: { ...value('CRON', anything), help: 'Makes serve run passes too, and watch HostedClusters' },
  watch: {
    ...boolean,
    default: 'false',
    help: 'Makes serve record HostedClusters as they change, and passes rely on that. The chart sets it, and --schedule implies it',
    helpWhenOff: "Delete although the installation's watcher is down",
  },
  startedBy: {
    ...value('CRON', anything),
    help: 'The schedule on which a CronJob starts reap. After a long gap in it, nothing is deleted for one grace period',
  },
  react: {
    ...boolean,
    default: 'false',
    help: 'With --schedule: act on each cluster as soon as the watch sees it change',
  },
  pushgatewayUrl: { ...value('URL', url), help: 'Push the metrics here after each pass' },
  failOnLeaks: { ...boolean, default: 'false', help: 'Exit 3 if a cluster is waiting, due, held or unclaimed' },
  output: {
    ...value('FORMAT', oneOf(['table', 'json', 'html', 'csv', 'cloudformation'] as const)),
    default: 'table',
    help: 'table or json; html for a leak report, csv for scan and history, cloudformation for iam-policy',
  },
  logLevel: {
    ...value('LEVEL', oneOf(['debug', 'info', 'warn', 'error'] as const)),
    default: 'info',
    help: 'debug, info, warn or error; audit lines are always logged',
  },
} satisfies Record<string, Definition>;

export type Key = keyof typeof SETTINGS;

export type AllSettings = {
  [K in Key]:
    z.output<(typeof SETTINGS)[K]['schema']> | ((typeof SETTINGS)[K] extends { default: string } ? never : undefined);
};

export const KEYS = Object.keys(SETTINGS) as Key[];

/** The settings that say where to look, and for what. */
export const SEARCH: Key[] = [
  'region',
  'account',
  'roleArn',
  'externalId',
  'resources',
  'requireTag',
  'ignore',
  'peerKubeconfig',
  'eksCheck',
  'cloudtrail',
  'prices',
];

export const definitionOf = (key: Key): Definition => SETTINGS[key];

export const VARIABLE_PREFIX = 'KARPENTER_REAPER_';

export const flagOf = (key: string): string => `--${key.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;

export const negated = (flag: string): string => `--no-${flag.slice(2)}`;

export const variableOf = (key: string): string => VARIABLE_PREFIX + key.replace(/[A-Z]/g, '_$&').toUpperCase();
