/** Bringing the stored records up to date with the fleet. */
import { withLastSeen, type LastSeen } from '../../ledger/advance.ts';
import { withConditions } from '../../ledger/conditions.ts';
import { leftAt } from '../../ledger/phase.ts';
import { sameJSON } from '../../model/collections.ts';
import type { Verdict } from '../../model/names.ts';
import type { Clock, Kube } from '../../model/ports.ts';
import type { ClusterRecord } from '../../model/record.ts';
import { onlyTarget } from '../../plan/ownership/target.ts';
import type { Pass } from '../context.ts';
import type { Selection } from '../selection.ts';
import { retryOnConflict } from './conflict.ts';
import { Ledger } from './ledger.ts';

export interface Updated {
  ledger: Ledger;
  /** The infraIDs that the pass is for. Undefined stands for all. */
  names?: string[];
  /** Every cluster that was found deleting or gone is written down. */
  recorded: boolean;
  /** For a reaction: the verdict that each of its clusters had. */
  verdictsBefore?: Map<string, Verdict | undefined>;
}

/**
 * Reads the ledger and the fleet, and stores the selected records. On a conflict everything is read again, since our
 * view of the fleet may be the older. `lastSeen` are those that could not be written before a gate opened.
 */
export function updateLedger(pass: Pass, { only, reactTo }: Selection, lastSeen: LastSeen[]): Promise<Updated> {
  let verdictsBefore: Updated['verdictsBefore'];
  return retryOnConflict(async ({ isLast }) => {
    const ledger = await Ledger.read(pass, {
      writer: 'pass',
      lastSeen,
      targets: only === undefined ? [] : [only],
    });
    const names =
      only === undefined
        ? reactTo?.filter((infraID) => ledger.records.has(infraID))
        : [onlyTarget(only, ledger.fleet, ledger.records)];
    verdictsBefore ??= reactTo && new Map(reactTo.map((name) => [name, ledger.stored.get(name)?.status.verdict]));

    const failures = await ledger.store(names);
    const conflict = failures.find(([, { kind }]) => kind === 'conflict');
    if (conflict && !isLast) throw conflict[1];
    for (const [infraID, failure] of failures) pass.fail('kubernetes', failure, { infraID });
    const recorded = !failures.some(([infraID]) => leftAt(ledger.records.get(infraID)?.spec.hostedCluster));
    return { ledger, names, recorded, verdictsBefore };
  });
}

/** Changes one record, without reading the ledger. */
export function changeRecord(
  { kube, clock }: { kube: Kube; clock: Clock },
  infraID: string,
  change: (record: ClusterRecord | undefined) => ClusterRecord | undefined,
): Promise<ClusterRecord | undefined> {
  return retryOnConflict(async () => {
    const record = await kube.record(infraID);
    const next = change(record);
    if (!next || sameJSON(record, next)) return record;
    return kube.saveRecord(withConditions(next, record, clock.now()), record);
  });
}

export const recordLastSeen = (
  { kube, clock, identity }: { kube: Kube; clock: Clock; identity: string },
  seen: LastSeen,
): Promise<ClusterRecord | undefined> =>
  changeRecord({ kube, clock }, seen.infraID, (record) => withLastSeen(record, seen, identity, clock.now()));
