/**
 * All objects of one kind, read again and again. Each reading is a list, unless the last list took longer than waiting
 * for a watched copy would. A copy counts only if
 *
 * 1. it came from a consistent list,
 * 2. its watch has not broken since, for etcd may have been restored meanwhile and may use each version again, and
 * 3. that watch has carried it up to etcd's present version.
 *
 * Otherwise the objects are listed again. A watch that does not deliver what such a list shows is broken.
 */
import { Failure, attempt } from '../../model/failure.ts';
import { MINUTE, SECOND } from '../../model/values.ts';
import { withDeadline } from '../../net/deadline.ts';
import { hasSameObjects, type Collection, type Listing } from './collection.ts';
import { CATCH_UP_WITHIN, WatchedCopy, notDelivering } from './copy.ts';

/** On a current etcd, the bookmark that shows a copy to be up to date comes after 1 to 2 seconds. */
const USUAL_WAIT = 1.5 * SECOND;
/** A wait that outlasted a list may have been chance, so it counts against the copy only for this long. */
const REMEMBER_SLOW_WAIT = 10 * MINUTE;
const LONGEST_LIST = 5 * MINUTE;
/** A copy that nobody keeps is given up when it has not been read for this long. */
const LONGEST_IDLE = MINUTE;

const UNUSED = new Failure('stopped', 'the copy is no longer read');
export const RESTORED = new Failure('unavailable', 'etcd seems to have been restored from a backup');

export interface Follower<T> {
  /** The version that the watch of a new copy is to start from. */
  resumeFrom(listing: Listing<T>): number;
  follow(copy: WatchedCopy<T>): void;
}

export class Mirror<T> {
  private copy: WatchedCopy<T> | undefined;
  private firstList: Promise<unknown> | undefined;
  private keeper: { signal: AbortSignal; follower?: Follower<T> } | undefined;
  private lastListTook = 0;
  private gaveUpWaitingAt = -Infinity;
  private cancelIdle = (): void => undefined;

  constructor(
    private readonly collection: Collection<T>,
    private readonly nameOf: (item: T) => string,
  ) {}

  /** The same objects as a consistent list, in the order of their names. Readings share them: change none. */
  async read(signal: AbortSignal): Promise<T[]> {
    const { firstList } = this;
    // At the start of `serve`, the watch and the first pass would each list the fleet.
    if (firstList) await attempt(withDeadline('the first list', LONGEST_LIST, signal, () => firstList));
    const { entries } = await this.current(signal);
    this.giveUpWhenIdle();
    return Array.from(entries.values(), ({ item }) => item).sort((a, b) => (this.nameOf(a) < this.nameOf(b) ? -1 : 1));
  }

  /** Lets the watch go on between readings, until `signal` aborts. */
  keep(signal: AbortSignal, follower?: Follower<T>): void {
    this.keeper = { signal, follower };
    this.copy?.end(UNUSED);
    signal.addEventListener('abort', () => this.copy?.end(UNUSED), { once: true });
  }

  /** The copy whose watch has not broken, if there is one. */
  get watched(): WatchedCopy<T> | undefined {
    return this.copy?.failure ? undefined : this.copy;
  }

  /** This machine's time, which does not jump when the API server's is learnt. */
  private get now(): number {
    const { clock } = this.collection.api.network;
    return clock.now() + clock.skew();
  }

  private get isListingQuicker(): boolean {
    const areWaitsSlow = this.now - this.gaveUpWaitingAt < REMEMBER_SLOW_WAIT;
    return this.lastListTook <= (areWaitsSlow ? CATCH_UP_WITHIN : USUAL_WAIT);
  }

  private async current(signal: AbortSignal): Promise<Listing<T>> {
    const copy = this.watched;
    if (copy && !this.isListingQuicker && (await this.catchesUp(copy, signal))) return copy.listing;
    const listing = this.list(signal);
    if (!this.copy) this.firstList ??= listing.catch(() => undefined).finally(() => (this.firstList = undefined));
    return listing;
  }

  /** Whether the copy reaches etcd's present version sooner than a list would be done. */
  private async catchesUp(copy: WatchedCopy<T>, signal: AbortSignal): Promise<boolean> {
    const before = copy.listing.version;
    const now = await this.collection.presentVersion(signal);
    if (now < before) copy.end(RESTORED);
    const within = Math.min(this.lastListTook, CATCH_UP_WITHIN);
    const isCurrent = await copy.reaches(({ version }) => version >= now, signal, within);
    if (!isCurrent && !copy.failure) this.gaveUpWaitingAt = this.now;
    return isCurrent;
  }

  private async list(signal: AbortSignal): Promise<Listing<T>> {
    const startedAt = this.now;
    const before = this.watched?.listing.version ?? 0;
    const listing = await this.collection.list(signal);
    this.lastListTook = this.now - startedAt;
    if (listing.version < before) this.copy?.end(RESTORED);
    if (this.isListingQuicker && !this.keeper?.follower) {
      this.copy?.end(UNUSED);
      return listing;
    }

    const copy = this.watched;
    if (!copy) this.watchFrom(listing);
    else {
      // Whoever acts on this list relies on the follower having heard of all that led up to it.
      const hasDelivered = (seen: Listing<T>): boolean =>
        seen.version >= listing.version || hasSameObjects(seen, listing);
      if (!(await copy.reaches(hasDelivered, signal))) copy.end(notDelivering('the watch has not delivered a change'));
    }
    return listing;
  }

  private watchFrom(listing: Listing<T>): void {
    const { follower, signal } = this.keeper ?? {};
    if (signal?.aborted) return;
    const own = { ...listing, entries: new Map(listing.entries) };
    this.copy = new WatchedCopy(this.collection, own, follower?.resumeFrom(own) ?? own.version);
    follower?.follow(this.copy);
  }

  private giveUpWhenIdle(): void {
    const { watched, keeper, collection } = this;
    this.cancelIdle();
    if (!watched || keeper) return;
    this.cancelIdle = collection.api.network.clock.after(LONGEST_IDLE, () => watched.end(UNUSED));
    if (watched.listenerCount('broke') === 0) watched.once('broke', () => this.cancelIdle());
  }
}
