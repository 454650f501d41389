/** Brings the ledger up to date with the fleet. The fleet must have been read after the records. */
import { isLive, type HostedCluster } from '../model/cluster.ts';
import { unique } from '../model/collections.ts';
import type { ClusterRecord } from '../model/record.ts';
import { clustersOf, fleetOf, type Fleet, type Records, type Snapshot } from '../model/snapshot.ts';
import { withoutShorterGrace } from './inheritance.ts';
import { migrated } from './migrate.ts';
import { blankRecord, transition } from './transition.ts';
import { ownerAmong } from './sighting.ts';

/** One record after a pass has `observed` the fleet, or a watch has `replayed` a part of it. */
export function advance(
  record: ClusterRecord | undefined,
  infraID: string,
  type: 'observed' | 'replayed',
  { fleet, now, lastPassAt, isWatched }: { fleet: Fleet; now: number; lastPassAt?: number; isWatched?: boolean },
): ClusterRecord | undefined {
  const here = clustersOf(fleet, infraID);
  const last = record?.spec.managementCluster === fleet.identity ? record.spec.hostedCluster : undefined;
  const owner = ownerAmong(
    here.filter((cluster) => cluster.onAWS),
    last,
    now,
  );
  if (here.some(isLive) && !(owner && isLive(owner))) return record && transition(record, { type: 'taken-over', now });
  if (owner)
    return transition(record ?? blankRecord({ infraID, scope: owner }, fleet.identity), {
      type,
      owner,
      fleet,
      now,
      lastPassAt,
    });
  return record && type === 'observed'
    ? transition(record, { type: 'missing', fleet, now, lastPassAt, isWatched })
    : record;
}

/** The HostedClusters of one infraID, as they were at a moment that the next reading of the fleet may miss. */
export interface LastSeen {
  infraID: string;
  clusters: HostedCluster[];
}

/** The record with their pause and their annotations. It starts no grace period. */
export const withLastSeen = (
  record: ClusterRecord | undefined,
  { infraID, clusters }: LastSeen,
  identity: string,
  now: number,
): ClusterRecord | undefined => advance(record, infraID, 'replayed', { fleet: fleetOf(identity, clusters, []), now });

/** The whole ledger as it should be. A cluster that it has as live was still there at `lastPassAt`. */
export function advanceLedger(snapshot: Snapshot, lastPassAt = snapshot.now): Records {
  const { records: stored, fleet, now, settings } = snapshot;
  const records: Records = new Map();
  for (const infraID of unique([...stored.keys(), ...fleet.clusters.keys()])) {
    if (infraID === undefined) continue;
    const known = stored.get(infraID);
    const record = advance(known && migrated(known), infraID, 'observed', {
      fleet,
      now,
      lastPassAt,
      isWatched: settings.watch,
    });
    if (record) records.set(infraID, withoutShorterGrace(record, settings));
  }
  return records;
}
