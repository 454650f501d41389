import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { stringify } from 'yaml';
import { DAY } from '../../src/model/values.ts';
import { tempDir, tempFile } from '../support/e2e/children.ts';
import { COMMAND } from '../support/e2e/runner.ts';
import { ROOT, tool } from '../support/e2e/tools.ts';
import { startSocks } from '../support/e2e/tunnel.ts';
import { until } from '../support/e2e/wait.ts';
import { kube, peer, reaper, useWorld } from '../support/e2e/world.ts';

describe('kubeconfigs', () => {
  useWorld({ peer: true });

  const file = (data) => tempFile('kubeconfig', stringify(data));

  /** The reaper and kubectl, given the same flags and variables, both see just this cluster. */
  async function assertSees(infraID, args, env) {
    const { json } = await reaper.scan(args, { env });
    assert.deepEqual(
      json.clusters.map((cluster) => cluster.infraID),
      [infraID],
    );
    const get = ['get', 'hostedclusters', '-A', '-o', 'jsonpath={..spec.infraID}', ...args];
    const { stdout, stderr } = await kube.run('kubectl', get, {
      env: { PATH: process.env.PATH, HOME: tempDir(), ...env },
    });
    assert.equal(stdout, infraID, stderr);
  }

  let here, there;
  beforeEach(async () => {
    await Promise.all([kube.hostedCluster('here-1'), peer.hostedCluster('there-1')]);
    [here, there] = [kube.kubeconfigData({ name: 'here' }), peer.kubeconfigData({ name: 'there' })];
  });

  it('merges several files, skips a missing one, and takes the first current context or --context', async () => {
    const KUBECONFIG = [`${tempDir()}/missing`, file(here), '', file(there)].join(delimiter);
    await assertSees('here-1', [], { KUBECONFIG });
    await assertSees('there-1', ['--context', 'there'], { KUBECONFIG });
  });

  it('lets the first file win when two use the same names', async () => {
    await assertSees('there-1', [], { KUBECONFIG: [peer.kubeconfig(), kube.kubeconfig()].join(delimiter) });
  });

  it('joins a context, a cluster and a user that are each in their own file', async () => {
    const parts = ['current-context', 'contexts', 'clusters', 'users'].map((key) =>
      file({ apiVersion: 'v1', kind: 'Config', [key]: here[key] }),
    );
    await assertSees('here-1', [], { KUBECONFIG: parts.join(delimiter) });
  });

  it('passes over incomplete entries that are not used', async () => {
    here.clusters.push({ name: 'stale', cluster: {} });
    here.contexts.push({ name: 'stale', context: { cluster: '', user: '' } });
    await assertSees('here-1', [], { KUBECONFIG: file(here) });
  });

  it('prefers --kubeconfig to KUBECONFIG', async () => {
    await assertSees('there-1', ['--kubeconfig', file(there)], { KUBECONFIG: file(here) });
  });

  it('falls back on ~/.kube/config, whose paths are relative to it', async () => {
    const HOME = tempDir('home');
    mkdirSync(`${HOME}/.kube`);
    writeFileSync(`${HOME}/.kube/ca.crt`, peer.server.tls.cert);
    writeFileSync(`${HOME}/.kube/token`, `${there.users[0].user.token}\n`);
    there.clusters[0].cluster['certificate-authority'] = 'ca.crt';
    there.users[0].user = { tokenFile: 'token' };
    writeFileSync(`${HOME}/.kube/config`, stringify(there));
    await assertSees('there-1', [], { HOME, KUBECONFIG: undefined });
  });

  it('has the rights of the groups that it impersonates, and says when it may not impersonate', async () => {
    // The fault proxy would join the groups into one header.
    here = kube.kubeconfigData({ direct: true });
    Object.assign(here.users[0].user, { as: 'oncall', 'as-groups': ['sre', 'system:masters'] });
    await assertSees('here-1', [], { KUBECONFIG: file(here) });
    here.users[0].user.token = kube.server.tokens.nobody;
    const { output } = await reaper.scan([], { env: { KUBECONFIG: file(here) }, status: 1 });
    assert.match(output, /Grant the right to impersonate/);
  });

  it('goes through a SOCKS proxy-url, and not round it when that is down', async () => {
    let connections = 0;
    const socks = await startSocks(() => connections++);
    here.clusters[0].cluster['proxy-url'] = `socks5://127.0.0.1:${socks.port}`;
    const env = { KUBECONFIG: file(here) };
    const result = await reaper.scan([], { env }).finally(socks.close);
    assert.equal(result.verdict('here-1'), 'live');
    assert.notEqual(connections, 0);

    kube.proxy.reset();
    here.clusters[0].cluster['proxy-url'] = `socks5://127.0.0.1:${kube.deadEnd.port}`;
    const { output } = await reaper.run('resume', { env: { KUBECONFIG: file(here) }, status: 1 });
    assert.match(output, /could not .* at https:\/\/127\.0\.0\.1/);
    assert.deepEqual(kube.proxy.calls, []);
  });

  it("tells the API server's time from the start, on a machine that is 30 days ahead", async () => {
    const NODE_OPTIONS = `--require=${ROOT}/test/support/wrong-clock.cjs`;
    const env = { NODE_OPTIONS, WRONG_CLOCK_MS: String(30 * DAY) };
    for (const args of [[], ['--no-inherit', '--config', tempFile('config.yaml', '')]]) {
      const { json } = await reaper.scan(args, { env });
      assert.ok(Math.abs(Date.parse(json.startedAt) - Date.now()) < DAY, json.startedAt);
    }
  });

  it('refuses a context that does not exist, and asks no server', async () => {
    const { stderr } = await reaper.run('scan --context typo', { status: 2, env: { KUBECONFIG: file(here) } });
    assert.match(stderr, /typo/);
    assert.deepEqual(kube.proxy.calls, []);
  });

  describe('with an exec plug-in', () => {
    function withPlugin(script, interactiveMode = 'Never') {
      const env = [{ name: 'TOKEN', value: here.users[0].user.token }];
      const exec = { command: process.execPath, args: ['-e', script], env, interactiveMode };
      here.users[0].user = { exec: { apiVersion: 'client.authentication.k8s.io/v1', ...exec } };
      return { KUBECONFIG: file(here) };
    }

    it('uses its token, and runs it once', async () => {
      const log = tempFile('runs', '');
      const env = withPlugin(`
        fs.appendFileSync(${JSON.stringify(log)}, 'x');
        const status = { token: process.env.TOKEN };
        console.log(JSON.stringify({ apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status }));`);
      await assertSees('here-1', [], env);
      assert.equal(readFileSync(log, 'utf8'), 'xx', 'once for the reaper and once for kubectl');
    });

    it('shows its prompt while it waits, and names it when it takes too long', async () => {
      const args = ['-c', 'echo open "this page" >&2; exec sleep 60'];
      here.users[0].user = { exec: { apiVersion: 'client.authentication.k8s.io/v1beta1', command: 'sh', args } };
      const env = { KUBECONFIG: file(here) };
      const { output } = await reaper.scan(['--request-timeout', '1s'], { env, status: 1 });
      assert.match(output, /open this page/);
      assert.match(output, /credential plug-in timed out/);
    });

    it('lets it ask for a code on the terminal, for longer than a request may take', async () => {
      const env = withPlugin(
        `console.error('Code:');
        process.stdin.once('data', (code) => setTimeout(() => {
          const status = { token: String(code).trim() === '123456' ? process.env.TOKEN : 'wrong' };
          console.log(JSON.stringify({ apiVersion: 'client.authentication.k8s.io/v1', kind: 'ExecCredential', status }));
          process.exit();
        }, process.env.SLOW));`,
        'Always',
      );
      await kube.create('configmaps', {
        metadata: { namespace: 'karpenter-reaper', name: 'karpenter-reaper' },
        data: { 'config.yaml': 'retention: 77d' },
      });
      for (const [line, SLOW] of [
        [`${tool('kubectl')} get configmap karpenter-reaper -n karpenter-reaper -o yaml`, '0'],
        [`${process.execPath} ${COMMAND} settings --request-timeout 3s`, '3500'],
      ]) {
        // script(1) gives it a terminal.
        const terminal = spawn('script', ['-qec', line, '/dev/null'], {
          env: { PATH: process.env.PATH, HOME: tempDir(), SLOW, ...env },
          timeout: 120_000,
        });
        const closed = once(terminal, 'close');
        let screen = '';
        terminal.stdout.on('data', (text) => (screen += text));
        await until('it asks', () => screen.includes('Code:'));
        terminal.stdin.write('123456\n');
        await closed;
        assert.match(screen, /retention.*77d/);
      }
    });

    it('passes on what it says when it fails', async () => {
      const env = withPlugin('console.error("please", "log in again"); process.exit(1)');
      assert.match((await reaper.scan([], { env, status: 1 })).output, /please log in again/);
    });
  });
});
