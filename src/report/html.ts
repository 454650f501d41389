/** The leak report as one page with nothing to fetch, to attach to a ticket. */
import { createHash } from 'node:crypto';
import { sum } from '../model/collections.ts';
import type { Problem } from '../model/failure.ts';
import type { Verdict } from '../model/names.ts';
import type { Report, Results } from '../model/report.ts';
import { scopeKey } from '../model/scope.ts';
import { toTheSecond } from '../model/values.ts';
import { plural, tallyOf, type Tally } from '../model/words.ts';
import { figuresOf, inDollars, instancesIn, rowsOf, totalCell, type Cost } from './figures.ts';
import { clusterTable, controls } from './html-clusters.ts';
import { Markup, html } from './markup.ts';
import { SCRIPT } from './script.ts';
import {
  ifEnforced,
  noticesOf,
  oneRegionOnly,
  sawEverything,
  since,
  tallyInWords,
  titleOf,
  whereSearched,
} from './sentences.ts';
import { STYLE } from './style.ts';
import { totalsInWords, totalsOf } from './totals.ts';

export const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  `script-src 'sha256-${createHash('sha256').update(SCRIPT).digest('base64')}'`,
  "style-src 'unsafe-inline'",
  'img-src data:',
  "base-uri 'none'",
  "form-action 'none'",
].join('; ');

const SCRIPT_ELEMENT = new Markup(`<script type="module">${SCRIPT}</script>`);

const page = (body: Markup): string =>
  html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="${CONTENT_SECURITY_POLICY}" />
        <link rel="icon" href="data:," />
        <title>Karpenter leak report</title>
        <style>
          ${STYLE}
        </style>
      </head>
      <body>
        <h1>Karpenter leak report</h1>
        ${body}
      </body>
    </html> `.source;

/** A cure marks commands with backticks, as the terminal shows them. */
const withCode = (text: string): (Markup | string)[] =>
  text.split('`').map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));

const problemCard =
  (level: string) =>
  ({ account, region = '', message, cure }: Problem): Markup =>
    html`<section class="${level}">
      <p><span class="verdict">${level}</span> ${account && `${scopeKey({ account, region })}: `}${message}</p>
      <p class="soft">${cure && withCode(cure)}</p>
    </section>`;

const notice = (text: string): Markup => html`<section class="warning"><p>${withCode(text)}</p></section>`;

function rateOf({ perHour, unpriced }: Cost, isSure: boolean): string {
  if (perHour !== null) return inDollars(perHour) + (unpriced > 0 ? '+' : '');
  return unpriced === 0 && isSure ? '-' : '?';
}

function summaryOf(report: Report, overflow: Results['overflow'], tally: Tally): Markup {
  const totals = totalsOf(report, overflow);
  const { deleted, leaked, unclaimed } = totals;
  const isBlank = !report.complete && report.clusters.length + overflow.length === 0;
  const hasUncounted = report.clusters.some((one) => one.verdict === 'unknown' && figuresOf(one).instances === null);
  const counted = (counts: (number | null)[]): string => totalCell(hasUncounted ? [...counts, null] : counts);
  const tiles = {
    'Cost an hour': rateOf(leaked.cost, sawEverything(report)),
    'Leaked instances': counted([leaked.instances]),
    'Leaked vCPUs': counted(leaked.vcpus),
    'Leaking clusters': leaked.clusters,
    ...(report.dryRun ? { 'Clusters due': tally.due ?? 0 } : { 'Terminated in this pass': instancesIn(deleted) }),
    ...(unclaimed.clusters > 0 && { 'Unclaimed instances': unclaimed.instances }),
  };
  return html`<dl class="totals">
      ${Object.entries(tiles).map(
        ([name, value]) =>
          html`<div>
            <dt>${name}</dt>
            <dd>${isBlank ? '?' : value}</dd>
          </div>`,
      )}
    </dl>
    <p class="soft">
      ${!isBlank && `Clusters: ${tallyInWords(tally, report.clusters)}.`} ${totalsInWords(totals).join(' ')}
      ${ifEnforced(report.clusters)}
    </p>`;
}

/**
 * With `stored`, the report is the one that `serve` has, which leaves out the clusters that need no attention.
 * `verdicts` narrows the table, and never the totals.
 */
export function renderHTML(report: Report, now: number, stored?: Results, verdicts?: Verdict[]): string {
  const overflow = stored?.overflow ?? [];
  const rows = rowsOf(report.clusters, verdicts);
  const hidden = sum(overflow.map(({ clusters }) => clusters));
  const problems = [...report.errors.map(problemCard('error')), ...report.warnings.map(problemCard('warning'))];
  const seeProblems =
    problems.length > 0 &&
    html`<a href="#problems"
      >${plural(stored?.errorCount ?? report.errors.length, 'error')}, ${plural(report.warnings.length, 'warning')}</a
    >`;
  return page(html`
    <p class="soft">
      ${titleOf(report)} at ${toTheSecond(report.finishedAt)}${stored && `, ${since(report.finishedAt, now)} ago`}.
      ${report.dryRun ? 'Nothing was deleted.' : 'The leaks and costs are those that it left.'} ${seeProblems}
    </p>
    ${report.skippedFor !== undefined && notice(`Pass ${report.skippedFor} held the Lease, so this one reaped nothing.`)}
    ${noticesOf(report).map(notice)}
    ${
      !sawEverything(report) &&
      html`<section class="error">
        <p><strong>This report is incomplete.</strong> There may be more leaks than it shows.</p>
      </section>`
    }
    ${summaryOf(report, overflow, stored?.verdicts ?? tallyOf(report.clusters))}
    ${verdicts && notice(`The table has only what is ${verdicts.join(' or ')}: ${plural(rows.length, 'cluster')}.`)}
    ${controls(rows)} ${rows.length > 0 && clusterTable(rows, now)}
    ${hidden > 0 && notice(`${plural(hidden, 'more cluster')} did not fit here; \`karpenter-reaper scan\` lists all.`)}
    ${sawEverything(report) && rows.length === 0 && !verdicts && html`<section class="clean"><p>No leaks.</p></section>`}
    <div id="problems" tabindex="-1">${problems}</div>
    <p class="soft">${whereSearched(report, 20)} ${oneRegionOnly(report)} Pass ${report.passID}.</p>
    ${SCRIPT_ELEMENT}
  `);
}

export const renderNotice = (text: string): string => page(notice(text));
