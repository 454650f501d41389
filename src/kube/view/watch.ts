/** The long-running watches of `serve`, which tell of every change between two passes. */
import { once } from 'node:events';
import type { ControlPlane, HostedCluster } from '../../model/cluster.ts';
import { sameJSON } from '../../model/collections.ts';
import { Failure, attempt, messageOf } from '../../model/failure.ts';
import type { Clock, Log } from '../../model/ports.ts';
import { MINUTE, SECOND } from '../../model/values.ts';
import type { KubeApi } from '../transport/api.ts';
import { apply, hasSameObjects, type Change, type Listing } from './collection.ts';
import type { WatchedCopy } from './copy.ts';
import { RESTORED, type Follower, type Mirror } from './mirror.ts';
import { mirrorsOf } from './mirrors.ts';

/** Each new watch costs a list, so the pauses grow while watches break without delivering. */
const FIRST_PAUSE = SECOND;
const LONGEST_PAUSE = MINUTE;
/** A watch from this version asks for every change that the server still has. */
const FIRST_VERSION = 1;

interface Listener<T> {
  /** What was there at the start. */
  listed(items: T[]): void;
  /** What went before the start, oldest first and as it last was, as far back as the server remembers. */
  removedEarlier?(items: T[]): void;
  changed(item: T, isGone: boolean): void;
  /** It went during a break whose changes could not be had. `item` is how it was before, which may be out of date. */
  vanished(item: T): void;
  /** Changes may be missing from a break until the watch has `caughtUp`. */
  broke(why: Failure): void;
  caughtUp(): void;
}

export interface FleetListener extends Listener<HostedCluster> {
  /** Best effort: the control planes that are there at the start are no news, and a break is only logged. */
  planeChanged?(plane: ControlPlane, isGone: boolean): void;
}

const asFailure = (error: unknown): Failure =>
  error instanceof Failure ? error : new Failure('unavailable', messageOf(error));

/** After a break it has the missed changes sent again if the server still can, and then compares with the new list. */
class LastingWatch<T> implements Follower<T> {
  /** What the listener has been told. */
  private told: Listing<T> | undefined;
  /** While the changes from before the first list are being sent: that list's version, and the removals so far. */
  private history: { upTo: number; removed: T[] } | undefined;
  private pause = FIRST_PAUSE;

  constructor(
    private readonly listener: Listener<T>,
    private readonly signal: AbortSignal,
  ) {}

  async run(mirror: Mirror<T>, clock: Clock): Promise<void> {
    const { signal } = this;
    mirror.keep(signal, this);
    while (!signal.aborted) {
      const failure = mirror.watched ? undefined : await mirror.read(signal).then(() => undefined, asFailure);
      if (mirror.watched) await once(mirror.watched, 'broke');
      else if (failure) this.broke(failure);
      await attempt(clock.sleep(failure ? FIRST_PAUSE : this.pause, signal));
      if (!failure) this.pause = Math.min(2 * this.pause, LONGEST_PAUSE);
    }
  }

  resumeFrom({ entries, version }: Listing<T>): number {
    if (!this.told) {
      this.listener.listed(Array.from(entries.values(), ({ item }) => item));
      this.history = this.listener.removedEarlier && { upTo: version, removed: [] };
      this.told = { entries: new Map(entries), version: this.history ? FIRST_VERSION : version };
    }
    // etcd was restored, so whatever the server has happened since.
    if (this.told.version > version) this.told.version = FIRST_VERSION;
    if (this.history) this.history.upTo = Math.min(this.history.upTo, version);
    return this.told.version;
  }

