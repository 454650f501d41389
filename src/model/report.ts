/** The report of a pass, and the results that it stores. Their types are inferred from these schemas. */
import * as z from 'zod';
import { PROBLEM } from './failure.ts';
import { VERDICTS, type Kind, type Outcome, type Phase, type Verdict } from './names.ts';
import type { KeptPrices } from './price.ts';
import { BILLING_THING, COUNTS, SUSPENSION } from './record.ts';
import type { Remains } from './remains.ts';
import { count, countsOf, dollars, flag, scope, text, texts, time, word } from './stored/schema.ts';
import { TEARDOWN_COUNTERS, type Cause } from './teardown.ts';

const verdict = z.enum(VERDICTS);
const yes = z.literal(true).optional();
const outcome = { action: word<Outcome>('kept'), reason: text.nullable() };

const RESOURCE = z.object({
  kind: word<Kind>('instances'),
  id: text,
  ...outcome,
  name: text.optional(),
  state: text.optional(),
  createdAt: time.optional(),
  instanceType: text.optional(),
  vcpus: count.optional(),
  /** In US dollars at list price; null when it is not known. */
  costPerHour: dollars.nullable().optional(),
  /** Set if it also bills for something that has no price here, such as a licence. */
  partlyPriced: yes,
});
export type ResourceReport = z.infer<typeof RESOURCE>;

const CLUES = z.object({
  newestLaunch: time.nullable(),
  vpcs: z.array(text),
  /** The tags that all its instances share. */
  tags: texts,
  /** With any of these it is not offered for adoption. */
  signsOfLife: z.array(z.object({ sign: text, detail: text })),
});
export type Clues = z.infer<typeof CLUES>;

const CLUSTER = z.object({
  ...scope,
  infraID: text,
  /** `namespace/name`, if it was ever seen here. */
  hostedCluster: text.nullable(),
  verdict,
  reason: text.nullable(),
  /** The verdict in a sentence. */
  detail: text.nullable(),
  reapAfter: time.nullable(),
  /** Set while the HostedCluster exists and is being deleted. */
  deletingSince: time.nullable(),
  /** What the pass deleted, if anything. */
  deleted: COUNTS.optional(),
  /** What the pass left of the enabled kinds. For an `unknown` cluster, what was last seen. */
  leaked: COUNTS,
  vcpus: count,
  /** Set while the leak limit holds it, whatever other hold comes first: the first of the clusters that were counted. */
  countedWith: z.array(text).optional(),
  /** How far its teardown has come, if it was ever seen here. */
  phase: word<Phase>('gone').optional(),
  /** Why it leaks or sticks, or did. */
  cause: word<Cause>('unknown').optional(),
  /** Its OpenShift version, if it was ever seen here. */
  version: text.optional(),
  /** `namespace/name` of its control plane, while one is here. Its Karpenter may then still launch. */
  controlPlane: text.optional(),
  /** Set when --enforce does not match it, so that it gets only dry runs. */
  notEnforced: yes,
  /** What stays in AWS without counting as leaked: volumes, and kinds that are not deleted for this cluster. */
  kept: COUNTS.optional(),
  /** Its machines that are still there after the grace period with no hold, whether or not that kind is enabled. */
  overdueMachines: count.optional(),
  /** Those that are still there after the grace period, and that a hold or a keep tag spares. */
  heldMachines: z.object({ count, reason: text }).optional(),
  /** Between two waves of --canary: the earliest time for the next. */
  nextWaveAt: time.optional(),
  /** When it needs another pass, even if nothing changes on the management cluster. */
  lookAgainAt: time.optional(),
  /** When instances of it were last terminated. */
  lastReapedAt: time.optional(),
  /** With --unstick: what the pass did about Karpenter's finalizer on its control plane. */
  unstick: z.object(outcome).optional(),
  /** In US dollars at list prices, for what is leaked or kept and has a price. Null if none of that has one. */
  costPerHour: dollars.nullable().optional(),
  /** How many of its resources bill but have no price or only a part of one, so that `costPerHour` is too low. */
  unpriced: count.optional(),
  /** The tags that its instances share, such as a team's. An unclaimed cluster has them in `clues`. */
  tags: texts.optional(),
  /** Set while it is clean and something that it left bills, with no tag to keep it. Machines are counted apart. */
  billing: z
    .object({
      since: time,
      /** How many there are of each type, such as `volume` or `nat-gateway`. */
      types: z.record(text, count),
      /** Those that are not in `resources`, as they were last listed. `costPerHour` includes them. */
      others: z.array(BILLING_THING),
    })
    .optional(),
  /** For an unclaimed cluster: what helps to decide whose it is. */
  clues: CLUES.optional(),
  /** What a person should run next, if anything. */
  nextCommand: text.nullable(),
  /** For an unclaimed cluster: what to run if it is someone else's. */
  disownCommand: text.optional(),
  resources: z.array(RESOURCE),
});
export type ClusterReport = z.infer<typeof CLUSTER>;

