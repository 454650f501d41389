/** Public names, and the names that HyperShift and Karpenter use. */

export const PROGRAM = 'karpenter-reaper';
export const GROUP = 'karpenter-reaper.io';
export const RECORD_VERSION = 'v1alpha1';

export const LEASE_NAME = PROGRAM;
/** The watcher's heartbeat. */
export const WATCH_LEASE_NAME = `${PROGRAM}-watch`;
/** It expires when the scheduled passes have stopped. */
export const SCHEDULE_LEASE_NAME = `${PROGRAM}-schedule`;
export const SETTINGS_CONFIG_MAP = PROGRAM;
export const RESULTS_CONFIG_MAP = `${PROGRAM}-results`;

export const ANNOTATION = {
  enabled: `${GROUP}/enabled`,
  gracePeriod: `${GROUP}/grace-period`,
  resources: `${GROUP}/resources`,
  reapNow: `${GROUP}/reap-now`,
  force: `${GROUP}/force`,
} as const;

/** Stands before the key of a label that should have been an annotation. */
export const LABEL_MARK = 'label:';

/** Stands before a key that was on the control plane, and should have been on the HostedCluster. */
export const CONTROL_PLANE_MARK = 'control-plane:';

export const TAG = {
  clusterPrefix: 'kubernetes.io/cluster/',
  eksClusterName: 'eks:eks-cluster-name',
  nodePool: 'karpenter.sh/nodepool',
  /** Cluster API puts this, with the infraID after it, on the ordinary NodePools' instances. */
  machinePrefix: 'sigs.k8s.io/cluster-api-provider-aws/cluster/',
  serviceName: 'kubernetes.io/service-name',
  redHatManaged: 'red-hat-managed',
  doNotDelete: 'hypershift.openshift.io/do-not-delete',
  enabled: ANNOTATION.enabled,
  keep: `${GROUP}/keep`,
  reapNow: ANNOTATION.reapNow,
  force: ANNOTATION.force,
} as const;

export const FINALIZER = {
  gate: `${GROUP}/teardown`,
  destroyCommand: 'openshift.io/destroy-cluster',
  hypershift: 'hypershift.openshift.io/finalizer',
  karpenter: 'hypershift.openshift.io/karpenter-finalizer',
} as const;

/** In the order of deletion. Volumes are only ever reported. */
export const KINDS = [
  'instances',
  'machines',
  'load-balancers',
  'target-groups',
  'network-interfaces',
  'security-groups',
  'launch-templates',
  'volumes',
] as const;
export type Kind = (typeof KINDS)[number];
export type DeletableKind = Exclude<Kind, 'volumes'>;
export const DELETABLE_KINDS = KINDS.filter((kind) => kind !== 'volumes');

/** The kinds that are EC2 instances: Karpenter's, and the ordinary NodePools'. */
export const INSTANCE_KINDS: readonly DeletableKind[] = ['instances', 'machines'];

/** The kinds that Karpenter itself creates. Only these make a stranger's cluster a suspect. */
export const KARPENTER_KINDS: readonly DeletableKind[] = ['instances', 'launch-templates', 'network-interfaces'];

export const VERDICTS = ['live', 'unknown', 'foreign', 'unclaimed', 'clean', 'held', 'waiting', 'due'] as const;
export type Verdict = (typeof VERDICTS)[number];
export const LEAK_VERDICTS: readonly Verdict[] = ['due', 'waiting', 'held', 'unclaimed'];

export type ForeignReason = 'eks-cluster' | 'other-management-cluster' | 'ignored' | 'disowned';

export const HOLD_REASONS = [
  'opted-out',
  'paused',
  'control-plane-alive',
  'api-answers',
  'launched-after-deletion',
  'karpenter-active',
  'relaunching',
  'unseen',
  'too-many-leaks',
  'missing-tag',
  'keep-tag',
] as const;
export type HoldReason = (typeof HOLD_REASONS)[number];

/** How far a HostedCluster's teardown has come. In `deleting`, its control plane is not being deleted yet. */
export type Phase = 'live' | 'deleting' | 'control-plane-deleting' | 'control-plane-gone' | 'gone';

/** What came of a resource in a pass. The report calls it `action`. */
export type Outcome = 'none' | 'would-delete' | 'deleted' | 'kept' | 'deferred' | 'failed';

/** The reason of each Kubernetes event, with its type. */
export const EVENTS = {
  LeakFound: 'Warning',
  Held: 'Warning',
  Reaped: 'Normal',
  Forced: 'Warning',
  Refused: 'Warning',
  Unstuck: 'Normal',
  Clean: 'Normal',
  DeletionStuck: 'Warning',
  GateTimedOut: 'Warning',
  Adopted: 'Normal',
  Foreign: 'Normal',
} as const;
export type EventReason = keyof typeof EVENTS;

export const EXIT = { done: 0, failed: 1, usage: 2, leaks: 3 } as const;
