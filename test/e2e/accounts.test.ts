import assert from 'node:assert/strict';
import { karpenterTags, serviceTags } from '../support/e2e/aws/fixtures.ts';
import {
  assertGone,
  assertKept,
  assertNoAwsWrite,
  PROD,
  runningCluster,
  seeThenDelete,
} from '../support/e2e/scenarios.ts';
import { aws, reaper, useWorld } from '../support/e2e/world.ts';

const [SECOND, THIRD] = ['222222222222', '033333333333'];
const ROLE = '--role-arn arn:aws:iam::{account}:role/reaper';

const assumed = ({ awsCalls }) => awsCalls.filter(({ action }) => action === 'AssumeRole').map(({ params }) => params);
const assuming = (account) => (call) => call.params.RoleArn?.includes(account);

/** A deleted cluster in each of these places, with `cloud` for its account and region. */
async function deletedIn(places, args = ROLE) {
  const clusters = [];
  for (const [n, place] of places.entries())
    clusters.push(Object.assign(await runningCluster(`c${n}-x7k2p`, place), { cloud: aws.in(place) }));
  await seeThenDelete(clusters, args);
  return clusters;
}

describe('many accounts', () => {
  useWorld();

  it('assumes each role once, with the external ID and the pass ID, and keeps a namesake in another account', async () => {
    const clusters = await deletedIn([
      {},
      { account: SECOND },
      { account: SECOND, region: 'eu-west-1' },
      { account: THIRD },
    ]);
    const namesakes = await aws.in({ account: THIRD }).instances('c1-x7k2p', 1);
    const result = await reaper.reapNow(`${ROLE} --external-id fleet-7`);
    for (const { ids, cloud } of clusters) await assertGone(ids, cloud);
    assert.equal(result.verdict('c1-x7k2p', { account: THIRD }), 'unclaimed');
    await assertKept(namesakes, aws.in({ account: THIRD }));

    assert.deepEqual(
      assumed(result)
        .map(({ RoleArn }) => RoleArn)
        .sort(),
      [THIRD, SECOND].map((id) => `arn:aws:iam::${id}:role/reaper`),
    );
    for (const { ExternalId, RoleSessionName } of assumed(result)) {
      assert.equal(ExternalId, 'fleet-7');
      assert.ok(RoleSessionName.includes(result.json.passID));
      assert.match(RoleSessionName, /^[\w+=,.@-]{2,64}$/);
    }
  });

  it('calls a dead cluster unknown, never clean, when no role leads to its account', async () => {
    const [cluster] = await deletedIn([{ account: SECOND }]);
    for (const args of ['', `--role-arn arn:aws:iam::${THIRD}:role/reaper`]) {
      const result = await reaper.reapNow(args, { status: 1 });
      assert.equal(result.verdict(cluster.infraID), 'unknown');
      assert.match(result.output, /--role-arn/);
    }
    assertNoAwsWrite();
  });

  it('searches an account that no cluster names only with --account', async () => {
    await aws.in({ account: THIRD }).instance('stranger-z1');
    assert.deepEqual((await reaper.scan(ROLE)).json.clusters, []);
    assert.equal(
      (await reaper.scan(`${ROLE} --account ${THIRD}`)).verdict('stranger-z1', { account: THIRD }),
      'unclaimed',
    );
  });

  it('lets an account that refuses spoil no other', async () => {
    const [refusing, other] = await deletedIn([{ account: SECOND }, { account: THIRD }]);
    aws.proxy.fail(assuming(SECOND), 'denied');
    const result = await reaper.reapNow(ROLE, { status: 1 });
    assert.equal(result.verdict(refusing.infraID), 'unknown');
    assert.deepEqual([...new Set(result.json.errors.map(({ account }) => account))], [SECOND]);
    await assertKept(refusing.ids, refusing.cloud);
    await assertGone(other.ids, other.cloud);
  });

  for (const [title, match] of [
    ['STS', assuming(SECOND)],
    ['EC2', { account: SECOND, service: 'ec2' }],
  ]) {
    it(`lets an account whose ${title} hangs spoil no other`, async () => {
      const [hanging, other] = await deletedIn([{ account: SECOND }, { account: THIRD }]);
      aws.proxy.hang(match);
      assert.equal(
        (await reaper.reapNow(`${ROLE} --request-timeout 3s`, { status: 1 })).verdict(hanging.infraID),
        'unknown',
      );
      await assertGone(other.ids, other.cloud);
    });
  }

  for (const [partition, region] of [
    ['aws-us-gov', 'us-gov-west-1'],
    ['aws-cn', 'cn-north-1'],
  ]) {
    it(`works in ${partition}, and calls no region outside it`, async () => {
      const args = `--role-arn arn:${partition}:iam::{account}:role/reaper`;
      const options = { env: { AWS_REGION: region } };
      const cluster = await runningCluster(PROD, { account: SECOND, region });
      const cloud = aws.in({ account: SECOND, region });
      const ids = [
        ...cluster.ids,
        await cloud.launchTemplate(karpenterTags(PROD)),
        await cloud.loadBalancer('classic', serviceTags(PROD)),
      ];
      await cluster.startDeleting();
      await reaper.reapNow(`${args} --resources launch-templates,load-balancers`, options);
      await assertGone(ids, cloud);
      assert.deepEqual([...new Set(aws.proxy.calls.map((call) => call.region))], [region]);
    });
  }
});
