import type { Cloud, CloudScope, Kube, Log, Ports } from '../model/ports.ts';
import { scopeKey, type Scope } from '../model/scope.ts';
import { portTo, type Call, type Interceptor } from './call.ts';
import { SimulatedClock } from './clock.ts';
import { SandboxCluster } from './cluster.ts';
import { SandboxRegion } from './region.ts';

export const HOME: Scope = { account: '123456789012', region: 'us-east-1' };

export interface LogLine {
  level: keyof Log;
  message: string;
  fields: Record<string, unknown>;
}

const partitionOf = (region: string): string => (region.startsWith('us-gov-') ? 'aws-us-gov' : 'aws');

const passThrough: Interceptor = (_, proceed) => proceed();

/** A management cluster and an AWS in this process, on a simulated clock. It needs no credentials and no network. */
export class Sandbox {
  readonly clock: SimulatedClock;
  readonly cluster: SandboxCluster;
  readonly peers: SandboxCluster[] = [];
  /** The `host:port` of each guest API server that answers. */
  readonly answering = new Set<string>();
  readonly logs: LogLine[] = [];
  private readonly regions = new Map<string, SandboxRegion>();
  private counter = 0;

  constructor(start = Date.parse('2026-01-05T10:00:00Z')) {
    this.clock = new SimulatedClock(start);
    this.cluster = new SandboxCluster(this.clock, 'management');
  }

  aws(scope: Scope = HOME): SandboxRegion {
    const region = this.regions.get(scopeKey(scope)) ?? new SandboxRegion(this.clock, () => ++this.counter);
    this.regions.set(scopeKey(scope), region);
    return region;
  }

  /** The ports of one reaper process, whose every call goes through `intercept`. */
  ports(intercept: Interceptor = passThrough): Ports {
    async function call<T>(about: Call, signal: AbortSignal, answer: () => T): Promise<T> {
      signal.throwIfAborted();
      return intercept(about, answer);
    }
    const cloud: Cloud = {
      defaultRegion: () => Promise.resolve(HOME.region),
      identity: (regions, signal) =>
        call({ to: 'aws', name: 'identity', args: [regions] }, signal, () => ({
          account: HOME.account,
          partition: partitionOf(HOME.region),
          arn: `arn:aws:sts::${HOME.account}:assumed-role/karpenter-reaper/sandbox`,
        })),
      partitionOf,
      globalRegionOf: (region) => (partitionOf(region) === 'aws' ? 'us-east-1' : 'us-gov-west-1'),
      enabledRegions: (account, signal) =>
        call({ to: 'aws', name: 'enabledRegions', args: [account] }, signal, () =>
          [...this.regions.keys()]
            .filter((key) => key.startsWith(`${account}/`))
            .map((key) => key.slice(account.length + 1)),
        ),
      in: (scope, signal) => portTo<CloudScope>(this.aws(scope), { to: 'aws', scope }, signal, intercept),
    };
    const logAt =
      (level: keyof Log) =>
      (fields: object, message: string): void => {
        this.logs.push({ level, message, fields: { ...fields } });
      };
    return {
      clock: this.clock,
      log: {
        debug: logAt('debug'),
        info: logAt('info'),
        warn: logAt('warn'),
        error: logAt('error'),
        audit: logAt('audit'),
      },
      random: () => 0.5,
      kube: (signal) => portTo<Kube>(this.cluster, { to: 'kube' }, signal, intercept),
      peers: this.peers.map((peer) => ({
        name: peer.uid,
        hostedClusters: (signal) => portTo<Kube>(peer, { to: 'peer' }, signal, intercept).hostedClusters(),
        records: (signal) => portTo<Kube>(peer, { to: 'peer' }, signal, intercept).records(),
      })),
      cloud: () => cloud,
      apiAnswers: (endpoint, signal) =>
        call({ to: 'guest', name: 'apiAnswers', args: [endpoint] }, signal, () => this.answering.has(endpoint)),
    };
  }
}
