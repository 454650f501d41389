import { sameJSON, sum } from '../model/collections.ts';
import { ANNOTATION, LEAK_VERDICTS, TAG, type EventReason } from '../model/names.ts';
import type { KubeEvent } from '../model/ports.ts';
import { recordName, type ClusterRecord, type Deletion, type RecordStatus } from '../model/record.ts';
import { annotateRecord, commandLine, reaperCommand } from '../model/shell.ts';
import type { Time } from '../model/values.ts';
import { countsInWords } from '../model/words.ts';

/** The deletions in `after`, less what `before` listed already. */
export function newDeletions(before: ClusterRecord | undefined, after: ClusterRecord): Deletion[] {
  const keyOf = ({ passID, repeat }: Deletion, id: string): string => `${passID} ${repeat} ${id}`;
  const known = new Set(before?.status.deletions?.flatMap((old) => old.ids.map((id) => keyOf(old, id))));
  return (after.status.deletions ?? [])
    .map((deletion) => ({ ...deletion, ids: deletion.ids.filter((id) => !known.has(keyOf(deletion, id))) }))
    .filter(({ ids }) => ids.length > 0);
}

/** The unsticking in `after`, if it is known to have happened and `before` did not say so. */
export const newUnstuck = (
  before: ClusterRecord | undefined,
  { status: { unstuck } }: ClusterRecord,
): RecordStatus['unstuck'] => (unstuck?.pending || sameJSON(unstuck, before?.status.unstuck) ? undefined : unstuck);

function inWords(deletions: Deletion[]): string {
  const counts = Object.fromEntries(
    deletions.map(({ kind }) => [kind, sum(deletions.filter((one) => one.kind === kind).map(({ ids }) => ids.length))]),
  );
  const ids = deletions.flatMap((deletion) => deletion.ids);
  return `${countsInWords(counts)} (${ids.slice(0, 5).join(', ')}${ids.length > 5 ? ', ...' : ''})`;
}

export const isKnownLeak = ({ verdict, leaked }: RecordStatus): boolean =>
  verdict === 'unknown' ? leaked !== undefined : verdict !== undefined && LEAK_VERDICTS.includes(verdict);

const isNews = (status: RecordStatus): boolean => isKnownLeak(status) && !status.tearingDown;

const howToKeep = ({ spec }: ClusterRecord): string =>
  ` If it was deleted by mistake, give its instances the tag ${TAG.keep}=true in AWS, or run: ${annotateRecord(spec.infraID, `${ANNOTATION.enabled}=false`)}`;

/** `toLearnMore` is a command that the reader of these events can run. */
function changesBetween(
  before: ClusterRecord | undefined,
  after: ClusterRecord,
  toLearnMore: string,
): Pick<KubeEvent, 'reason' | 'message'>[] {
  const was = before?.status ?? {};
  const { status, spec } = after;
  const turned = status.verdict !== was.verdict || status.reason !== was.reason;
  const deletions = newDeletions(before, after);
  const unstuck = newUnstuck(before, after);
  const forced = deletions.filter((deletion) => deletion.forced);
  const refusal = status.lastRefusal;
  const kept = (status.steps ?? []).filter(({ state }) => state === 'kept').map(({ kind }) => kind);
  const cause = status.cause ? ` Cause: ${status.cause}.` : '';
  const knownCause = status.cause === 'unknown' ? '' : cause;
  const explain = `Run: ${toLearnMore}`;

  const changes: Record<Exclude<EventReason, 'GateTimedOut'>, string | false | undefined> = {
    Adopted: spec.adoption && spec.adoption.at !== before?.spec.adoption?.at && `Adopted by ${spec.adoption.by}.`,
    LeakFound:
      isNews(status) &&
      !isNews(was) &&
      `${countsInWords(status.leaked ?? {})} left in ${spec.account}/${spec.region}; the cluster is ${status.verdict}` +
        (status.reapAfter ? `, to be reaped after ${status.reapAfter}.` : '.') +
        cause +
        (status.reapAfter && (status.leaked?.instances ?? status.leaked?.machines) ? howToKeep(after) : ''),
    Held: turned && status.verdict === 'held' && `Not reaped: ${status.reason}.${knownCause} ${explain}`,
    Foreign: turned && status.verdict === 'foreign' && `Someone else's (${status.reason}); it will not be reaped.`,
    Reaped: deletions.length > 0 && `Deleted ${inWords(deletions)}.${knownCause}`,
    Forced: forced.length > 0 && `Terminated by force: ${inWords(forced)}.`,
    Refused:
      refusal &&
      (refusal.code !== was.lastRefusal?.code || refusal.kind !== was.lastRefusal.kind) &&
      `AWS refused to delete ${refusal.id}: ${refusal.message}`,
    Unstuck:
      unstuck &&
      `Took Karpenter's finalizer off HostedControlPlane ${unstuck.controlPlane}: no instance is left.${knownCause}`,
    Clean:
      turned &&
      status.verdict === 'clean' &&
      `Nothing is left in AWS of the kinds that are reaped.${kept.length > 0 ? ` Kept: ${kept.join(', ')}.` : ''}`,
    DeletionStuck:
      status.stuck &&
      !was.stuck &&
      `The HostedCluster is still being deleted after its grace period.${cause} ${explain}`,
  };
  return Object.entries(changes).flatMap(([reason, message]) =>
    message ? [{ reason: reason as EventReason, message }] : [],
  );
}

/**
 * The events for one change of a record. Deriving them from what was stored makes each fire once.
 * The record's go to `default`, which a cluster's owner cannot read. So they also go on the HostedCluster, even if that is
 * gone, and there they advise only what needs no CLI of ours.
 */
export function eventsBetween(before: ClusterRecord | undefined, after: ClusterRecord, at: Time): KubeEvent[] {
  const { infraID, hostedCluster } = after.spec;
  const eventsOn = (on: KubeEvent['on'], toLearnMore: string): KubeEvent[] =>
    changesBetween(before, after, toLearnMore).map((change) => ({ ...change, at, on }));
  const describe = commandLine('kubectl', 'describe', 'clusterrecord', recordName(infraID));
  return [
    ...(after.stored ? eventsOn({ kind: 'ClusterRecord', ...after.stored }, reaperCommand('explain', infraID)) : []),
    ...(hostedCluster ? eventsOn({ kind: 'HostedCluster', ...hostedCluster }, describe) : []),
  ];
}
