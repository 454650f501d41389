/** The decision table. The first rule that fits wins. */
import { unique } from '../model/collections.ts';
import type { Kind } from '../model/names.ts';
import type { ClusterRecord } from '../model/record.ts';
import { actionsFor, enabledKinds, harmsIfRunning, isLeak, reasonsToKeep, type Reach } from './actions.ts';
import type { ClusterPlan } from './cluster-plan.ts';
import { otherOwnerOf } from './ownership/foreign.ts';
import { graceOf } from './grace.ts';
import { holdsOn } from './holds/index.ts';
import { whyUnreadable, instancesIn, resourcesIn, unreadableKinds, type Observation } from '../model/observation.ts';
import { proofIn, whyUnproven } from './ownership/proof.ts';
import { damageOf } from '../model/stored/record.ts';
import { isLiveIn, isServedHere, whyServingIsUnknown, type Fleet, type Snapshot } from '../model/snapshot.ts';
import { listeningFor } from './cloudtrail.ts';
import { hasBeenQuiet, stuckControlPlane } from './unstick.ts';

type Judgement = Pick<ClusterPlan, 'verdict'> & Partial<ClusterPlan>;

export const unknown = (reason: string): Judgement => ({ verdict: 'unknown', reason, detail: reason });

/** Its last address, and that of an earlier HostedCluster that still counts. One that a live cluster here has now is left out. */
export function endpointsToProbe(record: ClusterRecord | undefined, fleet: Fleet): string[] {
  const known = [record?.spec.hostedCluster?.endpoint, record?.spec.reappeared?.endpoint];
  return unique(known.flatMap((endpoint) => (endpoint && !fleet.liveEndpoints.has(endpoint) ? endpoint : [])));
}

/** Why a sign of life may have been missed, or cannot be judged. */
function whySignsAreUnclear(
  observation: Observation,
  record: ClusterRecord | undefined,
  { fleet, settings }: Snapshot,
): Judgement | undefined {
  const { infraID, api, terminated, claimedBy } = observation;
  if (terminated?.failure) return unknown(`its terminated instances could not be read (${terminated.failure.code})`);
  if (claimedBy?.failure && record?.spec.adoption?.rule !== undefined)
    return unknown(`a peer's records could not be read (${claimedBy.failure.code})`);
  if (endpointsToProbe(record, fleet).length > 0) {
    if (!api?.value) return unknown('its API server was not asked in this pass');
    if (api.value === 'served-here' && !isServedHere(fleet, infraID))
      return unknown('its control plane stopped while this pass ran');
  }
  const problem = whyServingIsUnknown(fleet, infraID);
  if (!problem) return undefined;
  const deletedAt = Date.parse(
    record?.spec.hostedCluster?.deletionTimestamp ?? record?.spec.hostedCluster?.goneAt ?? '',
  );
  const hasLaunched = instancesIn(observation).some(({ createdAt = '' }) => Date.parse(createdAt) > deletedAt);
  if (api?.value !== 'answers' && !hasLaunched && !settings.cloudtrail) return undefined;
  return { ...unknown(`whether its control plane here still serves could not be read (${problem.code})`), problem };
}

/**
 * `record` is the one for this account and region, and has already learned from the observation. `othersEndAt` is as in
 * `AtStake`.
 */
export function judge(
  observation: Observation,
  record: ClusterRecord | undefined,
  snapshot: Snapshot,
  othersEndAt?: number,
): Judgement {
  const { fleet, settings, now } = snapshot;
  if (isLiveIn(fleet, observation)) return { verdict: 'live' };

  const resources = resourcesIn(observation);
  const acting = (judgement: Judgement, reach: Reach = 'none'): Judgement => ({
    ...judgement,
    actions: actionsFor(resources ?? [], reach, record, snapshot),
  });
  const damage = record && damageOf(record);
  if (damage) return acting({ ...unknown('its record cannot be read'), problem: damage });
  const blind = whyUnreadable(observation) ?? fleet.peerUnreadable;
  if (blind) return acting(unknown(blind));
  const other = otherOwnerOf(observation, snapshot);
  if (other) return { verdict: 'foreign', reason: other.reason, detail: other.detail };
  if (!resources) return unknown('its resources were not searched for in this pass');

  const enabled: Kind[] = enabledKinds(record, settings);
  const reasons = reasonsToKeep(resources, record, snapshot);
  const left = resources.filter(({ id }) => isLeak({ reason: reasons.get(id) }));
  const unreadable = unreadableKinds(observation).filter((kind) => enabled.includes(kind));
  const isClean = left.length === 0 && unreadable.length === 0;
  const proof = proofIn(record, fleet);
  const unclear = whySignsAreUnclear(observation, record, snapshot);
  if (unclear && left.length > 0) return acting(unclear);
  // Not clean, but no reason to raise a leak either where there was none.
  if (left.length === 0 && !isClean && (!proof || record?.status.verdict === 'clean')) {
    return acting(unknown(`its ${unreadable.join(', ')} could not be read`));
  }
  if (!record || !proof)
    return acting(
      isClean ? { verdict: 'clean' } : { verdict: 'unclaimed', detail: whyUnproven(observation, snapshot) },
    );

  const holds = holdsOn(record, snapshot, left);
  const grace = graceOf(record, snapshot, left.some(harmsIfRunning) ? { othersEndAt } : undefined);
  const isPastGrace = grace !== undefined && now >= grace.end;
  const isFreeToReap = isPastGrace && holds.length === 0 && !unclear;
  const unstick =
    isFreeToReap && hasBeenQuiet(record, observation) ? stuckControlPlane(observation.infraID, snapshot) : undefined;
  const proven = { proof, holds, isFreeToReap, isPastGrace, unstick, dueBy: grace?.dueBy };
  if (isClean) return acting({ ...proven, verdict: 'clean' });
  if (holds[0]) return acting({ ...proven, verdict: 'held', reason: holds[0].reason, detail: holds[0].detail });
  if (!grace) return acting(unknown('it came back while this pass ran'));

  const timing = { ...proven, reapAfter: grace.end, detail: proof };
  const judgement =
    now >= grace.end
      ? acting({ ...timing, verdict: 'due' }, 'all')
      : acting(
          { ...timing, verdict: 'waiting', waitsFor: grace.waitsFor },
          now >= grace.tagsCountFrom ? 'marked' : 'none',
        );
  const isHarmful = judgement.actions?.some(({ type, resource }) => type === 'delete' && harmsIfRunning(resource));
  if (!isHarmful || listeningFor(record, settings, now) === undefined) return judgement;
  const { trail } = observation;
  if (!trail) return acting({ ...unknown('CloudTrail was not asked in this pass'), needsTrail: true });
  return trail.failure ? acting(unknown(`CloudTrail could not be read (${trail.failure.code})`)) : judgement;
}
