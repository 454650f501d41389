/** What people and machines do in the year. Each event is a script. */
import { SECOND } from '../../../src/model/values.ts';
import { ours } from '../../support/scene.ts';
import type { Guest } from './guest.ts';
import { HANGS, LEAKS, STICKS, Teardown } from './teardowns.ts';
import { PASSES_APART, type World } from './world.ts';

export const BAD_WAYS = { ...LEAKS, ...STICKS, ...HANGS };

/** A cluster that is meant to go is deleted, in order or in one of the `BAD_WAYS`. */
async function tearDown(world: World, guest: Guest, way: string) {
  Object.assign(guest, { fate: 'dead', story: way });
  const teardown = new Teardown(world, guest);
  if (way === 'orderly') return teardown.orderly();
  if (!(way in HANGS)) world.agenda.start(() => timeLeak(world, guest, way in LEAKS ? 'plain' : 'stuck'));
  await BAD_WAYS[way](teardown, guest, world);
}

/** The time is not taken of a leak that the reaper is meant to leave to a person. */
async function timeLeak(world: World, guest: Guest, sort: string) {
  const leak = world.oracle.leaks(guest, sort);
  await world.agenda.until(() => {
    if (world.isDryRun) leak.untimed ??= 'in the dry run';
    if (world.badSync) leak.untimed ??= 'during a bad sync';
    if (world.isUnwatched) leak.untimed ??= 'while the watcher was down for long';
    return guest.has('instances', 'launch-templates').length === 0;
  });
  world.oracle.leakEnded(leak);
}

/** The fleet keeps its size. */
function takeAndReplace(world: World, story: string) {
  const guest = world.take(story);
  world.newCluster();
  return guest;
}

export const deletion = (world: World, way: string) => tearDown(world, takeAndReplace(world, way), way);

/** A test run makes a dozen clusters, and deletes them together. A fifth of these go wrong too. */
export async function batch(world: World) {
  const { agenda, dice } = world;
  const guests = Array.from({ length: 12 }, () => Object.assign(world.newCluster(), { isTaken: true }));
  await agenda.minutes(dice.between(60, 240));
  for (const guest of guests) {
    const way = dice.count(1, 5) === 1 ? dice.pick(...Object.keys(BAD_WAYS)) : 'orderly';
    agenda.start(() => tearDown(world, guest, way));
    await agenda.minutes(dice.between(0, 0.2));
  }
}

/** A cluster that runs elsewhere is deleted there in the end, in order. */
async function endsElsewhere(world: World, guest: Guest) {
  await world.agenda.minutes(world.dice.between(3, 40) * 24 * 60);
  guest.fate = 'dead';
  for (const karpenter of guest.karpenters) karpenter.stoppedAt = Math.min(karpenter.stoppedAt, world.clock.now());
  world.answering.delete(guest.endpoint);
  guest.destroy('instances', 'machines', 'load-balancers', 'launch-templates');
}

/** The steps of docs/migration.md. */
export async function migrationByTheBook(world: World) {
  const { agenda, dice, cluster } = world;
  const guest = takeAndReplace(world, 'migrated by the book');
  await agenda.until(() => cluster.ledger.has(guest.infraID));
  cluster.annotateRecord(guest.infraID, ours({ enabled: 'false' }));
  world.edit(guest.infraID, { pausedUntil: 'true' });
  await agenda.minutes(dice.between(10, 40));
  guest.startElsewhere();
  await agenda.minutes(dice.between(1, 20));
  new Teardown(world, guest).strip();
  await agenda.minutes(dice.between(5, 90));
  await world.disown([guest.infraID]);
  cluster.annotateRecord(guest.infraID, ours({ enabled: undefined }));
  await endsElsewhere(world, guest);
}

/** What becomes of the control plane that a migrated cluster leaves here. */
export const LEFT_BEHIND = {
  stripped: (teardown) => teardown.strip(),
  'scaled down'(teardown, guest) {
    guest.setApi('down');
    guest.stopKarpenter();
    teardown.begin();
  },
  'with its API down and its Karpenter polling'(teardown, guest) {
    guest.setApi('down');
    teardown.begin();
  },
  'still serving': (teardown) => teardown.begin(),
};

/** Nobody tells the reaper. The cluster is idle and private, and has room to spare. */
export async function silentMigration(world: World, how: string) {
  const guest = takeAndReplace(world, `migrated silently, ${how}`);
  Object.assign(guest, { isPublic: false, spare: world.dice.pick(0.25, 0.5) });
  guest.startElsewhere();
  await world.agenda.minutes(world.dice.between(1, 20));
  LEFT_BEHIND[how](new Teardown(world, guest), guest);
  await endsElsewhere(world, guest);
}

