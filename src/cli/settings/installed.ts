import { whereMountedFrom } from '../../kube/auth/kubeconfig-secret.ts';
import { usageError } from '../../model/failure.ts';
import { SETTINGS_CONFIG_MAP } from '../../model/names.ts';
import type { Kube } from '../../model/ports.ts';
import { parseBoolean } from '../../model/values.ts';
import { parseSettings } from './file.ts';
import { resolveSettings, type Layer } from './resolve.ts';
import { KEYS, type AllSettings, type Key } from './schema.ts';

const FILE_KEY = 'config.yaml';

/** These say how one process runs, not what it sees. Above all, nobody deletes because the CronJob does. */
export const NEVER_INHERITED: Key[] = [
  'dryRun',
  'kubeconfig',
  'context',
  'namespace',
  'listen',
  'schedule',
  'startedBy',
  'react',
  'pushgatewayUrl',
  'failOnLeaks',
  'output',
  'logLevel',
];

/** To ignore one more cluster must not put the others back within reach. */
const ALWAYS_COUNTS: Key[] = ['ignore'];

export interface Installed extends Layer {
  /** Only to compare with. Undefined if it cannot be read. */
  dryRun: boolean | undefined;
  /** Its passes run in `serve --schedule`, which also watches. */
  isWatching: boolean;
}

export const installedName = (namespace: string): string => `ConfigMap ${namespace}/${SETTINGS_CONFIG_MAP}`;

/** The settings that the chart installed, so that a laptop sees what the CronJob sees. `only` is as for `parseSettings`. */
export async function readInstalledSettings(
  kube: Kube,
  namespace: string,
  only?: Key[],
): Promise<Installed | undefined> {
  const data = (await kube.configMap(namespace, SETTINGS_CONFIG_MAP))?.data;
  if (!data) return undefined;
  const keys = Object.keys(data);
  const key = keys.length === 1 && /\.(ya?ml|json)$/.test(keys[0] ?? '') ? keys[0] : FILE_KEY;
  const text = data[key ?? FILE_KEY];
  if (text === undefined && keys.length > 0) {
    throw usageError(
      `${installedName(namespace)} has no key ${FILE_KEY}`,
      'Put the settings file under that key, or give all settings with --config and --no-inherit.',
    );
  }
  const layer = parseSettings(text ?? '', installedName(namespace), only);
  const dryRun = parseBoolean(String(layer.values.dryRun ?? true));
  const isWatching = layer.values.schedule !== undefined;
  for (const own of NEVER_INHERITED) delete layer.values[own];
  const { peerKubeconfig } = layer.values;
  if (Array.isArray(peerKubeconfig))
    layer.values.peerKubeconfig = peerKubeconfig.map((file) => whereMountedFrom(file, namespace));
  return { ...layer, alwaysCounts: ALWAYS_COUNTS, dryRun, isWatching };
}

/** The order of a list means nothing. */
const comparable = (value: unknown): string => JSON.stringify([value].flat().sort());

/** The settings by which a run would decide otherwise than the installation does. */
export function differences(settings: AllSettings, installed: Installed): Key[] {
  const theirs = { ...resolveSettings([installed]).settings, dryRun: installed.dryRun };
  return KEYS.filter((key) => key === 'dryRun' || !NEVER_INHERITED.includes(key)).filter(
    (key) => comparable(settings[key]) !== comparable(theirs[key]),
  );
}

/** The values that the installed file sets and that this run replaces. */
export function overridden(settings: AllSettings, installed: Installed): Map<Key, AllSettings[Key]> {
  const theirs = resolveSettings([installed]).settings;
  const keys = differences(settings, installed).filter(
    (key) => key in installed.values && !ALWAYS_COUNTS.includes(key),
  );
  return new Map(keys.map((key) => [key, theirs[key]]));
}
