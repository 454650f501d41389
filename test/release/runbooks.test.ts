import assert from 'node:assert/strict';
import { FINALIZER } from '../../src/model/names.ts';
import { CHART, valuesFile } from '../deploy/support/render.ts';
import { ALERTS } from '../deploy/support/rules.ts';
import * as site from '../deploy/support/site.ts';
import { ownedBy } from '../support/e2e/aws/fixtures.ts';
import { REGION } from '../support/e2e/aws/scope.ts';
import { Vpc } from '../support/e2e/aws/vpc.ts';
import { ours } from '../support/e2e/kube/hosted-cluster.ts';
import { HyperShift } from '../support/e2e/kube/hypershift.ts';
import { GUARDS_OFF } from '../support/e2e/runner.ts';
import { assertGone, assertKept, deletedCluster, minutesPass, PROD, seenCluster } from '../support/e2e/scenarios.ts';
import { sleep, until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';
import { SITES } from '../support/site-scene.ts';
import { codeSpans, prose } from './support/markdown.ts';
import { Reader } from './support/reader.ts';

const WEB = 'web-a1b2c';
const FAR = '222222222222';
const YES = { input: 'y\n' };
const NO_GRACE = { env: { KARPENTER_REAPER_GRACE_PERIOD: '0' } };
/** In the middle of a roll-out, which has not reached this cluster. */
const NOT_ENFORCED = { env: { KARPENTER_REAPER_ENFORCE: 'ci/*' } };
const NEITHER = { env: { ...NO_GRACE.env, ...NOT_ENFORCED.env } };
const SETTLE = '3. Settle a hold or a missing proof';
const TELL_KARPENTER = '4. Get Karpenter told to stop';
const OVERCOME = '5. Overcome a refusal';
const FREE = '6. Free the HostedCluster';

/** Someone who has been sent to one runbook, and follows its links to the debugging guide. */
class OnCall {
  constructor(title, env) {
    this.title = title;
    this.env = { INFRA_ID: PROD, PLANE: 'clusters-prod', REGION, ...env };
    this.runbook = new Reader('docs/runbooks.md', this.env, { chapter: title });
    this.guide = new Reader('docs/debugging.md', this.env);
  }

  /** Runs the first command in the text after a label. Resolves to its output, with the lines joined. */
  async run(label, options) {
    const text = prose(this.runbook.text.split(`**${label}:**`)[1]);
    const command = codeSpans(text).find((code) => /^(kubectl|karpenter-reaper) /.test(code));
    return (await this.runbook.type(command, options)).replace(/\s+/g, ' ');
  }

  diagnose(options) {
    return this.run('Diagnosis', options);
  }

  /** The first that `explain` prints, as it prints it. */
  async firstCommand() {
    const text = await this.guide.type('karpenter-reaper explain "$INFRA_ID"');
    return /^ +((?:kubectl|karpenter-reaper|aws) .*)$/m.exec(text)[1];
  }

  mitigate(options) {
    return this.runbook.paste(this.title, options);
  }
}

/** Each brings about what its runbook is for, follows it, and sees that it helped. */
const DRILLS = {
  async 'The wrong cluster was deleted'(sre) {
    const cluster = await deletedCluster();
    assert.match(await sre.mitigate(), /is held[^]*opted-out/);
    assert.equal((await reaper.reapNow()).json.suspended.reason, `${PROD} was deleted by mistake`);
    const restored = await kube.hostedCluster(PROD);
    assert.match(await sre.mitigate(), /live +prod-x7k2p/);
    assert.equal((await reaper.reapNow()).verdict(PROD), 'live');
    await assertKept(cluster.ids);
    await restored.remove();
    await reaper.reapNow();
    await assertGone(cluster.ids);
  },

  async LeakFound(sre) {
    const { ids } = await deletedCluster();
    assert.match(await sre.diagnose(), /is waiting .*Due in .*1\. grace-period: .*To stop it/);
    await sre.mitigate();
    assert.equal((await reaper.reapNow()).verdict(PROD), 'held: opted-out');
    await assertKept(ids);
  },

  async InstancesTerminated(sre) {
    const { ids } = await deletedCluster();
    await reaper.reapNow();
    assert.match(await sre.diagnose(), new RegExp(`deleted .*${ids[0]}.*Due by: .*Actor: admin\\. Principal: arn:`));
    await sre.run('Mitigation');
    assert.equal((await reaper.reapNow()).json.suspended.by, 'admin');
  },

  async LeakOutlivesGrace(sre) {
    const { ids } = await deletedCluster(PROD, { nodes: 1, node: { disableApiTermination: true } });
    await reaper.reapNow([], { status: 1 });
    assert.match(await sre.diagnose(NO_GRACE), /1\. protected: /);
    await assertKept(ids);
    await sre.guide.paste(OVERCOME, NEITHER);
    await assertGone(ids);
    assert.match(
      await sre.guide.paste('Who terminated this instance?', { env: { INSTANCE_ID: ids[0] } }),
      /by\s+force/,
    );
  },

  async LeakDueInDryRun(sre) {
    const [prod, web] = [await deletedCluster(), await deletedCluster(WEB)];
    assert.match(await sre.diagnose(NEITHER), /1\. not-enforced: .*2\. dry-run: /);
    await sre.mitigate(NEITHER);
    await assertGone(prod.ids);
    await assertKept(web.ids);
  },

  async MachinesLeaked(sre) {
    const [machines, others] = [await aws.machines(PROD, 1), await aws.machines(WEB, 1)];
    await deletedCluster(PROD, { nodes: 0 });
    assert.match(await sre.diagnose(NO_GRACE), new RegExp(`1\\. machines-kept: .*${machines[0]}`));
    await reaper.reapNow();
    assert.match(await sre.runbook.type('kubectl get clusterrecords'), /^prod-x7k2p .* clean .* machines /m);
    await sre.mitigate(NEITHER);
    await assertGone(machines);
    await assertKept(others);
  },

  async LeftoversBill(sre) {
    const vpc = await Vpc.create(aws, ownedBy(PROD));
    const volume = await aws.volume(ownedBy(PROD), { size: 2000 });
    await deletedCluster(PROD, { nodes: 0 });
    await reaper.reap();
    const billing = async () => (await reaper.scan()).json.clusters.find(({ infraID }) => infraID === PROD).billing;
    assert.deepEqual((await billing()).types, { volume: 1, 'nat-gateway': 1, address: 1 });
    assert.match(await sre.diagnose(), new RegExp(`delete-volume --volume-id ${volume} .*delete-nat-gateway`));
    await vpc.destroy();
    await vpc.send('ReleaseAddress', { AllocationId: vpc.address });
    await aws.tag(volume, ours({ keep: 'true' }));
    await sre.mitigate();
    assert.equal(await billing(), undefined);
  },

  async Relaunching(sre) {
    const shift = await stuck({}, (one) => one.cluster.setDeployment('karpenter-operator', 'scaled-to-zero'));
    assert.match(await sre.diagnose(), /stage 2 of 3.* 1\. finalizer: .*karpenter-operator is down.* relaunching: /);
    await sre.guide.paste(TELL_KARPENTER);
    await sre.guide.paste(TELL_KARPENTER);
    await assertAllGone(shift);
  },

  async ClusterHeld(sre) {
    const { ids } = await deletedCluster(PROD, { pausedUntil: 'true' });
    assert.match(await sre.diagnose(), /1\. paused: /);
    await sre.guide.paste(SETTLE);
    assert.equal((await reaper.reapNow()).verdict(PROD), 'foreign: disowned');
    await assertKept(ids);
    await sre.guide.paste(SETTLE, YES);
    await reaper.reapNow();
    await assertGone(ids);
  },

  async ClusterOptedOut(sre) {
    const node = { tags: ours({ keep: 'true' }) };
    const { ids } = await deletedCluster(PROD, { node, annotations: ours({ enabled: 'false' }) });
    assert.match(await sre.diagnose(), /1\. opted-out: .*2\. keep-tag: /);
    await sre.mitigate({ env: { INSTANCE_ID: ids[0] } });
    await reaper.reapNow();
    assert.deepEqual(await aws.surviving(ids), [ids[1]]);
  },

  async TooManyLeaks(sre) {
    const [prod, web] = [await seenCluster(), await seenCluster(WEB)];
    for (const cluster of [prod, web]) await cluster.remove();
    await reaper.reapNow('--leak-limit 1');
    assert.match(await sre.diagnose(), /held prod-x7k2p .*too-many-leaks/);
    await sre.mitigate({ ...YES, env: { GLOB: 'prod-*' } });
    await reaper.reapNow('--leak-limit 1');
    await assertGone(prod.ids);
    await assertKept(web.ids);
  },

  async UnclaimedInstances(sre) {
    const [ids, others] = [await aws.instances(PROD, 1), await aws.instances(WEB, 1)];
    assert.match(await sre.diagnose(), /is unclaimed .*Newest launch/);
    await sre.guide.paste(SETTLE, { env: { INFRA_ID: WEB } });
    await sre.guide.paste(SETTLE, YES);
    assert.equal((await reaper.reapNow()).verdict(WEB), 'foreign: disowned');
    await assertGone(ids);
    await assertKept(others);
  },

  /** Stuck on our own finalizer. Each way of sticking that HyperShift has is tested below. */
  async DeletionStuck(sre) {
    const cluster = await kube.hostedCluster(PROD);
    await reaper.reapNow('--finalizer');
    await cluster.startDeleting();
    await cluster.finishTeardown();
    assert.match(await sre.guide.paste('1. Ask for the blockers'), new RegExp(`waits\\s+for\\s+${FINALIZER.gate}`));
    await sre.guide.type(codeSpans(prose(sre.guide.text)).find((code) => code === 'karpenter-reaper release'));
    assert.equal(await cluster.read(), undefined);
  },

  async SuspendedItself(sre) {
    const { ids } = await deletedCluster();
    const scheduled = ['--started-by', '*/5 * * * *'];
    await reaper.reap(scheduled);
    minutesPass(60);
    assert.equal((await reaper.reap(scheduled)).json.suspended.after, 'gap');
    assert.match(await sre.diagnose(), /due prod-x7k2p .*suspended by karpenter-reaper .*no scheduled pass/);
    await assertKept(ids);
    await sre.mitigate();
    await reaper.reap(scheduled);
    await assertGone(ids);
  },

  async SuspendedTooLong(sre) {
    const { ids } = await deletedCluster();
    await reaper.run('suspend --reason etcd');
    await reaper.reapNow();
    assert.match(await sre.diagnose(NO_GRACE), /due prod-x7k2p .*suspended by admin .*\(etcd\)/);
    await assertKept(ids);
    await sre.mitigate();
    await reaper.reapNow();
    await assertGone(ids);
  },

  async DeletionsFailing(sre) {
    await deletedCluster(PROD, { nodes: 1, node: { disableApiTermination: true } });
    await reaper.reapNow([], { status: 1 });
    assert.match(await sre.diagnose(), /Refused .*prod-x7k2p .*OperationNotPermitted/);
  },
};

/** These are about the passes' own pods, so they need the chart. */
const DRILLS_WITH_THE_CHART = {
  async ScopeUnreadable(sre) {
    await install();
    await site.kube.hostedCluster(WEB);
    const cluster = await site.kube.hostedCluster(PROD, { account: FAR });
    await site.runPass();
    await cluster.remove();
    await site.runPass({ status: 1 });
    assert.match(await sre.diagnose(), new RegExp(`${FAR}.*"code":"no-role"`));
    assert.match(await sre.mitigate({ env: { ACCOUNT: FAR } }), new RegExp(`${PROD} +${FAR}`));
    await site.runPass();
  },

  async NoRecentSuccess(sre) {
    await install();
    await site.kube.hostedCluster(PROD);
    await site.kubectl('patch', 'cronjob', 'karpenter-reaper', '-p', '{"spec":{"suspend":true}}');
    assert.match(await sre.diagnose(), /cronjob.batch\/karpenter-reaper (\S+ ){5,6}True /);
    await sre.mitigate();
    assert.equal((await until('a pass ends', () => site.kubelet.of('pass')[0]?.result)).status, 0);
    assert.equal((await site.kube.get('cronjobs', site.named())).spec.suspend, false);
  },

  async NeverSucceeded(sre) {
    await install();
    await site.kube.hostedCluster(PROD);
    site.aws.proxy.fail({ action: 'AssumeRoleWithWebIdentity' }, 'denied');
    await site.runPass({ status: 1 });
    assert.match(await sre.diagnose(), /AssumeRoleWithWebIdentity/);
  },

  async MetricsAbsent(sre) {
    await install({ exporter: { enabled: true } });
    await site.served();
    assert.match(await sre.diagnose(), /serving the report/);
  },
};

const install = (values) =>
  site.helm('install', site.USUAL_RELEASE, CHART, '-f', valuesFile({ ...site.BASE, ...values }));

/** A deletion as the alert finds it: over an hour old, and real passes without --unstick have done what they can. */
async function stuck(options, spoil, { dryRun = false } = {}) {
  const shift = await HyperShift.start(kube, aws, PROD, { nodes: 1, machines: 1, ...options });
  await reaper.dryRun();
  await spoil(shift);
  await shift.cluster.startDeleting();
  for (const minutes of [40, 35]) {
    await shift.settle();
    minutesPass(minutes);
    await (dryRun ? reaper.dryRun() : reaper.reap());
    // So that a replacement is launched later than the termination, on a clock of whole seconds.
    minutesPass(1);
  }
  await shift.settle();
  assert.ok(await shift.cluster.read(), 'it is not stuck');
  return shift;
}

/** Lets HyperShift's controllers work beside a command, and `minutes` go by after each of its passes. */
async function beside(shift, command, minutes = 2) {
  let isOver = false;
  const ended = command.finally(() => (isOver = true));
  ended.catch(() => {});
  let last = await kube.lease();
  while (!isOver) {
    await Promise.all([shift.step(), sleep(300)]);
    const lease = await kube.lease();
    if (lease.spec.holderIdentity || lease.metadata.resourceVersion === last.metadata.resourceVersion) continue;
    last = lease;
    minutesPass(minutes);
  }
  return ended;
}

async function assertAllGone(shift) {
  await shift.settle();
  assert.equal(await shift.cluster.read(), undefined);
  await assertGone([...shift.launched, ...shift.machines]);
}

const titleOf = (name) => (name.includes(' ') ? name : `KarpenterReaper${name}`);

function drill(drills, environment) {
  for (const [name, follow] of Object.entries(drills)) {
    it(`can be followed for ${titleOf(name)}`, async () => {
      const sre = new OnCall(titleOf(name), environment());
      await follow(sre);
      sre.runbook.assertFinished();
    });
  }
}

describe('docs/runbooks.md', () => {
  it('has a drill for every alert', () => {
    const titles = Object.keys({ ...DRILLS, ...DRILLS_WITH_THE_CHART }).map(titleOf);
    assert.deepEqual(
      titles.slice(1),
      ALERTS.map(({ alert }) => alert),
    );
  });

  describe('from a laptop', () => {
    useWorld();
    // Without the guards, which only make each drill longer. The last tests here have them.
    const environment = () => ({ ...aws.env, ...GUARDS_OFF, KUBECONFIG: kube.adminKubeconfig });
    drill(DRILLS, environment);

    const UNSTICK = /1\. finalizer: \S+ \S+ waits for hypershift.openshift.io\/karpenter-finalizer .*--unstick/;
    for (const [cause, spoil, named, passes] of [
      ['a disruption budget', (shift) => (shift.hasDisruptionBudget = true), /disruption budget/, { dryRun: true }],
      ['IAM roles that are all gone for good', (shift) => (shift.isIdentityProviderGone = true), /IAM roles are gone/],
      ["the guest's API", (shift) => shift.cluster.setDeployment('kube-apiserver', 'down'), /API is down/],
    ]) {
      it(`ends a deletion that is stuck on ${cause}`, async () => {
        const sre = new OnCall('KarpenterReaperDeletionStuck', environment());
        const shift = await stuck({}, spoil, passes);
        const diagnosis = await sre.diagnose();
        assert.match(diagnosis, UNSTICK);
        assert.match(diagnosis, named);
        assert.doesNotMatch(diagnosis, /EtcdRecoveryActive/);
        await beside(shift, sre.guide.paste(FREE, NOT_ENFORCED));
        if (diagnosis.includes('machines-kept'))
          await new OnCall('KarpenterReaperMachinesLeaked', environment()).mitigate();
        await assertAllGone(shift);
      });
    }

    const FOLLOWING = {
      async 'the guide'(sre) {
        await sre.guide.paste(TELL_KARPENTER);
        await sre.guide.paste(TELL_KARPENTER);
      },
      async "explain's first command"(sre) {
        await sre.guide.type(await sre.firstCommand(), { env: { KUBECONFIG: kube.kubeconfig({ direct: true }) } });
      },
    };
    for (const [advice, follow] of Object.entries(FOLLOWING)) {
      it(`ends a deletion that is stuck on a machine, by ${advice}`, async () => {
        const sre = new OnCall('KarpenterReaperDeletionStuck', environment());
        const shift = await stuck({}, (one) => one.cluster.setDeployment('capi-provider', 'scaled-to-zero'));
        const diagnosis = await sre.diagnose();
        assert.match(
          diagnosis,
          new RegExp(`1\\. machines: .*${shift.machines[0]}.*capi-provider is down.* relaunching: `),
        );
        assert.doesNotMatch(diagnosis, /=Unknown/);
        await follow(sre);
        await assertAllGone(shift);
      });
    }

    for (const [name, values] of Object.entries(SITES)) {
      it(`ends a deletion that has just stuck by explain's first command, under ${name}`, async () => {
        await kube.installSettings({ dryRun: true, ...values });
        const shift = await HyperShift.start(kube, aws, PROD, { nodes: 3, machines: 1 });
        await reaper.onDefaults().dryRun();
        shift.isKarpenterRoleGone = true;
        await shift.cluster.startDeleting();
        await shift.settle();
        const sre = new OnCall('KarpenterReaperDeletionStuck', { ...aws.env, KUBECONFIG: kube.adminKubeconfig });
        const said = await beside(shift, sre.guide.type(await sre.firstCommand()), 11);
        assert.match(
          said.replace(/\s+/g, ' '),
          /This command deleted 3 instances.* and took Karpenter's finalizer off/,
        );
        await assertAllGone(shift);
      });
    }
  });

  describe('with the chart', () => {
    site.useSite();
    drill(DRILLS_WITH_THE_CHART, () => ({ ...site.aws.env, KUBECONFIG: site.kube.kubeconfig({ direct: true }) }));
  });
});
