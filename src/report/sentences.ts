/** What the table and the page both say about a report. */
import { groupBy, sum, unique } from '../model/collections.ts';
import { LEAK_VERDICTS, PROGRAM, type Outcome, type Phase, type Verdict } from '../model/names.ts';
import type { Counts } from '../model/record.ts';
import { typesInWords } from '../model/remains.ts';
import { isHyperShiftGroupName } from '../model/resource.ts';
import type { Clues, ClusterReport, Report, ResourceReport } from '../model/report.ts';
import { isNamed, scopeKey } from '../model/scope.ts';
import { CAUSE_WORDS } from '../model/teardown.ts';
import { roughDuration, type Time, toTheSecond } from '../model/values.ts';
import { addCounts, countKinds, countsInWords, plural, type Tally } from '../model/words.ts';

/** What needs a person soonest comes first. */
export const VERDICT_ORDER: readonly Verdict[] = [
  'due',
  'waiting',
  'held',
  'unclaimed',
  'unknown',
  'clean',
  'foreign',
  'live',
];

/** "2 due, 3 clean (kept 1 volume)". The kept resources are those of `clusters`. */
export function tallyInWords(tally: Tally, clusters: ClusterReport[]): string {
  const kept = clusters
    .filter(({ verdict }) => verdict === 'clean')
    .map(keptOf)
    .reduce(addCounts, {});
  const inWords = (verdict: Verdict): string =>
    `${tally[verdict]} ${verdict}${verdict === 'clean' && totalOf(kept) > 0 ? ` (kept ${countsInWords(kept)})` : ''}`;
  return (
    VERDICT_ORDER.filter((verdict) => tally[verdict])
      .map(inWords)
      .join(', ') || 'none'
  );
}

export const isLeaking = ({ verdict }: ClusterReport): boolean => LEAK_VERDICTS.includes(verdict);

/** Results that were stored without their resources still have the counts. */
export const keptOf = ({ kept, resources }: Pick<ClusterReport, 'kept' | 'resources'>): Counts =>
  kept ?? countKinds(resources.filter(({ action }) => action === 'kept'));

export const deletedOf = ({ deleted, resources }: ClusterReport): Counts =>
  deleted ?? countKinds(resources.filter(({ action }) => action === 'deleted'));

export const totalOf = (counts: Counts): number => sum(Object.values(counts));

/** "clean", or "clean, but kept 2 volumes": the word must never stand alone over something that bills. */
export function cleanInWords(...entries: Pick<ClusterReport, 'kept' | 'resources' | 'billing'>[]): string {
  const kept = entries.map(keptOf).reduce(addCounts, {});
  const others = entries.flatMap(({ billing }) => billing?.others ?? []);
  const buts = [
    totalOf(kept) > 0 && `kept ${countsInWords(kept)}`,
    others.length > 0 && `left ${typesInWords(others)}`,
  ].filter(Boolean);
  return buts.length > 0 ? `clean, but ${buts.join(', and ')}` : 'clean';
}

/** The pass deleted all that it had. The next one finds it clean. */
export const isAllDeleted = (cluster: ClusterReport): boolean =>
  totalOf(deletedOf(cluster)) > 0 && totalOf(cluster.leaked) === 0;

/** Every teardown leaves these, and they are free, so they would give every deleted cluster a line. */
const hasOnlyHyperShiftGroups = ({ infraID, resources }: ClusterReport): boolean =>
  resources.length > 0 &&
  resources.every(
    ({ kind, name, action }) => kind === 'security-groups' && action === 'kept' && isHyperShiftGroupName(name, infraID),
  );

/** A cluster is listed if it leaks, cannot be seen, is stuck in deletion, has kept something or still bills. */
export const isWorthShowing = (cluster: ClusterReport): boolean =>
  isLeaking(cluster) ||
  cluster.verdict === 'unknown' ||
  cluster.deletingSince !== null ||
  cluster.unstick !== undefined ||
  Boolean(cluster.costPerHour || cluster.unpriced) ||
  (cluster.resources.length + totalOf(keptOf(cluster)) > 0 && !hasOnlyHyperShiftGroups(cluster));

