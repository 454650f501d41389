import type { Installation } from '../../pass/context.ts';
import type { Handler } from '../handler.ts';
import { passOptions } from '../connect.ts';
import { onePass } from '../one-pass.ts';
import { showReport } from '../outcome.ts';
import { orOpenGates, readyForPasses } from '../rescue.ts';
import { checkTarget, waitUntilFinished } from '../wait.ts';

/** The parser of schedules is loaded only for a CronJob's pass. */
async function installationOn(cron: string): Promise<Installation> {
  const { parseSchedule, timeUntilRun } = await import('../serve/schedule.ts');
  const schedule = parseSchedule(cron, '--started-by');
  return { timeUntilRun: (nth) => timeUntilRun(schedule, nth) };
}

export const reapCommand: Handler = async (run, _, options) => {
  const { only, wait } = options;
  checkTarget(options);
  const { ports } = await readyForPasses(run);
  if (wait && only !== undefined) return waitUntilFinished(run, ports, only, options.for === 'empty');
  const { startedBy } = run.settings;
  const given = { ...passOptions(run), only };
  if (startedBy !== undefined && only === undefined)
    given.installation = await orOpenGates(run, () => installationOn(startedBy));
  return showReport(run, (await onePass(ports, run.settings, given)).report);
};
