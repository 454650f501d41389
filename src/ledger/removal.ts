/**
 * Whether the watcher saw a HostedCluster go. A watch is told how an object was at its removal, so it then knows of every
 * pause and opt-out. A pass that only finds the cluster gone knows how it was one pass earlier.
 */
import type { HostedCluster } from '../model/cluster.ts';
import type { ClusterRecord } from '../model/record.ts';
import { withLastSeen } from './advance.ts';
import { transition } from './transition.ts';

/** What a watch saw of one infraID. */
export interface WatchedChange {
  infraID: string;
  /** Its HostedClusters that are there. */
  present: HostedCluster[];
  /** Those that went, oldest first, each as it last was. */
  removed: HostedCluster[];
  /** They went before the watcher started, perhaps long before. */
  isHistory?: boolean;
}

/** History may be weeks old. Only the recorded HostedCluster, or one that was made after it, can be news. */
function mayBeNews(removed: HostedCluster, record: ClusterRecord | undefined, identity: string): boolean {
  const last = record?.spec.hostedCluster;
  if (!last || record.spec.managementCluster !== identity || record.spec.archivedAt) return false;
  return removed.uid === last.uid || Date.parse(removed.createdAt ?? '') > Date.parse(last.firstSeenAt);
}

export function withWatchedChange(
  before: ClusterRecord | undefined,
  { infraID, present, removed, isHistory }: WatchedChange,
  identity: string,
  now: number,
): ClusterRecord | undefined {
  const seeing = (record: ClusterRecord | undefined, clusters: HostedCluster[]): ClusterRecord | undefined => {
    // During a rollout two watchers run, and the slower must not put an earlier state in place of the last one.
    const isFinal = record?.spec.removalSeen && clusters.every(({ uid }) => uid === record.spec.hostedCluster?.uid);
    return isFinal ? record : withLastSeen(record, { infraID, clusters }, identity, now);
  };
  if (removed.length === 0) return seeing(before, present);

  // One that is there now, and that the record does not know, is taken to have come after those of the history.
  const last = before?.spec.hostedCluster;
  const beside = present.filter(({ uid }) => !isHistory || uid === last?.uid || last?.twins?.includes(uid));
  let record = before;
  for (const cluster of removed.filter((one) => !isHistory || mayBeNews(one, before, identity))) {
    record = seeing(record, [cluster, ...beside]);
    if (record && beside.length === 0) record = transition(record, { type: 'removal-seen', uid: cluster.uid });
  }
  return beside.length < present.length ? seeing(record, present) : record;
}
