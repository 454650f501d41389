/** The instances of one round, from their launch to their removal, all with the user's credentials. */
import { TestInstances } from '../../aws/selftest/instances.ts';
import { Failure, attempt, isFailure } from '../../model/failure.ts';
import type { Resource } from '../../model/resource.ts';
import { formatDuration } from '../../model/values.ts';
import type { Actors, Purpose, Round, TestPlan } from './plan.ts';
import { poll } from './poll.ts';

export interface Launched {
  id: string;
  purpose: Purpose;
}

export interface LeftBehind {
  /** Null for a launch that got no clear answer, and that may not have happened. */
  id: string | null;
  reason: string;
}

const UNANSWERED_LAUNCH: LeftBehind = {
  id: null,
  reason: 'a launch got no clear answer, so one more instance may exist',
};

/** It cannot come back from either state, and is no longer billed. */
export const isEnded = (state: string | undefined): boolean => state === 'shutting-down' || state === 'terminated';

export class Instances {
  readonly launched: Launched[] = [];
  /** Ctrl-C does not cut its calls off: a launch must be heard out to be undone, and the clean-up comes after. */
  private readonly ec2: TestInstances;
  /** A launch that has named no instance: it is under way, or it failed. It may have made one all the same. */
  private openLaunch: { purpose: Purpose; token: string; failure?: Failure } | undefined;

  constructor(
    private readonly actors: Actors,
    private readonly plan: TestPlan,
    private readonly round: Round,
  ) {
    this.ec2 = new TestInstances(actors.user.api(plan.scope, new AbortController().signal));
  }

  ids(purpose?: Purpose): string[] {
    return this.launched.filter((one) => one.purpose === (purpose ?? one.purpose)).map(({ id }) => id);
  }

  /** Resolves once all of them run, and a search by tag shows that. */
  async launch(onLaunch: (one: Launched) => void): Promise<Resource[]> {
    const { actors, plan, round, ec2 } = this;
    const { signal, settings } = actors;
    for (const { purpose, tags } of round.launches) {
      signal.throwIfAborted();
      this.openLaunch = { purpose, token: `${round.name}-${purpose}` };
      const id = await attempt(ec2.launch(plan.template, tags, this.openLaunch.token));
      if (id instanceof Failure) {
        this.openLaunch.failure = id;
        throw id;
      }
      this.openLaunch = undefined;
      this.launched.push({ id, purpose });
      onLaunch({ id, purpose });
    }
    // Not at launch: this way it is protected only if we have the right to undo that.
    for (const id of this.ids('protected')) {
      const failure = await this.onceKnown(() => ec2.protect(id));
      if (failure) throw failure;
    }

    const ids = this.ids();
    const allRun = (found: Resource[]): boolean =>
      found.filter(({ state }) => state === 'running').length === ids.length;
    const hasEnded = ({ state }: Resource): boolean => isEnded(state);
    const found = await poll(
      actors,
      settings.timeout,
      () => ec2.byID(ids),
      (now) => allRun(now) || now.some(hasEnded),
    );
    if (allRun(found)) {
      // A pass searches by tag, which can lag behind a search by ID. If it never catches up, the pass will show that.
      const byTag = (): Promise<Resource[]> =>
        actors.user.in(plan.scope, signal).find('instances', Object.values(round.infraIDs));
      await poll(actors, settings.timeout, byTag, allRun);
      return found;
    }
    const ended = found.find(hasEnded);
    throw new Failure(
      'refused',
      ended
        ? `${ended.id} ended as it started`
        : `the instances were not all running after ${formatDuration(settings.timeout)}`,
      {
        cure: "EC2's console gives each instance's state transition reason. A disk key that you may not use is a common one.",
      },
    );
  }

  /** By ID, once `awaited` have ended or have had the time to. */
  async states(awaited: string[] = []): Promise<Map<string, string | undefined>> {
    const { clock, settings } = this.actors;
    const read = async (): Promise<Map<string, string | undefined>> =>
      new Map((await this.ec2.byID(this.ids())).map(({ id, state }) => [id, state]));
    return poll({ clock }, settings.requestTimeout, read, (states) => awaited.every((id) => isEnded(states.get(id))));
  }

  /** An instance that is still shutting down may count against the account's quota. */
  async awaitTerminated(): Promise<void> {
    const { actors, ec2 } = this;
    const areTerminated = (found: Resource[]): boolean => found.every(({ state }) => state === 'terminated');
    await poll(actors, actors.settings.timeout, () => ec2.byID(this.ids()), areTerminated);
  }

  /** What may be left if the process ends now, with no clean-up. */
  abandoned(): LeftBehind[] {
    const known = this.launched.map(({ id }) => ({ id, reason: 'it may still be running' }));
    return this.openLaunch ? [...known, UNANSWERED_LAUNCH] : known;
  }

  /** Terminates all that it launched. One failure stops nothing else. */
  async cleanUp(): Promise<LeftBehind[]> {
    const left = await this.settleFailedLaunch();
    if (this.launched.length === 0) return left;
    const before = await attempt(this.states());
    const asked: string[] = [];
    for (const one of this.launched) {
      if (!(before instanceof Failure) && isEnded(before.get(one.id))) continue;
      const failure = await this.remove(one);
      if (failure) left.push({ id: one.id, reason: failure.message });
      else asked.push(one.id);
    }
    const after = await attempt(this.states(asked));
    // AWS has accepted these terminations, so only a read that contradicts it counts against them.
    const stubborn = after instanceof Failure ? [] : asked.filter((id) => !isEnded(after.get(id)));
    return [...left, ...stubborn.map((id) => ({ id, reason: 'EC2 accepted its termination, but does not show it' }))];
  }

  private async remove({ id, purpose }: Launched): Promise<Failure | undefined> {
    // Whether the termination works is all that counts, so this may fail.
    if (purpose === 'protected') await attempt(this.ec2.unprotect(id));
    return this.onceKnown(() => this.ec2.terminate(id));
  }

  /** For a while after a launch or a change, EC2 may answer as if it had not happened. */
  private async onceKnown(call: () => Promise<void>): Promise<Failure | undefined> {
    const { clock, settings } = this.actors;
    const isFinal = (answer: unknown): boolean => !isFailure(answer, 'not-found', 'protected');
    const answer = await poll({ clock }, settings.requestTimeout, () => attempt(call()), isFinal);
    return answer instanceof Failure ? answer : undefined;
  }

  /** Adds its instance to `launched`, if it made one. Unless AWS said no, finding none proves nothing. */
  private async settleFailedLaunch(): Promise<LeftBehind[]> {
    if (!this.openLaunch) return [];
    const { purpose, token, failure } = this.openLaunch;
    const { clock, settings } = this.actors;
    const search = async (): Promise<Resource[]> => {
      const found = await attempt(this.ec2.byToken(token));
      return found instanceof Failure ? [] : found;
    };
    const wasRefused = isFailure(failure, 'denied', 'barred', 'credentials', 'throttled', 'refused', 'not-found');
    const isSettled = (found: Resource[]): boolean => wasRefused || found.length > 0;
    const found = await poll({ clock }, settings.requestTimeout, search, isSettled);
    this.launched.push(...found.map(({ id }) => ({ id, purpose })));
    if (!isSettled(found)) return [UNANSWERED_LAUNCH];
    this.openLaunch = undefined;
    return [];
  }
}
