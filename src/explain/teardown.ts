/** Why a HostedCluster's own deletion is not finishing. What it waits for at its present stage comes first. */
import { fullName, isDeleting, isLive, type ControlPlane, type HostedCluster } from '../model/cluster.ts';
import type { Blocker } from '../model/explanation.ts';
import { FINALIZER, PROGRAM } from '../model/names.ts';
import { sameScope } from '../model/scope.ts';
import { commandLine } from '../model/shell.ts';
import { formatDuration } from '../model/values.ts';
import { clustersOf, controlPlanesOf, mayBeIn, type Fleet } from '../model/snapshot.ts';
import { plural } from '../model/words.ts';
import { isPausedNow, stillRunning } from '../plan/cause.ts';
import type { Explained } from './explained.ts';
import { karpenterAdvice, machinesBlocker, mayRunElsewhere, pauseBlocker, type Advice } from './stages.ts';

/** A HostedCluster or a control plane that is being deleted. */
interface Going {
  type: 'HostedCluster' | 'HostedControlPlane';
  object: ControlPlane;
}

interface Wait extends Going {
  finalizer: string;
}

/** HyperShift's finalizers, in the order in which they come off one object. */
const IN_TURN: string[] = [FINALIZER.karpenter, 'hypershift.io/aws-oidc-discovery', FINALIZER.hypershift];
/** These wait for all the others. */
const LAST: string[] = [FINALIZER.destroyCommand, FINALIZER.gate];

const CONDITION_CURES: Record<string, string> = {
  ValidAWSIdentityProvider:
    "HyperShift finds that the cluster's IAM roles do not work, so it cleans up nothing in AWS. The reaper needs none of those roles.",
  KubeAPIServerAvailable: "Without the guest's API, no node can be drained and no NodeClaim can finish.",
  AutoNodeEnabled: 'Without AutoNode, no Karpenter finishes its NodeClaims.',
  CloudResourcesDestroyed:
    "The guest's balancers and volumes are not all deleted yet. HyperShift gives that up after 10 minutes without progress.",
};

const nameOf = ({ type, object }: Going): string => `${type} ${fullName(object)}`;

const kubectl = (verb: string, { type, object }: Going, ...more: string[]): string =>
  commandLine('kubectl', verb, type.toLowerCase(), object.name, '-n', object.namespace, ...more);

/** The patch fails, rather than removing another finalizer, if the list has changed meanwhile. */
function gateAdvice(wait: Wait, plan?: Explained): Advice {
  const path = `/metadata/finalizers/${wait.object.finalizers.indexOf(FINALIZER.gate)}`;
  const patch = [
    { op: 'test', path, value: FINALIZER.gate },
    { op: 'remove', path },
  ];
  const when = plan
    ? `once its instances and control plane are gone, and ${formatDuration(plan.settings.finalizerTimeout)} after the deletion at the latest`
    : 'at once';
  return {
    cure: `This is ${PROGRAM}'s gate. A pass opens it ${when}. If no pass runs, take it off.`,
    commands: [kubectl('patch', wait, '--type=json', '-p', JSON.stringify(patch))],
  };
}

function destroyAdvice(wait: Wait, plan?: Explained): Advice {
  const cure = "`hypershift destroy cluster` takes it off after it has deleted the cluster's instances, VPC and roles.";
  if (!plan || mayRunElsewhere(plan))
    return { cure: `${cure} Never run that for a cluster that may live on.`, commands: [kubectl('describe', wait)] };
  const { name, namespace } = wait.object;
  const flags = ['--name', name, '--namespace', namespace, '--infra-id', plan.infraID, '--region', plan.scope.region];
  return {
    cure: `${cure} It gives up if the other finalizers stay for 10 minutes, so run it again once they are gone, with your own STS credentials file and role.`,
    commands: [
      `${commandLine('hypershift', 'destroy', 'cluster', 'aws', ...flags)} --sts-creds "$STS_CREDS" --role-arn "$ROLE_ARN"`,
    ],
  };
}

/** There is no plan about a HostedCluster that can have no instances. */
function adviceFor(wait: Wait, plan?: Explained): Advice {
  const { type, object, finalizer } = wait;
  const logs = (...of: string[]): string[] => [commandLine('kubectl', 'logs', '-n', ...of, '--tail=100')];
  if (finalizer === FINALIZER.gate) return gateAdvice(wait, plan);
  if (finalizer === FINALIZER.destroyCommand) return destroyAdvice(wait, plan);
  if (!IN_TURN.includes(finalizer))
    return {
      cure: 'Find the controller that owns it, and see what it waits for.',
      commands: [kubectl('describe', wait)],
    };
  if (type === 'HostedCluster') {
    return {
      cure: 'With the control plane gone, HyperShift deletes the Cluster API Cluster, the endpoint services, the OIDC documents and the namespace, and then waits out any destroy-grace-period. Its log says where it is.',
      commands: logs('hypershift', 'deployment/operator'),
    };
  }
  if (finalizer === FINALIZER.karpenter && plan) return karpenterAdvice(object, plan);
  return {
    cure: "The control plane's operator takes it off when it has cleaned up in the cloud. Its log says what it waits for.",
    commands: logs(object.namespace, 'deployment/control-plane-operator'),
  };
}

