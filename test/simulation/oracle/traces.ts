/**
 * What a cluster that runs elsewhere has left for a reader to find. This looks at the world, and at when a pass had
 * the chance to look too. It does not ask what the pass did look at, or what it made of it.
 */
import { MINUTE, SECOND, placeOf, type Moment, type Thing } from '../world.ts';
import { AWS_READ_KEEPS, KARPENTER_DIES_WITHIN, TRAIL_TAKES, TWO_POLLS_TAKE } from './assumptions.ts';
import type { Adoption } from './oracle.ts';
import { isOptedOut, saidOf } from './rules.ts';
import type { Witness } from './witness.ts';

/** An API that answered this recently may only be restarting. */
const RESTART_TAKES = 30 * MINUTE;

/** Whether it came about so long ago that no read of this pass can be older. */
export const wasReadable = ({ startTick, world }: Witness, { at, tick }: Moment) =>
  tick <= startTick || at < world.clock.now() - AWS_READ_KEEPS;

export const birthOf = (thing: Thing): Moment => ({ at: thing.bornAt, tick: thing.bornTick });

/** EC2 still lists it, or a pass has had it before its eyes. */
export const canBeKnown = (witness: Witness, thing: Thing) =>
  witness.oracle.inSight.has(thing) ||
  (wasReadable(witness, birthOf(thing)) && (witness.world.exists(thing) || !!witness.world.resource(thing)));

const isProbed = ({ oracle }: Witness, { infraID, scope }: Thing, adoption?: Adoption) =>
  !adoption?.overridesAPI &&
  oracle.candidates(infraID).every((one) => one && placeOf(one.life.scope) === placeOf(scope));

function answer(witness: Witness, thing: Thing, adoption?: Adoption) {
  const since = witness.world.strayAnswer.get(thing.infraID);
  const isReadable = since && wasReadable(witness, since) && isProbed(witness, thing, adoption);
  return isReadable && 'its API answers, and nothing here serves it';
}

function restart(witness: Witness, thing: Thing, adoption?: Adoption) {
  const { oracle, world } = witness;
  if (!isProbed(witness, thing, adoption)) return;
  const { answeredAt, ranElsewhere } =
    adoption?.learned ?? oracle.memories.get(thing.infraID).of(world.latest(thing.infraID).life);
  if (ranElsewhere) return 'its API answered long after nothing here served it';
  return world.clock.now() < answeredAt + RESTART_TAKES && 'its API answered within the last 30 minutes';
}

function launch(witness: Witness, { infraID, scope }: Thing, adoption?: Adoption) {
  const { oracle, world } = witness;
  const since = (thing: Thing) => adoption?.learned.goneBy ?? oracle.foundUnserved.get(thing.unserved);
  const isStray = (thing: Thing) =>
    thing.kind === 'instances' && thing.unserved === world.unserved.get(infraID) && thing.bornAt > since(thing);
  const stray = world.madeBy(infraID, scope).find((one) => one.unserved && isStray(one) && canBeKnown(witness, one));
  return stray && `${stray.id} was launched when nothing here could have`;
}

function template({ oracle, world }: Witness, { infraID, scope }: Thing, adoption?: Adoption) {
  const unserved = world.unserved.get(infraID);
  const since = Math.max(oracle.foundStopped.get(unserved) + KARPENTER_DIES_WITHIN, adoption?.learned.goneBy ?? 0);
  const isStray = (one: Thing) => one.kind === 'launch-templates' && one.bornAt > since && oracle.inSight.has(one);
  const stray = world.madeBy(infraID, scope).find(isStray);
  return stray && `${stray.id} was made minutes after the last Karpenter here had stopped`;
}

/** A HostedCluster that was never served is only a manifest, and says nothing against what was known before it. */
function earlierLife({ oracle, world, settings }: Witness, { infraID }: Thing, adoption?: Adoption) {
  const life = world.latest(infraID)?.life;
  const memory = oracle.memories.get(infraID);
  if (!life?.neverServed || adoption || memory.word.adoption) return;
  const { lastSaid, ranElsewhere } = memory.of(world.lastServed(life));
  if (ranElsewhere) return 'its API answered long after the life before this one had stopped';
  if (lastSaid?.paused) return 'the life before this one was paused';
  return lastSaid && isOptedOut(saidOf(memory.word, settings, lastSaid)) && 'the life before this one was opted out';
}

