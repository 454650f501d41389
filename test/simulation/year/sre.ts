/** The person on call, who does what docs/runbooks.md says. A cluster's owner tells them the truth about it. */
import { MINUTE } from '../../../src/model/values.ts';
import { alertsIn } from './alerts.ts';
import { restore, revertSync } from './events.ts';
import type { Guest } from './guest.ts';
import { Teardown } from './teardowns.ts';
import type { World } from './world.ts';

const GIVES_UP_AFTER = 120 * MINUTE;

export class Sre {
  /** How often they were needed, by reason. */
  readonly needed: Record<string, number> = {};
  readonly pages = [];
  private alerts = new Map();

  constructor(private readonly world: World) {}

  /** Takes the report of each scheduled pass. */
  hears(report) {
    const before = this.alerts;
    this.alerts = alertsIn(report);
    for (const [key, alert] of this.alerts) {
      if (before.has(key)) this.alerts.set(key, Object.assign(before.get(key), alert));
      else this.world.agenda.start(() => this.answer(key, alert));
    }
  }

  /** Nobody is needed for a warning that ends before they come to it. One that outlasts their answer needs them again. */
  private async answer(key: string, alert) {
    const { agenda, clock, dice, guests, oracle } = this.world;
    const isFiring = () => this.alerts.get(key) === alert;
    await agenda.minutes(alert.delay / MINUTE);
    if (!isFiring()) return;
    if (alert.pages) {
      const sync = this.world.badSync;
      this.pages.push({ at: clock.now(), infraIDs: alert.infraIDs, isOfBadSync: sync?.wasPaged === false });
      if (sync) sync.wasPaged = true;
    }
    await agenda.minutes(dice.between(30, 90));
    while (isFiring()) {
      this.needed[alert.reason] = (this.needed[alert.reason] ?? 0) + 1;
      const { infraIDs } = alert;
      if (alert.pages && this.world.badSync) await revertSync(this.world);
      for (const guest of infraIDs.map((infraID) => guests.get(infraID))) {
        oracle.helped(guest);
        await this.followRunbook(alert.name, guest);
      }
      await agenda.minutes(4 * 60);
    }
  }

  private async followRunbook(alert: string, guest: Guest) {
    const { world } = this;
    if (guest.fate === 'live') return;
    // These two runbooks ask no owner: the reaper's verdict is taken on trust.
    if (alert === 'LeakDueInDryRun') return this.reapAndWait(guest);
    if (alert === 'MachinesLeaked' && !guest.plane) {
      await this.reapAndWait(guest, { resources: ['instances', 'machines'] });
      if (guest.has('machines').length === 0) return;
    }
    if (guest.fate === 'pruned') return restore(guest);
    if (guest.fate === 'moved') {
      await world.disown([guest.infraID]);
      world.oracle.spokenFor(guest);
      return new Teardown(world, guest).strip();
    }
    // A stranger's machines are never reaped, so they too are deleted by hand.
    if (alert === 'LeftoversBill' || (alert === 'MachinesLeaked' && !guest.plane)) {
      guest.destroy('load-balancers', 'machines');
      return world.pass({ only: guest.infraID });
    }
    if (alert === 'ClusterHeld' || alert === 'TooManyLeaks') {
      const { done } = await world.adopt([guest.infraID], { override: alert === 'ClusterHeld' });
      if (done.length > 0) world.oracle.spokenFor(guest);
    } else if (guest.plane && !guest.needsMending) await this.reapAndWait(guest, { unstick: true });
    guest.isMended = guest.needsMending;
  }

  /** `reap --only INFRA_ID --no-dry-run --wait` */
  private async reapAndWait(guest: Guest, flags = {}) {
    const { agenda, clock } = this.world;
    const end = clock.now() + GIVES_UP_AFTER;
    for (let next = clock.now(); next < end;) {
      await agenda.at(next);
      const { clusters } = await this.world.pass({ only: guest.infraID, looksAgainSoon: true, ...flags });
      next = Date.parse(clusters[0]?.lookAgainAt);
    }
  }
}
