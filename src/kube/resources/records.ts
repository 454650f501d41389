/** ClusterRecords on the wire. */
import { isObject } from '../../model/collections.ts';
import { GROUP, RECORD_VERSION } from '../../model/names.ts';
import {
  lastIncidentAt,
  recordName,
  type ClusterRecord,
  type RecordSpec,
  type RecordStatus,
} from '../../model/record.ts';
import { checked } from '../../model/stored/record.ts';
import { parseJSON } from '../../model/stored/schema.ts';
import { SECOND } from '../../model/values.ts';
import { ourAnnotations } from './annotations.ts';
import { listOf, type Call, type ObjectMeta, type Request } from '../transport/api.ts';

export const RECORDS = { group: GROUP, version: RECORD_VERSION, plural: 'clusterrecords' };
export const RECORD_TYPE = { apiVersion: `${GROUP}/${RECORD_VERSION}`, kind: 'ClusterRecord' };

/**
 * An archived record has this label, so that a list can leave it out. The value is its `lastIncidentAt`, in seconds
 * since 1970. Under our plain prefix, any release would take the label for an attempt to opt out.
 */
const ARCHIVED = `ledger.${GROUP}/archived`;

/**
 * A record from a backup knows nothing of a migration or a `disown` since. Velero leaves out what has the first label, and
 * puts the second on what it restores. A write moves that one into the spec.
 */
const NOT_BACKED_UP = { 'velero.io/exclude-from-backup': 'true' };
const RESTORED_BY = 'velero.io/restore-name';

export const LIST_RECORDS = listOf('ClusterRecords', RECORDS);
export const LIST_UNARCHIVED = { ...LIST_RECORDS, query: { labelSelector: `!${ARCHIVED}` } };

/** The API server's cache may answer, which is far quicker. A record that has changed since is not deleted. */
export const listArchivedUpTo = (lastIncident: number): Request => ({
  ...LIST_RECORDS,
  query: {
    labelSelector: `${ARCHIVED}<${Math.max(0, Math.floor(lastIncident / SECOND) + 1)}`,
    resourceVersion: '1',
    resourceVersionMatch: 'NotOlderThan',
  },
});

/** All that is kept in memory of a record that an earlier release archived. */
export interface Unlabelled {
  name: string;
  resourceVersion: string;
  label: string;
}

/** A damaged record stays in the ledger, where it is reported. */
function labelOf({ spec, status, damage }: ClusterRecord): string | undefined {
  return spec.archivedAt && !damage ? String(Math.max(0, Math.floor(lastIncidentAt(status) / SECOND))) : undefined;
}

export interface RawRecord {
  metadata: ObjectMeta;
  spec: RecordSpec;
  status?: RecordStatus;
}

/**
 * While the CRD is out of date, the whole spec is stored in this annotation too: a pause that the CRD dropped must still
 * hold the cluster after the update. An older release does not know the key, and holds the cluster for that.
 */
const WHOLE_SPEC = `${GROUP}/whole-spec`;

/** `part`, with the fields that only `whole` has put back. */
function refilled<T>(part: T, whole: unknown): T {
  if (!isObject(whole) || !isObject(part)) return part ?? (whole as T);
  const filled = Object.assign(Array.isArray(part) ? [] : {}, part) as Record<string, unknown>;
  for (const [key, value] of Object.entries(whole)) filled[key] = refilled(filled[key], value);
  return filled as T;
}

export function slimRecord({ metadata, spec: written, status = {} }: RawRecord): ClusterRecord {
  const restoredBy = metadata.labels?.[RESTORED_BY];
  const spec = restoredBy ? { ...written, restoredBy } : written;
  const { name, uid, resourceVersion } = metadata;
  const stored = { name, uid, resourceVersion };
  const annotations = ourAnnotations(metadata);
  const json = metadata.annotations?.[WHOLE_SPEC];
  const record = checked({ stored, annotations, spec, status });
  if (json === undefined) return record;

  const whole = parseJSON(json);
  const isSpec = isObject(whole) && !Array.isArray(whole);
  const restored = checked({ ...record, spec: refilled(spec, whole) });
  const damage = isSpec ? restored.damage : 'expected a JSON object';
  // A damaged annotation stays among the others, so that no write removes or replaces it.
  if (damage && damage !== record.damage) return { ...record, damage: `in the annotation ${WHOLE_SPEC}, ${damage}` };
  delete annotations[WHOLE_SPEC];
  return restored;
}

