import assert from 'node:assert/strict';
import { resolveSettings } from '../../src/cli/settings/resolve.ts';
import { WaitLimit } from '../../src/cli/wait-limit.ts';
import { MINUTE, toTime } from '../../src/model/values.ts';
import { SimulatedClock } from '../../src/sandbox/clock.ts';

describe('how long --wait lasts', () => {
  const clock = new SimulatedClock(0);
  const layer = (source, values) => ({ values, sourceOf: (key) => `${key} in ${source}` });
  function limitOf(flags, installedValues = {}) {
    const installed = layer('the ConfigMap', installedValues);
    return new WaitLimit({ ...resolveSettings([layer('flags', flags), installed]), installed }, clock);
  }
  const waitingFor = (minutes) => [{ verdict: 'waiting', reapAfter: toTime(minutes * MINUTE) }];

  for (const [given, flags, installed, minutes] of [
    ['the defaults', {}, {}, 30 + 14 + 20 + 10],
    ['no guards', { cloudtrail: 'false', canary: '0' }, {}, 30 + 10],
    ['an installed timeout, which is for passes', {}, { timeout: '20m' }, 30 + 14 + 20 + 20],
    ['--timeout', { timeout: '10m' }, {}, 10],
  ]) {
    it(`is ${minutes} minutes with ${given}`, () => assert.equal(limitOf(flags, installed).length, minutes * MINUTE));
  }

  it("covers the cluster's own grace period, but does not follow an end that keeps moving", () => {
    const limit = limitOf({});
    for (const minutes of [240, 300]) limit.learn(waitingFor(minutes));
    assert.equal(limit.length, (240 + 14 + 20 + 10) * MINUTE);
  });

  it('is only the timeout while the cluster needs a person', () => {
    const limit = limitOf({});
    limit.learn([{ verdict: 'held', reason: 'paused' }]);
    assert.equal(limit.length, 10 * MINUTE);
  });
});
