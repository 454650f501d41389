/** What a resource costs, and for how long passes remember prices. */
import { isObject, sum } from '../model/collections.ts';
import type { Failure } from '../model/failure.ts';
import type { Charge, KeptPrices, Price, Product } from '../model/price.ts';
import type { Scope } from '../model/scope.ts';
import { DAY, HOUR, toTime, type Time } from '../model/values.ts';

/** About 100 bytes each, in results that must stay under 1 MiB. */
const MOST_KEPT = { known: 700, failed: 400 };

/** Spot prices come from EC2 and all others from the Pricing API, and either may be refused alone. */
export type PriceSource = 'Spot' | 'list';

export const sourceOf = ({ sort }: Product): PriceSource => (sort === 'spot' ? 'Spot' : 'list');

export function priceKey(scope: Scope, { sort, type, zone }: Product): string {
  // A zone's name means another zone in another account, so a Spot price is for one account only.
  if (sort === 'spot') return `${scope.account}/${zone}/spot/${type}`;
  // Under `on-demand`, results from before 0.2.0 hold metal's dedicated price.
  return `${scope.region}/${sort === 'on-demand' ? 'shared' : sort}/${type}`;
}

/** Undefined without any price, also for a stopped instance: a cost of 0 must never stand for one that is not known. */
export function priceOf(charges: Charge[], scope: Scope, { known }: KeptPrices): Price | undefined {
  const amounts = charges.flatMap(({ product, quantity }) => {
    const dollars = product && known[priceKey(scope, product)]?.dollars;
    return dollars ? dollars * quantity : [];
  });
  if (amounts.length === 0) return undefined;
  return { dollars: Number(sum(amounts).toFixed(6)), isPartial: amounts.length < charges.length };
}

export const keptPrice = (dollars: number | null, now: number): KeptPrices['known'][string] => ({
  until: toTime(now + DAY),
  dollars,
});

const failureKey = (account: string, region: string, source: PriceSource): string => `${account}/${region}/${source}`;

/** A refusal is one account's, and stands for a day. An outage is the whole region's, and stands for an hour. */
export function keptFailure(
  scope: Scope,
  source: PriceSource,
  { kind, code }: Failure,
  now: number,
): KeptPrices['failed'] {
  const isOutage = kind === 'unavailable' || kind === 'timeout';
  const isRefusal = kind === 'denied' || kind === 'barred' || kind === 'refused';
  const key = failureKey(isOutage ? '*' : scope.account, scope.region, source);
  return { [key]: { until: toTime(now + (isRefusal ? DAY : HOUR)), code: code.slice(0, 50) } };
}

export const recentFailure = (
  { failed }: KeptPrices,
  { account, region }: Scope,
  source: PriceSource,
): KeptPrices['failed'][string] | undefined =>
  failed[failureKey(account, region, source)] ?? failed[failureKey('*', region, source)];

/** What has not expired, and only the newest if there is too much. A damaged entry is dropped, and asked for again. */
export function stillGood(kept: Partial<KeptPrices> | undefined, now: number): KeptPrices {
  function fresh<T extends { until: Time }>(
    entries: Record<string, T> | undefined,
    most: number,
    isWhole: (entry: T) => boolean,
  ): Record<string, T> {
    const left = (entry: T): number => Date.parse(entry.until) - now;
    const good = Object.entries(entries ?? {}).filter(
      ([, entry]) => isObject(entry) && left(entry) > 0 && left(entry) <= DAY + HOUR && isWhole(entry),
    );
    return Object.fromEntries(good.sort(([, a], [, b]) => left(b) - left(a)).slice(0, most));
  }
  return {
    known: fresh(
      kept?.known,
      MOST_KEPT.known,
      ({ dollars }) => dollars === null || (typeof dollars === 'number' && dollars > 0),
    ),
    failed: fresh(kept?.failed, MOST_KEPT.failed, ({ code }) => typeof code === 'string'),
  };
}
