import assert from 'node:assert/strict';
import { checkPrices, checkTrail } from '../../src/cli/selftest/answers.ts';
import { fenced } from '../../src/cli/selftest/fence.ts';
import { MINUTE, toTime } from '../../src/model/values.ts';
import { HOME, Sandbox } from '../../src/sandbox/sandbox.ts';

describe("selftest's parts", () => {
  const { signal } = new AbortController();
  const plan = {
    name: 'test-live',
    scope: HOME,
    template: { subnet: { zone: 'us-east-1a' }, instanceType: 't3.nano' },
  };
  let sandbox, actors;
  beforeEach(() => {
    sandbox = new Sandbox();
    actors = { reaper: sandbox.ports().cloud(), clock: sandbox.clock, settings: { timeout: 10 * MINUTE }, signal };
  });

  it('let a pass change only what the test launched, even if something else has its tags', async () => {
    const aws = sandbox.aws();
    const [ours, copy] = [aws.add('instances', 'test-dead'), aws.add('instances', 'test-dead')];
    const template = aws.add('launch-templates', 'test-dead');
    const cloud = fenced({ ...actors.reaper, in: () => aws }, ['test-dead'], [ours]).in(HOME, signal);
    for (const change of [
      () => cloud.terminate([ours, copy], true),
      () => cloud.liftProtection(copy, 'disableApiTermination'),
      () => cloud.remove({ kind: 'launch-templates', id: template }),
    ])
      await assert.rejects(change, /selftest did not launch/);
    await cloud.terminate([ours], false);
    sandbox.clock.advance(5 * MINUTE);
    assert.deepEqual([ours, copy, template].map(aws.exists, aws), [false, true, true]);
  });

  it('wait for a poll that CloudTrail delivers late, and fail if none comes', async () => {
    assert.equal((await checkTrail(actors, plan, sandbox.clock.now())).status, 'fail');
    sandbox.clock.advance(60 * MINUTE);
    sandbox.aws().polls.push({ infraID: 'test-live', at: toTime(sandbox.clock.now()) });
    assert.equal((await checkTrail(actors, plan, sandbox.clock.now())).status, 'ok');
  });

  it('fail if a price list can be read and has no instance in it', async () => {
    const { status, detail } = await checkPrices(actors, plan);
    assert.deepEqual([status, detail], ['fail', 'no price was found for: on-demand, spot']);
  });
});
