import { countsTeardowns, type History, type HistoryGroup, type Reaped } from '../model/history.ts';
import { toTheSecond } from '../model/values.ts';
import { plural } from '../model/words.ts';
import { addTable, addWhatDidNotFit, type Column } from './columns.ts';
import { costCell, inDollars } from './figures.ts';
import { Page } from './terminal.ts';

const LIFETIME = 'LIFETIME $';

const vcpusCell = ({ vcpus, unsized }: Reaped): string => (vcpus === null ? '?' : `${vcpus}${unsized > 0 ? '+' : ''}`);

function leakedInWords({ teardowns = 0, leaked = 0 }: History['total']): string {
  const percent = (100 * leaked) / teardowns;
  return leaked > 0 ? `${leaked} (${percent < 1 ? '<1' : Math.floor(percent)}%)` : '0';
}

function columnsFor(by: History['by']): Column<HistoryGroup>[] {
  const number = (heading: string, cell: (group: HistoryGroup) => string, optional?: number): Column<HistoryGroup> => ({
    heading,
    cell,
    optional,
    isNumber: true,
  });
  return [
    {
      heading: by.startsWith('tag:') ? by : by.toUpperCase(),
      cell: ({ name }) => name ?? '(none)',
      tone: () => 'bold',
      isName: true,
    },
    ...(countsTeardowns(by)
      ? [
          number('TEARDOWNS', ({ teardowns }) => String(teardowns)),
          number('LEAKED', (group) => (by === 'cause' ? String(group.leaked) : leakedInWords(group))),
          number('STUCK', ({ stuck }) => String(stuck), 2),
        ]
      : []),
    ...(by === 'cluster' || countsTeardowns(by) ? [] : [number('CLUSTERS', ({ clusters }) => String(clusters), 2)]),
    number('INSTANCES', ({ instances }) => String(instances)),
    number('VCPUS', vcpusCell, countsTeardowns(by) ? 3 : undefined),
    number('LOSS $', ({ cost, unpriced }) => costCell({ perHour: cost, unpriced })),
    number(
      'STOPPED $/HOUR',
      ({ costPerHour, unpriced }) => costCell({ perHour: costPerHour, unpriced }),
      countsTeardowns(by) ? 4 : undefined,
    ),
    number(
      LIFETIME,
      (group) => costCell({ perHour: group.costSinceLaunch, unpriced: group.unpriced + group.undated }),
      1,
    ),
    { heading: 'LAST', cell: ({ lastReapedAt }) => lastReapedAt?.slice(0, 10) ?? '-', optional: 5 },
  ];
}

function addLoss(page: Page, { cost, costPerHour, unpriced, unsized }: Reaped): void {
  if (cost !== null && costPerHour !== null) {
    page.text(
      `The loss was ${inDollars(cost)} at list prices: what they cost from their cluster's deletion or adoption until their termination, which stopped ${inDollars(costPerHour)} an hour.`,
    );
  }
  if (cost === null) page.text('None of them has a recorded price, so their cost is not known.');
  else if (unpriced > 0)
    page.text(`The dollars are too low: ${plural(unpriced, 'instance')} had no price, or only a part of one.`);
  if (unsized > 0)
    page.text(`The vCPUs leave out ${plural(unsized, 'instance')} whose size and tags were not recorded.`);
}

function addLifetime(page: Page, { costSinceLaunch, undated }: Reaped): void {
  if (!costSinceLaunch) return;
  const lacking = undated > 0 ? ` It lacks that time for ${plural(undated, 'instance')} with no recorded launch.` : '';
  page
    .gap()
    .text(
      `${LIFETIME} is not the loss. It is all that the instances cost from their launch, ${inDollars(costSinceLaunch)}, and includes the time in which their clusters were in use.${lacking}`,
      { tone: 'dim' },
    );
}

export function renderHistory(
  { since, until, by, peers = [], groups, total, warnings, errors }: History,
  colour: boolean,
  width?: number,
): string {
  const page = new Page(colour, width);
  const read = errors.length > 0 ? `only ${peers.length - errors.length} of ` : '';
  const where = peers.length > 0 ? `, here and at ${read}${plural(peers.length, 'peer')}` : '';
  const start = `From ${toTheSecond(since)} to ${toTheSecond(until)}${where}`;
  if (total.instances === 0) {
    page.text(`${start}, no record lists a terminated instance.`, { tone: 'bold' });
  } else {
    const size = total.vcpus ? ` (${total.vcpus} vCPUs)` : '';
    const atLeast = errors.length > 0 || warnings.some(({ code }) => code === 'record-full') ? 'at least ' : '';
    page.text(
      `${start}: reaped ${atLeast}${plural(total.instances, 'instance')}${size} of ${plural(total.clusters, 'cluster')}.`,
      { tone: 'bold' },
    );
    addLoss(page, total);
  }
  if (total.teardowns)
    page.text(
      `Of ${plural(total.teardowns, 'teardown')}, ${leakedInWords(total)} leaked instances, and ${total.stuck} more stuck.`,
    );
  if (groups.length > 0) addWhatDidNotFit(page, addTable(page.gap(), columnsFor(by), groups), '-o csv');
  addLifetime(page, total);
  return page.problems(warnings, 'warning').problems(errors, 'error').toString();
}
