import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { FINALIZER } from '../../src/model/names.ts';
import { CHART, valuesFile } from '../deploy/support/render.ts';
import {
  aws,
  BASE,
  helm,
  kube,
  kubectl,
  kubelet,
  laptop,
  named,
  removeApplied,
  ROLE,
  runPass,
  useSite,
  USUAL_RELEASE,
  watching,
} from '../deploy/support/site.ts';
import { released } from '../support/e2e/released.ts';
import { until } from '../support/e2e/wait.ts';
import { blocks, read, section } from './support/markdown.ts';
import { Reader } from './support/reader.ts';
import { allows } from '../support/e2e/aws/iam.ts';

describe('docs/install.md', () => {
  useSite();

  it('leads from the first scan to reaping, and out again', async () => {
    const reader = new Reader(
      'docs/install.md',
      {
        ...aws.env,
        KUBECONFIG: kube.kubeconfig({ direct: true }),
        REGISTRY: 'registry.invalid',
        ROLE_ARN: ROLE,
        INFRA_ID: 'old-ci-9f3kq',
        OTHER_INFRA_ID: 'data-b4n7c',
      },
      { skip: /^buildah / },
    ); // There is no registry. test/deploy/image.test.ts builds the image.
    const saved = (name) => readFileSync(join(reader.folder, name), 'utf8');
    const RoleName = 'karpenter-reaper';
    const attached = () => aws.query('iam', 'GetRolePolicy', { RoleName, PolicyName: 'reaper' });
    const [prod, web] = [await kube.hostedCluster('prod-x7k2p'), await kube.hostedCluster('web-a1b2c')];
    const sizes = { 'prod-x7k2p': 6, 'old-ci-9f3kq': 1, 'web-a1b2c': 1, 'data-b4n7c': 1 };
    const ids = [];
    for (const [infraID, count] of Object.entries(sizes)) ids.push(await aws.instances(infraID, count));
    const isReaping = async () => (await laptop.run('settings -o json')).json.installation.reaps;

    /** How many instances each cluster has after a pass, so many minutes on. */
    async function leftAfter(minutes) {
      kube.proxy.ahead += minutes * 60_000;
      // The watcher would have renewed its heartbeat in those minutes.
      const renewTime = new Date(Date.now() + kube.proxy.ahead).toISOString().replace('Z', '000Z');
      await watching();
      await kube.patch('leases', named('karpenter-reaper-watch'), { spec: { renewTime } });
      const lastBeat = async () => (await kube.get('leases', named('karpenter-reaper-watch'))).spec.renewTime;
      const now = () => Date.now() + kube.proxy.ahead;
      await until('the watcher has the new time', async () => Date.parse(await lastBeat()) > now() - 30_000);
      await runPass();
      return (await Promise.all(ids.map((some) => aws.surviving(some)))).map(({ length }) => length).join(' ');
    }
    for (const { infraID } of [prod, web]) aws.karpenterPolls(infraID, Date.now() - 60_000);

    assert.match(await reader.paste('Scan'), /unclaimed +old-ci-9f3kq/);
    assert.match(saved('leaks.html'), /old-ci-9f3kq/);

    await aws.query('iam', 'CreateRole', {
      RoleName,
      AssumeRolePolicyDocument: blocks(read('docs/chart.md'), 'json')[0],
    });
    const installed = await reader.paste('Dry run');
    assert.match(installed, /POD LOGS[^]*123456789012\/us-east-1\s+ok[^]* 0 warnings, 0 failures/);
    assert.match(await attached(), /LookupEvents/);
    assert.doesNotMatch(await attached(), /Terminate/);
    assert.doesNotMatch(await reader.type('karpenter-reaper doctor'), /: off: /);
    const policy = () => JSON.parse(saved('policy.json'));
    aws.proxy.fail((call) => call.session && !allows(policy(), call), 'denied');
    await watching();
    await leftAfter(0);
    assert.match(await reader.paste('Dry run'), /prod-x7k2p +prod +live/);

    await reader.paste('Clear leaks from before the install', { input: 'y\n' });
    await prod.remove();
    for (const minutes of [0, 31]) assert.equal(await leftAfter(minutes), '6 1 1 1');
    assert.equal(await isReaping(), false);

    assert.match(await reader.paste('Turn reaping on'), /prod-x7k2p +clusters\/prod +6 /);
    assert.match(await reader.paste('Turn reaping on'), /The installation reaps/);
    assert.match(await attached(), /TerminateInstances/);
    assert.deepEqual([await leftAfter(0), await leftAfter(0), await leftAfter(11)], ['5 0 1 1', '5 0 1 1', '3 0 1 1']);

    await reader.paste('Stop reaping');
    assert.deepEqual([await leftAfter(11), await isReaping()], ['3 0 1 1', false]);
    await reader.paste('Stop reaping');
    assert.equal(await leftAfter(0), '0 0 1 1');

    await reader.paste('Uninstall');
    assert.ok(await kube.record(web.infraID));
    reader.assertFinished('Install the command');
  });
});

