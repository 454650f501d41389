/**
 * The brake is a ClusterRecord that stands for no cluster. No chart renders it, so no upgrade or sync reverts it; it has
 * no namespace, so every run finds it; and whoever may read the ledger may read it.
 */
import { Failure, ifFound } from '../../model/failure.ts';
import { GROUP, PROGRAM } from '../../model/names.ts';
import { SUSPENSION, SUSPENSION_RECORD as name, type Suspension } from '../../model/record.ts';
import { describeDamage, parseJSON } from '../../model/stored/schema.ts';
import { outlasts } from '../../model/suspension.ts';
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

function readBrakeRecord(api: KubeApi, signal: AbortSignal): Promise<{ metadata?: ObjectMeta } | undefined> {
  const read: Call<{ metadata?: ObjectMeta }> = {
    what: 'read the brake',
    send: ({ custom }) => custom.getClusterCustomObject(BRAKE),
  };
  return ifFound(api.call(read, signal));
}

const bodyOf = (said: Suspension, resourceVersion?: string): object => ({
  ...RECORD_TYPE,
  metadata: { name, resourceVersion, annotations: { [KEY]: JSON.stringify(said) } },
  spec: { infraID: '(the brake)', account: '', region: '', managementCluster: '' },
  status: { reason: `suspended by ${said.by}` },
});

export async function readSuspension(api: KubeApi, signal: AbortSignal): Promise<Suspension | undefined> {
  const raw = await readBrakeRecord(api, signal);
  return raw && parse(raw.metadata?.annotations?.[KEY]);
}

export async function saveSuspension(api: KubeApi, said: Suspension | undefined, signal: AbortSignal): Promise<void> {
  const what = said ? 'set the brake' : 'release the brake';
  const call = (send: Call<unknown>['send']): Promise<unknown> => api.call({ what, send }, signal);
  if (!said) return void (await ifFound(call(({ custom }) => custom.deleteClusterCustomObject(BRAKE))));
  const body = bodyOf(said);
  const changed = await ifFound(call(({ custom }) => custom.patchClusterCustomObject({ ...BRAKE, body })));
  if (!changed) await call(({ custom }) => custom.createClusterCustomObject({ ...RECORDS, body }));
}

/** It names the version that it read, and so fails with `conflict` sooner than shorten a person's suspension. */
export async function extendSuspension(api: KubeApi, said: Suspension, signal: AbortSignal): Promise<void> {
  const raw = await readBrakeRecord(api, signal);
  if (!outlasts(said, raw && parse(raw.metadata?.annotations?.[KEY]))) return;
  const body = bodyOf(said, raw?.metadata?.resourceVersion);
  const send: Call<unknown>['send'] = ({ custom }) =>
    raw ? custom.patchClusterCustomObject({ ...BRAKE, body }) : custom.createClusterCustomObject({ ...RECORDS, body });
  await api.call({ what: 'set the brake', send }, signal);
}
