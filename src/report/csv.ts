/** `-o csv`. What is not known is an empty cell, never 0. */
import { stringify } from 'csv-stringify/sync';
import { countsTeardowns, type History, type HistoryGroup } from '../model/history.ts';
import type { Counts } from '../model/record.ts';
import type { ClusterReport } from '../model/report.ts';
import { printable } from '../model/text.ts';
import { countsInWords } from '../model/words.ts';
import { inOrder, type Row } from './figures.ts';
import { keptOf, tagsInWords, tagsOf, totalOf } from './sentences.ts';

type Columns<T> = Record<string, (row: T) => string | number | boolean | null | undefined>;

/** Text with a semicolon is quoted, for the spreadsheets that would split it there and find a formula after it. */
const csvOf = <T>(columns: Columns<T>, rows: T[]): string =>
  stringify(
    rows.map((row) => Object.values(columns).map((cell) => cell(row))),
    {
      header: true,
      columns: Object.keys(columns),
      escape_formulas: true,
      quoted_match: /;/,
      cast: { string: printable, boolean: String, number: (value) => String(Number(value.toFixed(6))) },
    },
  );

const listed = (counts: Counts): string => (totalOf(counts) > 0 ? countsInWords(counts) : '');

const CLUSTER_COLUMNS: Columns<Row> = {
  verdict: (row) => row.verdict,
  infraID: (row) => row.infraID,
  hostedCluster: (row) => row.hostedCluster,
  account: (row) => row.account,
  region: (row) => row.region,
  reason: (row) => row.reason,
  instances: (row) => row.figures.instances,
  vcpus: (row) => row.figures.vcpus,
  costPerHour: (row) => row.figures.cost.perHour,
  unpriced: (row) => row.figures.cost.unpriced,
  leaked: (row) => listed(row.leaked),
  kept: (row) => listed(keptOf(row)),
  notEnforced: (row) => row.notEnforced ?? false,
  reapAfter: (row) => row.reapAfter,
  deletingSince: (row) => row.deletingSince,
  oldestLaunch: (row) => row.figures.oldest,
  newestLaunch: (row) => row.clues?.newestLaunch,
  vpcs: (row) => row.clues?.vpcs.join(' '),
  tags: (row) => tagsInWords(tagsOf(row)).join(', '),
  signsOfLife: (row) => row.clues?.signsOfLife.map(({ sign }) => sign).join(' '),
  detail: (row) => row.detail,
  nextCommand: (row) => row.nextCommand,
  cause: (row) => row.cause,
  disownCommand: (row) => row.disownCommand,
};

export const reportCSV = (clusters: ClusterReport[]): string => csvOf(CLUSTER_COLUMNS, inOrder(clusters));

/** There is no line for the total, which a spreadsheet would add to the others. */
export const historyCSV = ({ by, groups }: History): string =>
  csvOf<HistoryGroup>(
    {
      [by]: (group) => group.name,
      clusters: (group) => group.clusters,
      instances: (group) => group.instances,
      vcpus: (group) => group.vcpus,
      cost: (group) => group.cost,
      costPerHour: (group) => group.costPerHour,
      unpriced: (group) => group.unpriced,
      unsized: (group) => group.unsized,
      lastReapedAt: (group) => group.lastReapedAt,
      costSinceLaunch: (group) => group.costSinceLaunch,
      undated: (group) => group.undated,
      ...(countsTeardowns(by) && {
        teardowns: (group) => group.teardowns,
        leaked: (group) => group.leaked,
        stuck: (group) => group.stuck,
      }),
    },
    groups,
  );
