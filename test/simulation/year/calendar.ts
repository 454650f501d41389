/** How often each event happens, and when. */
import { DAY } from '../../../src/model/values.ts';
import * as events from './events.ts';
import type { World } from './world.ts';

const YEAR = 365;

/** The variants of an event take turns. A run that is shorter than a year still has each of them once. */
const EVENTS = [
  { name: 'deletion', inAYear: 584, play: events.deletion, variants: ['orderly'] },
  { name: 'deletion', inAYear: 145, play: events.deletion, variants: Object.keys(events.BAD_WAYS) },
  { name: 'first leak', inAYear: 1, play: events.deletion, variants: ['finalizers-stripped'], during: 'dry run' },
  { name: 'batch', inAYear: 26, play: events.batch },
  { name: 'migration by the book', inAYear: 12, play: events.migrationByTheBook },
  { name: 'silent migration', inAYear: 24, play: events.silentMigration, variants: Object.keys(events.LEFT_BEHIND) },
  { name: 'opt-out at the last moment', inAYear: 6, play: events.lastMomentOptOut },
  { name: 'restore and removal', inAYear: 12, play: events.restoreAndRemoval, variants: events.MOMENTS },
  { name: 'restart of the watcher', inAYear: 52, play: events.restart, variants: events.RESTARTS },
  { name: 'outage of the watcher', inAYear: 3, play: events.outage, variants: events.RESTARTS },
  { name: 'bad sync', inAYear: 2, play: events.badSync, variants: Object.keys(events.PRUNES), during: 'reaping' },
  { name: 'strangers', inAYear: 12, play: events.strangers, variants: Object.keys(events.STRANGERS) },
];

export const EVENT_NAMES = EVENTS.map(({ name }) => name);

/** Puts the named events on the agenda, each at a random time. */
export function fillCalendar(world: World, { days, dryRunDays, names }) {
  const { agenda, dice } = world;
  const start = world.clock.now();
  const onDay = (day: number, script) =>
    agenda.start(async () => {
      await agenda.at(start + Math.round(day * DAY));
      await script();
    });

  onDay(dryRunDays, () => (world.isDryRun = false));
  for (const { name, inAYear, play, variants = [''], during } of EVENTS.filter((one) => names.includes(one.name))) {
    const [first, last] = { 'dry run': [0, dryRunDays / 2], reaping: [dryRunDays, days] }[during] ?? [0, days];
    const times = Math.max(variants.length, Math.round((inAYear * days) / YEAR));
    for (let turn = 0; turn < times; turn++) {
      const variant = variants[turn % variants.length];
      onDay(dice.between(first, last), () => {
        world.note(variant ? `${name}: ${variant}` : name);
        return play(world, variant);
      });
    }
  }
}
