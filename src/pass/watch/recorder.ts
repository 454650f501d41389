import { withWatchedChange, type WatchedChange } from '../../ledger/removal.ts';
import type { HostedCluster } from '../../model/cluster.ts';
import { groupBy, sameJSON } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import type { Kube, Ports } from '../../model/ports.ts';
import { SECOND } from '../../model/values.ts';
import { changeRecord } from '../store/update.ts';

const PAUSE_AFTER_ERROR = 2 * SECOND;

const essence = ({ infraID, pausedUntil, annotations, keepsBalancers, endpoint }: HostedCluster): object => ({
  infraID,
  pausedUntil,
  annotations,
  keepsBalancers,
  endpoint,
});

/** Writes to the ledger what a watch sees between passes, so that a pause or opt-out just before a deletion counts. */
export class WatchRecorder {
  private readonly known = new Map<string, HostedCluster>();
  /** For each infraID, the changes that are not stored yet, oldest first. */
  private readonly news = new Map<string, WatchedChange[]>();
  private readonly writers = new Set<Promise<void>>();
  protected readonly kube: Kube;
  private identity: string | undefined;
  /** Why a pause or an opt-out may have been missed, if one may. */
  watchFailure: Failure | undefined;

  constructor(
    protected readonly ports: Ports,
    protected readonly signal: AbortSignal,
  ) {
    this.kube = ports.kube(signal);
    this.broke(
      new Failure('unavailable', 'it has delivered nothing yet', { cure: 'Check that no proxy holds up watches.' }),
    );
  }

  /** The first list is no news: the next pass reads the same. */
  listed(clusters: HostedCluster[]): void {
    for (const cluster of clusters) this.known.set(cluster.uid, cluster);
  }

  /** What went while no watcher ran is among these, if the API server still has it. */
  removedEarlier(clusters: HostedCluster[]): void {
    const onAWS = clusters.filter((cluster) => cluster.onAWS);
    for (const [infraID, removed] of groupBy(onAWS, (cluster) => cluster.infraID)) {
      if (infraID !== undefined) this.enqueue({ infraID, present: this.knownAs(infraID), removed, isHistory: true });
    }
  }

  changed(cluster: HostedCluster, isGone: boolean): void {
    const { known } = this;
    const before = known.get(cluster.uid);
    if (isGone) known.delete(cluster.uid);
    else known.set(cluster.uid, cluster);
    const { infraID } = cluster;
    const isNews = isGone || !before || !sameJSON(essence(before), essence(cluster));
    if (isNews && infraID !== undefined && cluster.onAWS)
      this.enqueue({ infraID, present: this.knownAs(infraID), removed: isGone ? [cluster] : [] });
  }

  /** How it was before a break is not stored: a pass may have seen it since. */
  vanished({ uid }: HostedCluster): void {
    this.known.delete(uid);
  }

  broke(why: Failure): void {
    const message = `nothing is reaped while the watch on HostedClusters is broken: ${why.message}`;
    this.watchFailure = new Failure(why.kind, message, { code: why.code, cure: why.cure });
  }

  caughtUp(): void {
    this.watchFailure = undefined;
  }

  readonly hasUnsavedChanges = (infraID: string): boolean => this.watchFailure !== undefined || this.news.has(infraID);

  get isUpToDate(): boolean {
    return !this.watchFailure && this.news.size === 0;
  }

  /** Resolves once all that has been seen so far is stored, or the signal has aborted. */
  async stored(): Promise<void> {
    await Promise.all(this.writers);
  }

  private knownAs(infraID: string): HostedCluster[] {
    return [...this.known.values()].filter((one) => one.infraID === infraID);
  }

  private enqueue(change: WatchedChange): void {
    const { infraID } = change;
    const waiting = this.news.get(infraID);
    if (waiting) return void waiting.push(change);
    const queue = [change];
    this.news.set(infraID, queue);
    const writer = this.drain(infraID, queue).finally(() => this.writers.delete(writer));
    this.writers.add(writer);
  }

  private async drain(infraID: string, queue: WatchedChange[]): Promise<void> {
    while (queue[0] && !this.signal.aborted) {
      const failure = await attempt(this.store(queue[0]));
      if (!(failure instanceof Failure)) queue.shift();
      else {
        this.ports.log.warn({ infraID, cure: failure.cure }, `a change could not be recorded yet: ${failure.message}`);
        await attempt(this.ports.clock.sleep(PAUSE_AFTER_ERROR, this.signal));
      }
    }
    if (queue.length === 0) this.news.delete(infraID);
  }

  private async store(change: WatchedChange): Promise<void> {
    const identity = (this.identity ??= await this.kube.identity());
    await changeRecord({ kube: this.kube, clock: this.ports.clock }, change.infraID, (record) =>
      withWatchedChange(record, change, identity, this.ports.clock.now()),
    );
  }
}
