/**
 * etcd, an API server with its watch cache, and the way to it, for HostedClusters. It follows the real ones:
 *
 * - A list is answered from etcd, and a watch from the cache, which may lag and keeps only recent changes.
 * - The cache's version moves with its own kind's changes, and with etcd's progress notifications if there are any.
 * - A watch gets one bookmark, at the cache's first tick from 2 seconds before its end, if that version is news to it.
 * - A watch from a version that is too old gets an error that names the oldest. One from the future is accepted.
 * - A restart ends every watch and empties the cache. A restore takes the revision back, and needs a restart.
 */
import { PassThrough } from 'node:stream';
import { KubeApi } from '../../../src/kube/transport/api.ts';
import { Failure } from '../../../src/model/failure.ts';

const LATENCY = 20;
/** Each object stands for dozens, so that a list of 2 is quicker than a bookmark and a list of 12 is slower. */
const LISTING_AN_OBJECT = 250;

export class FakeApiServer extends KubeApi {
  revision = 100;
  objects = new Map();
  /** Every state that etcd has been in, oldest first. */
  states = [];
  lists = 0;
  isDown = false;
  isDenied = false;
  /** While it is set, nothing reaches the cache. */
  isLagging = false;
  /** What a proxy does to watches: `mute` passes only the headers, and `drop` the end too. */
  proxy: 'mute' | 'drop' | undefined;
  cache;
  #unsent = [];
  #watches = new Set<{ stream; version; isHeard; close }>();
  #uids = 0;

  /** `notifyEvery` is in seconds. With 0, etcd sends no progress notifications. */
  constructor(
    readonly clock,
    notifyEvery,
  ) {
    super({ server: 'https://127.0.0.1' } as never, { clock, requestTimeout: 30_000 } as never);
    this.#startCache();
    this.#note();
    const notify = () => {
      this.revision++; // Some Lease is always being renewed.
      this.#send({ version: this.revision });
      clock.after(notifyEvery * 1000, notify);
    };
    if (notifyEvery) notify();
  }

  create(name) {
    const metadata = { namespace: 'clusters', name, uid: `uid-${++this.#uids}` };
    const platform = { type: 'AWS', aws: { region: 'us-east-1' } };
    this.#write('ADDED', { metadata, spec: { infraID: name, platform } });
  }

  edit(name, change) {
    const { metadata, spec } = this.objects.get(name);
    this.#write('MODIFIED', { metadata, spec: { ...spec, ...change } });
  }

  delete(name) {
    this.#write('DELETED', this.objects.get(name));
  }

  backUp() {
    return { revision: this.revision, objects: new Map(this.objects) };
  }

  /** `how` its watches end: `cleanly`, with a `reset`, or `silently`, as when the machine is lost. */
  stop(how) {
    this.isDown = true;
    for (const watch of this.#watches) {
      watch.close();
      if (how === 'reset') watch.stream.destroy(new Error('ECONNRESET'));
      if (how === 'cleanly' && (watch.isHeard || this.proxy === 'drop')) watch.stream.end();
    }
  }

  start(backup?) {
    if (backup) Object.assign(this, { revision: backup.revision, objects: new Map(backup.objects) });
    this.#note();
    this.#startCache();
    this.isDown = false;
  }

  cutWatches() {
    const { isDown } = this;
    this.stop('reset');
    this.isDown = isDown;
  }

  forgetChanges() {
    Object.assign(this.cache, { oldest: this.cache.version, events: [] });
  }

  endLag() {
    this.isLagging = false;
    for (const event of this.#unsent.splice(0)) this.#send(event);
  }

  async call({ path, query }, signal) {
    await this.#arrive(signal);
    const isWhole = path.endsWith('/hostedclusters') && !query.fieldSelector;
    if (isWhole) this.lists++;
    const page = {
      metadata: { resourceVersion: String(this.revision) },
      items: isWhole ? [...this.objects.values()] : [],
    };
    await this.clock.sleep(LATENCY + page.items.length * LISTING_AN_OBJECT, signal);
    return page as never;
  }

  async open({ query }, signal) {
    await this.#arrive(signal);
    if (this.isDenied) throw new Failure('denied', '403 Forbidden');
    const { clock, cache } = this;
    const duration = Number(query.timeoutSeconds) * 1000;
    const stream = new PassThrough().on('error', () => {});
    const end = () => {
      watch.close();
      if (this.proxy === 'drop' || (watch.isHeard && !this.proxy)) stream.end();
    };
    const tick = Math.ceil((clock.now() + duration - 2000) / 1100) * 1100;
    const timers = [
      clock.after(duration, end),
      clock.after(tick - clock.now(), () => this.#tell(watch, { version: this.cache.version, type: 'BOOKMARK' })),
    ];
    const close = () => (this.#watches.delete(watch), timers.forEach((cancel) => cancel()));
    const watch = { stream, version: Number(query.resourceVersion), isHeard: true, close };
    this.#watches.add(watch);
    signal.addEventListener('abort', () => (close(), stream.destroy(new Error('aborted'))));

    if (watch.version < cache.oldest) {
      const message = `too old resource version: ${watch.version} (${cache.oldest})`;
      this.#pass(watch, { type: 'ERROR', object: { kind: 'Status', code: 410, message } });
      end();
    } else for (const event of cache.events) this.#tell(watch, event);
    return stream as never;
  }

  async #arrive(signal) {
    await this.clock.sleep(LATENCY, signal);
    if (this.isDown) throw new Failure('unavailable', 'ECONNREFUSED');
  }

  #startCache() {
    this.cache = { oldest: this.revision, version: this.revision, events: [] };
    this.#unsent = [];
  }

  #note() {
    this.states.push(new Map(this.objects));
  }

  #write(type, { metadata, spec }) {
    const object = { metadata: { ...metadata, resourceVersion: String(++this.revision) }, spec };
    if (type === 'DELETED') this.objects.delete(metadata.name);
    else this.objects.set(metadata.name, object);
    this.#note();
    this.#send({ type, object, version: this.revision });
  }

  #send(event) {
    if (this.isLagging) return void this.#unsent.push(event);
    this.cache.version = event.version;
    if (!event.type) return;
    this.cache.events.push(event);
    for (const watch of this.#watches) this.#tell(watch, event);
  }

  #tell(watch, { type, version, object = { metadata: { resourceVersion: String(version) } } }) {
    if (version > watch.version) this.#pass(watch, { type, object });
  }

  /** A stream has no holes: once the proxy has held something back, nothing more gets through. */
  #pass(watch, event) {
    if (this.proxy) watch.isHeard = false;
    if (watch.isHeard) watch.stream.write(`${JSON.stringify(event)}\n`);
  }
}
