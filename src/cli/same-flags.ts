/** A suggested command must look where the command that suggests it looked, above all at the same management cluster. */
import { PROGRAM } from '../model/names.ts';
import type { Remains } from '../model/remains.ts';
import type { ClusterReport } from '../model/report.ts';
import { chain, commandLine, unchain } from '../model/shell.ts';
import type { Invocation } from './invocation.ts';
import { SEARCH, flagOf, type Key } from './settings/schema.ts';

const OF_KUBECTL: Key[] = ['kubeconfig', 'context'];
const OF_REAPER: Key[] = [...OF_KUBECTL, 'namespace', ...SEARCH, 'gracePeriod', 'canary', 'leakLimit'];

function addFlags({ options }: Pick<Invocation, 'options'>, command: string): string {
  if (command.startsWith('aws ')) return command;
  const isOurs = command.startsWith(`${PROGRAM} `);
  const keys = isOurs ? [...OF_REAPER, 'config'] : OF_KUBECTL;
  const flags = keys.flatMap((key) => [options[key] ?? []].flat().map((value) => `${flagOf(key)}=${value as string}`));
  if (isOurs && options['inherit'] === false) flags.push('--no-inherit');
  if (flags.length === 0) return command;
  // It knows no such flags, and would destroy the current context's cluster of that name.
  if (command.startsWith('hypershift ')) return `# With KUBECONFIG set to match ${commandLine(...flags)}: ${command}`;
  // After `--` they would be arguments.
  return command.includes(' -- ')
    ? command.replace(' ', () => ` ${commandLine(...flags)} `)
    : `${command} ${commandLine(...flags)}`;
}

/** Adds the flags that `run` was given. Its variables are still set in the shell that the line is pasted into. */
export const withSameFlags = (run: Pick<Invocation, 'options'>, line: string): string =>
  chain(...unchain(line).map((command) => addFlags(run, command)));

export const remainsWithSameFlags = (run: Pick<Invocation, 'options'>, remains: Remains): Remains => ({
  ...remains,
  items: remains.items.map((item) => ({ ...item, command: item.command && withSameFlags(run, item.command) })),
});

export const commandsWithSameFlags = (
  run: Pick<Invocation, 'options'>,
  { nextCommand, disownCommand }: ClusterReport,
): Pick<ClusterReport, 'nextCommand' | 'disownCommand'> => ({
  nextCommand: nextCommand && withSameFlags(run, nextCommand),
  disownCommand: disownCommand && withSameFlags(run, disownCommand),
});
