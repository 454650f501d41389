/** Schedules: all that a CronJob takes, and a sixth field in front for seconds. */
import { createTask, parse, validateDetailed, type ScheduledTask } from 'node-cron';
import { unique } from '../../model/collections.ts';
import { messageOf, usageError, type Failure } from '../../model/failure.ts';
import type { Log } from '../../model/ports.ts';
import { DAY, SECOND, parseDuration } from '../../model/values.ts';

/** node-cron patterns, of which any one may match. */
interface Patterns {
  patterns: string[];
  timezone?: string;
}

export type Schedule = { every: number } | Patterns;

/** The last value of each field, from seconds to the day of the week. */
const LAST = [59, 59, 23, 31, 12, 6];
const [DAY_OF_MONTH, DAY_OF_WEEK] = [3, 5];
const LONGEST_SCHEDULE = 1000;

/** node-cron knows `?` only for days, and no `5/10` for "from 5, every 10". */
const forNodeCron = (field: string, index: number): string =>
  field
    .split(',')
    .filter(Boolean)
    .map((item) => item.replace(/^\?/, '*').replace(/^(\w+)\//, `$1-${LAST[index]}/`))
    .join(',') || field;

const isEveryDay = (field = ''): boolean => field.split(',').some((item) => item === '*' || item === '*/1');

function patternsOf(text: string): string[] {
  const given = text.split(/\s+/);
  if (given.length !== 5 && given.length !== 6) return [text];
  const fields = (given.length === 5 ? ['0', ...given] : given).map(forNodeCron);
  if (isEveryDay(fields[DAY_OF_MONTH]) || isEveryDay(fields[DAY_OF_WEEK])) return [fields.join(' ')];
  // With both, a CronJob runs on the days that match either. node-cron would want both to match.
  return [DAY_OF_MONTH, DAY_OF_WEEK].map((day) => fields.map((field, n) => (n === day ? '*' : field)).join(' '));
}

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat('en', { timeZone }));
  } catch {
    return false;
  }
}

export function parseSchedule(text: string, flag = '--schedule'): Schedule {
  const refusal = (why: string): Failure =>
    usageError(
      `${flag} cannot be "${text.slice(0, 80)}": ${why}`,
      "Write a cron expression such as '*/5 * * * *', or '@every 5m'.",
    );
  if (text.length > LONGEST_SCHEDULE) throw refusal(`it is longer than ${LONGEST_SCHEDULE} characters`);
  const [, timezone, rest = ''] = /^(?:(?:CRON_)?TZ=(\S+)\s+)?(.*)$/s.exec(text.trim()) ?? [];
  if (timezone !== undefined && !isTimeZone(timezone)) throw refusal(`${timezone} is not a time zone`);
  if (rest.startsWith('@every ')) {
    const every = parseDuration(rest.slice('@every '.length));
    if (every === undefined || every > 20 * DAY) throw refusal('@every takes a duration of at most 20d');
    return { every: Math.max(every, SECOND) };
  }
  // node-cron writes out a range before it checks its ends.
  if (/(?<![/\d])0*[1-9]\d\d/.test(rest)) throw refusal('a number in it is too large');
  const patterns = patternsOf(rest);
  const [error] = patterns.flatMap((pattern) => validateDetailed(pattern).errors);
  if (error) throw refusal(error.message);
  return { patterns, timezone };
}

/** Asks node-cron about each pattern, in the schedule's time zone. These tasks are never started. */
const matchersOf = ({ patterns, timezone }: Patterns): ScheduledTask[] =>
  patterns.map((pattern) => createTask(pattern, () => undefined, { timezone }));

/** How long it is from now until the schedule's `nth` next run. */
export function timeUntilRun(schedule: Schedule, nth: number): number {
  if ('every' in schedule) return nth * schedule.every;
  const matchers = matchersOf(schedule);
  const runs = unique(matchers.flatMap((matcher) => matcher.getNextRuns(nth).map(Number))).sort((a, b) => a - b);
  for (const matcher of matchers) void matcher.destroy();
  return Math.max(...runs.slice(0, nth)) - Date.now();
}

/**
 * Calls `tick` at each time of the schedule, until the returned function is called. A task in a time zone would sleep
 * through the hour that repeats when summer time ends. So one in UTC wakes each minute, and asks whether it matches.
 */
export function onSchedule(schedule: Schedule, tick: () => void, log: Log): () => void {
  if ('every' in schedule) {
    const timer = setInterval(tick, schedule.every);
    return () => clearInterval(timer);
  }
  const matchers = matchersOf(schedule);
  const tickIfDue = ({ date }: { date: Date }): void => {
    if (matchers.some((matcher) => matcher.match(date))) tick();
  };
  const say = (message: unknown): void => log.debug({}, `node-cron: ${messageOf(message)}`);
  const options = { timezone: 'UTC', logger: { info: say, debug: say, warn: say, error: say } };
  const seconds = unique(schedule.patterns.flatMap((pattern) => parse(pattern).second));
  const waker = createTask(`${seconds.join(',')} * * * * *`, tickIfDue, options);
  // A tick that the event loop was too busy for is run late, not dropped.
  waker.on('execution:missed', tickIfDue);
  void waker.start();
  return () => [waker, ...matchers].forEach((task) => void task.destroy());
}
