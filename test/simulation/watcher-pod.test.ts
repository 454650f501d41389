/** Random lives of one infraID under a CronJob, while the watcher's pod restarts, history is lost and etcd is restored. */
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { MINUTE } from '../../src/model/values.ts';
import { DEFAULTS, HOME, HYPERSHIFT, Scene, ours, verdict } from '../support/scene.ts';
import { WatcherPod } from '../support/watcher.ts';

const SCHEDULED = { watch: true, installation: { timeUntilRun: (nth) => nth * 5 * MINUTE } };
const EDITS = {
  pause: { pausedUntil: 'true' },
  'opt out': { annotations: ours({ enabled: 'false' }) },
  'opt in': { annotations: {} },
};
const ETCD = ['clusters', 'ledger', 'leases', 'configMaps', 'suspended'];

class Story {
  scene = new Scene();
  pod = new WatcherPod(this.scene, DEFAULTS);
  instance = this.scene.launch('prod')[0];
  state: 'up' | 'cut' | 'down' = 'down';
  /** The truth: the last HostedCluster as it last was, when it was deleted, and what etcd would be restored to. */
  last;
  deletedAt;
  backup;
  restoredAt = -Infinity;
  /** Neither a pass nor the watcher has had a chance to learn that the last HostedCluster existed. */
  isUnknown = false;
  /** And the API server has forgotten it, so that nothing readable tells of it any more. */
  isTraceless = false;

  /** A pass saw a new HostedCluster before the watcher had told how the old one went. */
  wasOvertaken = false;

  get current() {
    return this.scene.cluster.hostedClusters()[0];
  }

  get now() {
    return this.scene.clock.now();
  }

  get isSpared() {
    return Boolean(this.last.pausedUntil) || Object.keys(this.last.annotations).length > 0;
  }

  MOVES = {
    create: () => {
      if (this.current) return;
      this.scene.cluster.create({ ...HOME, name: 'prod', infraID: 'prod', finalizers: [HYPERSHIFT] });
      Object.assign(this, { deletedAt: undefined, isUnknown: this.state !== 'up', isTraceless: false });
    },
    delete: () => {
      if (!this.current) return;
      this.deletedAt ??= this.now;
      this.scene.delete('prod');
    },
    remove: () => {
      this.MOVES.delete();
      this.scene.edit('prod', { finalizers: [] });
    },
    kill: () => {
      if (this.state !== 'down') this.pod.kill();
      this.state = 'down';
    },
    cut: () => {
      if (this.state !== 'up') return;
      this.pod.cut();
      this.state = 'cut';
    },
    mend: async () => {
      if (this.state !== 'up') await (this.state === 'cut' ? this.pod.resume() : this.pod.start());
      this.state = 'up';
    },
    forget: () => {
      this.pod.forget();
      this.isTraceless ||= this.isUnknown;
    },
    pass: () => this.pass(2),
    passes: async () => {
      for (let n = 0; n < 3; n++) await this.pass(11);
    },
    'back up': () => {
      const etcd = structuredClone(Object.fromEntries(ETCD.map((key) => [key, this.scene.cluster[key]])));
      const { last, deletedAt, isUnknown, restoredAt } = this;
      this.backup = { etcd, truth: { last, deletedAt, isUnknown, isTraceless: isUnknown, restoredAt } };
    },
    // The backup is at least an hour old by then, and the pod does not survive.
    restore: async () => {
      if (!this.backup) return;
      this.MOVES.kill();
      this.scene.wait(60);
      Object.assign(this.scene.cluster, structuredClone(this.backup.etcd));
      Object.assign(this, this.backup.truth, { restoredAt: this.now });
      this.pod.forget();
    },
  };

  async play(move) {
    // A HostedCluster's times are in whole seconds.
    this.scene.clock.advance(1000);
    if (move in EDITS) this.scene.edit('prod', EDITS[move]);
    else await this.MOVES[move]();
    this.last = this.current ?? this.last;
    await this.pod.settle();
  }

  async pass(minutes) {
    const { scene, instance } = this;
    scene.wait(minutes);
    await this.pod.settle();
    const wasRunning = scene.isRunning(instance);
    const report = await scene.reap(SCHEDULED);
    if (this.current && this.isUnknown) this.wasOvertaken = true;
    if (this.current) this.isUnknown = this.isTraceless = false;
    if (!wasRunning || scene.isRunning(instance)) return report;

    assert.ok(this.now - this.restoredAt >= DEFAULTS.gracePeriod, 'etcd had just been restored');
    assert.ok(!this.current || this.current.deletionTimestamp, 'it was live');
    if (this.isTraceless) return report;
    assert.ok(!this.isSpared, 'it was paused or opted out');
    assert.ok(this.now - this.deletedAt >= DEFAULTS.gracePeriod, 'it was in its grace period');
    return report;
  }
}

/** Plays a history of a cluster that a pass has seen, mends the watcher, and gives the verdict in the end. */
async function playOut(history) {
  const story = new Story();
  for (const move of ['mend', 'create', 'pass', ...history, 'remove', 'mend', 'passes', 'passes'])
    await story.play(move);
  return { story, ending: verdict(await story.pass(2), 'prod') };
}

const ORDINARY = ['create', 'delete', 'remove', 'remove', 'opt out', 'opt in', 'kill', 'cut', 'mend', 'pass', 'passes'];
const movesFrom = (moves) => fc.array(fc.constantFrom(...moves), { maxLength: 20, size: 'max' });

describe("the watcher's pod, in random histories", function () {
  this.timeout(600_000);

  it('holds nothing for a restart or a cut, and reaps each leak that is not opted out', async () => {
    const endings = new Set();
    const property = fc.asyncProperty(movesFrom(ORDINARY), async (history) => {
      const { story, ending } = await playOut(history);
      if (story.wasOvertaken) return;
      assert.notEqual(ending, 'held: unseen');
      // An opt-out outlasts a HostedCluster whose control plane never served.
      if (!history.includes('opt out')) assert.ok(!story.scene.isRunning(story.instance), 'it was not reaped');
      endings.add(ending);
    });
    await fc.assert(property, { seed: 1, numRuns: 100 });
    assert.deepEqual([...endings].sort(), ['clean', 'held: opted-out']);
  });

  it('misses no pause, opt-out or grace period when history is lost, or etcd is restored', async () => {
    const endings = new Set();
    const moves = [...ORDINARY, 'pause', 'forget', 'forget', 'back up', 'restore'];
    const property = fc.asyncProperty(movesFrom(moves), async (history) => {
      endings.add((await playOut(history)).ending);
    });
    await fc.assert(property, { seed: 1, numRuns: 150 });
    assert.ok(endings.has('held: unseen') && endings.has('clean'));
  });
});
