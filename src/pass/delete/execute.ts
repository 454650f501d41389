/** Carries out the plans. Each batch is rechecked, written into its records, and only then sent. */
import pMap from 'p-map';
import { groupBy, unique } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import { DELETABLE_KINDS, FINALIZER, type DeletableKind } from '../../model/names.ts';
import { isInstanceKind } from '../../model/resource.ts';
import { scopeKey, type Scope } from '../../model/scope.ts';
import { concluded } from '../../outcome/status.ts';
import { isMereRepeat } from '../../plan/actions.ts';
import { capOf } from '../../plan/bounds.ts';
import { nextRound } from '../../plan/order.ts';
import { deferred, type Progress, type Task } from '../../plan/progress.ts';
import { nowIs, underNewPlans } from '../../plan/still-wanted.ts';
import { DELETING_SIDE_BY_SIDE, SIDE_BY_SIDE, type Pass } from '../context.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Sender } from './batch.ts';
import { idOf, kindOf, type Journal } from './journal.ts';
import type { Approval, Recheck } from './recheck.ts';
import { Sweeper } from './sweep.ts';
import { Terminator } from './terminate.ts';

/** Follows the schedule to its end. A task that `carryOut` leaves without a result was cut off. */
async function inRounds(
  pass: Pass,
  journal: Journal,
  clusters: Progress[],
  cap: number,
  carryOut: (tasks: Task[]) => unknown,
): Promise<void> {
  for (let round; (round = nextRound(clusters, cap)) && !pass.stop.aborted;) {
    if (!round.result) await carryOut(round.tasks);
    const open = round.tasks.filter((task) => !task.of.results.has(idOf(task)));
    journal.note(open, round.result ?? { action: 'deferred', reason: 'cut-off' });
  }
}

/** A dry run. Clusters that --enforce does not match get one of their own, so that they take no place under the cap. */
export async function recordDryRun(pass: Pass, journal: Journal, isEnforced: boolean): Promise<void> {
  const clusters = journal.clusters.filter(({ plan }) => plan.isEnforced === isEnforced);
  const reason = isEnforced ? undefined : 'not-enforced';
  await inRounds(pass, journal, clusters, capOf(pass.settings), (tasks) => {
    for (const task of tasks) {
      if (isMereRepeat(task.action)) journal.note([task], { action: 'deferred', reason: 'shutting-down' });
      else
        journal.note([task], { action: 'would-delete', reason: reason ?? (task.action.force ? 'forced' : undefined) });
    }
  });
  for (const progress of clusters)
    if (progress.plan.unstick) progress.unstickResult = { action: 'would-delete', reason };
}

export class Executor {
  private readonly clusters: Progress[] = [];
  private readonly senders = new Map<string, Sender>();

  constructor(
    private readonly pass: Pass,
    private readonly ledger: Ledger,
    private readonly journal: Journal,
    private readonly recheck: Recheck,
    /** How many instances this pass may terminate. */
    private readonly cap: number,
  ) {}

  /** The cap covers the clusters of earlier calls too. */
  async run(clusters: Progress[]): Promise<void> {
    const { pass, journal } = this;
    this.clusters.push(...clusters);
    if (journal.actor === undefined && !this.recheck.isStopped) {
      const actor = await attempt(pass.kube.whoAmI());
      journal.actor = actor instanceof Failure ? undefined : actor;
    }
    await inRounds(pass, journal, this.clusters, this.cap, async (tasks) => {
      pass.progress(`deleting ${tasks.length} resources`);
      const byScope = groupBy(tasks, ({ of }) => scopeKey(of.plan.scope));
      await pMap(byScope.values(), (some) => this.inScope(some[0].of.plan.scope, some), DELETING_SIDE_BY_SIDE);
    });
    const stuck = clusters.filter(({ plan, unstickResult }) => plan.unstick && !unstickResult && !pass.stop.aborted);
    await pMap(stuck, (progress) => this.unstick(progress), SIDE_BY_SIDE);
  }

  private async inScope(scope: Scope, tasks: Task[]): Promise<void> {
    for (const kind of DELETABLE_KINDS) {
      const sender = this.senderFor(scope, kind);
      const batches = sender.batchesOf(tasks.filter((task) => kindOf(task) === kind));
      for (let batch; (batch = batches.shift()) && !this.pass.stop.aborted;) {
        if (sender.closedFor) this.journal.note(batch.tasks, deferred(sender.closedFor));
        else {
          const cleared = await this.clearToSend(scope, kind, batch.tasks);
          batches.unshift(...(await sender.send({ ...batch, tasks: cleared })));
        }
      }
    }
  }

