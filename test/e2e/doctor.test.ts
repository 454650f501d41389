import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { HOUR, ownedBy } from '../support/e2e/aws/fixtures.ts';
import { allows } from '../support/e2e/aws/iam.ts';
import { ACCOUNT, REGION } from '../support/e2e/aws/scope.ts';
import { errorReply } from '../support/e2e/aws/wire.ts';
import {
  assertKept,
  assertNoAwsWrite,
  deletedCluster,
  PROD,
  runningCluster,
  withGuestApi,
} from '../support/e2e/scenarios.ts';
import { ROOT } from '../support/e2e/tools.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const OTHER = '222222222222';

/** Makes AWS refuse whatever the policy for these flags does not allow. */
async function enforce(flags) {
  const policy = await reaper.policy(flags);
  aws.proxy.fail((call) => !allows(policy, call), 'denied');
}

/** The checks of one run, by status. The production guards have a test of their own. */
async function doctor(flags, options) {
  const { checks } = (await reaper.run(`doctor -o json ${flags}`, options)).json;
  const withStatus = (wanted) => checks.filter(({ status, area }) => status === wanted && area !== 'Production guards');
  return { ok: withStatus('ok'), warn: withStatus('warn'), fail: withStatus('fail') };
}

const names = (checks) => checks.map(({ name }) => name);
const named = (checks, name) => checks.find((check) => check.name === name);