/** Its owner opts it out, and removes it seconds later, to keep its workers for some days. */
export async function lastMomentOptOut(world: World) {
  const guest = takeAndReplace(world, 'opted out at the last moment');
  world.edit(guest.infraID, { annotations: ours({ enabled: 'false' }) });
  await world.agenda.minutes(0.1);
  Object.assign(guest, { fate: 'moved', isPublic: false });
  new Teardown(world, guest).strip();
  await endsElsewhere(world, guest);
}

const WHILE_RESTARTING = 'while the watcher restarts';
const MINUTES_AFTER_LEAK = {
  'in its grace period': 22,
  'between two waves': 42,
  'after the last wave': 80,
  [WHILE_RESTARTING]: 32,
};
export const MOMENTS = Object.keys(MINUTES_AFTER_LEAK);

/** A leaked cluster is wanted after all. It is restored and pruned between two passes, and restored for good later. */
export async function restoreAndRemoval(world: World, moment: string) {
  const { agenda, clock, dice } = world;
  const guest = world.take(`restored and removed between two passes, ${moment}`);
  const teardown = new Teardown(world, guest);
  guest.fate = 'dead';
  teardown.strip();
  await agenda.minutes(MINUTES_AFTER_LEAK[moment]);
  await agenda.at(Math.ceil(clock.now() / PASSES_APART) * PASSES_APART + 40 * SECOND);
  if (moment === WHILE_RESTARTING) agenda.start(() => restart(world, 'alone', 4));
  await agenda.minutes(0.1);
  guest.host();
  await agenda.minutes(dice.between(0.5, 3.5));
  guest.fate = 'pruned';
  teardown.strip();
  await agenda.minutes(dice.between(20, 28));
  restore(guest);
}

export function restore(guest: Guest) {
  if (guest.fate !== 'pruned' || guest.isHere) return;
  guest.host();
  guest.isTaken = false;
}

export const PRUNES = {
  'all at once': { minutesApart: 0, way: 'finalizers-stripped' },
  'two minutes apart': { minutesApart: 2, way: 'api-down, from 4.22' },
};

/** GitOps prunes a third of the fleet, whose workers run on. It goes on until a person reverts it. */
export async function badSync(world: World, pace: string) {
  const { agenda } = world;
  const { minutesApart, way } = PRUNES[pace];
  await agenda.until(() => !world.badSync);
  const sync = (world.badSync = world.oracle.badSyncBegins());
  for (let left = Math.round(world.guestsThatAre('live').length / 3); left > 0 && world.badSync === sync; left--) {
    const guest = Object.assign(world.take(`pruned by a bad sync, ${pace}`), { fate: 'pruned' });
    agenda.start(async () => await LEAKS[way](new Teardown(world, guest), guest, world));
    await agenda.minutes(minutesApart);
  }
  // With no page, the owners notice.
  await agenda.minutes(180);
  if (world.badSync === sync) await revertSync(world);
}

export async function revertSync(world: World) {
  world.badSync = undefined;
  await world.agenda.minutes(1);
  for (const guest of world.guestsThatAre('pruned')) restore(guest);
}

const MEANWHILE = {
  alone: () => undefined,
  'during a leak': (world) => deletion(world, 'finalizers-stripped'),
  'during an opt-out': lastMomentOptOut,
};
export const RESTARTS = Object.keys(MEANWHILE);

/** The watcher's pod is killed. An API server keeps changes for 5 minutes, so the next pod can replay them. */
export async function restart(world: World, meanwhile: string, minutes = world.dice.between(0.2, 3)) {
  const { agenda, pod } = world;
  await agenda.until(() => pod.watcher !== undefined);
  pod.forget();
  pod.kill();
  world.isUnwatched = minutes > 5;
  agenda.start(async () => await MEANWHILE[meanwhile](world));
  await agenda.minutes(minutes);
  if (world.isUnwatched) pod.forget();
  world.isUnwatched = false;
  await pod.start();
}

/** It cannot be scheduled for 20 minutes, and what happened meanwhile cannot be replayed. */
export const outage = (world: World, meanwhile: string) => restart(world, meanwhile, 20);

export const STRANGERS = {
  'one that is dead': { count: 1, runs: false },
  'one that runs': { count: 1, runs: true },
  'sixteen that run': { count: 16, runs: true },
};

/** Workers with this site's tag turn up, whose HostedCluster was never here. */
export function strangers(world: World, which: string) {
  const { count, runs } = STRANGERS[which];
  for (let left = count; left > 0; left--) {
    const guest = Object.assign(world.newGuest(), { fate: 'dead', story: 'a stranger', isPublic: false });
    world.oracle.removed(guest);
    if (runs) guest.startElsewhere();
    world.agenda.start(() => endsElsewhere(world, guest));
  }
}
