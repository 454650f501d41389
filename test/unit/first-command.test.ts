import assert from 'node:assert/strict';
import { MINUTE, toTime } from '../../src/model/values.ts';
import { renderExplanation } from '../../src/report/explanation.ts';
import { blocks, read, section } from '../release/support/markdown.ts';
import { ours } from '../support/scene.ts';
import { SITES, SiteScene } from '../support/site-scene.ts';

/** CloudTrail's 14 minutes and the waves' 20, and time to shut down and to unstick. No grace period fits beside them. */
const AT_MOST = 45 * MINUTE;

const leak = (scene) => scene.remove('prod');

function hang(scene) {
  scene.delete('prod');
  scene.deletePlane('prod');
}

function hangForGood(scene) {
  scene.stuckNodeClaims.add('prod');
  hang(scene);
}

/** One command ends each of these. */
const TROUBLES = {
  'a plain leak': leak,
  'a leak with a grace period of its own': (scene) => {
    scene.cluster.annotateRecord('prod', ours({ 'grace-period': '72h' }));
    leak(scene);
  },
  'a drain that is blocked': hang,
  'NodeClaims that never finish': hangForGood,
  'a dead API, whose Karpenter polls on': (scene) => {
    hangForGood(scene);
    scene.setApiDeployment('prod', 'down');
    scene.cluster.karpenterPods.add('clusters-prod');
  },
  'a deletion that hangs with no instance left': (scene, nodes) => {
    scene.end(...nodes);
    hangForGood(scene);
  },
};

/** The line of the manual's block, for this cluster. */
const inManual = (page, heading) =>
  blocks(section(read(page), heading), 'sh')[0]
    .replaceAll('\\\n', '')
    .trim()
    .replaceAll('$INFRA_ID', 'prod');

for (const [site, values] of Object.entries(SITES)) {
  describe(`under ${site}`, () => {
    let scene, nodes, neighbour;

    async function install(more) {
      scene = new SiteScene({ ...values, ...more });
      nodes = [scene.host('prod'), ...scene.launch('prod', 5)];
      neighbour = scene.host('web');
      await scene.reap();
    }

    /** As a person finds it in the text. */
    async function firstCommand() {
      const text = renderExplanation(await scene.explain('prod'), false, 80);
      return /^ +((?:kubectl|karpenter-reaper|aws) .*)$/m.exec(text)[1];
    }

    async function assertEndedBy(line) {
      const start = scene.clock.now();
      await scene.type(line);
      assert.deepEqual([scene.running([...nodes, neighbour]), scene.plane('prod')], [[neighbour], undefined]);
      assert.ok(scene.clock.now() - start <= AT_MOST, `It took ${(scene.clock.now() - start) / MINUTE} minutes`);
    }

    describe("explain's first command", () => {
      for (const [trouble, cause] of Object.entries(TROUBLES)) {
        it(`ends ${trouble}, although passes are dry runs and enforce it on others`, async () => {
          await install({ dryRun: true, enforce: ['other/*'] });
          cause(scene, nodes);
          await scene.reap();
          await assertEndedBy(await firstCommand());
        });
      }

      it('ends a leak that is long due in a dry run', async () => {
        await install({ dryRun: true });
        leak(scene);
        await scene.reapFor(300, {}, 30);
        await assertEndedBy(await firstCommand());
      });

      it('ends a leak with protected instances', async () => {
        await install({ gracePeriod: 0 });
        for (const id of nodes) scene.aws().resources.get(id).protections = ['disableApiTermination'];
        leak(scene);
        await scene.reapFor(20);
        await assertEndedBy(await firstCommand());
      });

      /** Each command ends one of these, and the next is then the first. */
      const LAYERS = {
        'the brake': [
          () => scene.cluster.saveSuspension({ by: 'alice', at: toTime(scene.clock.now()) }),
          hangForGood,
          'karpenter-reaper resume',
        ],
        'an opt-out': [
          () => scene.cluster.annotateRecord('prod', ours({ enabled: 'false' })),
          leak,
          'kubectl annotate --overwrite clusterrecord prod karpenter-reaper.io/enabled=true',
        ],
        'a control plane that lost its HostedCluster': [
          () => {},
          () => scene.strip('prod'),
          'kubectl delete hostedcontrolplane prod -n clusters-prod',
        ],
      };
      for (const [obstacle, [place, cause, command]] of Object.entries(LAYERS)) {
        it(`ends ${obstacle}, and the next one the rest`, async () => {
          await install();
          place();
          cause(scene);
          await scene.reapFor(5);
          assert.equal(await firstCommand(), command);
          await scene.type(command);
          await assertEndedBy(await firstCommand());
        });
      }

      it('ends the pause of a control plane whose cluster was adopted as dead', async () => {
        await install();
        scene.editPlane('prod', { pausedUntil: 'true' });
        hang(scene);
        await scene.reapFor(5);
        assert.equal(await firstCommand(), 'karpenter-reaper disown prod');
        await scene.type('karpenter-reaper adopt prod --override');
        await scene.type(await firstCommand());
        await assertEndedBy(await firstCommand());
      });

      it('ends the hold of too many leaks for that cluster alone', async () => {
        await install({ leakLimit: 1 });
        for (const name of ['prod', 'web']) scene.remove(name);
        await scene.reapFor(5);
        assert.equal(await firstCommand(), 'karpenter-reaper adopt prod');
        await scene.type('karpenter-reaper adopt prod');
        await assertEndedBy(await firstCommand());
      });

      it('deletes nothing of a cluster whose API answers from elsewhere', async () => {
        await install();
        leak(scene);
        scene.setAnswering('prod', true);
        await scene.reapFor(10);
        await scene.type(await firstCommand());
        await scene.reapFor(300, {}, 30);
        assert.deepEqual([scene.running(nodes), scene.record('prod').status.verdict], [nodes, 'foreign']);
      });
    });

    describe("the manual's one command", () => {
      it('frees a HostedCluster', async () => {
        await install({ dryRun: true, enforce: ['other/*'] });
        hangForGood(scene);
        await scene.reap();
        await assertEndedBy(inManual('docs/debugging.md', '6. Free the HostedCluster'));
      });

      it('says so when all that it did was to unstick', async () => {
        await install({ dryRun: true });
        scene.end(...nodes);
        hangForGood(scene);
        await assertEndedBy(inManual('docs/debugging.md', '6. Free the HostedCluster'));
        assert.match(
          scene.said.at(-1),
          /This command took Karpenter's finalizer off HostedControlPlane clusters-prod\/prod/,
        );
      });

      it('reaps a leak that is due in a dry run', async () => {
        await install({ dryRun: true });
        leak(scene);
        await scene.reapFor(300, {}, 30);
        await assertEndedBy(inManual('docs/runbooks.md', 'KarpenterReaperLeakDueInDryRun'));
      });

      it('keeps the instances of a leak that was found', async () => {
        await install();
        leak(scene);
        await scene.reap({ dryRun: true });
        await scene.type(inManual('docs/runbooks.md', 'KarpenterReaperLeakFound'));
        await scene.reapFor(300, {}, 30);
        assert.deepEqual(scene.running(nodes), nodes);
      });
    });
  });
}
