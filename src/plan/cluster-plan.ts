import type { ControlPlane } from '../model/cluster.ts';
import type { Problem } from '../model/failure.ts';
import type { DeletableKind, Phase, Verdict } from '../model/names.ts';
import type { ClusterRecord } from '../model/record.ts';
import type { TeardownState } from '../model/teardown.ts';
import type { Time } from '../model/values.ts';
import type { Action } from './actions.ts';
import type { Wave } from './canary.ts';
import type { Held } from './holds/hold.ts';
import type { LeakState } from './leak-count.ts';
import type { Observation } from '../model/observation.ts';
import type { Subject } from '../model/snapshot.ts';

/** Everything about one cluster in one account and region. Plain data: the record, report and events derive from it. */
export interface ClusterPlan extends Subject {
  at: number;
  observation: Observation;
  /** The record for this account and region, with what the observation taught it. */
  record?: ClusterRecord;
  verdict: Verdict;
  reason?: string;
  detail?: string;
  proof?: string;
  reapAfter?: number;
  dueBy?: string;
  /** What it waits for beyond its grace period. */
  waitsFor?: string;
  /** Also of a cluster that is `clean`, where they keep its control plane's finalizer on. */
  holds: Held[];
  actions: Action[];
  /** The control plane to take Karpenter's finalizer off. */
  unstick?: ControlPlane;
  /** Its instances would be terminated, but CloudTrail must be read first. */
  needsTrail?: boolean;
  /** What is wrong with this one cluster, beyond the failures in its observation. */
  problem?: Problem;
  /** There is proof and no hold, and its grace period is over. */
  isFreeToReap?: boolean;
  /** There is proof and its grace period is over, whatever holds it. */
  isPastGrace?: boolean;
  /** How --leak-limit sees it. */
  leak?: LeakState;
  /** With --canary: which of its deletions may be carried out yet. */
  wave?: Wave;
  /** The first time at which the clock alone changes it. */
  changesAt?: number;
  enabled: DeletableKind[];
  isEnforced: boolean;
  here: Presence;
  /** How its teardown stands. It is only reported and counted. */
  teardown?: TeardownState;
}

/** What this management cluster has of it. */
export interface Presence {
  /** `namespace/name`, if it was ever seen here. */
  hostedCluster?: string;
  phase?: Phase;
  deletingSince?: Time;
  /** Still being deleted after its grace period. */
  isStuck: boolean;
  /** While this is here, its Karpenter may launch more. */
  controlPlane?: ControlPlane;
  /** A cluster of ours has its infraID elsewhere, so it cannot be adopted. */
  isNamesake: boolean;
  /** The record knows it as live, though the fleet does not: the record is the newer. */
  cameBack: boolean;
}
