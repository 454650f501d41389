import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { render } from '../deploy/support/render.ts';
import { allows } from '../support/e2e/aws/iam.ts';
import { textOf } from '../support/e2e/aws/wire.ts';
import { assertGone, assertKept, deletedCluster, PROD, runningCluster } from '../support/e2e/scenarios.ts';
import { until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';
import { blocks, read } from './support/markdown.ts';
import { Reader } from './support/reader.ts';

const RoleName = 'karpenter-reaper';
const ROLE_ARN = `arn:aws:iam::123456789012:role/${RoleName}`;
const USER_ARN = 'arn:aws:iam::123456789012:role/sre';
const REQUIRED = '--require-tag reaped-by=mgmt-east';

describe('docs/permissions.md', () => {
  useWorld();
  let reader;
  const saved = (name) => JSON.parse(readFileSync(join(reader.folder, name), 'utf8'));
  beforeEach(() => {
    const OIDC_PROVIDER_ARN = 'arn:aws:iam::123456789012:oidc-provider/ISSUER';
    const env = { ...aws.env, KUBECONFIG: kube.kubeconfig({ direct: true }), OIDC_PROVIDER_ARN, ROLE_ARN, USER_ARN };
    reader = new Reader('docs/permissions.md', { ...env, GROUP: 'system:authenticated' });
  });

  it('makes a role from the template that reaps what has the required tag, and that IAM stops at the rest', async () => {
    await reader.paste('CloudFormation');
    const trust = textOf(await aws.query('iam', 'GetRole', { RoleName }), 'AssumeRolePolicyDocument');
    assert.deepEqual(JSON.parse(decodeURIComponent(trust)), JSON.parse(blocks(read('docs/chart.md'), 'json')[0]));
    // moto stores a template's inline policy in a form that is not JSON.
    assert.match(await aws.query('iam', 'GetRolePolicy', { RoleName, PolicyName: 'reaper' }), /reaped-by/);
    const policy = saved('role.json').Resources.Role.Properties.Policies[0].PolicyDocument;
    await reader.paste('Terraform');
    assert.deepEqual(policy, saved('policy.json'));
    aws.proxy.fail((call) => !allows(policy, call), 'denied');

    const { ids: bare } = await deletedCluster(PROD, { nodes: 1 });
    const tagged = await aws.instances(PROD, 1, { tags: { 'reaped-by': 'mgmt-east' } });
    assert.equal((await reaper.reapNow(REQUIRED)).action(bare[0]), 'kept');
    await assertGone(tagged);
    assert.equal((await reaper.reapNow(REQUIRED)).verdict(PROD), 'held: missing-tag');

    const withoutTheSetting = await reaper.reapNow([], { status: 1 });
    assert.equal(withoutTheSetting.json.errors[0].code, 'UnauthorizedOperation');
    await assertKept(bare);
  });

  it("tags a running cluster's instances, and no other's, by the page's command or by doctor's", async () => {
    for (const infraID of [PROD, 'web-a1b2c']) await runningCluster(infraID, { nodes: 2 });
    const tagCheck = async () =>
      (await reaper.run(`doctor -o json ${REQUIRED}`)).json.checks.find(({ name }) => /resources of live/.test(name));
    await reader.paste('Tag your clusters', { env: { INFRA_ID: PROD } });
    const { name, detail, commands } = await tagCheck();
    assert.match(`${name}: ${detail}`, /missing from 2 of 4 resources of live clusters: instances of web-a1b2c\./);
    await reader.type(commands.join('\n'));
    assert.equal((await tagCheck()).status, 'ok');
  });

  it('makes a role for other accounts, which trusts whom it was told and reaches no further', async () => {
    reader.skip = /^aws /;
    await reader.paste('CloudFormation');
    await reader.paste('CloudFormation', { env: { KARPENTER_REAPER_EXTERNAL_ID: 'east-1' } });
    const { Properties } = saved('member-role.json').Resources.Role;
    const mayAssume = Properties.AssumeRolePolicyDocument.Statement.filter(({ Action }) => Action === 'sts:AssumeRole');
    assert.deepEqual(
      mayAssume.map(({ Principal, Condition }) => [Principal.AWS, Condition]),
      [[[ROLE_ARN, USER_ARN], { StringEquals: { 'sts:ExternalId': 'east-1' } }]],
    );
    assert.deepEqual([Properties.Path, Properties.RoleName], ['/', RoleName]);
    assert.deepEqual(Properties.Policies[0].PolicyDocument, await reaper.onDefaults().policy('--no-dry-run'));
  });

  describe('the read-only ClusterRole', () => {
    afterEach(async () => {
      await kube.delete('clusterrolebindings', { name: 'karpenter-reaper-viewers' });
      await kube.delete('clusterroles', { name: 'karpenter-reaper-view' });
    });

    it('has every right to read that the passes have, and none to write', async () => {
      const chart = await render();
      const rightsIn = (name) =>
        chart
          .find('ClusterRole', name)
          .rules.flatMap(({ verbs, resources, resourceNames = ['*'] }) =>
            verbs.flatMap((verb) => resources.flatMap((kind) => resourceNames.map((one) => `${verb} ${kind}/${one}`))),
          );
      const isRead = (right) => /^(get|list|watch) /.test(right);
      const view = rightsIn('karpenter-reaper-view');
      assert.deepEqual(view.filter(isRead), view);
      assert.deepEqual(
        rightsIn('karpenter-reaper').filter((right) => isRead(right) && !view.includes(right)),
        [],
      );
    });

    it('is enough to scan, explain, sum up and wait, and not to adopt', async () => {
      await kube.create('clusterroles', (await render()).find('ClusterRole', 'karpenter-reaper-view'));
      await reader.paste('Read-only access');
      const spec = {
        groups: ['system:authenticated'],
        resourceAttributes: { verb: 'list', group: 'karpenter-reaper.io', resource: 'clusterrecords' },
      };
      await until(
        'the binding counts',
        async () => (await kube.create('subjectaccessreviews', { spec })).status.allowed,
      );
      await kube.installSettings({ gracePeriod: 0, cloudtrail: false, canary: 0, leakLimit: 'off' });
      await deletedCluster(PROD);
      await reaper.reap();
      const stuck = await kube.hostedCluster('web-a1b2c');
      await aws.instances('web-a1b2c', 1);
      await stuck.startDeleting();

      const viewer = { env: { KUBECONFIG: kube.kubeconfig({ user: 'alice' }) } };
      kube.proxy.calls.length = 0;
      assert.equal((await reaper.scan([], viewer)).verdict('web-a1b2c'), 'due');
      assert.match((await reaper.run('explain web-a1b2c', viewer)).stdout, /is due/);
      assert.match((await reaper.run('history', viewer)).stdout, new RegExp(PROD));
      await reaper.scan(`--only ${PROD} --wait`, viewer);
      await reaper.run('settings', viewer);
      assert.deepEqual(kube.proxy.seen({ status: 403 }), []);

      await aws.instances('old-ci-9f3kq', 1);
      assert.match((await reaper.run('adopt old-ci-9f3kq --yes', { ...viewer, status: 1 })).output, /forbidden/i);
      assert.equal(await kube.record('old-ci-9f3kq'), undefined);
    });
  });
});
