/**
 * The watcher's pod on the sandbox, with what an API server does for a watch: it sends each change to a HostedCluster,
 * and a removal with the object as it last was. It keeps the changes for a later watch, until `forget`.
 */
import { setImmediate as settle } from 'node:timers/promises';
import { Failure } from '../../src/model/failure.ts';
import { toTime } from '../../src/model/values.ts';
import { Watcher } from '../../src/pass/watch/watcher.ts';

export class WatcherPod {
  watcher: Watcher | undefined;
  #history = [];
  /** While the watch is cut: the changes that it has missed. */
  #missed;
  #stop: AbortController;
  #starts = 0;

  /** Make it before the first HostedCluster. `settings` needs `namespace` and `gracePeriod`. */
  constructor(
    readonly sandbox,
    readonly settings,
    readonly intercept?,
  ) {
    const { cluster, clock } = sandbox;
    const [create, edit] = [cluster.create.bind(cluster), cluster.edit.bind(cluster)];
    cluster.create = (given) => {
      const name = create({ createdAt: toTime(clock.now()), ...given });
      this.#send({ cluster: cluster.clusters.get(name), isGone: false });
      return name;
    };
    cluster.edit = (name, change) => {
      const before = cluster.clusters.get(name);
      edit(name, change);
      const after = cluster.clusters.get(name);
      if (before) this.#send({ cluster: after ?? before, isGone: !after });
    };
  }

  async start() {
    this.#stop = new AbortController();
    const id = `watcher-${++this.#starts}`;
    this.watcher = new Watcher(this.sandbox.ports(this.intercept), this.settings, id, this.#stop.signal);
    this.#missed = undefined;
    this.watcher.listed(this.sandbox.cluster.hostedClusters());
    this.watcher.removedEarlier(this.#history.filter(({ isGone }) => isGone).map(({ cluster }) => cluster));
    this.watcher.caughtUp();
    await this.settle();
  }

  /** As a crash: what it has not stored yet is lost. */
  kill() {
    this.#stop.abort(new Failure('stopped', 'the pod was killed'));
    this.watcher = undefined;
  }

  /** The API server no longer has the changes so far, and answers a watch for them with a 410. */
  forget() {
    for (const change of this.#history) change.isForgotten = true;
    this.#history = [];
  }

  /** The pod runs on, but its watch delivers nothing until `resume`. */
  cut() {
    this.#missed ??= [];
    this.watcher.broke(new Failure('unavailable', 'the watch was cut'));
  }

  async resume() {
    const { watcher } = this;
    const missed = this.#missed ?? [];
    this.#missed = undefined;
    const present = this.sandbox.cluster.hostedClusters();
    for (const { cluster, isGone, isForgotten } of missed) {
      if (!isForgotten) watcher.changed(cluster, isGone);
      else if (isGone) watcher.vanished(cluster);
    }
    for (const cluster of present) watcher.changed(cluster, false);
    watcher.caughtUp();
    await this.settle();
  }

  /** Lets it store what it has seen, and its heartbeat. Call it after each change, and between a wait and a pass. */
  async settle() {
    await settle();
  }

  #send(change) {
    this.#history.push(change);
    if (this.#missed) this.#missed.push(change);
    else this.watcher?.changed(change.cluster, change.isGone);
  }
}
