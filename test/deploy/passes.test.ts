import assert from 'node:assert/strict';
import { send } from '../support/e2e/net.ts';
import { until } from '../support/e2e/wait.ts';
import { read } from './support/rules.ts';
import {
  aws,
  BASE,
  helm,
  install,
  kube,
  kubectl,
  kubelet,
  laptop,
  leak,
  RELEASE,
  runPass,
  served,
  upgrade,
  useSite,
  watching,
} from './support/site.ts';

/** Every setting that the chart takes, none at its default. */
const SETTINGS = {
  gracePeriod: '1h30m',
  enforce: ['team-a/*', 123456789012],
  maxTerminations: 10000000,
  canary: '7m',
  leakLimit: 0,
  resources: ['instances', 'machines', 'load-balancers'],
  region: ['eu-west-1'],
  roleArn: 'arn:aws:iam::{account}:role/reaper',
  externalId: '007',
  account: [123456789012, '012345678901'],
  requireTag: 'reaped-by=mgmt-east',
  autoAdopt: 'team=a',
  autoAdoptGrace: '2d',
  retention: '7d',
  historyRetention: '90d',
  ignore: ['ci-*'],
  eksCheck: false,
  cloudtrail: false,
  prices: false,
  unstick: true,
  forceAfter: 0,
  liftProtection: true,
  finalizer: true,
  finalizerTimeout: '2h',
  requestTimeout: '45s',
  timeout: '4m',
  react: true,
  pushgatewayUrl: 'http://127.0.0.1:1',
  output: 'json',
  failOnLeaks: true,
  logLevel: 'debug',
};

const minutesPass = (minutes) => (kube.proxy.ahead += minutes * 60_000);

const forbidden = () => kube.proxy.seen({ status: 403 }).map(({ method, path }) => `${method} ${path}`);

describe('the installed passes', () => {
  useSite();

  it('keep a leak by default, and reap it once dryRun is false', async () => {
    await install(BASE);
    await kube.hostedCluster('live-a1b2c');
    const live = await aws.instances('live-a1b2c', 1);
    const leaked = await leak('prod-x7k2p');

    await runPass();
    minutesPass(31);
    await runPass();
    assert.equal((await kube.record('prod-x7k2p')).status.verdict, 'due');
    assert.deepEqual(aws.proxy.writes(), []);

    assert.match(await upgrade('--set', 'dryRun=false'), /REAPING/);
    for (const wave of ['first', 'second']) {
      assert.equal((await runPass()).audit.length, 1, `The ${wave} wave`);
      minutesPass(11);
    }
    assert.deepEqual(await aws.surviving([...live, ...leaked]), live);
    assert.deepEqual(await kube.eventReasons('ClusterRecord', 'prod-x7k2p'), ['LeakFound', 'Reaped', 'Reaped']);
    assert.deepEqual(forbidden(), []);
  });

  it('hear from the exporter of an opt-out just before a deletion, also while its pod restarts', async () => {
    const clusters = [await kube.hostedCluster('kept-a1b2c'), await kube.hostedCluster('restart-b4n8s')];
    const plain = await kube.hostedCluster('prod-x7k2p');
    const kept = [...(await aws.instances('kept-a1b2c', 1)), ...(await aws.instances('restart-b4n8s', 1))];
    const all = [...kept, ...(await aws.instances('prod-x7k2p', 1))];
    const settings = { gracePeriod: 0, cloudtrail: false, leakLimit: 'off' };
    await install({ aws: BASE.aws, dryRun: false, settings });
    const { pod } = await watching();
    assert.doesNotMatch(JSON.stringify(pod.spec), /AWS_|karpenter-reaper\/aws/);
    await runPass();

    const optOutAndRemove = async (cluster) => (await cluster.annotate({ enabled: 'false' }), cluster.remove());
    await optOutAndRemove(clusters[0]);
    await kubectl('scale', 'deployment/karpenter-reaper-exporter', '--replicas=0');
    await until('the exporter has stopped', () => kubelet.of('exporter')[0].result);
    await optOutAndRemove(clusters[1]);
    await plain.remove();
    await kubectl('scale', 'deployment/karpenter-reaper-exporter', '--replicas=1');
    await watching();

    await runPass();
    assert.deepEqual(await aws.surviving(all), kept);
    assert.equal((await kube.record('restart-b4n8s')).status.reason, 'opted-out');
    assert.deepEqual(forbidden(), []);
  });

  it('run, reap and serve their metrics from one pod in deployment mode', async () => {
    const cluster = await kube.hostedCluster('prod-x7k2p');
    const ids = await aws.instances('prod-x7k2p', 2);
    await install({
      ...BASE,
      mode: 'deployment',
      schedule: '*/3 * * * * *',
      dryRun: false,
      settings: { gracePeriod: 0 },
    });
    const { url } = await served();
    await until('a pass has seen the cluster', () => kube.record('prod-x7k2p'));
    assert.deepEqual(await aws.surviving(ids), ids);

    await cluster.remove();
    await until('it waits for CloudTrail', async () => (await kube.record('prod-x7k2p')).status.verdict === 'waiting');
    for (const count of [1, 2]) {
      minutesPass(15);
      const counter = `deleted_resources_total{kind="instances"} ${count}`;
      await until(`the metrics count wave ${count}`, async () => (await send(`${url}/metrics`)).body.includes(counter));
    }
    assert.deepEqual(await aws.surviving(ids), []);
    assert.deepEqual(
      (await kube.list('cronjobs')).filter(({ spec }) => !spec.suspend),
      [],
    );
    assert.equal(kubelet.runs.length, 1);
    assert.deepEqual(forbidden(), []);
  });

  for (const mode of ['cronjob', 'deployment']) {
    it(`satisfy doctor in ${mode} mode, which helm test runs`, async () => {
      await kube.hostedCluster('prod-x7k2p');
      await install({ ...BASE, mode, dryRun: false, settings: { finalizer: true } });
      await helm('test', RELEASE);
      assert.equal(kubelet.of('doctor')[0].result.status, 0);
    });
  }

  it('fail helm test without credentials', async () => {
    await kube.hostedCluster('prod-x7k2p');
    await install({ ...BASE, aws: {} });
    await assert.rejects(helm('test', RELEASE), /credentials/i);
  });

  it('share their settings with a laptop, but not dryRun', async () => {
    const { properties } = JSON.parse(read('chart/values.schema.json')).properties.settings;
    // The schema knows massDisappearance only to say what replaces it.
    const taken = Object.keys(properties).filter((key) => key !== 'massDisappearance');
    assert.deepEqual(Object.keys(SETTINGS), taken);
    await install({ ...BASE, mode: 'deployment', dryRun: false, settings: SETTINGS });

    const { settings } = (await laptop.run('settings -o json')).json;
    const inForce = Object.fromEntries(Object.entries(settings).map(([key, { value }]) => [key, value]));
    assert.equal(inForce.dryRun, true);
    assert.equal(inForce.gracePeriod, '1h30m');
    assert.equal(inForce.maxTerminations, 10000000);
    assert.deepEqual(inForce.enforce, ['team-a/*', '123456789012']);
    assert.equal(inForce.externalId, '007');
    assert.deepEqual(inForce.account, ['123456789012', '012345678901']);

    const setByChart = [
      'dryRun',
      'kubeconfig',
      'context',
      'namespace',
      'listen',
      'schedule',
      'peerKubeconfig',
      'watch',
      'startedBy',
    ];
    assert.deepEqual(
      Object.keys(inForce).filter((key) => !(key in properties) && !setByChart.includes(key)),
      [],
      'values.schema.json lacks settings that the command has',
    );
  });
});
