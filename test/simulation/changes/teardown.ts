/** HostedClusters come and go, and their teardowns stick. */
import { deletePlane, editPlane } from '../actors/hypershift.ts';
import { populate } from '../resources.ts';
import { DESTROY, GATE, HYPERSHIFT, INFRA_IDS, KARPENTER, MINUTE, OIDC, SECOND } from '../world.ts';
import { endpointOf, placeOf, type Life, type Snag } from '../world.ts';
import { somePlace, type Changes, type Stage } from './stage.ts';

const BACKUP = 'example.test/backup';
const SNAGS: Snag[] = ['CAPI machine', 'no IAM role', 'operator down', 'disruption budget', 'AutoNode off', 'clean-up'];

/** Also a restore, the reuse of an infraID or of another cluster's name, and a twin of one that is still deleting. */
function create(stage: Stage, comesUp = true) {
  const { world, infraID, pick } = stage;
  const isFree = (name: string) => {
    const plane = world.kube.planes.get(`clusters-${name}`);
    const canTakeOver = !plane || (plane.infraID === infraID && !plane.deletionTimestamp);
    return canTakeOver && !world.kube.clusters.has(`clusters/${name}`);
  };
  const name = [pick('blue', 'green'), 'red', 'grey', 'pink'].find(isFree);
  if (world.isLive(infraID) || !name) return;
  const before = world.latest(infraID)?.life;
  const isRestore = before && (!comesUp || pick(true, false));
  const scope = isRestore ? before.scope : somePlace(pick);
  const [isPublic, keepsBalancers] = [pick(true, false), pick(false, false, false, true)];
  const common = { name, infraID, endpoint: comesUp ? endpointOf(infraID) : undefined };
  const key = world.kube.create({ ...scope, ...common, keepsBalancers, finalizers: [HYPERSHIFT, OIDC] });
  const { uid } = world.kube.clusters.get(key);
  const home = `clusters-${name}`;
  const life = { index: (before?.index ?? -1) + 1, infraID, scope, name: key, uid, home, isPublic, keepsBalancers };
  Object.assign(life, { neverServed: !comesUp });
  world.versions.get(infraID).push({ life, paused: false, annotations: {} });
  world.planeOwners.set(home, life);
  world.kube.putControlPlane(home, { ...common, namespace: home, finalizers: [HYPERSHIFT, KARPENTER] });
  world.kube.deployments.set(home, comesUp ? 'available' : 'down');
  world.changed(infraID);
  const made = isRestore ? 'nothing new' : populate(world, infraID, scope, pick, true);
  return `is created as ${key} in ${placeOf(scope)} with a ${isPublic ? 'public' : 'private'} API and ${made}`;
}

/** `kubectl delete`. HyperShift does the rest, as far as it can. */
export function remove({ world, infraID }: Stage): Life {
  const { life } = world.latest(infraID);
  life.deletedAt = Math.floor(world.clock.now() / SECOND) * SECOND;
  life.deletedTick = ++world.tick;
  world.kube.delete(life.name);
  return life;
}

/** Takes off every finalizer of the HostedCluster, but those that are `spared`. */
export function strip({ world }: Stage, life: Life, ...spared: string[]) {
  const finalizers = world.objectOf(life)?.finalizers.filter((name) => spared.includes(name));
  if (finalizers) world.kube.edit(life.name, { finalizers });
}

function deleteWith(stage: Stage, trouble: Snag | 'nothing' | 'API down' | 'finalizers stripped') {
  const { world, pick } = stage;
  const life = remove(stage);
  if (trouble === 'API down') {
    world.kube.deployments.set(life.home, 'down');
    world.kube.karpenterPods.add(life.home);
  } else if (trouble === 'finalizers stripped') {
    strip(stage, life, ...pick([GATE], []));
    world.dropPlane(life.home);
  } else if (trouble !== 'nothing') life.snag = trouble;
  if (trouble === 'AutoNode off') world.kube.edit(life.name, { autoNode: false });
  return trouble;
}

const LEAKS = ['finalizers stripped', 'API down', 'finalizers stripped', 'no IAM role', 'CAPI machine'] as const;

/** Deletes every live cluster, or all but one, at once or some minutes apart. */
function burst(stage: Stage, troubleOf: (index: number) => Parameters<typeof deleteWith>[1]) {
  const { world, pick } = stage;
  const doomed = INFRA_IDS.filter((one) => world.isLive(one)).slice(0, pick(4, 4, 3));
  if (doomed.length < 2) return;
  const apart = pick(0, 0, 3 * MINUTE);
  const troubles = doomed.map((infraID, index) => {
    const trouble = troubleOf(index);
    const go = () => {
      if (!world.isLive(infraID)) return;
      deleteWith({ ...stage, infraID }, trouble);
      stage.touch(infraID);
    };
    if (index * apart === 0) go();
    else world.clock.after(index * apart, go);
    return `${infraID} (${trouble})`;
  });
  return `${troubles.join(', ')}, ${apart / MINUTE} minutes apart`;
}

