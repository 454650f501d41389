/** When a clean cluster's record is archived, and when it goes. */
import { lastIncidentAt, type ClusterRecord } from '../model/record.ts';
import type { ScopeReport } from '../model/report.ts';
import { scopeKey } from '../model/scope.ts';
import { isHere, type Snapshot } from '../model/snapshot.ts';
import { lossesIn } from './deletions.ts';
import { mayStillBill, type Judged } from './leftovers.ts';
import { DAY } from '../model/values.ts';

/** Whether it terminated instances, or had a teardown that leaked or stuck, less than --history-retention ago. */
export const isHistory = ({ status }: ClusterRecord, { settings, now }: Snapshot): boolean =>
  now < lastIncidentAt(status) + settings.historyRetention;

/** The leak limit counts it with the clusters that are deleted up to a day after it. */
const countsTowardLimit = ({ status }: ClusterRecord, { settings, now }: Snapshot): boolean =>
  settings.leakLimit !== 'off' && lossesIn(status).some(({ at }) => now <= Date.parse(at) + DAY);

/** The plans whose record has been clean for the whole of --retention. */
export function pastRetention(plans: Judged[], scopes: ScopeReport[], snapshot: Snapshot): Judged[] {
  const { fleet, settings, now } = snapshot;
  const unsettled = new Set(
    plans.filter(({ verdict }) => verdict === 'unclaimed' || verdict === 'unknown').map((one) => one.infraID),
  );
  const unread = new Set(scopes.filter(({ readable }) => !readable).map(scopeKey));
  return plans.filter((plan) => {
    const {
      infraID,
      verdict,
      record,
      observation: { kinds },
    } = plan;
    const since = record?.status.cleanSince;
    if (verdict !== 'clean' || !since || now < Date.parse(since) + settings.retention || isHere(fleet, infraID))
      return false;
    if (countsTowardLimit(record, snapshot) || mayStillBill(plan, snapshot)) return false;
    // Without its record, its machines would no longer be reported.
    if (kinds.machines && kinds.machines.value?.length !== 0) return false;
    // Nor would a namesake elsewhere be looked for, and one in a place that was not read could be adopted automatically.
    if (settings.autoAdopt !== undefined && unread.size > 0) return false;
    return !unsettled.has(infraID) && !record.spec.formerScopes?.some((scope) => unread.has(scopeKey(scope)));
  });
}
