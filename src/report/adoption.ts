import type { Preview, Vouching } from '../model/adoption.ts';
import { scopeKey } from '../model/scope.ts';
import { toTheSecond } from '../model/values.ts';
import { addCounts, countsInWords, plural } from '../model/words.ts';
import { addTable, addWhatDidNotFit, type Column } from './columns.ts';
import { costCell, costInWords, costOf, instancesIn, rateInWords, knownVCPUs, totalCell } from './figures.ts';
import { since } from './sentences.ts';
import { Page } from './terminal.ts';

/** More would push what is to be adopted off the screen. */
const MOST_REASONS = 3;

const some = (items: string[], most: number, separator: string): string =>
  items.slice(0, most).join(separator) + (items.length > most ? ` and ${items.length - most} more` : '');

const dangersOf = ({ skipsGrace, signsOfLife }: Preview): string[] => [
  ...(skipsGrace.length > 0 ? [`No grace period: ${some(skipsGrace, 5, '; ')}.`] : []),
  ...signsOfLife.map(({ detail }) => `Sign of life, overridden: ${detail}.`),
];

export function renderPreviews(previews: Preview[], now: number, colour: boolean, width?: number): string {
  const page = new Page(colour, width);
  const field = (label: string, text: string): Page =>
    page.text(text, { indent: 2, label: label.padEnd(15), labelTone: 'dim' });
  for (const preview of previews) {
    const { instances, newestLaunch, vpcs, vcpus } = preview;
    page.gap().text(`${preview.infraID} in ${scopeKey(preview)}`, { tone: 'bold' });
    field('Has', countsInWords(preview.leaked) + (vcpus > 0 ? `; ${vcpus} vCPUs` : ''));
    const rate = rateInWords(costOf([preview]));
    if (rate) field('Cost', rate);
    if (instances.length > 0) field('Instances', some(instances, 20, ' '));
    if (newestLaunch) field('Newest launch', `${toTheSecond(newestLaunch)}, ${since(newestLaunch, now)} ago`);
    if (vpcs.length > 0) field('VPC', vpcs.join(' '));
    Object.entries(preview.tags).forEach(([key, values], index) =>
      field(index === 0 ? 'Tags' : '', `${key}=${some(values, 3, ', ')}`),
    );
    for (const danger of dangersOf(preview)) page.text(danger, { indent: 2, tone: 'red' });
  }
  return page.toString();
}

/** One line for each cluster. What makes an adoption dangerous is never cut to fit, and follows the table. */
export function renderPreviewLines(previews: Preview[], now: number, colour: boolean, width?: number): string {
  const page = new Page(colour, width);
  const columns: Column<Preview>[] = [
    { heading: 'INFRA ID', cell: (one) => one.infraID, tone: () => 'bold', isName: true },
    { heading: 'ACCOUNT', cell: (one) => one.account, optional: 2 },
    { heading: 'REGION', cell: (one) => one.region, optional: 1 },
    { heading: 'INST', cell: (one) => String(instancesIn(one.leaked)), isNumber: true },
    { heading: 'VCPUS', cell: (one) => totalCell([knownVCPUs(one)]), isNumber: true, optional: 4 },
    { heading: '$/HOUR', cell: (one) => costCell(costOf([one])), isNumber: true },
    { heading: 'NEWEST', cell: (one) => (one.newestLaunch ? since(one.newestLaunch, now) : '-'), isNumber: true },
    { heading: 'VPC', cell: (one) => some(one.vpcs, 1, '') || '-', optional: 3 },
  ];
  addWhatDidNotFit(page, addTable(page, columns, previews), '`explain`');
  const all = previews.map(({ leaked }) => leaked).reduce(addCounts, {});
  page.gap().text([`In all: ${countsInWords(all)}.`, costInWords(costOf(previews))].filter(Boolean).join(' '));
  for (const preview of previews)
    for (const danger of dangersOf(preview)) page.text(`${preview.infraID}: ${danger}`, { tone: 'red' });
  return page.toString();
}

/** What the previews leave out. It comes before the question, since a no is answered in one line. */
export function renderCaveats(
  { refused, errors, warnings }: Pick<Vouching, 'refused' | 'errors' | 'warnings'>,
  colour: boolean,
  width?: number,
): string {
  if (refused.length + errors.length + warnings.length === 0) return '';
  const page = new Page(colour, width);
  const leftOut = (text: string): Page => page.text(text, { label: 'Left out: ', labelTone: 'yellow' });
  for (const { infraID, reason } of refused.slice(0, MOST_REASONS)) leftOut(`${infraID}: ${reason}.`);
  const rest = refused.slice(MOST_REASONS).map(({ infraID }) => infraID);
  if (rest.length > 0) leftOut(`${some(rest, 10, ', ')}; \`explain\` says why.`);
  return `${page.problems(errors, 'error').problems(warnings, 'warning').toString()}\n`;
}

/** The answer is typed on its last line. */
export function renderQuestion(previews: Preview[], width?: number): string {
  const afterGrace = previews.some(({ keepsClocks }) => keepsClocks)
    ? 'After the grace period, which runs on and may be over'
    : 'After the grace period';
  const when = previews.some(({ skipsGrace }) => skipsGrace.length > 0) ? 'Starting with the next one' : afterGrace;
  const question = `Adopt ${plural(previews.length, 'cluster')}? ${when}, real passes delete all of the above. [y/N]`;
  return `${new Page(false, width).text(question).toString().trimEnd()} `;
}

function consequence({ verdict, reason, reapAfter }: Vouching['done'][number]): string {
  if (verdict === 'due') return 'It is due, so the next real pass reaps it; until then, `disown` stops that.';
  if (reapAfter) return `Real passes reap it from ${toTheSecond(reapAfter)}; until then, \`disown\` stops that.`;
  return `It is ${verdict}${reason ? ` (${reason})` : ''}, and will not be reaped.`;
}

export function renderVouching(outcome: Vouching, colour: boolean, width?: number): string {
  const { command, done, refused, errors, warnings, declined } = outcome;
  const page = new Page(colour, width);
  if (declined) return page.text('Nothing was adopted. To adopt, answer yes or pass --yes.').toString();
  for (const one of done)
    page.text(`${command === 'adopt' ? 'Adopted' : 'Disowned'} ${one.infraID}. ${consequence(one)}`, { tone: 'green' });
  for (const { infraID, reason, cure } of refused) {
    page.text(`Refused to ${command} ${infraID}: ${reason}.`, { tone: 'red' }).text(cure, { indent: 2 });
  }
  if (done.length + refused.length + errors.length === 0)
    page.text('No cluster is unclaimed. To lift a hold, adopt the cluster by name.');
  return page.problems(errors, 'error').problems(warnings, 'warning').toString();
}
