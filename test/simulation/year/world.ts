/** A management cluster with its guests, the watcher's pod, and an AWS account. It follows none of the product's rules. */
import { MINUTE, toTime } from '../../../src/model/values.ts';
import { DEFAULTS, Scene } from '../../support/scene.ts';
import { WatcherPod } from '../../support/watcher.ts';
import { Agenda } from './agenda.ts';
import { Dice } from './dice.ts';
import { Guest } from './guest.ts';
import { Oracle } from './oracle.ts';
import { speedUp } from './speed.ts';

/** The chart's default schedule. */
export const PASSES_APART = 5 * MINUTE;

/** A look-up reads the newest 1,500 events, and 60 Karpenters make 120 a minute. */
const NEWEST_EVENTS_COVER = 12 * MINUTE;

export class World extends Scene {
  readonly dice: Dice;
  readonly agenda = new Agenda(this.clock);
  readonly oracle = new Oracle(this.clock);
  readonly pod = new WatcherPod(this, DEFAULTS);
  /** By infraID. */
  readonly guests = new Map<string, Guest>();
  /** By the ID of a resource. */
  readonly owners = new Map<string, Guest>();
  /** How often each kind of thing has happened. */
  readonly happened: Record<string, number> = {};
  /** Set from the start of a bad sync until a person reverts it. */
  badSync: { wasPaged: boolean } | undefined;
  isDryRun = true;
  /** The watcher is down for longer than the API server keeps changes. */
  isUnwatched = false;

  constructor(seed: number, settings: object) {
    super();
    this.onDefaults();
    this.settings = { watch: true, ...settings };
    this.dice = new Dice(seed);
    this.aws().karpenterPolls = (window) => this.trail(window);
    speedUp(this);
  }

  note(what: string) {
    this.happened[what] = (this.happened[what] ?? 0) + 1;
  }

  /** A cluster with workers, which has no control plane yet. */
  newGuest() {
    const guest = new Guest(this, `guest-${this.guests.size}`);
    this.guests.set(guest.infraID, guest);
    guest.populate();
    return guest;
  }

  newCluster() {
    const guest = this.newGuest();
    guest.host();
    return guest;
  }

  guestsThatAre(fate: Guest['fate']) {
    return [...this.guests.values()].filter((guest) => guest.fate === fate);
  }

  /** A live cluster that no other event has. */
  take(story: string) {
    const guest = this.dice.pick(...this.guestsThatAre('live').filter(({ isTaken }) => !isTaken));
    return Object.assign(guest, { isTaken: true, story });
  }

  /** One `reap`, by the CronJob or a person. The oracle hears of all that it deletes. */
  async pass({ intercept = (_, proceed) => proceed(), ...given }) {
    for (const guest of this.guests.values()) if (guest.fate !== 'live') guest.updateTemplate();
    const report = await this.reap({
      ...given,
      intercept: (call, proceed) => intercept(call, () => this.arrives(call, proceed)),
    });
    this.logs.length = this.cluster.events.length = 0;
    return report;
  }

  private arrives({ name, args }, proceed) {
    const ids = { terminate: args[0], remove: [args[0]?.id] }[name];
    if (!ids) return proceed();
    const targets = ids.flatMap((id) => this.aws().resources.get(id) ?? []);
    const intact = targets.filter(({ state = 'running' }) => state === 'running');
    const receipt = proceed();
    for (const guest of new Set<Guest>(intact.map(({ id }) => this.owners.get(id)))) {
      const lost = intact.filter(({ id }) => this.owners.get(id) === guest);
      this.oracle.lost(guest, lost);
      guest.answerLoss();
    }
    return receipt;
  }

  /**
   * So many Karpenters make too many events to read them all, so a look-up gets only the newest, and the minutes that it
   * must have. The polls for live clusters, which nobody asks about, are left out.
   */
  private trail({ since, from, to }) {
    const newest = this.clock.now() - this.aws().trailDelay;
    const start = Math.min(Date.parse(since), Date.parse(from));
    const reached = Math.max(start, newest - NEWEST_EVENTS_COVER);
    const isRead = ({ at }) => Date.parse(at) >= reached || (from <= at && at <= to);
    const polls = [...this.guests.values()]
      .flatMap(({ fate, karpenters }) => (fate === 'live' ? [] : karpenters))
      .flatMap((karpenter) => karpenter.pollsBetween(Math.min(reached, Date.parse(from)), newest))
      .filter(isRead)
      .sort((a, b) => a.at.localeCompare(b.at));
    return { polls, isWhole: reached === start, newestCallAt: toTime(newest) };
  }
}