describe('doctor', () => {
  useWorld();

  it('finds no fault in a name that was disowned before it was ever seen', async () => {
    await reaper.run('disown stranger-9f3kq');
    assert.deepEqual((await doctor('')).fail, []);
  });

  it('passes a sound install with the policy that iam-policy prints, and changes nothing', async () => {
    const flags =
      '--no-dry-run --cloudtrail --resources machines,launch-templates,network-interfaces,load-balancers,target-groups,security-groups';
    const cluster = await runningCluster(PROD, { region: 'eu-west-1' });
    await aws.in({ region: 'eu-west-1' }).machines(PROD, 1);
    await enforce(flags);
    const { stdout } = await reaper.run(`doctor ${flags}`);
    for (const part of [ACCOUNT, REGION, 'eu-west-1', 'CloudTrail'])
      assert.ok(stdout.includes(part), `"${part}" is not in\n${stdout}`);
    assert.deepEqual(kube.proxy.writes(), []);
    assertNoAwsWrite();
    assert.ok(!JSON.stringify(aws.proxy.calls).includes(`cluster-api-provider-aws/cluster/${PROD}`));
    await assertKept(cluster.ids, aws.in({ region: 'eu-west-1' }));
  });

  it('takes the read-only policy for a dry run, and not for a real one', async () => {
    await runningCluster();
    await enforce([]);
    await reaper.run('doctor');
    const { stdout } = await reaper.run('doctor --no-dry-run', { status: 1 });
    assert.match(stdout, /TerminateInstances/);
    assert.match(stdout, /iam-policy/);
  });

  it('finds an instance to try the right to terminate on, behind many clusters that have none', async () => {
    for (const letter of 'abcdefg') await kube.hostedCluster(`${letter}-empty`);
    await runningCluster();
    await enforce([]);
    assert.match((await reaper.run('doctor --no-dry-run', { status: 1 })).stdout, /FAIL +ec2:TerminateInstances/);
  });

  it('wants the right to lift protection only with --lift-protection, and lifts none', async () => {
    await runningCluster();
    aws.proxy.fail({ action: 'ModifyInstanceAttribute' }, 'denied');
    assert.match((await reaper.run('doctor --no-dry-run')).stdout, /warn +ec2:ModifyInstanceAttribute/);
    await reaper.run('doctor --no-dry-run --lift-protection', { status: 1 });
    assertNoAwsWrite();
  });

  it('lifts no protection of a Spot instance, not even as a rehearsal, and looks on for another', async () => {
    await runningCluster('a-spot', { node: { spot: true } });
    const { ok, warn } = await doctor('--no-dry-run --lift-protection');
    assert.ok(names(ok).includes('ec2:TerminateInstances'));
    assert.match(named(warn, 'ec2:ModifyInstanceAttribute').detail, /only Spot/);

    const id = await aws.instance('a-spot');
    await doctor('--no-dry-run --lift-protection');
    assert.deepEqual(
      aws.proxy.seen({ action: 'ModifyInstanceAttribute' }).flatMap(({ ids }) => ids),
      [id],
    );
  });

  it('fails without the rights for CloudTrail and machines, only warns of prices, and asks for nothing that is off', async () => {
    await deletedCluster();
    await aws.machines(PROD, 1);
    await enforce('--no-dry-run --no-prices --no-eks-check');
    const flags = '--no-dry-run --cloudtrail --resources machines';
    const { warn, fail } = await doctor(flags, { status: 1 });
    assert.deepEqual(names(fail), ['read EKS clusters', 'read CloudTrail', 'ec2:TerminateInstances of machines']);
    for (const name of ['read list prices', 'read Spot prices']) assert.match(named(warn, name).cure, /--no-prices/);

    const { awsCalls } = await reaper.run('doctor --no-dry-run --no-prices --no-eks-check');
    assert.deepEqual(
      awsCalls.filter(({ status }) => status === 403),
      [],
    );
  });

  it('searches every enabled region, and fails on one that is barred only if a cluster is there', async () => {
    const barred = 'You are not authorized to perform this operation with an explicit deny in a service control policy';
    aws.proxy.on({ region: 'us-west-2' }, (call) =>
      errorReply(call, call.service === 'ec2' ? 'UnauthorizedOperation' : 'AccessDeniedException', barred, 403),
    );
    const { ok, warn } = await doctor('--region all');
    assert.ok(ok.some(({ area }) => area === `AWS ${ACCOUNT}/eu-west-1`));
    assert.deepEqual(
      warn.map(({ area, name }) => [area, name]),
      [[`AWS ${ACCOUNT}/us-west-2`, 'cannot reach it']],
    );
    assert.match(warn[0].cure, /service control policy/);

    await kube.hostedCluster(PROD, { region: 'us-west-2' });
    assert.deepEqual(names((await doctor('', { status: 1 })).fail), [`cannot reach 1 live cluster (${PROD})`]);
  });

  it("recommends --cloudtrail when a live cluster's API does not answer, and only then", async () => {
    await withGuestApi(200, async ({ port }) => {
      await kube.hostedCluster('public-a1', { name: 'public', apiPort: port });
      assert.deepEqual((await doctor('')).warn, []);
      await kube.hostedCluster('private-b2', { name: 'private' });
      const [warning] = (await doctor('')).warn;
      assert.equal(warning.name, 'no answer from 1 of 2 live clusters');
      assert.match(`${warning.detail} ${warning.cure}`, /^clusters\/private\..*--cloudtrail/);
      aws.karpenterPolls('private-b2', Date.now());
      assert.deepEqual((await doctor('--cloudtrail')).warn, []);
    });
  });

  it('fails under an out-of-date CRD, and warns of the brake and of a wrong clock', async () => {
    await reaper.run('suspend --reason migration');
    const crd = parse(readFileSync(join(ROOT, 'chart/crds/clusterrecords.yaml'), 'utf8'));
    delete crd.spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.pausedAt;
    await kube.useRecordCRD(crd);
    const { warn, fail } = await doctor('', { status: 1, clockAhead: -2 * HOUR });
    assert.match(fail.map(({ detail, cure }) => `${detail} ${cure}`).join('\n'), /^.*spec\.pausedAt.*kubectl apply.*$/);
    assert.match(named(warn, 'suspended').detail, /migration/);
    assert.match(named(warn, 'clock').detail, /2h behind/);
  });

  it('tries the right to read target groups although there are none', async () => {
    aws.proxy.fail({ action: 'DescribeTargetGroups' }, 'denied');
    assert.match((await reaper.run('doctor', { status: 1 })).stdout, /FAIL +read target-groups/);
  });

  it('names a missing right to read, and its region', async () => {
    await runningCluster(PROD, { region: 'eu-west-1' });
    aws.proxy.fail({ action: 'ListClusters', region: 'eu-west-1' }, 'denied');
    assert.match((await reaper.run('doctor', { status: 1 })).stdout, /eu-west-1[^]*ListClusters/);
  });

  it('says how to install a missing CRD', async () => {
    await kube.removeCRD('clusterrecords');
    assert.match((await reaper.run('doctor', { status: 1 })).stdout, /ClusterRecord[^]*(helm|kubectl)/i);
  });

  it('names missing Kubernetes rights, wants patch only for the gate and --unstick, and watch only for speed', async () => {
    const options = { env: { KUBECONFIG: kube.kubeconfig({ user: 'alice' }) } };
    const failures = async (flags) => names((await doctor(flags, { ...options, status: 1 })).fail);
    await kube.grant('alice', ['list', 'get'], ['hostedclusters', 'hostedcontrolplanes', 'namespaces']);
    await kube.grant('alice', ['*'], ['clusterrecords', 'configmaps', 'events']);
    assert.deepEqual(await failures(''), [
      'get deployments',
      'create leases',
      'get leases',
      'update leases',
      'get leases/karpenter-reaper-schedule',
      'update leases/karpenter-reaper-schedule',
    ]);
    await kube.grant('alice', ['*'], ['leases', 'deployments']);
    assert.deepEqual(names((await doctor('--unstick', options)).warn), [
      'watch hostedclusters',
      'watch hostedcontrolplanes',
    ]);
    assert.deepEqual(await failures('--no-dry-run --finalizer --unstick'), [
      'patch hostedclusters',
      'patch hostedcontrolplanes',
    ]);
  });

  it('says that there are no credentials', async () => {
    const env = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };
    assert.match((await reaper.run('doctor', { status: 1, env })).stdout, /credentials/i);
  });

  it('finds a live cluster in an account that cannot be reached, before it leaks', async () => {
    await runningCluster(PROD, { account: OTHER });
    assert.match((await reaper.run('doctor', { status: 1 })).stdout, new RegExp(`${OTHER}[^]*--role-arn`));
    const withRole = 'doctor --role-arn arn:aws:iam::{account}:role/reaper';
    await reaper.run(withRole);
    aws.proxy.fail({ action: 'AssumeRole' }, 'denied');
    assert.match((await reaper.run(withRole, { status: 1 })).stdout, new RegExp(OTHER));
  });
});

describe('the policy that iam-policy prints', () => {
  useWorld();

  it('allows terminating only instances that Karpenter tagged, and for a dry run not even those', async () => {
    const { ids } = await deletedCluster();
    const [call] = (await reaper.reapNow()).awsCalls.filter(({ write }) => write);
    assert.deepEqual(call.ids.toSorted(), ids.toSorted());
    const policy = await reaper.policy('--no-dry-run');
    assert.equal(allows(policy, call), true);
    assert.equal(allows(policy, { ...call, targets: [{ ...call.targets[0], tags: ownedBy(PROD) }] }), false);
    assert.equal(allows(await reaper.policy(), call), false);
  });
});
