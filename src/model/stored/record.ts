/** Checks a ClusterRecord as it is read. */
import { isObject } from '../collections.ts';
import type { Problem } from '../failure.ts';
import { RECORD, recordName, type ClusterRecord } from '../record.ts';
import { UNNAMED } from '../scope.ts';
import { commandLine } from '../shell.ts';
import { describeDamage } from './schema.ts';

/**
 * The record as it is, or with `damage` set. A field of the wrong shape is then left out, since it would break code
 * that goes through the whole ledger. It stays in the stored object, because a write removes only what was read.
 */
export function checked(record: ClusterRecord): ClusterRecord {
  const { error } = RECORD.safeParse(record);
  if (!error) return record;
  const misshapen = error.issues.filter(({ code }) => code === 'invalid_type').map(({ path }) => path);
  const soundPartOf = (part: 'spec' | 'status'): object =>
    Object.fromEntries(
      Object.entries(isObject(record[part]) ? record[part] : {}).filter(
        ([field]) => !misshapen.some((path) => path[0] === part && path[1] === field),
      ),
    );
  const blank = { infraID: record.stored?.name ?? '', account: UNNAMED, region: UNNAMED, managementCluster: '' };
  const [spec, status] = [{ ...blank, ...soundPartOf('spec') }, soundPartOf('status')];
  return { ...record, spec, status, damage: describeDamage(error) };
}

export function damageOf({ spec: { infraID }, damage }: ClusterRecord): Problem | undefined {
  if (damage === undefined) return undefined;
  const name = recordName(infraID);
  return {
    source: 'kubernetes',
    infraID,
    code: 'bad-record',
    message: `ClusterRecord ${name} cannot be read: ${damage}`,
    cure: `Nothing of this cluster is deleted until you correct that, with \`${commandLine('kubectl', 'edit', 'clusterrecord', name)}\`.`,
  };
}