  follow(copy: WatchedCopy<T>): void {
    const { listener, told = copy.listing } = this;
    const hasAskedForAll = told.version === FIRST_VERSION;
    const historyUpTo = this.history?.upTo ?? 0;
    let isBehind = true;
    copy.once('broke', (why) => this.broke(why));
    copy.on('delivered', (change) => {
      if (change && change.version <= historyUpTo) this.noteHistory(change, told);
      else if (change) {
        this.endHistory(told);
        apply(told, change);
        if (change.object) listener.changed(change.object.item, change.object.isGone);
      }
      if (!isBehind) return;
      // An etcd that sends no progress notifications gives no bookmark at the list's version.
      const hasNoMore = !change && (copy.hasSkipped || hasSameObjects(told, copy.listing));
      if (told.version < copy.listing.version && !hasNoMore) return;

      const vanished = [...told.entries].filter(([uid]) => !copy.listing.entries.has(uid));
      if (vanished.length > 0 && !copy.hasSkipped && !hasAskedForAll) {
        // Nothing was skipped, and yet a deletion is missing: a restored etcd has passed our version again.
        told.version = FIRST_VERSION;
        return copy.end(RESTORED);
      }
      this.endHistory(told);
      for (const [, { item }] of vanished) listener.vanished(item);
      this.tellDifferences(told, copy.listing);
      isBehind = false;
      this.pause = FIRST_PAUSE;
      listener.caughtUp();
    });
  }

  /** The first list has overtaken these changes, so only a removal is of interest. */
  private noteHistory({ version, object }: Change<T>, told: Listing<T>): void {
    told.version = Math.max(told.version, version);
    if (!object?.isGone) return;
    if (this.history) this.history.removed.push(object.item);
    else this.listener.removedEarlier?.([object.item]);
  }

  private endHistory(told: Listing<T>): void {
    if (!this.history) return;
    this.listener.removedEarlier?.(this.history.removed);
    told.version = Math.max(told.version, this.history.upTo);
    this.history = undefined;
  }

  /** After a restore one version may stand for two states of an object, so the objects themselves are compared. */
  private tellDifferences(told: Listing<T>, { entries }: Listing<T>): void {
    for (const [uid, { item }] of entries)
      if (!sameJSON(told.entries.get(uid)?.item, item)) this.listener.changed(item, false);
    told.entries = new Map(entries);
  }

  private broke(why: Failure): void {
    if (!this.signal.aborted) this.listener.broke(why);
  }
}

function clusterListener(watcher: FleetListener, log: Log): Listener<HostedCluster> {
  return {
    listed: (clusters) => watcher.listed(clusters),
    removedEarlier: (clusters) => watcher.removedEarlier?.(clusters),
    changed: (cluster, isGone) => watcher.changed(cluster, isGone),
    vanished: (cluster) => watcher.vanished(cluster),
    caughtUp: () => watcher.caughtUp(),
    broke(why) {
      watcher.broke(why);
      log.warn({ cure: why.cure }, `the watch on HostedClusters broke and will resume: ${why.message}`);
    },
  };
}

function planeListener(watcher: FleetListener, log: Log): Listener<ControlPlane> {
  let isBroken = false;
  return {
    listed: () => undefined,
    changed: (plane, isGone) => watcher.planeChanged?.(plane, isGone),
    vanished: (plane) => watcher.planeChanged?.(plane, true),
    caughtUp: () => (isBroken = false),
    broke(why) {
      if (!isBroken) {
        const effect = 'a change to a control plane alone waits for the next scheduled pass';
        log.warn({ cure: why.cure }, `until HostedControlPlanes can be watched, ${effect}: ${why.message}`);
      }
      isBroken = true;
    },
  };
}

/** Follows HostedClusters until `signal` aborts, and control planes too if the watcher asks for them. */
export async function watchHostedClusters(
  api: KubeApi,
  watcher: FleetListener,
  log: Log,
  signal: AbortSignal,
): Promise<void> {
  const { clusters, planes, records } = mirrorsOf(api);
  const { clock } = api.network;
  records.keep(signal);
  await Promise.all([
    new LastingWatch(clusterListener(watcher, log), signal).run(clusters, clock),
    watcher.planeChanged
      ? new LastingWatch(planeListener(watcher, log), signal).run(planes, clock)
      : planes.keep(signal),
  ]);
}
