/** Lets what happens in the world be written as scripts that wait, on the simulated clock. */
import { setImmediate as settle } from 'node:timers/promises';
import { MINUTE } from '../../../src/model/values.ts';

export class Agenda {
  /** How many times a script has gone on. While that stays the same, so does the world. */
  steps = 0;
  /** Soonest first. */
  private readonly sleepers: { at: number; wake: () => void }[] = [];
  private readonly waiters = new Set<{ isMet: () => boolean; wake: () => void }>();
  private readonly errors = [];

  constructor(private readonly clock) {}

  get nextAt() {
    return this.sleepers[0]?.at ?? Infinity;
  }

  start(script: () => Promise<unknown>) {
    script().catch((error) => this.errors.push(error));
  }

  at(time: number) {
    const place = this.sleepers.findLastIndex(({ at }) => at <= time) + 1;
    return new Promise<void>((wake) => this.sleepers.splice(place, 0, { at: time, wake }));
  }

  minutes(minutes: number) {
    return this.at(this.clock.now() + Math.round(minutes * MINUTE));
  }

  until(isMet: () => boolean) {
    return new Promise<void>((wake) => this.waiters.add({ isMet, wake }));
  }

  /** Plays all that happens up to `time`. */
  async runTo(time: number) {
    await this.wakeWaiters();
    while (this.nextAt <= time) {
      const sleeper = this.sleepers.shift();
      await this.advanceTo(sleeper.at);
      await this.step(sleeper);
      await this.wakeWaiters();
    }
  }

  async advanceTo(time: number) {
    this.clock.advance(Math.max(0, time - this.clock.now()));
    await settle();
  }

  private async wakeWaiters() {
    for (const waiter of this.waiters) {
      if (!waiter.isMet()) continue;
      this.waiters.delete(waiter);
      await this.step(waiter);
    }
  }

  private async step({ wake }) {
    this.steps++;
    wake();
    await settle();
    if (this.errors.length > 0) throw this.errors[0];
  }
}
