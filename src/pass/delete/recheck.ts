import pMap from 'p-map';
import { advanceLedger } from '../../ledger/advance.ts';
import { unique } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import type { Kind } from '../../model/names.ts';
import { failuresIn, updated } from '../../model/observation.ts';
import type { Snapshot } from '../../model/snapshot.ts';
import { SECOND } from '../../model/values.ts';
import { concluded } from '../../outcome/status.ts';
import type { ClusterPlan } from '../../plan/cluster-plan.ts';
import { planClusters } from '../../plan/plan.ts';
import type { Progress } from '../../plan/progress.ts';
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

export interface Question {
  clusters: Progress[];
  kind: Kind;
  /** Look at AWS again, however fresh the last look is. */
  needsNewLook?: boolean;
  /** What is about to be sent under the cluster's new plan. It is stored on the record before it is approved. */
  intend(of: Progress, plan: ClusterPlan): Partial<Progress>;
}

export interface Answer {
  of: Progress;
  /** The newest plan. It comes with a refusal too, since a sign of life that a look has shown must not be lost. */
  plan: ClusterPlan;
  /** Why nothing may be sent for this cluster. Without one, the new plan is stored and fresh. */
  refusal?: string;
}

const lookedAt = ({ observation }: ClusterPlan, kind: Kind): number =>
  Math.min(
    ...[observation.kinds.instances, observation.kinds[kind], observation.eks].map((read) => read?.at ?? Infinity),
  );

const withPlans = (answers: Answer[], plans: ClusterPlan[]): Answer[] =>
  answers.map((answer, index) => ({ ...answer, plan: plans[index] ?? answer.plan }));

const refused = (answers: Answer[]): Answer[] => answers.map((answer) => ({ ...answer, refusal: 'recheck-failed' }));

/**
 * The only door to a deletion. Just before each batch it reads the brake and the owners again, and asks the same planner
 * again. Whatever cannot be read or stored here is a refusal. It changes no cluster's progress: the caller does.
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

  /** One answer for each cluster. */
  async revalidate(question: Question): Promise<Answer[]> {
    const { pass, ledger } = this;
    const isCurrent = ({ plan: { infraID } }: Answer): boolean =>
      !this.isStopped && !ledger.unsaved.has(infraID) && !pass.hasUnsavedChanges(infraID);
    const asked = question.clusters.map((of): Answer => ({ of, plan: of.plan }));
    const [current, outdated] = [asked.filter(isCurrent), asked.filter((one) => !isCurrent(one))];
    const answers = [...refused(outdated), ...(current.length > 0 ? await this.examine(current, question) : [])];
    // The watch may have seen something while the owners were being read.
    return answers.map((answer) =>
      !answer.refusal && isCurrent(answer)
        ? answer
        : { ...answer, refusal: this.permit.withdrawnFor ?? 'recheck-failed' },
    );
  }

  private async examine(asked: Answer[], question: Question): Promise<Answer[]> {
    const { pass } = this;
    const looked = await attempt(this.lookAgain(asked, question));
    if (looked instanceof Failure) return this.failed(asked, looked);

    const readFrom = pass.clock.now();
    const owners = await attempt(this.readOwners(looked.map(({ plan }) => plan.infraID)));
    if (owners instanceof Failure) return this.failed(looked, owners);
    const observations = looked.map(({ plan }) => plan.observation);
    const planned = withPlans(looked, planClusters(observations, { ...owners, now: pass.clock.now() }));
    if (this.isStopped) return refused(planned);

    const stored = await pMap(planned, (answer) => this.store(answer, question), SIDE_BY_SIDE);
    const tooLate = this.whyTooLate(readFrom, Math.min(...stored.map(({ plan }) => lookedAt(plan, question.kind))));
    return tooLate ? this.failed(stored, tooLate) : stored;
  }

  private failed(answers: Answer[], failure: unknown): Answer[] {
    this.pass.fail('kubernetes', failure);
    return refused(answers);
  }

  /** Only instances and the batch's own kind are looked at again: a slow look at another must not hold it up. */
  private async lookAgain(answers: Answer[], { kind, needsNewLook }: Question): Promise<Answer[]> {
    const { pass, ledger } = this;
    const old = answers.filter(
      ({ plan }) => needsNewLook || pass.clock.now() - lookedAt(plan, kind) > OBSERVATION_KEEPS,
    );
    if (!old[0]) return answers;
    const observer = new Observer(pass, ledger.snapshot(), old[0].plan.scope, pass.stop);
    const suspects = old.map(({ plan }) => ({ infraID: plan.infraID, depth: 'everything' as const }));
    const fresh = await observer.observe(suspects, unique<Kind>(['instances', kind]));
    for (const problem of fresh.flatMap(failuresIn)) pass.note('error', problem);
    const observations = fresh.map((one, index) => updated(old[index]?.plan.observation ?? one, one));
    const renewed = new Map(withPlans(old, planClusters(observations, ledger.snapshot())).map((one) => [one.of, one]));
    return answers.map((answer) => renewed.get(answer.of) ?? answer);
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
        this.permit.checkBrake(),
      ]);
      // All of it, since the leak limit counts the others that have been deleted meanwhile.
      return ledger.snapshot(advanceLedger(ledger.snapshot(records, fleet), pass.startedAt), fleet);
    };
    this.next ??= { infraIDs: wanted, snapshot: this.reading.then(read) };
    this.reading = this.next.snapshot.catch(() => undefined);
    return this.next.snapshot;
  }

  /** This write fails if anyone has touched the record since it was read, and proves that we can keep the history. */
  private async store({ of, plan }: Answer, question: Question): Promise<Answer> {
    const { pass, ledger } = this;
    if (plan.problem) pass.note('error', plan.problem);
    const next = concluded({ ...of, plan, ...question.intend(of, plan) });
    const saved = next && (await attempt(ledger.save(next)));
    if (saved && !(saved instanceof Failure)) return { of, plan: { ...plan, record: saved } };
    if (saved && saved.kind !== 'conflict') pass.fail('kubernetes', saved, { infraID: plan.infraID });
    return { of, plan, refusal: 'recheck-failed' };
  }

  private whyTooLate(readFrom: number, lookedFrom: number): unknown {
    const { clock, settings, stop } = this.pass;
    this.lease.check();
    if (stop.aborted) return stop.reason;
    const limit = Math.max(APPROVAL_KEEPS, settings.requestTimeout);
    if (clock.now() - readFrom <= limit && clock.now() - lookedFrom <= OBSERVATION_KEEPS + 2 * limit) return undefined;
    return new Failure('timeout', 'confirming the owners took so long that the answer was too old to delete on', {
      cure: 'The next pass carries on. If the API server or AWS is always this slow, raise --request-timeout.',
    });
  }
}
