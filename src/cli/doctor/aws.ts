/** `doctor`'s checks of AWS, in each account and region that a pass would search. */
import pMap from 'p-map';
import type { AwsCloud } from '../../aws/cloud.ts';
import type { Check } from '../../model/check.ts';
import { Failure, attempt, isFailure } from '../../model/failure.ts';
import { KINDS } from '../../model/names.ts';
import type { Product } from '../../model/price.ts';
import { CONFIRMABLE } from '../../model/remains.ts';
import { scopeKey } from '../../model/scope.ts';
import { HOUR, toTime } from '../../model/values.ts';
import { plural } from '../../model/words.ts';
import { SIDE_BY_SIDE, type Pass } from '../../pass/context.ts';
import type { Ledger } from '../../pass/store/ledger.ts';
import { asSilentRegion, placesToSearch, type Destination } from '../../pass/read/places.ts';
import { needsNoPlace } from '../../plan/search.ts';
import { asWarning, checkOf, someOf } from './check.ts';
import { NO_SUCH_CLUSTER, checkKind, type Site } from './kinds.ts';
import { checkLiveTags } from './required-tag.ts';
import { clustersOf } from '../../model/snapshot.ts';

type View = Pick<Ledger, 'fleet' | 'records'>;

const PRICE_SAMPLES: Record<string, Product> = {
  'read list prices': { sort: 'volume', type: 'gp3' },
  'read Spot prices': { sort: 'spot', type: 'm5.xlarge' },
};

/** Never a failure: without prices a pass does all the same, and leaves costs out. */
const checkPrices = ({ cloud, check }: Site, now: number): Promise<Check>[] =>
  Object.entries(PRICE_SAMPLES).map(async ([name, product]) => {
    const answer = await attempt(cloud.prices([product], toTime(now)));
    if (!(answer instanceof Failure)) return check(name, answer);
    const cure = [answer.cure, 'Until then costs are left out; --no-prices stops asking.'].filter(Boolean).join(' ');
    return { ...asWarning(check(name, answer)), cure };
  });

async function checkRemains({ cloud, check }: Site): Promise<Check> {
  const name = 'list what a cluster left';
  const answers = await Promise.all(CONFIRMABLE.map((type) => attempt(cloud.existing(type, [NO_SUCH_CLUSTER], []))));
  const [first, ...others] = answers.filter((answer) => answer instanceof Failure);
  if (!first) return check(name, undefined);
  const detail = first.message + (others.length > 0 ? ` (and ${plural(others.length, 'more read')})` : '');
  return { ...check(name, first), detail };
}

/** `polling` are the live clusters that have a Karpenter. If none of those shows, nor would one that has moved away. */
async function checkTrail({ area, cloud, check }: Site, polling: string[], now: number): Promise<Check[]> {
  const trail = await attempt(cloud.tryTrail(toTime(now - HOUR)));
  const read = check('read CloudTrail', trail);
  if (trail instanceof Failure || polling.length === 0) return [read];
  const name = "see a live cluster's Karpenter in CloudTrail";
  if (trail.polls.some(({ infraID }) => polling.includes(infraID))) return [read, check(name, undefined)];
  const detail = `its newest events have no poll for ${someOf(polling)}, so a pass may take a running cluster for dead`;
  const cure =
    'Check that their Karpenters have run for 15 minutes. If so, opt each cluster out before you migrate it, and please report this.';
  return [read, { area, name, status: 'warn', detail, cure }];
}

async function checkPlace(pass: Pass, place: Destination, { fleet, records }: View): Promise<Check[]> {
  const { scope, blocked, live, recorded, isGuess } = place;
  const { settings } = pass;
  const area = `AWS ${scopeKey(scope)}`;
  const isInUse = live.size > 0 || [...recorded].some((infraID) => !needsNoPlace({ infraID, scope }, records));
  const check = (name: string, result: unknown): Check =>
    isFailure(result, 'barred') && isGuess ? asWarning(checkOf(area, name, result)) : checkOf(area, name, result);
  const unreached = live.size > 0 ? `${plural(live.size, 'live cluster')} (${someOf([...live])})` : 'it';
  // Nothing can have been launched in a region that cannot exist.
  if (blocked?.code === 'bad-region') return [asWarning(check('region', blocked))];
  if (blocked) return isInUse || blocked.code === 'no-role' ? [check(`cannot reach ${unreached}`, blocked)] : [];

  const cloud = (pass.cloud as AwsCloud).in(scope, pass.stop);
  const [hints, ec2] = await Promise.all([
    attempt(cloud.taggedClusters()),
    attempt(cloud.find('instances', [NO_SUCH_CLUSTER])),
  ]);
  // Every other check would only say the same. IAM's denials differ for each call, so those are all listed.
  const silent = asSilentRegion(place, hints);
  if (silent) return [asWarning(check('cannot reach it', silent))];
  if (ec2 instanceof Failure && hints instanceof Failure && ec2.kind !== 'denied')
    return [check(`cannot reach ${unreached}`, ec2)];

  const tagged = hints instanceof Failure ? [] : hints;
  const site = { area, cloud, settings, check, live: [...live], recorded: [...recorded], tagged };
  const now = pass.clock.now();
  const hasKarpenter = (infraID: string): boolean => clustersOf(fleet, infraID).some(({ autoNode }) => autoNode);
  const tryRead = async (name: string, read: Promise<unknown>): Promise<Check> => check(name, await attempt(read));
  const checks = await Promise.all([
    ...(settings.eksCheck ? [tryRead('read EKS clusters', cloud.eksClusters())] : []),
    ...(settings.cloudtrail ? [checkTrail(site, site.live.filter(hasKarpenter), now)] : []),
    ...KINDS.map((kind) => checkKind(site, kind)),
    checkLiveTags(site, scope.region, site.live.filter(hasKarpenter)),
    checkRemains(site),
    ...(settings.prices ? checkPrices(site, now) : []),
  ]);
  return [check('read tag keys', hints), ...checks.flat()];
}

export async function checkAws(pass: Pass, view: View): Promise<Check[]> {
  const places = await placesToSearch(pass, view, pass.stop);
  // Finding the places asks who we are, and with --region all, each account for its regions.
  const failed = pass.errors.map(({ account, message: detail, cure }): Check => {
    const name = account ? `list the regions of ${account}` : 'credentials';
    return { area: 'AWS', name, status: 'fail', detail, cure };
  });
  if (!pass.caller) return failed;
  const mistyped = pass.warnings
    .filter(({ code }) => code === 'no-such-region')
    .map(({ message: detail, cure }): Check => ({
      area: 'AWS',
      name: 'regions left out',
      status: 'warn',
      detail,
      cure,
    }));

  const fine = [
    `credentials of ${pass.caller.arn}`,
    ...(pass.settings.dryRun
      ? ['a dry run needs no right to delete (--no-dry-run checks those, and deletes nothing)']
      : []),
  ];
  const checks = await pMap(places, (place) => checkPlace(pass, place, view), SIDE_BY_SIDE);
  return [...fine.map((name) => checkOf('AWS', name, undefined)), ...failed, ...mistyped, ...checks.flat()];
}
