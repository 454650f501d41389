/** `--only TARGET --wait`, for `reap` and `scan`: looking again until nothing is left and nothing can launch more. */
import { Failure, attempt, problemOf, usageError } from '../model/failure.ts';
import { isFinished } from '../model/finished.ts';
import { EXIT } from '../model/names.ts';
import type { Ports } from '../model/ports.ts';
import type { Remains } from '../model/remains.ts';
import type { ClusterReport, PrintedReport, Report, ResourceReport } from '../model/report.ts';
import { isInstanceKind } from '../model/resource.ts';
import { sameScope } from '../model/scope.ts';
import { reaperCommand } from '../model/shell.ts';
import { MINUTE, SECOND, formatDuration, roughDuration, toTheSecond } from '../model/values.ts';
import { countKinds, countsInWords } from '../model/words.ts';
import { lookOnly, type Scanned } from '../pass/scan.ts';
import { pauseAfter } from '../plan/look-again.ts';
import { cleanInWords, whereSearched } from '../report/sentences.ts';
import { Page } from '../report/terminal.ts';
import type { CommandOptions } from './handler.ts';
import { passOptions } from './connect.ts';
import { print, showProgress } from './console.ts';
import type { Invocation } from './invocation.ts';
import { onePass } from './one-pass.ts';
import { showReport, statusOf } from './outcome.ts';
import { withSameFlags } from './same-flags.ts';
import { emptinessInWords, unknownTarget, whyNeverEmpty, whyNotEmpty } from './wait-empty.ts';
import { WaitLimit } from './wait-limit.ts';
import { terminalWidth } from './width.ts';

/** The look that ends a wait makes nearly 30 calls to EC2, and all pipelines together have a share of ten a second. */
const PAUSE_FOR_EACH_PIPELINE = 3 * SECOND;
const LONGEST_PAUSE_AMONG_PIPELINES = 150 * SECOND;

export function checkTarget({ only, wait, for: goal }: CommandOptions): void {
  if (only?.trim() === '') throw usageError('--only is empty', 'Give it an infraID or namespace/name.');
  if (wait && only === undefined)
    throw usageError('--wait needs --only', 'Name the cluster to wait for: --only INFRA_ID --wait.');
  if (goal && !wait) throw usageError('--for needs --wait', `Write --only INFRA_ID --wait --for ${goal}.`);
}

/** A namesake in another account or region is not the cluster that is being waited for. */
function entriesIn({ clusters }: Report): ClusterReport[] {
  const ours = clusters.filter(({ verdict }) => verdict !== 'unclaimed' && verdict !== 'foreign');
  return ours.length > 0 ? ours : clusters;
}

function whyNotReaped({ suspended }: Report, entry: ClusterReport): string {
  if (entry.verdict !== 'due' && entry.verdict !== 'waiting') return '';
  if (suspended) return `, and ${suspended.by} has suspended deletions`;
  if (entry.nextWaveAt) return `, and the next wave of --canary is due at ${toTheSecond(entry.nextWaveAt)}`;
  return entry.notEnforced ? ', and --enforce does not match it' : '';
}

/** Why the wait is not over, if it is not. */
function stateOf({ report, unfinished }: Scanned): string | undefined {
  if (report.skippedFor !== undefined) return `pass ${report.skippedFor} holds the Lease`;
  const entries = entriesIn(report);
  const entry = entries.find((one) => !isFinished(one));
  if (!entry) {
    return (
      unfinished ??
      (entries.length > 0 || report.complete ? undefined : `the last check failed: ${report.errors[0]?.message}`)
    );
  }
  if (entry.verdict === 'clean')
    return `nothing is left now, but its control plane ${entry.controlPlane} is still here, and may launch more`;
  const until = entry.verdict === 'waiting' && entry.reapAfter ? ` until ${toTheSecond(entry.reapAfter)}` : '';
  const verdict = `it is ${entry.verdict}${entry.reason ? ` (${entry.reason})` : ''}${until}`;
  if (Object.keys(entry.leaked).length > 0)
    return `${verdict}, with ${countsInWords(entry.leaked)} left${whyNotReaped(report, entry)}`;
  return entry.verdict === 'due' ? `${verdict}; the next check will confirm the deletions` : verdict;
}

