/** The API servers that a run talks to: the management cluster's, and its peers'. */
import { homedir } from 'node:os';
import path from 'node:path';
import { isatty } from 'node:tty';
import { KubeApi } from '../kube/transport/api.ts';
import { KubeClient } from '../kube/client.ts';
import { hasServiceAccount, loadKubeconfig } from '../kube/auth/kubeconfig.ts';
import { kubeconfigInSecret } from '../kube/auth/kubeconfig-secret.ts';
import type { Machine } from '../kube/auth/plugin.ts';
import { Failure, ifFound } from '../model/failure.ts';
import type { Kube, Peer } from '../model/ports.ts';
import type { Network } from '../net/network.ts';
import { systemClock } from './clock.ts';
import { printToStderr, withoutProgress } from './console.ts';
import { isInPod } from './invocation.ts';
import type { AllSettings } from './settings/schema.ts';

const machine: Machine = {
  env: process.env,
  tell: printToStderr,
  lendTerminal: isatty(0) ? withoutProgress : undefined,
};

export function managementCluster(settings: AllSettings, network: Network): KubeApi {
  const listed = process.env['KUBECONFIG']?.split(path.delimiter).filter(Boolean) ?? [];
  const source = {
    file: settings.kubeconfig,
    candidates: listed.length > 0 ? listed : [path.join(homedir(), '.kube', 'config')],
    context: settings.context,
    inCluster: isInPod() && hasServiceAccount(),
    ...machine,
  };
  return new KubeApi(loadKubeconfig(source, network), network, () => systemClock.compare());
}

/** The `management` cluster may hold the peer's kubeconfig in a Secret. */
export async function peerCluster(
  file: string,
  management: KubeApi,
  network: Network,
  signal: AbortSignal,
): Promise<KubeApi> {
  const stored = await kubeconfigInSecret(file, management, { machine, network, signal });
  return new KubeApi(
    stored ?? loadKubeconfig({ file, candidates: [], inCluster: false, ...machine }, network),
    network,
  );
}

/** A peer whose kubeconfig cannot be loaded is a peer that cannot be read: it stops deletion, and nothing else. */
export function peerAt(file: string, management: KubeApi, network: Network): Peer {
  let api: KubeApi | undefined;
  async function read<T>(signal: AbortSignal, list: (kube: Kube) => Promise<T>): Promise<T> {
    try {
      api ??= await peerCluster(file, management, network, signal);
      return await list(new KubeClient(api, signal));
    } catch (error) {
      if (!(error instanceof Failure) || error.kind === 'stopped') throw error;
      const cure = api ? error.cure : "Pass --peer-kubeconfig with your own copy of each peer's kubeconfig.";
      // Loaded again next time, since a mounted Secret may have been renewed.
      api = undefined;
      throw new Failure('unavailable', `peer ${file}: ${error.message}`, {
        code: error.kind === 'usage' ? 'bad-kubeconfig' : error.code,
        cure,
      });
    }
  }
  return {
    name: file,
    hostedClusters: (signal) => read(signal, (kube) => kube.hostedClusters()),
    records: (signal) => read(signal, async (kube) => (await ifFound(kube.records())) ?? []),
  };
}
