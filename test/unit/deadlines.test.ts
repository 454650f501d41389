import assert from 'node:assert/strict';
import { inPass } from '../../src/pass/context.ts';
import { DEFAULTS, Scene } from '../support/scene.ts';

describe('a deadline of a pass', () => {
  for (const [message, mayBeRaised, signalOf] of [
    ['the pass ran out of time (--timeout is 10m)', true, (pass) => pass.stop],
    ['it ran out of time (it may take half of --timeout, which is 10m)', true, (pass) => pass.halfTimeout('it')],
    ['it ran out of time (its limit is 4s)', false, (pass) => pass.deadline(4000, 'it')],
  ]) {
    it(`names its own limit: ${message}`, async () => {
      const scene = new Scene();
      const reason = await inPass(scene.ports(), DEFAULTS, { passID: 'pass' }, async (pass) => {
        const signal = signalOf(pass);
        scene.wait(10);
        return signal.reason;
      });
      assert.deepEqual([reason.message, reason.cure.includes('raise --timeout')], [message, mayBeRaised]);
    });
  }
});
