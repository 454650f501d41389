/** What is known of the management cluster at one moment. */
import { isLive, type ApiDeployment, type ControlPlane, type Controller, type HostedCluster } from './cluster.ts';
import { groupBy } from './collections.ts';
import type { Problem } from './failure.ts';
import type { ClusterRecord } from './record.ts';
import { UNNAMED, scopeKey, type Scope } from './scope.ts';
import type { Settings, Sources } from './settings.ts';
import type { Time } from './values.ts';

/** The management cluster and its peers, by infraID. */
export interface Fleet {
  identity: string;
  all: HostedCluster[];
  clusters: Map<string | undefined, HostedCluster[]>;
  controlPlanes: Map<string | undefined, ControlPlane[]>;
  /** Only for control planes whose cluster is not live. */
  apiDeployments: Map<string, ApiDeployment | Problem>;
  /** Since when each of those that is `available` has been. */
  servedSince: Map<string, Time>;
  /** Those whose API is not served here, while their Karpenter here may still run. */
  lingeringKarpenters: Set<string>;
  /** The UIDs of the live HostedClusters that took an earlier cluster's infraID, and whose API is served here. */
  cameBack: Set<string>;
  /** HostedClusters and control planes, whatever their infraID. */
  byUID: Map<string, ControlPlane>;
  planesByNamespace: Map<string, ControlPlane[]>;
  liveEndpoints: Set<string | undefined>;
  /** The peers' HostedClusters, each with the name of its peer. */
  peers: Map<string | undefined, (HostedCluster & { peer: string })[]>;
  /** Why some peer could not be read. */
  peerUnreadable?: string;
}

/** The ledger, by infraID. */
export type Records = Map<string, ClusterRecord>;

/** By the namespace of a control plane whose teardown waits for them. One that could not be read is missing. */
export type Controllers = Map<string, Partial<Record<Controller, ApiDeployment>>>;

/** It is passed beside a cluster, and never stored in its plan. */
export interface Snapshot {
  fleet: Fleet;
  records: Records;
  settings: Settings;
  sources?: Sources;
  controllers?: Controllers;
  /** Another pass follows within seconds if the cluster needs one, as under --react and --wait. */
  looksAgainSoon?: boolean;
  now: number;
}

/** One cluster in one account and region. */
export interface Subject {
  infraID: string;
  scope: Scope;
}

export const subjectKey = ({ infraID, scope }: Subject): string => `${scopeKey(scope)}/${infraID}`;

export type PeerView = { name: string; clusters: HostedCluster[] } | { name: string; unreadable: string };

export function fleetOf(
  identity: string,
  clusters: HostedCluster[],
  controlPlanes: ControlPlane[],
  peers: PeerView[] = [],
): Fleet {
  const theirs = peers.flatMap((view) =>
    'clusters' in view ? view.clusters.map((cluster) => ({ ...cluster, peer: view.name })) : [],
  );
  const failed = peers.find((view) => 'unreadable' in view);
  return {
    identity,
    all: clusters,
    clusters: groupBy(clusters, (cluster) => cluster.infraID),
    controlPlanes: groupBy(controlPlanes, (plane) => plane.infraID),
    apiDeployments: new Map(),
    servedSince: new Map(),
    lingeringKarpenters: new Set(),
    cameBack: new Set(),
    byUID: new Map([...clusters, ...controlPlanes].map((one) => [one.uid, one])),
    planesByNamespace: groupBy(controlPlanes, (plane) => plane.namespace),
    liveEndpoints: new Set(clusters.filter(isLive).map((cluster) => cluster.endpoint)),
    peers: groupBy(theirs, (cluster) => cluster.infraID),
    peerUnreadable: failed && `peer ${failed.name} could not be read (${failed.unreadable})`,
  };
}

export const clustersOf = (fleet: Fleet, infraID: string): HostedCluster[] => fleet.clusters.get(infraID) ?? [];

export const controlPlanesOf = (fleet: Fleet, infraID: string): ControlPlane[] =>
  fleet.controlPlanes.get(infraID) ?? [];

/** Whether a HostedCluster or a control plane here has the infraID. */
export const isHere = (fleet: Fleet, infraID: string): boolean =>
  fleet.clusters.has(infraID) || fleet.controlPlanes.has(infraID);

export const isServedHere = (fleet: Fleet, infraID: string): boolean =>
  fleet.apiDeployments.get(infraID) === 'available';

/** Why it is not known whether its API is served here. */
export function whyServingIsUnknown(fleet: Fleet, infraID: string): Problem | undefined {
  const state = fleet.apiDeployments.get(infraID);
  return typeof state === 'object' ? state : undefined;
}

/** A HostedCluster that names no account or region might be in any. */
export const mayBeIn = (cluster: HostedCluster, scope: Scope): boolean =>
  [UNNAMED, scope.account].includes(cluster.account) && [UNNAMED, scope.region].includes(cluster.region);

export const isLiveIn = (fleet: Fleet, { infraID, scope }: Subject): boolean =>
  clustersOf(fleet, infraID).some((cluster) => isLive(cluster) && mayBeIn(cluster, scope));
