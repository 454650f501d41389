/** A ClusterRecord. Its types are inferred from these schemas, and chart/crds/clusterrecords.yaml describes each field. */
import * as z from 'zod';
import { VERDICTS, type DeletableKind, type ForeignReason, type HoldReason, type Kind } from './names.ts';
import { isInstanceKind } from './resource.ts';
import { count, countsOf, dollars, flag, scope, text, texts, time, word } from './stored/schema.ts';
import { TEARDOWN, type Cause, type Fault } from './teardown.ts';

export interface ClusterRecord {
  /** Absent until the record is stored. */
  stored?: { name: string; uid: string; resourceVersion: string };
  /** The user's karpenter-reaper.io/ annotations on the record itself. */
  annotations: Record<string, string>;
  spec: RecordSpec;
  status: RecordStatus;
  /** What is wrong with the stored object, if anything. Nothing is then deleted on its word. */
  damage?: string;
}

/** The HostedCluster as it was last seen. */
const SIGHTING = z.object({
  namespace: text,
  name: text,
  uid: text,
  /** The UIDs of other HostedClusters that had the same infraID at the time. */
  twins: z.array(text).optional(),
  /** The UIDs of its control planes, which stay the same if the infraID changes. */
  controlPlanes: z.array(text).optional(),
  /** Its HostedCluster or control plane lived on under another infraID, until `goneAt`. */
  heir: z.object({ name: text, goneAt: time.optional() }).optional(),
  annotations: texts,
  endpoint: text.optional(),
  /** Its OpenShift version. */
  version: text.optional(),
  /** What was wrong with it while it last had a control plane. That explains a teardown that no pass saw. */
  faults: z.array(word<Fault>('api-down')).optional(),
  firstSeenAt: time,
  deletionTimestamp: time.optional(),
  /** When the teardown gate was first seen as the only finalizer. */
  teardownOverAt: time.optional(),
  goneAt: time.optional(),
  /** For one that was never seen deleting: the last pass before it was found gone. */
  lastSeenAt: time.optional(),
  /** Since its deletion: its control plane here was serving its API at the last pass. */
  servedHere: flag.optional(),
  /** Since its deletion: the first pass that found that nothing here runs it any more. */
  stoppedAt: time.optional(),
  /** Since its deletion: a time in which its API may not have been served here, although it was served afterwards. */
  outage: z.object({ startedAt: time, endedAt: time }).optional(),
  /** Its own Karpenter here outlasted its API, until `stoppedAt`. */
  ownKarpenter: z.object({ stoppedAt: time.optional() }).optional(),
  controlPlaneGoneAt: time.optional(),
  keepsBalancers: flag.optional(),
  /** These two are only in records of earlier releases, and decide nothing. */
  emptiedAt: time.optional(),
  leftRunning: flag.optional(),
});
export type Sighting = z.infer<typeof SIGHTING>;

const STATEMENT = z.object({ by: text, at: time, reason: text.optional() });
export type Statement = z.infer<typeof STATEMENT>;

/** The brake. With no `until` it lasts until `resume`. */
export const SUSPENSION = STATEMENT.extend({
  until: time.optional(),
  /** Set if the reaper has suspended itself: after a `gap` in its passes, or a `restore` of etcd. */
  after: text.optional(),
});
export type Suspension = z.infer<typeof SUSPENSION>;

const ADOPTION = STATEMENT.extend({
  /** The `--auto-adopt` rule, if no person adopted it. */
  rule: text.optional(),
  /** The signs of life that the adopter saw and overrode. One that appears later holds the cluster again. */
  overrides: z.array(word<HoldReason>('paused')).optional(),
  /** Its HostedCluster was seen here, and that proof still stood. Only then are its machines reaped. */
  keepsProof: flag.optional(),
  /** It lifted only `too-many-leaks` or `unseen`, so the grace period and the waves run on. */
  keepsClocks: flag.optional(),
  /** A peer's records could not be read, and have not been since. */
  peerUnread: flag.optional(),
});
export type Adoption = z.infer<typeof ADOPTION>;

/** More than `limit` clusters that were deleted within the same 24 hours had leaked, and this was one of them. */
const TOO_MANY_LEAKS = z.object({
  at: time,
  clusters: count,
  limit: count,
  /** The infraIDs of the first of them. */
  counted: z.array(text).optional(),
});
export type TooManyLeaks = z.infer<typeof TOO_MANY_LEAKS>;

const LAUNCH = z.object({ id: text, at: time });

