import { Failure, isFailure, messageOf, problemOf, type Problem } from '../model/failure.ts';
import type { Clock, Cloud, Kube, KubeEvent, Log, Ports } from '../model/ports.ts';
import type { Counters } from '../model/report.ts';
import type { Settings, Sources } from '../model/settings.ts';
import { SECOND, formatDuration, roughDuration } from '../model/values.ts';
import { noCounters } from '../outcome/results.ts';

/** How long a pass that must stop still has to finish a call in flight and to store what happened. */
const WRAP_UP = 15 * SECOND;

/** How many accounts and regions, or Kubernetes writes, are worked on at once. */
export const SIDE_BY_SIDE = { concurrency: 16 };

/** How many accounts and regions delete at once. More, because those that do share one reading of the owners. */
export const DELETING_SIDE_BY_SIDE = { concurrency: 64 };

const PASS_IS_OVER = new Failure('stopped', 'the pass is over');

const RAISE_TIMEOUT = 'The next pass carries on. If this keeps happening, raise --timeout.';

const outOfTime = (what: string, limit: string, cure: string): Failure =>
  new Failure('stopped', `${what} ran out of time (${limit})`, { code: 'timeout', cure });

export interface Installation {
  /** Only for a pass that the schedule started: how long it is until the schedule's `nth` next run. */
  timeUntilRun?: (nth: number) => number;
}

export interface PassOptions {
  passID: string;
  /** Stops the pass, as on SIGTERM. */
  signal?: AbortSignal;
  progress?: (text: string) => void;
  /** Whether something is known about a cluster that its record does not say yet. It is then not reaped. */
  hasUnsavedChanges?: (infraID: string) => boolean;
  /** Why there may be such news about every cluster, which makes the pass fail. */
  watchFailure?: Failure;
  /** Set if the pass belongs to an installation, or uses one's settings. */
  installation?: Installation;
  /** Another pass follows within seconds if a cluster needs one, as under --wait. */
  looksAgainSoon?: boolean;
  /** The settings in which this dry run differs from the installed ones. It then writes nothing. */
  whatIf?: string[];
  sources?: Sources;
}

/** More than the API server's Date header and a slow answer can account for. */
const NOTABLE_SKEW = 30 * SECOND;

/** One pass: its deadlines, its connections and what it has to tell. Nothing is decided from its lists of problems. */
export class Pass {
  readonly id: string;
  readonly clock: Clock;
  readonly log: Log;
  readonly cloud: Cloud;
  /** Once this aborts, nothing new is started and nothing more is deleted. */
  readonly stop: AbortSignal;
  /** Aborts a little after `stop`, and ends everything. */
  readonly last: AbortSignal;
  readonly kube: Kube;
  /** For storing what happened, which must work after `stop`. */
  readonly lastKube: Kube;
  readonly progress: (text: string) => void;
  readonly hasUnsavedChanges: (infraID: string) => boolean;
  /** The watcher is in another process, so only its heartbeat shows that it is up to date. */
  readonly needsHeartbeat: boolean;
  readonly installation: Installation | undefined;
  readonly looksAgainSoon: boolean;
  readonly sources: Sources | undefined;
  /** Whose the AWS credentials are, once STS has said. */
  caller: { account: string; arn: string } | undefined;

  readonly errors: Problem[] = [];
  readonly warnings: Problem[] = [];
  readonly events: KubeEvent[] = [];
  readonly counters: Counters = noCounters();

  private readonly localStart: number;
  private readonly stopper = new AbortController();
  private readonly ender = new AbortController();
  private readonly cleanUps: (() => void)[] = [];

  constructor(
    readonly ports: Ports,
    readonly settings: Settings,
    {
      passID,
      signal,
      progress,
      hasUnsavedChanges,
      watchFailure,
      installation,
      looksAgainSoon = false,
      sources,
    }: PassOptions,
  ) {
    this.id = passID;
    this.clock = ports.clock;
    this.log = ports.log;
    this.cloud = ports.cloud(passID);
    this.localStart = ports.clock.now() + ports.clock.skew();
    this.sources = sources;
    this.stop = this.stopper.signal;
    this.last = this.ender.signal;
    this.kube = ports.kube(this.stop);
    this.lastKube = ports.kube(this.last);
    this.progress = progress ?? (() => undefined);
    this.hasUnsavedChanges = hasUnsavedChanges ?? (() => false);
    this.needsHeartbeat = settings.watch && !hasUnsavedChanges;
    this.installation = installation;
    this.looksAgainSoon = looksAgainSoon || settings.react;
    if (watchFailure) this.fail('kubernetes', watchFailure);

    this.cleanUps.push(
      this.clock.after(settings.timeout, () =>
        this.halt(outOfTime('the pass', `--timeout is ${formatDuration(settings.timeout)}`, RAISE_TIMEOUT)),
      ),
    );
    const onSignal = (): void =>
      this.halt(new Failure('stopped', 'the pass was told to stop', { cure: 'The next pass carries on.' }));
    if (signal?.aborted) onSignal();
    signal?.addEventListener('abort', onSignal);
    this.cleanUps.push(() => signal?.removeEventListener('abort', onSignal));
  }

