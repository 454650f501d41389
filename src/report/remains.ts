/** The list of what a cluster has left, at a terminal. */
import { groupBy, sum, unique } from '../model/collections.ts';
import { inTheWay, typesInWords, type Remains, type RemnantReport } from '../model/remains.ts';
import type { PrintedReport } from '../model/report.ts';
import { scopeKey } from '../model/scope.ts';
import { plural } from '../model/words.ts';
import { inDollars, lacksFullPrice } from './figures.ts';
import type { Page } from './terminal.ts';

const MOST_OF_A_GROUP = 10;

/** "$0.05 an hour", "at least $0.05 an hour", "free" or "cost not known". */
function costInWords(items: RemnantReport[]): string {
  const known = items.flatMap(({ costPerHour }) => costPerHour ?? []);
  const isWhole = !items.some(lacksFullPrice);
  if (sum(known) === 0) return isWhole ? 'free' : 'cost not known';
  return `${isWhole ? '' : 'at least '}${inDollars(sum(known))} an hour`;
}

const vpcInWords = ({ keepsVpc }: RemnantReport): string =>
  keepsVpc === null ? 'may keep the VPC' : keepsVpc ? 'keeps the VPC' : 'does not keep the VPC';

/** One sentence for the whole list. */
function remainsInWords(remains: Remains): string {
  const { items, complete } = remains;
  const caveat = complete ? '' : ' The list is incomplete.';
  if (items.length === 0) return (complete ? 'Nothing has its tags.' : 'Nothing with its tags was found.') + caveat;
  const blocking = inTheWay(remains);
  const ofWhich = blocking.length > 0 ? `In the way: ${typesInWords(blocking)}.` : 'None is in the way.';
  return `${plural(items.length, 'thing')} left, ${costInWords(items)}. ${ofWhich}${caveat}`;
}

/** Things that are alike share a heading. */
const remnantGroups = (items: RemnantReport[]): { heading: string; items: RemnantReport[] }[] =>
  [...groupBy(items, (one) => JSON.stringify([one.type, one.confirmed, one.keepsVpc, one.deletedBy])).values()].map(
    (group) => {
      const [first] = group;
      const facts = `${first.confirmed ? '' : ', unconfirmed'}: ${vpcInWords(first)}; ${costInWords(group)}`;
      return { heading: `${typesInWords(group)}${facts}. Normally deleted by ${first.deletedBy}.`, items: group };
    },
  );

function addItems(page: Page, title: string, all: RemnantReport[]): void {
  if (all.length > 0) page.gap().text(title, { indent: 2, tone: 'bold' });
  for (const { heading, items } of remnantGroups(all)) {
    page.text(heading, { indent: 2, label: '- ', tone: items[0]?.inTheWay ? 'yellow' : 'plain' });
    const shown = items.slice(0, MOST_OF_A_GROUP);
    for (const { id, name, state } of shown)
      page.text([id, !id.startsWith('arn:') && name, state && `(${state})`].filter(Boolean).join(' '), { indent: 6 });
    if (items.length > shown.length)
      page.text(`and ${items.length - shown.length} more (-o json lists all)`, { indent: 6 });
    for (const command of unique(shown.flatMap(({ command }) => command ?? []))) page.command(command, 6);
  }
}

export function addRemains(page: Page, remains: Remains): void {
  const { infraID, items, caution, errors } = remains;
  page.gap().text(`What is left of ${infraID} in ${scopeKey(remains)}`, { tone: 'bold' });
  page.text(remainsInWords(remains), { indent: 2 });
  if (caution && items.length > 0) page.text(`No \`aws\` command is given, because ${caution}.`, { indent: 2 });
  addItems(page, 'In the way', inTheWay(remains));
  addItems(
    page,
    'Not in the way: its network, its data, and other services',
    items.filter((item) => !item.inTheWay),
  );
  if (items.some(({ confirmed }) => !confirmed))
    page.gap().text('Unconfirmed: only the Tagging API names it, which lists deleted things for hours.', { indent: 2 });
  // A policy that lacks one of these rights usually lacks ten, with one cure.
  for (const [first, ...rest] of groupBy(errors, ({ code, cure }) => `${code} ${cure}`).values()) {
    const more = rest.length > 0 ? ` (and ${plural(rest.length, 'more read')})` : '';
    page.gap().text(first.message + more, { indent: 2, label: 'incomplete: ', labelTone: 'yellow' });
    if (first.cure) page.text(first.cure, { indent: 14 });
  }
}

/** For outputs that have no room for the lists. */
export const remainsInLines = ({ remains = [], only }: PrintedReport): string[] =>
  remains.flatMap((one) => {
    if (only !== undefined) return `${one.infraID}: ${remainsInWords(one)}`;
    return inTheWay(one).length > 0 ? `${one.infraID} left ${typesInWords(inTheWay(one))}.` : [];
  });

/** A pass for all clusters gives a line to each clean one that it listed, if something is in the way. */
export function addAllRemains(page: Page, report: PrintedReport): void {
  if (report.only !== undefined) return report.remains?.forEach((one) => addRemains(page, one));
  const lines = remainsInLines(report);
  if (lines.length > 0) page.gap().text('Clean, but not empty (`explain` lists what is left):');
  for (const line of lines) page.text(line, { indent: 2 });
}
