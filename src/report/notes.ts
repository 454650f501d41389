/** The few words that a cluster's one line has room for. */
import { typesInWords } from '../model/remains.ts';
import type { ClusterReport } from '../model/report.ts';
import { roughDuration } from '../model/values.ts';
import { countsInWords, plural } from '../model/words.ts';
import { instancesIn } from './figures.ts';
import {
  hasSignOfLife,
  isAllDeleted,
  isAwaitingEnforcement,
  keptOf,
  since,
  tagsInWords,
  totalOf,
} from './sentences.ts';

function aboutVerdict(cluster: ClusterReport, now: number): string | false {
  const { verdict, reason, reapAfter, clues, resources } = cluster;
  const left = Date.parse(reapAfter ?? '') - now;
  const untilWave = Date.parse(cluster.nextWaveAt ?? '') - now;
  const failed = resources.filter(({ action }) => action === 'failed').length;
  if (failed > 0) return `${failed} failed`;
  if (isAllDeleted(cluster)) return 'reaped';
  if (untilWave > 0) return `next wave in ${roughDuration(untilWave)}`;
  if (verdict === 'waiting' && left > 0) return `due in ${roughDuration(left)}`;
  if (verdict === 'waiting' || verdict === 'due') return left < 0 ? `due for ${roughDuration(-left)}` : 'due now';
  if (verdict === 'held' || verdict === 'foreign') return reason ?? false;
  if (verdict === 'unknown') return 'not checked';
  return clues?.newestLaunch ? `last launch ${since(clues.newestLaunch, now)} ago` : false;
}

/** The most important first. */
export function notesOf(cluster: ClusterReport, now: number): string[] {
  const { deletingSince, clues, leaked, unstick, cause } = cluster;
  const kept = keptOf(cluster);
  const others = cluster.billing?.others ?? [];
  return [
    hasSignOfLife(cluster) && 'sign of life',
    isAwaitingEnforcement(cluster) && 'not enforced',
    aboutVerdict(cluster, now),
    totalOf(kept) > 0 && `kept ${countsInWords(kept)}`,
    others.length > 0 && `left ${typesInWords(others)}`,
    unstick?.action === 'deleted' && 'unstuck',
    deletingSince && `deleting for ${since(deletingSince, now)}`,
    cause && cause !== 'unknown' && `cause: ${cause}`,
    totalOf(leaked) > 0 && instancesIn(leaked) === 0 && `has ${countsInWords(leaked)}`,
    ...(clues ? [...clues.vpcs, ...tagsInWords(clues.tags)] : []),
  ].filter((note) => typeof note === 'string');
}

/** Ways to write the notes, from all of them to the least that must be said. */
export function waysToNote(cluster: ClusterReport, now: number): string[] {
  const notes = notesOf(cluster, now);
  const ways = notes.map((_, dropped) => notes.slice(0, notes.length - dropped).join('; '));
  const kept = totalOf(keptOf(cluster));
  const others = cluster.billing?.others.length ?? 0;
  if (cluster.verdict === 'clean' && others > 0) return [...ways, `left ${plural(kept + others, 'resource')}`];
  if (cluster.verdict === 'clean' && kept > 0) return [...ways, `kept ${plural(kept, 'resource')}`];
  // Without a verdict's own note, the first may be a tag of any length.
  const isEssential = hasSignOfLife(cluster) || aboutVerdict(cluster, now) !== false;
  const leftovers = instancesIn(cluster.leaked) === 0 ? totalOf(cluster.leaked) : 0;
  if (!isEssential) return [...ways, ...(leftovers > 0 ? [`has ${plural(leftovers, 'resource')}`] : []), ''];
  // What is kept is in the line's cost but not in its counts, so a word of it comes before the barest note.
  return kept > 0 ? ways.toSpliced(-1, 0, `${notes[0]}; kept ${kept}`) : ways;
}