  /** By the API server's clock, which may not have been known yet at the start. */
  get startedAt(): number {
    return this.localStart - this.clock.skew();
  }

  halt(why: Failure): void {
    if (this.stop.aborted) return;
    this.stopper.abort(why);
    this.cleanUps.push(this.clock.after(WRAP_UP, () => this.ender.abort(why)));
  }

  /** A signal that aborts after `ms`, which no setting changes, or with `parent`. */
  deadline(ms: number, what: string, parent?: AbortSignal): AbortSignal {
    const cure = 'The next pass carries on. If this keeps happening, find out why the answers are slow.';
    return this.abortAfter(ms, outOfTime(what, `its limit is ${formatDuration(ms)}`, cure), parent);
  }

  /** A signal that aborts after half of --timeout, or when the pass stops. */
  halfTimeout(what: string): AbortSignal {
    const { timeout } = this.settings;
    const limit = `it may take half of --timeout, which is ${formatDuration(timeout)}`;
    return this.abortAfter(timeout / 2, outOfTime(what, limit, RAISE_TIMEOUT), this.stop);
  }

  /** Runs one step of the pass. Whatever goes wrong in it, even a bug, is reported and returned. */
  async step<T>(work: () => Promise<T>): Promise<T | Failure> {
    try {
      return await work();
    } catch (error) {
      this.fail(isFailure(error, 'usage') ? 'settings' : 'kubernetes', error);
      return error instanceof Failure ? error : new Failure('refused', messageOf(error));
    }
  }

  fail(source: Problem['source'], error: unknown, where?: Parameters<typeof problemOf>[2]): void {
    this.note('error', this.problemOf(source, error, where));
  }

  problemOf(source: Problem['source'], error: unknown, where?: Parameters<typeof problemOf>[2]): Problem {
    if (!(error instanceof Failure)) this.log.debug({ err: error }, 'stack of the unexpected error');
    return error === this.stop.reason ? problemOf('pass', error) : problemOf(source, error, where);
  }

  warnOfSkew(): void {
    const skew = this.clock.skew();
    if (Math.abs(skew) < NOTABLE_SKEW) return;
    const message = `this machine's clock is ${roughDuration(Math.abs(skew))} ${skew > 0 ? 'ahead of' : 'behind'} the API server's`;
    const cure = "Every time here is the API server's. Set the wrong clock, and check its time synchronisation.";
    this.warn('pass', new Failure('refused', message, { code: 'clock-skew', cure }));
  }

  warn(source: Problem['source'], error: unknown, where?: Parameters<typeof problemOf>[2]): void {
    this.note('warn', problemOf(source, error, where));
  }

  /** Cancels every timer, and every call that nobody waits for any more. */
  end(): void {
    this.halt(PASS_IS_OVER);
    this.ender.abort(PASS_IS_OVER);
    for (const cleanUp of this.cleanUps.splice(0)) cleanUp();
  }

  note(level: 'error' | 'warn', problem: Problem): void {
    const list = level === 'error' ? this.errors : this.warnings;
    const { message, account, region } = problem;
    if (list.some((old) => old.message === message && old.account === account && old.region === region)) return;
    list.push(problem);
    this.log[level]({ passID: this.id, ...problem, message: undefined }, message);
  }

  private abortAfter(ms: number, why: Failure, parent?: AbortSignal): AbortSignal {
    const controller = new AbortController();
    this.cleanUps.push(this.clock.after(ms, () => controller.abort(why)));
    if (parent?.aborted) controller.abort(parent.reason);
    parent?.addEventListener('abort', () => controller.abort(parent.reason), { once: true });
    return controller.signal;
  }
}

/** Runs `work` in a pass of its own, and cancels the pass's timers afterwards. */
export async function inPass<T>(
  ports: Ports,
  settings: Settings,
  options: PassOptions,
  work: (pass: Pass) => Promise<T>,
): Promise<T> {
  const pass = new Pass(ports, settings, options);
  try {
    return await work(pass);
  } finally {
    pass.end();
  }
}
