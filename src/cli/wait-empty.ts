/** `--wait --for empty`: what the lists of remains of one look say. */
import { Failure } from '../model/failure.ts';
import { inTheWay, namesInWords, typesInWords, type Remains } from '../model/remains.ts';
import type { PrintedReport } from '../model/report.ts';
import { whereSearched } from '../report/sentences.ts';

/** Why the wait is not over, if it is not. `state` is why one for `clean` is not. */
export function whyNotEmpty(report: PrintedReport, lists: Remains[], state: string | undefined): string | undefined {
  const left = lists.flatMap(inTheWay);
  const isUnconfirmed = left.some(({ confirmed }) => !confirmed);
  const doubt = isUnconfirmed ? ' (some may be gone: EC2 could not be asked, and `doctor` says why)' : '';
  if (left.length > 0) return `${state ? `${state}; ` : ''}in the way: ${namesInWords(left)}${doubt}`;
  const unread = lists.find(({ inconclusive }) => inconclusive);
  if (state !== undefined || (report.remains && !unread)) return state;
  return `what is left could not be listed: ${(unread ?? report).errors[0]?.message ?? 'the check was cut off'}`;
}

/** Why no later look will find it empty, if so. Of a list's failures, only a denial is among the report's errors. */
export function whyNeverEmpty(report: PrintedReport, lists: Remains[]): string | undefined {
  const unread = lists.filter(({ inconclusive }) => inconclusive);
  const refusal = unread
    .flatMap(({ errors, region }) => errors.filter((error) => error.region === region))
    .find((error) => error.barred ?? report.errors.includes(error));
  if (refusal) return `what is left may not be listed: ${refusal.message}`;
  const left = lists.flatMap(inTheWay);
  if (unread.length > 0 || left.length === 0 || !left.every(({ abandoned }) => abandoned)) return undefined;
  return `nobody is going to delete ${namesInWords(left)}`;
}

/** A mistyped name has nothing in the way either, and must not pass for empty. */
export const unknownTarget = (report: PrintedReport, infraID: string): Failure =>
  new Failure('usage', `nothing is known of ${infraID}: no HostedCluster, ClusterRecord or tag has that infraID`, {
    cure: `Check the name: it is spec.infraID, which may not be the HostedCluster's name. ${whereSearched(report, 20)}`,
  });

export function emptinessInWords(lists: Remains[], forEmpty: boolean): string {
  const left = lists.flatMap(inTheWay);
  if (left.length > 0) return ` It is not empty: ${typesInWords(left)} left, which \`--for empty\` waits for.`;
  if (!forEmpty) return '';
  return lists.every(({ complete }) => complete)
    ? ' It is empty: nothing is in the way.'
    : ' It is empty, as far as could be read.';
}
