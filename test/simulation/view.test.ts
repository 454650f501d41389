/** The code that decides what is live, against an API server that breaks, lags and is restored. */
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Viewer } from './view/viewer.ts';

const PAUSED = { pausedUntil: 'true' };

describe('the view of the fleet', () => {
  let viewer, server, clock;
  async function start(options?, { isWatching = true } = {}) {
    ({ server, clock } = viewer = new Viewer(options));
    if (isWatching) await viewer.watch();
  }
  function pauseAndDelete(name) {
    server.edit(name, PAUSED);
    server.delete(name);
  }

  for (const [when, writes] of [
    ['is still behind the copy', 0],
    ['has passed the copy again', 1000],
  ] as const) {
    for (const how of ['reset', 'cleanly', 'silently']) {
      it(`hears of a pause and a deletion after a restore that ${when}, whose watches ended ${how}`, async () => {
        await start();
        const backup = server.backUp();
        await clock.pass(300_000);
        await viewer.restart({ how, backup });
        pauseAndDelete('c1');
        server.revision += writes;
        await clock.pass(30_000);
        assert.ok(viewer.isHealthy);
        assert.deepEqual(viewer.news, ['c1 changed, paused', 'c1 deleted, paused']);
        viewer.end();
      });
    }
  }

  for (const isWatching of [true, false]) {
    it(`has the cluster that a restore brought back, ${isWatching ? 'under serve' : 'within one command'}`, async () => {
      await start({}, { isWatching });
      const backup = server.backUp();
      server.delete('c1');
      server.create('new');
      assert.ok(!(await viewer.names()).includes('c1'));
      await clock.pass(5000);
      // Nothing but the early end of a watch shows this restore.
      await viewer.restart({ how: 'cleanly', backup, seconds: 0 });
      server.revision += 1000;
      await clock.pass(1000);
      assert.ok((await viewer.names()).includes('c1'));
      viewer.end();
    });
  }

  for (const size of [2, 12]) {
    it(`lists a fleet of ${size} again when etcd's version has gone back, before any watch has noticed`, async () => {
      await start({ size });
      const backup = server.backUp();
      server.delete('c1');
      await clock.pass(30_000);
      await viewer.restart({ how: 'silently', backup, seconds: 0 });
      assert.ok((await viewer.names()).includes('c1'));
      viewer.end();
    });

    for (const proxy of ['mute', 'drop']) {
      it(`is not healthy behind a proxy that would ${proxy} a pause among ${size}, and hears of it afterwards`, async () => {
        await start({ size });
        server.proxy = proxy;
        pauseAndDelete('c1');
        for (let pass = 0; pass < 5; pass++) {
          assert.ok(!(await viewer.names()).includes('c1'));
          assert.ok(!viewer.isHealthy);
          await clock.pass(20_000);
        }
        server.proxy = undefined;
        await clock.pass(100_000);
        assert.deepEqual([viewer.isHealthy, viewer.news], [true, ['c1 changed, paused', 'c1 deleted, paused']]);
        viewer.end();
      });
    }
  }

  it('is not healthy once its watch is silent, although nothing changes, and lists ever less often', async () => {
    await start();
    server.proxy = 'mute';
    await clock.pass(30_000);
    assert.ok(!viewer.isHealthy);
    await clock.pass(600_000);
    assert.ok(!viewer.isHealthy && server.lists < 15);
    viewer.end();
  });

  for (const notifyEvery of [0, 1]) {
    it(`tells at its start of the removals that the server remembers, ${notifyEvery ? 'with' : 'without'} progress notifications`, async () => {
      viewer = new Viewer({ notifyEvery });
      ({ server, clock } = viewer);
      server.delete('c0');
      server.forgetChanges();
      pauseAndDelete('c1');
      server.edit('c2', PAUSED);
      server.revision++;
      await viewer.watch();
      await clock.pass(5000);
      server.delete('c2');
      await clock.pass(1000);
      assert.deepEqual([viewer.isHealthy, viewer.news], [true, ['c1 went earlier, paused', 'c2 deleted, paused']]);
      viewer.end();
    });
  }

  it('tells of a cluster that vanished in a break whose changes the server has forgotten', async () => {
    await start();
    server.cutWatches();
    server.delete('c1');
    server.edit('c2', PAUSED);
    server.forgetChanges();
    await clock.pass(10_000);
    assert.deepEqual([viewer.isHealthy, viewer.news], [true, ['c1 vanished', 'c2 changed, paused']]);
    viewer.end();
  });

  for (const isWatching of [true, false]) {
    it(`lists a small fleet again and waits for no bookmark, ${isWatching ? 'under serve' : 'within one command'}`, async () => {
      await start({ size: 4, notifyEvery: 5 }, { isWatching });
      const [startedAt, lists] = [clock.now(), server.lists];
      for (const name of ['c1', 'c2', 'c3']) {
        server.delete(name);
        server.revision++;
        assert.ok(!(await viewer.names()).includes(name));
      }
      assert.deepEqual([server.lists - lists, clock.now() - startedAt], [3, 3 * 40 + (3 + 2 + 1) * 250]);
      viewer.end();
    });
  }

  it('stops waiting for a copy when a list would be done, and tries the copy again 10 minutes later', async () => {
    await start();
    server.isLagging = true;
    server.revision++;
    clock.after(8000, () => server.endLag());
    for (const [minutes, lists] of [
      [0, 2],
      [0, 3],
      [9, 4],
      [1, 4],
      [0, 4],
    ]) {
      await clock.pass(minutes * 60_000);
      await viewer.names();
      assert.equal(server.lists, lists);
    }
    viewer.end();
  });

  it('stops watching for a command that has not read for a minute', async () => {
    await start({}, { isWatching: false });
    for (const [seconds, lists] of [
      [0, 1],
      [50, 1],
      [70, 2],
    ]) {
      await clock.pass(seconds * 1000);
      await viewer.names();
      assert.equal(server.lists, lists);
    }
    viewer.end();
  });
});

