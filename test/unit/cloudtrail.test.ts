import assert from 'node:assert/strict';
import { MINUTE, toTime } from '../../src/model/values.ts';
import { KARPENTER_AGENT, pollEvent } from '../support/e2e/aws/cloudtrail.ts';
import { jsonReply } from '../support/e2e/aws/wire.ts';
import { useAdapter } from '../support/e2e/aws/without-moto.ts';

describe("reading Karpenter's polls from CloudTrail", () => {
  const world = useAdapter();
  const { aws } = world;
  let start;
  beforeEach(() => (start = world.clock.now()));

  const ago = (minutes) => start - minutes * MINUTE;
  const event = (json) => ({ at: ago(11), name: 'DescribeInstances', json });
  const byKarpenter = (requestParameters) => JSON.stringify({ userAgent: KARPENTER_AGENT, requestParameters });

  async function polls(since = 60) {
    const window = { since: toTime(ago(since)), from: toTime(ago(13)), to: toTime(ago(10)) };
    const { polls: found } = await (await world.cloudIn()).karpenterPolls(window);
    return Object.fromEntries(found.map(({ infraID, at }) => [infraID, (start - Date.parse(at)) / MINUTE]));
  }

  it('reads every page, also past empty ones, and the whole window although `since` is later', async () => {
    Object.assign(aws.proxy, { pageSize: 2, emptyPages: true });
    aws.karpenterPolls('a', ago(12), ago(6), ago(8));
    aws.karpenterPolls('b', ago(13));
    aws.karpenterPolls('c', ago(14));
    assert.deepEqual(await polls(7), { a: 6, b: 13 });
  });

  it('finds one poll at either edge of the window among 500 live Karpenters, in under a minute of pacing', async () => {
    for (let n = 0; n < 10_000; n++) aws.trailEvents(pollEvent(`live-${n % 500}`, ago(5) - n * 60));
    aws.karpenterPolls('first', ago(13));
    aws.karpenterPolls('last', ago(10));
    const found = await polls();
    assert.deepEqual([found.first, found.last, Object.keys(found).length], [13, 10, 502]);
    assert.ok(world.clock.now() - start < MINUTE);
  }).timeout(60_000);

  it('tells callers apart by their session, or by their key where two sessions have one name', async () => {
    const withKey = (key) => event(pollEvent('a', 0).json.replace('"accessKeyId":""', `"accessKeyId":"${key}"`));
    const sessions = ['one', 'one', 'two'].map((session) => pollEvent('a', ago(11), KARPENTER_AGENT, session));
    aws.trailEvents(...sessions, withKey('ASIAONE'), withKey('ASIATWO'));
    const window = { since: toTime(ago(13)), from: toTime(ago(13)), to: toTime(ago(10)) };
    const trail = await (await world.cloudIn()).karpenterPolls(window);
    assert.deepEqual([new Set(trail.polls.map(({ caller }) => caller)).size, trail.isWhole], [4, true]);
  });

  it("passes over other programs' calls, and Karpenter's that name no cluster", async () => {
    aws.trailEvents(
      pollEvent('asked-by-hand', ago(11), 'aws-cli/2.27.0'),
      event(JSON.stringify({ requestParameters: 'anything' })),
      event(byKarpenter(null)),
      event(byKarpenter({ instancesSet: { items: [{ instanceId: 'i-1' }] }, filterSet: {} })),
      event(
        byKarpenter({
          filterSet: { items: [{ name: 'instance-state-name', valueSet: { items: [{ value: 'running' }] } }] },
        }),
      ),
    );
    assert.deepEqual(await polls(), {});
  });

  for (const [name, value] of [
    ['tag:rosa:rosa-cluster-name', 'a'],
    ['tag:kubernetes.io/cluster/a', 'owned'],
    ['tag-key', 'kubernetes.io/cluster/a'],
  ]) {
    it(`counts a Karpenter's call with the filter ${name}=${value}`, async () => {
      aws.trailEvents(event(byKarpenter({ filterSet: { items: [{ name, valueSet: { items: [{ value }] } }] } })));
      assert.deepEqual(await polls(), { a: 11 });
    });
  }

  for (const [damage, json] of Object.entries({
    'is cut short': pollEvent('a', 0).json.slice(0, 200),
    'has no text': undefined,
    'is null': 'null',
    'is a list': '[]',
    'has a number for a user agent': '{"userAgent":7}',
    "is Karpenter's, and has lost its parameters": byKarpenter(undefined),
    "is Karpenter's, with filters of another shape": byKarpenter({ filterSet: { items: { name: 'x' } } }),
  })) {
    it(`fails if an event ${damage}`, async () => {
      aws.trailEvents(event(json));
      await assert.rejects(polls(), { kind: 'unavailable', code: 'bad-answer' });
    });
  }

  it('fails if a poll has no time, if the answer has no list, or if a later page is refused', async () => {
    for (const answer of [{ Events: [{ CloudTrailEvent: pollEvent('a', 0).json }] }, {}]) {
      aws.proxy.on({ action: 'LookupEvents' }, () => jsonReply(answer), { times: 1 });
      await assert.rejects(polls(), { code: 'bad-answer' });
    }
    aws.proxy.pageSize = 1;
    aws.karpenterPolls('a', ago(11), ago(12));
    aws.proxy.fail({ action: 'LookupEvents' }, 'denied', { skip: 1 });
    await assert.rejects(polls(), { kind: 'denied' });
  });
});
