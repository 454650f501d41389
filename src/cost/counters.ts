/**
 * Deletions are counted from the records, not by the pass that made them, so that a crash loses none. Each has the
 * serial number of the pass that stored it, and the counters name the highest that they include.
 */
import { sum } from '../model/collections.ts';
import type { ClusterRecord, AuditInfo } from '../model/record.ts';
import type { Counters } from '../model/report.ts';
import { isInstanceKind } from '../model/resource.ts';
import { addCounts } from '../model/words.ts';
import { inFlightIn } from '../ledger/deletions.ts';
import { teardownSerials } from '../ledger/teardowns.ts';

function serialsIn({ status }: ClusterRecord): number[] {
  const { deletions = [], unstuck } = status;
  const deeds = [...deletions, ...(unstuck && !unstuck.pending ? [unstuck] : [])];
  return [...deeds.map(({ serial = 0 }) => serial), ...teardownSerials(status)];
}

export const highestSerial = (records: ClusterRecord[], atLeast = 0): number =>
  records.flatMap(serialsIn).reduce((most, serial) => Math.max(most, serial), atLeast);

/** Whether the stored counters, which reach up to the serial number `upTo`, have all that the record lists. */
export const isCounted = (record: ClusterRecord, upTo = 0): boolean =>
  highestSerial([record]) <= upTo && inFlightIn(record.status).length === 0 && !record.status.unstuck?.pending;

/** What the records list beyond the serial number `after`. */
export function countedIn(
  records: ClusterRecord[],
  after = 0,
): Pick<Counters, 'deleted' | 'forced' | 'unstuck' | 'serial'> {
  const isNew = ({ serial = 0 }: AuditInfo): boolean => serial > after;
  const counted = { deleted: {}, forced: 0, unstuck: 0, serial: highestSerial(records, after) || undefined };
  for (const { deletions = [], unstuck } of records.map(({ status }) => status)) {
    // A pass that lost the Lease may list an instance that the next pass has terminated too.
    const listed = new Set<string>();
    for (const deletion of deletions) {
      const { kind, ids, repeat, forced } = deletion;
      const firsts = repeat ? [] : ids.filter((id) => !listed.has(id));
      if (isInstanceKind(kind)) for (const id of firsts) listed.add(id);
      if (!isNew(deletion)) continue;
      if (firsts.length > 0) counted.deleted = addCounts(counted.deleted, { [kind]: firsts.length });
      if (forced) counted.forced += ids.length;
    }
    if (unstuck && !unstuck.pending && isNew(unstuck)) counted.unstuck++;
  }
  return counted;
}

/** How many instances passes have terminated, or set out to, since then. */
export const terminatedSince = (records: ClusterRecord[], since: number): number =>
  sum(
    records
      .flatMap(({ status }) => [...(status.deletions ?? []), ...inFlightIn(status)])
      .filter(({ kind, repeat, at }) => isInstanceKind(kind) && !repeat && Date.parse(at) >= since)
      .map(({ ids }) => ids.length),
  );

/** The record without what the pass with that serial number has added. */
export function withoutSerial(record: ClusterRecord, serial: number | undefined): ClusterRecord {
  if (serial === undefined) return record;
  const { deletions, unstuck, teardowns } = record.status;
  const earlier = (one?: number): number | undefined => (one === serial ? undefined : one);
  const status = {
    deletions: deletions?.filter((one) => one.serial !== serial),
    unstuck: unstuck?.serial === serial ? undefined : unstuck,
    teardowns: teardowns?.map((one) => ({ ...one, serial: earlier(one.serial), endSerial: earlier(one.endSerial) })),
  };
  return { ...record, status };
}
