/** The command that deletes something that a cluster left. What keeps a thing from the reaper keeps it from this advice. */
import { unique } from '../model/collections.ts';
import { DELETABLE_KINDS, type DeletableKind } from '../model/names.ts';
import { isOfCluster, type Remnant } from '../model/remains.ts';
import { hasTargets, type Resource } from '../model/resource.ts';
import type { Snapshot } from '../model/snapshot.ts';
import { reasonsToKeep, type Reason } from '../plan/actions.ts';
import { keptByTag, whyKept } from '../plan/keep.ts';
import { reapToTheEnd } from './explained.ts';
import type { Findings, Listed } from './remains.ts';
import { awsCommand } from './remnants.ts';

/** Each reason as it follows "nobody, ". Those without words only limit the reaper, and leave the thing to a person. */
const IN_WORDS: Record<Reason, string | undefined> = {
  'keep-tag': 'while its tags keep it (keep-tag)',
  'do-not-delete': 'while its tags keep it (do-not-delete)',
  'two-clusters': 'while its tags keep it (two-clusters)',
  'missing-tag': 'while it lacks the tag of --require-tag (missing-tag)',
  'serves-others': 'while it may serve something that stays (serves-others)',
  'not-enabled': "since the cluster's annotation `resources` leaves it out (not-enabled)",
  'cleanup-off': "since the cluster's owner turned its clean-up off (cleanup-off)",
  adopted: 'since an adoption alone does not cover machines (adopted)',
  'never-deleted': undefined,
  'not-seen-here': undefined,
  'control-plane-here': undefined,
};

export class Advice {
  /** Why no `aws` command is given at all. Such a command goes past every hold. */
  readonly caution: string | undefined;
  /** The plan's resources, and the balancers and target groups of the list, whose targets were read for it. */
  private readonly resources: Map<string, Resource>;
  private readonly reasonsByKind = new Map<DeletableKind, Map<string, Reason>>();

  constructor(
    private readonly cluster: Listed,
    findings: Findings,
    private readonly snapshot: Snapshot,
  ) {
    const planned = cluster.plan?.actions.map(({ resource }) => resource) ?? [];
    const balancing = findings.confirmed.flatMap(({ resource }) => (resource && hasTargets(resource) ? resource : []));
    this.resources = new Map([...planned, ...balancing].map((one) => [one.id, one]));
    this.caution = this.cautionFor(findings);
  }

  /** Why nobody should delete it, if so. */
  whyKept(remnant: Remnant): string | undefined {
    if (remnant.resource?.managed) return 'since an AWS service operates it';
    const reason = whyKept(remnant, this.snapshot.settings) ?? this.reasonOfReaper(remnant);
    return reason && IN_WORDS[reason];
  }

  /** `steps` are those that delete it by hand. */
  commandFor(remnant: Remnant, steps: string[][]): string | undefined {
    if (steps.length === 0 || this.whyKept(remnant)) return undefined;
    return this.reaperCommandFor(remnant) ?? (this.caution ? undefined : awsCommand(steps, this.cluster.scope.region));
  }

  private cautionFor({ confirmed, isInconclusive }: Findings): string | undefined {
    const { plan, infraID } = this.cluster;
    if (plan?.holds[0]) return `it is held (${plan.holds[0].reason})`;
    if (plan?.verdict === 'unknown') return 'it could not be checked';
    if (plan?.here.controlPlane) return 'its control plane is still here';
    const instances = confirmed.filter(({ type }) => type === 'instance');
    if (!plan?.proof && (isInconclusive || instances.length > 0)) return 'nothing proves that it is dead and yours';
    if (isInconclusive) return 'what still uses these things could not be read';
    const staying = instances.find((one) => keptByTag(one) ?? !isOfCluster(one, infraID));
    return staying && `the instance ${staying.id} is kept by a tag or is not the cluster's, and may need the rest`;
  }

  /** The kinds that the reaper deletes, with this one turned on. */
  private kindsWith(kind: DeletableKind): DeletableKind[] {
    return unique([...this.snapshot.settings.resources, kind]);
  }

  private kindOf({ id }: Remnant): DeletableKind | undefined {
    return DELETABLE_KINDS.find((kind) => kind === this.resources.get(id)?.kind);
  }

  /** Why the reaper would keep it even if its kind were turned on. */
  private reasonOfReaper(remnant: Remnant): Reason | undefined {
    const kind = this.kindOf(remnant);
    if (!kind) return undefined;
    const settings = { ...this.snapshot.settings, resources: this.kindsWith(kind) };
    const reasons =
      this.reasonsByKind.get(kind) ??
      reasonsToKeep([...this.resources.values()], this.cluster.plan?.record, { ...this.snapshot, settings });
    this.reasonsByKind.set(kind, reasons);
    return reasons.get(remnant.id);
  }

  /** The reaper's own command checks every hold again, so it is the better one wherever it would delete the thing. */
  private reaperCommandFor(remnant: Remnant): string | undefined {
    const { plan } = this.cluster;
    const kind = this.kindOf(remnant);
    const action = plan?.actions.find(({ resource }) => resource.id === remnant.id);
    if (!kind || !action || !plan?.proof || !plan.record?.stored || plan.holds.length > 0) return undefined;
    if (this.reasonOfReaper(remnant)) return undefined;
    const flags = action.type === 'kept' ? [`--resources=${this.kindsWith(kind).join(',')}`] : [];
    return reapToTheEnd({ ...this.snapshot, ...plan, isWhatIf: false }, ...flags);
  }
}
