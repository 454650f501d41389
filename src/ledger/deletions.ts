/** A record's list of deletions, with those that were sent and whose outcome is not stored yet. */
import { fullName, isDeleting } from '../model/cluster.ts';
import { sum } from '../model/collections.ts';
import { FINALIZER } from '../model/names.ts';
import type { ClusterRecord, Deletion, RecordStatus } from '../model/record.ts';
import { isInstanceKind, isShuttingDown, type Resource } from '../model/resource.ts';
import type { Time } from '../model/values.ts';
import { controlPlanesOf, type Fleet } from '../model/snapshot.ts';

const MOST_DELETIONS = 200;
const MOST_DELETED_IDS = 2000;
/** The batch size of pass/delete/terminate.ts. A request is dropped whole, so a full list may have this much room. */
const MOST_IDS_A_REQUEST = 500;

const orNone = <T>(list: T[]): T[] | undefined => (list.length > 0 ? list : undefined);

/** What passes set out to delete, without storing the outcome. */
export const inFlightIn = ({ terminating, deleting = [] }: RecordStatus): Deletion[] => [
  ...(terminating ? [{ ...terminating, kind: 'instances' as const }] : []),
  ...deleting,
];

/** The requests that ended instances, or may have. Forcing one that was already shutting down ends nothing. */
export const terminationsIn = (status: RecordStatus): (Deletion & { isInFlight?: true })[] =>
  [...(status.deletions ?? []), ...inFlightIn(status).map((sent) => ({ ...sent, isInFlight: true as const }))].filter(
    ({ kind, repeat }) => isInstanceKind(kind) && !repeat,
  );

/** The requests that took what a running cluster would miss, or may have: instances, machines and balancers. */
export const lossesIn = (status: RecordStatus): Deletion[] =>
  [...(status.deletions ?? []), ...inFlightIn(status)].filter(
    ({ kind, repeat }) => (isInstanceKind(kind) || kind === 'load-balancers') && !repeat,
  );

/** The newest, within the bounds. Leftovers have bounds of their own, and this pass's stay until they are counted. */
export function bounded(deletions: Deletion[], serial: number | undefined): Deletion[] | undefined {
  const used = new Map([true, false].map((isTermination) => [isTermination, { requests: 0, ids: 0 }]));
  const fits = (deletion: Deletion): boolean => {
    const tally = used.get(isInstanceKind(deletion.kind)) ?? { requests: 0, ids: 0 };
    tally.ids += deletion.ids.length;
    return (
      (++tally.requests <= MOST_DELETIONS && tally.ids <= MOST_DELETED_IDS) ||
      (serial !== undefined && deletion.serial === serial)
    );
  };
  return orNone(deletions.toReversed().filter(fits).reverse());
}

const isFull = (deletions: Deletion[]): boolean =>
  deletions.length >= MOST_DELETIONS ||
  sum(deletions.map(({ ids }) => ids.length)) > MOST_DELETED_IDS - MOST_IDS_A_REQUEST;

/** If the bounds may have dropped terminations: the time since which all are listed. */
export function wholeSince({ deletions = [] }: RecordStatus): Time | undefined {
  const terminations = deletions.filter(({ kind }) => isInstanceKind(kind));
  // Those from before there were serial numbers shared one bound with the leftovers.
  const unnumbered = deletions.filter(({ serial }) => serial === undefined);
  return [terminations, unnumbered].find(isFull)?.[0]?.at;
}

/** The part of what an earlier pass sent that has gone since, given what is `listed` now. */
export function goneOf(sent: Deletion, listed: Resource[], serial: number | undefined): Deletion[] {
  const staying = listed.filter((resource) => !isShuttingDown(resource) && resource.state !== 'terminated');
  const running = new Set(staying.map(({ id }) => id));
  const ids = sent.ids.filter((id) => !running.has(id));
  const bill = ids.length === sent.ids.length ? sent.bill : undefined;
  return ids.length > 0 ? [{ ...sent, ids, bill, serial, unconfirmed: true }] : [];
}

export function asInFlight(inFlight: Deletion[]): Pick<RecordStatus, 'terminating' | 'deleting'> {
  const instances = inFlight.find(({ kind }) => kind === 'instances');
  return {
    terminating: instances && ({ ...instances, kind: undefined } as RecordStatus['terminating']),
    deleting: orNone(inFlight.filter((one) => one !== instances)),
  };
}

/** The record once EC2 has `listed` the instances of the inFlight batches that `isAsked` picks. */
export function withBatchesResolved(
  record: ClusterRecord,
  isAsked: (batch: Deletion) => boolean,
  listed: Resource[],
  serial: number,
): ClusterRecord {
  const { status } = record;
  const inFlight = inFlightIn(status);
  const gone = inFlight.filter(isAsked).flatMap((sent) => goneOf(sent, listed, serial));
  const deletions = bounded([...(status.deletions ?? []), ...gone], serial);
  return { ...record, status: { ...status, deletions, ...asInFlight(inFlight.filter((one) => !isAsked(one))) } };
}

/** The record once the `fleet` shows whether the finalizer that an earlier pass set out to take off is still on. */
export function withUnstickResolved(record: ClusterRecord, fleet: Fleet, serial: number): ClusterRecord {
  const { spec, status } = record;
  const { unstuck: sent } = status;
  if (!sent?.pending) return record;
  const isStillOn = controlPlanesOf(fleet, spec.infraID).some(
    (plane) =>
      fullName(plane) === sent.controlPlane && isDeleting(plane) && plane.finalizers.includes(FINALIZER.karpenter),
  );
  return { ...record, status: { ...status, unstuck: isStillOn ? undefined : { ...sent, serial, pending: undefined } } };
}
