/** The two stages of a teardown that wait for instances: Cluster API's machines, and then Karpenter's NodeClaims. */
import { fullName, type ControlPlane } from '../model/cluster.ts';
import type { Blocker } from '../model/explanation.ts';
import { commandLine, reaperCommand } from '../model/shell.ts';
import type { Cause } from '../model/teardown.ts';
import { HOUR, formatDuration } from '../model/values.ts';
import { plural } from '../model/words.ts';
import { areControllersUp, controllersDown, whyItWaits } from '../plan/cause.ts';
import { QUIET_FOR } from '../plan/unstick.ts';
import { canSkipGrace, reapToTheEnd, type Explained } from './explained.ts';

export type Advice = Pick<Blocker, 'cure' | 'commands'>;

const MACHINES = 'machines.cluster.x-k8s.io';
const MOST_NAMES = 10;

/** Helping such a cluster's teardown along could end instances that are in use. */
export const mayRunElsewhere = ({ verdict, holds }: Explained): boolean =>
  !['clean', 'held', 'waiting', 'due'].includes(verdict) || holds.some(({ reason }) => reason !== 'relaunching');

const kubectlIn = ({ namespace }: ControlPlane, ...words: string[]): string =>
  commandLine('kubectl', ...words, '-n', namespace);

/** For the controllers that this stage needs and that have no ready pod. */
function restartAdvice(plane: ControlPlane, plan: Explained): Advice | undefined {
  const down = controllersDown(plane, plan);
  if (down.length === 0) return undefined;
  return {
    cure: `${down.join(' and ')} ${down.length > 1 ? 'are' : 'is'} down. If it was scaled to zero, and not in order to move the cluster, the first command ends this. Otherwise the second shows why it does not run.`,
    commands: [
      kubectlIn(plane, 'scale', 'deployment', ...down, '--replicas=1'),
      kubectlIn(plane, 'describe', 'deployment', ...down),
    ],
  };
}

/** HyperShift copies a pause to the control plane and to Cluster API's objects, and may leave it there during a deletion. */
export function pauseBlocker(plane: ControlPlane, plan: Explained): Blocker {
  const unpause = JSON.stringify({ spec: { pausedUntil: null } });
  const isDead = !mayRunElsewhere(plan);
  const look = kubectlIn(plane, 'describe', 'clusters.cluster.x-k8s.io,machinedeployments.cluster.x-k8s.io');
  return {
    reason: 'control-plane-paused',
    detail: `HostedControlPlane ${fullName(plane)} has spec.pausedUntil=${plane.pausedUntil}, so its controllers do not finish the teardown`,
    cure: isDead
      ? "The first command ends the pause. If it still hangs, the second shows whether Cluster API's objects are paused too."
      : 'A migration starts with a pause, and ending it lets HyperShift terminate the workers. Be sure first that the cluster is dead, and adopt it.',
    commands: isDead
      ? [kubectlIn(plane, 'patch', 'hostedcontrolplane', plane.name, '--type=merge', '-p', unpause), look]
      : [look],
  };
}

/** Cluster API names each instance after its AWSMachine. */
export function machinesBlocker(plane: ControlPlane, plan?: Explained): Blocker {
  const machines = plan?.observation.kinds.machines?.value;
  const names = machines?.map(({ id, name }) => (name ? `${name} (${id})` : id)) ?? [];
  const more = names.length > MOST_NAMES ? ` and ${names.length - MOST_NAMES} more` : '';
  const left = machines ? `. EC2 has ${names.slice(0, MOST_NAMES).join(', ') || 'none of their instances'}${more}` : '';
  const blocker = (cure: string, ...commands: string[]): Blocker => ({
    reason: 'machines',
    detail: `HostedControlPlane ${fullName(plane)} is deleted only after Cluster API (CAPI) has deleted every machine of the ordinary NodePools${left}`,
    cure,
    commands: [...commands, kubectlIn(plane, 'get', `${MACHINES},deployments`)],
  });
  if (!plan) return blocker('See which machine is stuck, and whether cluster-api and capi-provider run.');
  if (mayRunElsewhere(plan))
    return blocker('Cluster API terminates those instances, so be sure that the cluster is dead before you help it.');
  if (whyItWaits(plane, plan) === 'api-down') {
    return blocker(
      'Its kube-apiserver is down, and cluster-api and capi-provider may be too. If they were scaled down to move the cluster, opt it out. If it is dead, scale them up again.',
    );
  }
  const futile = 'Until then Karpenter may replace every instance that is terminated, so reaping does not end this.';
  const restart = restartAdvice(plane, plan);
  if (restart) return blocker(`${futile} ${restart.cure}`, ...restart.commands);
  const needs = areControllersUp(plane, plan) ? '' : ' A machine needs both cluster-api and capi-provider running.';
  return blocker(
    `${futile}${needs} If one hangs, its conditions say what it waits for, and capi-provider's log says whether AWS refuses to terminate it.`,
    kubectlIn(plane, 'describe', MACHINES),
    kubectlIn(plane, 'logs', 'deployment/capi-provider', '--tail=100'),
  );
}

