/** How a command's result becomes output and an exit status. */
import { isFailure, problemOf, type Problem } from '../model/failure.ts';
import { EXIT, PROGRAM, type Verdict } from '../model/names.ts';
import type { PrintedReport } from '../model/report.ts';
import { toTime } from '../model/values.ts';
import { reportCSV } from '../report/csv.ts';
import { renderHTML } from '../report/html.ts';
import { renderJSON } from '../report/json.ts';
import { remainsInLines } from '../report/remains.ts';
import { isLeaking, noticesOf } from '../report/sentences.ts';
import { renderTable } from '../report/table.ts';
import { Page } from '../report/terminal.ts';
import { systemClock } from './clock.ts';
import { endProgress, print, printToStderr, wantsColour } from './console.ts';
import type { Invocation } from './invocation.ts';
import { commandsWithSameFlags, remainsWithSameFlags } from './same-flags.ts';
import { terminalWidth } from './width.ts';

export function statusOf(errors: Problem[]): number {
  if (errors.some(({ source }) => source === 'settings')) return EXIT.usage;
  return errors.length > 0 ? EXIT.failed : EXIT.done;
}

/** `verdict` narrows what is listed and never the exit status, so that a filter cannot hide a leak from a pipeline. */
export function showReport(run: Invocation, found: PrintedReport, { verdict }: { verdict?: Verdict[] } = {}): number {
  const { output, failOnLeaks } = run.settings;
  const clusters = found.clusters.map((one) => ({ ...one, ...commandsWithSameFlags(run, one) }));
  const report = { ...found, clusters, remains: found.remains?.map((one) => remainsWithSameFlags(run, one)) };
  const chosen = clusters.filter((one) => verdict?.includes(one.verdict) ?? true);
  run.show({ ...report, clusters: chosen, verdictFilter: verdict }, () => {
    if (output === 'csv') return reportCSV(chosen);
    if (output === 'html') return renderHTML(report, Date.parse(report.finishedAt), undefined, verdict);
    return renderTable(report, { colour: run.colour, width: terminalWidth(), verdict });
  });
  if (output === 'csv')
    for (const notice of [...noticesOf(report), ...remainsInLines(report)]) run.log.warn({}, notice);

  const status = statusOf(report.errors) || (failOnLeaks && clusters.some(isLeaking) ? EXIT.leaks : EXIT.done);
  if (status === EXIT.leaks && !chosen.some(isLeaking))
    run.log.warn({}, 'the exit status is 3 for leaks that --verdict leaves out: --fail-on-leaks counts every cluster');
  return status;
}

/** For a command that could not even start. With `-o json` there is still one document. */
export function showFailure(error: unknown, command: string, asked: { output?: unknown; dryRun?: unknown }): number {
  const problem = problemOf(isFailure(error, 'usage') ? 'settings' : 'kubernetes', error);
  endProgress();
  const page = new Page(wantsColour(process.stderr), terminalWidth(process.stderr));
  page.row([`${PROGRAM}: ${problem.message}`, 'red']);
  if (problem.cure) page.text(problem.cure);
  printToStderr(page.toString());
  if (problem.code === 'internal' && error instanceof Error) printToStderr(`${error.stack}\n`);

  if (asked.output === 'json') {
    const now = toTime(systemClock.now());
    const dryRun = command !== 'reap' || asked.dryRun !== false;
    const blank = {
      schemaVersion: 1,
      command,
      startedAt: now,
      finishedAt: now,
      dryRun,
      complete: false,
      clusters: [],
      scopes: [],
    };
    print(renderJSON({ ...blank, errors: [problem], warnings: [] }));
  }
  return statusOf([problem]);
}
