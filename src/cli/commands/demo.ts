/** One story, played through the real pass on the sandbox. Every figure that it prints comes from a report. */
import { EXIT, FINALIZER, TAG } from '../../model/names.ts';
import type { ClusterReport, Report } from '../../model/report.ts';
import { DAY, MINUTE, toTime } from '../../model/values.ts';
import { reap } from '../../pass/reap.ts';
import { actionGroups, unstickInWords, whose } from '../../report/sentences.ts';
import { renderTable } from '../../report/table.ts';
import { Page, VERDICT_TONE } from '../../report/terminal.ts';
import type { SandboxResource } from '../../sandbox/region.ts';
import { HOME, Sandbox } from '../../sandbox/sandbox.ts';
import type { Handler } from '../handler.ts';
import { print } from '../console.ts';
import { showReport } from '../outcome.ts';
import { resolveSettings } from '../settings/resolve.ts';
import { terminalWidth } from '../width.ts';

const NAME_WIDTH = 12;
const STUCK = 'prod-x7k2p';

/** The infraID, the number of instances and their age in days. The last has no HostedCluster here. */
const CAST = [
  ['web-a1b2c', 4, 40],
  [STUCK, 3, 12],
  ['test-q9r8s', 2, 3],
  ['shop-m4v8d', 3, 21],
  ['ci-9f3kq', 2, 94],
] as const;

/** Gives the instance that has termination protection. */
function populate(sandbox: Sandbox): SandboxResource | undefined {
  const aws = sandbox.aws();
  for (const [infraID, count, days] of CAST) {
    const name = infraID.split('-')[0] ?? '';
    const createdAt = toTime(sandbox.clock.now() - days * DAY);
    const finalizers = name === 'prod' ? [FINALIZER.hypershift] : [];
    if (name !== 'ci') sandbox.cluster.create({ ...HOME, name, infraID, finalizers });
    for (let n = 1; n <= count; n++)
      aws.add('instances', infraID, { createdAt, name: `ip-10-0-${days}-${n}.ec2.internal` });
    if (name === 'test') aws.add('launch-templates', infraID, { createdAt, name: 'karpenter.k8s.aws/7215' });
  }
  const guarded = aws.all().findLast(({ tags }) => tags[TAG.eksClusterName] === STUCK);
  if (guarded) guarded.protections = ['disableApiTermination'];
  return guarded;
}

/** Its API is served here, and Karpenter's finalizer waits for NodeClaims that nothing will ever finish. */
function stick({ cluster, clock }: Sandbox): void {
  const namespace = 'clusters-prod';
  const finalizers = [FINALIZER.hypershift, FINALIZER.karpenter];
  cluster.putControlPlane(STUCK, { namespace, name: 'prod', finalizers, deletionTimestamp: toTime(clock.now()) });
  cluster.deployments.set(namespace, 'available');
}

/** HyperShift's part: it goes on only once Karpenter's finalizer is off. */
function finishTeardown({ cluster }: Sandbox): void {
  if (cluster.planes.get(STUCK)?.finalizers.includes(FINALIZER.karpenter)) return;
  cluster.planes.delete(STUCK);
  cluster.edit('clusters/prod', { finalizers: [] });
}

/** What the pass did to a cluster, or else how the cluster stands. */
function inBrief(cluster: ClusterReport, now: number): string {
  const done = actionGroups(cluster.resources)
    .filter(({ action }) => action !== 'none' && action !== 'deferred')
    .map(({ summary }) => summary);
  return done.join('; ') || (unstickInWords(cluster) ?? cluster.reason ?? whose(cluster, now) ?? '');
}

export const demoCommand: Handler = async (run) => {
  const sandbox = new Sandbox();
  const { cluster, clock } = sandbox;
  const settings = { ...resolveSettings([]).settings, unstick: true };
  const guarded = populate(sandbox);
  const [colour, width] = [run.colour, terminalWidth()];
  const page = (): Page => new Page(colour, width);
  const story = [page().text('The real pass, on a simulated cloud, cluster and clock.', { tone: 'dim' }).toString()];
  let passes = 0;

  async function passAfter(minutes: number, dryRun = false): Promise<Report> {
    clock.advance(minutes * MINUTE);
    return (await reap(sandbox.ports(), { ...settings, dryRun }, { passID: `demo-${++passes}` })).report;
  }
  const captioned = (caption: string): Page =>
    page().text(caption, { label: `${toTime(clock.now()).slice(11, 16)}  `, tone: 'bold' });

  /** A line for each cluster, or for those named. */
  function tell(caption: string, { clusters }: Report, only?: string[]): void {
    const scene = captioned(caption);
    for (const one of clusters.filter(({ infraID }) => only?.includes(infraID) ?? true)) {
      const label = `${one.verdict.padEnd(11)}${one.infraID.padEnd(NAME_WIDTH)}`;
      scene.text(inBrief(one, clock.now()), { label, labelTone: VERDICT_TONE[one.verdict] });
    }
    story.push(scene.toString().replace(/ +$/gm, ''));
  }

  await passAfter(0);
  cluster.edit('clusters/shop', { pausedUntil: 'true' });
  await passAfter(5);
  for (const name of ['prod', 'test', 'shop']) cluster.delete(`clusters/${name}`);
  stick(sandbox);
  const waiting = await passAfter(5);
  const opening = captioned(
    "Three clusters are deleted. prod hangs on Karpenter's finalizer, test leaves its nodes behind, and shop has moved elsewhere.",
  );
  story.push(opening.toString() + renderTable(waiting, { colour, width, mostIDs: 0 }));

  const due = [STUCK, 'test-q9r8s'];
  const rehearsal = await passAfter(30, true);
  tell('The grace period is over. A dry run says what would go first.', rehearsal, due);
  tell('A real pass. A Karpenter that still ran would replace what it lost.', await passAfter(1), due);
  tell('None did, so a second wave goes. One instance is protected.', await passAfter(10), due);

  if (guarded) guarded.tags[TAG.force] = 'true';
  tell(`An operator has tagged it ${TAG.force}=true.`, await passAfter(10), [STUCK]);
  await passAfter(5);
  tell('No instance is left, so --unstick lets the deletion go on.', await passAfter(5), [STUCK]);
  finishTeardown(sandbox);
  tell('Whatever lacked proof, or showed a sign of life, still runs.', await passAfter(5));

  if (run.settings.output !== 'table') return showReport(run, rehearsal);
  print(`${story.join('\n')}\nOn a real management cluster, start with: karpenter-reaper scan\n`);
  return EXIT.done;
};
