import assert from 'node:assert/strict';
import { blocks, read } from '../release/support/markdown.ts';
import { pollEvent } from '../support/e2e/aws/cloudtrail.ts';
import { allows } from '../support/e2e/aws/iam.ts';
import { IMAGES } from '../support/e2e/aws/launch.ts';
import { ec2Reply, errorReply, jsonReply, listOf, textOf } from '../support/e2e/aws/wire.ts';
import { Child, tempDir } from '../support/e2e/children.ts';
import { Result } from '../support/e2e/result.ts';
import { COMMAND } from '../support/e2e/runner.ts';
import { until } from '../support/e2e/wait.ts';
import { aws, reaper, useWorld } from '../support/e2e/world.ts';

const ROLE = 'arn:aws:iam::123456789012:role/karpenter-reaper';
const EVERYTHING = '--require-tag reaped-by=east';
const USERS_POLICY = JSON.parse(blocks(read('docs/selftest.md'), 'json')[0]);
const ANYTHING = { Statement: [{ Effect: 'Allow', Action: '*', Resource: '*' }] };
const LAUNCH = { action: 'RunInstances', dryRun: false };

const byRole = (action) => (call) => call.session && call.action === action && !call.dryRun;
const withStatus = ({ json }, wanted) => json.checks.filter(({ status }) => status === wanted).map(({ id }) => id);

