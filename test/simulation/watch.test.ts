/** Random lives of one infraID under `serve --schedule`, whose watch breaks and later replays what it missed. */
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Failure } from '../../src/model/failure.ts';
import { WatchRecorder } from '../../src/pass/watch/recorder.ts';
import { Reactor } from '../../src/pass/watch/react.ts';
import { DEFAULTS, GATE, HOME, Scene, ours } from '../support/scene.ts';

const EDITS = {
  pause: { pausedUntil: 'true' },
  unpause: { pausedUntil: undefined },
  'opt out': { annotations: ours({ enabled: 'false' }) },
  'opt in': { annotations: {} },
};
const MOVES = [
  ...Object.keys(EDITS),
  'toggle',
  'toggle',
  'toggle',
  'pass',
  'pass',
  'wait',
  'moment',
  'disown',
  'break',
  'resume',
];

class Story {
  scene = new Scene();
  stop = new AbortController();
  recorder = new WatchRecorder(this.scene.ports(), this.stop.signal);
  instance = this.scene.launch('prod')[0];
  /** The events that a broken watch has still to deliver. */
  backlog;
  /** The truth: the last HostedCluster as it was last, when it went, and whether it was disowned since. */
  last;
  goneAt;
  isDisowned = false;
  reactor;

  /** With these, it is `serve --react`. */
  constructor(settings?) {
    if (!settings) return;
    this.scene.settings = settings;
    this.reactor = new Reactor(this.scene.clock, { ...DEFAULTS, dryRun: false, ...settings });
  }

  get current() {
    return this.scene.cluster.hostedClusters()[0];
  }

  get mustStay() {
    const { last } = this;
    const isLive = this.current && !this.current.deletionTimestamp;
    return !last || isLive || this.isDisowned || last.pausedUntil || Object.keys(last.annotations).length > 0;
  }

  async tell(cluster, isGone) {
    this.last = structuredClone(cluster);
    if (this.backlog) return void this.backlog.push([this.last, isGone]);
    await this.deliver(this.last, isGone);
  }

  async deliver(cluster, isGone) {
    this.recorder.changed(cluster, isGone);
    this.reactor?.changed(cluster, isGone);
    await this.recorder.stored();
  }

  /** Lets time pass, with a pass for whatever the Reactor asks for. */
  async wait(seconds, step = 1) {
    for (let waited = 0; waited < seconds; waited += step) {
      this.scene.clock.advance(step * 1000);
      const infraIDs = this.reactor?.take() ?? [];
      if (infraIDs.length > 0) await this.pass(infraIDs);
    }
  }

  async play(move) {
    const { scene, recorder, current } = this;
    if (move in EDITS && current) {
      scene.edit('prod', EDITS[move]);
      await this.tell(this.current, false);
    } else if (move === 'toggle' && current) {
      scene.delete('prod');
      this.goneAt = scene.clock.now();
      await this.tell(current, true);
    } else if (move === 'toggle') {
      scene.cluster.create({ ...HOME, name: 'prod', infraID: 'prod' });
      this.isDisowned = false;
      await this.tell(this.current, false);
    } else if (move === 'disown' && !current) {
      await scene.disown(['prod']);
      this.isDisowned = true;
    } else if (move === 'break') {
      recorder.broke(new Failure('unavailable', 'cut'));
      this.backlog ??= [];
    } else if (move === 'resume') {
      recorder.caughtUp();
      await Promise.all((this.backlog ?? []).map((event) => this.deliver(...event)));
      this.backlog = undefined;
    } else if (move === 'wait') await this.wait(31 * 60, this.reactor ? 30 : 31 * 60);
    else if (move === 'moment') await this.wait(3);
    else if (move === 'pass') await this.pass();
  }

  async pass(reactTo?) {
    const { scene, instance, current } = this;
    const { hasUnsavedChanges, watchFailure } = this.recorder;
    const wasRunning = scene.isRunning(instance);
    const report = await scene.reap({
      hasUnsavedChanges,
      watchFailure,
      reactTo,
      looksAgainSoon: reactTo !== undefined,
    });
    this.reactor?.heard(report, reactTo);
    if (current && current.resourceVersion !== this.current?.resourceVersion) {
      await this.tell(this.current ?? current, !this.current);
    }
    if (!wasRunning || scene.isRunning(instance)) return;
    assert.ok(!this.mustStay, 'it had to stay');
    const isOver = scene.clock.now() - this.goneAt >= DEFAULTS.gracePeriod;
    assert.ok(isOver || scene.settings.finalizer, 'it was in its grace period');
  }
}

const movesFrom = (moves) => fc.array(fc.constantFrom(...moves), { maxLength: 30, size: 'max' });

/** Says whether the instance is still running at the end. */
async function playOut(story, history, ending) {
  story.recorder.listed([]);
  for (const move of ['resume', ...history, 'resume', ...ending]) await story.play(move);
  const isRunning = story.scene.isRunning(story.instance);
  // A pause whose end is replayed late lasts until a pass sees the cluster live. A pause or a disown also outlasts a new
  // HostedCluster whose control plane never serves, and none here does.
  const isMadeAgain = history.filter((move) => move === 'toggle').length > 2;
  const mayStay =
    history.includes('disown') || (history.includes('pause') && (history.includes('break') || isMadeAgain));
  if (!story.mustStay && !mayStay) assert.ok(!isRunning, 'it was not reaped');
  return isRunning;
}

describe('the watch, in random histories', function () {
  this.timeout(600_000);

  it('lets no pause, opt-out, disown or grace period be missed, and every other leak be reaped', async () => {
    const endings = new Set();
    const property = fc.asyncProperty(movesFrom(MOVES), async (history) => {
      endings.add(await playOut(new Story(), history, ['pass', 'wait', 'pass']));
    });
    await fc.assert(property, { seed: 1, numRuns: 400 });
    assert.equal(endings.size, 2);
  });

  it('does the same with --react, and needs no scheduled pass for it', async () => {
    const endings = new Set();
    const property = fc.asyncProperty(movesFrom(MOVES), async (history) => {
      // What a reaction gave up on while the watch was broken is left to the next scheduled pass.
      const ending = history.includes('break') ? ['pass', 'wait', 'wait'] : ['wait', 'wait'];
      endings.add(await playOut(new Story({}), history, ending));
    });
    await fc.assert(property, { seed: 1, numRuns: 200 });
    assert.equal(endings.size, 2);
  });

  it('with --react and the gate, gates a cluster at once and lets it go as soon as its instance has', async () => {
    const endings = new Set();
    const property = fc.asyncProperty(movesFrom([...Object.keys(EDITS), 'moment', 'wait', 'pass']), async (history) => {
      const story = new Story({ finalizer: true });
      const { scene, instance } = story;
      story.recorder.listed([]);
      for (const move of ['resume', 'toggle']) await story.play(move);
      await story.wait(1);
      assert.deepEqual(story.current.finalizers, [GATE]);
      for (const move of history) await story.play(move);
      const isSpared = Boolean(story.last.pausedUntil) || Object.keys(story.last.annotations).length > 0;

      scene.delete('prod');
      await story.tell(story.current, false);
      await story.wait(5);
      assert.equal(scene.isRunning(instance), isSpared);
      assert.equal(story.current === undefined, isSpared);
      // The sandbox's instances take a minute to shut down.
      await story.wait(90);
      assert.equal(story.current, undefined);
      endings.add(isSpared);
    });
    await fc.assert(property, { seed: 1, numRuns: 50 });
    assert.equal(endings.size, 2);
  });
});
