import { Failure, attempt } from '../../model/failure.ts';
import { WATCH_LEASE_NAME } from '../../model/names.ts';
import type { Lease, Ports } from '../../model/ports.ts';
import type { Settings } from '../../model/settings.ts';
import { ownSuspension } from '../../model/suspension.ts';
import { SECOND, toTheSecond, toTime } from '../../model/values.ts';
import { retryOnConflict } from '../store/conflict.ts';
import { HEARTBEAT_LASTS } from './heartbeat.ts';
import { WatchRecorder } from './recorder.ts';

const BEAT_EVERY = 10 * SECOND;
/** Two watchers' clocks differ by less than this, and a backup is older. */
const CLOCK_SLACK = 30 * SECOND;

/** The watcher of `serve`: it records changes, renews its heartbeat while none is unsaved, and notices a restore of etcd. */
export class Watcher extends WatchRecorder {
  private renewedAt: number | undefined;
  private beating: Promise<void> = Promise.resolve();
  private cancelBeat = (): void => undefined;
  private isClosed = false;

  constructor(
    ports: Ports,
    private readonly settings: Pick<Settings, 'namespace' | 'gracePeriod'>,
    private readonly id: string,
    signal: AbortSignal,
  ) {
    super(ports, signal);
  }

  /** A restore breaks every watch, so this is also the moment to look for one. */
  override caughtUp(): void {
    super.caughtUp();
    void super.stored().then(() => this.beat());
    this.beat();
  }

  override async stored(): Promise<void> {
    await super.stored();
    await this.beating;
  }

  /** Takes its name off the Lease, which tells `move` that it has stopped. The time stays, for the passes. */
  async close(): Promise<void> {
    this.isClosed = true;
    await this.beating;
    this.cancelBeat();
    const lease = await attempt(this.readLease());
    if (!(lease instanceof Failure) && lease?.holder === this.id)
      await attempt(this.saveLease({ ...lease, holder: undefined }));
  }

  private beat(): void {
    if (this.isClosed) return;
    const { clock, log } = this.ports;
    this.beating = this.beating.then(async () => {
      const failure = await attempt(retryOnConflict(() => this.renew()));
      if (this.signal.aborted) return;
      if (failure) log.warn({ cure: failure.cure }, `the watcher's heartbeat could not be stored: ${failure.message}`);
      this.cancelBeat();
      this.cancelBeat = clock.after(BEAT_EVERY, () => this.beat());
    });
  }

  private async renew(): Promise<void> {
    const lease = await this.readLease();
    const wentBack = Date.parse(lease?.renewedAt ?? '') < (this.renewedAt ?? 0) - CLOCK_SLACK;
    if (lease?.renewedAt && wentBack) await this.brakeAfterRestore(lease.renewedAt);
    if (!this.isUpToDate) return;
    const now = this.ports.clock.now();
    const durationSeconds = HEARTBEAT_LASTS / SECOND;
    await this.saveLease({ ...lease, holder: this.id, renewedAt: toTime(now), durationSeconds });
    this.renewedAt = now;
  }

  private async brakeAfterRestore(backupAt: string): Promise<void> {
    const what = `etcd seems to have been restored from a backup of ${toTheSecond(backupAt)}`;
    const suspension = ownSuspension('restore', what, this.ports.clock.now(), this.settings.gracePeriod);
    await this.kube.extendSuspension(suspension);
    this.ports.log.audit(suspension, 'suspended');
    this.renewedAt = undefined;
  }

  private readLease(): Promise<Lease | undefined> {
    return this.kube.lease(this.settings.namespace, WATCH_LEASE_NAME);
  }

  private saveLease(lease: Lease): Promise<Lease> {
    return this.kube.saveLease(this.settings.namespace, lease, WATCH_LEASE_NAME);
  }
}
