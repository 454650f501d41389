import { Command, CommanderError, type Option } from 'commander';
import { usageError } from '../model/failure.ts';
import { EXIT, PROGRAM } from '../model/names.ts';
import { printable } from '../model/text.ts';
import { prepareArguments } from './arguments.ts';
import { COMMANDS } from './catalogue.ts';
import type { CommandOptions } from './handler.ts';
import { print } from './console.ts';
import { optionsFor } from './flags.ts';
import { Invocation, isInPod } from './invocation.ts';
import { showFailure } from './outcome.ts';
import { salvagePasses } from './salvage.ts';
import { KEYS, variableOf } from './settings/schema.ts';
import { whatReplaces } from './settings/suggest.ts';
import { groupBy } from '../model/collections.ts';

/** Set by the build. */
declare const BUILD_VERSION: string;

const examples = (lines: string[]): string => `\nExamples:\n${lines.map((line) => `  ${PROGRAM} ${line}`).join('\n')}`;

const FOOTER = `${examples(['demo', 'scan', 'explain clusters/prod', 'reap --help'])}

A flag beats its variable (KARPENTER_REAPER_GRACE_PERIOD), which beats the file of --config
(gracePeriod), which beats the settings that are installed in the cluster.

Exit status: 0 done; 1 something could not be read, or was refused; 2 bad usage or settings;
3 leaks, with --fail-on-leaks.`;

/** What was asked for, as far as that can be told without settings that can be read. */
function askedOutput(args: string[]): string | undefined {
  const given = [...args.join('\n').matchAll(/^(?:-o[\n=]?|--output[\n=])(\w+)$/gm)].at(-1)?.[1];
  return (given ?? process.env[variableOf('output')])?.trim().toLowerCase();
}

function createProgram(): Command {
  const program = new Command(PROGRAM)
    .description(
      'Finds and terminates the EC2 instances that Karpenter leaves behind when a HyperShift HostedCluster is deleted. It deletes on proof, and reports on suspicion.',
    )
    .version(BUILD_VERSION)
    .option('--config <FILE>', 'A YAML or JSON file of settings, laid over the installed ones')
    .option('--no-inherit', 'Do not read the installed settings')
    .addHelpText('after', FOOTER)
    .exitOverride()
    .configureOutput({
      writeOut: print,
      outputError: () => undefined,
      getOutHelpWidth: () => Math.min(process.stdout.columns || 100, 100),
    });
  // Settings belong to the program, so that they may stand before the command as well as after it.
  for (const key of KEYS) for (const option of optionsFor(key)) program.addOption(option);
  return program;
}

/** Each command's help shows the settings that matter to it, and the program's own shows none. */
function configureHelp(program: Command): void {
  const visible = (keys: string[]): Option[] =>
    keys.flatMap((key) => program.options.filter((option) => option.attributeName() === key && !option.hidden));
  const help = program.createOption('-h, --help', 'Show this help');
  program.configureHelp({
    visibleOptions: () => [...visible(['config', 'inherit', 'version']), help],
    subcommandTerm: (command) => command.name(),
  });
  program.commands.forEach((command, index) => {
    const { settings = [], common = [] } = COMMANDS[index] ?? {};
    const all = [
      ...command.options.filter((option) => !option.hidden),
      ...visible([...settings, 'config', 'inherit']),
      help,
    ];
    const first = common.flatMap((name) => all.filter((option) => option.attributeName() === name));
    const rest = all.filter((option) => !first.includes(option));
    command.configureHelp({
      visibleOptions: () => [...first, ...rest],
      groupItems: <T>(_: T[], items: T[], heading: (item: T) => string) =>
        groupBy(items, (item) =>
          first.length === 0 ? heading(item) : first.includes(item as Option) ? 'Common options:' : 'More options:',
        ),
    });
  });
}

/** In a pod, nobody reads at once that a flag or a setting is broken, and meanwhile no pass would open a gate. */
async function rescueInPod(args: string[], signal: AbortSignal): Promise<void> {
  const run = isInPod() && salvagePasses(args, signal);
  if (run) await (await import('./rescue.ts')).rescueGates(run);
}

/** Runs one command line, and resolves to its exit status. */
export async function runProgram(args: string[], signal: AbortSignal): Promise<number> {
  const program = createProgram();
  let status: number = EXIT.done;
  let name = '';
  let run: Invocation | undefined;

  for (const spec of COMMANDS) {
    const command = program
      .command(spec.usage)
      .summary(spec.summary)
      .description([`${spec.summary}.`, spec.details ?? []].flat().join(' '))
      .addHelpText('after', examples(spec.examples));
    for (const option of spec.options ?? []) command.addOption(option);
    command.action(async () => {
      run = new Invocation(command.name(), command.optsWithGlobals(), signal);
      status = await (await spec.load())(run, command.args, command.opts<CommandOptions>());
    });
  }
  configureHelp(program);
  program.hook('preSubcommand', (_, command) => void (name = command.name()));

  try {
    const options = [program, ...program.commands].flatMap((command) => command.options);
    await program.parseAsync(prepareArguments(args, options), { from: 'user' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return EXIT.done;
    if (!run) await rescueInPod(args, signal);
    const asked = run?.settings ?? { output: askedOutput(args), dryRun: program.opts()['dryRun'] as unknown };
    if (!(error instanceof CommanderError)) return showFailure(error, name, asked);
    if (error.code === 'commander.help') return EXIT.usage;
    const [message = '', ...suggestion] = error.message.replace(/^error: /, '').split(/\n\((.*)\)$/);
    const cure = [...suggestion, `See \`${[PROGRAM, name, '--help'].filter(Boolean).join(' ')}\`.`]
      .filter(Boolean)
      .join(' ');
    return showFailure(usageError(printable(message), whatReplaces(message) ?? cure), name, asked);
  }
}