/** An account that has only live clusters and cannot be reached fails no pass, but may hide old leaks. */
export const sawEverything = ({ complete, scopes }: Report): boolean =>
  complete && scopes.every(({ readable }) => readable);

/** "50 live clusters not seen: could not read all of 210987654321/us-east-1." */
export function unseenInWords({ scopes }: Report): string | undefined {
  const unread = scopes.filter(({ readable }) => !readable);
  const [first] = unread;
  if (!first) return undefined;
  const accounts = unique(unread.map(({ account }) => account || 'an unnamed account'));
  const owner = accounts.length === 1 ? accounts[0] : plural(accounts.length, 'account');
  const places =
    unread.length === 1 && isNamed(first) ? scopeKey(first) : `${plural(unread.length, 'region')} of ${owner}`;
  const live = sum(unread.map(({ liveClusters }) => liveClusters));
  return `${live > 0 ? `${plural(live, 'live cluster')} not seen: could` : 'Could'} not read all of ${places}.`;
}

/** The machines that run on after the grace period, held or not, and do not count as leaked instances. */
export const machinesRunningOn = (clusters: ClusterReport[]): number =>
  sum(
    clusters.map(({ leaked, overdueMachines = 0, heldMachines }) =>
      leaked.machines ? 0 : overdueMachines + (heldMachines?.count ?? 0),
    ),
  );

export const since = (time: Time, now: number): string => roughDuration(now - Date.parse(time));

export const titleOf = ({ command, dryRun }: Report): string =>
  command === 'scan' ? 'Scan' : dryRun ? 'Dry run' : 'Pass';

/** What holds for the whole pass and changes how its report is to be read. */
export function noticesOf({ whatIf, suspended }: Pick<Report, 'whatIf' | 'suspended'>): string[] {
  const notices = [];
  if (whatIf) {
    notices.push(
      `This was a what-if, and wrote nothing, because it differs from the installed settings in: ${whatIf.join(', ')}.`,
    );
  }
  if (suspended) {
    const { by, at, reason, until } = suspended;
    const end = until ? `until ${toTheSecond(until)} or` : 'until';
    notices.push(
      `Deletions are suspended by ${by} since ${toTheSecond(at)}${reason ? ` (${reason})` : ''}, ${end} \`${PROGRAM} resume\`.`,
    );
  }
  return notices;
}

export function whose({ hostedCluster, deletingSince, verdict }: ClusterReport, now: number): string | undefined {
  if (hostedCluster === null || verdict === 'unclaimed') return undefined;
  if (deletingSince) return `HostedCluster ${hostedCluster} has been deleting for ${since(deletingSince, now)}.`;
  return `HostedCluster ${hostedCluster} is ${verdict === 'live' ? 'live' : 'gone'}.`;
}

const PHASE_WORDS: Record<Phase, string | undefined> = {
  live: undefined,
  deleting: 'Teardown stage 1 of 3: the NodePools and their machines go. The control plane is not being deleted yet.',
  'control-plane-deleting': 'Teardown stage 2 of 3: the control plane is being deleted.',
  'control-plane-gone': "Teardown stage 3 of 3: the control plane is gone, and the HostedCluster's finalizers remain.",
  gone: undefined,
};

function stageInWords({ phase, controlPlane, deletingSince }: ClusterReport): string | undefined {
  if (phase === 'gone' && controlPlane) return `Its control plane ${controlPlane} is still here.`;
  if (phase === 'gone' && deletingSince) return 'Normal teardown is over, and only our own finalizer is left.';
  return phase && PHASE_WORDS[phase];
}

function causeInWords({ verdict, cause, version }: ClusterReport): string | undefined {
  // These verdicts give a reason of their own, and "unknown" would read as if that were in doubt.
  if (!cause || (cause === 'unknown' && (verdict === 'held' || verdict === 'unclaimed'))) return undefined;
  return `Cause${version ? `, on OpenShift ${version}` : ''}: ${cause} (${CAUSE_WORDS[cause]}).`;
}

