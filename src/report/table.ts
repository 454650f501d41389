/** The leak report for a person at a terminal: totals, a line for each cluster, and then what the lines mean. */
import { sum, unique } from '../model/collections.ts';
import type { Verdict } from '../model/names.ts';
import type { ClusterReport, PrintedReport, Report } from '../model/report.ts';
import { sameScope } from '../model/scope.ts';
import { toTheSecond } from '../model/values.ts';
import { plural, tallyOf } from '../model/words.ts';
import { addTable, addWhatDidNotFit, type Column } from './columns.ts';
import { addActionGroup, addActions } from './details.ts';
import { costCell, costOf, countCell, instancesIn, rateInWords, rowsOf, type Row } from './figures.ts';
import { addLegend } from './legend.ts';
import { waysToNote } from './notes.ts';
import { addAllRemains } from './remains.ts';
import {
  actionGroups,
  hasSignOfLife,
  ifEnforced,
  isLeaking,
  machinesRunningOn,
  noticesOf,
  oneRegionOnly,
  sawEverything,
  since,
  tallyInWords,
  titleOf,
  totalOf,
  unseenInWords,
  whereSearched,
} from './sentences.ts';
import { Page, VERDICT_TONE } from './terminal.ts';
import { totalsInWords, totalsOf, type Left } from './totals.ts';

export interface TableOptions {
  colour: boolean;
  width?: number;
  /** List the clusters with these verdicts, and no others. */
  verdict?: Verdict[];
  /** How many IDs to list for each action of a pass. */
  mostIDs?: number;
}

function columnsFor(rows: Row[], { scopes }: Report, now: number): Column<Row>[] {
  // The last lines of the report name a single place.
  const needsPlace = !(
    scopes.length === 1 && scopes.every((scope) => scope.readable && rows.every((row) => sameScope(row, scope)))
  );
  // A column that says the same on every line gets room last.
  const rank = (key: 'account' | 'region', ifVaried: number): number =>
    unique(rows.map((row) => row[key])).length > 1 ? ifVaried : 10 + ifVaried;
  const hasTerminated = rows.some(({ figures }) => figures.terminated > 0);
  const columns: (Column<Row> | false)[] = [
    { heading: 'VERDICT', cell: (row) => row.verdict, tone: (row) => VERDICT_TONE[row.verdict] },
    { heading: 'INFRA ID', cell: (row) => row.infraID, tone: () => 'bold', isName: true },
    rows.some((row) => row.hostedCluster) && {
      heading: 'HOSTEDCLUSTER',
      cell: (row) => row.hostedCluster ?? '-',
      optional: 4,
    },
    needsPlace && { heading: 'ACCOUNT', cell: (row) => row.account || '-', optional: rank('account', 2) },
    needsPlace && { heading: 'REGION', cell: (row) => row.region || '-', optional: rank('region', 1) },
    hasTerminated && { heading: 'TERMINATED', cell: (row) => String(row.figures.terminated), isNumber: true },
    { heading: hasTerminated ? 'LEFT' : 'INST', cell: (row) => countCell(row.figures.instances, row), isNumber: true },
    { heading: 'VCPUS', cell: (row) => countCell(row.figures.vcpus, row), isNumber: true, optional: 3 },
    costOf(rows).perHour !== null && {
      heading: '$/HOUR',
      cell: (row) => costCell(row.figures.cost),
      isNumber: true,
    },
    {
      heading: 'OLDEST',
      cell: ({ figures }) => (figures.oldest ? since(figures.oldest, now) : '-'),
      isNumber: true,
      optional: 5,
    },
    { heading: 'NOTE', cell: (row) => waysToNote(row, now), tone: (row) => (hasSignOfLife(row) ? 'red' : 'plain') },
  ];
  return columns.filter((column) => column !== false);
}

/** "4 leaked instances (32 vCPUs) in 2 clusters". */
function leftInWords({ instances, vcpus, clusters }: Left, what: string): string {
  const size = sum(vcpus.map((count) => count ?? 0));
  return `${plural(instances, `${what} instance`)}${size > 0 ? ` (${size} vCPUs)` : ''} in ${plural(clusters, 'cluster')}`;
}

