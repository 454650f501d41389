import type { ClusterRecord } from '../../model/record.ts';
import { toTheSecond, type Time } from '../../model/values.ts';
import { isOverridden } from '../../ledger/signs.ts';
import { adoptOrDisown, type Hold } from './hold.ts';

/** When the cluster was seen paused, unless an adoption has overridden that. */
export const pauseInForce = (record: ClusterRecord): Time | undefined =>
  isOverridden(record, 'paused') ? undefined : record.spec.pausedAt;

export const paused: Hold = (record) => {
  const since = pauseInForce(record);
  if (!since) return undefined;
  return {
    reason: 'paused',
    detail: `it was seen paused at ${toTheSecond(since)}, which is how a migration starts`,
    ...adoptOrDisown(record, '--override'),
  };
};
