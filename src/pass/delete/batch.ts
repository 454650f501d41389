/** What the executor hands to the code that calls AWS, one batch at a time, each straight after its recheck. */
import { attempt, isWorthRetrying, type Failure } from '../../model/failure.ts';
import type { Protection } from '../../model/ports.ts';
import { SECOND } from '../../model/values.ts';
import type { Task } from '../../plan/progress.ts';
import type { Pass } from '../context.ts';

const MOST_RETRIES = 5;
const FIRST_BACKOFF = SECOND / 4;

/** Tasks of one kind, in one account and region. */
export interface Batch {
  tasks: Task[];
  retries?: number;
  /** The protection that has just refused this one instance, and is to be lifted first. */
  lift?: Protection;
  lifted?: Protection[];
}

export interface Sender {
  /** Why nothing more is sent through it in this pass. */
  readonly closedFor: string | undefined;
  batchesOf(tasks: Task[]): Batch[];
  /** Gives the batches to try next. It never tries again by itself, so that every try goes through the recheck. */
  send(batch: Batch): Promise<Batch[]>;
}

/** Whether the failure is about the account or the network, so that the next call would fail the same way. */
export const spoilsScope = ({ kind }: Failure): boolean =>
  ['credentials', 'throttled', 'unavailable', 'timeout', 'stopped'].includes(kind);

/** Without an answer from AWS, the request may yet take effect. */
export const mayYetArrive = ({ kind }: Failure): boolean => ['timeout', 'stopped', 'unavailable'].includes(kind);

/** Backs off, with jitter, and gives the batch's next try. Undefined if there is to be none. */
export async function nextTry(
  { clock, ports, stop }: Pass,
  batch: Batch,
  failure: Failure,
): Promise<Batch | undefined> {
  const { retries = 0 } = batch;
  if (!isWorthRetrying(failure) || retries >= MOST_RETRIES) return undefined;
  const stopped = await attempt(clock.sleep(FIRST_BACKOFF * 2 ** retries * (0.5 + ports.random()), stop));
  return stopped ? undefined : { ...batch, retries: retries + 1 };
}