describe('docs/chart.md', () => {
  useSite();
  afterEach(removeApplied);

  it('runs the reaper with a Helm release, then with kubectl alone, and removes it', async () => {
    const env = { ...aws.env, KUBECONFIG: kube.kubeconfig({ direct: true }) };
    // The other tests need the namespace.
    const reader = new Reader('docs/chart.md', env, { skip: /^kubectl delete namespace / });
    const cluster = await kube.hostedCluster('prod-x7k2p');
    const isGated = async () => (await cluster.finalizers()).includes(FINALIZER.gate);
    const HEALTHY = /123456789012\/us-east-1\s+ok/;
    const UNINSTALLING = 'Turning the gate off, and uninstalling';

    const { command, crd } = released();
    await helm('install', USUAL_RELEASE, join(command, '../../chart'), '-f', valuesFile({ ...BASE, dryRun: false }));
    // Helm leaves alone a CRD that an earlier test installed.
    await kube.useRecordCRD(crd);
    await helm('upgrade', USUAL_RELEASE, CHART, '--reset-then-reuse-values');
    assert.match((await runPass({ status: 1 })).output, /CRD is out of date/);
    await reader.paste('Upgrade');
    await reader.paste('Change a setting');
    assert.match(await reader.paste('Run doctor'), HEALTHY);
    await runPass();
    assert.ok(await isGated());

    const installation = () => reader.type('karpenter-reaper settings');
    await reader.paste('Reap for some teams only');
    assert.match(await installation(), /The installation reaps[^]*ci\/\*/);

    kubelet.broken = ({ component }) => component === 'release';
    await assert.rejects(helm('uninstall', USUAL_RELEASE), /karpenter-reaper-uninstall/);
    // As a hook leaves it that fails half-way.
    await kubectl('patch', 'cronjob/karpenter-reaper', '-p', '{"spec":{"suspend":true}}');
    await assert.rejects(helm('upgrade', USUAL_RELEASE, CHART, '--reuse-values'), /has no deployed releases/);
    await reader.paste('Keep the release after a failed uninstall');
    assert.equal((await kube.get('cronjobs', named())).spec.suspend, false);
    assert.match(await installation(), /The installation reaps[^]*ci\/\*/);
    await reader.paste('Reap for some teams only');
    assert.doesNotMatch(await installation(), /ci\/\*/);

    await assert.rejects(helm('uninstall', USUAL_RELEASE), /karpenter-reaper-uninstall/);
    assert.ok(await isGated());
    await reader.paste(UNINSTALLING);
    assert.ok(!(await isGated()));
    assert.equal(await kube.get('cronjobs', named()), undefined);
    assert.ok(await kube.record(cluster.infraID));
    await reader.paste('Remove everything');
    assert.equal(await kube.record(cluster.infraID), undefined);

    const again = (heading) => reader.type(blocks(section(reader.text, heading), 'sh')[0]);
    const write = (values) => writeFileSync(join(reader.folder, 'values.yaml'), stringify({ ...BASE, ...values }));
    write({ aws: {} });
    await reader.paste('kubectl');
    assert.match(await again('Run doctor'), /credentials/i);
    assert.notEqual(kubelet.of('doctor').at(-1).result.status, 0);

    const gated = { mode: 'deployment', schedule: '@every 3s', dryRun: false, settings: { finalizer: true } };
    write({ ...gated, aws: { roleArn: ROLE, audience: 'openshift' } });
    await again('kubectl');
    assert.equal(await kube.get('cronjobs', named()), undefined);
    await until('the gate is on', isGated);
    assert.match(await again('Run doctor'), HEALTHY);
    assert.equal(kubelet.of('doctor').at(-1).result.status, 0);

    await reader.paste('kubectl');
    assert.ok(!(await isGated()));
    assert.equal(await kube.get('deployments', named()), undefined);
    assert.ok(await kube.record(cluster.infraID));
    reader.assertFinished();
  });
});
