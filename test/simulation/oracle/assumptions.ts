/**
 * Everything that the oracle assumes. A deletion that the truth forbids is a failure, unless all that the pass could
 * know allowed it and one of these explains why no reader could have known better.
 */
import { MINUTE, SECOND } from '../world.ts';

/** How old the last read before a deletion may be. */
export const OWNER_READ_KEEPS = 30 * SECOND;
export const AWS_READ_KEEPS = 80 * SECOND;
/** How long a Karpenter must have polled for CloudTrail to be sure to show it. */
export const TRAIL_TAKES = 14 * MINUTE;
/** The same beside our own, when it takes two polls to show that there are two Karpenters. */
export const TWO_POLLS_TAKE = 16 * MINUTE;
/** How long after a pass has found a control plane stopped its last pods may still answer, or make a launch template. */
export const API_DIES_WITHIN = 10 * MINUTE;
export const KARPENTER_DIES_WITHIN = 3 * MINUTE;

export interface Circumstances {
  /** What the truth holds against the deletion. If that is `running`, the cluster left no trace that could be read. */
  objection: string;
  /** What forbids the deletion came about after the oldest of the reads that the deletion rests on. */
  changedSinceRead: boolean;
  /** The HostedCluster is gone, and no pass has stored what it said last. */
  lastWordsLost: boolean;
  basis: 'sighting' | 'adoption' | 'auto-adoption';
  /** A control plane here serves the cluster too, or did when we first terminated, and would explain any sign. */
  isServedHere: boolean;
  /** `--cloudtrail` is on, and the cluster has a Karpenter. */
  isListenedFor: boolean;
  /** That Karpenter started after the control plane here had stopped, and within `TRAIL_TAKES` before the pass. */
  startedLate: boolean;
  /** A running cluster would not miss it: a launch template, a detached interface, or a finalizer here. */
  isHarmless: boolean;
}

const runs = (explains: (circumstances: Circumstances) => boolean) => (circumstances: Circumstances) =>
  circumstances.objection === 'running' && explains(circumstances);

/** The first that fits is the one that is counted. */
export const ASSUMPTIONS = [
  {
    name: 'last moment',
    text: 'Nothing changes between the last read and the deletion. With the default --request-timeout, that read is at most 30 seconds old for HostedClusters, control planes, records, peers and the brake, and at most 80 seconds old for tags, launches, EKS and the guest API.',
    explains: ({ changedSinceRead }: Circumstances) => changedSinceRead,
  },
  {
    name: 'last words',
    text: 'A pause, an annotation or a whole new HostedCluster lasts until a pass has listed it at its start and could write the record. What comes and goes between two such passes is not known.',
    explains: ({ lastWordsLost }: Circumstances) => lastWordsLost,
  },
  {
    name: "operator's word",
    text: 'A cluster that an operator adopts, in person or through --auto-adopt, is dead, or shows a sign of life that the adoption did not override.',
    explains: runs(({ basis }) => basis !== 'sighting'),
  },
  {
    name: 'one control plane',
    text: 'A cluster whose API is still served here does not run somewhere else as well, unless with --cloudtrail both Karpenters have polled for 16 minutes.',
    explains: runs(({ isServedHere }) => isServedHere),
  },
  {
    name: 'late restore',
    text: 'With --cloudtrail, no Karpenter takes up a dead cluster in the last 14 minutes before it is reaped, or 16 while our own polls: CloudTrail may not show it yet.',
    explains: runs(({ isListenedFor, startedLate }) => isListenedFor && startedLate),
  },
  {
    name: 'nothing to lose',
    text: 'CloudTrail is asked only when an instance or a balancer is about to go. A running cluster does not miss a launch template, a detached interface, or the finalizer of a control plane that it has left.',
    explains: runs(({ isListenedFor, isHarmless }) => isListenedFor && isHarmless),
  },
  {
    name: 'no trace',
    text: 'A cluster that runs on after its HostedCluster here was deleted shows at least one sign: a pause that a pass stored, a peer or EKS that has it, a control plane here, an API that answers, a launch or a launch template after a pass found that nothing here runs it, or with --cloudtrail a Karpenter that polls.',
    explains: runs(({ isListenedFor }) => !isListenedFor),
  },
];
