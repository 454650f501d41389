/** How long `--wait` lasts. */
import { intentOf } from '../model/intent.ts';
import type { ClusterRecord } from '../model/record.ts';
import type { ClusterReport } from '../model/report.ts';
import type { Clock } from '../model/ports.ts';
import { lengthOfWaves } from '../plan/canary.ts';
import { lengthOfTrailWait } from '../plan/cloudtrail.ts';
import { installedOf } from './connect.ts';
import type { Invocation } from './invocation.ts';

/** Time alone will not end these. */
const needsPerson = ({ verdict, reason }: ClusterReport): boolean =>
  verdict === 'unclaimed' || verdict === 'foreign' || (verdict === 'held' && reason !== 'relaunching');

/**
 * With --timeout, that long. Without, as long as the cluster's grace period, CloudTrail and the waves need, and the
 * default timeout on top of that.
 */
export class WaitLimit {
  readonly isGiven: boolean;
  /** By this machine's clock, since the API server's may not be known yet. */
  private readonly start: number;
  private grace: number;
  private hasSeenGrace = false;
  private isStuck = false;

  constructor(
    private readonly run: Invocation,
    private readonly clock: Clock,
  ) {
    // The installation's `timeout` is for its passes, and says nothing of this wait.
    this.isGiven = !['default', installedOf(run)?.sourceOf('timeout')].includes(run.sources.timeout);
    this.start = clock.now() + clock.skew();
    this.grace = run.settings.gracePeriod;
  }

  /** What CloudTrail and the waves add to a grace period. */
  get guards(): number {
    return lengthOfTrailWait(this.run.settings) + lengthOfWaves(this.run.settings);
  }

  get length(): number {
    return this.run.settings.timeout + (this.isGiven || this.isStuck ? 0 : this.grace + this.guards);
  }

  get elapsed(): number {
    return this.clock.now() + this.clock.skew() - this.start;
  }

  get left(): number {
    return Math.max(0, this.length - this.elapsed);
  }

  /** Only the first `reapAfter` counts, so that one that keeps moving cannot make the wait endless. */
  learn(entries: ClusterReport[], record: ClusterRecord | undefined): void {
    const ends = this.hasSeenGrace ? [] : entries.flatMap(({ reapAfter }) => (reapAfter ? Date.parse(reapAfter) : []));
    this.hasSeenGrace ||= ends.length > 0;
    const lengths = ends.map((end) => end - this.clock.now() + this.elapsed);
    this.grace = Math.max(this.grace, intentOf(record).gracePeriod ?? 0, ...lengths);
    this.isStuck = entries.length > 0 && entries.every(needsPerson);
  }
}