export function slimUnlessArchived(raw: RawRecord): ClusterRecord | Unlabelled {
  const record = slimRecord(raw);
  const label = labelOf(record);
  return label ? { name: raw.metadata.name, resourceVersion: raw.metadata.resourceVersion, label } : record;
}

export function labelArchived({ name, resourceVersion, label }: Unlabelled): Call<unknown> {
  const body = { metadata: { resourceVersion, labels: { [ARCHIVED]: label } } };
  return {
    what: `label ClusterRecord ${name}`,
    send: ({ custom }) => custom.patchClusterCustomObject({ ...RECORDS, name, body }),
  };
}

/** A copy under another name is not the ledger's entry for its infraID, and proves nothing. */
export const isInLedger = (record: ClusterRecord): boolean => record.stored?.name === recordName(record.spec.infraID);

export const getRecord = (infraID: string): Call<RawRecord> => ({
  what: `read ClusterRecord ${recordName(infraID)}`,
  send: ({ custom }) => custom.getClusterCustomObject({ ...RECORDS, name: recordName(infraID) }),
});

/** A merge patch that turns `old` into `next`. It must name each field that is to go. */
function mergePatch(old: unknown, next: unknown): unknown {
  if (!isObject(old) || !isObject(next) || Array.isArray(next)) return next ?? null;
  return Object.fromEntries(Object.keys({ ...old, ...next }).map((key) => [key, mergePatch(old[key], next[key])]));
}

/**
 * A patch rather than a replacement, so that labels and other people's annotations stay as they are. The API server
 * refuses it if its CRD lacks one of the fields, unless `isCRDOutdated` says to expect that.
 */
export function saveRecord(
  record: ClusterRecord,
  before: ClusterRecord | undefined,
  isCRDOutdated: boolean,
): Call<RawRecord> {
  const { stored, spec, status } = record;
  const name = recordName(spec.infraID);
  const what = `write ClusterRecord ${name}`;
  const options = { ...RECORDS, fieldValidation: isCRDOutdated ? 'Ignore' : 'Strict' };
  const isKept = WHOLE_SPEC in record.annotations;
  const wholeSpec = isCRDOutdated && !isKept ? { [WHOLE_SPEC]: JSON.stringify(spec) } : undefined;
  if (!stored) {
    const body = { ...RECORD_TYPE, metadata: { name, annotations: wholeSpec, labels: NOT_BACKED_UP }, spec, status };
    return { what, send: ({ custom }) => custom.createClusterCustomObject({ ...options, body }) };
  }
  const dropped = Object.keys(before?.annotations ?? {}).filter((key) => !(key in record.annotations));
  if (!isKept) dropped.push(WHOLE_SPEC);
  const annotations = { ...Object.fromEntries(dropped.map((key) => [key, null])), ...wholeSpec };
  const labels = { ...NOT_BACKED_UP, [RESTORED_BY]: null, [ARCHIVED]: labelOf(record) ?? null };
  const body = {
    metadata: { resourceVersion: stored.resourceVersion, annotations, labels },
    spec: mergePatch(before?.spec, spec),
    status: mergePatch(before?.status, status),
  };
  return { what, send: ({ custom }) => custom.patchClusterCustomObject({ ...options, name, body }) };
}

export function deleteRecord({ stored, spec }: ClusterRecord): Call<unknown> {
  const name = recordName(spec.infraID);
  const body = { preconditions: { uid: stored?.uid, resourceVersion: stored?.resourceVersion } };
  return {
    what: `delete ClusterRecord ${name}`,
    send: ({ custom }) => custom.deleteClusterCustomObject({ ...RECORDS, name, body }),
  };
}
