/** What can still be read of a command line, variables and a settings file when one of them has been refused. */
import { parseArgs } from 'node:util';
import { COMMANDS } from './catalogue.ts';
import { Invocation } from './invocation.ts';
import { readSettingsFile } from './settings/file.ts';
import { CONFIG_VARIABLE, type Layer } from './settings/resolve.ts';
import { KEYS, definitionOf, flagOf, negated, variableOf, type Key, type Raw } from './settings/schema.ts';

/** What it takes to find the cluster, and to tell which gates this run would have opened. */
const NEEDED: Key[] = ['kubeconfig', 'context', 'namespace', 'dryRun', 'finalizerTimeout', 'schedule'];

const nameOf = (flag: string): string => flag.slice('--'.length);

function valuesIn(file: string | undefined): Layer['values'] {
  try {
    return file === undefined ? {} : readSettingsFile(file, NEEDED).values;
  } catch {
    return {};
  }
}

/** A run with only the settings that opening a gate needs. Undefined unless the command was to run passes. */
export function salvagePasses(args: string[], signal: AbortSignal, env = process.env): Invocation | undefined {
  const withValues = [...KEYS.filter((key) => definitionOf(key).shape !== 'boolean'), 'config'];
  const { values: flags, positionals } = parseArgs({
    args,
    strict: false,
    options: {
      ...Object.fromEntries(withValues.map((key) => [nameOf(flagOf(key)), { type: 'string' }])),
      namespace: { type: 'string', short: 'n' },
    },
  }) as { values: Record<string, string | true | undefined>; positionals: string[] };
  const flag = (key: string): string | undefined =>
    flags[nameOf(flagOf(key))]?.toString() ?? (flags[nameOf(negated(flagOf(key)))] && 'false');

  const file = valuesIn(flag('config') ?? (env[CONFIG_VARIABLE] || undefined));
  const given = (key: Key): (Raw | undefined)[] => [flag(key), env[variableOf(key)] || undefined, file[key]];
  const command = positionals.find((word) => COMMANDS.some(({ usage }) => usage.split(' ')[0] === word));
  if (command !== 'reap' && !(command === 'serve' && given('schedule').some((raw) => raw !== undefined)))
    return undefined;

  const readable = (key: Key): Raw | undefined =>
    given(key).find((raw) => definitionOf(key).schema.safeParse(raw).success);
  const options = Object.fromEntries(NEEDED.map((key) => [key, readable(key)]));
  const inherit = flags['no-inherit'] === undefined;
  return new Invocation(command, { ...options, only: flags['only'], wait: flags['wait'], inherit }, signal, {});
}
