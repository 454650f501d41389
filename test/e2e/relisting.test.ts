import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { ClusterClock } from '../../src/cli/clock.ts';
import { KubeApi } from '../../src/kube/transport/api.ts';
import { KubeClient } from '../../src/kube/client.ts';
import { loadKubeconfig } from '../../src/kube/auth/kubeconfig.ts';
import { mirrorsOf } from '../../src/kube/view/mirrors.ts';
import { watchHostedClusters } from '../../src/kube/view/watch.ts';
import { Failure } from '../../src/model/failure.ts';
import { until } from '../support/e2e/wait.ts';
import { kube, useWorld } from '../support/e2e/world.ts';

/** Every list of a large fleet takes 20 seconds by this clock, and none by the test's. */
let skipped = 0;
const listSlowly = () => kube.proxy.before(isFullList, () => (skipped += 20_000));
const network = { clock: new ClusterClock(() => Date.now() + skipped), requestTimeout: 30_000, proxyFor: () => '' };
const JSON_TYPE = { 'content-type': 'application/json' };

const stops = [];

/** Its watches end with the test. */
function connect(options?) {
  const config = loadKubeconfig({ file: kube.kubeconfig(options), candidates: [], inCluster: false }, network);
  const [api, stop] = [new KubeApi(config, network), new AbortController()];
  const { clusters, planes, records } = mirrorsOf(api);
  for (const mirror of [clusters, planes, records]) mirror.keep(stop.signal);
  stops.push(stop);
  return api;
}

/** Through a new client each time, as passes do. */
function read(api) {
  const client = new KubeClient(api, new AbortController().signal);
  return Promise.all([client.hostedClusters(), client.controlPlanes()]);
}

/** The lists that cost the whole fleet. */
const isFullList = ({ verb, query }) => verb === 'list' && !query.has('fieldSelector');
const fullLists = () => kube.proxy.seen(isFullList);

async function assertFresh(api) {
  assert.deepEqual(await read(api), await read(connect({ direct: true })));
}

const streamOf = (...lines) => ({ status: 200, headers: JSON_TYPE, stream: Readable.from(lines) });
const EXPIRED = `${JSON.stringify({ type: 'ERROR', object: { kind: 'Status', code: 410 } })}\n`;

describe('reading a large fleet again', () => {
  useWorld();
  afterEach(() => stops.splice(0).forEach((stop) => stop.abort(new Failure('stopped', 'the test is over'))));

  let clusters;
  beforeEach(async () => {
    const create = (_, n) => kube.hostedCluster(`c${n}-x7k2p`, { apiServer: 'absent' });
    clusters = await Promise.all(Array.from({ length: 5 }, create));
    listSlowly();
  });

  /** Each changes the fleet in another way. The third and fourth leave the number of objects as it was. */
  const CHANGES = [
    (n) => kube.hostedCluster(`new${n}-x7k2p`),
    () => clusters.pop().remove(),
    async (n) => {
      await kube.hostedCluster(`other${n}-x7k2p`);
      await clusters.pop().remove();
    },
    async () => {
      await clusters[0].remove();
      await clusters[0].create();
    },
  ];
  const edit = (n) => clusters[1].annotate({ 'grace-period': `${n}m` });

  it('lists nothing, and gives the same as a full list after every kind of change', async () => {
    const api = connect();
    await read(api);
    for (const changes of [[() => kube.ensureNamespace('unrelated')], [edit, ...CHANGES]]) {
      for (const change of changes) await change(1);
      await assertFresh(api);
    }
    assert.equal(fullLists().length, 2);
  });

  it('has every change that was made before the call, while writers race it', async () => {
    const api = connect();
    await read(api);
    let [written, isDone] = [0, false];
    const writer = (async () => {
      for (; !isDone; written++) {
        await edit(written + 1);
        await CHANGES[3]();
      }
    })();
    const reader = async () => {
      while (written < 6) {
        const before = written;
        const [hosted] = await read(api);
        const { annotations } = hosted.find(({ name }) => name === 'c1');
        assert.ok(parseInt(annotations['karpenter-reaper.io/grace-period'] ?? 0) >= before);
      }
    };
    await Promise.all([reader(), reader()]).finally(() => ((isDone = true), writer));
    await assertFresh(api);
  });

  it('lists when its watch is cut, too old or not allowed', async () => {
    const faults = [
      () => streamOf('{"type":"MODIFIED","obj'),
      () => streamOf(),
      () => streamOf(EXPIRED),
      () => ({ status: 403 }),
    ];
    for (const [n, fault] of faults.entries()) {
      kube.proxy.reset();
      listSlowly();
      kube.proxy.on({ verb: 'watch' }, fault);
      const api = connect();
      await read(api);
      await edit(n);
      await assertFresh(api);
      assert.equal(fullLists().length, 4);
    }
  });

  it("shares the standing watch's objects, which tells of control planes too, also across a gap", async () => {
    const [api, stop, planes, warnings] = [connect(), new AbortController(), [], []];
    let listed;
    const watcher = {
      listed: (all) => (listed = all),
      planeChanged: ({ name }, isGone) => planes.push(`${name} ${isGone ? 'gone' : 'changed'}`),
      changed() {},
      broke() {},
      vanished() {},
      caughtUp() {},
    };
    const watching = watchHostedClusters(api, watcher, { warn: (_, text) => warnings.push(text) }, stop.signal);
    try {
      await until('both watch', () => kube.proxy.seen({ verb: 'watch', status: 200 }).length >= 2);
      assert.equal((await read(api))[0][0], listed[0]);
      await clusters[0].removeControlPlane();
      await until('it is told', () => planes.includes('c0 gone'));

      kube.proxy.reset();
      const gap = kube.proxy.fail({ verb: 'watch', resource: 'hostedcontrolplanes' }, 503);
      await clusters[1].removeControlPlane();
      await until('it has failed again', () => gap.hits > 0);
      kube.proxy.on({ verb: 'watch', resource: 'hostedcontrolplanes' }, () => streamOf(EXPIRED), { times: 1 });
      assert.equal(warnings.filter((text) => text.includes('HostedControlPlanes')).length, 1);
      gap.remove();
      await until('the gap is made up for', () => planes.includes('c1 gone'));
    } finally {
      stop.abort(new Failure('stopped', 'the test is over'));
      await watching;
    }
  });
});
