import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { checkGracePeriod } from '../../src/cli/doctor/grace.ts';
import { slimHostedCluster } from '../../src/kube/resources/hypershift.ts';
import { CAUSES } from '../../src/model/teardown.ts';
import { DAY, MINUTE } from '../../src/model/values.ts';
import { HYPERSHIFT, entry, failing } from '../support/scene.ts';
import { BACKUP, TeardownScene } from '../support/teardown-scene.ts';

const failingCondition = (type) => ({ failingConditions: [{ type, status: 'False' }] });

describe('the cause of a leak or a stuck teardown', () => {
  let scene, node;
  beforeEach(async () => {
    scene = new TeardownScene();
    node = scene.host('prod', { version: '4.21.3' });
    await scene.reap();
  });

  const DRY = { dryRun: true };
  const down = (name) => scene.cluster.controllers.set(`clusters-prod/${name}`, 'down');
  const messages = (reason) =>
    scene.cluster.events
      .filter((one) => one.reason === reason && one.on.kind === 'ClusterRecord')
      .map(({ message }) => message);
  const teardowns = () => scene.record('prod').status.teardowns.map(({ outcome, cause }) => [outcome, cause]);
  async function counted() {
    const { counted = {} } = (await scene.results()).counters.teardowns ?? {};
    return counted;
  }

  async function assertCause(cause, report) {
    assert.equal(entry(report, 'prod').cause, cause);
    assert.equal(scene.record('prod').status.cause, cause);
    assert.equal((await scene.explain('prod')).clusters[0].cause, cause);
  }

  async function inStageTwo() {
    scene.delete('prod');
    scene.deletePlane('prod');
    await scene.reap();
  }

  it('has one name for each row of "How it goes wrong"', () => {
    const table = readFileSync('docs/deletion.md', 'utf8').split('## How it goes wrong')[1].split('\n## ')[0];
    assert.deepEqual(
      [...table.matchAll(/^\| `([\w-]+)`/gm)].map(([, name]) => name),
      CAUSES,
    );
  });

  for (const stage of [1, 2]) {
    it(`is control-plane-paused in stage ${stage}, but not once that pause has ended`, async () => {
      scene.editPlane('prod', { pausedUntil: '2026-01-05T10:20:00Z' });
      scene.delete('prod');
      if (stage === 2) scene.deletePlane('prod');
      await assertCause('control-plane-paused', await scene.reap());
      await assertCause(undefined, await scene.reapAfter(21));
      scene.editPlane('prod', { pausedUntil: 'true' });
      await assertCause('control-plane-paused', await scene.reapAfter(10));
    });
  }

  for (const [cause, spoil, of = 'a control plane'] of [
    ['api-down', () => scene.setApiDeployment('prod', 'down')],
    ['autonode-off', () => scene.edit('prod', { autoNode: false })],
    ['iam-gone', () => scene.edit('prod', failingCondition('ValidAWSIdentityProvider'))],
    ['karpenter-down', () => down('karpenter-operator')],
    ['karpenter-down', () => down('karpenter'), 'a control plane without Karpenter'],
    ['unknown', () => {}],
  ]) {
    it(`is ${cause} for ${of} that waits for NodeClaims, and outlives the cluster`, async () => {
      spoil();
      await inStageTwo();
      await assertCause(cause === 'unknown' ? undefined : cause, await scene.reapAfter(20));
      await assertCause(cause, await scene.reapAfter(11, DRY));
      for (const reason of ['LeakFound', 'DeletionStuck'])
        assert.match(messages(reason)[0], new RegExp(`Cause: ${cause}\\.`));
      scene.remove('prod');
      await scene.reapAfter(20, DRY);
      await scene.reapFor(40);
      await assertCause(cause, await scene.reap());
      if (cause !== 'unknown') assert.deepEqual(await counted(), { [`leaked/${cause}`]: 1 });
      assert.equal(scene.record('prod').status.teardowns[0].version, '4.21.3');
    });
  }

  it('is machine-stuck while Cluster API is down, or keeps a machine for long', async () => {
    scene.delete('prod');
    await assertCause('unknown', await scene.reapAfter(31, DRY));
    down('capi-provider');
    await assertCause('machine-stuck', await scene.reap(DRY));

    scene.host('web');
    scene.aws().add('machines', 'web');
    await scene.reap(DRY);
    scene.delete('web');
    assert.equal(entry(await scene.reapAfter(6, { ...DRY, gracePeriod: 0 }), 'web').cause, 'unknown');
    assert.equal(entry(await scene.reapAfter(25, DRY), 'web').cause, 'machine-stuck');
  });

  it('is drain-blocked only if terminating the nodes was what ended the wait', async () => {
    await inStageTwo();
    await assertCause('unknown', await scene.reapAfter(31));
    scene.wait(5);
    scene.remove('prod');
    await assertCause('drain-blocked', await scene.reap());
    assert.deepEqual(await counted(), { 'leaked/drain-blocked': 1 });
  });

  it('is nodeclaims-stuck if the wait outlasts the nodes with everything running', async () => {
    await inStageTwo();
    scene.wait(31);
    await assertCause('nodeclaims-stuck', (await scene.reapFor(10, { unstick: true })).at(-1));
    scene.remove('prod');
    await scene.reap();
    assert.deepEqual(await counted(), { 'leaked/nodeclaims-stuck': 1 });
  });

  it('is unknown, and fails no pass, when the controllers cannot be read', async () => {
    await inStageTwo();
    scene.wait(31);
    const blind = { unstick: true, intercept: failing('controller', 'denied') };
    for (const { errors, warnings } of await scene.reapFor(10, blind)) assert.deepEqual([errors, warnings], [[], []]);
    assert.deepEqual(scene.plane('prod').finalizers, [HYPERSHIFT]);
    scene.remove('prod');
    await scene.reap();
    assert.deepEqual(await counted(), { 'leaked/unknown': 1 });
  });

  it('is finalizers-stripped only if the control plane was seen to outlive the HostedCluster', async () => {
    scene.host('web');
    await scene.reap();
    scene.strip('prod');
    scene.remove('web');
    const report = await scene.reapAfter(5);
    await assertCause('finalizers-stripped', report);
    assert.equal(entry(report, 'web').cause, 'unknown');
  });

  for (const [cause, change, minutes] of [
    ['api-down', failingCondition('KubeAPIServerAvailable'), 5],
    ['autonode-off', { autoNode: false }, 5],
    ['unknown', failingCondition('KubeAPIServerAvailable'), 600],
  ]) {
    it(`is ${cause} for a broken cluster that is gone by the next pass, ${minutes} minutes later`, async () => {
      scene.edit('prod', change);
      scene.setApiDeployment('prod', 'down');
      await scene.reap();
      scene.remove('prod');
      await assertCause(cause, await scene.reapAfter(minutes));
    });
  }

  it('does not blame a fault that was mended, nor AutoNode for machines', async () => {
    scene.end(scene.host('web', { autoNode: false }));
    scene.aws().add('machines', 'web');
    scene.edit('prod', failingCondition('KubeAPIServerAvailable'));
    await scene.reap();
    scene.edit('prod', { failingConditions: [] });
    await scene.reap();
    for (const name of ['prod', 'web']) scene.remove(name);
    const report = await scene.reapAfter(5);
    assert.deepEqual(
      ['prod', 'web'].map((name) => entry(report, name).cause),
      ['unknown', 'unknown'],
    );
  });

  it('is unknown for a cluster that was never seen here, which is no teardown', async () => {
    scene.launch('stranger');
    assert.equal(entry(await scene.reap(), 'stranger').cause, 'unknown');
    await scene.adopt(['stranger']);
    await scene.reapFor(45);
    assert.deepEqual(await counted(), {});
  });

  describe('an orderly teardown', () => {
    async function orderly(minutes, given) {
      scene.delete('prod');
      await scene.reapAfter(0.1, given);
      scene.deletePlane('prod');
      await scene.reapAfter(0.4, given);
      scene.end(node);
      await scene.reapAfter(minutes - 1, given);
      scene.removePlane('prod');
      await scene.reap(given);
      scene.edit('prod', { finalizers: scene.finalizers('prod').filter((name) => name !== HYPERSHIFT) });
      return scene.reapAfter(0.5, given);
    }
    const warnings = () => scene.eventReasons('prod').filter((reason) => !['Clean', 'Reaped'].includes(reason));

    it('is no news, and is counted and timed once', async () => {
      await assertCause(undefined, await orderly(4));
      await scene.reapFor(60);
      assert.deepEqual(warnings(), []);
      assert.deepEqual(await scene.metric('teardowns_total', { outcome: 'orderly', cause: 'none' }), [1]);
      assert.deepEqual(await scene.metric('teardowns_total', { outcome: 'leaked', cause: 'unknown' }), [0]);
      const histogram = (part, more) =>
        scene.metric(`teardown_duration_seconds_${part}`, { outcome: 'orderly', ...more });
      assert.deepEqual(await histogram('bucket', { le: '120' }), [0]);
      assert.deepEqual(await histogram('bucket', { le: '300' }), [1]);
      assert.deepEqual(await histogram('bucket', { le: '+Inf' }), [1]);
      assert.deepEqual([await histogram('sum'), await histogram('count')], [[240], [1]]);
    });

    it('stays orderly, with no cause, if it leaves only a launch template', async () => {
      const template = scene.aws().add('launch-templates', 'prod');
      await orderly(4);
      await scene.reapFor(25);
      assert.deepEqual(warnings(), []);
      await assertCause(undefined, await scene.reapAfter(5, DRY));
      await scene.reapFor(10);
      assert.equal(scene.aws().resources.has(template), false);
      assert.deepEqual(teardowns(), [['orderly', undefined]]);
    });

    it('stays orderly if it was only slower than the grace period, and is stuck after an hour', async () => {
      await orderly(45);
      assert.deepEqual(teardowns(), [['orderly', undefined]]);
      node = scene.host('prod');
      await scene.reap();
      scene.editPlane('prod', { finalizers: [BACKUP] });
      await assertCause('unknown', await orderly(90));
      assert.deepEqual(await counted(), { 'orderly/none': 1, 'stuck/unknown': 1 });
    });

    it('makes doctor warn of a grace period that is shorter, and not of one that is long enough', async () => {
      const check = (minutes) => checkGracePeriod(minutes * MINUTE, scene.cluster.ledger);
      assert.deepEqual(check(1), []);
      await orderly(20);
      assert.deepEqual([check(19)[0].status, check(20)[0].status], ['warn', 'ok']);
      assert.match(check(10)[0].cure, /to 20m or more/);
    });

    it('loses its record at --retention, while one that stuck is kept for --history-retention', async () => {
      scene.end(scene.host('web'));
      scene.editPlane('web', { finalizers: [BACKUP] });
      await orderly(4);
      scene.delete('web');
      scene.deletePlane('web');
      await scene.reapAfter(61);
      scene.remove('web');
      await scene.reap();
      scene.settings = { historyRetention: 100 * DAY };
      await scene.reapAfter(99 * 24 * 60);
      assert.deepEqual([scene.record('prod'), Boolean(scene.record('web').spec.archivedAt)], [undefined, true]);
      assert.deepEqual(Object.values((await scene.results()).counters.teardowns.orderly), [{ '4.21.3': 1 }]);
      await scene.reapAfter(2 * 24 * 60);
      assert.deepEqual([scene.record('web'), (await scene.results()).counters.teardowns.orderly], [undefined, {}]);
    });

    it('is not made up for a record that an earlier release left clean', async () => {
      await orderly(4);
      delete scene.record('prod').status.teardowns;
      await scene.reapAfter(5);
      assert.deepEqual(scene.callsTo('saveRecord'), []);
    });
  });

  describe('LeakFound', () => {
    it('comes once, as soon as the teardown has left instances behind', async () => {
      await inStageTwo();
      assert.deepEqual(messages('LeakFound'), []);
      scene.removePlane('prod');
      await scene.reap();
      assert.equal(messages('LeakFound').length, 1);
      await scene.reapFor(60);
      assert.equal(messages('LeakFound').length, 1);
    });

    it('comes for other leftovers when the grace period is over', async () => {
      scene.aws().add('network-interfaces', 'prod');
      scene.end(node);
      scene.remove('prod');
      await scene.reapFor(25, DRY);
      assert.deepEqual(messages('LeakFound'), []);
      await scene.reapAfter(6, DRY);
      assert.match(messages('LeakFound').join(), /^1 network interface left .* Cause: unknown\.$/);
    });

    it('does not come again for a leak that an earlier release announced', async () => {
      await inStageTwo();
      delete scene.record('prod').status.tearingDown;
      await scene.reapFor(40, DRY);
      assert.deepEqual(messages('LeakFound'), []);
    });
  });

  describe('the counters', () => {
    it('have a leak that dry runs never end, and time it only once it is gone', async () => {
      scene.remove('prod');
      await scene.reapFor(60, DRY);
      assert.deepEqual(await counted(), { 'leaked/unknown': 1 });
      assert.deepEqual(await scene.metric('teardown_duration_seconds_count', { outcome: 'leaked' }), [0]);
      await scene.reapFor(20);
      assert.deepEqual(await counted(), { 'leaked/unknown': 1 });
      assert.deepEqual(await scene.metric('teardown_duration_seconds_count', { outcome: 'leaked' }), [1]);
    });

    it('leave out a cluster that has moved, or has come back', async () => {
      scene.host('web');
      scene.edit('prod', { pausedUntil: 'true' });
      await scene.reap();
      for (const name of ['prod', 'web']) scene.remove(name);
      await scene.reapFor(10);
      scene.host('web');
      await scene.reapFor(60);
      await scene.disown(['prod']);
      await scene.reap();
      assert.deepEqual(await counted(), {});
      assert.deepEqual(
        ['prod', 'web'].map((name) => scene.record(name).status.teardowns),
        [undefined, undefined],
      );
    });

    it('call no teardown orderly while its machines cannot be read', async () => {
      scene.aws().add('machines', 'prod');
      scene.end(node);
      scene.remove('prod');
      await scene.reapFor(40, { intercept: failing(({ name, args }) => name === 'find' && args[0] === 'machines') });
      assert.deepEqual(await counted(), {});
      await scene.reap();
      assert.deepEqual(await counted(), { 'leaked/unknown': 1 });
    });

    for (const landed of [false, true]) {
      it(`count each teardown once, whichever write fails${landed ? ' after it has landed' : ''}`, async () => {
        for (let failAt = 1, writes = Infinity; failAt <= writes; failAt++) {
          scene = new TeardownScene();
          const ids = ['prod', 'web', 'shop'].map((name) => scene.host(name));
          await scene.reap();
          scene.end(ids[1], ids[2]);
          for (const name of ['prod', 'web', 'shop']) scene.remove(name);
          let seen = 0;
          const isTheOne = ({ name }) => ['saveRecord', 'saveConfigMap'].includes(name) && ++seen === failAt;
          await scene.reapFor(60, { intercept: failing(isTheOne, 'unavailable', { landed }) }, 10);
          await scene.reapFor(20);
          writes = seen;
          const { counted, within } = (await scene.results()).counters.teardowns;
          assert.deepEqual(counted, { 'orderly/none': 2, 'leaked/unknown': 1 }, `write ${failAt}`);
          assert.deepEqual([within['orderly/Infinity'], within['leaked/Infinity']], [2, 1], `write ${failAt}`);
        }
      });
    }
  });
});

