/** A process that reads the fleet from a FakeApiServer, and the oracle that holds it to the truth. */
import assert from 'node:assert/strict';
import { isDeepStrictEqual } from 'node:util';
import { KubeClient } from '../../../src/kube/client.ts';
import { watchHostedClusters } from '../../../src/kube/view/watch.ts';
import { Failure } from '../../../src/model/failure.ts';
import { FakeApiServer } from './api-server.ts';
import { VirtualClock } from './clock.ts';

const seen = (clusters) => [...clusters].map(({ uid, pausedUntil }) => `${uid} ${pausedUntil}`).sort();
const truth = (state) => seen([...state.values()].map(({ metadata, spec }) => ({ ...metadata, ...spec })));

export class Viewer {
  clock = new VirtualClock();
  server: FakeApiServer;
  /** What the standing watch has told: the clusters by UID, and a line for each piece of news. */
  known = new Map();
  news = [];
  isHealthy = false;
  #objections = [];
  #stop = new AbortController();

  constructor({ size = 12, notifyEvery = 1 } = {}) {
    this.server = new FakeApiServer(this.clock, notifyEvery);
    for (let n = 0; n < size; n++) this.server.create(`c${n}`);
  }

  /** As `serve --schedule` does. */
  async watch() {
    const { known, news, server } = this;
    const watcher = {
      listed: (clusters) => clusters.forEach((cluster) => known.set(cluster.uid, cluster)),
      removedEarlier: (clusters) =>
        news.push(...clusters.map(({ name, pausedUntil }) => `${name} went earlier${pausedUntil ? ', paused' : ''}`)),
      changed(cluster, isGone) {
        news.push(`${cluster.name} ${isGone ? 'deleted' : 'changed'}${cluster.pausedUntil ? ', paused' : ''}`);
        if (isGone) known.delete(cluster.uid);
        else known.set(cluster.uid, cluster);
      },
      vanished: ({ name, uid }) => {
        news.push(`${name} vanished`);
        known.delete(uid);
        if (server.cache.events.some(({ type, object }) => type === 'DELETED' && object.metadata.uid === uid))
          this.#objections.push(`the last state of ${name} was not asked for, and the server has it`);
      },
      broke: () => (this.isHealthy = false),
      caughtUp: () => (this.isHealthy = true),
    };
    void watchHostedClusters(server, watcher, { warn() {} } as never, this.#stop.signal);
    await this.clock.pass(5000);
    return this;
  }

  /** A reading is true of some moment while it ran. If the watch is then healthy, it has told of all up to such a moment. */
  async read() {
    const { states } = this.server;
    const from = states.length - 1;
    const wasTrue = (clusters) => states.slice(from).some((state) => isDeepStrictEqual(truth(state), seen(clusters)));
    const clusters = await new KubeClient(this.server, this.#stop.signal).hostedClusters().catch((error) => {
      if (!(error instanceof Failure)) this.#objections.push(error.stack);
    });
    if (clusters && !wasTrue(clusters)) this.#objections.push('a reading was stale');
    if (clusters && this.isHealthy && !wasTrue([...this.known.values()]))
      this.#objections.push('the watch passed for healthy, and had not told of a change');
    return clusters;
  }

  async names() {
    return (await this.clock.until(this.read())).map(({ name }) => name);
  }

  /** Everything is down for `seconds`. */
  async restart({ how = 'reset', backup = undefined, seconds = 60 } = {}) {
    this.server.stop(how);
    await this.clock.pass(seconds * 1000);
    this.server.start(backup);
  }

  end() {
    this.#stop.abort(new Failure('stopped', 'the history is over'));
    assert.deepEqual(this.#objections, []);
  }
}
