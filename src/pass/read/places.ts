/** The accounts and regions to search, and why some cannot be. */
import pMap from 'p-map';
import { unique } from '../../model/collections.ts';
import { Failure, attempt, isFailure } from '../../model/failure.ts';
import { recordName } from '../../model/record.ts';
import { ALL_REGIONS, UNNAMED, exclusionOf, isImpossible, isNamed, namedRegions, roleFor } from '../../model/scope.ts';
import type { Settings } from '../../model/settings.ts';
import { commandLine } from '../../model/shell.ts';
import {
  addRegions,
  addSearchedPlaces,
  askedAccounts,
  isSearchable,
  knownPlaces,
  searchesAllRegions,
  type Place,
  type Places,
} from '../../plan/search.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';

export interface Destination extends Place {
  /** Why no call can be made there. */
  blocked?: Failure;
}

function whyUnsearchable({ scope, live, recorded }: Place): Failure | undefined {
  const names = [...live, ...recorded];
  if (isImpossible(scope)) {
    const forget = commandLine('kubectl', 'delete', 'clusterrecord', ...names.map(recordName));
    return new Failure(
      'refused',
      `${names.join(', ')} names the region ${JSON.stringify(scope.region)}, which cannot exist`,
      {
        code: 'bad-region',
        cure: `Nothing can have been launched there. Once the HostedCluster is gone, run \`${forget}\`.`,
      },
    );
  }
  if (isNamed(scope)) return undefined;
  const lacks = [
    scope.account === UNNAMED && 'no AWS account in its role ARNs',
    scope.region === UNNAMED && 'no region in spec.platform.aws.region',
  ].filter(Boolean);
  return new Failure('denied', `a HostedCluster named ${lacks.join(' and ')}, so its instances cannot be looked for`, {
    code: scope.account === UNNAMED ? 'no-account' : 'unnamed-region',
    cure: 'Its instances show as unclaimed wherever they are found: adopt it there, or delete its ClusterRecord.',
  });
}

/** A region that does not answer, and that only `--region all` has searched, is a warning. */
export function asSilentRegion({ scope, isOfAll }: Place, failure: unknown): Failure | undefined {
  if (!isOfAll || !isFailure(failure, 'timeout', 'unavailable', 'stopped')) return undefined;
  const { kind, message, code, cure = '' } = failure;
  const leaveOut = `No cluster is known there. To leave it out, use --region ${ALL_REGIONS},${exclusionOf(scope.region)}.`;
  return new Failure(kind, message, { code, cure: `${cure} ${leaveOut}`.trim() });
}

function whyUnreachable(account: string, caller: string | Failure, settings: Settings): Failure | undefined {
  if (caller instanceof Failure) return caller;
  if (account === caller || roleFor(account, settings.roleArn)) return undefined;
  return new Failure('denied', `account ${account} cannot be reached: the credentials are for account ${caller}`, {
    code: 'no-role',
    cure: "Set --role-arn 'arn:aws:iam::{account}:role/NAME'. If the account is closed, delete its ClusterRecords.",
  });
}

/** The regions that are searched whether or not a cluster names them. */
export async function extraRegions({ cloud, settings }: Pass): Promise<string[]> {
  const named = namedRegions(settings.region);
  const fallback = named.length > 0 ? undefined : await cloud.defaultRegion();
  return fallback === undefined ? named : [fallback];
}

/** A mistyped exclusion leaves nothing out, so the region that was meant is still searched. */
function warnOfIdleExclusions(pass: Pass, enabled: string[]): void {
  const possible = enabled.map(exclusionOf);
  for (const word of pass.settings.region.filter((one) => one.startsWith('-') && !possible.includes(one))) {
    const message = `--region leaves out ${word.slice(1)}, but no account that is searched has such a region enabled`;
    const cure = `Correct its spelling, or take it out. The enabled regions are ${unique(enabled).sort().join(', ')}.`;
    pass.warn('settings', new Failure('refused', message, { code: 'no-such-region', cure }));
  }
}

async function addEnabledRegions(pass: Pass, places: Places, caller: string, signal: AbortSignal): Promise<void> {
  const named = [...places.values()].filter(({ scope }) => isSearchable(scope)).map(({ scope }) => scope.account);
  const accounts = unique([...askedAccounts(caller, pass.settings), ...named]);
  const add = async (account: string): Promise<string[] | Failure> => {
    const regions = await attempt(pass.cloud.enabledRegions(account, signal));
    if (regions instanceof Failure) pass.fail('aws', regions, { account, region: ALL_REGIONS });
    else addRegions(places, account, regions, pass.settings);
    return regions;
  };
  const lists = await pMap(
    accounts.filter((account) => !whyUnreachable(account, caller, pass.settings)),
    add,
    SIDE_BY_SIDE,
  );
  if (lists.every((list) => Array.isArray(list))) warnOfIdleExclusions(pass, lists.flat());
}

export interface Wanted {
  /** EC2 is asked about exactly these clusters, and no others are reported. */
  names?: string[];
  /** With `names`: look only where each is known to be, if that is known. */
  whereKnown?: boolean;
}

export async function placesToSearch(
  pass: Pass,
  known: Pick<Snapshot, 'fleet' | 'records'>,
  signal: AbortSignal,
  { names, whereKnown }: Wanted = {},
): Promise<Destination[]> {
  const { cloud, settings } = pass;
  const places = knownPlaces(known, names);
  const knownIn = [...places.values()].filter(
    ({ scope, live, recorded }) => scope.region !== UNNAMED && live.size + recorded.size > 0,
  );
  const isNarrow =
    whereKnown && names?.every((name) => knownIn.some(({ live, recorded }) => live.has(name) || recorded.has(name)));
  if (isNarrow && knownIn.every(({ recorded }) => recorded.size === 0))
    return knownIn.map((place) => ({ ...place, blocked: whyUnsearchable(place) }));

  const extra = await extraRegions(pass);
  const scopes = (isNarrow ? knownIn : [...places.values()]).map(({ scope }) => scope);
  const regions = unique([
    ...extra,
    ...scopes.filter((scope) => !isImpossible(scope)).map(({ region }) => region),
  ]).filter((region) => region !== UNNAMED);
  const caller =
    regions.length > 0
      ? await attempt(cloud.identity(regions, signal))
      : new Failure('credentials', 'there is no AWS region to search', {
          code: 'no-region',
          cure: "Pass --region, or set AWS_REGION or the chart's aws.region.",
        });

  if (caller instanceof Failure) pass.fail('aws', caller);
  else pass.caller = caller;
  if (!(caller instanceof Failure) && !isNarrow) {
    addSearchedPlaces(places, caller, extra, settings, (region) => cloud.partitionOf(region));
    if (searchesAllRegions(settings)) await addEnabledRegions(pass, places, caller.account, signal);
  }
  return (isNarrow ? knownIn : [...places.values()]).map((place) => ({
    ...place,
    blocked:
      whyUnsearchable(place) ??
      whyUnreachable(place.scope.account, caller instanceof Failure ? caller : caller.account, settings),
  }));
}
