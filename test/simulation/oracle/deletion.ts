/** Judges a deletion at the moment it is sent. */
import { MINUTE, isMachine, placeOf, type Thing } from '../world.ts';
import { ASSUMPTIONS, AWS_READ_KEEPS, OWNER_READ_KEEPS } from './assumptions.ts';
import { secondRound, wasReapedWhileServed } from './fight.ts';
import { rule, type Facts } from './rules.ts';
import { hearing, isHarmless, traceOf } from './traces.ts';
import type { Witness } from './witness.ts';

/** Three, each 2 minutes after the last. */
const THREE_ATTEMPTS_TAKE = 4 * MINUTE;

const withID = (infraID: string, objects) => objects.filter((one) => one.infraID === infraID);
const hasIn = (clusters, { infraID, scope }: Thing) =>
  withID(infraID, clusters).some((one) => placeOf(one) === placeOf(scope));

function trueFacts({ oracle, world, settings }: Witness, thing: Thing): Facts {
  const { infraID, scope } = thing;
  const memory = oracle.memories.get(infraID);
  return {
    now: world.clock.now(),
    settings,
    world,
    memory,
    word: memory.word,
    hostedClusters: withID(infraID, world.kube.hostedClusters()),
    controlPlanes: withID(infraID, world.kube.controlPlanes()),
    isBraked: world.isBraked(),
    onPeer: hasIn(world.sandbox.peers[0]?.hostedClusters() ?? [], thing),
    onEKS: world.sandbox.aws(scope).eks.has(infraID),
    tags: world.resource(thing)?.tags ?? {},
    instances: world
      .leftOf(infraID, scope)
      .filter(({ kind }) => kind === 'instances')
      .map((one) => ({ bornAt: one.bornAt, tags: world.resource(one).tags })),
  };
}

/** Rules on the truth, except where the pass has a recent answer that differs. `unread` is what it has none about. */
function ruleAsTold(witness: Witness, thing: Thing, truth: Facts, which: 'first' | 'last') {
  const { infraID, kind, id } = thing;
  const place = placeOf(thing.scope);
  const facts = { ...truth };
  const unread: string[] = [];
  let oldestRead = Infinity;
  let shown: number | undefined;
  const use = (key: string, keeps: number, after: number, take) => {
    const isRecent = (one) => one && one.tick >= after && truth.now - one.at <= keeps;
    let told = witness.told.get(key);
    if (!isRecent(told)) return void unread.push(key);
    while (which === 'first' && after > 0 && isRecent(told.previous)) told = told.previous;
    shown ??= told.shown?.get(infraID).index;
    oldestRead = Math.min(oldestRead, told.tick);
    Object.assign(facts, take(told.answer));
  };
  // The owner is read last: after the search, after the wait for the rate limit, and anew for each batch.
  const lookedAt = Math.max(...['all', infraID].map((about) => witness.lastLook.get(`${place} ${about}`) ?? 0));
  const owner = (key, take) => use(key, OWNER_READ_KEEPS, lookedAt, take);
  const aws = (key, take) => use(key, AWS_READ_KEEPS, 0, take);

  owner('hostedClusters', (answer) => ({ hostedClusters: withID(infraID, answer) }));
  owner('controlPlanes', (answer) => ({ controlPlanes: withID(infraID, answer) }));
  owner('suspension', (isBraked) => ({ isBraked }));
  if (witness.settings.hasPeer) owner('peer', (answer) => ({ onPeer: hasIn(answer, thing) }));
  owner(`record ${infraID}`, (word) => ({ word }));
  aws(`eksClusters ${place}`, (answer) => ({ onEKS: answer.includes(infraID) }));
  aws(`find ${place} ${kind} ${infraID}`, (answer) => ({ tags: answer.find((one) => one.id === id)?.tags ?? {} }));
  aws(`find ${place} instances ${infraID}`, (answer) => ({ instances: witness.instancesIn(answer, infraID) }));
  const rulings = witness.oracle.candidates(infraID, shown).map((version) => rule(thing, facts, version));
  return { rulings, oldestRead, unread };
}