const WHY_NODECLAIMS_STAY: Partial<Record<Cause, string>> = {
  'api-down': "They cannot finish: the guest's API is down.",
  'autonode-off': 'They cannot finish: AutoNode is off.',
  'iam-gone': "They cannot finish: the cluster's OIDC provider or IAM roles are gone.",
  'nodeclaims-stuck':
    "Karpenter runs and their instances are gone, so most likely Karpenter's IAM role is gone (no condition shows that).",
  'karpenter-down': 'Karpenter has launched since this began, so karpenter-operator has not deleted the NodePools.',
};

/** What it may be, when nothing that can be seen tells. */
function suspects(plane: ControlPlane, plan: Explained): string {
  const instances = plan.observation.kinds.instances?.value;
  const left = instances ? `EC2 has ${plural(instances.length, 'instance')} of theirs. ` : '';
  const maybe = [
    instances?.length === 0 ? [] : 'a disruption budget blocks a drain',
    "Karpenter's IAM role is gone (no condition shows that)",
    areControllersUp(plane, plan) ? [] : 'karpenter-operator is down',
  ];
  return `${left}If this lasts, ${maybe.flat().join(', or ')}.`;
}

/** Never the bare patch: one look cannot tell "no instance is left" from "between two launches". */
export function karpenterAdvice(plane: ControlPlane, plan: Explained): Advice {
  const waits = "karpenter-operator waits, with no time limit, for the guest's NodeClaims.";
  const deployments = kubectlIn(plane, 'get', 'deployments');
  const cause = whyItWaits(plane, plan);
  const restart = cause === 'karpenter-down' ? restartAdvice(plane, plan) : undefined;
  const seen = restart ? `Down: ${controllersDown(plane, plan).join(', ')}.` : cause && WHY_NODECLAIMS_STAY[cause];
  const why = `${waits} ${seen ?? suspects(plane, plan)}`;
  if (restart && !mayRunElsewhere(plan)) return { ...restart, cure: `${waits} ${restart.cure}` };
  if (plan.holds.some(({ reason }) => reason === 'relaunching')) {
    const adopt = reaperCommand('adopt', plan.infraID);
    const hasStopped = plan.now - Date.parse(plan.record?.spec.relaunching?.at ?? '') >= HOUR;
    if (hasStopped && !mayRunElsewhere(plan)) {
      const cure = `${why} Nothing has been launched for an hour, so adopt it to lift the hold \`relaunching\`, and ask again.`;
      return { cure, commands: [adopt, deployments] };
    }
    return {
      cure: `${why} Taking the finalizer off between two launches leaks instances. If an hour passes with no launch and it is still stuck, adopt it to lift the hold \`relaunching\`.`,
      commands: [deployments, adopt],
    };
  }
  if (mayRunElsewhere(plan) || !plan.proof) {
    const obstacle =
      plan.holds.length > 0 ? 'a hold applies' : plan.proof ? `it is ${plan.verdict}` : 'there is no proof';
    return { cure: `${why} --unstick leaves the finalizer on while ${obstacle}.`, commands: [deployments] };
  }
  const skips = canSkipGrace(plan) ? 'skips the rest of the grace period, ' : '';
  return {
    cure: `${why} The first command ${skips}terminates what is left, and takes this finalizer off once two checks ${formatDuration(QUIET_FOR)} apart have found no instance and no launch.`,
    commands: [reapToTheEnd(plan), deployments],
  };
}