function findingsInWords(report: Report): string {
  const { deleted, leaked, unclaimed } = totalsOf(report);
  const hasDeleted = totalOf(deleted) > 0;
  const unknown = report.clusters.filter(({ verdict }) => verdict === 'unknown').length;
  const machines = machinesRunningOn(report.clusters);
  const left = leaked.clusters > 0 && leftInWords(leaked, 'leaked');
  const billing = report.clusters.filter((one) => one.billing).length;
  const work = hasDeleted
    ? `terminated ${plural(instancesIn(deleted), 'instance')}, and left ${left || 'nothing to reap'}`
    : left;
  const notReaped =
    machines > 0
      ? `deleted clusters have left ${plural(machines, 'machine')}`
      : billing > 0 && `the leftovers of ${plural(billing, 'clean cluster')} still bill`;
  const doubts = [
    unclaimed.clusters > 0 && `${leftInWords(unclaimed, 'unclaimed')}, which may be someone else's`,
    unknown > 0 && `${plural(unknown, 'cluster')} could not be checked`,
  ].filter(Boolean);
  if (work || doubts.length > 0) return `${[work, notReaped, ...doubts].filter(Boolean).join('; ')}.`;
  if (notReaped) return `nothing to reap, but ${notReaped}.`;
  if (report.clusters.some(isLeaking)) return 'nothing to reap yet.';
  return sawEverything(report) ? 'no leaks.' : 'no leaks in what could be read.';
}

const headline = (report: Report): string =>
  [findingsInWords(report), !report.complete && 'INCOMPLETE: see the errors below.', unseenInWords(report)]
    .filter(Boolean)
    .join(' ');

const isActedOn = ({ resources, unstick }: ClusterReport): boolean =>
  unstick !== undefined || resources.some(({ action }) => action !== 'none' && action !== 'kept');

/** A pass is a record of what was done, so it names each resource. A scan sums them up. */
function addWork(page: Page, { command }: Report, rows: Row[], mostIDs: number): void {
  const itemised = command === 'reap' ? rows.filter(isActedOn) : [];
  const summed = command === 'reap' ? rows.filter((row) => !isActedOn(row)) : rows;
  page.gap();
  for (const row of itemised) addActions(page.text(row.infraID, { tone: 'bold' }), row, 2, mostIDs);
  for (const row of summed.filter(({ unstick }) => unstick))
    addActions(page.text(row.infraID, { tone: 'bold' }), { ...row, resources: [] }, 2, 0);

  page.gap();
  const rest = summed.flatMap(({ resources }) => resources);
  for (const group of actionGroups(rest.filter(({ action, reason }) => action !== 'none' && reason !== 'not-enforced')))
    addActionGroup(page, group, 0, 0);
  const widening = ifEnforced(rows);
  if (widening) page.text(widening);
}

function addClusters(page: Page, report: Report, { verdict, mostIDs = 50 }: TableOptions): void {
  const now = Date.parse(report.finishedAt);
  const rows = rowsOf(report.clusters, verdict);
  if (verdict) {
    const cost = costOf(rows);
    const rate = rateInWords(cost);
    const costing = rate ? `; ${cost.perHour === null ? 'cost ' : ''}${rate}` : '';
    page.text(`Only ${verdict.join(', ')}: ${plural(rows.length, 'cluster')}${costing}.`);
  }
  if (rows.length === 0) return;
  addWhatDidNotFit(page, addTable(page.gap(), columnsFor(rows, report, now), rows), '-o csv or `explain`');
  addLegend(page, rows, now, verdict !== undefined);
  addWork(page, report, rows, mostIDs);
}

function addFindings(page: Page, report: Report, options: TableOptions): void {
  for (const sentence of totalsInWords(totalsOf(report))) page.text(sentence);
  addClusters(page, report, options);

  page.gap().text(`Clusters: ${tallyInWords(tallyOf(report.clusters), report.clusters)}.`);
  const hint = report.command === 'scan' && oneRegionOnly(report);
  page.text([whereSearched(report, 2), hint].filter(Boolean).join(' '));
  const wouldDelete = ({ resources, notEnforced }: ClusterReport): boolean =>
    !notEnforced && resources.some(({ action }) => action === 'would-delete');
  if (report.dryRun && report.clusters.some(wouldDelete))
    page.text('Nothing was deleted. To delete what is due, run `reap --no-dry-run` with the same settings.');
}

export function renderTable(report: PrintedReport, options: TableOptions): string {
  const page = new Page(options.colour, options.width);
  const title = `${titleOf(report)} at ${toTheSecond(report.finishedAt)}`;
  if (report.skippedFor !== undefined) {
    page.text(`Pass ${report.skippedFor} holds the Lease, so this one reaped nothing.`);
  } else if (!report.complete && report.scopes.length === 0 && report.clusters.length === 0) {
    page.text(`${title} failed; nothing was deleted.`, { tone: 'bold' });
  } else {
    addFindings(page.text(`${title}: ${headline(report)}`, { tone: 'bold' }), report, options);
  }
  addAllRemains(page, report);
  // Last, where they are still on the screen after a long table.
  for (const notice of noticesOf(report)) page.gap().text(notice, { tone: 'yellow' });
  return page.problems(report.errors, 'error').problems(report.warnings, 'warning').toString();
}
