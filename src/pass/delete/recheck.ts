import pMap from 'p-map';
import { advanceLedger } from '../../ledger/advance.ts';
import { unique } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import type { Kind } from '../../model/names.ts';
import { failuresIn, updated } from '../../model/observation.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { SECOND } from '../../model/values.ts';
import type { ClusterPlan } from '../../plan/cluster-plan.ts';
import { planClusters } from '../../plan/plan.ts';
import type { Progress, Revision } from '../../plan/progress.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';
import type { PassLease } from '../lease.ts';
import { readFleet } from '../read/fleet.ts';
import { Observer } from '../read/observe.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Permit } from './permit.ts';

/** AWS is looked at again before deleting on an observation older than this. */
const OBSERVATION_KEEPS = 20 * SECOND;
/** The most that may pass between starting to read the owners and sending the deletion, unless one call may take longer. */
const APPROVAL_KEEPS = 30 * SECOND;

export interface Approval {
  /** The newest plans. Those of refused clusters come too, since a sign of life that a look has shown must not be lost. */
  revisions: Revision[];
  /** The clusters whose new plan may be carried out. */
  clusters: Progress[];
  /** After this, the reads that it rests on are too old. */
  expiresAt: number;
}

const lookedAt = ({ observation }: ClusterPlan, kind: Kind): number =>
  Math.min(
    ...[observation.kinds.instances, observation.kinds[kind], observation.eks].map((read) => read?.at ?? Infinity),
  );

const withPlans = (old: Revision[], plans: ClusterPlan[]): Revision[] =>
  old.map(({ of, plan }, index) => ({ of, plan: plans[index] ?? plan }));

const refused = (revisions: Revision[]): Approval => ({ revisions, clusters: [], expiresAt: -Infinity });

const TOO_LATE = new Failure('timeout', 'confirming the owners took so long that the answer was too old to delete on', {
  cure: 'The next pass carries on. If the API server or AWS is always this slow, raise --request-timeout.',
});

/**
 * The only door to a deletion. Just before each batch it reads the brake and the owners again, and asks the same planner
 * again. Whatever cannot be read here is a refusal. It stores nothing, and changes no cluster's progress.
 */
export class Recheck {
  private reading: Promise<unknown> = Promise.resolve();
  private next: { infraIDs: Set<string>; snapshot: Promise<Snapshot> } | undefined;

  constructor(
    private readonly pass: Pass,
    private readonly ledger: Ledger,
    private readonly lease: PassLease,
    private readonly permit: Permit,
  ) {}

  get isStopped(): boolean {
    return this.permit.withdrawnFor !== undefined;
  }

  /** Why a cluster was not approved. */
  get refusal(): string {
    return this.permit.withdrawnFor ?? 'recheck-failed';
  }

  /** With `needsNewLook`, AWS is looked at again however fresh the last look is. */
  async examine(clusters: Progress[], kind: Kind, { needsNewLook = false } = {}): Promise<Approval> {
    const { clock, settings } = this.pass;
    const asked = clusters.filter((of) => this.isCurrent(of)).map((of) => ({ of, plan: of.plan }));
    if (asked.length === 0) return refused([]);
    const looked = await attempt(this.lookAgain(asked, kind, needsNewLook));
    if (looked instanceof Failure) return this.failed(asked, looked);

    const readFrom = clock.now();
    const owners = await attempt(this.readOwners(looked.map(({ plan }) => plan.infraID)));
    if (owners instanceof Failure) return this.failed(looked, owners);
    const observations = looked.map(({ plan }) => plan.observation);
    const revisions = withPlans(looked, planClusters(observations, { ...owners, now: clock.now() }));
    if (this.isStopped) return refused(revisions);

    for (const { plan } of revisions) if (plan.problem) this.pass.note('error', plan.problem);
    const limit = Math.max(APPROVAL_KEEPS, settings.requestTimeout);
    const lookedFrom = Math.min(...revisions.map(({ plan }) => lookedAt(plan, kind)));
    const expiresAt = Math.min(readFrom + limit, lookedFrom + OBSERVATION_KEEPS + 2 * limit);
    return { revisions, clusters: revisions.map(({ of }) => of), expiresAt };
  }

  /** Ask this last before sending: the Lease may be lost, or the watch may have seen something, since `examine`. */
  stillApproved({ clusters, expiresAt }: Approval): Progress[] {
    const { pass } = this;
    if (clusters.length === 0) return [];
    this.lease.check();
    const tooLate: unknown = pass.stop.aborted ? pass.stop.reason : pass.clock.now() > expiresAt && TOO_LATE;
    if (tooLate) pass.fail('kubernetes', tooLate);
    return tooLate ? [] : clusters.filter((of) => this.isCurrent(of));
  }

  private isCurrent({ plan: { infraID } }: Progress): boolean {
    return !this.isStopped && !this.ledger.unsaved.has(infraID) && !this.pass.hasUnsavedChanges(infraID);
  }

  private failed(revisions: Revision[], failure: Failure): Approval {
    this.pass.fail('kubernetes', failure);
    return refused(revisions);
  }

  /** Only instances and the batch's own kind are looked at again: a slow look at another must not hold it up. */
  private async lookAgain(asked: Revision[], kind: Kind, needsNewLook: boolean): Promise<Revision[]> {
    const { pass, ledger } = this;
    const old = asked.filter(({ plan }) => needsNewLook || pass.clock.now() - lookedAt(plan, kind) > OBSERVATION_KEEPS);
    if (!old[0]) return asked;
    const observer = new Observer(pass, ledger.snapshot(), old[0].plan.scope, pass.stop);
    const suspects = old.map(({ plan }) => ({ infraID: plan.infraID, depth: 'everything' as const }));
    const fresh = await observer.observe(suspects, unique<Kind>(['instances', kind]));
    for (const problem of fresh.flatMap(failuresIn)) pass.note('error', problem);
    const observations = fresh.map((one, index) => updated(old[index]?.plan.observation ?? one, one));
    const renewed = new Map(withPlans(old, planClusters(observations, ledger.snapshot())).map((one) => [one.of, one]));
    return asked.map((one) => renewed.get(one.of) ?? one);
  }

  /** These clusters' records, then the fleet, in a reading that starts after this call. Scopes that ask together share one. */
  private async readOwners(infraIDs: string[]): Promise<Snapshot> {
    const { pass, ledger } = this;
    await pMap(infraIDs, (infraID) => ledger.refresh(infraID), SIDE_BY_SIDE);
    const wanted = this.next?.infraIDs ?? new Set<string>();
    for (const infraID of infraIDs) wanted.add(infraID);
    const read = async (): Promise<Snapshot> => {
      this.next = undefined;
      const records = new Map(ledger.records);
      const [fleet] = await Promise.all([
        readFleet(pass, ledger.fleet.identity, (infraID) => wanted.has(infraID)),
        this.lease.renew(),
        this.permit.checkAgain(),
      ]);
      // All of it, since the leak limit counts the others that have been deleted meanwhile.
      return ledger.snapshot(advanceLedger(ledger.snapshot(records, fleet), pass.startedAt), fleet);
    };
    this.next ??= { infraIDs: wanted, snapshot: this.reading.then(read) };
    this.reading = this.next.snapshot.catch(() => undefined);
    return this.next.snapshot;
  }
}