/** A control plane and its HostedCluster often have the same condition. Once the control plane is gone, most block nothing. */
function conditionBlockers(going: Going[], waits: Wait[], hasPlane: boolean, plan?: Explained): Blocker[] {
  const hasKarpenter = waits.some(({ finalizer }) => finalizer === FINALIZER.karpenter);
  const machines = stillRunning(plan?.observation.kinds.machines?.value).length;
  const leak = machines > 0 ? ` EC2 has ${plural(machines, 'machine')} that HyperShift will not terminate.` : '';
  const all = going.flatMap((one) => one.object.failingConditions.map((condition) => ({ one, ...condition })));
  return all
    .filter(({ type }, index) => all.findIndex((other) => other.type === type) === index)
    .filter(({ type }) => (type === 'AutoNodeEnabled' ? hasKarpenter : hasPlane || type === 'HostedClusterDestroyed'))
    .map(({ one, type, status, reason, message }) => ({
      reason: 'condition',
      detail: [`${nameOf(one)} has ${type}=${status}`, reason, message].filter(Boolean).join(': '),
      cure:
        (CONDITION_CURES[type] ?? 'HyperShift has not finished this step. Its message says why.') +
        (type === 'ValidAWSIdentityProvider' ? leak : ''),
      commands: [kubectl('describe', one)],
    }));
}

export interface TeardownBlockers {
  /** What the teardown waits for now. */
  now: Blocker[];
  /** What it will wait for afterwards. */
  later: Blocker[];
}

function blockersOn(clusters: HostedCluster[], planes: ControlPlane[], plan?: Explained): TeardownBlockers {
  const going = [
    ...planes.filter(isDeleting).map((object): Going => ({ type: 'HostedControlPlane', object })),
    ...clusters.map((object): Going => ({ type: 'HostedCluster', object })),
  ];
  const waits = going.flatMap((one) =>
    one.object.finalizers
      .toSorted((a, b) => IN_TURN.indexOf(a) - IN_TURN.indexOf(b))
      .map((finalizer): Wait => ({ ...one, finalizer })),
  );
  const blockerOf = (wait: Wait): Blocker => ({
    reason: 'finalizer',
    detail: `${nameOf(wait)} waits for ${wait.finalizer}`,
    ...adviceFor(wait, plan),
  });
  const inTurn = waits.filter(({ finalizer }) => IN_TURN.includes(finalizer));
  const strangers = waits.filter(({ finalizer }) => ![...IN_TURN, ...LAST].includes(finalizer));
  // A HostedCluster's turn comes only when its control plane is gone.
  const current = inTurn.filter(({ type }) => planes.length === 0 || type === 'HostedControlPlane').slice(0, 1);
  const queued = inTurn.filter((wait) => !current.includes(wait));
  const running = inTurn.some(({ type }) => type === 'HostedCluster') ? planes.filter(isLive) : [];
  const pauses =
    plan && going.length > 0
      ? planes.filter((plane) => isPausedNow(plane, plan.now)).map((plane) => pauseBlocker(plane, plan))
      : [];
  const inQueue = (): Blocker => ({
    reason: 'finalizer',
    detail: `later, ${queued.map((wait) => `${wait.finalizer} on the ${wait.type}`).join(', then ')}`,
    cure: 'HyperShift takes these off in turn. Each guards real clean-up, so leave them on.',
    commands: going.slice(-1).map((one) => kubectl('describe', one)),
  });
  return {
    now: [
      ...pauses,
      ...running.map((plane) => machinesBlocker(plane, plan)),
      ...(planes.length > 0 ? [...current, ...strangers] : [...strangers, ...current]).map(blockerOf),
      ...conditionBlockers(going, waits, planes.length > 0, plan),
    ],
    later: [
      ...(queued.length > 0 ? [inQueue()] : []),
      ...waits.filter(({ finalizer }) => LAST.includes(finalizer)).map(blockerOf),
    ],
  };
}

export function teardownBlockers(plan: Explained): TeardownBlockers {
  const { fleet, infraID, scope, records } = plan;
  const all = clustersOf(fleet, infraID);
  const here = all.filter((cluster) => mayBeIn(cluster, scope));
  // A control plane does not say where its instances are, and a namesake elsewhere has no part in this teardown.
  const spec = records.get(infraID)?.spec;
  const isElsewhere =
    all.length > 0 ? here.length === 0 : spec && (spec.hostedCluster ?? spec.adoption) && !sameScope(spec, scope);
  if (isElsewhere) return { now: [], later: [] };
  // Beside a live twin, a control plane that is not being deleted is the twin's.
  const planes = controlPlanesOf(fleet, infraID).filter((plane) => isDeleting(plane) || !all.some(isLive));
  return blockersOn(here.filter(isDeleting), planes, plan);
}

/** For a HostedCluster that has no infraID or is not on AWS. Its deletion can be stuck all the same. */
export function bystanderBlockers(cluster: HostedCluster, fleet: Fleet): Blocker[] {
  if (!isDeleting(cluster)) return [];
  const { now, later } = blockersOn([cluster], cluster.infraID ? controlPlanesOf(fleet, cluster.infraID) : []);
  return [...now, ...later];
}
