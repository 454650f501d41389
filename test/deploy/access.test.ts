import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { tempDir } from '../support/e2e/children.ts';
import { ManagementCluster } from '../support/e2e/kube/management-cluster.ts';
import { listen } from '../support/e2e/net.ts';
import {
  aws,
  BASE,
  install,
  kube,
  laptop,
  leak,
  named,
  NO_WAIT,
  ROLE,
  runPass,
  upgrade,
  useSite,
} from './support/site.ts';

const secret = (name, stringData) => kube.create('secrets', { metadata: named(name), stringData });
const keysUsed = () => [...new Set(aws.proxy.calls.map(({ accessKey }) => accessKey))];

describe("the installed passes' credentials", () => {
  useSite();
  beforeEach(() => kube.hostedCluster('live-a1b2c'));

  it('come from STS, for a token of their service account', async () => {
    await install({ ...BASE, aws: { roleArn: ROLE, audience: 'openshift' } });
    await runPass();
    const [{ params }] = aws.proxy.seen({ action: 'AssumeRoleWithWebIdentity' });
    const { aud, sub } = JSON.parse(Buffer.from(params.WebIdentityToken.split('.')[1], 'base64url'));
    assert.deepEqual(
      [params.RoleArn, aud, sub],
      [ROLE, ['openshift'], 'system:serviceaccount:karpenter-reaper:karpenter-reaper'],
    );
  });

  it('come from a Secret of variables', async () => {
    await secret('keys', { AWS_ACCESS_KEY_ID: 'FROMVARIABLES', AWS_SECRET_ACCESS_KEY: 'testing' });
    await install({ ...BASE, aws: { existingSecret: 'keys', region: 'us-east-1' } });
    await runPass();
    assert.deepEqual(keysUsed(), ['FROMVARIABLES']);
  });

  it('come from a credentials file in a Secret', async () => {
    await secret('keys', { mine: '[default]\naws_access_key_id = FROMFILE\naws_secret_access_key = testing\n' });
    await install({ ...BASE, aws: { existingSecret: 'keys', credentialsFileKey: 'mine', region: 'us-east-1' } });
    await runPass();
    assert.deepEqual(keysUsed(), ['FROMFILE']);
  });

  it("work with a service account of the user's", async () => {
    await kube.create('serviceaccounts', { metadata: named('mine') });
    await install({ ...BASE, serviceAccount: { create: false, name: 'mine' } });
    await runPass();
    assert.equal(await kube.get('serviceaccounts', named()), undefined);
  });
});

describe('the installed passes, behind a proxy with a private CA', () => {
  let front, proxy, values;
  useSite();

  beforeEach(async () => {
    front = await listen(https.createServer(kube.server.tls, aws.proxy.handle));
    const tunnel = (request, client) => {
      const server = connect(front.port, '127.0.0.1').on('error', () => client.destroy());
      client.write('HTTP/1.1 200 OK\r\n\r\n');
      client.pipe(server).pipe(client);
    };
    proxy = await listen(http.createServer().on('connect', tunnel));
    values = {
      ...BASE,
      proxy: { httpsProxy: `http://127.0.0.1:${proxy.port}`, noProxy: `127.0.0.1:${kube.proxy.listener.port}` },
      // This port hangs up on every caller, so only the proxy can reach AWS.
      extraEnv: [{ name: 'AWS_ENDPOINT_URL', value: `https://127.0.0.1:${kube.deadEnd.port}` }],
      settings: { region: 'us-east-1' },
    };
  });
  afterEach(() => Promise.all([front.close(), proxy.close()]));

  const assertReachedAws = () => {
    for (const service of ['sts', 'tagging']) assert.notDeepEqual(aws.proxy.seen({ service }), [], service);
  };

  it("reach STS and the rest of AWS with the user's bundle, and not without", async () => {
    await install(values);
    assert.match((await runPass({ status: 1 })).output, /certificate/);
    assert.deepEqual(aws.proxy.calls, []);

    await kube.create('configmaps', { metadata: named('my-ca'), data: { 'ca.pem': kube.server.tls.cert } });
    await upgrade('--set', 'trustedCA.configMap=my-ca,trustedCA.key=ca.pem');
    await runPass();
    assertReachedAws();
  });

  it('reach them with the bundle that OpenShift injects, which an upgrade keeps', async () => {
    await install({ ...values, trustedCA: { inject: true } });
    const { metadata } = (await kube.list('configmaps')).find(
      (one) => one.metadata.labels?.['config.openshift.io/inject-trusted-cabundle'] === 'true',
    );
    await kube.patch('configmaps', metadata, { data: { 'ca-bundle.crt': kube.server.tls.cert } });
    await upgrade();
    await runPass();
    assertReachedAws();
  });
});

describe('the installed passes, with a peer', () => {
  const peer = new ManagementCluster();
  useSite();
  before(() => peer.start({ bare: true }));
  after(() => peer.stop());

  it("keep everything while its Secret is missing, then reap all but the peer's cluster, as a laptop does", async () => {
    await install({ ...BASE, dryRun: false, settings: NO_WAIT });
    await peer.hostedCluster('moved-x7k2p');
    const dead = await kube.hostedCluster('dead-a1b2c');
    const moved = await leak('moved-x7k2p');
    const all = [...moved, ...(await aws.instances('dead-a1b2c', 1))];
    await dead.remove();

    await upgrade('--set', 'peers[0].secretName=west');
    await runPass({ status: 1 });
    assert.deepEqual(await aws.surviving(all), all);

    const kubeconfig = peer.kubeconfigData();
    await secret('west', { kubeconfig: stringify(kubeconfig) });
    await runPass();
    assert.deepEqual(await aws.surviving(all), moved);

    // A laptop has no mount, and reads the Secret. It runs no program that the Secret names.
    assert.equal((await laptop.scan()).verdict('moved-x7k2p'), 'foreign: other-management-cluster');
    const [old, kept] = [await aws.instances('old-ci-9f3kq', 1), await aws.instances('old-ci-b4n7c', 1)];
    for (const infraID of ['old-ci-9f3kq', 'old-ci-b4n7c']) await laptop.run(`adopt ${infraID} --yes`);
    await laptop.reap('--only old-ci-9f3kq');
    const trace = join(tempDir(), 'ran');
    kubeconfig.users[0].user = { exec: { command: 'touch', args: [trace] } };
    await kube.patch('secrets', named('west'), { stringData: { kubeconfig: stringify(kubeconfig) } });
    const { json } = await laptop.reap([], { status: 1 });
    assert.match(`${json.errors[0].message} ${json.errors[0].cure}`, /west.* has exec.*--peer-kubeconfig/);
    assert.deepEqual([existsSync(trace), await aws.surviving([...old, ...kept])], [false, kept]);
  });
});
