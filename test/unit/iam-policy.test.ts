import assert from 'node:assert/strict';
import { trustPolicy } from '../../src/aws/cloudformation.ts';
import { iamPolicy } from '../../src/aws/iam-policy.ts';
import { DELETABLE_KINDS } from '../../src/model/names.ts';
import { controllerTags, karpenterTags, machineTags, ownedBy, serviceTags } from '../support/e2e/aws/fixtures.ts';
import { allows } from '../support/e2e/aws/iam.ts';

const DEFAULTS = { dryRun: false, resources: ['instances'], region: [], account: [], eksCheck: true, prices: true };
const policy = (settings) => iamPolicy({ ...DEFAULTS, ...settings }, 'aws');
const EVERYTHING = { resources: DELETABLE_KINDS, cloudtrail: true, region: ['all'] };

const call = (name, params = {}) => ({ service: name.split(':')[0], action: name.split(':')[1], params, ids: [] });
const on = (name, resource, tags, params) => ({
  ...call(name, params),
  targets: [{ arn: `arn:aws:${name.split(':')[0]}:us-east-1:123456789012:${resource}/x`, tags }],
});
const terminate = (tags) => on('ec2:TerminateInstances', 'instance', tags);
const modify = (tags, attribute, value) =>
  on('ec2:ModifyInstanceAttribute', 'instance', tags, { [`${attribute}.Value`]: value });

describe('the IAM policy', () => {
  for (const [action, needs, doesWithout] of [
    ['cloudtrail:LookupEvents', { cloudtrail: true }, {}],
    ['eks:ListClusters', {}, { eksCheck: false }],
    ['pricing:GetProducts', {}, { prices: false }],
    ['ec2:DescribeSpotPriceHistory', {}, { prices: false }],
    ['ec2:DescribeRegions', { region: ['all'] }, { region: ['eu-west-1'] }],
  ]) {
    it(`allows ${action} only when the settings need it`, () => {
      assert.deepEqual(
        [needs, doesWithout].map((settings) => allows(policy(settings), call(action))),
        [true, false],
      );
    });
  }

  it('allows terminating machines only when that kind is enabled', () => {
    const calls = [terminate(machineTags('a')), modify(machineTags('a'), 'DisableApiStop', 'false')];
    for (const one of calls) assert.deepEqual([allows(policy(EVERYTHING), one), allows(policy(), one)], [true, false]);
    assert.equal(allows(policy(EVERYTHING), terminate(ownedBy('a'))), false);
  });

  it("allows deleting either controller's balancers and target groups, and no others", () => {
    for (const [action, type] of [
      ['DeleteLoadBalancer', 'loadbalancer'],
      ['DeleteTargetGroup', 'targetgroup'],
    ]) {
      const allowed = (tags) => allows(policy(EVERYTHING), on(`elasticloadbalancing:${action}`, type, tags('a')));
      assert.deepEqual([serviceTags, controllerTags, ownedBy].map(allowed), [true, true, false]);
    }
  });

  for (const [key, keeps, frees] of [
    ['karpenter-reaper.io/keep', ['true', 'Yes', '', 'until May'], ['false', 'NO']],
    ['hypershift.openshift.io/do-not-delete', ['true', ''], ['False', 'no']],
    ['karpenter-reaper.io/enabled', ['false', 'No', '', 'maybe'], ['True', 'yes']],
  ]) {
    it(`honours the tag ${key}`, () => {
      for (const value of [...keeps, ...frees]) {
        const calls = [
          ...[karpenterTags, machineTags].map((tags) => terminate({ ...tags('a'), [key]: value })),
          modify({ ...karpenterTags('a'), [key]: value }, 'DisableApiTermination', 'false'),
          on('elasticloadbalancing:DeleteLoadBalancer', 'loadbalancer', { ...controllerTags('a'), [key]: value }),
          on('ec2:DeleteSecurityGroup', 'security-group', { [key]: value }),
        ];
        for (const one of calls)
          assert.equal(allows(policy(EVERYTHING), one), frees.includes(value), `${one.action} "${value}"`);
      }
    });
  }

  it('allows protection to be turned off, but not on, and no other attribute to change', () => {
    const allowed = (attribute, value) => allows(policy(), modify(karpenterTags('a'), attribute, value));
    for (const protection of ['DisableApiTermination', 'DisableApiStop'])
      assert.deepEqual([allowed(protection, 'false'), allowed(protection, 'true')], [true, false]);
    assert.equal(allowed('SourceDestCheck', 'false'), false);
  });

  it('reaches only the listed accounts, or any if none is listed', () => {
    const roleArn = 'arn:aws:iam::{account}:role/reaper';
    const reached = (account) =>
      ['111111111111', '222222222222'].map((id) =>
        allows(policy({ roleArn, account }), call('sts:AssumeRole', { RoleArn: roleArn.replace('{account}', id) })),
      );
    assert.deepEqual(
      [reached(['111111111111']), reached([])],
      [
        [true, false],
        [true, true],
      ],
    );
  });

  it('fits in a managed policy with everything on, and names each statement once', () => {
    const roleArn = 'arn:aws-us-gov:iam::{account}:role/karpenter-reaper';
    const requireTag = 'platform.example.com/reaped-by=management-us-gov-east-1';
    const all = iamPolicy({ ...DEFAULTS, ...EVERYTHING, roleArn, requireTag }, 'aws-us-gov');
    assert.ok(JSON.stringify(all).length <= 6144, `${JSON.stringify(all).length} characters`);
    assert.equal(new Set(all.Statement.map(({ Sid }) => Sid)).size, all.Statement.length);
  });

  it("allows deleting Karpenter's templates and interfaces only when those kinds are on, and no others", () => {
    for (const [action, type] of [
      ['ec2:DeleteLaunchTemplate', 'launch-template'],
      ['ec2:DeleteNetworkInterface', 'network-interface'],
    ]) {
      const allowed = (settings, tags) => allows(policy(settings), on(action, type, tags('a')));
      assert.deepEqual(
        [allowed(EVERYTHING, karpenterTags), allowed(EVERYTHING, machineTags), allowed({}, karpenterTags)],
        [true, false, false],
      );
    }
  });

  it("allows terminating no machine but a node, even if the required tag is Cluster API's role", () => {
    const role = 'sigs.k8s.io/cluster-api-provider-aws/role';
    const bastion = terminate({ ...machineTags('a'), [role]: 'bastion' });
    for (const requireTag of [undefined, `${role}=bastion`])
      assert.equal(allows(policy({ ...EVERYTHING, requireTag }), bastion), false);
  });

  it("trusts a dozen roles with an external ID within a trust policy's 2,048 characters", () => {
    const roles = Array.from({ length: 12 }, (_, n) => `arn:aws:iam::123456789012:role/karpenter-reaper-mgmt-${n}`);
    const trust = trustPolicy(roles, { externalId: '6f1c2d3e-4a5b-4c6d-8e7f-9a0b1c2d3e4f' });
    assert.ok(JSON.stringify(trust).length <= 2048);
    assert.deepEqual(trust.Statement[0].Principal.AWS, roles);
  });
});