/** How far a teardown that is under way has come, and why it went wrong. */
export const teardownInWords = (cluster: ClusterReport): string | undefined =>
  [stageInWords(cluster), causeInWords(cluster)].filter(Boolean).join(' ') || undefined;

export const hasSignOfLife = ({ clues }: ClusterReport): boolean => (clues?.signsOfLife.length ?? 0) > 0;

const NOT_ENFORCED = '--enforce does not match it, so it gets only dry runs.';

function whatNext(cluster: ClusterReport, now: number): string {
  const { verdict, reason, detail, reapAfter, nextWaveAt } = cluster;
  const end = reapAfter ?? '';
  switch (verdict) {
    case 'due':
      if (isAllDeleted(cluster)) return 'This pass left nothing to reap, which the next one will confirm.';
      return `Due since ${toTheSecond(end)}.${nextWaveAt ? ` Its next wave is due at ${toTheSecond(nextWaveAt)}.` : ''}`;
    case 'waiting':
      return Date.parse(end) > now
        ? `Due in ${roughDuration(Date.parse(end) - now)}, at ${toTheSecond(end)}.`
        : `Its grace period has ended since, at ${toTheSecond(end)}.`;
    case 'held':
      return `Not reaped (${reason}): ${detail}.`;
    case 'unclaimed':
      return hasSignOfLife(cluster)
        ? `Not reaped, and it may be someone's running cluster: ${detail}.`
        : `Never reaped unless you adopt it: ${detail}.`;
    case 'unknown':
      return `Not reaped: ${reason}. Any figures are the last known.`;
    case 'foreign':
      return `Someone else's: ${detail}.`;
    case 'clean':
      return cleanInWords(cluster) === 'clean' ? 'Nothing is left to reap.' : `It is ${cleanInWords(cluster)}.`;
    case 'live':
      return cluster.deletingSince ? 'Another HostedCluster with this infraID is live.' : 'It is never reaped.';
  }
}

/** Whose it is, and what becomes of it. */
export const stateInWords = (cluster: ClusterReport, now: number): string =>
  [whose(cluster, now), whatNext(cluster, now), isAwaitingEnforcement(cluster) && NOT_ENFORCED]
    .filter(Boolean)
    .join(' ');

/** Only --enforce stands between it and its deletion, now or after its grace period. */
export const isAwaitingEnforcement = ({ notEnforced, verdict }: ClusterReport): boolean =>
  notEnforced === true && (verdict === 'due' || verdict === 'waiting');

export const tagsOf = ({ tags, clues }: ClusterReport): Clues['tags'] => tags ?? clues?.tags ?? {};

export const tagsInWords = (tags: Clues['tags']): string[] =>
  Object.entries(tags).map(([key, value]) => `${key}=${value}`);

/** What helps to decide whose an unclaimed cluster is, as labels and texts. */
export function cluesInWords({ newestLaunch, vpcs, tags, signsOfLife }: Clues, now: number): [string, string][] {
  const clues: [string, string | null][] = [
    ...signsOfLife.map(({ detail }): [string, string] => ['Sign of life', detail]),
    ['Newest launch', newestLaunch && `${toTheSecond(newestLaunch)}, ${since(newestLaunch, now)} ago`],
    ['VPC', vpcs.join(' ')],
    ['Shared tags', tagsInWords(tags).join(', ')],
  ];
  return clues.flatMap(([label, text]) => (text ? [[label, text]] : []));
}

const ACTION_WORDS: Record<ResourceReport['action'], string> = {
  deleted: 'Deleted',
  'would-delete': 'Would delete',
  failed: 'Failed to delete',
  deferred: 'Deferred',
  none: 'Has',
  kept: 'Kept',
};

