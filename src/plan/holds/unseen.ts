import type { ClusterRecord } from '../../model/record.ts';
import { reaperCommand } from '../../model/shell.ts';
import { MINUTE, toTheSecond } from '../../model/values.ts';
import { harmsIfRunning } from '../actions.ts';
import type { Hold } from './hold.ts';

/** Time for the watcher's pod to start again and replay what it missed. Until then the cluster is `waiting`. */
const REPLAYED_WITHIN = 5 * MINUTE;

export const waitsForWatcherUntil = ({ spec: { unseenAt } }: ClusterRecord): number | undefined =>
  unseenAt === undefined ? undefined : Date.parse(unseenAt) + REPLAYED_WITHIN;

/** The launch template that an orderly teardown leaves is no reason to call a person. */
export const unseen: Hold = (record, { now }, left) => {
  const { unseenAt, infraID } = record.spec;
  if (!unseenAt || now < (waitsForWatcherUntil(record) ?? 0) || !left.some(harmsIfRunning)) return undefined;
  return {
    reason: 'unseen',
    detail: `it was found gone at ${toTheSecond(unseenAt)}, but the watcher did not see it go, so a last pause or opt-out may have been missed`,
    cure: 'Ask its owner. If it was meant to go, adopt it. If it has moved to another management cluster, disown it.',
    commands: [reaperCommand('adopt', infraID), reaperCommand('disown', infraID)],
  };
};
