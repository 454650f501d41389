/** Which of the things that a cluster left nobody is going to delete. A wait for those can only time out. */
import type { HoldReason } from '../model/names.ts';
import { isBeingDeleted, type Remnant } from '../model/remains.ts';
import { isHyperShiftGroup } from '../model/resource.ts';
import type { ClusterPlan } from '../plan/cluster-plan.ts';
import { SERVES_OTHERS } from '../plan/keep.ts';

/** Only a person ends these. */
const LASTING_HOLDS: HoldReason[] = ['opted-out', 'paused'];

/** HyperShift deletes things until its HostedCluster is gone. Of a cluster that could not be checked, nothing is sure. */
const mayBeTearingDown = ({ verdict, here }: ClusterPlan): boolean =>
  verdict === 'unknown' || here.controlPlane !== undefined || (here.phase ?? 'gone') !== 'gone';

const willBeReaped = ({ verdict, holds }: ClusterPlan): boolean =>
  verdict !== 'unclaimed' && !holds.some(({ reason }) => LASTING_HOLDS.includes(reason));

/** The IDs of those among `all`, which are known to exist. */
export function abandonedAmong(all: Remnant[], plan: ClusterPlan | undefined): Set<string> {
  if (plan && mayBeTearingDown(plan)) return new Set();
  const toDelete = plan && willBeReaped(plan) ? plan.actions.filter(({ type }) => type !== 'kept') : [];
  const reaped = new Set(toDelete.map(({ resource }) => resource.id));
  const stays = (one: Remnant): boolean => !isBeingDeleted(one) && !reaped.has(one.id);

  // An interface goes with what it is attached to. If that is not in the list, it may have gone already.
  const isAttached = ({ type, state, attachedTo }: Remnant): boolean =>
    type === 'network-interface' && (state !== 'available' || attachedTo !== undefined);
  const staying = new Set(all.filter((one) => !isAttached(one) && stays(one)).map(({ id }) => id));
  for (const one of all) if (isAttached(one) && staying.has(one.attachedTo ?? '')) staying.add(one.id);

  // Likewise, the reaper deletes one of HyperShift's groups as soon as its users have gone.
  for (const { resource, reason } of plan?.actions ?? []) {
    const isInUse = reason === SERVES_OTHERS && isHyperShiftGroup(resource);
    if (isInUse && !resource.traffic?.targets.some((user) => staying.has(user))) staying.delete(resource.id);
  }
  return staying;
}
