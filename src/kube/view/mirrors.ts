/** What this process knows of one management cluster. All its passes and watches share it. */
import { fullName, type ControlPlane, type HostedCluster } from '../../model/cluster.ts';
import type { ClusterRecord } from '../../model/record.ts';
import {
  LIST_CONTROL_PLANES,
  LIST_HOSTED_CLUSTERS,
  slimControlPlane,
  slimHostedCluster,
} from '../resources/hypershift.ts';
import { LIST_UNARCHIVED, slimUnlessArchived, type Unlabelled } from '../resources/records.ts';
import type { KubeApi } from '../transport/api.ts';
import { Collection } from './collection.ts';
import { Mirror } from './mirror.ts';

export interface Mirrors {
  clusters: Mirror<HostedCluster>;
  planes: Mirror<ControlPlane>;
  records: Mirror<ClusterRecord | Unlabelled>;
  /** Those that the last reading of the records showed. */
  unlabelled: Unlabelled[];
}

const nameOfRecord = (one: ClusterRecord | Unlabelled): string =>
  'label' in one ? one.name : (one.stored?.name ?? '');

const known = new WeakMap<KubeApi, Mirrors>();

export function mirrorsOf(api: KubeApi): Mirrors {
  const mirrors = known.get(api) ?? {
    clusters: new Mirror(new Collection(api, LIST_HOSTED_CLUSTERS, slimHostedCluster), fullName),
    planes: new Mirror(new Collection(api, LIST_CONTROL_PLANES, slimControlPlane), fullName),
    records: new Mirror(new Collection(api, LIST_UNARCHIVED, slimUnlessArchived), nameOfRecord),
    unlabelled: [],
  };
  known.set(api, mirrors);
  return mirrors;
}
