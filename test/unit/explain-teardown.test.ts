import assert from 'node:assert/strict';
import { renderExplanation } from '../../src/report/explanation.ts';
import { HYPERSHIFT, failing, ours } from '../support/scene.ts';
import { BACKUP, KARPENTER, TeardownScene } from '../support/teardown-scene.ts';

const OIDC = 'hypershift.io/aws-oidc-discovery';
const DESTROY = 'openshift.io/destroy-cluster';
const REAP_NOW = 'kubectl annotate --overwrite clusterrecord prod karpenter-reaper.io/reap-now=true';
const UNSTICK = 'karpenter-reaper reap --only=prod --unstick --no-dry-run --wait';

describe('explain, of a teardown', () => {
  let scene;
  beforeEach(() => (scene = new TeardownScene()));
  const explained = async (options) => (await scene.explain('prod', options)).clusters[0];
  const first = async (options) => (await explained(options)).blockers[0];
  const commandsOf = async (options) =>
    (await explained(options)).blockers.flatMap(({ commands }) => commands).join('\n');
  const text = async (options) => {
    const page = renderExplanation(await scene.explain('prod', options), false, 80);
    return page.replace(/\s+/g, ' ');
  };

  async function deleted(more) {
    const id = scene.host('prod', { finalizers: [HYPERSHIFT, OIDC], ...more });
    await scene.reap();
    scene.delete('prod');
    await scene.reap();
    return id;
  }

  it('puts first what each stage waits for', async () => {
    const machine = scene.aws().add('machines', 'prod', { name: 'prod-workers-7xk2p' });
    await deleted();
    assert.match(
      await text(),
      new RegExp(`stage 1 of 3.* 1\\. machines: .*CAPI.* prod-workers-7xk2p \\(${machine}\\)`),
    );
    scene.deletePlane('prod');
    assert.match(
      await text(),
      new RegExp(`stage 2 of 3.* 1\\. finalizer: HostedControlPlane \\S+ waits for ${KARPENTER}`),
    );
    scene.editPlane('prod', { finalizers: [HYPERSHIFT] });
    assert.match((await first()).commands[0], /logs .*control-plane-operator/);
    scene.editPlane('prod', { finalizers: [BACKUP] });
    assert.equal((await first()).detail, `HostedControlPlane clusters-prod/prod waits for ${BACKUP}`);
    scene.removePlane('prod');
    assert.match(
      await text(),
      new RegExp(`stage 3 of 3.* 1\\. grace-period: .* 2\\. finalizer: HostedCluster \\S+ waits for ${OIDC}`),
    );
  });

  const identity = (status) => ({ failingConditions: [{ type: 'ValidAWSIdentityProvider', status }] });
  for (const [cause, spoil] of [
    ["the guest's API is down", () => scene.setApiDeployment('prod', 'down')],
    ['AutoNode is off', () => scene.edit('prod', { autoNode: false })],
    ['IAM roles are gone', () => scene.edit('prod', identity('False'))],
    ["a disruption budget blocks a drain, or Karpenter's IAM role is gone", () => {}],
  ]) {
    it(`says that ${cause}, with a first command that skips the grace period`, async () => {
      await deleted();
      scene.deletePlane('prod');
      spoil();
      const { cure, commands } = await first();
      assert.ok(cure.includes(cause), cure);
      assert.equal(commands[0], `${REAP_NOW} && ${UNSTICK}`);
    });
  }

  it("never offers to patch Karpenter's finalizer off, not even between two launches", async () => {
    await deleted();
    scene.deletePlane('prod');
    await scene.reapAfter(31);
    scene.wait(1.5);
    assert.equal((await explained()).verdict, 'clean');
    assert.doesNotMatch(await commandsOf(), /patch/);
    assert.equal((await first()).commands[0], UNSTICK);
    assert.doesNotMatch(await commandsOf({ intercept: failing('find') }), /patch|unstick/);

    const replacement = scene.launchNow('prod');
    await scene.reap();
    scene.end(replacement);
    assert.doesNotMatch(await commandsOf(), /patch|unstick/);
    assert.match(await text(), /is clean.* 2\. relaunching: .*after we had begun.*karpenter-operator is down/);
  });

  it('gives a way out when the launches have stopped, and the hold still keeps the finalizer on', async () => {
    await deleted();
    await scene.reapAfter(31);
    scene.launchNow('prod');
    scene.deletePlane('prod');
    await scene.reapAfter(61);
    assert.match(await commandsOf(), /^karpenter-reaper adopt prod$/m);
    await scene.adopt(['prod']);
    await scene.reapFor(45, { unstick: true });
    assert.deepEqual(scene.plane('prod').finalizers, [HYPERSHIFT]);
    assert.match(
      await text(),
      /took Karpenter's finalizer off clusters-prod\/prod\. Proof: HostedCluster clusters\/prod .*adopted by tester/,
    );
  });

  it("does not promise that stopping the reaper stops HyperShift's teardown", async () => {
    await deleted();
    assert.match((await explained()).toStop[0].what, /does not stop HyperShift's teardown/);
    scene.remove('prod');
    assert.equal((await explained()).toStop[0].what, 'Keep the reaper off this cluster');
  });

  it('puts the brake before the commands that it stops', async () => {
    scene.aws().add('machines', 'prod');
    const id = await deleted();
    scene.deletePlane('prod');
    assert.equal((await first()).reason, 'finalizer');
    scene.cluster.saveSuspension({ by: 'alice', at: new Date(scene.clock.now()).toISOString() });
    assert.equal((await first()).commands[0], 'karpenter-reaper resume');
    scene.end(id);
    scene.remove('prod');
    await scene.reapAfter(31);
    assert.deepEqual(
      (await explained()).blockers.map(({ reason }) => reason),
      ['suspended', 'machines-kept'],
    );
  });

  it('names a paused control plane, and offers to end the pause only once the cluster is known to be dead', async () => {
    await deleted();
    scene.editPlane('prod', { pausedUntil: '2026-01-05T12:00:00Z' });
    await scene.reapAfter(31);
    assert.match(
      await text(),
      /2\. control-plane-paused: HostedControlPlane clusters-prod\/prod has spec.pausedUntil=2026-01-05T12:00:00Z/,
    );
    assert.doesNotMatch(await commandsOf(), /patch/);
    await scene.adopt(['prod'], { override: true });
    assert.equal(
      (await first()).commands[0],
      `kubectl patch hostedcontrolplane prod --type=merge -p '{"spec":{"pausedUntil":null}}' -n clusters-prod`,
    );
    scene.wait(120);
    assert.doesNotMatch(await text(), /\d\. control-plane-paused/);
  });

  it('gives `hypershift destroy` the flags that it needs', async () => {
    await deleted({ finalizers: [DESTROY, HYPERSHIFT] });
    assert.equal(
      (await explained()).blockers.at(-1).commands[0],
      'hypershift destroy cluster aws --name prod --namespace clusters --infra-id prod --region us-east-1 --sts-creds "$STS_CREDS" --role-arn "$ROLE_ARN"',
    );
  });

  it('offers nothing that would help the teardown of a cluster that may live on', async () => {
    await deleted({ finalizers: [DESTROY, HYPERSHIFT] });
    scene.wait(1);
    scene.cluster.controllers.set('clusters-prod/capi-provider', 'down');
    assert.match(await commandsOf(), /kubectl scale/);
    scene.setApiDeployment('prod', 'down');
    scene.setAnswering('prod', true);
    assert.match(await text(), /1\. api-answers: .* does not serve its API.* its control plane here stopped/);
    assert.doesNotMatch(await commandsOf(), /kubectl scale|hypershift destroy/);
    scene.deletePlane('prod');
    assert.doesNotMatch(await commandsOf(), /unstick|patch/);
  });

  for (const [name, isPlaneDeleting] of [
    ['cluster-api'],
    ['capi-provider'],
    ['karpenter-operator', true],
    ['karpenter', true],
  ]) {
    it(`names ${name} when it is down, and only then offers to start it`, async () => {
      await deleted();
      if (isPlaneDeleting) scene.deletePlane('prod');
      scene.wait(1);
      assert.doesNotMatch(await text(), /is down|kubectl scale|exclude-node-draining/);
      scene.cluster.controllers.set(`clusters-prod/${name}`, 'down');
      const { cure, commands } = await first();
      assert.ok(cure.includes(`${name} is down`), cure);
      assert.equal(commands[0], `kubectl scale deployment ${name} --replicas=1 -n clusters-prod`);
      const blind = await first({ intercept: failing('controller', 'denied') });
      assert.match(
        blind.cure,
        isPlaneDeleting ? /or karpenter-operator is down/ : /needs both cluster-api and capi-provider/,
      );
    });
  }

  it('says that Karpenter was not told to stop only until the control plane is being deleted', async () => {
    await deleted();
    await scene.reapAfter(31);
    scene.launchNow('prod');
    await scene.reapAfter(5);
    assert.match(await text(), /has not told Karpenter to stop/);
    scene.deletePlane('prod');
    assert.match(await text(), /Its control plane is being deleted now, which tells Karpenter to stop/);
    assert.doesNotMatch(await text(), /has not told/);
  });

  it("puts a protected instance before Karpenter's finalizer", async () => {
    scene.aws().resources.get(await deleted()).protections = ['disableApiTermination'];
    scene.deletePlane('prod');
    await scene.reapAfter(31);
    const reasons = (await explained()).blockers.map(({ reason }) => reason);
    assert.deepEqual(reasons.slice(0, 2), ['protected', 'finalizer']);
  });

  it('says that HyperShift leaves machines only while EC2 has some that run', async () => {
    const machine = scene.aws().add('machines', 'prod');
    await deleted(identity('False'));
    assert.match(await text(), /EC2 has 1 machine that HyperShift will not terminate/);
    scene.deletePlane('prod');
    scene.aws().resources.get(machine).state = 'shutting-down';
    scene.wait(31);
    assert.doesNotMatch(await text(), /will not terminate|machines-kept/);
  });

  it('lists a condition once, and none that is only an effect of the teardown', async () => {
    await deleted();
    const failingConditions = ['KubeAPIServerAvailable', 'AutoNodeEnabled'].map((type) => ({ type, status: 'False' }));
    const count = async () => (await explained()).blockers.filter(({ reason }) => reason === 'condition').length;
    scene.edit('prod', { failingConditions: [...failingConditions, ...identity('False').failingConditions] });
    scene.deletePlane('prod');
    scene.editPlane('prod', { failingConditions });
    assert.equal(await count(), 3);
    scene.removePlane('prod');
    assert.equal(await count(), 0);
  });

  it('says what a clean cluster still has, and how to end its machines', async () => {
    const machine = scene.aws().add('machines', 'prod');
    scene.aws().add('volumes', 'prod');
    scene.end(await deleted());
    scene.remove('prod');
    await scene.reapAfter(31);
    assert.match(
      await text(),
      /is clean, but kept .* AWS has 1 machine, 1 volume; of those the reaper keeps 1 machine, 1 volume/,
    );
    assert.doesNotMatch(await text(), /\bclean\b(?!, but kept)/);
    assert.match((await first()).commands[0], /--only=prod --resources=instances,\S*machines --no-dry-run/);
    assert.equal(
      (await scene.explain(machine)).answer,
      `${machine} is running; karpenter-reaper has not terminated it.`,
    );
    scene.cluster.annotateRecord('prod', ours({ resources: 'instances' }));
    assert.match((await first()).commands[0], /^aws ec2 describe-instances/);
    assert.doesNotMatch((await first()).cure, /tag/);
    Object.assign(scene.aws().resources.get(machine).tags, ours({ keep: 'true' }));
    assert.match((await first()).cure, new RegExp(`^A tag keeps ${machine}, .* by hand`));
  });

  it('calls a hold no blocker once there is nothing left for it to keep', async () => {
    scene.end(await deleted({ pausedUntil: 'true' }));
    assert.equal((await first()).reason, 'paused');
    scene.remove('prod');
    const { blockers, evidence } = await explained();
    assert.deepEqual(blockers, []);
    assert.match(evidence.join('\n'), /the hold paused has nothing left to keep/);
  });

  it('says that it waits for CloudTrail, which no mark skips, and then what CloudTrail shows', async () => {
    scene.settings = { cloudtrail: true, gracePeriod: 0 };
    scene.host('prod');
    await scene.reap();
    scene.remove('prod');
    await scene.reap();
    assert.match((await first()).detail, /^it waits for CloudTrail/);
    assert.doesNotMatch(await commandsOf(), /reap-now/);
    scene.polling.add('prod');
    scene.wait(15);
    assert.match(await text(), /1\. karpenter-active: .* - CloudTrail shows a Karpenter polling for it at/);
  });
});
