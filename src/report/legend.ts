/** Under the table: what each verdict and hold means, said once, with what to run next. */
import { groupBy, unique } from '../model/collections.ts';
import { holdInWords } from '../model/hold-words.ts';
import type { ClusterReport } from '../model/report.ts';
import { addClues } from './details.ts';
import { hasSignOfLife, isAwaitingEnforcement } from './sentences.ts';
import { VERDICT_TONE, type Page } from './terminal.ts';

/** How many clusters of a group get their clues and command printed, unless --verdict asked for them. */
const MOST_DETAILED = 3;

function titleOf(cluster: ClusterReport): string {
  const { verdict, reason } = cluster;
  if (isAwaitingEnforcement(cluster)) return `${verdict}, not enforced`;
  if (hasSignOfLife(cluster)) return `${verdict}, sign of life`;
  return verdict === 'held' ? `${verdict}, ${reason}` : verdict;
}

function meaningOf(group: [ClusterReport, ...ClusterReport[]]): string {
  const [first] = group;
  const [shared, ...others] = unique(group.map(({ detail }) => detail));
  const why = (inGeneral: string): string => (others.length === 0 && shared) || inGeneral;
  if (isAwaitingEnforcement(first))
    return 'Gets only dry runs, because --enforce does not match it. Nothing has failed.';
  switch (first.verdict) {
    case 'due':
      return 'Deleted or adopted, and past its grace period. Real passes reap it.';
    case 'waiting':
      return 'Deleted or adopted. Real passes reap what is left when its grace period ends.';
    case 'held':
      return `Not reaped: ${why(holdInWords(first.reason ?? ''))}.`;
    case 'unclaimed':
      return hasSignOfLife(first)
        ? "It may be someone's running cluster, so it is not offered for adoption. If it is, disown it."
        : `Never reaped unless you adopt it: ${why('nothing proves that it was ours')}. If it is someone else's, disown it.`;
    case 'unknown':
      return `Not reaped: ${first.reason}. Any figures are the last known.`;
    case 'clean':
      return 'Nothing is left to reap. What was kept stays in AWS until you delete it.';
    case 'foreign':
      return `Someone else's, so nothing of it is counted or reaped${why('') && `: ${why('')}`}.`;
    case 'live':
      return 'A HostedCluster here with this infraID is live, so it is never reaped.';
  }
}

/** `isFull` gives every cluster's clues and command, and not only the dearest's. */
export function addLegend(page: Page, clusters: ClusterReport[], now: number, isFull: boolean): void {
  const groups = groupBy(clusters, (one) => `${titleOf(one)} ${one.verdict === 'unknown' ? one.reason : ''}`);
  for (const group of groups.values()) {
    const [first] = group;
    page.gap().text(`${titleOf(first)} (${group.length})`, { tone: VERDICT_TONE[first.verdict] });
    page.text(meaningOf(group), { indent: 2 });
    const detailed = group.filter(({ clues, nextCommand }) => clues ?? nextCommand);
    const shown = isFull ? detailed : detailed.slice(0, MOST_DETAILED);
    for (const { infraID, clues, nextCommand, disownCommand } of shown) {
      if (clues) addClues(page.text(infraID, { indent: 2, tone: 'bold' }), clues, now, 4);
      if (nextCommand) page.command(nextCommand, clues ? 4 : 2);
      if (disownCommand) page.command(disownCommand, 4);
    }
    const rest = detailed.length - shown.length;
    if (rest > 0)
      page.text(`\`scan --verdict ${first.verdict}\` has the same for ${rest} more.`, { indent: 2, tone: 'dim' });
  }
}