/** Whose the cluster is, and what has been seen of it. */
const SPEC = z.object({
  ...scope,
  infraID: text,
  /** The UID of kube-system where the record was written. A record from elsewhere proves nothing. */
  managementCluster: text,
  /** The namespace of the installation that keeps the ledger. Records of earlier releases have none. */
  home: text.optional(),
  hostedCluster: SIGHTING.optional(),
  adoption: ADOPTION.optional(),
  disowned: STATEMENT.optional(),
  /** When it was found to be someone else's, which ends its proof. */
  foreign: z.object({ at: time, reason: word<ForeignReason>('ignored') }).optional(),
  /** The Velero restore that put this record back. It is no proof until a pass sees the cluster live. */
  restoredBy: text.optional(),
  /**
   * A new HostedCluster has taken the infraID, and no control plane has served it here yet. Until one has, the signs of
   * life still count, and so do the earlier HostedCluster's address and those of its annotations that hasten nothing.
   */
  reappeared: z.object({ at: time, endpoint: text.optional(), annotations: texts }).optional(),
  /** The value of this record's annotation `grace-period`, if that was set for an earlier HostedCluster. */
  inheritedGrace: text.optional(),
  /** The first pass that saw it paused, since it was last seen live and not paused. */
  pausedAt: time.optional(),
  /** The launch that showed that something elsewhere still runs the cluster. */
  relaunch: LAUNCH.optional(),
  /** The newest launch after our first termination, while a control plane here could have made it. */
  relaunching: LAUNCH.optional(),
  /** CloudTrail showed a Karpenter polling for it that cannot have been the one here. */
  karpenterActiveAt: time.optional(),
  /** The first of the looks in a row that found no Karpenter instance while its control plane was being deleted. */
  quietSince: time.optional(),
  /** Its API answered after its deletion, until `silentSince`. With `stopping`, only as its control plane here went. */
  api: z.object({ answeredAt: time, silentSince: time.optional(), stopping: flag.optional() }).optional(),
  /** Its API answered so long after it had stopped here that it must have run elsewhere. */
  answeredElsewhereAt: time.optional(),
  /** Every hold that applied when it was last judged. A release keeps those that it does not know, and obeys them. */
  holds: z.array(text).optional(),
  tooManyLeaks: TOO_MANY_LEAKS.optional(),
  /** The watcher saw its last HostedCluster go, and recorded how it was then. */
  removalSeen: flag.optional(),
  /** When a pass found it gone although the watcher had not seen it go. */
  unseenAt: time.optional(),
  /** Where this infraID lived before. Still searched, without proof. */
  formerScopes: z.array(z.object(scope)).optional(),
  /** When its retention ended. It has been kept since for its deletions alone, and proves nothing. */
  archivedAt: time.optional(),
  /** These two are only in records of earlier releases. ledger/migrate.ts turns their hold into `tooManyLeaks`. */
  massDisappearance: z
    .object({ at: time, vanished: count, of: count, belowThreshold: flag.optional(), orderly: flag.optional() })
    .optional(),
  massDisappearanceOpen: flag.optional(),
});
export type RecordSpec = z.infer<typeof SPEC>;

export const COUNTS = countsOf<Kind>();
export type Counts = z.infer<typeof COUNTS>;

/** Attempts to terminate one instance. `count`, `firstAt` and `lastAt` cover only those that count toward force. */
const ATTEMPT = z.object({
  id: text,
  count,
  firstAt: time.optional(),
  lastAt: time.optional(),
  refusedAt: time.optional(),
  forced: flag.optional(),
});
export type Attempt = z.infer<typeof ATTEMPT>;

/** The code of a refusal because something else uses the resource, whatever AWS calls it. */
export const IN_USE = 'in-use';

const REFUSAL = z.object({ at: time, kind: word<DeletableKind>('instances'), id: text, code: text, message: text });
export type Refusal = z.infer<typeof REFUSAL>;

/** Who did something destructive, and by what right. Old records have only the first three fields. */
const AUDIT_INFO = z.object({
  at: time,
  passID: text,
  proof: text,
  /** The Kubernetes user. */
  actor: text.optional(),
  /** The AWS ARN. */
  principal: text.optional(),
  /** The grace period that applied and where it came from, or the mark that skipped it. */
  dueBy: text.optional(),
  /** Grows from pass to pass. The stored results name the highest that their counters include. */
  serial: count.optional(),
});
export type AuditInfo = z.infer<typeof AUDIT_INFO>;

/** What `history` needs to know of terminated instances. Old records have none of it. */
const BILL = z.object({
  account: text,
  /** `namespace/name`, if the cluster was seen here. */
  hostedCluster: text.optional(),
  vcpus: count,
  /** Tags that all of them had, without those that Karpenter, Kubernetes and AWS add. */
  tags: texts.optional(),
  /** How many of them had a full price. The two sums, in US dollars, have what was known of the others too. */
  priced: count,
  costPerHour: dollars,
  /** From their cluster's deletion or adoption, or their launch if that was later, to their termination. */
  cost: dollars,
  /** From their launch. Bills of earlier releases have none. */
  costSinceLaunch: dollars.optional(),
});
export type Bill = z.infer<typeof BILL>;