describe('what is read of a HostedCluster', () => {
  const read = (status, metadata) => slimHostedCluster({ metadata: { name: 'prod', ...metadata }, status });
  const installed = {
    desired: { version: '4.22.0' },
    history: [
      { state: 'Partial', version: '4.22.0' },
      { state: 'Completed', version: '4.21.3' },
    ],
  };
  const typesOf = ({ failingConditions }) => failingConditions.map(({ type }) => type);

  it('has the last version that was completed, or else the desired one', () => {
    assert.equal(read({ version: installed }).version, '4.21.3');
    assert.equal(read({ version: { desired: { version: '4.22.0' } } }).version, '4.22.0');
    assert.equal(read(undefined).version, undefined);
  });

  it('has no condition that is Unknown, or False because it is still being installed', () => {
    const conditions = [
      { type: 'KubeAPIServerAvailable', status: 'False' },
      { type: 'AutoNodeEnabled', status: 'False' },
      ...['CloudResourcesDestroyed', 'AWSDefaultSecurityGroupDeleted', 'ValidAWSIdentityProvider'].map((type) => ({
        type,
        status: 'Unknown',
      })),
    ];
    assert.deepEqual(typesOf(read({ conditions })), []);
    assert.deepEqual(typesOf(read({ conditions, version: installed })), ['KubeAPIServerAvailable']);
    assert.deepEqual(typesOf(read({ conditions }, { deletionTimestamp: '2026-01-05T10:00:00Z' })), [
      'KubeAPIServerAvailable',
      'AutoNodeEnabled',
    ]);
  });
});
