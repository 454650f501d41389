import { DescribeRegionsCommand, EC2Client } from '@aws-sdk/client-ec2';
import type { Cloud } from '../model/ports.ts';
import { scopeKey, type Scope } from '../model/scope.ts';
import { AwsApi, type Connection } from './transport/api.ts';
import { Clients, type ClientClass, type ClientOptions } from './transport/clients.ts';
import { Credentials, type CredentialOptions, type OwnIdentity } from './auth/credentials.ts';
import type { Keys } from './auth/keys.ts';
import { mustBeListed } from './kinds/kind.ts';
import { OwnKeys, type KeyOptions } from './auth/own-keys.ts';
import { Pacer } from './transport/pacer.ts';
import { globalRegionOf, isOptIn, partitionOf } from './partitions.ts';
import { inAnyRegion, withFallback } from './auth/regions.ts';
import { AwsScope } from './scope.ts';

export interface AwsOptions
  extends ClientOptions, KeyOptions, Pick<CredentialOptions, 'roleArn' | 'externalId' | 'alwaysAssumes'> {
  /** From the environment or the profile. */
  region?: string;
}

export interface AwsCloud extends Cloud {
  identity(regions: string[], signal: AbortSignal): Promise<OwnIdentity>;
  in(scope: Scope, signal: AbortSignal): AwsScope;
  /** For `selftest`, which makes calls that no pass makes. */
  api(scope: Scope, signal: AbortSignal): AwsApi;
  partitionOf(region: string): string;
  /** The regions that an account has enabled, asked as that account. `identity` must have answered. */
  enabledRegions(account: string, signal: AbortSignal): Promise<string[]>;
}

/** Gives each pass its cloud. Connections and rate limits are shared by all the passes of a process. */
export function connectToAws(options: AwsOptions): (passID: string) => AwsCloud {
  const { network } = options;
  const clients = new Clients(options);
  const ownKeys = new OwnKeys(options, clients);
  const pacers = new Map<string, Pacer>();

  return (passID) => {
    const credentials = new Credentials({ ...options, clients, ownKeys }, passID);
    const connections = new Map<string, Connection>();

    function connect(scope: Scope): Connection {
      const pacer = pacers.get(scopeKey(scope)) ?? new Pacer(network.clock);
      pacers.set(scopeKey(scope), pacer);
      const made = new Map<unknown, unknown>();
      let keys: Keys;
      return {
        scope,
        network,
        pacer,
        mayBeDisabled: () => isOptIn(scope.region) && !credentials.wasAcceptedIn(scope),
        signIn: async (signal) => (keys = await credentials.signIn(scope, signal)),
        client<T>(Client: ClientClass<T>): T {
          if (!made.has(Client))
            made.set(
              Client,
              clients.make(Client, scope.region, () => Promise.resolve({ ...keys })),
            );
          return made.get(Client) as T;
        },
      };
    }

    function apiIn(scope: Scope, signal: AbortSignal): AwsApi {
      const connection = connections.get(scopeKey(scope)) ?? connect(scope);
      connections.set(scopeKey(scope), connection);
      return new AwsApi(connection, signal);
    }

    return {
      defaultRegion: async () => options.region ?? new EC2Client(clients.config).config.region().catch(() => undefined),
      identity: (regions, signal) => credentials.identify(withFallback(regions, options.region), signal),
      in: (scope, signal) => new AwsScope(apiIn(scope, signal)),
      api: apiIn,
      partitionOf,
      globalRegionOf,
      enabledRegions: (account, signal) =>
        inAnyRegion(credentials.regionsToAsk(), (region) => enabledRegions(apiIn({ account, region }, signal))),
    };
  };
}

async function enabledRegions(api: AwsApi): Promise<string[]> {
  const action = 'ec2:DescribeRegions';
  const { Regions } = await api.read(action, 'describe', (options) =>
    api.ec2.send(new DescribeRegionsCommand(), options),
  );
  return mustBeListed(action, Regions)
    .flatMap(({ RegionName }) => RegionName ?? [])
    .sort();
}