const tornDown = ({ world, infraID }: Stage) =>
  world.lives(infraID).filter((life) => life.deletedAt && (world.objectOf(life) || world.planeOf(life)));

export const TEARDOWN: Changes = {
  create: (stage) => create(stage),
  /** GitOps makes the old manifest again, or a restore fails. Its kube-apiserver does not come up by itself. */
  reappear: (stage) => {
    const { world, infraID } = stage;
    const isKnown = world.latest(infraID) && world.kube.record(infraID)?.spec.hostedCluster?.endpoint;
    const made = isKnown && world.withPlanes(infraID).length === 0 && create(stage, false);
    return made ? `${made}, and does not come up` : undefined;
  },
  delete: (stage) => {
    const { world, infraID, pick } = stage;
    if (!world.isLive(infraID)) return;
    const { name, finalizers } = world.hostedCluster(infraID);
    const byCommand = pick(false, false, false, true) && !finalizers.includes(DESTROY);
    if (byCommand) world.kube.edit(`clusters/${name}`, { finalizers: [...finalizers, DESTROY] });
    const trouble = deleteWith(stage, pick(...LEAKS, 'nothing'));
    return `is deleted${byCommand ? ' by the destroy command' : ''}; trouble: ${trouble}`;
  },
  stick: (stage) => {
    const { world, infraID, pick } = stage;
    if (!world.isLive(infraID)) return;
    const trouble = deleteWith(stage, pick(...SNAGS, 'no IAM role', 'API down'));
    const also = pick(false, false, true) && TEARDOWN.otherPlaneFinalizer(stage);
    return `is deleted; trouble: ${trouble}${also ? `. It ${also}` : ''}`;
  },
  prune: (stage) => {
    const pruned = burst(stage, () => stage.pick(...LEAKS));
    return pruned && `sees a prune of ${pruned}`;
  },
  nightlyRun: (stage) => {
    const ended = burst(stage, (index) => (index === 0 ? stage.pick(...LEAKS) : 'nothing'));
    return ended && `sees a nightly run end: ${ended}`;
  },
  mend: (stage) => {
    const life = stage.pick(...tornDown(stage).filter(({ snag }) => snag && snag !== 'AutoNode off'));
    if (!life) return;
    life.snag = undefined;
    return `has what ${life.name} was stuck on mended`;
  },
  /** Its kube-apiserver breaks, is scaled down or deleted, or comes back. */
  flapPlane: ({ world, infraID, pick }) => {
    const life = pick(...world.withPlanes(infraID));
    if (!life) return;
    const state = world.isServed(life) ? pick('down', 'down', 'down', 'absent') : 'available';
    world.kube.deployments.set(life.home, state);
    return `has the kube-apiserver of ${life.name} ${state}`;
  },
  strip: (stage) => {
    const { world, pick } = stage;
    const life = pick(...tornDown(stage));
    if (!life) return;
    const what = pick('HostedCluster and control plane', 'HostedCluster', 'control plane');
    if (what !== 'control plane') strip(stage, life, ...pick([GATE], [GATE], []));
    if (what !== 'HostedCluster') world.dropPlane(life.home);
    return `has the finalizers stripped from the ${what} of ${life.name}`;
  },
  deletePlane: (stage) => {
    const { world } = stage;
    const life = tornDown(stage).find((one) => world.planeOf(one) && !world.planeOf(one).deletionTimestamp);
    if (!life) return;
    deletePlane(world, life);
    return `has the control plane of ${life.name} deleted by hand`;
  },
  otherFinalizer: ({ world, infraID }) => {
    const cluster = world.hostedCluster(infraID);
    const has = cluster?.finalizers.includes(BACKUP);
    if (!cluster || (!has && cluster.deletionTimestamp)) return;
    const finalizers = has ? cluster.finalizers.filter((one) => one !== BACKUP) : [...cluster.finalizers, BACKUP];
    world.kube.edit(`clusters/${cluster.name}`, { finalizers });
    return `${has ? 'loses' : 'gets'} a third party's finalizer`;
  },
  otherPlaneFinalizer: ({ world, infraID }) => {
    const life = world.withPlanes(infraID).at(-1);
    const plane = life && world.planeOf(life);
    const has = plane?.finalizers.includes(BACKUP);
    if (!plane || (!has && plane.deletionTimestamp)) return;
    const finalizers = has ? plane.finalizers.filter((one) => one !== BACKUP) : [...plane.finalizers, BACKUP];
    editPlane(world, life, { finalizers });
    return `${has ? 'loses' : 'gets'} a third party's finalizer on its control plane`;
  },
};
