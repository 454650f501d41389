import { GetCallerIdentityCommand, STSClient } from '@aws-sdk/client-sts';
import { Failure } from '../../model/failure.ts';
import { PROGRAM } from '../../model/names.ts';
import { roleFor, scopeKey, type Scope } from '../../model/scope.ts';
import type { Settings } from '../../model/settings.ts';
import type { Network } from '../../net/network.ts';
import { withRetries } from '../../net/retry.ts';
import { callOnce, type Send } from '../transport/api.ts';
import type { Clients } from '../transport/clients.ts';
import { isAboutUnknownKeys, notEnabled } from '../transport/errors.ts';
import { RenewedKeys, type Keys } from './keys.ts';
import type { OwnKeys } from './own-keys.ts';
import { isOptIn, partitionOf } from '../partitions.ts';
import { inAnyRegion, regionsToTry } from './regions.ts';
import { assumeRole } from './sts.ts';

export interface CredentialOptions extends Pick<Settings, 'roleArn' | 'externalId'> {
  network: Network;
  clients: Clients;
  ownKeys: OwnKeys;
  /** Assume the role in the credentials' own account too. */
  alwaysAssumes?: boolean;
}

export interface OwnIdentity {
  account: string;
  partition: string;
  arn: string;
  /** Where STS answered. */
  region: string;
}

function remembered<T>(map: Map<string, T>, key: string, make: () => T): T {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}

/** One pass's credentials: its own, and each other account's role, assumed once. */
export class Credentials {
  private own: OwnIdentity | undefined;
  /** Every region that `identify` was offered. */
  private readonly regions = new Set<string>();
  /** What STS said, or is about to say, in each region where it was asked who we are. */
  private readonly asked = new Map<string, Promise<OwnIdentity>>();
  /** By where they come from: a region of STS, and for a role its account too. */
  private readonly keys = new Map<string, RenewedKeys>();
  /** The region in which each account's role was assumed. */
  private readonly assumedIn = new Map<string, string>();
  /** By region. A client takes milliseconds to make, which counts with hundreds of accounts. */
  private readonly clients = new Map<string, STSClient>();
  private readonly sessionName: string;

  constructor(
    private readonly options: CredentialOptions,
    passID: string,
  ) {
    this.sessionName = `${PROGRAM}-${passID}`.slice(0, 64);
  }

  async identify(regions: string[], signal: AbortSignal): Promise<OwnIdentity> {
    for (const region of regions) this.regions.add(region);
    const own =
      this.own ??
      (await inAnyRegion(regionsToTry(regions), (region) =>
        remembered(this.asked, region, () => this.identifyIn(region, signal)),
      ));
    return (this.own ??= own);
  }

  /** Where to put a question that any region can answer. `next` is tried straight after our own. */
  regionsToAsk(...next: string[]): string[] {
    const { own } = this;
    if (!own) return [];
    const all = [own.region, ...next, ...this.regions];
    return regionsToTry(all.filter((region) => partitionOf(region) === own.partition));
  }

  /** Fetches the keys for an account, or renews them, if that is needed. */
  async signIn(scope: Scope, signal: AbortSignal): Promise<Keys> {
    const { own } = this;
    const { account } = scope;
    if (own?.account === account && !this.options.alwaysAssumes) return this.ownKeys(own.region, signal);
    const role = roleFor(account, this.options.roleArn);
    if (!own || !role)
      throw new Failure('denied', `there are no credentials for account ${account}`, { code: 'no-role' });

    // STS must be enabled in that region for both accounts. The keys that it gives are then good in any region.
    const known = this.assumedIn.get(account);
    const regions = partitionOf(scope.region) === own.partition ? this.regionsToAsk(scope.region) : [scope.region];
    return inAnyRegion(known ? [known] : regions, async (region) => {
      const keys = await this.renewed(scopeKey({ account, region })).get(() => this.assume(own, role, region, signal));
      this.assumedIn.set(account, region);
      return keys;
    });
  }

  /** Whether STS has taken or given this account's keys in this very region. */
  wasAcceptedIn({ account, region }: Scope): boolean {
    return region === (this.own?.account === account ? this.own.region : this.assumedIn.get(account));
  }

  private renewed(source: string): RenewedKeys {
    return remembered(this.keys, source, () => new RenewedKeys(this.options.network.clock));
  }

  private ownKeys(region: string, signal: AbortSignal): Promise<Keys> {
    return this.renewed(region).get(() => this.options.ownKeys.load(region, this.sessionName, signal));
  }

  private async identifyIn(region: string, signal: AbortSignal): Promise<OwnIdentity> {
    const sts = this.options.clients.make(STSClient, region, await this.ownKeys(region, signal));
    const { Account, Arn = '' } = await this.ask('sts:GetCallerIdentity', signal, (options) =>
      sts.send(new GetCallerIdentityCommand(), options),
    );
    if (!Account) throw new Failure('unavailable', 'sts:GetCallerIdentity named no account');
    return { account: Account, partition: partitionOf(region), arn: Arn, region };
  }

  private async assume(own: OwnIdentity, RoleArn: string, region: string, signal: AbortSignal): Promise<Keys> {
    const keys = await this.ownKeys(own.region, signal);
    const sts = remembered(this.clients, `${region}/${keys.accessKeyId}`, () =>
      this.options.clients.make(STSClient, region, keys),
    );
    const input = { RoleArn, RoleSessionName: this.sessionName, ExternalId: this.options.externalId };
    const session = /:assumed-role\/([^/]+)\//.exec(own.arn);
    const us = session ? `the role ${session[1]} of account ${own.account}` : own.arn;
    const ifClosed = this.options.alwaysAssumes ? '' : ' If the account is closed, delete its ClusterRecords.';
    const cure = `The role must exist and trust ${us}, with the same --external-id.${ifClosed}`;
    return this.ask(`sts:AssumeRole of ${RoleArn}`, signal, ({ abortSignal }) =>
      assumeRole(sts, input, cure, abortSignal),
    ).catch((error: unknown) => {
      const isDisabled = region !== own.region && isOptIn(region) && isAboutUnknownKeys(error);
      throw isDisabled ? notEnabled(error, { account: own.account, region }) : error;
    });
  }

  private ask<T>(action: string, signal: AbortSignal, send: Send<T>): Promise<T> {
    const { network } = this.options;
    return withRetries(network.clock, signal, () => callOnce(network, action, signal, send));
  }
}
