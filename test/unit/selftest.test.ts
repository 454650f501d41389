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

  function trailWith(...polls) {
    const at = toTime(sandbox.clock.now());
    sandbox.aws().polls.push(...polls.map(([infraID, caller]) => ({ infraID, caller, at })));
    return checkTrail(actors, plan, sandbox.clock.now());
  }

  it("wait for the test's poll, which CloudTrail delivers late, and say whether a real one was read too", async () => {
    assert.deepEqual(await trailWith([plan.name, 'sre']), { status: 'ok', detail: "the test's own imitation" });
    assert.match((await trailWith([plan.name, 'sre'], ['web', 'karpenter'])).detail, /and a real Karpenter's/);
  });

  it("fail if no poll has the test's name, however many others are read", async () => {
    const { status, detail } = await trailWith(['web', 'karpenter']);
    assert.deepEqual([status, detail], ['fail', "the test's own poll did not show within 10m"]);
  });

  it('fail if an event does not say who made the call', async () => {
    const { status, detail } = await trailWith([plan.name, 'sre'], ['web', undefined]);
    assert.equal(status, 'fail');
    assert.match(detail, /userIdentity/);
  });

  it('fail if a price list can be read and has no instance in it', async () => {
    const { status, detail } = await checkPrices(actors, plan);
    assert.deepEqual([status, detail], ['fail', 'no price was found for: on-demand, spot']);
  });
});
