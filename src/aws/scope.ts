import { EKSClient, ListClustersCommand } from '@aws-sdk/client-eks';
import { Failure, attempt } from '../model/failure.ts';
import type { DeletableKind, Kind } from '../model/names.ts';
import type { CloudScope, Protection, Receipt, Trail, TrailWindow } from '../model/ports.ts';
import type { Product } from '../model/price.ts';
import type { Confirmable, Holder, Remnant } from '../model/remains.ts';
import { isInstanceKind, type Resource, type Traffic } from '../model/resource.ts';
import type { Time } from '../model/values.ts';
import type { AwsApi } from './transport/api.ts';
import { ADAPTERS } from './kinds/index.ts';
import { instancesByID, terminatedInstances, liftProtection, terminate } from './kinds/instances.ts';
import { mustBeListed } from './kinds/kind.ts';
import { clustersInTagKeys } from './tagging.ts';
import { trafficOf } from './kinds/traffic.ts';

const loadRemains = (): Promise<typeof import('./remains/index.ts')> => import('./remains/index.ts');

export class AwsScope implements CloudScope {
  constructor(private readonly api: AwsApi) {}

  taggedClusters(): Promise<string[]> {
    return clustersInTagKeys(this.api);
  }

  eksClusters(): Promise<string[]> {
    const action = 'eks:ListClusters';
    return this.api.pages(
      action,
      'otherReads',
      (nextToken, options) =>
        this.api.client(EKSClient).send(new ListClustersCommand({ maxResults: 100, nextToken }), options),
      (page) => [mustBeListed(action, page.clusters), page.nextToken],
    );
  }

  find(kind: Kind, infraIDs: string[]): Promise<Resource[]> {
    return ADAPTERS[kind].find(this.api, infraIDs);
  }

  instances(ids: string[]): Promise<Resource[]> {
    return instancesByID(this.api, ids);
  }

  terminatedInstances(infraIDs: string[]): Promise<Resource[]> {
    return terminatedInstances(this.api, infraIDs);
  }

  async tagged(infraIDs: string[]): Promise<Remnant[]> {
    return (await loadRemains()).tagged(this.api, infraIDs);
  }

  async existing(type: Confirmable, infraIDs: string[], hints: Remnant[]): Promise<Remnant[]> {
    return (await loadRemains()).existing(this.api, type, infraIDs, hints);
  }

  async inVpcs(vpcs: string[]): Promise<Remnant[]> {
    return (await loadRemains()).inVpcs(this.api, vpcs);
  }

  async interfacesOf(balancers: string[]): Promise<Remnant[]> {
    return (await loadRemains()).interfacesOf(this.api, balancers);
  }

  async holdersOf(resource: Resource): Promise<Holder[]> {
    return (await loadRemains()).holdersOf(this.api, resource);
  }

  trafficOf(resource: Resource): Promise<Traffic> {
    return trafficOf(this.api, resource);
  }

  async karpenterPolls(window: TrailWindow): Promise<Trail> {
    return (await import('./cloudtrail.ts')).karpenterPolls(this.api, window);
  }

  async prices(products: Product[], now: Time): Promise<(number | null)[]> {
    return (await import('./prices.ts')).prices(this.api, products, now);
  }

  async awaitTurn(kind: DeletableKind, count: number): Promise<void> {
    if (kind === 'load-balancers' || kind === 'target-groups') return this.api.pace('balancerWrites', count);
    if (!isInstanceKind(kind)) return this.api.pace('otherWrites', count);
    await Promise.all([this.api.pace('terminateRequests'), this.api.pace('terminatedInstances', count)]);
  }

  terminate(ids: string[], force: boolean): Promise<Receipt> {
    return terminate(this.api, ids, force);
  }

  liftProtection(id: string, protection: Protection): Promise<Receipt> {
    return liftProtection(this.api, id, protection);
  }

  remove(leftover: Resource): Promise<Receipt> {
    const { remove } = ADAPTERS[leftover.kind];
    if (!remove) throw new Error(`${leftover.kind} are not swept`);
    return remove(this.api, leftover);
  }

  /** Asks EC2, with DryRun, whether we may delete this. Resolves to its objection, if it has one. */
  async rehearse(resource: Resource): Promise<Failure | undefined> {
    const { rehearse } = ADAPTERS[resource.kind];
    if (!rehearse) return new Failure('refused', 'this service has no dry run', { code: 'no-dry-run' });
    return this.objectionTo(() => rehearse(this.api, resource));
  }

  rehearseLifting(id: string): Promise<Failure | undefined> {
    return this.objectionTo(() => liftProtection(this.api, id, 'disableApiTermination', true));
  }

  /** Fails unless we may make the reads that `find` makes only when it has a hint. */
  async tryReading(kind: Kind): Promise<void> {
    await ADAPTERS[kind].tryReading?.(this.api);
  }

  async tryTrail(since: Time): Promise<Trail> {
    return (await import('./cloudtrail.ts')).tryTrail(this.api, since);
  }

  private async objectionTo(dryRun: () => Promise<Receipt>): Promise<Failure | undefined> {
    await this.api.pace('otherWrites');
    const answer = await attempt(dryRun());
    return answer instanceof Failure && answer.code !== 'DryRunOperation' ? answer : undefined;
  }
}