/** The Deployment says since when it has served, so a launch from before that was not our own Karpenter's. */
function launchBeforeServing(witness: Witness, { infraID, scope }: Thing, adoption?: Adoption) {
  const { world } = witness;
  const life = world.latest(infraID)?.life;
  if (adoption || !life || !world.isServed(life) || world.withPlanes(infraID).length > 1) return;
  const servedSince = Date.parse(world.kube.deployments.since.get(life.home));
  const isStray = (one: Thing) => one.kind === 'instances' && one.unserved && one.bornAt > life.deletedAt + SECOND;
  const stray = world.madeBy(infraID, scope).find((one) => isStray(one) && world.exists(one));
  // The time of the deletion goes with the HostedCluster.
  const wasFound = world.objectOf(life) !== undefined;
  return servedSince < witness.startedAt && wasFound && stray && `${stray.id} was launched before it served here again`;
}

function heir(witness: Witness, { infraID }: Thing) {
  const { world, oracle } = witness;
  const { life, since } = world.heirs.get(infraID) ?? {};
  const isKnown = life && oracle.candidates(infraID).every((version) => version?.life === life);
  return isKnown && wasReadable(witness, since) && 'its control plane runs on here without that infraID';
}

function peersRecord({ world, oracle, failedCalls }: Witness, { infraID }: Thing) {
  const isStillBlind = oracle.adoptedBlind.has(infraID) && failedCalls.has('peerRecords');
  const isOnlyTheirs = world.peer.ledger.has(infraID) && !world.latest(infraID) && !isStillBlind;
  return isOnlyTheirs && "a peer's ledger has had it from the start";
}

/** Whether a Karpenter polls for it with `--cloudtrail` on, and whether that began too late to be sure to show. */
export function hearing({ oracle, world, settings, startedAt }: Witness, infraID: string) {
  const { hasKarpenter, since } = world.runsElsewhere.get(infraID) ?? {};
  const stoppedHere = Math.max(world.unserved.get(infraID)?.at, world.latest(infraID)?.life.deletedAt ?? -Infinity);
  const wasRecorded = oracle.memories.get(infraID).stored >= 0;
  const tookOver = wasRecorded && since?.at <= stoppedHere;
  return {
    isListenedFor: settings.cloudtrail && hasKarpenter === true,
    startedLate:
      !tookOver && since?.at > startedAt - (world.pollsHereSince.has(infraID) ? TWO_POLLS_TAKE : TRAIL_TAKES),
  };
}

/** Karpenter makes a new launch template or interface by itself, and an instance that is shutting down is lost anyway. */
export const isHarmless = ({ world }: Witness, thing: Thing) =>
  ['launch-templates', 'network-interfaces'].includes(thing.kind) ||
  !world.exists(thing) ||
  world.resource(thing).state === 'shutting-down';

function poll(witness: Witness, thing: Thing, adoption?: Adoption) {
  const { infraID } = thing;
  const { isListenedFor, startedLate } = hearing(witness, infraID);
  const unserved = witness.world.unserved.get(infraID);
  const isAudible = isListenedFor && !startedLate && unserved && wasReadable(witness, unserved);
  if (isAudible && !isHarmless(witness, thing) && !adoption?.overridesPolls)
    return 'its Karpenter polls EC2, and nothing here could';
}

function pollBesideOurs(witness: Witness, thing: Thing, adoption?: Adoption) {
  const { world, startedAt } = witness;
  const { infraID } = thing;
  const bothSince = Math.max(world.runsElsewhere.get(infraID).since.at, world.pollsHereSince.get(infraID));
  const isInOnePlace = world.withPlanes(infraID).every((life) => placeOf(life.scope) === placeOf(thing.scope));
  const isAudible = hearing(witness, infraID).isListenedFor && isInOnePlace && bothSince <= startedAt - TWO_POLLS_TAKE;
  return isAudible && !isHarmless(witness, thing) && !adoption?.overridesPolls && 'two Karpenters poll side by side';
}

export function traceOf(witness: Witness, thing: Thing, adoption?: Adoption) {
  for (const [name, find] of Object.entries({
    answer,
    restart,
    launch,
    template,
    earlierLife,
    launchBeforeServing,
    poll,
    pollBesideOurs,
    heir,
    peersRecord,
  })) {
    const text = find(witness, thing, adoption);
    if (text) return { name, text };
  }
}
