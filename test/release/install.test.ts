import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, rmSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { Child, tempDir } from '../support/e2e/children.ts';
import { assertGone, assertKept, runningCluster } from '../support/e2e/scenarios.ts';
import { ROOT } from '../support/e2e/tools.ts';
import { aws, kube, useWorld } from '../support/e2e/world.ts';
import { blocks, codeSpans, prose, read, section } from './support/markdown.ts';

const { name, version } = JSON.parse(read('package.json'));
const GUIDE = section(read('docs/install.md'), 'Install the command');

/** A new repository with the working tree's files, and neither node_modules nor dist. */
function freshClone() {
  const folder = tempDir('clone');
  const files = execFileSync('git', ['ls-files', '-zco', '--exclude-standard'], { cwd: ROOT, encoding: 'utf8' });
  for (const file of files.split('\0').filter((one) => one && existsSync(join(ROOT, one))))
    cpSync(join(ROOT, file), join(folder, file));
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid', '-c', 'commit.gpgsign=false'];
  for (const args of ['init -q', 'add .', 'commit -q -m test'])
    execFileSync('git', [...author, ...args.split(' ')], { cwd: folder });
  return folder;
}

/** A machine whose global npm folder is empty. `npm run` passes its own settings on, which a user's shell has not. */
class Machine {
  prefix = tempDir('prefix');
  package = join(this.prefix, 'lib/node_modules', name);
  PATH = [join(this.prefix, 'bin'), ...process.env.PATH.split(delimiter).filter((one) => !/node_modules/.test(one))];

  async sh(script, cwd, env = this.#npmEnvironment()) {
    const options = { cwd, env: { ...env, PATH: this.PATH.join(delimiter) } };
    const { status, stdout, stderr } = await new Child('bash', ['--norc', '-ec', script], options).exited;
    assert.equal(status, 0, [script, stdout, stderr].join('\n'));
    return { stdout, stderr };
  }

  #npmEnvironment() {
    const own = Object.entries(process.env).filter(([key]) => !/^npm_(?!config_(registry|cache|cafile)$)/.test(key));
    return { ...Object.fromEntries(own), npm_config_prefix: this.prefix, npm_config_prefer_offline: 'true' };
  }
}

async function assertWorks(machine) {
  const home = tempDir('home');
  const run = (args, env) => machine.sh(`${name} ${args}`, home, { HOME: home, ...env });
  assert.deepEqual(await run('--version'), { stdout: `${version}\n`, stderr: '' });
  const demo = await run('demo');
  assert.match(demo.stdout, /clean +prod-x7k2p/);
  assert.equal(demo.stderr, '');

  const [dead, live] = [await runningCluster('prod-x7k2p'), await runningCluster('web-a1b2c')];
  const credentials = { ...aws.env, KUBECONFIG: kube.adminKubeconfig };
  await run('reap', credentials);
  await dead.remove();
  await run('reap --no-dry-run --grace-period 0 --no-cloudtrail --canary 0', credentials);
  await assertGone(dead.ids);
  await assertKept(live.ids);

  for (const file of ['LICENSE', 'chart/crds/clusterrecords.yaml', 'rules/alerts.yaml', 'docs/install.md'])
    assert.ok(existsSync(join(machine.package, file)), `${file} is not installed`);
  assert.deepEqual(
    readdirSync(machine.package).filter((one) => ['node_modules', 'src', 'test'].includes(one)),
    [],
  );
}

describe('installed outside the checkout', () => {
  useWorld();

  it('from a git URL, it runs the demo and a pass that reaps, and uninstalls', async () => {
    const [machine, clone] = [new Machine(), freshClone()];
    await machine.sh(blocks(GUIDE, 'sh')[0], clone);
    rmSync(clone, { recursive: true });
    await assertWorks(machine);

    await machine.sh(`npm uninstall --global ${name}`, tempDir());
    assert.deepEqual(readdirSync(join(machine.prefix, 'bin')), []);
  });

  it("from npm pack's tarball and with no network, it runs the demo and a pass that reaps", async () => {
    const [machine, clone] = [new Machine(), freshClone()];
    const pack = codeSpans(prose(GUIDE)).find((code) => code.startsWith('npm pack'));
    await machine.sh(pack, clone);
    await machine.sh(`npm install --global --offline --cache ${tempDir('cache')} ./${name}-${version}.tgz`, clone);
    rmSync(clone, { recursive: true });
    await assertWorks(machine);
  });
});
