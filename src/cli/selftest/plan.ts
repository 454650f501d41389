/** What `selftest` will launch, and where. Everything that can be found wrong for free is found here. */
import { randomBytes } from 'node:crypto';
import type { AwsCloud } from '../../aws/cloud.ts';
import { TestInstances, type Template } from '../../aws/selftest/instances.ts';
import { TestSite } from '../../aws/selftest/site.ts';
import { Failure, attempt, usageError } from '../../model/failure.ts';
import { GROUP, TAG } from '../../model/names.ts';
import type { Clock } from '../../model/ports.ts';
import { splitTag } from '../../model/required-tag.ts';
import type { Tags } from '../../model/resource.ts';
import { ALL_REGIONS, roleFor, type Scope } from '../../model/scope.ts';
import type { Settings } from '../../model/settings.ts';
import { toTime } from '../../model/values.ts';
import { karpenterTags } from '../../sandbox/region.ts';
import { chooseTemplate, type LaunchOptions } from './template.ts';

/** On every instance of a run, with the run's name as its value. */
export const SELFTEST_TAG = `${GROUP}/selftest`;

/** An instance that a pass must spare. `untagged` lacks the tag of --require-tag. */
export type Subject = 'protected' | 'live' | 'kept' | 'untagged';

/** All but `live` belong to a dead cluster. */
export type Purpose = Subject | 'dead';

/** The two identities. Without --role-arn, `reaper` is the user too. */
export interface Actors {
  user: AwsCloud;
  reaper: AwsCloud;
  clock: Clock;
  settings: Settings;
  /** Aborts on Ctrl-C. */
  signal: AbortSignal;
}

/**
 * Two instances that run together: the subject, and a `dead` one whose termination shows that the pass was at work.
 * No more run at a time, since a new account's quota may be 5 vCPUs.
 */
export interface Round {
  name: string;
  subject: Subject;
  infraIDs: { live: string; dead: string };
  launches: { purpose: Purpose; tags: Tags }[];
}

export interface TestPlan {
  name: string;
  scope: Scope;
  user: string;
  role?: string;
  template: Template;
  rounds: Round[];
  /** For one round's instances and their disks, at list prices, if those could be read. */
  dollarsPerHour?: number;
}

export const INSTANCES_A_ROUND = 2;

async function regionOf({ user, settings }: Actors): Promise<string> {
  const [region = await user.defaultRegion(), ...others] = settings.region;
  if (region && region !== ALL_REGIONS && others.length === 0) return region;
  throw usageError('selftest needs one region', "Name the subnet's with --region.");
}

/** Each round has clusters of its own, since EC2 may go on listing the last round's instances as running. */
function roundsOf(run: string, usersTags: Tags, { requireTag }: Settings): Round[] {
  const subjects: Subject[] = ['protected', 'live', 'kept'];
  if (requireTag) subjects.push('untagged');

  function tagsFor(purpose: Purpose, infraID: string): Tags {
    const tags = new Map(Object.entries({ Name: `${run}-${purpose}`, ...usersTags, ...karpenterTags(infraID) }));
    tags.set(SELFTEST_TAG, run);
    if (purpose === 'kept') tags.set(TAG.keep, 'true');
    if (requireTag) {
      const [key, value] = splitTag(requireTag);
      if (purpose === 'untagged') tags.delete(key);
      else tags.set(key, value);
    }
    return Object.fromEntries(tags);
  }

  return subjects.map((subject, index) => {
    const name = `${run}-${index + 1}`;
    const infraIDs = { live: `${name}-live`, dead: `${name}-dead` };
    const launches = [subject, 'dead' as const].map((purpose) => ({
      purpose,
      tags: tagsFor(purpose, purpose === 'live' ? infraIDs.live : infraIDs.dead),
    }));
    return { name, subject, infraIDs, launches };
  });
}

async function priceOfOne(
  { reaper, clock, signal }: Actors,
  scope: Scope,
  { image, instanceType }: Template,
): Promise<number | undefined> {
  const products = [
    { sort: 'on-demand', type: instanceType },
    { sort: 'volume', type: 'gp3' },
  ] as const;
  const prices = await attempt(reaper.in(scope, signal).prices([...products], toTime(clock.now())));
  const [instance, gibibyte] = prices instanceof Failure ? [] : prices;
  return instance && gibibyte ? instance + gibibyte * image.gibibytes : undefined;
}

export async function planTest(actors: Actors, options: LaunchOptions): Promise<TestPlan> {
  const { user, reaper, settings, signal } = actors;
  const region = await regionOf(actors);
  const { account, arn } = await user.identity([region], signal);
  const scope = { account, region };
  const role = roleFor(account, settings.roleArn);
  if (settings.roleArn && !role) {
    throw usageError(
      `${settings.roleArn} is not in account ${account}, where your credentials would launch the instances`,
      "Use credentials of the role's account, or name the reaper's role in yours.",
    );
  }

  const api = user.api(scope, signal);
  const template = await chooseTemplate(new TestSite(api), scope, options);
  const name = `reaper-selftest-${randomBytes(6).toString('hex')}`;
  const rounds = roundsOf(name, options.tag ?? {}, settings);
  // A policy may object to the tags of only one of them.
  for (const { tags } of rounds.flatMap(({ launches }) => launches))
    await new TestInstances(api).rehearseLaunch(template, tags);

  // A role that cannot be assumed, or cannot read, would fail every check.
  await reaper.identity([region], signal);
  await reaper.in(scope, signal).find('instances', [name]);

  const each = settings.prices ? await priceOfOne(actors, scope, template) : undefined;
  return { name, scope, user: arn, role, template, rounds, dollarsPerHour: each && each * INSTANCES_A_ROUND };
}
