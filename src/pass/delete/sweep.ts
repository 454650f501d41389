/** Deletes the kinds other than instances in one account and region, each with a call of its own. */
import { chunks } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import type { CloudScope } from '../../model/ports.ts';
import type { Task } from '../../plan/progress.ts';
import type { Pass } from '../context.ts';
import { mayYetArrive, nextTry, spoilsScope, type Batch, type Sender } from './batch.ts';
import type { Journal } from './journal.ts';

/** So many share one recheck, and are sent together. */
const BATCH_SIZE = 20;

export class Sweeper implements Sender {
  closedFor: string | undefined;

  constructor(
    private readonly pass: Pass,
    private readonly journal: Journal,
    private readonly cloud: CloudScope,
  ) {}

  batchesOf(tasks: Task[]): Batch[] {
    return chunks(tasks, BATCH_SIZE).map((some) => ({ tasks: some }));
  }

  async send(batch: Batch): Promise<Batch[]> {
    const stumbled = (await Promise.all(batch.tasks.map((task) => this.remove(task)))).flat();
    if (!stumbled[0]) return [];
    const again = await nextTry(this.pass, { ...batch, tasks: stumbled.map(({ task }) => task) }, stumbled[0].failure);
    if (again) return [again];
    for (const { task, failure } of stumbled) this.journal.failed([task], failure);
    this.closedFor = 'aws-unavailable';
    return [];
  }

  /** Notes the result, but gives back a failure that is not about this resource. */
  private async remove(task: Task): Promise<{ task: Task; failure: Failure }[]> {
    const { journal } = this;
    journal.markInFlight([task]);
    const result = await attempt(this.cloud.remove(task.action.resource));
    if (!(result instanceof Failure)) {
      journal.deleted([task], result);
      return [];
    }
    if (!mayYetArrive(result)) journal.clearInFlight([task]);
    if (spoilsScope(result)) return [{ task, failure: result }];
    if (result.kind === 'not-found') journal.alreadyGone([task]);
    else if (result.kind === 'in-use')
      journal.note([task], { action: 'deferred', reason: `in-use: ${result.message}` });
    else journal.failed([task], result);
    return [];
  }
}