/** For the reasons that do not speak for themselves. */
const REASON_WORDS: Record<string, string> = {
  'never-deleted': 'volumes are never deleted',
  'not-enabled': 'that kind is not enabled',
  only: 'not named by --only',
  'max-terminations': 'over --max-terminations',
  canary: 'for a later wave of --canary',
  'instances-remain': 'instances go first',
  'not-found': 'already gone',
  'cut-off': 'the pass was cut off',
  adopted: "an adoption alone does not cover the ordinary NodePools' machines",
  'cleanup-off': 'its cleanup-cloud-resources annotation was not "true"',
  'serves-others': 'it still serves something that is not being deleted, or belongs to a balancer that does',
  'not-seen-here': "HyperShift's own groups go only for a HostedCluster that was seen here",
  'control-plane-here': "HyperShift's own groups stay until the control plane is gone",
  'not-enforced': 'not matched by --enforce',
  changed: 'it changed while the pass ran',
  'aws-unavailable': 'AWS was unavailable',
  'not-found-but-listed': 'EC2 lists it, but could not find it to terminate',
  suspended: 'deletions are suspended',
};

const UNSTICK_WORDS: Record<Outcome, string> = {
  deleted: 'Took',
  'would-delete': 'Would take',
  failed: 'Failed to take',
  deferred: 'Did not yet take',
  none: 'Did not yet take',
  kept: 'Did not take',
};

export function unstickInWords({ unstick, controlPlane }: ClusterReport): string | undefined {
  if (!unstick) return undefined;
  const { action, reason } = unstick;
  const plane = controlPlane ? `HostedControlPlane ${controlPlane}` : 'its control plane';
  return `${UNSTICK_WORDS[action]} Karpenter's finalizer off ${plane}${reason ? ` (${reasonInWords(reason)})` : ''}.`;
}

export const reasonInWords = (reason: string): string => REASON_WORDS[reason] ?? reason;

export interface ActionGroup {
  action: ResourceReport['action'];
  /** "Deferred 2 instances (shutting-down)". */
  summary: string;
  /** An ARN does not fit a line, so its name stands for it. */
  ids: string[];
  resources: ResourceReport[];
}

/** A cluster's resources, by what happened to them and why. */
export function actionGroups(resources: ResourceReport[]): ActionGroup[] {
  const shortReason = ({ reason }: ResourceReport): string =>
    reason?.startsWith('now ') ? reason : (reason?.split(':')[0] ?? '');
  const order = Object.keys(ACTION_WORDS);
  return [...groupBy(resources, (resource) => `${resource.action} ${shortReason(resource)}`).values()]
    .map((group) => {
      const { action } = group[0];
      const why = reasonInWords(shortReason(group[0]));
      const summary = `${ACTION_WORDS[action]} ${countsInWords(countKinds(group))}${why && ` (${why})`}`;
      const ids = group.map(({ id, name }) => (id.startsWith('arn:') ? (name ?? id) : id));
      return { action, summary, ids, resources: group };
    })
    .sort((a, b) => order.indexOf(a.action) - order.indexOf(b.action));
}

/** Where the pass looked, so that nobody takes the report for more than it is. */
export function whereSearched({ scopes }: Report, mostNamed: number): string {
  if (scopes.length === 0) return 'No account or region was searched.';
  const read = scopes.filter(({ readable }) => readable);
  if (read.length === 0) return 'No account or region could be read in full.';
  const missed = scopes.length - read.length;
  const accounts = unique(read.map(({ account }) => account));
  const counted = `${read.length} ${accounts.length === 1 ? `regions of ${accounts[0]}` : 'accounts and regions'}`;
  const places = read.length <= mostNamed ? read.map(scopeKey).join(', ') : counted;
  return `Searched ${places}${missed > 0 ? `; ${missed} more could not be read in full` : ''}.`;
}

/** Dead clusters are often in regions that no live cluster names. */
export function oneRegionOnly({ scopes }: Report): string | undefined {
  const isOne = unique(scopes.map(({ region }) => region)).length === 1;
  return isOne ? 'That is one region only; --region all searches every enabled one.' : undefined;
}

/** What real passes would delete if --enforce matched every cluster. */
export function ifEnforced(clusters: ClusterReport[]): string | undefined {
  const spared = clusters
    .map(({ resources }) => resources.filter(({ reason }) => reason === 'not-enforced'))
    .filter((resources) => resources.length > 0);
  if (spared.length === 0) return undefined;
  return `Widening --enforce would delete ${countsInWords(countKinds(spared.flat()))} in ${plural(spared.length, 'cluster')}.`;
}