  /** A call in flight is given time to finish after `stop`, so that we learn what it did. */
  private senderFor(scope: Scope, kind: DeletableKind): Sender {
    const { pass, journal, senders } = this;
    const [Sends, what] = isInstanceKind(kind) ? [Terminator, kind] : [Sweeper, 'leftovers'];
    const key = `${scopeKey(scope)} ${what}`;
    const sender = senders.get(key) ?? new Sends(pass, journal, pass.cloud.in(scope, pass.last));
    senders.set(key, sender);
    return sender;
  }

  /** The tasks that may be sent right now, as newly planned. The others get their result. */
  private async clearToSend(scope: Scope, kind: DeletableKind, tasks: Task[]): Promise<Task[]> {
    const { pass, journal, recheck } = this;
    // The wait for the rate limit comes first, so that none comes between the recheck and the deletion.
    const noTurn = !recheck.isStopped && (await attempt(pass.cloud.in(scope, pass.stop).awaitTurn(kind, tasks.length)));
    if (noTurn) {
      pass.fail('aws', noTurn, scope);
      return [];
    }

    const approval = await recheck.examine(unique(tasks.map(({ of }) => of)), kind);
    journal.revise(approval.revisions);
    const renewed = underNewPlans(tasks);
    const wanted = groupBy(
      renewed.filter(({ result }) => !result),
      ({ of }) => of,
    );
    const drafts = approval.clusters.map((of) => ({ of, draft: journal.withInFlight(of, wanted.get(of) ?? []) }));
    const cleared = await this.storeFirst(approval, drafts);

    return renewed.filter((task) => {
      const result = task.result ?? (cleared.has(task.of) ? undefined : deferred(recheck.refusal));
      if (result) journal.note([task], result);
      return !result;
    });
  }

  /**
   * Writes into each record what is about to be sent, and gives the clusters for which it still may be. The write fails
   * if anyone has touched the record since the recheck read it, and proves that we can keep the history.
   */
  private async storeFirst(approval: Approval, drafts: { of: Progress; draft: Progress }[]): Promise<Set<Progress>> {
    const { pass, ledger, journal, recheck } = this;
    const store = async ({ of, draft }: (typeof drafts)[number]): Promise<Progress[]> => {
      const next = concluded(draft);
      const record = next && (await attempt(ledger.save(next)));
      if (record && !(record instanceof Failure)) {
        journal.revise([{ of, plan: { ...of.plan, record } }]);
        return [of];
      }
      if (record && record.kind !== 'conflict') pass.fail('kubernetes', record, { infraID: of.plan.infraID });
      return [];
    };
    const stored = (await pMap(drafts, store, SIDE_BY_SIDE)).flat();
    return new Set(recheck.stillApproved({ ...approval, clusters: stored }));
  }

  /** The write names the version that the recheck read, so no other finalizer is dropped or brought back. */
  private async unstick(progress: Progress): Promise<void> {
    const { pass, journal, recheck } = this;
    const approval = await recheck.examine([progress], 'instances', { needsNewLook: true });
    journal.revise(approval.revisions);
    const { unstick: plane, verdict } = progress.plan;
    const unstuck = plane && { ...journal.unstickingOf(progress, plane), pending: true };
    const cleared = await this.storeFirst(
      approval,
      approval.clusters.map((of) => ({ of, draft: { ...of, unstuck } })),
    );
    if (!plane) progress.unstickResult = verdict === 'clean' ? deferred('changed') : nowIs(progress.plan);
    else if (!cleared.has(progress)) progress.unstickResult = deferred(recheck.refusal);
    if (!plane || progress.unstickResult) return;

    const finalizers = plane.finalizers.filter((name) => name !== FINALIZER.karpenter);
    const failure = await attempt(pass.lastKube.setControlPlaneFinalizers(plane, finalizers));
    if (!failure) return journal.unstuck(progress, plane);
    // A retry inside the client finds its own first try as a conflict, so only the next pass can tell what happened.
    if (failure.kind !== 'denied') progress.unstuck = progress.plan.record?.status.unstuck;
    const hasChanged = failure.kind === 'conflict' || failure.kind === 'not-found';
    progress.unstickResult = hasChanged
      ? { action: 'deferred', reason: 'changed' }
      : { action: 'failed', reason: `${failure.code}: ${failure.message}` };
    if (!hasChanged) pass.fail('deletion', failure, { infraID: progress.plan.infraID });
  }
}
