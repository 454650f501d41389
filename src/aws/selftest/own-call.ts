/** A call that `selftest` makes with the user's own credentials, and that no pass ever makes. */
import { Failure, isFailure } from '../../model/failure.ts';
import type { AwsApi, Send } from '../transport/api.ts';

export const OWN_RIGHTS = 'Your own credentials need the rights that docs/selftest.md lists.';

export const withCure = ({ kind, message, code, requestID }: Failure, cure: string): Failure =>
  new Failure(kind, message, { code, requestID, cure });

/** The usual advice, to attach the reaper's policy, would be wrong for these calls. */
export function withOwnCure(error: unknown): never {
  throw isFailure(error, 'denied') ? withCure(error, OWN_RIGHTS) : error;
}

/** Every one is safe to repeat, so all are retried as reads are. */
export const ownCall = <T>(api: AwsApi, action: string, send: Send<T>): Promise<T> =>
  api.read(action, 'otherWrites', send).catch(withOwnCure);