describe('selftest', () => {
  useWorld();
  let subnet, policies, bystander, child;

  beforeEach(async () => {
    reaper.onDefaults();
    subnet = textOf(await aws.query('ec2', 'DescribeSubnets'), 'subnetId');
    bystander = await aws.instance('prod-x7k2p', {
      tags: { 'reaped-by': 'east', 'karpenter-reaper.io/selftest': 'x' },
    });
    policies = { user: USERS_POLICY, role: await reaper.policy(`--no-dry-run ${EVERYTHING}`) };
    aws.proxy.fail((call) => !allows(call.session ? policies.role : policies.user, call), 'denied');
  });
  afterEach(() => child?.kill());

  /** With no kubeconfig. Whatever happens in a run, it must not have named the bystander in any call. */
  async function selftest(flags, { status = 1, input } = {}) {
    const args = `selftest --subnet ${subnet} ${flags}`.trim().split(' ');
    child = new Child(process.execPath, [COMMAND, ...args], { env: { HOME: tempDir('home'), ...aws.env }, input });
    const result = new Result({ args, ...(await child.exited) });
    assert.deepEqual(aws.proxy.crashes, []);
    assert.equal(result.status, status, `${result}`);
    assert.ok(!aws.proxy.calls.some(({ body }) => body.includes(bystander) || body.includes('prod-x7k2p')));
    return result;
  }
  const asRole = (flags = '', options) => selftest(`--role-arn ${ROLE} --yes -o json ${flags}`, options);

  const instances = () => aws.proxy.inventory.list(aws, 'DescribeInstances');
  const running = async () => aws.surviving((await instances()).map(({ id }) => id));
  const assertCleanedUp = async () => assert.deepEqual(await running(), [bystander]);
  const idsOf = async (...purposes) =>
    (await instances()).filter(({ tags }) => purposes.includes(tags.Name?.split('-').at(-1))).map(({ id }) => id);

  /** The tags that a launch gives to one type of resource. */
  function tagsFor(type, params) {
    const n = listOf(params, 'TagSpecification', '.ResourceType').indexOf(type) + 1;
    return listOf(params, `TagSpecification.${n}.Tag`, '.Key');
  }

  it('shows every fact in a strict new account, with no more rights than the manual gives, and leaves nothing', async () => {
    const group = await aws.securityGroup('mine', { team: 'sre' });
    await aws.terminate(bystander);
    Object.assign(aws.proxy.launchLimits, { isFreePlan: true, vcpuQuota: 5, subnetOwner: '999999999999' });
    const breaksPolicy = ({ action, params }) =>
      action === 'RunInstances' &&
      (params['BlockDeviceMapping.1.Ebs.Encrypted'] !== 'true' || !tagsFor('volume', params).includes('team'));
    aws.proxy.fail(breaksPolicy, 'denied');
    // After each launch, the next three searches by tag do not show it yet.
    let lag = 0;
    aws.proxy.after(LAUNCH, () => (lag = 3), { times: 2 });
    const isLagging = ({ action, params }) =>
      action === 'DescribeInstances' && params['Filter.1.Name'] === 'tag-key' && lag-- > 0;
    aws.proxy.on(isLagging, (call) => ec2Reply(call, '<reservationSet/>'));

    assert.match((await asRole('', { status: 2 })).stderr, /is shared by account 999999999999[^]*--security-group/);
    const untagged = await selftest(`--security-group ${group}`);
    assert.match(untagged.stdout, /UnauthorizedOperation[^]*--tag/);
    assert.doesNotMatch(untagged.stderr, /Launch them/);
    assert.deepEqual(aws.proxy.writes(), []);

    const { json } = await asRole(`${EVERYTHING} --security-group ${group} --tag team=sre`, { status: 0 });
    const facts =
      'read found terminated live kept protected iam-kept untagged iam-untagged force prices cloudtrail clean-up';
    assert.deepEqual(withStatus({ json }, 'ok'), facts.split(' '));
    assert.deepEqual([json.ok, json.reapedAs, json.image, json.leftBehind], [true, ROLE, IMAGES.newest.imageId, []]);
    assert.deepEqual(await running(), []);

    const reaped = aws.proxy.seen(byRole('TerminateInstances')).flatMap(({ ids }) => ids);
    assert.deepEqual(new Set(reaped), new Set(await idsOf('dead', 'protected')));
    assert.equal(aws.proxy.seen(LAUNCH).length, 8);
    for (const { params, session } of aws.proxy.seen(LAUNCH)) {
      assert.deepEqual(
        [session, params.InstanceType, params['NetworkInterface.1.AssociatePublicIpAddress']],
        [undefined, 't3.micro', 'false'],
      );
      assert.equal(params.InstanceInitiatedShutdownBehavior, 'terminate');
      assert.equal(params['MetadataOptions.HttpEndpoint'], 'enabled');
      assert.equal(atob(params.UserData), '#!/bin/sh\nshutdown -h +45\n');
    }
  });

  it('asks first, takes a type that the zone offers, and with no role says that IAM was not checked', async () => {
    policies.user = ANYTHING;
    aws.proxy.launchLimits.offeredTypes = ['m5.large', 'm5.xlarge'];
    const { stdout } = await selftest('--no-cloudtrail', { input: 'y\n', status: 0 });
    assert.match(stdout, /^launch +6 m5.large instances of ami-00000002, 2 at a time$/m);
    assert.doesNotMatch(stdout, /CloudTrail/);
    assert.match(stdout, /^ok +a dead cluster's instances are terminated: i-/m);
    assert.match(stdout, /^warn +IAM itself refuses .*not checked[^]*--role-arn/m);
    await assertCleanedUp();
  });

  it('launches nothing without a yes, or with input that cannot work', async () => {
    const planOf = async (flags) => (await selftest(`--role-arn ${ROLE} ${flags}`, { input: 'n\n' })).stdout;
    assert.match(await planOf('--instance-type m5.xlarge'), /^cost +\$0\.384 an hour[^]*nothing was launched/m);
    for (const flags of ['--instance-type t4g.micro', `--image ${IMAGES.arm.imageId}`])
      assert.match(await planOf(flags), /^launch +6 t4g.micro instances of ami-00000003/m);
    for (const [flags, message] of [
      [`--role-arn ${ROLE}`, /Pass --yes/],
      ['--yes --subnet subnet-00000000', /has no subnet subnet-00000000/],
      ['--yes --image ami-00000000', /has no image ami-00000000/],
      [`--yes --image ${IMAGES.windows.imageId}`, /would not end by themselves/],
      [`--yes --role-arn ${ROLE.replace('123', '999')}`, /is not in account 123456789012/],
      ['--yes --instance-type t9.micro', /the zone us-east-1. does not offer t9.micro/],
      ['--yes --instance-type t3.*', /--instance-type cannot be/],
      [`--yes --instance-type t3.micro --image ${IMAGES.arm.imageId}`, /is for arm64, which t3.micro cannot run/],
      ['--yes --tag team', /--tag cannot be/],
      ['--yes --tag kubernetes.io/cluster/web=owned', /--tag cannot be/],
      ['--yes --region all', /needs one region/],
      ['--yes --dry-run', /has no dry run/],
    ])
      assert.match((await selftest(flags, { status: 2 })).stderr, message);
    assert.deepEqual(aws.proxy.writes(), []);
  });

  const AFTER_TERMINATING = ['live', 'kept', 'protected', 'iam-kept', 'force'];
  /** Each spoils AWS, and names the lines that must then fail. No other may. */
  const FALSE = {
    async 'the role is too wide, and prices and the trail have another form'() {
      policies.role = ANYTHING;
      aws.proxy.on({ action: 'GetProducts' }, () => jsonReply({ PriceList: ['{"product":{},"offers":{}}'] }));
      aws.proxy.isTrailLate = true;
      const { json, ...event } = pollEvent('web-a1b2c', Date.now());
      aws.trailEvents({ ...event, json: JSON.stringify({ ...JSON.parse(json), requestParameters: 'elsewhere' }) });
      return { flags: EVERYTHING, failing: ['iam-kept', 'iam-untagged', 'prices', 'cloudtrail'] };
    },
    async 'the role is read-only'() {
      policies.role = await reaper.policy();
      return { failing: ['terminated'], unchecked: AFTER_TERMINATING };
    },
    async 'instances end that should not'() {
      aws.proxy.after(byRole('TerminateInstances'), async () => {
        const spared = await aws.surviving(await idsOf('live', 'kept', 'protected', 'untagged'));
        if (spared.length > 0) await aws.terminate(...spared);
      });
      const failing = ['live', 'kept', 'protected', 'untagged'];
      return { flags: '--require-tag reaped-by=east', failing, unchecked: ['force'] };
    },
    async 'EC2 accepts a termination and does nothing'() {
      policies.role = await reaper.policy('--no-dry-run');
      aws.proxy.on(byRole('TerminateInstances'), (call) => ec2Reply(call, '<instancesSet/>'));
      return { flags: '--request-timeout 3s', failing: ['terminated'], unchecked: AFTER_TERMINATING };
    },
    async "the pass's filters match nothing"() {
      policies.role = await reaper.policy('--no-dry-run');
      aws.proxy.on(byRole('DescribeInstances'), (call) => ec2Reply(call, '<reservationSet/>'));
      return { failing: ['found', 'terminated'], unchecked: AFTER_TERMINATING };
    },
    async 'the role may not lift protection or read tags'() {
      policies.role = await reaper.policy('--no-dry-run');
      aws.proxy.fail(byRole('ModifyInstanceAttribute'), 'denied');
      aws.proxy.fail({ action: 'GetTagKeys' }, 'denied');
      return { failing: ['read', 'force'] };
    },
  };
  for (const [fault, spoil] of Object.entries(FALSE)) {
    it(`fails, and cleans up, if ${fault}`, async () => {
      const { flags, failing, unchecked = [] } = await spoil();
      const result = await asRole(flags);
      assert.deepEqual([withStatus(result, 'fail'), withStatus(result, 'warn')], [failing, unchecked], `${result}`);
      assert.equal(result.json.ok, false);
      await assertCleanedUp();
    });
  }

  for (const [code, status, cure] of [
    ['VcpuLimitExceeded', 400, /raise the On-Demand quota/],
    ['InsufficientInstanceCapacity', 500, /another type with --instance-type/],
    ['PendingVerification', 400, /not yet verified/],
  ]) {
    it(`takes ${code} for a clear refusal, and cleans up`, async () => {
      const refusal = aws.proxy.on(LAUNCH, (call) => errorReply(call, code, 'No', status), { skip: 1 });
      const { json } = await asRole();
      assert.deepEqual([json.errors[0].code, json.instances.length, refusal.hits], [code, 1, 1]);
      assert.match(json.errors[0].cure, cure);
      assert.deepEqual(withStatus({ json }, 'ok'), ['clean-up']);
      await assertCleanedUp();
    });
  }

  it('finds the instance of a launch whose answers were all lost', async () => {
    aws.proxy.loseReply(LAUNCH, { skip: 1 });
    const { json } = await asRole();
    assert.deepEqual([json.instances.length, json.leftBehind], [2, []]);
    await assertCleanedUp();
  });

  function interrupt(signal) {
    void child.kill(signal);
    return until('it has heard', () => child.stderr.includes('wrapping up'));
  }

  it('cleans up after Ctrl-C during a pass, with an instance protected', async () => {
    aws.proxy.after({ action: 'ListClusters' }, () => interrupt('SIGINT'), { times: 1 });
    const { json } = await asRole();
    assert.deepEqual([json.errors[0].message, json.instances.length, json.leftBehind], ['stopped by SIGINT', 2, []]);
    await assertCleanedUp();
  });

  it('cleans up when its terminal closes during a launch, which can send SIGHUP twice', async () => {
    aws.proxy.after(LAUNCH, () => interrupt('SIGHUP').then(() => interrupt('SIGHUP')), { times: 1 });
    const { json } = await asRole();
    assert.deepEqual([json.errors[0].message, json.instances.length, json.leftBehind], ['stopped by SIGHUP', 1, []]);
    await assertCleanedUp();
  });

  it('logs all that a second Ctrl-C leaves, with the launch that had no answer yet', async () => {
    aws.proxy.after(LAUNCH, () => interrupt('SIGINT').then(() => child.kill('SIGINT')), { skip: 1 });
    const { stderr } = await asRole('', { status: 130 });
    const [[known], all] = [await idsOf('protected'), await instances()];
    const run = all.find(({ id }) => id === known).tags['karpenter-reaper.io/selftest'];
    assert.equal(all.filter(({ tags }) => tags['karpenter-reaper.io/selftest'] === run).length, 2);
    assert.match(stderr, new RegExp(`left behind: ${known}[^]*one more instance may exist`));
    assert.match(stderr, new RegExp(`terminate-instances .* ${known}; aws ec2 describe-instances .*Values=${run}`));
  });

  it('names what it could not remove, and removes the rest', async () => {
    const isKept = ({ tags }) => tags['karpenter-reaper.io/keep'];
    policies.role = await reaper.policy('--no-dry-run');
    aws.proxy.fail(({ write, targets }) => write && targets.some(isKept), 'denied');
    const { stdout } = await selftest(`--role-arn ${ROLE} --yes`);
    const [kept] = await idsOf('kept');
    assert.deepEqual(await running(), [bystander, kept]);
    assert.match(stdout, new RegExp(`^FAIL +nothing is left behind: ${kept}`, 'm'));
    assert.ok(stdout.includes(`aws ec2 terminate-instances --region us-east-1 --instance-ids ${kept}\n`), stdout);
  });
});
