import assert from 'node:assert/strict';
import { deletedCluster, PROD, seenCluster } from '../support/e2e/scenarios.ts';
import { kube, reaper, useWorld } from '../support/e2e/world.ts';

const onRecord = () => kube.eventReasons('ClusterRecord', PROD);

async function twice(pass) {
  await pass();
  await pass();
}

describe('events', () => {
  useWorld();

  it('tell the story of a leak once, however many passes see each state', async () => {
    const cluster = await seenCluster();
    assert.deepEqual(await kube.list('events'), []);
    await cluster.remove();
    await twice(() => reaper.reap());
    assert.deepEqual(await onRecord(), ['LeakFound']);
    await reaper.reapNow();
    await twice(() => reaper.reapNow());
    assert.deepEqual(await onRecord(), ['Clean', 'LeakFound', 'Reaped']);
  });

  it("go to a gone cluster's own namespace while that exists, with advice that needs only kubectl", async () => {
    const [prod, web] = [await seenCluster(), await seenCluster('web-a1b2c', { namespace: 'leaving' })];
    for (const cluster of [prod, web]) await cluster.remove();
    await kube.run('kubectl', ['delete', 'namespace', 'leaving', '--wait=false']);
    assert.deepEqual((await reaper.reap()).json.warnings, []);
    assert.deepEqual(await kube.eventReasons('HostedCluster', 'web'), []);

    const { stdout } = await kube.run('kubectl', ['get', 'events', '-n', 'clusters']);
    const [, advice] = /LeakFound +hostedcluster\/prod .* to be reaped after .* run: kubectl (.*)/.exec(stdout);
    await kube.run('kubectl', advice.split(' '));
    assert.equal((await reaper.reapNow()).verdict(PROD), 'held: opted-out');
    const later = await kube.run('kubectl', ['get', 'events', '-n', 'clusters']);
    assert.match(later.stdout, /Held .* Run: kubectl describe clusterrecord prod-x7k2p/);
  });

  it('go on a HostedCluster that is being deleted, and report a stuck deletion and a refusal once', async () => {
    const cluster = await seenCluster(PROD, { node: { disableApiTermination: true } });
    await cluster.startDeleting();
    await twice(() => reaper.reapNow([], { status: 1 }));
    assert.deepEqual(await onRecord(), ['DeletionStuck', 'LeakFound', 'Refused']);
    assert.deepEqual(await kube.eventReasons('HostedCluster', 'prod'), await onRecord());
    const { stdout } = await kube.run('kubectl', ['describe', 'hostedcluster', '-n', 'clusters', 'prod']);
    assert.match(stdout, /Warning +Refused/);
  });

  it('report a hold, an adoption and a disowning once each, and no reaping in a dry run', async () => {
    await deletedCluster(PROD, { pausedUntil: 'true' });
    await twice(() => reaper.dryRun());
    await reaper.run(`adopt ${PROD} --yes --override`);
    await reaper.dryRun('--grace-period 0');
    await reaper.run(`disown ${PROD}`);
    await reaper.dryRun();
    assert.deepEqual(await onRecord(), ['Adopted', 'Foreign', 'Held', 'LeakFound']);
  });
});
