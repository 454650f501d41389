import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FINALIZER } from '../../src/model/names.ts';
import { aws, BASE, helm, kube, laptop, ROLE, runPass, useSite, USUAL_RELEASE } from '../deploy/support/site.ts';
import { karpenterTags, ownedBy, serviceTags } from '../support/e2e/aws/fixtures.ts';
import { allows } from '../support/e2e/aws/iam.ts';
import { Vpc } from '../support/e2e/aws/vpc.ts';
import { until } from '../support/e2e/wait.ts';
import { blocks, read } from './support/markdown.ts';
import { Reader } from './support/reader.ts';
import { CHART, valuesFile } from '../deploy/support/render.ts';

const PROD = 'prod-x7k2p';

describe('docs/recipes.md', () => {
  useSite();

  /** The role's policy is whatever the reader last printed, and IAM holds the pods to it. */
  async function readerOf(chapter) {
    const AssumeRolePolicyDocument = blocks(read('docs/chart.md'), 'json')[0];
    await aws.query('iam', 'CreateRole', { RoleName: 'karpenter-reaper', AssumeRolePolicyDocument });
    const names = { REGISTRY: 'registry.invalid', ROLE_ARN: ROLE, NAME: 'prod', NAMESPACE: 'clusters', INFRA_ID: PROD };
    const env = { ...aws.env, KUBECONFIG: kube.kubeconfig({ direct: true }), ...names };
    const reader = new Reader('docs/recipes.md', env, { chapter });
    const policy = () => JSON.parse(readFileSync(join(reader.folder, 'policy.json'), 'utf8'));
    aws.proxy.fail((call) => call.session && call.write && !allows(policy(), call), 'denied');
    return reader;
  }

  const isReaping = async () => (await laptop.run('settings -o json')).json.installation.reaps;

  it('adds an account, the gate and automatic adoption to a default installation, and moves it', async () => {
    const env = { ...aws.env, KUBECONFIG: kube.kubeconfig({ direct: true }), NEW_NAMESPACE: 'tools' };
    const reader = new Reader('docs/recipes.md', env);
    await helm('install', USUAL_RELEASE, CHART, '-f', valuesFile({ ...BASE, dryRun: false }));
    const web = await kube.hostedCluster('web-a1b2c');

    await kube.hostedCluster('far-c3d4e', { account: '222222222222' });
    assert.match(await reader.paste('Many accounts'), /222222222222\/us-east-1\s+ok/);
    assert.match(readFileSync(join(reader.folder, 'policy.json'), 'utf8'), /sts:AssumeRole/);

    await aws.instance('brief-e5f6g', { tags: { 'managed-by': 'mgmt-east' } });
    assert.match(await reader.paste('Adopt automatically'), /waiting +brief-e5f6g/);
    await reader.paste('The teardown gate');
    await runPass();
    assert.equal((await kube.record('brief-e5f6g')).spec.adoption.rule, 'managed-by=mgmt-east');
    assert.ok((await web.finalizers()).includes(FINALIZER.gate));
    await reader.paste('Adopt automatically');
    await runPass();
    assert.equal((await kube.record('brief-e5f6g')).status.verdict, 'unclaimed');

    await reader.paste('Move to another namespace');
    assert.ok(!(await web.finalizers()).includes(FINALIZER.gate));
    assert.equal((await kube.record(web.infraID)).spec.home, 'tools');
    assert.match(readFileSync(join(reader.folder, 'values.yaml'), 'utf8'), /finalizer: true/);
    reader.assertFinished('With kubectl alone', 'CI');
  });

  it('leads from the values for CI to a pipeline that can delete its VPC', async () => {
    const reader = await readerOf('CI');
    await reader.paste('CI');
    assert.equal(await isReaping(), false);
    await reader.paste('CI');
    const cluster = await kube.hostedCluster(PROD);
    await kube.hostedCluster('web-a1b2c');
    const others = await aws.instances('web-a1b2c', 1);
    const vpc = await Vpc.create(aws, ownedBy(PROD));
    const ofService = await vpc.securityGroup('k8s-elb-a1');
    const group = await vpc.securityGroup(`${PROD}-default-sg`, { admits: ofService });
    const inVpc = { subnet: vpc.subnet, group };
    const leaked = [
      ...(await aws.instances(PROD, 2, inVpc)),
      ...(await aws.machines(PROD, 1, inVpc)),
      ...[ofService, group, await vpc.securityGroup(`${PROD}-vpce-private-router`)],
      await vpc.withTags(karpenterTags(PROD)).networkInterface(),
      await aws.launchTemplate(karpenterTags(PROD)),
      await aws.loadBalancer('classic', serviceTags(PROD), { securityGroup: ofService }),
    ];
    const volume = await aws.volume(ownedBy(PROD));
    await until('the cluster has the gate', async () => (await cluster.finalizers()).includes(FINALIZER.gate));

    const pipeline = reader.paste('CI');
    await until('the cluster is being deleted', async () => (await cluster.read()).metadata.deletionTimestamp);
    await cluster.finishTeardown();
    assert.match((await pipeline).replace(/\s+/g, ' '), /prod-x7k2p is clean.*It is empty/);
    assert.deepEqual(await vpc.destroy(), []);
    assert.deepEqual(await aws.surviving([...leaked, ...others, volume]), [...others, volume]);
    await until('the HostedCluster is gone', async () => !(await cluster.read()));
    reader.assertFinished();
  });
});
