import { setImmediate as settle } from 'node:timers/promises';

/** Time for programs that run side by side: it moves to the next timer once all of them are waiting. */
export class VirtualClock {
  #time = 0;
  #timers = new Set<{ at: number; task: () => void }>();

  now = () => this.#time;
  skew = () => 0;

  after(ms, task) {
    const timer = { at: this.#time + ms, task };
    this.#timers.add(timer);
    return () => void this.#timers.delete(timer);
  }

  async sleep(ms, signal?) {
    signal?.throwIfAborted();
    await new Promise<void>((resolve) => {
      const wake = () => (cancel(), signal?.removeEventListener('abort', wake), resolve());
      const cancel = this.after(ms, wake);
      signal?.addEventListener('abort', wake);
    });
    signal?.throwIfAborted();
  }

  /** Lets time pass until `work` has settled, and gives its result. */
  async until(work) {
    let isOver = false;
    void work.catch(() => {}).then(() => (isOver = true));
    for (await settle(); !isOver; await settle()) {
      const next = [...this.#timers].reduce((first, timer) => (timer.at < first.at ? timer : first));
      this.#timers.delete(next);
      this.#time = next.at;
      next.task();
    }
    return work;
  }

  pass(ms) {
    return this.until(this.sleep(ms));
  }
}
