import assert from 'node:assert/strict';
import { SECOND } from '../../src/model/values.ts';

/** In an order in which each finds the fleet as the one before it did. Those that write come last. */
export const COMMANDS = {
  scan: () => ['scan', '-o', 'json'],
  'scan -o html': () => ['scan', '-o', 'html'],
  'scan --only': ({ dead }) => ['scan', '--only', dead],
  explain: ({ dead }) => ['explain', dead],
  history: () => ['history'],
  doctor: () => ['doctor'],
  reap: () => ['reap', '--no-dry-run', '-o', 'json'],
  suspend: () => ['suspend'],
  resume: () => ['resume'],
  disown: ({ dead }) => ['disown', dead],
  'adopt --match': () => ['adopt', '--match', 'stray*', '--yes', '-o', 'json'],
  move: () => ['move', 'clusters'],
  release: () => ['release'],
};

/** Runs each command once, on the default settings. It uses up the stage. */
export async function measureCommands(stage, { name, nodes }) {
  const [{ infraID: dead }] = stage.inState('dead');
  const figures = {};
  for (const [command, argsFor] of Object.entries(COMMANDS)) {
    await stage.aws.load(stage.fleet, nodes);
    await stage.kube.settle();
    const { startedAt, endedAt, cpu, stdout } = await stage.run('reaper', argsFor({ dead }), `${name}/${command}`);
    if (command === 'adopt --match') assert.equal(JSON.parse(stdout).done.length, stage.fleet.strangers);
    figures[`${command} seconds`] = (endedAt - startedAt) / SECOND;
    figures[`${command} CPU`] = cpu;
  }
  return figures;
}
