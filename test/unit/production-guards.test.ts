import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { checkGuards } from '../../src/cli/doctor/guards.ts';
import { flagLayer, resolveSettings } from '../../src/cli/settings/resolve.ts';

const settingsIn = (name) => parse(readFileSync(`chart/values-${name}.yaml`, 'utf8'), { schema: 'failsafe' }).settings;

const off = (given, isWatching = true) =>
  checkGuards(resolveSettings([flagLayer(given)]).settings, isWatching)
    .filter(({ status }) => status !== 'ok')
    .map(({ name }) => name);

describe("doctor's production guards", () => {
  it('are all on by default and with the values for production', () => {
    assert.deepEqual([off({}), off(settingsIn('production'))], [[], []]);
  });

  it('name what the values for CI turn off, and a missing watch', () => {
    assert.deepEqual(off(settingsIn('ci')), ['time to notice a mistake', 'canary', 'leakLimit', 'cloudtrail']);
    assert.deepEqual(off({}, false), ['the watch']);
  });

  for (const [change, guard] of [
    [{ gracePeriod: '29m' }, 'time to notice a mistake'],
    [{ finalizer: true }, 'time to notice a mistake'],
    [{ canary: '0' }, 'canary'],
    [{ leakLimit: 'off' }, 'leakLimit'],
    [{ cloudtrail: false }, 'cloudtrail'],
    [{ eksCheck: false }, 'eksCheck'],
  ]) {
    it(`lose ${guard} with ${JSON.stringify(change)}`, () => assert.deepEqual(off(change), [guard]));
  }
});
