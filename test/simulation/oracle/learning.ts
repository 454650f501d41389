/** What the reaper may have learned from an answer, and what it must remember from then on. */
import { GATE, INFRA_IDS, MINUTE, OUR_TAG, endpointOf, placeOf } from '../world.ts';
import { API_DIES_WITHIN } from './assumptions.ts';
import { Memory } from './oracle.ts';
import { isDisowned } from './rules.ts';
import type { Witness } from './witness.ts';

/** A list of HostedClusters has been answered. */
export function listed(witness: Witness, clusters) {
  const { oracle, world } = witness;
  for (const [infraID, memory] of oracle.memories) {
    const versions = world.versions.get(infraID);
    const present = clusters.filter((cluster) => cluster.infraID === infraID);
    const indexes = present.map(({ uid }) => versions.findLastIndex(({ life }) => life.uid === uid));
    witness.shown.set(infraID, { index: Math.max(-1, ...indexes), life: oracle.latestLife(infraID) });
    if (!witness.mayWrite(infraID)) continue;

    // The list for overdue gates comes before the records. It is recorded only for an infraID whose gate opens.
    const mayBeOverdue = present.some((one) => one.deletionTimestamp && one.finalizers.includes(GATE));
    if (!witness.told.has('records') && !mayBeOverdue) continue;
    for (const index of indexes) {
      const { life, paused } = versions[index];
      memory.listed.add(versions[index]);
      if (paused || life.index < oracle.latestLife(infraID)) memory.inDoubt = true;
    }
    if (!witness.told.has('records')) continue;

    for (const [at, index] of indexes.entries()) {
      const { life } = versions[index];
      if (life.deletedAt === undefined) continue;
      memory.of(life).graceFrom = life.deletedAt;
      if (present[at].finalizers.join() === GATE) memory.of(life).teardownOver = true;
    }
    // What a life launched that went unrecorded looks just like the launches of the recorded one, from elsewhere.
    const isMissed = ({ life }) =>
      life.index > versions[memory.stored]?.life.index && !present.some(({ uid }) => uid === life.uid);
    if (versions.some(isMissed)) memory.inDoubt = true;
    for (const { life } of versions) if (life.deletedAt) memory.of(life).graceFrom ??= world.clock.now();
  }
}

/** A write of this record has landed. */
export function saved(witness: Witness, { spec, status }) {
  const { oracle, world, command } = witness;
  const { infraID } = spec;
  const memory = oracle.memories.get(infraID);
  if (!memory) return oracle.violation('bystander', `${witness.id} records ${infraID}, which owns nothing`);
  const { life } = witness.shown.get(infraID);
  if (witness.isPass && witness.lastLook.size === 0) witness.store(infraID);

  for (const { ids } of [status.terminating ?? [], status.deleting ?? []].flat())
    ids.forEach((id) => oracle.aimsAt(id));
  if (status.unstuck) oracle.meantToUnstick.add(`${infraID} ${status.unstuck.passID}`);

  if (spec.disowned?.by === witness.id) {
    const isLater = world.versions.get(infraID)[witness.shown.get(infraID).index]?.life.deletedAt === undefined;
    memory.word = { ...memory.word, adoption: undefined, disowned: isLater && world.isLive(infraID) ? life - 1 : life };
    memory.inDoubt = true;
  } else if (spec.adoption?.by === witness.id) {
    witness.store(infraID);
    const overrides = command === 'adopt-override';
    if (overrides && witness.failedCalls.has('peerRecords')) oracle.adoptedBlind.add(infraID);
    const candidates = oracle.candidates(infraID);
    const endpoint = endpointOf(infraID);
    const answer = witness.told.get(`apiAnswers ${endpoint}`)?.answer;
    const hasProof = (version) =>
      version &&
      placeOf(version.life.scope) === placeOf(spec) &&
      !memory.of(version.life).foreign &&
      !isDisowned(memory.word, world, version.life) &&
      !(memory.word.adoption?.life >= version.life.index && !memory.word.adoption.hadProof);
    const hadProof = candidates.some(hasProof);
    if (spec.adoption.keepsClocks) {
      // It says no more than that the limit is to let the cluster pass, so all that holds for a sighting still does.
      if (!hadProof || !witness.settings.bounded) oracle.violation('adoption', `${witness.id} starts no grace period`);
      return oracle.count('adopted past the limit');
    }
    const adoption = {
      hadProof,
      place: placeOf(spec),
      tick: world.tick,
      life,
      overridesPause: overrides && candidates.some((version) => version?.paused),
      overridesAPI:
        overrides &&
        (answer || (spec.adoption.overrides?.includes('api-answers') && oracle.heardAnswering.has(endpoint))),
      overridesPolls:
        overrides && spec.adoption.overrides?.includes('karpenter-active') && oracle.heardPolling.has(infraID),
      learned: { graceFrom: witness.told.get('hostedClusters').at, goneBy: world.clock.now() },
    };
    const elsewhere = candidates.filter((version) => version && placeOf(version.life.scope) !== adoption.place);
    if (elsewhere.length > 0) memory.forgetSightings();
    memory.word = { ...memory.word, adoption, disowned: undefined };
    // A pause that the adopter overrode is settled, and so is whatever was made before the adoption.
    if (witness.twists.size === 0) memory.inDoubt = oracle.mayBeHeard(infraID);
    // The record may have had a sighting in this place after all, and then keeps what that said.
    if (elsewhere.length > 0 && elsewhere.length < candidates.length) memory.inDoubt = true;
  } else return;
  world.changedAt.set(infraID, ++world.tick);
  oracle.count(command === 'disown' ? 'disowned' : 'adopted');
  world.note(`  ${witness.id} is stored for ${placeOf(spec)}`);
}

