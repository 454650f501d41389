/** A quick read that shows in which namespace the reaper is installed, without the whole ledger. */
import type { ClusterRecord } from '../../model/record.ts';
import type { KubeApi } from '../transport/api.ts';
import { LIST_UNARCHIVED, isInLedger, slimRecord, type RawRecord } from './records.ts';

export async function someRecords(api: KubeApi, signal: AbortSignal): Promise<ClusterRecord[]> {
  const request = { ...LIST_UNARCHIVED, query: { ...LIST_UNARCHIVED.query, limit: '20' } };
  return (await api.page<RawRecord>(request, undefined, signal)).items.map(slimRecord).filter(isInLedger);
}
