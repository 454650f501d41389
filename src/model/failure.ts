import * as z from 'zod';
import { text, word } from './stored/schema.ts';

/** What a failed call means to us. The adapters classify; everything else reads only this. */
export type FailureKind =
  | 'not-found'
  | 'conflict'
  | 'in-use'
  | 'protected'
  | 'refused'
  | 'denied'
  /** AWS's organisation forbids it, whatever IAM says: a service control policy, or a region that is not enabled. */
  | 'barred'
  | 'credentials'
  | 'throttled'
  | 'unavailable'
  | 'timeout'
  | 'stopped'
  | 'usage';

export interface FailureDetails {
  cure?: string;
  /** The API's own name for the error. */
  code?: string;
  requestID?: string;
  /** How long the server asked us to wait, in milliseconds. */
  retryAfter?: number;
}

/** An error that is expected to happen, and is shown without a stack trace. */
export class Failure extends Error {
  readonly cure?: string;
  readonly code: string;
  readonly requestID?: string;
  readonly retryAfter?: number;

  constructor(
    readonly kind: FailureKind,
    message: string,
    details: FailureDetails = {},
  ) {
    super(message);
    this.cure = details.cure;
    this.code = details.code ?? kind;
    this.requestID = details.requestID;
    this.retryAfter = details.retryAfter;
  }
}

export const usageError = (message: string, cure?: string): Failure => new Failure('usage', message, { cure });

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const isFailure = (error: unknown, ...kinds: FailureKind[]): error is Failure =>
  error instanceof Failure && kinds.includes(error.kind);

export const isWorthRetrying = (error: unknown): error is Failure => isFailure(error, 'throttled', 'unavailable');

/** Resolves to the Failure instead of throwing it. Any other error is a bug, and is thrown. */
export async function attempt<T>(work: Promise<T>): Promise<T | Failure> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Failure) return error;
    throw error;
  }
}

/** Resolves to undefined when the thing is not there. */
export async function ifFound<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (isFailure(error, 'not-found')) return undefined;
    throw error;
  }
}

/** An entry in a report's `errors` or `warnings`. */
export const PROBLEM = z.object({
  source: word<'settings' | 'kubernetes' | 'peer' | 'aws' | 'deletion' | 'pass' | 'pushgateway'>('aws'),
  account: text.optional(),
  region: text.optional(),
  infraID: text.optional(),
  code: text,
  message: text,
  cure: text.optional(),
  /** A service control policy forbids the call, or the region is not enabled. */
  barred: z.literal(true).optional(),
});
export type Problem = z.infer<typeof PROBLEM>;

export function problemOf(
  source: Problem['source'],
  error: unknown,
  where: Pick<Problem, 'account' | 'region' | 'infraID'> = {},
): Problem {
  const { code, cure } =
    error instanceof Failure
      ? error
      : { code: 'internal', cure: 'This is a bug in karpenter-reaper; please report it.' };
  return {
    source,
    ...where,
    code,
    message: messageOf(error),
    cure,
    ...(isFailure(error, 'barred') && { barred: true }),
  };
}
