/**
 * A record's standard conditions, for `kubectl wait` and dashboards. They are worked out from the rest of the record at
 * every write, so they cannot lag behind it. No message may change with the clock, or every pass would write.
 */
import { whyMayLaunch } from '../model/finished.ts';
import { holdInWords } from '../model/hold-words.ts';
import type { ClusterRecord, Condition } from '../model/record.ts';
import type { Fleet } from '../model/snapshot.ts';
import { toTheSecond, toTime } from '../model/values.ts';
import { countsInWords } from '../model/words.ts';
import { leftAt } from './phase.ts';

type State = Pick<Condition, 'status' | 'reason' | 'message'>;

const no = (reason: string, message: string): State => ({ status: 'False', reason, message });

const notChecked = (why: string | undefined): State => ({
  status: 'Unknown',
  reason: 'NotChecked',
  message: why ? `The last pass could not check it: ${why}.` : 'No pass has checked it yet.',
});

function cleanOf({ spec, status }: ClusterRecord): State {
  const left = status.leaked ? `It has ${countsInWords(status.leaked)} left.` : 'The next pass checks what is left.';
  switch (status.verdict) {
    case 'clean':
      return status.finished
        ? { status: 'True', reason: 'NothingLeft', message: 'Nothing is left to reap, and nothing can launch more.' }
        : no('MayLaunchMore', 'Nothing was left to reap at the last check, but its control plane could launch more.');
    case 'live':
      return leftAt(spec.hostedCluster)
        ? no('Deleted', `Its HostedCluster was deleted. ${left}`)
        : no('Live', 'A HostedCluster with this infraID is live.');
    case 'waiting':
      return no('Waiting', `It is not reaped before ${status.reapAfter}. ${left}`);
    case 'due':
      return no('Due', `It is due to be reaped. ${left}`);
    case 'held':
      return no('Held', `It is held: see the Held condition. ${left}`);
    case 'unclaimed':
      return no('Unclaimed', `Nothing proves that it is yours, so it is reaped only if you adopt it. ${left}`);
    case 'foreign':
      return no('Foreign', `It is someone else's (${status.reason}), so it is never reaped.`);
    case 'unknown':
    case undefined:
    default: // A damaged record may have any verdict.
      return notChecked(status.reason);
  }
}

/** A condition's reason is written like `TooManyLeaks`. */
const camelCased = (name: string): string => name.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());

function heldOf({ status: { verdict, reason } }: ClusterRecord): State {
  if (verdict === 'unknown' || verdict === undefined) return notChecked(reason);
  if (verdict !== 'held' || reason === undefined) return no('NotHeld', 'No hold keeps it from being reaped.');
  return { status: 'True', reason: camelCased(reason), message: `It is not reaped: ${holdInWords(reason)}.` };
}

/** Once something could launch again, only a new look at AWS can say that the cluster is finished. */
export const unfinishedIfMayLaunch = (record: ClusterRecord, fleet: Fleet): ClusterRecord =>
  record.status.finished && whyMayLaunch(record.spec.infraID, fleet)
    ? { ...record, status: { ...record.status, finished: undefined } }
    : record;

/** The record as it is to be stored over `before`. */
export function withConditions(record: ClusterRecord, before: ClusterRecord | undefined, now: number): ClusterRecord {
  const conditions = Object.entries({ Clean: cleanOf(record), Held: heldOf(record) }).map(([type, state]) => {
    const last = before?.status.conditions?.find((one) => one.type === type && one.status === state.status);
    return { type, ...state, lastTransitionTime: last?.lastTransitionTime ?? toTheSecond(toTime(now)) };
  });
  return { ...record, status: { ...record.status, conditions } };
}
