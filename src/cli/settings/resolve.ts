/** Puts the sources together: a flag beats its variable, which beats the file, which beats the installed settings. */
import { unique } from '../../model/collections.ts';
import { usageError } from '../../model/failure.ts';
import { splitList } from '../../model/values.ts';
import {
  KEYS,
  VARIABLE_PREFIX,
  definitionOf,
  flagOf,
  negated,
  variableOf,
  type AllSettings,
  type Key,
  type Raw,
} from './schema.ts';
import { nearest, whatReplaces } from './suggest.ts';

export interface Layer {
  values: Partial<Record<Key, Raw>>;
  sourceOf(key: Key): string;
  /** Its lists that a stronger layer adds to, and does not replace. */
  alwaysCounts?: Key[];
}

export interface Resolved {
  settings: AllSettings;
  sources: Record<Key, string>;
}

export const CONFIG_VARIABLE = variableOf('config');

/** What Kubernetes sets in every pod of a namespace that has a Service named karpenter-reaper or karpenter-reaper-…. */
const SERVICE_LINK = /_(SERVICE_HOST|SERVICE_PORT(_\w+)?|PORT(_\d+_\w+)?)$/;

/** `--ignore "$UNSET"` must not wipe out the file's list. */
function withoutEmptyLists(layer: Layer): Layer {
  for (const key of KEYS.filter((one) => definitionOf(one).shape === 'list')) {
    if ([layer.values[key] ?? []].flat().some((text) => splitList(text).length === 0))
      throw usageError(`${layer.sourceOf(key)} is empty`, 'Give it a value, or leave it out.');
  }
  return layer;
}

export const flagLayer = (options: Record<string, unknown>): Layer =>
  withoutEmptyLists({
    values: Object.fromEntries(
      KEYS.filter((key) => options[key] !== undefined).map((key) => [
        key,
        typeof options[key] === 'boolean' ? String(options[key]) : options[key],
      ]),
    ),
    sourceOf: (key) => (options[key] === false ? negated(flagOf(key)) : flagOf(key)),
  });

const wordsOf = (name: string): string[] => name.split('_').map((word) => word.replace(/S$/, ''));
const sharesAWord = (name: string, other: string): boolean =>
  wordsOf(name).some((word) => word.length >= 4 && wordsOf(other).includes(word));

/** A near miss is an error, since the setting that it was meant to be may be one that protects something. */
export function variableLayer(env: NodeJS.ProcessEnv, onStranger: (name: string) => void): Layer {
  const known = [...KEYS.map(variableOf), CONFIG_VARIABLE];
  const short = (name: string): string => name.slice(VARIABLE_PREFIX.length);
  for (const name of Object.keys(env)) {
    if (!name.startsWith(VARIABLE_PREFIX) || known.includes(name) || SERVICE_LINK.test(name)) continue;
    const names = known.map(short);
    const meant = nearest(short(name), names) ?? names.find((one) => sharesAWord(short(name), one));
    const cure = whatReplaces(name) ?? (meant && `Did you mean ${VARIABLE_PREFIX}${meant}?`);
    if (cure) throw usageError(`unknown variable ${name}`, cure);
    onStranger(name);
  }
  const set = KEYS.filter((key) => env[variableOf(key)]?.trim());
  const values = Object.fromEntries(set.map((key) => [key, env[variableOf(key)]]));
  return withoutEmptyLists({ values, sourceOf: variableOf });
}

const DEFAULTS: Layer = {
  values: Object.fromEntries(KEYS.map((key) => [key, definitionOf(key).default])),
  sourceOf: () => 'default',
};

function parse(key: Key, raw: Raw, source: string): unknown {
  const result = definitionOf(key).schema.safeParse(raw);
  if (result.success) return result.data;
  throw usageError(`${source} cannot be ${JSON.stringify(raw).slice(0, 200)}`, result.error.issues[0]?.message);
}

/** The first layer wins. A bad value is an error even where it is overridden. */
export function resolveSettings(layers: Layer[]): Resolved {
  const settings: Record<string, unknown> = {};
  const sources = {} as Record<Key, string>;
  for (const key of KEYS) {
    sources[key] = 'default';
    for (const layer of [...layers, DEFAULTS].reverse()) {
      const raw = layer.values[key];
      if (raw === undefined) continue;
      sources[key] = layer.sourceOf(key);
      settings[key] = parse(key, raw, sources[key]);
    }
    const base = layers.find((layer) => layer.alwaysCounts?.includes(key));
    const items = base?.values[key];
    if (!base || items === undefined || sources[key] === base.sourceOf(key)) continue;
    settings[key] = unique([parse(key, items, base.sourceOf(key)), settings[key]].flat());
    sources[key] += ` and ${base.sourceOf(key)}`;
  }
  return { settings: settings as AllSettings, sources };
}
