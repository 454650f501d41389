/** A management cluster that can run the chart: the harness's servers, the real controllers, and our kubelet. */
import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import { TestCloud } from '../../support/e2e/aws/cloud.ts';
import { Child } from '../../support/e2e/children.ts';
import { ManagementCluster, NAMESPACE } from '../../support/e2e/kube/management-cluster.ts';
import { COMMAND, Runner } from '../../support/e2e/runner.ts';
import { tool } from '../../support/e2e/tools.ts';
import { until } from '../../support/e2e/wait.ts';
import { Kubelet } from './kubelet.ts';
import { CHART, valuesFile } from './render.ts';

export const kube = new ManagementCluster();
export const aws = new TestCloud();
aws.proxy.now = () => Date.now() + kube.proxy.ahead;
/** The command as an administrator runs it, from outside the cluster. */
export const laptop = new Runner(kube, aws, COMMAND, {});
export let kubelet;

export const ROLE = 'arn:aws:iam::123456789012:role/karpenter-reaper';
export const RELEASE = 'any-name';
/** What the manual calls the release. */
export const USUAL_RELEASE = 'karpenter-reaper';
export const named = (name = 'karpenter-reaper') => ({ namespace: NAMESPACE, name });

/** Not the CronJob controller: tests start the passes, so that none starts behind their backs. */
const CONTROLLERS = 'job,deployment,replicaset,garbagecollector,serviceaccount,root-ca-cert-publisher';

let starting;
let controllers;

async function start() {
  await Promise.all([kube.start({ bare: true }), aws.start()]);
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await kube.create('namespaces', { metadata: { name: NAMESPACE, labels } });
  controllers = new Child(join(dirname(tool('kube-apiserver')), 'kube-controller-manager'), [
    `--kubeconfig=${kube.kubeconfig({ direct: true })}`,
    `--root-ca-file=${kube.server.caFile}`,
    `--controllers=${CONTROLLERS}`,
    '--leader-elect=false',
    '--secure-port=0',
  ]);
  await controllers.ready(() => kube.get('serviceaccounts', named('default')));
}

after(() => starting && Promise.all([controllers?.kill(), kube.stop(), aws.stop()]));

async function succeed(program, args) {
  const { status, stdout, stderr } = await kube.run(program, [...args, '-n', NAMESPACE]);
  const pods = kubelet.runs.filter((run) => run.result?.status).map((run) => run.result);
  assert.equal(status, 0, [`${program} ${args.join(' ')}`, stdout, stderr, ...pods].join('\n'));
  return stdout;
}

export const helm = (...args) => succeed('helm', args);
export const kubectl = (...args) => succeed('kubectl', args);

export const install = (values = {}, ...flags) => helm('install', RELEASE, CHART, '-f', valuesFile(values), ...flags);
export const upgrade = (...flags) => helm('upgrade', RELEASE, CHART, '--reuse-values', ...flags);

/** The least that an administrator sets, and no exporter unless a test needs it. */
export const BASE = { aws: { roleArn: ROLE }, exporter: { enabled: false } };

/** Settings under which the first pass reaps a whole leak. */
export const NO_WAIT = { gracePeriod: 0, cloudtrail: false, canary: 0, leakLimit: 'off' };

let jobs = 0;

/** Starts a Job from the CronJob, and resolves to the kubelet's run of its pod. */
export async function startPass() {
  const name = `pass-${++jobs}`;
  await kubectl('create', 'job', '--from=cronjob/karpenter-reaper', name);
  return until(`${name} has a pod`, () => kubelet.runs.find(({ pod }) => pod.metadata.labels['job-name'] === name));
}

export async function runPass({ status = 0 } = {}) {
  const run = await startPass();
  const result = await until('the pass ends', () => run.result);
  assert.equal(result.status, status, `${result}`);
  return result;
}

/** The run of the pod that the Service selects, once it is ready. */
export async function served() {
  const { selector, ports } = (await kube.get('services', named())).spec;
  // After a change of mode, the pods that the CronJob left have the same labels. They have no port, so never serve.
  const selected = ({ pod }) =>
    Object.entries(selector).every(([key, value]) => pod.metadata.labels[key] === value) &&
    pod.spec.containers[0].ports?.some(({ name }) => name === ports[0].targetPort);
  return until('the Service has a ready pod', () => {
    const run = kubelet.runs.findLast(selected);
    if (run?.result && !run.terminated) throw new Error(`${run.result}`);
    return run?.reported?.includes('True') && !run.terminated && run;
  });
}

/** The same, once its watcher is up to date. */
export async function watching() {
  const run = await served();
  await until(
    'it watches',
    async () => (await kube.get('leases', named('karpenter-reaper-watch')))?.spec.holderIdentity,
  );
  return run;
}

/** Instances of a cluster that a pass has seen live, and that is now gone. */
export async function leak(infraID, count = 2) {
  const cluster = await kube.hostedCluster(infraID);
  const ids = await aws.instances(infraID, count);
  await runPass();
  await cluster.remove();
  return ids;
}

export async function setUp() {
  await (starting ??= start());
  await Promise.all([kube.reset(), aws.reset()]);
  await until('pods can have the CA', () => kube.get('configmaps', named('kube-root-ca.crt')));
  kubelet = new Kubelet(kube, aws);
  await kubelet.start();
}

export async function tearDown() {
  await Promise.all([kubelet.stop(), laptop.reset()]);
  await helm('uninstall', RELEASE, USUAL_RELEASE, '--no-hooks', '--ignore-not-found');
  await kubectl('delete', 'jobs,replicasets,secrets', '--all');
  await until('no pod is left', async () => {
    await kubectl('delete', 'pods', '--all', '--force', '--wait=false', '--ignore-not-found');
    return (await kube.list('pods', NAMESPACE)).length === 0;
  });
}

/** Every kind of object that the chart renders without the Prometheus Operator, but for its CRD. */
export const CHART_KINDS =
  'cronjobs,deployments,jobs,services,configmaps,networkpolicies,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings';

/** For what was installed without a Helm release, which `tearDown` does not know of. */
export const removeApplied = () => kubectl('delete', CHART_KINDS, '-l', 'app.kubernetes.io/name=karpenter-reaper');

/** Call it in a `describe`: each of its tests then starts with nothing installed. */
export function useSite() {
  beforeEach(function () {
    this.timeout(900_000); // The first run may have to install the servers.
    return setUp();
  });
  afterEach(tearDown);
}
