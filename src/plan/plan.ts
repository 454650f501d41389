/** From observations to plans. `scan`, dry runs, real runs and the recheck all come through here. */
import { fullName } from '../model/cluster.ts';
import { problemOf } from '../model/failure.ts';
import type { Kind } from '../model/names.ts';
import type { ClusterRecord } from '../model/record.ts';
import { isKarpenterKind } from '../model/resource.ts';
import { enabledKinds } from './actions.ts';
import { pastLeakLimit } from './bounds.ts';
import { waveOf } from './canary.ts';
import type { ClusterPlan, Presence } from './cluster-plan.ts';
import { isEnforced } from './enforce.ts';
import { leakStateOf } from './leak-count.ts';
import { changesAt } from './look-again.ts';
import { otherOwnerOf } from './ownership/foreign.ts';
import { intentOf } from '../model/intent.ts';
import { whyUnreadable, resourcesIn, type Observation } from '../model/observation.ts';
import { automaticAdoption, isNamesake, ownRecord } from './ownership/proof.ts';
import { blankRecord, transition } from '../ledger/transition.ts';
import { phaseOf, wasLive } from '../ledger/phase.ts';
import { clustersOf, controlPlanesOf, isLiveIn, mayBeIn, type Snapshot, type Subject } from '../model/snapshot.ts';
import { teardownOf } from './teardown.ts';
import { endpointsToProbe, judge, unknown } from './verdict.ts';

/** The record with what the observation teaches. A stranger with Karpenter resources gets one, which is no proof. */
function learnFrom(observation: Observation, snapshot: Snapshot): ClusterRecord | undefined {
  const { fleet, records, settings, now, looksAgainSoon } = snapshot;
  let record = ownRecord(observation, snapshot);
  if (isLiveIn(fleet, observation)) return record;
  // Another owner ends the proof even when something else could not be read.
  const other = otherOwnerOf(observation, snapshot);
  if (other)
    return record && !other.isUnconfirmed ? transition(record, { type: 'claimed', reason: other.reason, now }) : record;

  const resources = resourcesIn(observation);
  if (!resources) return record;
  const enabled: Kind[] = enabledKinds(record, settings);
  const left = resources.filter(({ kind }) => enabled.includes(kind));
  // A look that is too incomplete for a verdict may still show that the cluster lives, but it adopts nothing.
  const isWhole = !whyUnreadable(observation) && !fleet.peerUnreadable;
  const mayAdopt = isWhole && !observation.claimedBy?.failure;
  const known = records.get(observation.infraID);
  if (isWhole && left.some(({ kind }) => isKarpenterKind(kind))) {
    if (!known) record = blankRecord(observation, fleet.identity);
    else if (known.spec.archivedAt) record = transition(known, { type: 'rediscovered', subject: observation, fleet });
  }
  if (!record || record.spec.archivedAt) return record;
  const look = { observation, left, endpoints: endpointsToProbe(record, fleet), fleet, now, looksAgainSoon };
  const automatic = mayAdopt ? automaticAdoption(record, resources, snapshot) : record.spec.adoption;
  return transition(record, { type: 'looked', look, automatic });
}

function presenceOf(subject: Subject, record: ClusterRecord | undefined, snapshot: Snapshot): Presence {
  const { fleet, settings, now } = snapshot;
  const clusters = clustersOf(fleet, subject.infraID).filter((cluster) => mayBeIn(cluster, subject.scope));
  const named = record?.spec.hostedCluster ?? clusters[0];
  const deletingSince = clusters.find((cluster) => cluster.deletionTimestamp)?.deletionTimestamp;
  const planes = controlPlanesOf(fleet, subject.infraID);
  const namesake = isNamesake(subject, snapshot);
  return {
    hostedCluster: named && fullName(named),
    phase: named && phaseOf(fleet, subject.infraID, record),
    deletingSince,
    isStuck:
      deletingSince !== undefined &&
      now > Date.parse(deletingSince) + (intentOf(record).gracePeriod ?? settings.gracePeriod),
    controlPlane: isLiveIn(fleet, subject) || (namesake && !named) ? undefined : planes[0],
    isNamesake: namesake,
    cameBack: record !== undefined && wasLive(record, fleet.identity),
  };
}

function planOf(observation: Observation, snapshot: Snapshot, othersEndAt?: number): ClusterPlan {
  const { infraID, scope } = observation;
  const record = ownRecord(observation, snapshot);
  let judged: ReturnType<typeof judge>;
  try {
    judged = judge(observation, record, snapshot, othersEndAt);
  } catch (error) {
    // One cluster that we cannot make sense of must not stop the others.
    const problem = problemOf('pass', error, { infraID });
    judged = {
      ...unknown('it could not be judged'),
      problem: { ...problem, message: `${infraID}: ${problem.message}` },
    };
  }
  const plan: ClusterPlan = {
    infraID,
    scope,
    at: snapshot.now,
    observation,
    record,
    holds: [],
    actions: [],
    ...judged,
    enabled: enabledKinds(record, snapshot.settings),
    isEnforced: isEnforced(observation, record?.spec.hostedCluster, snapshot.settings),
    here: presenceOf(observation, record, snapshot),
  };
  return Object.assign(plan, {
    wave: record && judged.actions && waveOf(record, plan, snapshot.settings),
    leak: leakStateOf(plan, snapshot),
    teardown: teardownOf(plan, snapshot),
    changesAt: changesAt(plan, snapshot),
  });
}

/** Every cluster is planned by itself first, since the leak limit counts what is left of the others. */
export function planClusters(observations: Observation[], snapshot: Snapshot): ClusterPlan[] {
  // An infraID has one record. When it is new in two places at once, the first gets it.
  const learned = { ...snapshot, records: new Map(snapshot.records) };
  for (const observation of observations) {
    const record = learnFrom(observation, learned);
    if (record) learned.records.set(observation.infraID, record);
  }
  const plans = observations.map((observation) => planOf(observation, learned));

  const limited = pastLeakLimit(plans, learned);
  return plans.map((plan) => {
    const limit = limited.get(plan);
    if (!limit || !plan.record) return plan;
    if (limit.hold)
      learned.records.set(plan.infraID, transition(plan.record, { type: 'leaked-with-many', count: limit.hold }));
    return planOf(plan.observation, learned, limit.waitUntil);
  });
}