const MOVES = {
  toggle: ({ server }, name) => (server.objects.has(name) ? server.delete(name) : server.create(name)),
  pause: ({ server }, name, n) => server.objects.has(name) && server.edit(name, { pausedUntil: `until ${n}` }),
  'other writes': ({ server }, _, n) => (server.revision += 10 * n),
  moment: ({ clock }, _, n) => clock.pass(50 * n),
  wait: ({ clock }, _, n) => clock.pass(1000 * n),
  read: (viewer) => viewer.clock.until(viewer.read()),
  'start reading': (viewer) => void viewer.read(),
  cut: ({ server }) => server.cutWatches(),
  forget: ({ server }) => server.forgetChanges(),
  lag: ({ server }) => (server.isLagging = true),
  proxy: ({ server }, _, n) => (server.proxy = n % 2 ? 'mute' : 'drop'),
  deny: ({ server }) => (server.isDenied = true),
  heal: ({ server }) => Object.assign(server, { proxy: undefined, isDenied: false }).endLag(),
  'back up': (viewer) => (viewer.backup = viewer.server.backUp()),
  restart: (viewer, _, n) => viewer.restart({ how: ENDINGS[n % 3], seconds: n }),
  // No restore is over within half a minute.
  restore: (viewer, _, n) => viewer.restart({ how: ENDINGS[n % 3], backup: viewer.backup, seconds: 30 + n }),
};
const ENDINGS = ['reset', 'cleanly', 'silently'];
const OFTEN = ['toggle', 'toggle', 'pause', 'read', 'read', 'moment', 'heal', 'other writes'];

const histories = fc.record({
  size: fc.constantFrom(2, 10, 14),
  notifyEvery: fc.constantFrom(0, 1, 1, 5),
  isWatching: fc.boolean(),
  moves: fc.array(
    fc.tuple(fc.constantFrom(...Object.keys(MOVES), ...OFTEN), fc.constantFrom('c0', 'c1', 'c2'), fc.nat(60)),
    { maxLength: 40, size: 'max' },
  ),
});

describe('the view of the fleet, in random histories', () => {
  it('is never stale, never healthy while it is behind, and recovers once the faults stop', async () => {
    const news = new Set();
    const property = fc.asyncProperty(histories, async ({ moves, isWatching, ...options }) => {
      const viewer = new Viewer(options);
      const { server, clock } = Object.assign(viewer, { backup: viewer.server.backUp() });
      if (isWatching) await viewer.watch();
      for (const [move, name, n] of moves) await MOVES[move](viewer, name, n);

      MOVES.heal(viewer);
      // Without progress notifications, only a change can show that a watch has come as far as the list.
      if (options.notifyEvery === 0) server.create('last');
      await clock.pass(120_000);
      await viewer.names();
      assert.equal(viewer.isHealthy, isWatching);
      if (options.size === 14 && options.notifyEvery === 1) {
        // By then it has forgotten the waits that the faults made long.
        await clock.pass(480_000);
        await viewer.names();
        const { lists } = server;
        await viewer.names();
        assert.equal(server.lists, lists, 'it listed for nothing');
      }
      viewer.end();
      for (const line of viewer.news) news.add(line.slice(line.indexOf(' ') + 1));
    });
    await fc.assert(property, { seed: 1, numRuns: Number(process.env.VIEW_HISTORIES ?? 500) });
    assert.deepEqual([...news].sort(), ['changed', 'changed, paused', 'deleted', 'deleted, paused', 'vanished']);
  });
});
