import pMap from 'p-map';
import { groupBy } from '../../model/collections.ts';
import { Failure } from '../../model/failure.ts';
import { chargesOf, type Charge, type KeptPrices, type Price, type Product } from '../../model/price.ts';
import { chargesOfRemnant, type Remnant } from '../../model/remains.ts';
import type { Results } from '../../model/report.ts';
import type { Scope } from '../../model/scope.ts';
import { SECOND, formatDuration, toTheSecond, toTime } from '../../model/values.ts';
import type { ClusterPlan } from '../../plan/cluster-plan.ts';
import {
  keptFailure,
  keptPrice,
  priceKey,
  priceOf,
  sourceOf,
  recentFailure,
  stillGood,
  type PriceSource,
} from '../../cost/prices.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';

/** How long one answer may take, and all of them. What is missing then goes unpriced in this pass. */
const LONGEST_ANSWER = 5 * SECOND;
const LONGEST_LOOK_UP = 15 * SECOND;
const CALLS_AT_ONCE = { concurrency: 3 };

const NO_ANSWER = new Failure('timeout', `AWS gave none within ${formatDuration(LONGEST_ANSWER)}`, {
  cure: 'Check the network path to AWS and any proxy.',
});
const OUT_OF_TIME = new Failure('stopped', `looking them up took over ${formatDuration(LONGEST_LOOK_UP)}`, {
  cure: 'The next pass asks for the rest.',
});

interface Item {
  scope: Scope;
  /** The resource that this product is one of the charges of. */
  id: string;
  charges: Charge[];
  product: Product;
  key: string;
}

function itemsOf(scope: Scope, id: string, charges: Charge[]): Item[] {
  const products = charges.flatMap(({ product }) => product ?? []);
  return products.map((product) => ({ scope, id, charges, product, key: priceKey(scope, product) }));
}

/** What leaked resources cost. It is looked up beside the deletions, and nothing that goes wrong is more than a warning. */
export class Prices {
  /** By resource ID. One that is absent has no known price. */
  readonly byID = new Map<string, Price>();

  private readonly kept: KeptPrices;
  private readonly warnedOf = new Set<string>();
  private work: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly pass: Pass,
    lastResults: Results | undefined,
  ) {
    this.kept = stillGood(lastResults?.prices, pass.clock.now());
  }

  /** Starts to price the plans' resources. */
  ask(plans: ClusterPlan[]): void {
    this.askAbout(
      plans.flatMap(({ scope, actions }) =>
        actions.flatMap(({ resource }) => itemsOf(scope, resource.id, chargesOf(resource))),
      ),
    );
  }

  askAboutRemnants(scope: Scope, remnants: Remnant[]): void {
    this.askAbout(remnants.flatMap((one) => itemsOf(scope, one.id, chargesOfRemnant(one))));
  }

  private askAbout(items: Item[]): void {
    const { settings, clock } = this.pass;
    if (!settings.prices) return;
    this.fillIn(items);
    const unknown = this.unknownAmong(items);
    if (unknown.length === 0) return;

    const late = new AbortController();
    const cancel = clock.after(LONGEST_LOOK_UP, () => late.abort(OUT_OF_TIME));
    const signal = AbortSignal.any([this.pass.stop, late.signal]);
    // List prices are the same for every account, so a region's accounts take turns, and most find nothing left to ask.
    const queues = groupBy(unknown, ({ scope, product }) =>
      [scope.region, sourceOf(product) === 'Spot' ? scope.account : ''].join(),
    );
    const serve = async (queue: Item[]): Promise<void> => {
      for (const some of groupBy(queue, ({ scope }) => scope.account).values()) await this.lookUp(some, signal);
      this.fillIn(queue);
    };
    this.work = this.work.then(() => pMap(queues.values(), serve, SIDE_BY_SIDE)).finally(cancel);
  }

  /** Called after the last deletion, before the report is made. It waits only for prices that no pass has kept. */
  async settle(): Promise<void> {
    await this.work;
  }

  /** What the stored results keep for the next pass. */
  toStore(): Partial<Results> {
    const prices = stillGood(this.kept, this.pass.clock.now());
    return { prices: Object.keys({ ...prices.known, ...prices.failed }).length > 0 ? prices : undefined };
  }

  private unknownAmong(items: Item[]): Item[] {
    return items.filter(({ key }) => !(key in this.kept.known));
  }

  private fillIn(items: Item[]): void {
    for (const { id, charges, scope } of items) {
      const price = priceOf(charges, scope, this.kept);
      if (price) this.byID.set(id, price);
    }
  }

  /** The items are of one account, region and source. */
  private async lookUp(items: [Item, ...Item[]], signal: AbortSignal): Promise<void> {
    const { scope, product } = items[0];
    const source = sourceOf(product);
    const products = [...new Map(this.unknownAmong(items).map((item) => [item.key, item.product])).values()];
    if (products.length === 0) return;

    const recent = recentFailure(this.kept, scope, source);
    if (recent) {
      const message = `AWS did not give them (${recent.code}), and is asked again after ${toTheSecond(recent.until)}`;
      return this.warn(
        scope,
        source,
        new Failure('refused', message, { code: recent.code, cure: 'Run `karpenter-reaper doctor` to see why.' }),
      );
    }
    try {
      const calls = source === 'Spot' ? [products] : products.map((one) => [one]);
      // The first goes alone, so that a refusal costs one call.
      await this.fetch(scope, calls[0] ?? [], signal);
      await pMap(calls.slice(1), (some) => this.fetch(scope, some, signal), CALLS_AT_ONCE);
    } catch (error) {
      if (this.pass.stop.aborted) return;
      if (!(error instanceof Failure)) return this.pass.warn('aws', error, scope);
      if (error.kind !== 'stopped')
        Object.assign(this.kept.failed, keptFailure(scope, source, error, this.pass.clock.now()));
      this.warn(scope, source, error);
    }
  }

  private async fetch(scope: Scope, products: Product[], signal: AbortSignal): Promise<void> {
    const { clock, cloud } = this.pass;
    const slow = new AbortController();
    const cancel = clock.after(LONGEST_ANSWER, () => slow.abort(NO_ANSWER));
    const prices = await cloud
      .in(scope, AbortSignal.any([signal, slow.signal]))
      .prices(products, toTime(clock.now()))
      .finally(cancel);
    for (const [index, product] of products.entries())
      this.kept.known[priceKey(scope, product)] = keptPrice(prices[index] ?? null, clock.now());
  }

  /** Once for each cause: a policy that lacks the right lacks it in every account. */
  private warn(scope: Scope, source: PriceSource, { kind, code, message, cure }: Failure): void {
    if (this.warnedOf.has(`${source}/${code}`)) return;
    this.warnedOf.add(`${source}/${code}`);
    const details = { code, cure: [cure, 'Nothing else is affected; --no-prices stops asking.'].join(' ').trim() };
    this.pass.warn('aws', new Failure(kind, `${source} prices are left out: ${message}`, details), scope);
  }
}
