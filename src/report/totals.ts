/** A report's totals. They are sums of its rows, so that the two always agree. */
import { sum } from '../model/collections.ts';
import { LEAK_VERDICTS } from '../model/names.ts';
import type { Counts } from '../model/record.ts';
import type { Report, Results } from '../model/report.ts';
import { addCounts, countsInWords } from '../model/words.ts';
import { costOf, instancesIn, knownVCPUs, rateInWords, type Cost } from './figures.ts';
import { deletedOf, isWorthShowing, totalOf } from './sentences.ts';

/** One row, or all the clusters with one verdict that the stored results had no room for. */
type Part = Results['overflow'][number];

/** What the pass left in AWS. */
export interface Left {
  /** Those that have anything left of the kinds that are turned on. */
  clusters: number;
  instances: number;
  /** Of each part. Null where they are not known. */
  vcpus: (number | null)[];
  cost: Cost;
}

export interface Totals {
  deleted: Counts;
  leaked: Left;
  /** They may be someone else's running clusters, so they are not counted as leaks. */
  unclaimed: Left;
}

const hasLeaks = ({ verdict, leaked }: Part): boolean =>
  (LEAK_VERDICTS.includes(verdict) || verdict === 'unknown') && totalOf(leaked) > 0;

const leftIn = (parts: Part[]): Left => ({
  clusters: sum(parts.filter(hasLeaks).map(({ clusters }) => clusters)),
  instances: sum(parts.map(({ leaked }) => instancesIn(leaked))),
  vcpus: parts.map(knownVCPUs),
  cost: costOf(parts),
});

export function totalsOf({ clusters }: Report, overflow: Part[] = []): Totals {
  const rows = clusters.filter(isWorthShowing);
  const parts: Part[] = [...rows.map((row) => ({ ...row, deleted: deletedOf(row), clusters: 1 })), ...overflow];
  return {
    deleted: parts.map(({ deleted = {} }) => deleted).reduce(addCounts, {}),
    leaked: leftIn(parts.filter(({ verdict }) => verdict !== 'unclaimed')),
    unclaimed: leftIn(parts.filter(({ verdict }) => verdict === 'unclaimed')),
  };
}

/** What was deleted, and what the rest costs. */
export function totalsInWords({ deleted, leaked, unclaimed }: Totals): string[] {
  const hasDeleted = totalOf(deleted) > 0;
  const [ours, theirs] = [rateInWords(leaked.cost), rateInWords(unclaimed.cost)];
  return [
    // The terminated instances have a figure of their own.
    totalOf(deleted) > instancesIn(deleted) && `Deleted ${countsInWords(deleted)}.`,
    ours && `${hasDeleted ? 'Cost of what is left' : 'Cost'}: ${ours}.`,
    theirs && `Cost of what is unclaimed: ${theirs}.`,
  ].filter((sentence) => typeof sentence === 'string');
}
