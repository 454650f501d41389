/** Connects the real adapters, from the settings and the environment. */
import type { AwsCloud, AwsOptions } from '../aws/cloud.ts';
import type { KubeApi } from '../kube/transport/api.ts';
import { KubeClient } from '../kube/client.ts';
import type { Log, Ports } from '../model/ports.ts';
import { apiAnswers } from '../net/api-probe.ts';
import type { Network } from '../net/network.ts';
import { proxyFor } from '../net/proxy-rules.ts';
import { systemClock } from './clock.ts';
import { managementCluster, peerAt } from './clusters.ts';
import type { AllSettings } from './settings/schema.ts';

export interface RealPorts extends Ports {
  cloud(passID: string): AwsCloud;
}

export const networkFor = ({ requestTimeout }: AllSettings): Network => ({
  clock: systemClock,
  requestTimeout,
  proxyFor: (url) => proxyFor(process.env, url),
});

export const connectToCluster = (settings: AllSettings): KubeApi => managementCluster(settings, networkFor(settings));

/** Everything but AWS, for the commands that must work without it. */
export function clusterPorts(settings: AllSettings, api: KubeApi, log: Log): Ports {
  const network = networkFor(settings);
  const noCloud = (): never => {
    throw new Error('this command must not call AWS');
  };
  return {
    clock: systemClock,
    log,
    random: Math.random,
    kube: (signal) => new KubeClient(api, signal),
    peers: settings.peerKubeconfig.map((file) => peerAt(file, api, network)),
    cloud: () => ({
      defaultRegion: noCloud,
      identity: noCloud,
      partitionOf: noCloud,
      globalRegionOf: noCloud,
      enabledRegions: noCloud,
      in: noCloud,
    }),
    apiAnswers: (endpoint, signal) => apiAnswers(network, endpoint, signal),
  };
}

export async function cloudFor(
  settings: AllSettings,
  log?: Log,
  more?: Pick<AwsOptions, 'alwaysAssumes'>,
): Promise<RealPorts['cloud']> {
  const { connectToAws } = await import('../aws/cloud.ts');
  const { awsEnvironment } = await import('./aws-environment.ts');
  const warn = (message: string): void => log?.warn({}, message);
  const { roleArn, externalId } = settings;
  return connectToAws({
    network: networkFor(settings),
    roleArn,
    externalId,
    warn,
    ...more,
    ...(await awsEnvironment()),
  });
}

export async function allPorts(settings: AllSettings, api: KubeApi, log: Log): Promise<RealPorts> {
  return { ...clusterPorts(settings, api, log), cloud: await cloudFor(settings, log) };
}
