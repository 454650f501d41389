import type { Problem } from './failure.ts';
import type { Deletion } from './record.ts';
import type { Remains } from './remains.ts';
import type { ClusterReport } from './report.ts';
import type { Time } from './values.ts';

/** Something that stands between a cluster and its end. */
export interface Blocker {
  reason: string;
  detail: string;
  cure: string;
  commands: string[];
}

export interface ClusterExplanation extends ClusterReport {
  /** For a cluster that is `waiting` or `due`: the ways to keep it from being reaped. */
  toStop?: { what: string; command: string }[];
  evidence: string[];
  timeline: { at: Time; what: string }[];
  /** In the order in which to deal with them. */
  blockers: Blocker[];
  deletions: Deletion[];
  /** All that still has its tags. Absent for a live cluster, someone else's, and one that cannot be reached. */
  remains?: Remains;
}

/** The document that `explain -o json` prints. */
export interface Explanation {
  schemaVersion: 1;
  target: string;
  at: Time;
  complete: boolean;
  /** The ledger may lack terminations from before this. Absent when it has no cluster, or could not be read. */
  seesBackTo?: Time;
  /** For an instance ID: what became of it. For a HostedCluster that can have no instances: why not. */
  answer: string | null;
  /** What the deletion of such a HostedCluster waits for. */
  blockers: Blocker[];
  clusters: ClusterExplanation[];
  /** For an infraID that has no verdict: all that has its tags. */
  remains?: Remains[];
  errors: Problem[];
}
