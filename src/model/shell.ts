import { PROGRAM } from './names.ts';
import { recordName } from './record.ts';

/** Quotes a word for a POSIX shell, so that a name from a tag stays a name in a suggested command. */
export const quote = (word: string): string =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;

export const commandLine = (...words: string[]): string => words.map(quote).join(' ');

/** One line that runs each command only if the one before it succeeded. */
export const chain = (...commands: string[]): string => commands.join(' && ');

/** The commands of such a line. Any other `&` is inside quotes. */
export const unchain = (line: string): string[] =>
  (line.match(/(?:'[^']*'|\\'|[^&])+/g) ?? []).map((command) => command.trim());

/** One of our commands on one target. A target that looks like a flag goes after `--`. */
export const reaperCommand = (command: string, target: string, ...flags: string[]): string =>
  target.startsWith('-')
    ? commandLine(PROGRAM, command, ...flags, '--', target)
    : commandLine(PROGRAM, command, target, ...flags);

export const annotateRecord = (infraID: string, change: string): string =>
  commandLine('kubectl', 'annotate', '--overwrite', 'clusterrecord', recordName(infraID), change);
