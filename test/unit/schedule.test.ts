import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { setImmediate as settle } from 'node:timers/promises';
import { onSchedule, parseSchedule, timeUntilRun } from '../../src/cli/serve/schedule.ts';
import { HOUR, MINUTE } from '../../src/model/values.ts';

describe('the times of a schedule', () => {
  const startAt = (time) => mock.timers.enable({ apis: ['Date', 'setTimeout'], now: Date.parse(time) });
  afterEach(() => mock.timers.reset());

  /** The ticks of the three hours from `time`, in UTC. */
  async function ticks(schedule, time) {
    startAt(time);
    const times = [];
    const tick = () => times.push(new Date().toISOString().slice(11, 16));
    const stop = onSchedule(parseSchedule(schedule), tick, { debug() {} } as never);
    for (let minute = 0; minute < 180; minute++) {
      mock.timers.tick(MINUTE);
      await settle();
    }
    stop();
    return times.join(' ');
  }

  const HALF_HOURLY = '05:30 06:00 06:30 07:00 07:30 08:00';
  for (const [what, schedule, from, expected] of [
    ['go on when summer time ends', 'TZ=America/New_York */30 * * * *', '2026-11-01T05:00Z', HALF_HOURLY],
    ['go on when it begins', 'TZ=America/New_York */30 * * * *', '2026-03-08T05:00Z', HALF_HOURLY],
    ['come in both of the hours that repeat', 'TZ=America/New_York 30 1 * * *', '2026-11-01T05:00Z', '05:30 06:30'],
    ["are the time zone's", 'TZ=Asia/Kathmandu @daily', '2026-06-01T17:00Z', '18:15'],
    ['come once on a day that matches twice', 'TZ=UTC 0 6 1 * 1', '2026-06-01T05:00Z', '06:00'],
  ]) {
    it(what, async () => assert.equal(await ticks(schedule, from), expected));
  }

  it('are known ahead, across a weekend', () => {
    startAt('2026-06-05T16:30Z');
    assert.equal(timeUntilRun(parseSchedule('TZ=UTC 0 9-17 * * 1-5'), 3), 65.5 * HOUR);
    assert.equal(timeUntilRun(parseSchedule('TZ=UTC 0 0 6 * 0,6'), 2), 31.5 * HOUR);
    assert.equal(timeUntilRun(parseSchedule('@every 5m'), 3), 15 * MINUTE);
  });
});
