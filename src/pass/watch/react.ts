/** `serve --react`: which clusters need a pass of their own, and when. */
import { isDeleting, type ControlPlane, type HostedCluster } from '../../model/cluster.ts';
import type { Clock } from '../../model/ports.ts';
import type { Report } from '../../model/report.ts';
import type { Settings } from '../../model/settings.ts';
import { MINUTE, SECOND } from '../../model/values.ts';
import { needsGate } from '../../plan/gate.ts';
import { FOLLOWED_FOR, pauseAfter } from '../../plan/look-again.ts';

/** A deletion is acted on only after this long without another, so that a burst is counted as one. */
const BURST_GAP = 2 * SECOND;
const LONGEST_BURST = MINUTE;

/** What a pass would act on. Status updates, of which a teardown makes many, are left out. */
const essence = ({ finalizers, annotations, pausedUntil }: ControlPlane): string =>
  JSON.stringify([finalizers, annotations, pausedUntil]);

export class Reactor {
  /** When each infraID needs a pass. */
  private readonly due = new Map<string, number>();
  /** Since when the passes for each have failed, or been skipped. */
  private readonly failingSince = new Map<string, number>();
  /** The objects that are being deleted. */
  private readonly deleting = new Map<string, string>();
  private burst = { from: -Infinity, to: -Infinity, infraIDs: new Set<string>() };

  constructor(
    private readonly clock: Clock,
    private readonly settings: Settings,
  ) {}

  changed(cluster: HostedCluster, isGone: boolean): void {
    if (!cluster.onAWS || cluster.infraID === undefined) return;
    if (!isGone && needsGate(cluster, this.settings)) this.wake(cluster.infraID, this.clock.now());
    if ((isGone || isDeleting(cluster)) && !this.deleting.has(cluster.uid)) this.departed(cluster.infraID);
    this.follow(cluster.uid, cluster, isGone);
  }

  planeChanged(plane: ControlPlane, isGone: boolean): void {
    this.follow(`${plane.namespace}/${plane.name}`, plane, isGone);
  }

  /** Takes the infraIDs that need a pass now. Give its report to `heard`. */
  take(): string[] {
    const now = this.clock.now();
    const isBursting = now < Math.min(this.burst.to + BURST_GAP, this.burst.from + LONGEST_BURST);
    if (!isBursting) this.burst.infraIDs.clear();
    const infraIDs = [...this.due]
      .filter(([infraID, at]) => at <= now && !this.burst.infraIDs.has(infraID))
      .map(([infraID]) => infraID);
    for (const infraID of infraIDs) this.due.delete(infraID);
    return infraIDs;
  }

  /** Takes the next looks from any pass's report. `infraIDs` are those that the pass was for, if it was not for all. */
  heard(report: Report | undefined, infraIDs: string[] = []): void {
    for (const { infraID, lookAgainAt } of report?.clusters ?? []) {
      if (lookAgainAt) this.wake(infraID, Date.parse(lookAgainAt));
    }
    for (const infraID of infraIDs) {
      if (report?.complete) this.failingSince.delete(infraID);
      else this.retry(infraID);
    }
  }

  private retry(infraID: string): void {
    const now = this.clock.now();
    const since = this.failingSince.get(infraID) ?? now;
    if (now - since >= FOLLOWED_FOR) return void this.failingSince.delete(infraID);
    this.failingSince.set(infraID, since);
    this.wake(infraID, now + pauseAfter(now - since));
  }

  private follow(key: string, object: ControlPlane, isGone: boolean): void {
    if (object.infraID === undefined || !(isGone || isDeleting(object))) return;
    if (isGone || this.deleting.get(key) !== essence(object)) {
      this.failingSince.delete(object.infraID);
      this.wake(object.infraID, this.clock.now());
    }
    if (isGone) this.deleting.delete(key);
    else this.deleting.set(key, essence(object));
  }

  private departed(infraID: string): void {
    const now = this.clock.now();
    if (this.burst.infraIDs.size === 0) this.burst.from = now;
    this.burst.to = now;
    this.burst.infraIDs.add(infraID);
  }

  private wake(infraID: string, at: number): void {
    this.due.set(infraID, Math.min(at, this.due.get(infraID) ?? Infinity));
  }
}