const DELETION = AUDIT_INFO.extend({
  kind: word<DeletableKind>('instances'),
  ids: z.array(text),
  bill: BILL.optional(),
  /** They were already shutting down, and this call forced them. */
  repeat: flag.optional(),
  requestID: text.optional(),
  forced: flag.optional(),
  /** The call failed or was cut off, and a later look found these gone. */
  unconfirmed: flag.optional(),
});
export type Deletion = z.infer<typeof DELETION>;

export type StepState = 'pending' | 'deleting' | 'deferred' | 'failed' | 'kept' | 'unreadable' | 'done';

/** What the last pass concluded, and what has been deleted. */
const CONDITION = z.object({
  type: text,
  status: word<'True' | 'False' | 'Unknown'>('True'),
  reason: text,
  message: text,
  lastTransitionTime: time,
});
export type Condition = z.infer<typeof CONDITION>;

/** A thing that bills, of a type that only the list of remains finds. Without `costPerHour` its price is not known. */
export const BILLING_THING = z.object({
  type: text,
  id: text,
  costPerHour: dollars.optional(),
  partlyPriced: flag.optional(),
});

/** The last list of what a clean cluster left. */
const LEFTOVERS = z.object({
  listedAt: time,
  /** A read failed, so `billing` is that of an earlier list, or may lack things. */
  incomplete: flag.optional(),
  billing: z.array(BILLING_THING).optional(),
});
export type Leftovers = z.infer<typeof LEFTOVERS>;

const STATUS = z.object({
  /** Only ledger/conditions.ts writes these, and nothing is decided by them. */
  conditions: z.array(CONDITION).optional(),
  verdict: z.enum(VERDICTS).optional(),
  reason: text.optional(),
  reapAfter: time.optional(),
  leaked: COUNTS.optional(),
  vcpus: count.optional(),
  steps: z.array(z.object({ kind: word<Kind>('instances'), state: word<StepState>('done') })).optional(),
  cleanSince: time.optional(),
  /** It is clean, and something that it left bills. The record stays while this is set. */
  billingSince: time.optional(),
  leftovers: LEFTOVERS.optional(),
  /** A pass found it clean, and nothing here has been able to launch more since. */
  finished: flag.optional(),
  /** The HostedCluster is still being deleted after its grace period. */
  stuck: flag.optional(),
  /** Whether it counts toward --leak-limit, for the passes that are for other clusters. Absent while that is open. */
  leaking: flag.optional(),
  /** Why it leaks or sticks, or did. */
  cause: word<Cause>('unknown').optional(),
  /** What it has in AWS is still normal teardown's to delete, so `LeakFound` has not come. */
  tearingDown: flag.optional(),
  teardowns: z.array(TEARDOWN).optional(),
  attempts: z.array(ATTEMPT).optional(),
  lastRefusal: REFUSAL.optional(),
  /** For each resource that is still there, AWS's last refusal to delete it, and when it first gave that one. */
  refusals: z.array(REFUSAL).optional(),
  /** Written before a batch is sent, so that a crash cannot erase who terminated it. */
  terminating: DELETION.omit({ kind: true }).optional(),
  /** The same for the kinds other than instances. */
  deleting: z.array(DELETION).optional(),
  deletions: z.array(DELETION).optional(),
  /** Karpenter's finalizer was taken off its control plane. With `pending`, a pass was about to take it off. */
  unstuck: AUDIT_INFO.extend({ controlPlane: text, pending: flag.optional() }).optional(),
});
export type RecordStatus = z.infer<typeof STATUS>;

/** `checkRecordCRD` holds the installed CRD to this. */
export const RECORD = z.object({ spec: SPEC, status: STATUS });

/** When `--history-retention` starts: at its last termination, or its last teardown that leaked or stuck. */
export function lastIncidentAt({ deletions, teardowns }: RecordStatus): number {
  const termination = deletions?.findLast(({ kind }) => isInstanceKind(kind));
  const failed = teardowns?.findLast(({ outcome }) => outcome === 'leaked' || outcome === 'stuck');
  return Math.max(...[termination, failed].map((one) => (one ? Date.parse(one.at) : -Infinity)));
}

/** The ClusterRecord that holds the brake. No cluster's record gets this name. */
export const SUSPENSION_RECORD = 'karpenter-reaper.suspended';

const OBJECT_NAME = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

/** The infraID itself. A name from a tag that Kubernetes would refuse is tidied, and told apart by its FNV-1a hash. */
export function recordName(infraID: string): string {
  if (infraID.length <= 253 && OBJECT_NAME.test(infraID) && infraID !== SUSPENSION_RECORD) return infraID;
  let hash = 0x811c9dc5;
  for (const char of infraID) hash = Math.imul(hash ^ (char.codePointAt(0) ?? 0), 0x01000193) >>> 0;
  const words =
    infraID
      .toLowerCase()
      .slice(0, 200)
      .match(/[a-z0-9]+/g) ?? [];
  return [...words, hash.toString(16).padStart(8, '0')].join('-');
}
