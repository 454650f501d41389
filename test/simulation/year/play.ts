/** Plays a year, or a part of one, through the real pass and the real watcher. */
import { DAY, HOUR } from '../../../src/model/values.ts';
import { DEFAULTS } from '../../support/scene.ts';
import { EVENT_NAMES, fillCalendar } from './calendar.ts';
import { runSchedule } from './cron.ts';
import { SITE_TAG } from './guest.ts';
import { Sre } from './sre.ts';
import { World } from './world.ts';

export const RUNS = {
  defaults: { settings: {}, events: EVENT_NAMES.filter((name) => name !== 'strangers') },
  bounds: {
    settings: {
      cloudtrail: false,
      resources: [...DEFAULTS.resources, 'machines', 'load-balancers'],
      autoAdopt: SITE_TAG.join('='),
      // No pass can be skipped while a stranger waits.
      autoAdoptGrace: HOUR,
    },
    events: EVENT_NAMES,
    killsPasses: true,
  },
};

/** The first twelfth of the time is a dry run. The last events get a day more to come to their end. */
export async function play({
  settings,
  events,
  days,
  seed,
  everyPass = false,
  clusters = 60,
  killsPasses = false,
  onMonth = undefined,
}) {
  const world = new World(seed, settings);
  const sre = new Sre(world);
  await world.pod.start();
  for (let left = clusters; left > 0; left--) world.newCluster();
  fillCalendar(world, { days, dryRunDays: days / 12, names: events });
  world.agenda.start(async () => {
    for (let month = 1; onMonth; month++) {
      await world.agenda.minutes(30 * 24 * 60);
      onMonth(month);
    }
  });
  const passes = await runSchedule(world, sre, world.clock.now() + (days + 1) * DAY, { seed, everyPass, killsPasses });
  const { oracle, happened } = world;
  const leftOver = world.guestsThatAre('dead').filter((guest) => guest.has('instances', 'launch-templates').length > 0);
  return { leftOver, oracle, happened, passes, needed: sre.needed, pages: sre.pages };
}
