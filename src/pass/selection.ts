import { fullName, type HostedCluster } from '../model/cluster.ts';

/** The clusters that a pass is for. With neither field, it is for all. */
export interface Selection {
  /** An infraID or `namespace/name`: the one cluster to search for, write and report. */
  only?: string;
  /** The same for the infraIDs that the installation's own watch has seen change. Such a pass puts gates on too. */
  reactTo?: string[];
}

export const isForAll = ({ only, reactTo }: Selection): boolean => only === undefined && !reactTo;

/** Judged by the HostedCluster alone, without the ledger. */
export const isSelected = (cluster: HostedCluster, { only, reactTo }: Selection): boolean =>
  reactTo?.includes(cluster.infraID ?? '') ?? [undefined, cluster.infraID, fullName(cluster)].includes(only);
