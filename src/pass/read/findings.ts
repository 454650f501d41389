/** Asks AWS for all that some clusters of one account and region have left. They share the calls, but for one search each. */
import pMap from 'p-map';
import type { Findings, Listed } from '../../explain/remains.ts';
import { unique } from '../../model/collections.ts';
import { Failure, attempt, type Problem } from '../../model/failure.ts';
import type { CloudScope } from '../../model/ports.ts';
import {
  CONFIRMABLE,
  isConfirmable,
  isOfCluster,
  remnantOf,
  type Confirmable,
  type Remnant,
} from '../../model/remains.ts';
import { clusterTag, hasTargets } from '../../model/resource.ts';
import type { Scope } from '../../model/scope.ts';
import type { Pass } from '../context.ts';

const byID = (remnants: Remnant[]): Remnant[] => [...new Map(remnants.map((one) => [one.id, one])).values()];

/** The ARN of a global thing names no region. */
const isGlobal = ({ id }: Remnant): boolean => id.split(':')[3] === '';

const deletedBalancersOf = ({ plan }: Listed): string[] =>
  (plan?.record?.status.deletions ?? []).flatMap(({ kind, ids }) => (kind === 'load-balancers' ? ids : []));

const vpcsOwnedBy = ({ infraID }: Listed, existing: Remnant[]): string[] =>
  existing.filter(({ type, tags }) => type === 'vpc' && tags[clusterTag(infraID)] === 'owned').map(({ id }) => id);

export class RemainsReader {
  private readonly cloud: CloudScope;
  private readonly errors: Problem[] = [];
  private isInconclusive = false;

  constructor(
    private readonly pass: Pass,
    private readonly scope: Scope,
    private readonly signal: AbortSignal,
  ) {
    this.cloud = pass.cloud.in(scope, signal);
  }

  /** One for each cluster. A quick look asks EC2 only about the types that it has hints of. */
  async findings(clusters: Listed[], isQuick: boolean): Promise<Findings[]> {
    const { cloud } = this;
    const infraIDs = clusters.map(({ infraID }) => infraID);
    // The Tagging API may not list yet what the pass has just seen.
    const seen = clusters.flatMap(({ plan }) => plan?.actions.map(({ resource }) => remnantOf(resource)) ?? []);
    const [tagged = [], global] = await Promise.all([this.read(cloud.tagged(infraIDs)), this.globalThings(infraIDs)]);
    const hints = byID([...tagged, ...global, ...seen]);
    const hintsOf = (type: Confirmable): Remnant[] => hints.filter((one) => one.type === type);
    const confirm = async (type: Confirmable): Promise<[Confirmable, Remnant[] | undefined]> => [
      type,
      isQuick && hintsOf(type).length === 0 ? [] : await this.read(cloud.existing(type, infraIDs, hintsOf(type))),
    ];
    const answers = new Map(await Promise.all(CONFIRMABLE.map(confirm)));
    const existing = byID([...answers.values()].flatMap((found) => found ?? []));
    const unconfirmed = hints.filter(({ type }) => !isConfirmable(type) || !answers.get(type));

    // A balancer's interfaces outlast it. But a classic balancer's name, and so its ARN, may be another's by now.
    const balancersOf = (cluster: Listed): string[] =>
      [
        ...hintsOf('load-balancer').flatMap((one) => (isOfCluster(one, cluster.infraID) ? one.id : [])),
        ...deletedBalancersOf(cluster),
      ].filter(
        (arn) =>
          answers.get('load-balancer')?.every((one) => one.id !== arn || isOfCluster(one, cluster.infraID)) ?? true,
      );
    const balancers = unique(clusters.flatMap(balancersOf));
    const vpcs = unique(clusters.flatMap((cluster) => vpcsOwnedBy(cluster, existing)));
    const theirs = existing.filter((one) => infraIDs.some((infraID) => isOfCluster(one, infraID)));
    const [interfaces = [], inVpcs = [], withTraffic] = await Promise.all([
      balancers.length > 0 ? this.read(cloud.interfacesOf(balancers)) : [],
      vpcs.length > 0 ? this.read(cloud.inVpcs(vpcs)) : [],
      pMap(theirs, (one) => this.withTraffic(one), { concurrency: 5 }),
    ]);

    const errors = [...new Map(this.errors.map((error) => [error.message, error])).values()];
    return clusters.map((cluster) => {
      const isItsOwn = (one: Remnant): boolean => isOfCluster(one, cluster.infraID);
      const [ownBalancers, ownVpcs] = [balancersOf(cluster), vpcsOwnedBy(cluster, existing)];
      const confirmed = byID([
        ...inVpcs.filter(({ vpc = '', isVpcDefault }) => ownVpcs.includes(vpc) && !isVpcDefault),
        ...withTraffic.filter(isItsOwn),
        ...interfaces.filter(({ attachedTo = '' }) => ownBalancers.includes(attachedTo)),
      ]);
      return {
        confirmed,
        unconfirmed: unconfirmed.filter((one) => isItsOwn(one) && !confirmed.some(({ id }) => id === one.id)),
        errors: errors.sort((a, b) => a.message.localeCompare(b.message)),
        isInconclusive: this.isInconclusive,
        isNamed: confirmed.length > 0 || hints.some(isItsOwn),
      };
    });
  }

  /** Undefined if it failed. A denial also fails the command, since no later look will do better. */
  private async read<T>(work: Promise<T>): Promise<T | undefined> {
    const found = await attempt(work);
    if (!(found instanceof Failure)) return found;
    const problem = this.pass.problemOf('aws', found, this.scope);
    if (found.kind === 'denied') this.pass.note('error', problem);
    this.errors.push(problem);
    this.isInconclusive = true;
    return undefined;
  }

  /** Such as Route 53's zones. None is ever in the way, so a failure here only makes the list incomplete. */
  private async globalThings(infraIDs: string[]): Promise<Remnant[]> {
    const { pass } = this;
    const scope = { account: this.scope.account, region: pass.cloud.globalRegionOf(this.scope.region) };
    if (scope.region === this.scope.region) return [];
    const found = await attempt(pass.cloud.in(scope, this.signal).tagged(infraIDs));
    if (!(found instanceof Failure)) return found.filter(isGlobal);
    const problem = pass.problemOf('aws', found, scope);
    this.errors.push({ ...problem, message: `global things are listed in ${scope.region}, where ${problem.message}` });
    return [];
  }

  private async withTraffic(remnant: Remnant): Promise<Remnant> {
    const { resource } = remnant;
    if (!resource || !hasTargets(resource)) return remnant;
    return { ...remnant, resource: { ...resource, traffic: await this.read(this.cloud.trafficOf(resource)) } };
  }
}
