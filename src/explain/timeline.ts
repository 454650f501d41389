/** What the ledger remembers: of one cluster, of one instance, and how far back. */
import type { ClusterExplanation } from '../model/explanation.ts';
import type { ClusterRecord, Deletion, AuditInfo } from '../model/record.ts';
import type { Resource } from '../model/resource.ts';
import { toTheSecond, toTime, type Time } from '../model/values.ts';
import { inFlightIn } from '../ledger/deletions.ts';
import type { Snapshot } from '../model/snapshot.ts';
import type { Explained } from './explained.ts';

/** Records of older releases have only the proof. */
const byWhatRight = ({ proof, dueBy, actor, principal }: AuditInfo): string =>
  Object.entries({ Proof: proof, 'Due by': dueBy, Actor: actor, Principal: principal })
    .flatMap(([label, value]) => (value ? `${label}: ${value}` : []))
    .join('. ');

function howDeleted(deletion: Deletion): string {
  const { passID, requestID, forced, unconfirmed } = deletion;
  const request = requestID ? `, AWS request ${requestID}` : '';
  const doubt = unconfirmed ? ' (the call failed or was cut off, and a later pass found it gone)' : '';
  return `${forced ? 'by force, ' : ''}in pass ${passID}${request}${doubt}. ${byWhatRight(deletion)}`;
}

type Moment = [at: Time | undefined, what: string];

function deedsIn({ status }: ClusterRecord): Moment[] {
  const { lastRefusal, unstuck, deletions = [] } = status;
  return [
    [lastRefusal?.at, `AWS refused to delete ${lastRefusal?.id} (${lastRefusal?.code})`],
    ...inFlightIn(status).map((sent): Moment => [
      sent.at,
      `pass ${sent.passID} set out to delete ${sent.ids.join(', ')}. ${byWhatRight(sent)}`,
    ]),
    ...deletions.map((one): Moment => [one.at, `deleted ${one.ids.join(', ')} ${howDeleted(one)}`]),
    ...(unstuck ? [unstuck] : []).map((one): Moment => [
      one.at,
      `pass ${one.passID} ${one.pending ? 'set out to take' : 'took'} Karpenter's finalizer off ${one.controlPlane}. ${byWhatRight(one)}`,
    ]),
    [status.cleanSince, 'found nothing left of the kinds that are reaped'],
  ];
}

export function timelineOf({ record, reapAfter, waitsFor }: Explained): ClusterExplanation['timeline'] {
  if (!record) return [];
  const { spec } = record;
  const { hostedCluster: seen } = spec;
  const because = (reason?: string): string => (reason ? `: ${reason}` : '');
  const moments: Moment[] = [
    [record.stored && seen?.firstSeenAt, 'first seen on this management cluster'],
    [spec.pausedAt, 'seen paused'],
    [seen?.deletionTimestamp, 'the HostedCluster was deleted'],
    [seen?.stoppedAt, 'its control plane here stopped'],
    [seen?.controlPlaneGoneAt, 'its control plane was found gone'],
    [seen?.teardownOverAt, 'normal teardown was over, with only our finalizer left'],
    [seen?.goneAt, 'the HostedCluster was found gone'],
    [spec.unseenAt, 'the watcher had not seen it go'],
    [spec.tooManyLeaks?.at, `${spec.tooManyLeaks?.clusters} clusters had leaked within 24 hours, past --leak-limit`],
    [
      spec.api?.answeredAt,
      `its API server ${spec.api?.stopping ? 'was still stopping' : 'answered, although no control plane here ran it'}`,
    ],
    [
      spec.api?.silentSince,
      `its API server stopped answering${spec.api?.stopping ? '' : ', and the grace period started again'}`,
    ],
    [seen?.outage?.endedAt, 'its control plane here ran again'],
    [seen?.ownKarpenter?.stoppedAt, 'its Karpenter here stopped'],
    [seen?.heir?.goneAt, `${seen?.heir?.name}, which ran it under another infraID, was found gone`],
    [spec.relaunch?.at, `${spec.relaunch?.id} was launched, although no Karpenter here could have done that`],
    [spec.relaunching?.at, `${spec.relaunching?.id} was launched, after we had begun to terminate`],
    [spec.karpenterActiveAt, 'a Karpenter polled EC2 for it, as CloudTrail shows'],
    [spec.quietSince, 'found no Karpenter instance, and no launch since'],
    [spec.adoption?.at, `adopted by ${spec.adoption?.by}${because(spec.adoption?.reason)}`],
    [spec.disowned?.at, `disowned by ${spec.disowned?.by}${because(spec.disowned?.reason)}`],
    [spec.foreign?.at, `found to be someone else's (${spec.foreign?.reason})`],
    [
      reapAfter === undefined ? undefined : toTime(reapAfter),
      `the end of the ${waitsFor ? `wait for ${waitsFor}` : 'grace period'}`,
    ],
    ...deedsIn(record),
    [spec.archivedAt, 'its record was archived: it is kept for its deletions, and proves nothing'],
  ];
  return moments.flatMap(([at, what]) => (at ? { at, what } : [])).sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/** "Who terminated this instance, and why?", if it was us. */
export function ourDeletionOf(id: string, { spec, status }: ClusterRecord): string | undefined {
  const deletion = status.deletions?.find(({ ids }) => ids.includes(id));
  if (deletion)
    return `karpenter-reaper terminated ${id} of ${spec.infraID} at ${toTheSecond(deletion.at)}, ${howDeleted(deletion)}.`;
  const sent = inFlightIn(status).find(({ ids }) => ids.includes(id));
  if (!sent) return undefined;
  return `Pass ${sent.passID} set out to terminate ${id} of ${spec.infraID} at ${toTheSecond(sent.at)}, and has not stored the outcome. ${byWhatRight(sent)}.`;
}

/** What to say of an instance that the ledger does not list as deleted. */
export function notOurDeletion({ id, state = 'there' }: Resource): string {
  if (state === 'terminated' || state === 'shutting-down') {
    return `${id} is ${state}, but no ClusterRecord lists it as terminated by karpenter-reaper. CloudTrail's TerminateInstances events say who did.`;
  }
  return `${id} is ${state}; karpenter-reaper has not terminated it.`;
}

/** The oldest thing that a stored record tells of. */
export function startOf({ stored, spec, status }: ClusterRecord): number {
  const times = stored ? [spec.hostedCluster?.firstSeenAt, spec.adoption?.at, status.deletions?.[0]?.at] : [];
  return Math.min(...times.map((at) => Date.parse(at ?? '') || Infinity));
}

/** The start of the time for which terminations are kept, or the ledger's oldest entry if that is later. */
export function horizonOf({ records, settings, now }: Snapshot): Time | undefined {
  const oldest = [...records.values()].reduce((least, record) => Math.min(least, startOf(record)), Infinity);
  const keptFor = Math.max(settings.retention, settings.historyRetention);
  return oldest === Infinity ? undefined : toTime(Math.max(oldest, now - keptFor));
}