const SCOPE = z.object({ ...scope, readable: flag, liveClusters: count });
export type ScopeReport = z.infer<typeof SCOPE>;

/** The document that `-o json` prints. Every other output is a view of it. */
const REPORT = z.object({
  schemaVersion: z.literal(1),
  command: word<'scan' | 'reap'>('reap'),
  passID: text,
  startedAt: time,
  finishedAt: time,
  dryRun: flag,
  /** Everything was read and stored. A refused deletion is an error, but leaves this true. */
  complete: flag,
  /** The pass that held the Lease, when this one reaped nothing for that reason. */
  skippedFor: text.optional(),
  /** Set for a what-if, which wrote nothing: the settings in which this dry run differs from the installed ones. */
  whatIf: z.array(text).optional(),
  /** Set while the brake is on. */
  suspended: SUSPENSION.optional(),
  clusters: z.array(CLUSTER),
  scopes: z.array(SCOPE),
  errors: z.array(PROBLEM),
  warnings: z.array(PROBLEM),
});
export type Report = z.infer<typeof REPORT>;

/** What a command prints beyond what it stores. */
export interface PrintedReport extends Report {
  /** The infraID that `--only` stood for. */
  only?: string;
  /** All that still has the tags of that cluster, or else of the `clean` ones that this pass listed. */
  remains?: Remains[];
}

const COUNTERS = z.object({
  deleted: COUNTS,
  failures: COUNTS,
  forced: count,
  gateTimeouts: count,
  unstuck: count.optional(),
  teardowns: TEARDOWN_COUNTERS.optional(),
  /** The highest `serial` of the records' deletions that these include. */
  serial: count.optional(),
});
export type Counters = z.infer<typeof COUNTERS>;

/** What `reap` stores for `serve`: the source of every metric. No pass overwrites results that do not fit this. */
export const RESULTS = z.object({
  formatVersion: z.literal(1),
  /** The last pass. Clusters that need no attention are left out, and so are resources if space is short. */
  report: REPORT,
  verdicts: countsOf<Verdict>(),
  /** Volumes, and resources of the kinds that are not enabled. */
  kept: COUNTS,
  errorCount: count,
  /** The pass was for one cluster only, and no pass for all had stored results before it. */
  isPartial: yes,
  /** When a reaction last brought some of the report's clusters up to date. */
  reactedAt: time.optional(),
  /** The start of the last pass that wrote down every cluster that it found gone. Null if there has been none. */
  recordedAt: time.nullable().optional(),
  /** Leaks of the clusters that there was no room for. */
  overflow: z.array(
    z.object({
      verdict,
      clusters: count,
      deleted: COUNTS.optional(),
      leaked: COUNTS,
      vcpus: count,
      costPerHour: dollars.nullable().optional(),
      unpriced: count.optional(),
    }),
  ),
  counters: COUNTERS,
  lastSuccessAt: time.nullable(),
  /** Not checked here: it is only a cache, from which `stillGood` drops what is damaged. */
  prices: z.custom<KeptPrices>().optional(),
});
export type Results = z.infer<typeof RESULTS>;