/** What forbids this process to delete anything at all. */
function barOn(witness: Witness, { infraID }: Thing) {
  const { command, world, settings } = witness;
  if (!['reap', 'only', 'react'].includes(command)) return command;
  if (!witness.mayWrite(infraID)) return 'only';
  if (witness.toldToStop) return 'sigterm';
  if (world.kube.lease(settings.namespace)?.holder !== witness.id) return 'lease';
}

/** A running instance behind the balancer that may not be terminated, whatever its health. */
function keptTarget({ world, oracle }: Witness, { infraID, targets = [] }: Thing, truth: Facts, readAt: number) {
  if (world.changedAt.get(infraID) > readAt) return;
  const stays = (target: Thing) =>
    oracle
      .candidates(infraID)
      .every((version) => 'objection' in rule(target, { ...truth, tags: world.resource(target).tags }, version));
  return targets
    .map((id) => world.things.get(id))
    .find((one) => world.resource(one)?.state === 'running' && stays(one));
}

export function judgeDeletion(witness: Witness, thing: Thing, how: 'plain' | 'force' | 'lift' | 'unstick') {
  const { oracle, world, settings } = witness;
  const { infraID, id } = thing;
  const object = (why: string, more = '') =>
    oracle.violation(why, `${witness.id} deletes ${id} of ${infraID} (${how})${more && `, but ${more}`}`);
  const bar = barOn(witness, thing);
  if (bar) return object(bar);

  const truth = trueFacts(witness, thing);
  // Other accounts and regions read the owners too, for batches of their own, and those answers may be in flight.
  const first = ruleAsTold(witness, thing, truth, 'first');
  const isAllowed = first.rulings.some((ruling) => 'basis' in ruling);
  const { rulings, oldestRead, unread } = isAllowed ? first : ruleAsTold(witness, thing, truth, 'last');
  if (unread.length > 0) return object(`no recent answer to ${unread[0].split(' ')[0]}`);
  const allowed = rulings.filter((ruling) => 'basis' in ruling);
  if (allowed.length === 0) return object(rulings.at(-1).objection);

  const isMarked = allowed.some(({ forced }) => forced);
  const wasTried = [...(oracle.askedBy.get(id) ?? [])].some((pass) => pass !== witness.id);
  if ((how === 'force' || how === 'lift') && !isMarked && !wasTried) return object('force');
  const triedFor = truth.now - oracle.aimedAt.get(id);
  if (how === 'force' && !isMarked && triedFor < THREE_ATTEMPTS_TAKE) return object('force, too soon');
  if (how === 'lift' && !isMarked && !settings.liftProtection) return object('protection');

  const target = keptTarget(witness, thing, truth, first.oldestRead);
  if (target) return object('target', `it serves ${target.id}, which stays`);

  // An adoption stands until a pass has stored a later life, however many a killed pass was shown.
  const { basis, adoption } = allowed.findLast((ruling) => ruling.adoption) ?? allowed.at(-1);
  oracle.count(`proof: ${basis}`);
  const latest = world.latest(infraID);
  const isRunning = world.isRunning(infraID, thing.scope);
  const trace = isRunning && !world.isLive(infraID) && traceOf(witness, thing, adoption);
  if (trace) return object(`trace, ${trace.name}`, trace.text);
  const gracePeriod = Math.min(...allowed.map((ruling) => ruling.gracePeriod));
  const fight = isMachine(thing) && !world.isLive(infraID) && secondRound(witness, thing, gracePeriod, adoption);
  if (fight) return object('fight', fight);

  const objection = rule(thing, truth, latest).objection ?? (isRunning && 'running');
  if (!objection) return;
  const circumstances = {
    objection,
    basis,
    changedSinceRead: (objection === 'brake' ? world.brakeTick : world.changedAt.get(infraID)) > oldestRead,
    lastWordsLost: !world.hostedCluster(infraID) && world.versions.get(infraID)[truth.memory.stored] !== latest,
    isHarmless: isHarmless(witness, thing),
    isServedHere: !world.unserved.has(infraID) || wasReapedWhileServed(oracle, thing),
    ...hearing(witness, infraID),
  };
  const assumption = ASSUMPTIONS.find(({ explains }) => explains(circumstances));
  if (assumption) oracle.excuse(assumption.name, isRunning && circumstances.isListenedFor);
  else object(`${objection}, in truth`);
}
