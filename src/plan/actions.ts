/** What should happen to each resource of a cluster. */
import { KINDS, TAG, type DeletableKind, type Kind } from '../model/names.ts';
import type { Attempt, ClusterRecord } from '../model/record.ts';
import { isHyperShiftGroup, isInstanceKind, isShuttingDown, type Resource } from '../model/resource.ts';
import type { Settings } from '../model/settings.ts';
import { parseBoolean } from '../model/values.ts';
import { intentOf } from '../model/intent.ts';
import { SERVES_OTHERS, servingOthers, whyKept } from './keep.ts';
import { restsOnAdoption } from './ownership/proof.ts';
import { controlPlanesOf, type Fleet, type Snapshot } from '../model/snapshot.ts';

const ATTEMPTS_BEFORE_FORCE = 3;
/** A Service's balancer, and what belongs to it. */
const OF_BALANCERS: Kind[] = ['load-balancers', 'target-groups', 'security-groups'];

export interface Action {
  resource: Resource;
  /** `none` is for what the verdict does not allow to delete yet. */
  type: 'delete' | 'kept' | 'none';
  reason?: string;
  /** Marked `reap-now`. */
  first?: boolean;
  force?: boolean;
  mayLiftProtection?: boolean;
  /** Earlier passes' attempts on this instance. */
  attempt?: Attempt;
}

/** Why a whole kind is not deleted for a cluster. What is left of such a kind is reported, but is no leak. */
const EXEMPTIONS = ['never-deleted', 'not-enabled', 'adopted', 'cleanup-off'] as const;

function exemptionOf(
  kind: Kind,
  record: ClusterRecord | undefined,
  settings: Settings,
): (typeof EXEMPTIONS)[number] | undefined {
  if (kind === 'volumes') return 'never-deleted';
  if (kind === 'instances') return undefined;
  if (!settings.resources.includes(kind) || !(intentOf(record).resources?.includes(kind) ?? true)) return 'not-enabled';
  // Every classic OpenShift cluster has machines, so a person's word is not enough for them.
  if (kind === 'machines' && restsOnAdoption(record)) return 'adopted';
  return OF_BALANCERS.includes(kind) && record?.spec.hostedCluster?.keepsBalancers ? 'cleanup-off' : undefined;
}

export const enabledKinds = (record: ClusterRecord | undefined, settings: Settings): DeletableKind[] =>
  settings.resources.filter((kind) => !exemptionOf(kind, record, settings));

/** The same for HyperShift's own security groups, which are the control plane's to delete for as long as it is here. */
const GROUP_EXEMPTIONS = ['not-seen-here', 'control-plane-here'] as const;

function groupExemptionOf(
  record: ClusterRecord | undefined,
  fleet: Fleet,
): (typeof GROUP_EXEMPTIONS)[number] | undefined {
  if (!record?.spec.hostedCluster || restsOnAdoption(record)) return 'not-seen-here';
  return controlPlanesOf(fleet, record.spec.infraID).length > 0 ? 'control-plane-here' : undefined;
}

/** What is kept for one of these is reported, but does not keep its cluster from being `clean`. */
const NO_LEAK = [...EXEMPTIONS, ...GROUP_EXEMPTIONS, SERVES_OTHERS] as const;

export type Reason = (typeof NO_LEAK)[number] | NonNullable<ReturnType<typeof whyKept>>;

export const isLeak = ({ reason }: { reason?: string | null }): boolean => !NO_LEAK.some((one) => one === reason);

/** By ID: why a resource of the cluster is not to be deleted, whatever the verdict. */
export function reasonsToKeep(
  resources: Resource[],
  record: ClusterRecord | undefined,
  { settings, fleet }: Snapshot,
): Map<string, Reason> {
  const ofKind = new Map(KINDS.map((kind) => [kind, exemptionOf(kind, record, settings)]));
  const exemption = (one: Resource): Reason | undefined =>
    ofKind.get(one.kind) ?? (isHyperShiftGroup(one) ? groupExemptionOf(record, fleet) : undefined);
  const inUse = servingOthers(resources, (one) => (exemption(one) ?? whyKept(one, settings)) !== undefined);
  return new Map(
    resources.flatMap((one) => {
      const reason = exemption(one) ?? (inUse.has(one.id) ? SERVES_OTHERS : whyKept(one, settings));
      return reason ? [[one.id, reason]] : [];
    }),
  );
}

export const isTagged = (resource: Resource, key: string): boolean =>
  isInstanceKind(resource.kind) && parseBoolean(resource.tags[key] ?? '') === true;

function isEscalated(attempt: Attempt | undefined, { settings, now }: Snapshot): boolean {
  if (!attempt?.firstAt) return false;
  return attempt.count >= ATTEMPTS_BEFORE_FORCE || now >= Date.parse(attempt.firstAt) + settings.forceAfter;
}

/** Which resources the verdict allows to delete: `marked` is for instances tagged `reap-now`. */
export type Reach = 'none' | 'marked' | 'all';

export function actionsFor(
  resources: Resource[],
  reach: Reach,
  record: ClusterRecord | undefined,
  snapshot: Snapshot,
): Action[] {
  const { settings } = snapshot;
  const intent = intentOf(record);
  const attempts = new Map(record?.status.attempts?.map((attempt) => [attempt.id, attempt]));

  const reasons = reasonsToKeep(resources, record, snapshot);
  return resources.map((resource): Action => {
    const kept = reasons.get(resource.id);
    if (kept) return { resource, type: 'kept', reason: kept };
    const marked = isTagged(resource, TAG.reapNow);
    if (reach === 'none' || (reach === 'marked' && !marked)) return { resource, type: 'none' };
    if (!isInstanceKind(resource.kind)) return { resource, type: 'delete' };

    const attempt = attempts.get(resource.id);
    const forcedByMark = intent.force || isTagged(resource, TAG.force);
    const escalated = isEscalated(attempt, snapshot);
    return {
      resource,
      type: 'delete',
      first: marked || intent.reapNow,
      force: forcedByMark || escalated,
      mayLiftProtection: forcedByMark || (escalated && settings.liftProtection),
      attempt,
    };
  });
}

export const isTermination = ({ type, resource }: Action): boolean =>
  type === 'delete' && isInstanceKind(resource.kind);

export const needsTerminating = (action: Action): boolean => isTermination(action) && !isShuttingDown(action.resource);

/** Asking again for an instance that is already on its way changes nothing, unless it is the first use of force. */
export const isMereRepeat = ({ resource, force, attempt }: Action): boolean =>
  isShuttingDown(resource) && (!force || attempt?.forced === true);

/** A running cluster would miss it. Karpenter makes a new launch template or interface by itself. */
export const harmsIfRunning = (resource: Resource): boolean =>
  isInstanceKind(resource.kind) ? !isShuttingDown(resource) : OF_BALANCERS.includes(resource.kind);
