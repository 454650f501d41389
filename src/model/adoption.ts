import type { Problem } from './failure.ts';
import type { Counts } from './record.ts';
import type { Scope } from './scope.ts';
import type { Time } from './values.ts';

export interface SignOfLife {
  sign:
    | 'disowned'
    | 'paused'
    | 'api-answers'
    | 'karpenter-active'
    | 'recent-launch'
    | 'red-hat-managed'
    | 'peer-ledger-unreadable'
    | 'unknown-hold';
  detail: string;
}

/** What an operator is shown before vouching for a cluster. */
export interface Preview extends Scope {
  infraID: string;
  leaked: Counts;
  vcpus: number;
  instances: string[];
  newestLaunch: Time | null;
  vpcs: string[];
  /** Each tag on its instances, with the values that it has. */
  tags: Record<string, string[]>;
  /** The annotations and tags by which it, or some of it, would be deleted at once. */
  skipsGrace: string[];
  signsOfLife: SignOfLife[];
  /** The adoption lifts only `too-many-leaks` or `unseen`, so the grace period and the waves do not start again. */
  keepsClocks?: true;
  /** As in the report. */
  costPerHour?: number | null;
  unpriced?: number;
}

export interface Refused {
  infraID: string;
  reason: string;
  cure: string;
}

/** The document that `adopt -o json` and `disown -o json` print. */
export interface Vouching {
  schemaVersion: 1;
  command: 'adopt' | 'disown';
  done: { infraID: string; verdict: string; reason: string | null; reapAfter: Time | null; preview?: Preview }[];
  refused: Refused[];
  /** The answer to the question was no. Every cluster that was shown is then in `refused`. */
  declined?: true;
  errors: Problem[];
  warnings: Problem[];
}
