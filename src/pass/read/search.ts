/** Finds the resources of every cluster that is not live. The cost follows the leaks, not the fleet. */
import pMap from 'p-map';
import { groupBy } from '../../model/collections.ts';
import type { Problem } from '../../model/failure.ts';
import type { ScopeReport } from '../../model/report.ts';
import { isKarpenterKind } from '../../model/resource.ts';
import { isNamed, scopeKey, UNNAMED } from '../../model/scope.ts';
import { failuresIn, resourcesIn, type Observation } from '../../model/observation.ts';
import { needsNoPlace, urgencyOf } from '../../plan/search.ts';
import { isLiveIn, type Snapshot } from '../../model/snapshot.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';
import { Observer, type Suspect } from './observe.ts';
import { asSilentRegion, placesToSearch, type Destination, type Wanted } from './places.ts';

export interface Search {
  /** The clusters that are being deleted here, and the proven leaks. */
  urgent: Observation[];
  /** The search for everything else, which goes on meanwhile. */
  rest: Promise<{ observations: Observation[]; scopes: ScopeReport[] }>;
}

/** Half the time at most, so that accounts that hang leave the others time to be reaped. */
export const searchDeadline = (pass: Pass): AbortSignal => pass.halfTimeout('searching AWS');

/** The search of one account and region. */
class PlaceSearch {
  readonly recorded: Map<ReturnType<typeof urgencyOf>, string[]>;
  private readonly observer: Observer;
  private readonly problems: Problem[] = [];

  constructor(
    private readonly pass: Pass,
    private readonly snapshot: Snapshot,
    private readonly place: Destination,
    private readonly signal: AbortSignal,
  ) {
    this.recorded = groupBy(place.recorded, (infraID) => urgencyOf({ infraID, scope: place.scope }, snapshot));
    this.observer = new Observer(pass, snapshot, place.scope, signal);
  }

  /** Whether the last pass left a leak here, so that the place goes first. */
  get hasLeaks(): boolean {
    return this.recorded.get('urgent')?.some((infraID) => this.snapshot.records.get(infraID)?.status.leaked) ?? false;
  }

  closely(urgency: 'urgent' | 'usual'): Promise<Observation[]> {
    return this.observe((this.recorded.get(urgency) ?? []).map((infraID) => ({ infraID, depth: 'everything' })));
  }

  /** The clusters that nobody recorded, and those that have long been clean. */
  async byHints({ names, whereKnown }: Wanted): Promise<Observation[]> {
    const { scope, recorded, blocked } = this.place;
    const hints = blocked ? [] : (names ?? (await this.hints()));
    const hinted = hints && new Set(hints);
    const strangers = [...(hinted ?? [])].filter(
      (infraID) => !recorded.has(infraID) && !isLiveIn(this.snapshot.fleet, { infraID, scope }),
    );
    const observations = await this.observe([
      ...strangers.map((infraID): Suspect => ({ infraID, depth: whereKnown ? 'everything' : 'karpenter' })),
      ...(this.recorded.get('settled') ?? []).map((infraID): Suspect => ({
        infraID,
        depth: hinted && !hinted.has(infraID) ? 'instances' : 'everything',
      })),
    ]);
    // A name that only a tag gave us is worth a line in the report if it may have something of Karpenter's.
    return observations.filter(
      (one) =>
        recorded.has(one.infraID) ||
        (resourcesIn(one)?.some(({ kind }) => whereKnown ?? isKarpenterKind(kind)) ?? true),
    );
  }

  live(): Observation[] {
    return [...this.place.live].map((infraID) => ({ infraID, scope: this.place.scope, kinds: {} }));
  }

