/** The objects of one consistent list, and the unbroken watch that has kept them up to date ever since. */
import { EventEmitter } from 'node:events';
import { Failure, messageOf } from '../../model/failure.ts';
import type { Clock } from '../../model/ports.ts';
import { SECOND, formatDuration } from '../../model/values.ts';
import { Expired, apply, type Change, type Collection, type Listing } from './collection.ts';

/** The watch is renewed this often, so that even one on a quiet kind has something to deliver: a bookmark, or its end. */
const LONG_WATCH = 15 * SECOND;
/** The server sends one bookmark 2 seconds before a watch ends, and none to a watch of 2 seconds or less. */
const SHORT_WATCH = 3 * SECOND;
/** Far less than a restore of etcd takes, so that none fits between two deliveries. */
const LONGEST_SILENCE = 25 * SECOND;
/** An older etcd tells its version after 5 to 10 quiet seconds, and the bookmark that passes it on takes up to 2 more. */
export const CATCH_UP_WITHIN = 12 * SECOND;
const TIMER_SLACK = SECOND / 4;

const CHECK_PROXIES = { cure: 'If this keeps happening, check that no proxy holds up or cuts watches.' };

export const notDelivering = (why: string): Failure => new Failure('unavailable', why, CHECK_PROXIES);

interface Events<T> {
  /** With no change, the server has ended a watch on time, so all that it sent has arrived. */
  delivered: [change?: Change<T>];
  broke: [why: Failure];
}

export class WatchedCopy<T> extends EventEmitter<Events<T>> {
  /** Once this is set, the copy never counts again. */
  failure: Failure | undefined;
  /** The server no longer had all the changes that were asked for from before the list. */
  hasSkipped = false;
  private readonly clock: Clock;
  private request = new AbortController();
  private waiting = 0;
  private hasDelivered = false;
  private cancelSilence = (): void => undefined;

  /** A watch `from` before the listing's version delivers the changes in between too, as far as the server has them. */
  constructor(
    private readonly collection: Collection<T>,
    readonly listing: Listing<T>,
    from: number,
  ) {
    super();
    this.setMaxListeners(0);
    this.clock = collection.api.network.clock;
    this.expectDelivery();
    this.watch(from).catch((error: unknown) =>
      this.end(error instanceof Failure ? error : notDelivering(`the watch was cut (${messageOf(error)})`)),
    );
  }

  /** Whether the watch makes `isThere` true `within` that time, without breaking. */
  async reaches(
    isThere: (listing: Listing<T>) => boolean,
    signal: AbortSignal,
    within = CATCH_UP_WITHIN,
  ): Promise<boolean> {
    const isOver = (): boolean => signal.aborted || this.failure !== undefined || isThere(this.listing);
    if (!isOver()) {
      // The next bookmark may be a long way off, so a short watch takes over.
      if (this.waiting++ === 0) this.request.abort();
      await new Promise<void>((resolve) => {
        const finish = (): void => {
          this.waiting--;
          cancel();
          this.off('delivered', check).off('broke', check);
          signal.removeEventListener('abort', check);
          resolve();
        };
        const check = (): void => (isOver() ? finish() : undefined);
        const cancel = this.clock.after(within, finish);
        this.on('delivered', check).on('broke', check);
        signal.addEventListener('abort', check);
      });
    }
    signal.throwIfAborted();
    return !this.failure && isThere(this.listing);
  }

  end(why: Failure): void {
    if (this.failure) return;
    this.failure = why;
    this.cancelSilence();
    this.request.abort();
    this.emit('broke', why);
  }

  private async watch(from: number): Promise<void> {
    while (!this.failure) {
      const duration = !this.hasDelivered || this.waiting > 0 ? SHORT_WATCH : LONG_WATCH;
      const { signal } = (this.request = new AbortController());
      let isDue = false;
      const cancel = this.clock.after(duration - TIMER_SLACK, () => (isDue = true));
      try {
        for await (const change of this.collection.watch(from, duration, signal)) {
          signal.throwIfAborted();
          from = change.version;
          if (from > this.listing.version) apply(this.listing, change);
          this.deliver(change);
          // That was this watch's only bookmark.
          if (!change.object && this.waiting > 0) this.request.abort();
        }
        signal.throwIfAborted();
        // An API server that shuts down, as for a restore, ends its watches cleanly.
        if (!isDue) throw notDelivering('the watch ended before its time');
        this.deliver();
      } catch (error) {
        if (error instanceof Expired && from < this.listing.version) {
          const { oldest = Infinity } = error;
          from = Math.min(oldest > from ? oldest : Infinity, this.listing.version);
          this.hasSkipped = true;
        } else if (!signal.aborted) throw error;
      } finally {
        cancel();
      }
    }
  }

  private deliver(change?: Change<T>): void {
    this.hasDelivered = true;
    this.expectDelivery();
    this.emit('delivered', change);
  }

  private expectDelivery(): void {
    this.cancelSilence();
    this.cancelSilence = this.clock.after(LONGEST_SILENCE, () =>
      this.end(notDelivering(`the watch has delivered nothing for ${formatDuration(LONGEST_SILENCE)}`)),
    );
  }
}
