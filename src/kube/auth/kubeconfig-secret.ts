/** The chart mounts its peers' kubeconfigs from Secrets. A laptop has no such mounts, so it reads those Secrets. */
import { existsSync } from 'node:fs';
import { usageError } from '../../model/failure.ts';
import type { Network } from '../../net/network.ts';
import type { KubeApi } from '../transport/api.ts';
import { Connection } from '../transport/connection.ts';
import { entryInText } from './kubeconfig.ts';
import type { Machine } from './plugin.ts';

const MOUNTED = /^\/var\/run\/karpenter-reaper\/peers\/([^/]+\/[^/]+)$/;
const IN_SECRET = /^secret:([^/]+)\/([^/]+)\/([^/]+)$/;

/** Whoever wrote the Secret must not be able to run a program on this machine, or have its credentials sent away. */
const OF_THIS_MACHINE = ['exec', 'tokenFile', 'client-certificate', 'client-key'] as const;

/** `secret:NAMESPACE/NAME/KEY` for a file that only the chart's pods have. Any other stays as it is. */
export const whereMountedFrom = (file: string, namespace: string): string =>
  existsSync(file) ? file : file.replace(MOUNTED, `secret:${namespace}/$1`);

/** Undefined if `source` is a file. */
export async function kubeconfigInSecret(
  source: string,
  management: KubeApi,
  { machine, network, signal }: { machine: Machine; network: Network; signal: AbortSignal },
): Promise<Connection | undefined> {
  const [, namespace, name, key] = IN_SECRET.exec(source) ?? [];
  if (!namespace || !name || !key) return undefined;
  const { data } = await management.call(
    { what: `read Secret ${namespace}/${name}`, send: ({ core }) => core.readNamespacedSecret({ namespace, name }) },
    signal,
  );
  if (data?.[key] === undefined) throw usageError(`that Secret has no key ${key}`);
  const entry = entryInText(source, Buffer.from(data[key], 'base64').toString());
  const field = OF_THIS_MACHINE.find((one) => entry.user[one]);
  if (field) throw usageError(`its user has ${field}, but a kubeconfig from a Secret must hold its credentials itself`);
  return new Connection(entry, () => undefined, machine, network);
}
