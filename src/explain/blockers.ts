/** Why the reaper has not finished with a cluster. */
import { restsOnAdoption } from '../plan/ownership/proof.ts';
import type { Blocker } from '../model/explanation.ts';
import { ANNOTATION, PROGRAM } from '../model/names.ts';
import { isShuttingDown } from '../model/resource.ts';
import { commandLine, reaperCommand } from '../model/shell.ts';
import { formatDuration, roughDuration, toTime, toTheSecond } from '../model/values.ts';
import { plural } from '../model/words.ts';
import { harmsIfRunning } from '../plan/actions.ts';
import { LAST_WAVE } from '../plan/canary.ts';
import { cluesTo } from '../plan/ownership/clues.ts';
import { intentOf } from '../model/intent.ts';
import { keptByTag } from '../plan/keep.ts';
import { unreadableKinds } from '../model/observation.ts';
import { DOCTOR, reapToTheEnd, type Explained } from './explained.ts';
import { MOST_IDS, aws, markForce, refusalBlockers } from './refusals.ts';

type Rule = (plan: Explained) => Blocker | Blocker[] | undefined;

const unknown: Rule = ({ verdict, reason = '' }) =>
  verdict === 'unknown'
    ? { reason: 'unknown', detail: reason, cure: 'Nothing is deleted until it can be read.', commands: [DOCTOR] }
    : undefined;

const unclaimed: Rule = (plan) => {
  const { verdict, detail = '', infraID, here } = plan;
  if (verdict !== 'unclaimed') return undefined;
  if (here.isNamesake) {
    const cure =
      'A cluster of ours has this infraID, so until that is gone and clean this one cannot be adopted, and disowning would cover both. If it is dead, delete its resources by hand.';
    return { reason: 'unclaimed', detail, cure, commands: [commandLine(PROGRAM, 'scan', '-o', 'json')] };
  }
  if (cluesTo(plan).signsOfLife.length > 0) {
    const cure = "It shows a sign of life, so it is probably someone else's. Find its owner, and disown it.";
    return { reason: 'unclaimed', detail, cure, commands: [reaperCommand('disown', infraID)] };
  }
  const cure = 'If it is dead and yours, adopt it. If it belongs to someone else, disown it.';
  return {
    reason: 'unclaimed',
    detail,
    cure,
    commands: [reaperCommand('adopt', infraID), reaperCommand('disown', infraID)],
  };
};

const disowned: Rule = ({ verdict, reason, detail = '', infraID }) => {
  if (verdict !== 'foreign' || reason !== 'disowned') return undefined;
  const cure = 'If it is dead and yours after all, adopt it.';
  return { reason, detail, cure, commands: [reaperCommand('adopt', infraID, '--override')] };
};

const unrecorded: Rule = ({ proof, record, infraID, isWhatIf }) => {
  if (!proof || record?.spec.adoption || record?.stored) return undefined;
  return {
    reason: 'no-record',
    detail:
      'no pass has recorded it, so there is no ClusterRecord to annotate, and no proof once the HostedCluster is gone',
    cure: isWhatIf
      ? 'The next scheduled pass records it, so check that passes run. A dry run from here would be a what-if, which writes nothing.'
      : 'Run a pass. This dry run records it.',
    commands: [isWhatIf ? DOCTOR : commandLine(PROGRAM, 'reap', `--only=${infraID}`)],
  };
};

const grace: Rule = (plan) => {
  const { verdict, reapAfter = 0, waitsFor, dueBy, now } = plan;
  if (verdict !== 'waiting') return undefined;
  const until = `until ${toTheSecond(toTime(reapAfter))}, ${roughDuration(reapAfter - now)} from now`;
  return {
    reason: 'grace-period',
    detail: waitsFor ? `it waits for ${waitsFor}, ${until}` : `it waits ${until}, by ${dueBy}`,
    cure: waitsFor
      ? 'No annotation or tag skips this wait. If it was meant to go, this command waits it out, and reaps it.'
      : 'If it was meant to go and you do not want to wait, this skips the rest of the grace period, and reaps it.',
    commands: [reapToTheEnd(plan)],
  };
};

