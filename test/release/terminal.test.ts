import assert from 'node:assert/strict';
import { stripVTControlCharacters } from 'node:util';
import { Child, tempDir } from '../support/e2e/children.ts';
import { COMMAND, GUARDS_OFF } from '../support/e2e/runner.ts';
import { assertGone, deletedCluster, holdBack, TERMINATE } from '../support/e2e/scenarios.ts';
import { sleep } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const ESCAPE = '\x1b';
const CLEAR_LINE = `\r${ESCAPE}[K`;
const COLOUR = new RegExp(`${ESCAPE}\\[[\\d;]+m`);

/** Runs the command on a pseudo-terminal, by util-linux's `script`. All that it shows is in `stdout`. */
function onTerminal(args, env = {}) {
  const command = `stty cols 80 rows 40; "$NODE" "$COMMAND" ${args}`;
  const shell = { PATH: process.env.PATH, HOME: tempDir('home'), TERM: 'xterm', NODE: process.execPath, COMMAND };
  const all = { ...shell, ...aws.env, KUBECONFIG: kube.adminKubeconfig, ...env };
  return new Child('script', ['--quiet', '--return', '--command', command, '/dev/null'], { env: all });
}

async function shownBy(child) {
  const { status, stdout, stderr } = await child.exited;
  assert.equal(status, 0, stdout + stderr);
  return stdout;
}

/** The lines that stay on the screen. */
const screen = (shown) => shown.split('\r\n').map((line) => stripVTControlCharacters(line.split(CLEAR_LINE).at(-1)));

describe('on a terminal', () => {
  useWorld();

  it('a slow pass shows its progress, and leaves only its audit lines and report', async () => {
    const { ids } = await deletedCluster();
    const slow = holdBack(aws.proxy, TERMINATE);
    const child = onTerminal('reap --no-dry-run --grace-period 0', GUARDS_OFF);
    await child.ready(() => new Set(child.stdout.match(/deleting 2 resources \(\d+s\)/g)).size > 1);
    slow.release();

    const lines = screen(await shownBy(child));
    await assertGone(ids);
    assert.doesNotMatch(lines.join('\n'), /\(\d+s\)/);
    assert.match(lines.join('\n'), /^due +prod-x7k2p/m);
    const logged = lines.filter((line) => line.startsWith('{')).map((line) => JSON.parse(line).id);
    assert.deepEqual(logged.sort(), ids.toSorted());
  });

  it('the report has colour, unless NO_COLOR is set or TERM is dumb, and fits the width', async () => {
    await deletedCluster();
    assert.match(await shownBy(onTerminal('scan')), COLOUR);
    assert.match(await shownBy(onTerminal('scan', { NO_COLOR: '' })), COLOUR);
    const plain = await shownBy(onTerminal('scan', { NO_COLOR: '1' }));
    assert.match(plain, /waiting +prod-x7k2p/);
    assert.doesNotMatch(plain, COLOUR);
    const table = screen(plain.slice(plain.indexOf('Scan at')));
    assert.deepEqual(
      table.filter((line) => line.length > 80),
      [],
    );
    assert.ok(!(await shownBy(onTerminal('scan', { TERM: 'dumb' }))).includes(ESCAPE));
  });

  it('a report that goes to a pipe has no colour', async () => {
    await deletedCluster();
    const shown = await shownBy(onTerminal('scan | cat'));
    assert.match(shown, /waiting +prod-x7k2p/);
    assert.doesNotMatch(shown, COLOUR);
  });
});

describe('off a terminal', () => {
  useWorld();

  it('a slow pass shows no progress, and logs only JSON', async () => {
    await deletedCluster();
    aws.proxy.before(TERMINATE, () => sleep(1500));
    const result = await reaper.run('reap --no-dry-run --grace-period 0');
    assert.ok(!result.output.includes(ESCAPE));
    assert.equal(result.logs.length, result.stderr.trimEnd().split('\n').length);
  });
});