export function forgot({ oracle }: Witness, infraID: string) {
  oracle.memories.set(infraID, new Memory());
  oracle.count('record expired');
}

export function foundInstances(witness: Witness, infraID: string, place: string, answer) {
  const { taggedSince } = witness.oracle.memories.get(infraID);
  const isTagged = witness.instancesIn(answer, infraID).some(({ tags }) => OUR_TAG in tags);
  if (isTagged && !taggedSince.has(place)) taggedSince.set(place, witness.world.clock.now());
}

/** Nothing disturbed this pass, so it has no excuse for forgetting a sign that it was shown. */
export function passedUndisturbed(witness: Witness) {
  const { oracle, world, told } = witness;
  const { startedAt, startTick } = witness;
  const stood = (moment) => moment?.tick <= startTick;
  for (const infraID of INFRA_IDS.filter((one) => witness.mayWrite(one))) {
    const memory = oracle.memories.get(infraID);
    const [version, ...others] = oracle.candidates(infraID);
    if (world.isLive(infraID)) {
      const isUnchanged = world.changedAt.get(infraID) <= startTick;
      const cameBack = (memory.of(version.life).cameBack ||= isUnchanged && world.isServed(version.life));
      memory.inDoubt = (memory.inDoubt && !cameBack) || version.paused || oracle.mayBeHeard(infraID);
      memory.isRestored &&= !cameBack;
      continue;
    }
    if (version && others.length === 0 && version.life.deletedTick <= startTick)
      memory.of(version.life).lastSaid = version;
    const { adoption } = memory.word;
    const isAdopted = adoption && (version?.life.index ?? -1) <= adoption.life;
    if (others.length > 0 || !(isAdopted || version) || world.latest(infraID)?.life.deletedTick > startTick) continue;
    const learned = isAdopted ? adoption.learned : memory.of(version.life);
    const place = isAdopted ? adoption.place : placeOf(version.life.scope);
    learned.foreign ||= told.get(`eksClusters ${place}`)?.answer.includes(infraID);
    learned.foreign ||= told
      .get('peer')
      ?.answer.some((cluster) => cluster.infraID === infraID && placeOf(cluster) === place);

    const unserved = world.unserved.get(infraID);
    if (stood(unserved) && !oracle.foundUnserved.has(unserved)) oracle.foundUnserved.set(unserved, world.clock.now());
    const hasStopped =
      stood(unserved) && world.changedAt.get(infraID) <= startTick && !world.hasLingeringKarpenter(infraID);
    if (hasStopped && !oracle.foundStopped.has(unserved)) oracle.foundStopped.set(unserved, world.clock.now());
    // Nobody need look at a cluster that is someone else's.
    if (memory.word.disowned !== undefined) continue;
    const there = world.leftOf(infraID).filter((one) => placeOf(one.scope) === place && one.bornTick <= startTick);
    const instances = there.filter(({ kind }) => kind === 'instances');
    if (instances.length > 0) for (const thing of there) oracle.inSight.add(thing);
    const knowsEndpoint = version && placeOf(version.life.scope) === place;
    // Under --react, an API that answers only as its control plane goes cannot be told from that one's last pods.
    const isGoing = world.withPlanes(infraID).every((life) => world.planeOf(life).deletionTimestamp);
    const mayBeDying = witness.settings.react && isGoing && startedAt < oracle.foundUnserved.get(unserved) + MINUTE;
    if (instances.length > 0 && knowsEndpoint && !mayBeDying && stood(world.strayAnswer.get(infraID))) {
      learned.answeredAt = startedAt;
      learned.ranElsewhere ||= startedAt >= oracle.foundUnserved.get(unserved) + API_DIES_WITHIN;
    }
  }
}
