/** Refuses a run from the wrong namespace before it has written anything, even its Lease. */
import { KubeClient } from '../kube/client.ts';
import { someRecords } from '../kube/resources/home.ts';
import type { KubeApi } from '../kube/transport/api.ts';
import { whyNotHome } from '../ledger/home.ts';
import { Failure, attempt } from '../model/failure.ts';
import { SECOND } from '../model/values.ts';
import { withDeadline } from '../net/deadline.ts';
import type { Invocation } from './invocation.ts';

/** Overdue gates wait for this check. */
const CHECK_WITHIN = 5 * SECOND;

async function ask(api: KubeApi, namespace: string, signal: AbortSignal): Promise<Failure | undefined> {
  const records = await someRecords(api, signal);
  if (records.every(({ spec }) => (spec.home ?? namespace) === namespace)) return undefined;
  return whyNotHome(records, await new KubeClient(api, signal).identity(), namespace);
}

/** What cannot be read here refuses nothing: whoever reads the ledger checks all of it again. */
export async function whyWrongNamespace({ settings, signal }: Invocation, api: KubeApi): Promise<Failure | undefined> {
  const answer = await attempt(
    withDeadline('finding the installation', CHECK_WITHIN, signal, async (own) => ({
      refusal: await ask(api, settings.namespace, own),
    })),
  );
  return answer instanceof Failure ? undefined : answer.refusal;
}
