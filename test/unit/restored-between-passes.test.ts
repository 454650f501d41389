import assert from 'node:assert/strict';
import { DEFAULTS } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';
import { WatcherPod } from '../support/watcher.ts';

describe('a cluster that is restored and removed again between two passes, on the defaults', () => {
  let scene, pod, ids;

  /** Passes 5 minutes apart. Gives how many of its instances still run. */
  async function runningAfter(minutes) {
    for (let waited = 0; waited < minutes; waited += 5) {
      scene.wait(5);
      await pod.settle();
      await scene.reap();
    }
    return scene.running(ids).length;
  }

  function restoreAndRemove() {
    scene.end(scene.host('prod'));
    scene.wait(1);
    scene.remove('prod');
  }

  beforeEach(async () => {
    scene = new TeardownScene().onDefaults();
    scene.settings = { watch: true };
    pod = new WatcherPod(scene, DEFAULTS);
    await pod.start();
    ids = [scene.host('prod'), ...scene.launch('prod', 8)];
    await runningAfter(5);
    scene.remove('prod');
    assert.equal(await runningAfter(45), 6, 'two waves are over');
  });

  it('loses the rest in the last wave, if that does not happen', async () => {
    assert.equal(await runningAfter(10), 0);
  });

  const WAYS = {
    'while the watcher runs': async () => (restoreAndRemove(), pod.settle()),
    'while its pod restarts': () => (pod.kill(), restoreAndRemove(), pod.start()),
  };
  for (const [when, happen] of Object.entries(WAYS)) {
    it(`gets a new grace period and a new first wave, ${when}`, async () => {
      await happen();
      assert.equal(await runningAfter(25), 6);
      assert.equal(await runningAfter(10), 5);
    });
  }
});