/** Its own lists, without those of a namesake. */
function remainsIn(report: PrintedReport): Remains[] {
  const entries = entriesIn(report);
  return (report.remains ?? []).filter((one) => entries.length === 0 || entries.some((entry) => sameScope(entry, one)));
}

/** Whether neither more passes nor normal teardown can finish it before the deadline. */
function isHopeless(entry: ClusterReport, deadline: number): boolean {
  const { verdict, reapAfter, nextWaveAt, controlPlane, phase, resources } = entry;
  if (verdict === 'unclaimed' || verdict === 'foreign') return true;
  const isGoing = ({ kind, state, action }: ResourceReport): boolean =>
    isInstanceKind(kind) && (state === 'shutting-down' || action !== 'none');
  if (controlPlane !== undefined || (phase ?? 'gone') !== 'gone') return false;
  if (nextWaveAt) return Date.parse(nextWaveAt) > deadline;
  return verdict === 'waiting' && Date.parse(reapAfter ?? '') > deadline && !resources.some(isGoing);
}

/** What the passes of one wait have done. */
interface Done {
  deleted: Map<string, ResourceReport>;
  /** The control plane that lost Karpenter's finalizer. */
  unstuck?: string;
}

function doneInWords({ deleted, unstuck }: Done): string {
  const deletions = `deleted ${countsInWords(countKinds([...deleted.values()]))}`;
  if (unstuck === undefined) return `This command ${deletions}.`;
  const unsticking = `took Karpenter's finalizer off HostedControlPlane ${unstuck}`;
  return `This command ${deleted.size > 0 ? `${deletions} and ` : ''}${unsticking}, which is now gone. HyperShift finishes the deletion.`;
}

function showFinished(run: Invocation, report: PrintedReport, infraID: string, done: Done, forEmpty: boolean): number {
  showReport(run, report);
  const entries = entriesIn(report);
  const found =
    entries.length > 0
      ? `${infraID} is ${cleanInWords(...entries)}.`
      : `No pass has seen ${infraID}, and nothing of it was found. ${whereSearched(report, 20)}`;
  const work = run.command === 'reap' ? ` ${doneInWords(done)}` : '';
  const line = found + work + emptinessInWords(remainsIn(report), forEmpty);
  if (run.settings.output === 'table')
    print(`\n${new Page(run.colour, terminalWidth()).text(line, { tone: 'green' }).toString()}`);
  else run.log.info({ infraID }, line);
  return EXIT.done;
}

function showGivenUp(run: Invocation, report: Report, infraID: string, why: string, code?: string): number {
  const cure = `Run: ${withSameFlags(run, reaperCommand('explain', infraID))}`;
  const failure = new Failure('timeout', `${infraID} is not ${why}`, { code, cure });
  run.log.error({ source: 'pass', cure }, failure.message);
  return showReport(run, { ...report, skippedFor: undefined, errors: [...report.errors, problemOf('pass', failure)] });
}

function showUnknown(run: Invocation, report: PrintedReport, infraID: string): number {
  const failure = unknownTarget(report, infraID);
  run.log.error({ source: 'settings', cure: failure.cure }, failure.message);
  return showReport(run, { ...report, errors: [...report.errors, problemOf('settings', failure)] });
}

/** Until the plan says to look again. But no watch tells a wait of a change here, so it also polls, ever more slowly. */
function pauseBeforeNextLook({ report, pipelines = 0 }: Scanned, elapsed: number, ports: Ports): number {
  const planned = entriesIn(report).flatMap(({ lookAgainAt }) => (lookAgainAt ? Date.parse(lookAgainAt) : []));
  const turn = Math.min(pipelines * PAUSE_FOR_EACH_PIPELINE, LONGEST_PAUSE_AMONG_PIPELINES);
  // With jitter, so that pipelines that start together do not ask together.
  const jitter = 0.5 + ports.random();
  const soonest = Math.min(pauseAfter(elapsed) * jitter, ...planned.map((at) => at - ports.clock.now()));
  return Math.max(soonest, turn * jitter, 0);
}

