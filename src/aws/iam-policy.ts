import { groupBy, unique } from '../model/collections.ts';
import { TAG, type DeletableKind } from '../model/names.ts';
import { splitTag } from '../model/required-tag.ts';
import { isInstanceKind } from '../model/resource.ts';
import type { Settings } from '../model/settings.ts';
import { ADAPTERS } from './kinds/index.ts';
import { LIFT_PROTECTION } from './kinds/instances.ts';
import { REMAINS_READS } from './remains/rights.ts';
import { TRAFFIC_READS } from './kinds/traffic.ts';

type Condition = Record<string, Record<string, string | string[]>>;

interface Statement {
  Sid: string;
  Effect: 'Allow';
  Action: string[];
  Resource: string | string[];
  Condition?: Condition;
}

const PROTECTIONS = ['disableApiTermination', 'disableApiStop'];

const onTag = (key: string): string => `aws:ResourceTag/${key}`;

/** IAM then honours the keep tags too, even one that is added after the reaper last looked. */
const NOT_KEPT = {
  [onTag(TAG.keep)]: ['false', 'no'],
  [onTag(TAG.doNotDelete)]: ['false', 'no'],
  [onTag(TAG.enabled)]: ['true', 'yes'],
};

/** The force mark may lift protection whatever the settings say. No other attribute may change, and none be turned on. */
const ONLY_LIFTING: Condition = {
  StringEqualsIgnoreCaseIfExists: {
    ...NOT_KEPT,
    ...Object.fromEntries(PROTECTIONS.map((name) => [`ec2:Attribute/${name}`, 'false'])),
  },
  StringEqualsIgnoreCase: { 'ec2:Attribute': PROTECTIONS },
};

/** A statement's conditions must all hold, so each tag that can mark a leftover needs a statement of its own. */
function deletionOf(kind: DeletableKind, { requireTag }: Settings, partition: string): Statement[] {
  const deletion = ADAPTERS[kind].iam.delete;
  if (!deletion) return [];
  const { action, arn, marks } = deletion;
  const [requiredKey, requiredValue] = splitTag(requireTag ?? '');
  return marks.flatMap(({ name, key, value }) => {
    // A required tag with the mark's own key must not replace the mark's value, so that takes another operator.
    const marked: Condition = {
      ...(key && (value ? { StringLike: { [onTag(key)]: value } } : { Null: { [onTag(key)]: 'false' } })),
      ...(requireTag && { StringEquals: { [onTag(requiredKey)]: requiredValue } }),
    };
    const allow = (Sid: string, allowed: string, condition: Condition): Statement => ({
      Sid,
      Effect: 'Allow',
      Action: [allowed],
      Resource: [`arn:${partition}:${arn}`],
      Condition: { ...marked, ...condition },
    });
    const deleting = allow(`Delete${name}`, action, { StringEqualsIgnoreCaseIfExists: NOT_KEPT });
    return isInstanceKind(kind) ? [deleting, allow(`Unprotect${name}`, LIFT_PROTECTION, ONLY_LIFTING)] : [deleting];
  });
}

/**
 * Kinds with the same mark have the same conditions, and share a statement so that the policy fits in a managed one.
 * That allows no more, since each action takes only its own type of resource.
 */
const joined = (statements: Statement[]): Statement[] =>
  [...groupBy(statements, ({ Sid }) => Sid).values()].map((alike) => ({
    ...alike[0],
    Action: alike.flatMap(({ Action }) => Action),
    Resource: alike.flatMap(({ Resource }) => Resource),
  }));

/** Every kind is read, because those that are not deleted are still reported. */
function readsFor({ eksCheck, cloudtrail, prices, region }: Settings): string[] {
  return unique([
    'tag:GetTagKeys',
    ...Object.values(ADAPTERS).flatMap(({ iam }) => iam.read),
    ...REMAINS_READS,
    ...TRAFFIC_READS,
    ...(eksCheck ? ['eks:ListClusters'] : []),
    ...(cloudtrail ? ['cloudtrail:LookupEvents'] : []),
    ...(prices ? ['pricing:GetProducts', 'ec2:DescribeSpotPriceHistory'] : []),
    ...(region.includes('all') ? ['ec2:DescribeRegions'] : []),
  ]).sort();
}

function reachOtherAccounts({ roleArn, account }: Settings): Statement[] {
  if (!roleArn) return [];
  const roleIn = (id: string): string => roleArn.replaceAll('{account}', id);
  const Resource = account.length > 0 ? unique(account.map(roleIn)) : roleIn('*');
  // EKS Pod Identity tags its sessions, and STS passes those tags on to the next role.
  return [{ Sid: 'ReachOtherAccounts', Effect: 'Allow', Action: ['sts:AssumeRole', 'sts:TagSession'], Resource }];
}

/** The least policy for these settings. */
export function iamPolicy(settings: Settings, partition: string): { Version: string; Statement: Statement[] } {
  const kinds = settings.dryRun ? [] : settings.resources;
  return {
    Version: '2012-10-17',
    Statement: [
      { Sid: 'Read', Effect: 'Allow', Action: readsFor(settings), Resource: '*' },
      ...joined(kinds.flatMap((kind) => deletionOf(kind, settings, partition))),
      ...reachOtherAccounts(settings),
    ],
  };
}
