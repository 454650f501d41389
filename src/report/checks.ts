import type { Check } from '../model/check.ts';
import { groupBy } from '../model/collections.ts';
import { plural } from '../model/words.ts';
import { Page } from './terminal.ts';

/** What is fine takes one paragraph for each area, so that what is not stands out. */
export function renderChecks(checks: Check[], colour: boolean, width?: number): string {
  const page = new Page(colour, width);
  for (const [area, group] of groupBy(checks, (check) => check.area)) {
    page.gap().text(area, { tone: 'bold' });
    const fine = group.filter(({ status }) => status === 'ok').map(({ name }) => name);
    if (fine.length > 0) page.text(fine.join('; '), { indent: 2, label: 'ok    ', labelTone: 'green' });
    for (const { status, name, detail, cure, commands = [] } of group.filter((check) => check.status !== 'ok')) {
      const [label, labelTone] = status === 'fail' ? (['FAIL  ', 'red'] as const) : (['warn  ', 'yellow'] as const);
      page.text(detail ? `${name}: ${detail}` : name, { indent: 2, label, labelTone });
      if (cure) page.text(cure, { indent: 8 });
      for (const command of commands) page.command(command, 8);
    }
  }
  const count = (status: Check['status']): number => checks.filter((check) => check.status === status).length;
  return page
    .gap()
    .text(`${count('ok')} ok, ${plural(count('warn'), 'warning')}, ${plural(count('fail'), 'failure')}.`, {
      tone: 'bold',
    })
    .toString();
}
