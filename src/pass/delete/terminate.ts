/** Terminates instances in one account and region. One instance can fail a whole batch, and a failed call can work. */
import { chunks, groupBy } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import type { CloudScope } from '../../model/ports.ts';
import { isShuttingDown } from '../../model/resource.ts';
import type { Task } from '../../plan/progress.ts';
import type { Pass } from '../context.ts';
import { mayYetArrive, nextTry, spoilsScope, type Batch, type Sender } from './batch.ts';
import { idOf, type Journal } from './journal.ts';

const BATCH_SIZE = 500;
/** Without a limit, a missing IAM right would be found out once for every instance. */
const MOST_REFUSALS_IN_A_ROW = 30;

export class Terminator implements Sender {
  closedFor: string | undefined;
  private refusalsInARow = 0;

  constructor(
    private readonly pass: Pass,
    private readonly journal: Journal,
    private readonly cloud: CloudScope,
  ) {}

  /** An instance that was refused before goes alone and last, the one that has waited longest first. */
  batchesOf(tasks: Task[]): Batch[] {
    const refusedAt = (task: Task): number => Date.parse(task.action.attempt?.refusedAt ?? '') || 0;
    const refused = tasks.filter(refusedAt).sort((a, b) => refusedAt(a) - refusedAt(b));
    const others = tasks.filter((task) => !refusedAt(task));
    return [...chunks(others, BATCH_SIZE), ...chunks(refused, 1)]
      .flatMap((some) => [...groupBy(some, (task) => task.action.force).values()])
      .map((alike) => ({ tasks: alike }));
  }

  async send(batch: Batch): Promise<Batch[]> {
    const { journal } = this;
    const force = batch.tasks[0]?.action.force === true;
    const tasks = batch.tasks.filter(({ action }) => action.force === force);
    journal.note(
      batch.tasks.filter(({ action }) => action.force !== force),
      { action: 'deferred', reason: 'changed' },
    );
    const [first] = tasks;
    if (!first) return [];

    if (batch.lift && first.action.mayLiftProtection) {
      const lifted = await attempt(this.cloud.liftProtection(idOf(first), batch.lift));
      if (lifted instanceof Failure) return this.giveUp(tasks, lifted);
      journal.liftedProtection(first, batch.lift, lifted);
      return [{ tasks, lifted: [...(batch.lifted ?? []), batch.lift] }];
    }

    journal.markInFlight(tasks);
    const result = await attempt(this.cloud.terminate(tasks.map(idOf), force));
    if (result instanceof Failure) return this.recover({ ...batch, tasks }, result);
    this.refusalsInARow = 0;
    journal.deleted(tasks, result);
    return [];
  }

  private giveUp(tasks: Task[], failure: Failure): Batch[] {
    this.journal.failed(tasks, failure);
    return [];
  }

  private async recover(batch: Batch, failure: Failure): Promise<Batch[]> {
    const tasks = await this.stillThere(batch.tasks, failure);
    const [first] = tasks;
    if (!first) return [];

    if (spoilsScope(failure)) {
      const again = await nextTry(this.pass, { ...batch, tasks }, failure);
      if (again) return [again];
      this.closedFor = 'aws-unavailable';
      return this.giveUp(tasks, failure);
    }

    if (++this.refusalsInARow >= MOST_REFUSALS_IN_A_ROW) this.closedFor = 'too-many-refusals';
    if (batch.tasks.length > 1) {
      // AWS usually names the instance that it objects to. If it does not, halving finds it.
      const named = new Set(failure.message.match(/\bi-[0-9a-f]+\b/g));
      const culprits = tasks.filter((task) => named.has(idOf(task)));
      const rest = tasks.filter((task) => !named.has(idOf(task)));
      const size =
        rest.length < batch.tasks.length && this.refusalsInARow < 3 ? rest.length : Math.ceil(rest.length / 2);
      return [...chunks(rest, Math.max(size, 1)), ...chunks(culprits, 1)].map((part) => ({ tasks: part }));
    }

    const protection = failure.message.includes('disableApiStop') ? 'disableApiStop' : 'disableApiTermination';
    if (failure.kind === 'protected' && first.action.mayLiftProtection && !batch.lifted?.includes(protection)) {
      return [{ ...batch, tasks, lift: protection }];
    }
    if (failure.kind !== 'not-found') return this.giveUp(tasks, failure);
    this.journal.note(tasks, { action: 'deferred', reason: 'not-found-but-listed' });
    return [];
  }

  /** A call that fails may still have terminated part of its batch, so look, and note what did happen. */
  private async stillThere(tasks: Task[], failure: Failure): Promise<Task[]> {
    const { journal, pass } = this;
    const listed = await attempt(this.cloud.instances(tasks.map(idOf)));
    if (listed instanceof Failure) {
      pass.fail('aws', listed, tasks[0]?.of.plan.scope);
      journal.failed(tasks, failure);
      this.closedFor = 'aws-unavailable';
      return [];
    }

    const states = new Map(listed.map(({ id, state }) => [id, state]));
    const fates = groupBy(tasks, (task) => {
      const state = states.get(idOf(task));
      if (state === undefined || (state === 'terminated' && isShuttingDown(task.action.resource))) return 'gone';
      return state === 'terminated' || (state === 'shutting-down' && !isShuttingDown(task.action.resource))
        ? 'going'
        : 'there';
    });
    journal.alreadyGone(fates.get('gone') ?? []);
    // A call that was turned away at the door did nothing, so whatever is going now is someone else's doing.
    if (['denied', 'barred', 'credentials', 'throttled'].includes(failure.kind))
      journal.alreadyGone(fates.get('going') ?? []);
    else journal.deleted(fates.get('going') ?? [], failure, true);
    const there = fates.get('there') ?? [];
    if (!mayYetArrive(failure)) journal.clearInFlight(there);
    return there;
  }
}
