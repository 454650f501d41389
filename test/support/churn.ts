/** A CI management cluster in the sandbox, under `serve --schedule --react --finalizer`. It counts the writes to records. */
import { MINUTE, SECOND } from '../../src/model/values.ts';
import { Reactor } from '../../src/pass/watch/react.ts';
import { WatchRecorder } from '../../src/pass/watch/recorder.ts';
import { DEFAULTS, GATE, HYPERSHIFT, Scene } from './scene.ts';

const STEP = 5 * SECOND;
const BETWEEN_PASSES = 5 * MINUTE;
const TEARDOWN = 25 * SECOND;
/** 500 clusters a day. */
const BETWEEN_CLUSTERS = (24 * 60 * MINUTE) / 500;

/** Every fourth cluster leaks. Each lives for half to one and a half of `lifetime`. Gives each one's writes. */
export async function churn({ clusters = 60, lifetime = 20 * MINUTE } = {}) {
  const scene = new Scene();
  scene.settings = { finalizer: true };
  const writes = new Map();
  const intercept = async ({ name, args }, proceed) => {
    const result = await proceed();
    if (name === 'saveRecord') writes.set(args[0].spec.infraID, [...(writes.get(args[0].spec.infraID) ?? []), result]);
    return result;
  };
  const reactor = new Reactor(scene.clock, { ...DEFAULTS, dryRun: false, ...scene.settings });
  const recorder = new WatchRecorder(scene.ports(intercept), new AbortController().signal);

  const moves = Array.from({ length: clusters }, (_, n) => {
    const [name, born] = [`ci${n}`, n * BETWEEN_CLUSTERS];
    const deleted = born + lifetime * (0.5 + ((n * 0.618) % 1));
    let instance;
    const create = () => {
      instance = scene.create(name, { finalizers: [HYPERSHIFT] });
      scene.cluster.putControlPlane(name);
      scene.cluster.deployments.set(`clusters-${name}`, 'available');
    };
    const endTeardown = () => {
      if (n % 4 !== 0) scene.aws().resources.delete(instance);
      scene.cluster.planes.delete(name);
      scene.edit(name, { finalizers: scene.finalizers(name).filter((one) => one === GATE) });
    };
    return [
      [born, create],
      [deleted, () => scene.delete(name)],
      [deleted + TEARDOWN, endTeardown],
    ];
  })
    .flat()
    .sort(([a], [b]) => a - b);

  const start = scene.clock.now();
  const end = moves.at(-1)[0] + 60 * MINUTE;
  let seen = new Map();
  for (let nextPass = 0, time = 0; time < end; scene.clock.advance(STEP), time = scene.clock.now() - start) {
    while (moves[0]?.[0] <= time) moves.shift()[1]();
    const now = new Map(scene.cluster.hostedClusters().map((cluster) => [cluster.uid, cluster]));
    for (const listener of [recorder, reactor]) {
      for (const [uid, cluster] of now) if (seen.get(uid) !== cluster) listener.changed(cluster, false);
      for (const [uid, cluster] of seen) if (!now.has(uid)) listener.changed(cluster, true);
    }
    seen = now;
    await recorder.stored();
    const reactTo = reactor.take();
    if (reactTo.length > 0) reactor.heard(await scene.reap({ reactTo, looksAgainSoon: true, intercept }), reactTo);
    if (time < nextPass) continue;
    reactor.heard(await scene.reap({ intercept }));
    nextPass += BETWEEN_PASSES;
  }
  return { scene, writes };
}
