import { messageOf, usageError, type Failure } from '../model/failure.ts';
import type { Log } from '../model/ports.ts';
import { renderJSON } from '../report/json.ts';
import { createLog, print, wantsColour } from './console.ts';
import { readSettingsFile } from './settings/file.ts';
import type { Installed } from './settings/installed.ts';
import {
  CONFIG_VARIABLE,
  flagLayer,
  resolveSettings,
  variableLayer,
  type Layer,
  type Resolved,
} from './settings/resolve.ts';
import type { AllSettings } from './settings/schema.ts';

/** The commands that take a format, where not all do. `serve` prints no result, and may share a settings file. */
const ONLY_FOR: Partial<Record<AllSettings['output'], string[]>> = {
  html: ['scan', 'reap', 'demo', 'serve'],
  cloudformation: ['iam-policy'],
  csv: ['scan', 'history', 'serve'],
};

export const isInPod = (): boolean => Boolean(process.env['KUBERNETES_SERVICE_HOST']);

/** One run of a command: its options, and the settings that need no cluster to find. */
export class Invocation implements Resolved {
  settings: AllSettings;
  sources: Resolved['sources'];
  readonly log: Log;
  readonly configFile: string | undefined;
  /** False with --no-inherit. The chart's pods pass that, since their --config is the installed file. */
  readonly inherits: boolean;
  /** Once they have been asked for: the installed settings, that there are none, or why they cannot be read. */
  installed?: Installed | 'none' | Failure;
  readonly colour = wantsColour(process.stdout);
  private readonly layers: Layer[];

  constructor(
    readonly command: string,
    /** The flags, as they were given. */
    readonly options: Record<string, unknown>,
    /** Aborts on SIGTERM or SIGINT. */
    readonly signal: AbortSignal,
    env = process.env,
  ) {
    const strangers: string[] = [];
    this.configFile = (options['config'] as string | undefined) ?? (env[CONFIG_VARIABLE] || undefined);
    this.inherits = options['inherit'] !== false;
    this.layers = [flagLayer(options), variableLayer(env, (name) => strangers.push(name))];
    if (this.configFile !== undefined) this.layers.push(readSettingsFile(this.configFile));
    ({ settings: this.settings, sources: this.sources } = resolveSettings(this.layers));

    const { output, logLevel } = this.settings;
    if (ONLY_FOR[output]?.includes(command) === false) {
      throw usageError(`${command} has no ${output.toUpperCase()} output`, 'Use -o table or -o json.');
    }
    this.log = createLog(logLevel, command !== 'serve' && output === 'table' && process.stdout.isTTY);
    signal.addEventListener('abort', () => this.log.info({}, `${messageOf(signal.reason)}; wrapping up`));
    for (const name of strangers) this.log.warn({}, `${name} is not a setting, and is ignored`);
  }

  /** Adds a source that loses to all the others. */
  addFallback(layer: Layer): void {
    ({ settings: this.settings, sources: this.sources } = resolveSettings([...this.layers, layer]));
    this.layers.push(layer);
  }

  /** Prints a result as JSON or as text, as `-o` says. */
  show(document: object, asText: () => string): void {
    print(this.settings.output === 'json' ? renderJSON(document) : asText());
  }
}
