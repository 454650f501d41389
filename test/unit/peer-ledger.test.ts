import assert from 'node:assert/strict';
import { SandboxCluster } from '../../src/sandbox/cluster.ts';
import { HOME, Scene, entry, failing, verdict } from '../support/scene.ts';

describe("a cluster in a peer's ledger", () => {
  let scene, peer, id;
  const unreadable = () => failing(({ to, name }) => to === 'peer' && name === 'records', 'denied');
  function claim(more = {}) {
    const hostedCluster = { namespace: 'a', name: 'b', uid: 'c', annotations: {}, firstSeenAt: '2026-01-01T00:00:00Z' };
    const spec = { infraID: 'shop', ...HOME, managementCluster: 'west', hostedCluster, ...more };
    peer.saveRecord({ annotations: {}, spec, status: {} });
  }
  async function isReaped(given = {}) {
    await scene.reap(given);
    scene.wait(25 * 60);
    await scene.reap(given);
    return !scene.isRunning(id);
  }
  beforeEach(() => {
    scene = new Scene();
    scene.peers.push((peer = new SandboxCluster(scene.clock, 'west')));
    [id] = scene.launch('shop', 1, { tags: { team: 'a' } });
  });

  it('is foreign, and no adoption takes it', async () => {
    claim();
    assert.equal(verdict(await scene.scan(), 'shop'), 'foreign: other-management-cluster');
    assert.match((await scene.adopt(['shop'], { override: true })).refused[0].reason, /peer west has a record/);
    assert.equal(await isReaped({ autoAdopt: 'team' }), false);
  });

  for (const [what, more] of Object.entries({
    'is for another region': { region: 'eu-west-1' },
    'is no proof': { hostedCluster: undefined },
    'has been disowned': { foreign: { at: '2026-01-02T00:00:00Z', reason: 'disowned' } },
    'is our own, in a shared list of peers': { managementCluster: 'management' },
  })) {
    it(`can be adopted if that record ${what}`, async () => {
      claim(more);
      await scene.adopt(['shop']);
      assert.ok(await isReaped());
    });
  }

  it('is reaped if it was seen here too, as after a migration to us', async () => {
    claim();
    await scene.leak('shop');
    assert.ok(await isReaped({ intercept: unreadable() }));
  });

  it('needs --override if that ledger cannot be read, which fails no pass', async () => {
    const report = await scene.reap({ intercept: unreadable() });
    assert.deepEqual([report.complete, report.warnings.length], [true, 1]);
    assert.doesNotMatch(entry(report, 'shop').nextCommand, /adopt/);
    assert.match(
      (await scene.adopt(['shop'], { intercept: unreadable() })).refused[0].reason,
      /peer-ledger-unreadable/,
    );
    assert.equal(await isReaped({ autoAdopt: 'team', intercept: unreadable() }), false);
    await scene.adopt(['shop'], { override: true, intercept: unreadable() });
    assert.ok(await isReaped({ intercept: unreadable() }));
  });

  it('is asked about again after an adoption that could not read it, and wins then', async () => {
    claim();
    await scene.adopt(['shop'], { override: true, intercept: unreadable() });
    await scene.reap({ intercept: unreadable() });
    assert.equal(await isReaped(), false);
    assert.equal(verdict(await scene.scan(), 'shop'), 'foreign: other-management-cluster');
  });

  it('is not asked about again once it has been read', async () => {
    await scene.adopt(['shop'], { override: true, intercept: unreadable() });
    await scene.reap();
    claim();
    assert.ok(await isReaped());
  });

  it('is spared by an earlier automatic adoption while that ledger cannot be read, and reaped afterwards', async () => {
    await scene.reap({ autoAdopt: 'team' });
    assert.equal(await isReaped({ autoAdopt: 'team', intercept: unreadable() }), false);
    assert.ok(await isReaped({ autoAdopt: 'team' }));
  });
});
