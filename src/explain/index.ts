import type { Blocker, ClusterExplanation } from '../model/explanation.ts';
import { ANNOTATION, PROGRAM, TAG } from '../model/names.ts';
import { isInstanceKind } from '../model/resource.ts';
import { annotateRecord, commandLine } from '../model/shell.ts';
import { waitsForNodeClaims } from '../plan/cause.ts';
import type { Progress } from '../plan/progress.ts';
import { summarise } from '../outcome/summary.ts';
import { delays, doubts } from './blockers.ts';
import { evidenceFor } from './evidence.ts';
import type { Explained } from './explained.ts';
import { passBlockers, standstillBlockers } from './passes.ts';
import { refusalsInForce } from './refusals.ts';
import { leftBehind } from './remains.ts';
import { teardownBlockers } from './teardown.ts';
import { timelineOf } from './timeline.ts';

const isToBeReaped = ({ verdict }: Explained): boolean => verdict === 'waiting' || verdict === 'due';

type Way = NonNullable<ClusterExplanation['toStop']>[number];

function byOptingOut({ infraID, record, here }: Explained): Way[] {
  const optOut = `${ANNOTATION.enabled}=false`;
  const what = here.controlPlane
    ? "Keep the reaper off this cluster. That does not stop HyperShift's teardown, which terminates instances too"
    : 'Keep the reaper off this cluster';
  if (record?.stored) return [{ what, command: annotateRecord(infraID, optOut) }];
  const [namespace = '', name] = here.hostedCluster?.split('/') ?? [];
  if (!name) return [];
  const command = commandLine('kubectl', 'annotate', '--overwrite', 'hostedcluster', name, '-n', namespace, optOut);
  return [{ what, command }];
}

/** For an owner, who may only read the ledger. It names every instance, since any that it left out would be terminated. */
function byTagging({ scope, actions }: Explained): Way[] {
  const ids = actions.flatMap(({ resource, type }) =>
    isInstanceKind(resource.kind) && type !== 'kept' ? resource.id : [],
  );
  if (ids.length === 0) return [];
  const tagging = ['aws', 'ec2', 'create-tags', '--region', scope.region, '--tags', `Key=${TAG.keep},Value=true`];
  const what = 'Keep the instances that it has now, with no right in the management cluster';
  return [{ what, command: commandLine(...tagging, '--resources', ...ids) }];
}

const howToStop = (plan: Explained): Way[] => [
  ...byOptingOut(plan),
  {
    what: 'Stop the reaper for every cluster, until `resume`',
    command: commandLine(PROGRAM, 'suspend', `--reason=checking ${plan.infraID}`),
  },
  ...byTagging(plan),
];

/** In the order in which to deal with them: nothing further down keeps the first one's first command from working. */
function blockersOf(plan: Explained): Blocker[] {
  const { now, later } = teardownBlockers(plan);
  const delaying = delays(plan);
  const { controlPlane } = plan.here;
  const isUnfinished = controlPlane !== undefined || delaying.some(({ reason }) => reason === 'machines-kept');
  const hasWork = isToBeReaped(plan) || (plan.verdict === 'clean' && isUnfinished);
  const standstill = hasWork ? standstillBlockers(plan) : [];
  // The teardown waits for every instance, so one that AWS refuses to terminate must go before any finalizer can.
  const keepsInstance = now.length > 0 && refusalsInForce(plan).some(({ kind }) => isInstanceKind(kind));
  const refusals = delaying.filter(({ reason }) => keepsInstance && (reason === 'protected' || reason === 'refused'));
  const rest = delaying.filter((blocker) => !refusals.includes(blocker));
  const reaping = [...rest, ...passBlockers(plan)];
  let work = [...standstill, ...refusals, ...now, ...reaping];
  // Without its control plane, the HostedCluster does not wait for the instances, and they are the trouble.
  if (!controlPlane && isToBeReaped(plan)) work = [...standstill, ...refusals, ...reaping, ...now];
  // Before the control plane waits for NodeClaims, the reaper cannot help the teardown, so the brake is not in its way.
  if (controlPlane && !waitsForNodeClaims(controlPlane)) work = [...now, ...standstill, ...refusals, ...reaping];
  // The hold `relaunching` is an effect of the teardown, and ends when that is mended.
  const settling = doubts(plan);
  const effects = settling.filter(({ reason }) => reason === 'relaunching');
  return [...settling.filter((one) => !effects.includes(one)), ...work, ...effects, ...later, ...leftBehind(plan)];
}

export const explainPlan = (progress: Progress, plan: Explained): ClusterExplanation => ({
  ...summarise(progress),
  toStop: isToBeReaped(plan) ? howToStop(plan) : undefined,
  evidence: evidenceFor(plan),
  timeline: timelineOf(plan),
  blockers: blockersOf(plan),
  deletions: plan.record?.status.deletions ?? [],
  remains: plan.remains,
});