/** `reap` runs passes for the cluster. `scan` only looks: it writes nothing, and takes no Lease. */
export async function waitUntilFinished(
  run: Invocation,
  ports: Ports,
  given: string,
  forEmpty: boolean,
): Promise<number> {
  const { settings, log } = run;
  const { clock } = ports;
  const isReap = run.command === 'reap';
  if (isReap && settings.dryRun)
    log.warn({}, 'this is a dry run, so it only waits for normal teardown; --no-dry-run reaps');
  const limit = new WaitLimit(run, clock);
  if (isReap && !settings.dryRun && limit.guards >= limit.length) {
    const [guards, timeout] = [limit.guards, limit.length].map(formatDuration);
    const cure = 'Leave out --timeout, and it waits as long as they need.';
    log.warn({ cure }, `CloudTrail and the waves of --canary take ${guards}, and this waits for only ${timeout}`);
  }

  const done: Done = { deleted: new Map() };
  let only = given;
  let remembered: Scanned['record'];
  let last: { report: Report; state: string } | undefined;
  let isKnown = false;
  let wasFutile = false;
  for (;;) {
    // A look that the deadline cut short would show nothing but that.
    const isLast = limit.left === 0;
    const whole = {
      ...settings,
      timeout: Math.max(Math.min(limit.left, settings.timeout), 2 * settings.requestTimeout, MINUTE),
    };
    const options = { ...passOptions(run), only };
    const looked: Scanned = isReap
      ? await onePass(ports, whole, { ...options, looksAgainSoon: true, willRepeat: !isLast })
      : await lookOnly(ports, whole, { ...options, remembered, forEmpty, glance: !isLast });
    const { report } = looked;
    if (statusOf(report.errors) === EXIT.usage) return showReport(run, report);
    // From here on it is this cluster, even if another takes its name.
    only = looked.target ?? only;
    remembered = looked.record ?? remembered;
    const entries = entriesIn(report);
    limit.learn(entries, remembered);
    for (const resource of entries.flatMap(({ resources }) => resources)) {
      if (resource.action === 'deleted') done.deleted.set(resource.id, resource);
    }
    done.unstuck ??= entries.find(({ unstick }) => unstick?.action === 'deleted')?.controlPlane;

    const lists = remainsIn(report);
    isKnown ||=
      entries.length > 0 ||
      lists.some(({ inconclusive }) => !inconclusive) ||
      (remembered ?? looked.unfinished) !== undefined;
    const state = forEmpty ? whyNotEmpty(report, lists, stateOf(looked)) : stateOf(looked);
    if (state === undefined && forEmpty && !isKnown) return showUnknown(run, report, only);
    if (state === undefined) return showFinished(run, report, only, done, forEmpty);
    // It takes two looks in a row, since EC2 may list an interface for a moment after its instance has gone.
    const futile = forEmpty ? whyNeverEmpty(report, lists) : undefined;
    if (futile && wasFutile)
      return showGivenUp(run, report, only, `empty, and waiting cannot help: ${futile}`, 'hopeless');
    wasFutile = futile !== undefined;
    if (isReap && entries.length > 0 && entries.every((entry) => isHopeless(entry, clock.now() + limit.left))) {
      return showGivenUp(
        run,
        report,
        only,
        `clean, and waiting ${roughDuration(limit.length)} cannot help: ${state}`,
        'hopeless',
      );
    }
    // A look that saw the cluster says more than a later one that did not.
    if (entries.length > 0 || !last?.report.clusters.length) last = { report, state };
    if (isLast)
      return showGivenUp(
        run,
        last.report,
        only,
        `${forEmpty ? 'empty' : 'finished'} after ${roughDuration(limit.length)}: ${last.state}`,
      );

    log.info({ infraID: only }, `waiting for ${only}: ${state}`);
    showProgress(`waiting for ${only}`);
    const pause = wasFutile ? pauseAfter(0) : pauseBeforeNextLook(looked, limit.elapsed, ports);
    // A timer may fire a moment early.
    const stopped = await attempt(clock.sleep(Math.min(pause, limit.left + 5), run.signal));
    if (stopped) return showGivenUp(run, last.report, only, `finished yet, and the wait was stopped: ${last.state}`);
  }
}
