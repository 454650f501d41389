/** Why the scheduled passes will not reap a cluster, although its plan has nothing in the way. */
import type { Blocker } from '../model/explanation.ts';
import { PROGRAM } from '../model/names.ts';
import type { Report } from '../model/report.ts';
import { sameScope } from '../model/scope.ts';
import { commandLine } from '../model/shell.ts';
import { HOUR, toTheSecond } from '../model/values.ts';
import { reapToTheEnd, type Explained } from './explained.ts';

const CHECK = 'Reap this one cluster now, or set dryRun: false for the scheduled passes and check that they run.';
const OUTDATED = 'crd-outdated';
const WATCHER_BEHIND = 'watcher-behind';
export const BRAKE_DAMAGED = 'brake-unreadable';

/** What stops every deletion, by hand too. */
export function standstillBlockers({ suspension, brakeDamage, lastPass, settings }: Explained): Blocker[] {
  const found: Blocker[] = [];
  const resume = [commandLine(PROGRAM, 'resume'), commandLine(PROGRAM, 'scan', '--verdict=due')];
  if (brakeDamage) {
    found.push({
      reason: BRAKE_DAMAGED,
      detail: `${brakeDamage}, so nothing is deleted`,
      cure: 'Someone may have meant to suspend. Find out before you resume, which lets everything that is due be deleted. The second command lists that.',
      commands: resume,
    });
  }
  if (suspension) {
    const { by, at, reason, until, after } = suspension;
    const first = after ? 'If etcd was restored, repeat what was lost' : 'Ask them';
    found.push({
      reason: 'suspended',
      detail: `${by} suspended all deletions at ${toTheSecond(at)}${reason ? `: ${reason}` : ''}`,
      cure: `${until ? `It ends at ${toTheSecond(until)}. ` : ''}${first} before you resume, which lets everything that is due be deleted. The second command lists that.`,
      commands: resume,
    });
  }
  const outdated = lastPass?.errors.find(({ code }) => code === OUTDATED);
  if (outdated) {
    found.push({
      reason: OUTDATED,
      detail: `the last pass found that ${outdated.message}`,
      cure: 'Apply the CRD from a checkout of the installed release. Helm does not upgrade CRDs.',
      commands: [commandLine('kubectl', 'apply', '-f', 'chart/crds/')],
    });
  }
  const behind = lastPass?.errors.find(({ code }) => code === WATCHER_BEHIND);
  if (behind) {
    found.push({
      reason: WATCHER_BEHIND,
      detail: `the last pass found that ${behind.message}`,
      cure: "Get the exporter's pod running. If it runs, its log says what it cannot read or store.",
      commands: [commandLine('kubectl', 'logs', '-n', settings.namespace, 'service/karpenter-reaper')],
    });
  }
  return found;
}

function inLastPass({ infraID, scope, now, brakeDamage }: Explained, last: Report): Omit<Blocker, 'commands'>[] {
  const pass = `the last pass, at ${toTheSecond(last.finishedAt)},`;
  const found = [];
  if (now - Date.parse(last.finishedAt) > HOUR)
    found.push({ reason: 'no-pass', detail: `the last pass ran at ${toTheSecond(last.finishedAt)}`, cure: CHECK });
  if (last.dryRun) found.push({ reason: 'dry-run', detail: `${pass} was a dry run`, cure: CHECK });

  const errors = last.errors.filter(
    (error) =>
      error.source !== 'deletion' &&
      ![OUTDATED, WATCHER_BEHIND].includes(error.code) &&
      !(brakeDamage && error.code === BRAKE_DAMAGED) &&
      (error.infraID ?? infraID) === infraID &&
      sameScope({ account: error.account ?? scope.account, region: error.region ?? scope.region }, scope),
  );
  for (const { message, cure = CHECK } of errors.slice(0, 3))
    found.push({ reason: 'pass-failed', detail: `${pass} had an error: ${message}`, cure });

  const entry = last.clusters.find((cluster) => cluster.infraID === infraID && sameScope(cluster, scope));
  if (entry?.resources.some(({ reason }) => reason === 'max-terminations')) {
    const cure = 'Later passes carry on. Raise --max-terminations, or reap this one cluster now.';
    found.push({ reason: 'max-terminations', detail: `${pass} reached --max-terminations`, cure });
  }
  return found;
}

export function passBlockers(plan: Explained): Blocker[] {
  const { verdict, lastPass, isEnforced, settings } = plan;
  const found = [];
  if (!isEnforced && (verdict === 'due' || verdict === 'waiting')) {
    found.push({
      reason: 'not-enforced',
      detail: `--enforce (${settings.enforce.join(', ')}) does not match it, so it gets only dry runs`,
      cure: 'Add it to `enforce`, or reap this one cluster now.',
    });
  }
  if (verdict === 'due' && lastPass) found.push(...inLastPass(plan, lastPass));
  if (verdict === 'due' && !lastPass)
    found.push({ reason: 'no-pass', detail: 'no results of a scheduled pass could be found', cure: CHECK });
  return found.map((one) => ({ ...one, commands: [reapToTheEnd(plan)] }));
}
