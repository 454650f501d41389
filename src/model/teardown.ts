/** How a HostedCluster's teardown went, and why. */
import * as z from 'zod';
import { count, flag, text, time, word } from './stored/schema.ts';

/** Each cause with what was seen. The names are public, and docs/deletion.md has a row for each. */
export const CAUSE_WORDS = {
  'finalizers-stripped': 'the HostedCluster went before its control plane, so someone took its finalizers off',
  'api-down': "the guest's API was down",
  'autonode-off': 'AutoNode was off',
  'iam-gone': "HyperShift reported that the cluster's OIDC provider or IAM roles did not work",
  'nodeclaims-stuck':
    "Karpenter ran, but did not finish NodeClaims whose instances were gone, as when Karpenter's IAM role is gone",
  'drain-blocked':
    'the control plane waited for nodes until their instances were terminated, as when a disruption budget blocks a drain',
  'machine-stuck': "Cluster API did not delete the ordinary NodePools' machines",
  'karpenter-down': 'karpenter-operator or Karpenter was down',
  'control-plane-paused': 'its HostedControlPlane was paused by spec.pausedUntil',
  unknown: 'no pass saw why',
} as const;
export type Cause = keyof typeof CAUSE_WORDS;
export const CAUSES = Object.keys(CAUSE_WORDS) as Cause[];

/** The causes that can show on a HostedCluster before it is deleted. */
export type Fault = Extract<Cause, 'api-down' | 'autonode-off' | 'iam-gone'>;

/** One that stuck and also left instances is `leaked`. */
export const TEARDOWN_OUTCOMES = ['orderly', 'leaked', 'stuck'] as const;
export type TeardownOutcome = (typeof TEARDOWN_OUTCOMES)[number];

/** One deletion of a HostedCluster. A record has several if its infraID was used again. */
export const TEARDOWN = z.object({
  /** When it was deleted, or else found gone. */
  at: time,
  version: text.optional(),
  /** Absent while it goes as it should. It may change until `serial` is set. */
  outcome: word<TeardownOutcome>('leaked').optional(),
  cause: word<Cause>('unknown').optional(),
  /** Its control plane was seen waiting for nodes that ran, with nothing else wrong. */
  waitedForNodes: flag.optional(),
  /** Set once the outcome is final, so that the counters include it exactly once. See `AuditInfo`. */
  serial: count.optional(),
  /** The same for the duration: set once the cluster and its instances are gone. */
  endSerial: count.optional(),
  /** Until a pass found them gone. Absent if it vanished while no pass ran. */
  seconds: count.optional(),
  /** No pass saw it deleting, so `seconds` runs from the last pass that saw it live. */
  estimated: flag.optional(),
});
export type Teardown = z.infer<typeof TEARDOWN>;

/** How a cluster's teardown stands in one pass. */
export interface TeardownState {
  /** Why it leaks or sticks, or did. */
  cause?: Cause;
  /** What it has in AWS is still normal teardown's to delete, and no news. */
  isUnderWay?: boolean;
  teardown?: Teardown;
  /** Its outcome and cause will not change any more. */
  isFinal?: boolean;
  /** The cluster and its instances are gone. */
  isEnded?: boolean;
}

/** The upper bounds of the histogram of durations, in seconds. */
export const DURATION_BUCKETS = [30, 60, 120, 300, 600, 900, 1200, 1800, 2700, 3600, 7200, 21_600, 86_400];

const TALLY = z.record(text, count);

export const TEARDOWN_COUNTERS = z.object({
  /** By `outcome/cause`. */
  counted: TALLY,
  /** How many took at most that long, by `outcome/bound`. */
  within: TALLY,
  /** By outcome. */
  seconds: TALLY,
  /** For `history`, since their records expire: the orderly ones by version, for each day in UTC that had a teardown. */
  orderly: z.record(text, TALLY),
});
export type TeardownCounters = z.infer<typeof TEARDOWN_COUNTERS>;

/** What an orderly teardown has where the others have a cause. */
export const NO_CAUSE = 'none';