const canary: Rule = (plan) => {
  const { wave, actions, infraID, now } = plan;
  const isAtStake = actions.some(({ type, resource }) => type === 'delete' && harmsIfRunning(resource));
  if (!wave || wave.number === LAST_WAVE || !isAtStake) return undefined;
  const next = (wave.lastAt ?? now) + wave.apart;
  const detail =
    wave.lost.length < wave.limit
      ? `wave ${wave.number} of ${LAST_WAVE} is due: ${plural(wave.limit - wave.lost.length, 'instance')}, and the next ${formatDuration(wave.apart)} later`
      : `it has lost ${plural(wave.lost.length, 'instance')}, and the next wave waits until ${toTheSecond(toTime(next))}, ${roughDuration(next - now)} from now`;
  return {
    reason: 'canary',
    detail,
    cure: 'A Karpenter that is alive would launch a replacement meanwhile, which holds the cluster. No annotation or tag skips this wait. The first command sees the waves through. If the cluster is running elsewhere, use the second.',
    commands: [reapToTheEnd(plan), reaperCommand('disown', infraID)],
  };
};

const shuttingDown: Rule = (plan) => {
  const ids = plan.actions.filter(({ resource }) => isShuttingDown(resource)).map(({ resource }) => resource.id);
  if (plan.verdict !== 'due' || ids.length === 0) return undefined;
  return {
    reason: 'shutting-down',
    detail: `${plural(ids.length, 'instance')} still shutting down`,
    cure: 'One that hangs is forced after 3 attempts or --force-after. To force them in the next pass, tag them.',
    commands: [markForce(plan, ids)],
  };
};

const unreadable: Rule = ({ verdict, observation }) => {
  const kinds = unreadableKinds(observation);
  if (verdict === 'unknown' || kinds.length === 0) return undefined;
  return {
    reason: 'unreadable',
    detail: `its ${kinds.join(', ')} could not be read`,
    cure: 'Some may be left.',
    commands: [DOCTOR],
  };
};

/** While its control plane is not being deleted, they are still Cluster API's to terminate. */
const machinesKept: Rule = (plan) => {
  const { actions, isFreeToReap, here, record, settings } = plan;
  const kept = actions.filter(
    ({ resource, type }) => resource.kind === 'machines' && type === 'kept' && !isShuttingDown(resource),
  );
  const [first] = kept.filter(({ reason }) => reason === 'not-enabled' || reason === 'adopted');
  if (!first || !isFreeToReap || here.phase === 'deleting') return undefined;
  const isUpToSettings = !restsOnAdoption(record) && (intentOf(record).resources?.includes('machines') ?? true);
  const ids = kept.slice(0, MOST_IDS).map(({ resource }) => resource.id);
  const tagged = kept.filter(({ resource }) => keptByTag(resource)).map(({ resource }) => resource.id);
  const wanted =
    tagged.length > 0 ? `A tag keeps ${tagged.slice(0, MOST_IDS).join(', ')}, so ask who set it first. ` : '';
  const cure = isUpToSettings
    ? 'Add machines to `resources`, or reap those of this one cluster now.'
    : `An adoption, or ${ANNOTATION.resources}, leaves them out. Look at them, and terminate them by hand.`;
  return {
    reason: 'machines-kept',
    detail: `the ordinary NodePools left ${plural(kept.length, 'machine')}, which no pass will terminate`,
    cure: wanted + cure,
    commands: [
      isUpToSettings
        ? reapToTheEnd(plan, `--resources=${[...settings.resources, 'machines'].join(',')}`)
        : aws(plan, 'ec2', 'describe-instances', '--instance-ids', ...ids),
    ],
  };
};

const apply = (plan: Explained, rules: Rule[]): Blocker[] => rules.flatMap((rule) => rule(plan) ?? []);

/** Of a `clean` cluster, a hold can keep only its machines and the finalizer on its control plane. */
export const holdsThatBlock = ({ verdict, holds, here, observation }: Explained): Blocker[] =>
  verdict !== 'clean' || here.controlPlane || observation.kinds.machines?.value?.length ? holds : [];

/** What must be settled before anything is deleted: whether it is ours, and dead. */
export const doubts = (plan: Explained): Blocker[] => [
  ...holdsThatBlock(plan),
  ...apply(plan, [unknown, disowned, unclaimed, unrecorded]),
];

/** What delays the reaping itself. */
export const delays = (plan: Explained): Blocker[] =>
  apply(plan, [refusalBlockers, grace, canary, shuttingDown, machinesKept, unreadable]);