  /** Call it last. A region that cannot exist is left out, and so is one that no cluster names and a policy denies. */
  conclude(): ScopeReport[] {
    const { pass } = this;
    const { scope, blocked, live, recorded, asked, isGuess } = this.place;
    const hidden = [...recorded].filter((infraID) => !this.needsNoPlace(infraID));
    if (blocked?.code === 'bad-region') {
      if (live.size + recorded.size > 0) pass.warn('aws', blocked, { infraID: [...live, ...recorded][0] });
      return [];
    }
    if (blocked && (blocked.code === 'no-role' || !isNamed(scope))) {
      if (hidden.length > 0 || asked) pass.fail('aws', blocked, scope);
      else if (live.size > 0) pass.warn('aws', blocked, scope);
    }
    if (
      (isGuess && this.problems.length > 0 && this.problems.every(({ barred }) => barred)) ||
      (!isNamed(scope) && live.size === 0)
    )
      return [];
    const readable = !blocked && !pass.stop.aborted && this.problems.every(({ infraID }) => infraID !== undefined);
    return [{ ...scope, readable, liveClusters: live.size }];
  }

  private needsNoPlace(infraID: string): boolean {
    return needsNoPlace({ infraID, scope: this.place.scope }, this.snapshot.records);
  }

  /** Undefined if they could not be read, which has then been reported. */
  private async hints(): Promise<string[] | undefined> {
    const { pass, place } = this;
    const hints = await pass.cloud
      .in(place.scope, this.signal)
      .taggedClusters()
      .catch((error: unknown) => error);
    if (Array.isArray(hints)) return hints as string[];
    const silent = pass.stop.aborted ? undefined : asSilentRegion(place, hints);
    this.report(pass.problemOf('aws', silent ?? hints, place.scope), { isSilent: silent !== undefined });
    return undefined;
  }

  private async observe(suspects: Suspect[]): Promise<Observation[]> {
    const { scope, blocked } = this.place;
    if (blocked) {
      const why =
        blocked.code === 'bad-region'
          ? 'its region cannot exist'
          : blocked.code === 'unnamed-region'
            ? 'it names no region'
            : `its account could not be reached (${blocked.code})`;
      return suspects.map(({ infraID }) => ({
        infraID,
        scope,
        kinds: {},
        unreachable: this.needsNoPlace(infraID) ? undefined : why,
      }));
    }
    const observations = await this.observer.observe(suspects);
    for (const problem of new Set(observations.flatMap(failuresIn))) this.report(problem);
    // Nothing can run where the organisation bars EC2 itself.
    return observations.filter(({ kinds }) => !(this.place.isGuess && kinds.instances?.failure?.barred));
  }

  private report(problem: Problem, { isSilent = false } = {}): void {
    const isWarning = isSilent || (problem.barred && this.place.isGuess);
    this.problems.push(problem);
    this.pass.note(isWarning ? 'warn' : 'error', problem);
  }
}

export async function search(pass: Pass, snapshot: Snapshot, wanted: Wanted): Promise<Search> {
  const signal = searchDeadline(pass);
  const places = await placesToSearch(pass, snapshot, signal, wanted);
  const searches = places.map((place) => new PlaceSearch(pass, snapshot, place, signal));
  const first = searches
    .filter(({ recorded }) => recorded.has('urgent'))
    .sort((a, b) => Number(b.hasLeaks) - Number(a.hasLeaks));
  pass.progress(`searching AWS in ${places.length} accounts and regions`);
  const urgent = await pMap(first, (one) => one.closely('urgent'), SIDE_BY_SIDE);

  async function searchRest(): Promise<Awaited<Search['rest']>> {
    const visit = async (one: PlaceSearch): Promise<Observation[]> =>
      [one.live(), ...(await Promise.all([one.closely('usual'), one.byHints(wanted)]))].flat();
    const all = (await pMap(searches, visit, SIDE_BY_SIDE)).flat();
    // A disowned name with no place of its own needs no line beside those for the places where it turned up.
    const placed = new Set(all.filter(({ scope }) => isNamed(scope)).map(({ infraID }) => infraID));
    return {
      observations: all.filter(({ infraID, scope }) => scope.region !== UNNAMED || !placed.has(infraID)),
      scopes: searches.flatMap((one) => one.conclude()).sort((a, b) => scopeKey(a).localeCompare(scopeKey(b))),
    };
  }
  const rest = searchRest();
  // A pass that fails before it asks for the rest must not leave a rejection unhandled.
  rest.catch(() => undefined);
  return { urgent: urgent.flat(), rest };
}
