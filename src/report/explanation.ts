import type { Blocker, ClusterExplanation, Explanation } from '../model/explanation.ts';
import { scopeKey } from '../model/scope.ts';
import { toTheSecond } from '../model/values.ts';
import { addActions, addClues } from './details.ts';
import { costInWords, costOf } from './figures.ts';
import { addRemains } from './remains.ts';
import { cleanInWords, stateInWords, teardownInWords } from './sentences.ts';
import { Page, VERDICT_TONE } from './terminal.ts';

const MOST_IDS = 50;

function addBlockers(page: Page, blockers: Blocker[]): void {
  if (blockers.length > 0) page.gap().text('Blockers', { tone: 'bold' });
  blockers.forEach(({ reason, detail, cure, commands }, index) => {
    const label = `${index + 1}. `;
    const indent = 2 + label.length;
    page.text(`${reason}: ${detail}`, { indent: 2, label, tone: 'yellow' }).text(cure, { indent });
    for (const command of commands) page.command(command, indent + 2);
  });
}

function addCluster(page: Page, cluster: ClusterExplanation, now: number): void {
  const heading = (text: string): Page => page.gap().text(text, { tone: 'bold' });
  const verdict = cluster.verdict === 'clean' ? cleanInWords(cluster) : cluster.verdict;
  page.gap().text(`${cluster.infraID} in ${scopeKey(cluster)} is ${verdict}`, { tone: VERDICT_TONE[cluster.verdict] });
  page.text(stateInWords(cluster, now));
  if (cluster.toStop) page.text('If it was deleted by mistake, skip the blockers, and see "To stop it".');

  const stage = teardownInWords(cluster);
  if (stage) page.gap().text(stage);
  if (cluster.clues) addClues(heading('Whose is it?'), cluster.clues, now, 2);
  addBlockers(page, cluster.blockers);
  if (cluster.blockers.length === 0 && cluster.verdict !== 'foreign') heading('Nothing blocks it.');
  if (cluster.toStop) heading('To stop it');
  for (const { what, command } of cluster.toStop ?? []) page.text(`${what}:`, { indent: 2 }).command(command, 4);

  if (cluster.resources.length > 0 || cluster.unstick) addActions(heading('Resources'), cluster, 2, MOST_IDS);
  const cost = (cluster.resources.length > 0 || cluster.billing) && costInWords(costOf([cluster]));
  if (cost) page.text(cost, { indent: 2 });
  if (cluster.remains) addRemains(page, cluster.remains);
  heading('Evidence');
  for (const fact of cluster.evidence) page.text(fact, { indent: 2, label: '- ' });
  if (cluster.timeline.length > 0) heading('Timeline');
  for (const { at, what } of cluster.timeline)
    page.text(what, { indent: 2, label: `${toTheSecond(at)}  `, labelTone: 'dim' });
}

export function renderExplanation(
  { answer, blockers, clusters, remains = [], errors, at, seesBackTo }: Explanation,
  colour: boolean,
  width?: number,
): string {
  const page = new Page(colour, width);
  if (answer !== null) page.text(answer, { tone: 'bold' });
  addBlockers(page, blockers);
  for (const cluster of clusters) addCluster(page, cluster, Date.parse(at));
  for (const list of remains) addRemains(page, list);
  if (seesBackTo) page.gap().text(`The recorded terminations go back to ${toTheSecond(seesBackTo)}.`, { tone: 'dim' });
  return page.problems(errors, 'error').toString();
}
