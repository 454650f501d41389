/**
 * The brake is a ClusterRecord that stands for no cluster. No chart renders it, so no upgrade or sync reverts it; it has
 * no namespace, so every run finds it; and whoever may read the ledger may read it.
 */
import { Failure, ifFound } from '../../model/failure.ts';
import { GROUP, PROGRAM } from '../../model/names.ts';
import { SUSPENSION, SUSPENSION_RECORD as name, type Suspension } from '../../model/record.ts';
import { describeDamage, parseJSON } from '../../model/stored/schema.ts';
import type { Call, KubeApi, ObjectMeta } from '../transport/api.ts';
import { RECORDS, RECORD_TYPE } from './records.ts';

/** In an annotation, which every release's CRD keeps. */
const KEY = `${GROUP}/suspension`;
const BRAKE = { ...RECORDS, name };

function parse(text = ''): Suspension {
  const said = parseJSON(text);
  const { error } = SUSPENSION.safeParse(said);
  if (!error) return said as Suspension;
  throw new Failure('refused', `ClusterRecord ${name}, which holds the brake, is damaged: ${describeDamage(error)}`, {
    code: 'brake-unreadable',
    cure: `Run \`${PROGRAM} resume\`, or \`${PROGRAM} suspend\` again.`,
  });
}

export async function readSuspension(api: KubeApi, signal: AbortSignal): Promise<Suspension | undefined> {
  const read: Call<{ metadata?: ObjectMeta }> = {
    what: 'read the brake',
    send: ({ custom }) => custom.getClusterCustomObject(BRAKE),
  };
  const raw = await ifFound(api.call(read, signal));
  return raw === undefined ? undefined : parse(raw.metadata?.annotations?.[KEY]);
}

export async function saveSuspension(api: KubeApi, said: Suspension | undefined, signal: AbortSignal): Promise<void> {
  const what = said ? 'set the brake' : 'release the brake';
  const call = (send: Call<unknown>['send']): Promise<unknown> => api.call({ what, send }, signal);
  if (!said) return void (await ifFound(call(({ custom }) => custom.deleteClusterCustomObject(BRAKE))));
  const body = {
    ...RECORD_TYPE,
    metadata: { name, annotations: { [KEY]: JSON.stringify(said) } },
    spec: { infraID: '(the brake)', account: '', region: '', managementCluster: '' },
    status: { reason: `suspended by ${said.by}` },
  };
  const changed = await ifFound(call(({ custom }) => custom.patchClusterCustomObject({ ...BRAKE, body })));
  if (!changed) await call(({ custom }) => custom.createClusterCustomObject({ ...RECORDS, body }));
}
