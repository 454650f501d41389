/** The numbers that every view of a report shows, and the order of its clusters. */
import { sum } from '../model/collections.ts';
import { INSTANCE_KINDS, type Verdict } from '../model/names.ts';
import type { Counts } from '../model/record.ts';
import type { ClusterReport, ResourceReport } from '../model/report.ts';
import { isInstanceKind } from '../model/resource.ts';
import type { Time } from '../model/values.ts';
import { plural } from '../model/words.ts';
import { VERDICT_ORDER, deletedOf, isWorthShowing } from './sentences.ts';

/** In US dollars an hour. `perHour` is null when nothing has a price, and is too low if any resource is `unpriced`, wholly or in part. */
export interface Cost {
  perHour: number | null;
  unpriced: number;
}

/** A cluster, an adoption's preview, or the clusters that the stored results had no room for. */
type Priced = Pick<ClusterReport, 'leaked' | 'costPerHour' | 'unpriced'>;

export const instancesIn = (counts: Counts): number => sum(INSTANCE_KINDS.map((kind) => counts[kind] ?? 0));

export const resourcesLeft = ({ resources }: ClusterReport): ResourceReport[] =>
  resources.filter(({ action }) => action !== 'deleted');

export const lacksFullPrice = ({
  costPerHour,
  partlyPriced,
}: Pick<ResourceReport, 'costPerHour' | 'partlyPriced'>): boolean => costPerHour === null || partlyPriced === true;

export function sumOfPrices(things: { costPerHour?: number | null }[]): number | null {
  const prices = things.flatMap(({ costPerHour }) => costPerHour ?? []);
  return prices.length > 0 ? sum(prices) : null;
}

/** Clusters in which nothing bills must not turn a total that is not known into 0. */
const costFrom = (perHour: number | null, unpriced: number): Cost => ({
  perHour: perHour === 0 && unpriced > 0 ? null : perHour,
  unpriced,
});

/** Results that an older release stored have no prices, and do not say so. */
const unpricedIn = ({ costPerHour, unpriced, leaked }: Priced): number =>
  unpriced ?? (typeof costPerHour === 'number' ? 0 : instancesIn(leaked));

/** What the pass left. */
export const costOf = (clusters: Priced[]): Cost => costFrom(sumOfPrices(clusters), sum(clusters.map(unpricedIn)));

/** A price that rounds to nothing must not look free. */
export const amount = (dollars: number): string => (dollars > 0 && dollars < 0.005 ? '<0.01' : dollars.toFixed(2));

export const inDollars = (dollars: number): string => amount(dollars).replace(/^<?/, '$&$$');

/** For a column: `?` if it is not known, `+` after it if a part is not, and `-` if nothing bills. */
export function costCell({ perHour, unpriced }: Cost): string {
  if (perHour === null) return unpriced > 0 ? '?' : '-';
  return amount(perHour) + (unpriced > 0 ? '+' : '');
}

/** "$1.15 an hour at list prices, but 2 resources are not fully priced", or nothing if nothing bills. */
export function rateInWords({ perHour, unpriced }: Cost): string | undefined {
  const some = plural(unpriced, 'resource');
  if (perHour === null) return unpriced > 0 ? `not known (${some} with no price)` : undefined;
  const caveat = unpriced > 0 ? `, but ${some} ${unpriced === 1 ? 'is' : 'are'} not fully priced` : '';
  return `${inDollars(perHour)} an hour at list prices${caveat}`;
}

export function costInWords(cost: Cost): string | undefined {
  const rate = rateInWords(cost);
  return rate && `Cost: ${rate}.`;
}

/** All but `terminated` are of what the pass left. Null stands for what was not counted, which must never look like 0. */
export interface Figures {
  terminated: number;
  instances: number | null;
  vcpus: number | null;
  oldest: Time | null;
  cost: Cost;
}

/** Machines count as instances where that kind is turned on. */
export function figuresOf(cluster: ClusterReport): Figures {
  const listed = resourcesLeft(cluster).filter(({ kind }) => isInstanceKind(kind));
  const instances = instancesIn(cluster.leaked);
  const isCounted = instances > 0 || !['unknown', 'foreign', 'live'].includes(cluster.verdict);
  return {
    terminated: instancesIn(deletedOf(cluster)),
    instances: isCounted ? instances : null,
    vcpus: isCounted ? knownVCPUs(cluster) : null,
    oldest: listed.flatMap(({ createdAt }) => createdAt ?? []).sort()[0] ?? null,
    cost: costOf([cluster]),
  };
}

/** A sum of counts: `?` if none is known, and `+` after it if some are not. */
export function totalCell(counts: (number | null)[]): string {
  const total = sum(counts.map((count) => count ?? 0));
  if (!counts.includes(null)) return String(total);
  return total > 0 ? `${total}+` : '?';
}

/** No instance has 0 vCPUs: that is how a report stores a number that is not known. */
export const knownVCPUs = ({ leaked, vcpus }: Pick<ClusterReport, 'leaked' | 'vcpus'>): number | null =>
  vcpus === 0 && instancesIn(leaked) > 0 ? null : vcpus;

/** Someone else's or a live cluster is not looked at. For any other, a missing count is one that could not be read. */
export const countCell = (count: number | null, { verdict }: ClusterReport): string =>
  String(count ?? (verdict === 'foreign' || verdict === 'live' ? '-' : '?'));

export type Row = ClusterReport & { figures: Figures };

/** By verdict, then the dearest first. Those with no price follow, the largest first. */
export function inOrder(clusters: ClusterReport[]): Row[] {
  const ranksOf = ({ verdict, figures: { cost, vcpus, instances, terminated } }: Row): number[] => [
    -VERDICT_ORDER.indexOf(verdict),
    cost.perHour ?? -1,
    vcpus ?? -1,
    instances ?? -1,
    terminated,
  ];
  return clusters
    .map((cluster) => ({ ...cluster, figures: figuresOf(cluster) }))
    .sort((a, b) => {
      const theirs = ranksOf(b);
      const difference = ranksOf(a)
        .map((rank, index) => (theirs[index] ?? 0) - rank)
        .find(Boolean);
      return difference ?? (a.infraID < b.infraID ? -1 : Number(a.infraID > b.infraID));
    });
}

/** The clusters that a person is shown: those with the verdicts asked for, or else those that need attention. */
export const rowsOf = (clusters: ClusterReport[], verdicts: Verdict[] | undefined): Row[] =>
  inOrder(clusters.filter((cluster) => (verdicts ? verdicts.includes(cluster.verdict) : isWorthShowing(cluster))));
