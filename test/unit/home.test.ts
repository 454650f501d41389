import assert from 'node:assert/strict';
import { inPass } from '../../src/pass/context.ts';
import { moveLedger } from '../../src/pass/move.ts';
import { DEFAULTS, Scene, verdict } from '../support/scene.ts';
import { WatcherPod } from '../support/watcher.ts';

describe("the ledger's home namespace", () => {
  let scene, id;
  beforeEach(async () => {
    scene = new Scene();
    id = await scene.leak('prod');
  });

  it('refuses a pass and an adoption from another, and names the right one', async () => {
    scene.launch('stranger');
    const { errors } = await scene.reap({ namespace: 'clusters' });
    assert.match(errors[0].cure, /--namespace karpenter-reaper/);
    assert.deepEqual(scene.callsTo('saveRecord', 'saveConfigMap', 'terminate'), []);
    assert.deepEqual((await scene.adopt(['stranger'], { namespace: 'clusters' })).done, []);
    await scene.reap();
    assert.ok(!scene.isRunning(id));
  });

  it('lets a scan from another go on, with a warning', async () => {
    const report = await scene.scan({ namespace: 'clusters' });
    assert.deepEqual([verdict(report, 'prod'), report.errors, report.warnings.length], ['due', [], 1]);
  });

  const move = (workload?) =>
    inPass(scene.ports(), DEFAULTS, { passID: 'move' }, (pass) => moveLedger(pass, 'tools', async () => workload));

  it('is not moved while a CronJob or a watcher runs in the old one', async () => {
    await assert.rejects(move('cronjob/karpenter-reaper'), /still runs: cronjob\/karpenter-reaper is not stopped/);
    const pod = new WatcherPod(scene, DEFAULTS);
    await pod.start();
    await assert.rejects(move(), /still runs: watcher-1 holds the Lease/);
    assert.equal(scene.record('prod').spec.home, DEFAULTS.namespace);
    await pod.watcher.close();
    assert.equal(await move(), 1);
  });

  it('can be moved, and then refuses the old one', async () => {
    assert.equal(await move(), 1);
    await scene.reap();
    assert.ok(scene.isRunning(id));
    await scene.reap({ namespace: 'tools' });
    assert.ok(!scene.isRunning(id));
  });
});
