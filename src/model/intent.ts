import { ANNOTATION, CONTROL_PLANE_MARK, DELETABLE_KINDS, LABEL_MARK, type DeletableKind } from './names.ts';
import type { ClusterRecord } from './record.ts';
import { parseBoolean, parseDuration, splitList } from './values.ts';

/** What the user has said in annotations. */
export interface Intent {
  enabled: boolean;
  gracePeriod?: number;
  resources?: DeletableKind[];
  reapNow: boolean;
  force: boolean;
  unreadable: { key: string; problem: string; example?: string }[];
}

const KNOWN_KEYS: string[] = Object.values(ANNOTATION);

function parseKinds(text: string): DeletableKind[] | undefined {
  const kinds = splitList(text.toLowerCase()).map((word) => DELETABLE_KINDS.find((kind) => kind === word));
  return kinds.length > 0 && kinds.every((kind) => kind !== undefined) ? kinds : undefined;
}

function whyUnknown(key: string): string {
  if (key.startsWith(LABEL_MARK)) return `${key.slice(LABEL_MARK.length)} is a label, and must be an annotation`;
  if (key.startsWith(CONTROL_PLANE_MARK))
    return `${key.slice(CONTROL_PLANE_MARK.length)} is on its control plane, and belongs on the HostedCluster`;
  return `${key} is not an annotation that we know`;
}

/** `onRecord` wins over `onCluster`, key by key. */
export function readIntent(onCluster: Record<string, string>, onRecord: Record<string, string> = {}): Intent {
  const said = { ...onCluster, ...onRecord };
  const unreadable: Intent['unreadable'] = [];

  function read<T>(
    key: string,
    parse: (text: string) => T | undefined,
    wanted: string,
    example: string,
  ): T | undefined {
    const text = said[key];
    const value = text === undefined ? undefined : parse(text);
    if (text !== undefined && value === undefined) {
      unreadable.push({ key, problem: `${key} is ${JSON.stringify(text.slice(0, 80))}, not ${wanted}`, example });
    }
    return value;
  }

  const enabled = read(ANNOTATION.enabled, parseBoolean, 'true or false', 'true');
  // A mistyped key was probably meant to protect something. One on a cluster that is gone cannot be edited
  // any more, so saying `enabled: true` on the record dismisses it.
  const dismissed = enabled === true && ANNOTATION.enabled in onRecord;
  for (const key of Object.keys(dismissed ? onRecord : said)) {
    if (!KNOWN_KEYS.includes(key)) unreadable.push({ key, problem: whyUnknown(key) });
  }
  return {
    enabled: enabled ?? true,
    gracePeriod: read(ANNOTATION.gracePeriod, parseDuration, 'a duration such as 2h', '2h'),
    resources: read(ANNOTATION.resources, parseKinds, 'a list of resource kinds', 'instances'),
    reapNow: read(ANNOTATION.reapNow, parseBoolean, 'true or false', 'false') ?? false,
    force: read(ANNOTATION.force, parseBoolean, 'true or false', 'false') ?? false,
    unreadable,
  };
}

/** Those of its HostedCluster, and over them those of an earlier one that still count. */
export const clusterAnnotationsOf = (record: ClusterRecord | undefined): Record<string, string> => ({
  ...record?.spec.hostedCluster?.annotations,
  ...record?.spec.reappeared?.annotations,
});

export const intentOf = (record: ClusterRecord | undefined): Intent =>
  readIntent(clusterAnnotationsOf(record), record?.annotations);

export const isOptedOut = (intent: Intent): boolean => !intent.enabled || intent.unreadable.length > 0;
