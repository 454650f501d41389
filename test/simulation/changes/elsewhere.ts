/** Clusters that run without a live HostedCluster here. */
import { HOME } from '../../../src/sandbox/sandbox.ts';
import { deletePlane, editPlane } from '../actors/hypershift.ts';
import { populate } from '../resources.ts';
import { GATE, HYPERSHIFT, INFRA_IDS, MINUTE, OTHER_REGION, placeOf } from '../world.ts';
import { revise, somePlace, type Changes, type Stage } from './stage.ts';
import { remove, strip } from './teardown.ts';

function run({ world, infraID }: Stage, scope, more = {}) {
  world.runsElsewhere.set(infraID, { scope, since: world.moment(), hasKarpenter: true, answers: false, ...more });
}

function runOnAnother(stage: Stage, scope, more = {}, peerOdds = [true, true, false]) {
  const { world, infraID, pick } = stage;
  run(stage, scope, more);
  if (world.sandbox.peers.length === 0 || !pick(...peerOdds)) return 'a management cluster that is no peer';
  world.peer.create({ ...scope, name: infraID, infraID });
  return 'the peer';
}

/** How the old HostedCluster of a cluster that has moved is got rid of. */
const FAREWELLS = {
  'hangs, scaled down': (stage, life) => {
    stage.world.kube.deployments.set(life.home, 'down');
    life.snag = 'CAPI machine';
  },
  'is stripped': (stage, life) => {
    strip(stage, life, ...stage.pick([], [GATE]));
    stage.world.dropPlane(life.home);
  },
  "is kept by a third party's finalizer": (stage, life) => stage.world.dropPlane(life.home),
  'has its API down': (stage, life) => stage.world.kube.deployments.set(life.home, 'down'),
  'has its API down, while its Karpenter polls on': (stage, life) => {
    stage.world.kube.deployments.set(life.home, 'down');
    stage.world.kube.karpenterPods.add(life.home);
  },
  'has its namespace deleted': (stage, life) => {
    stage.world.kube.deployments.delete(life.home);
    life.snag = 'clean-up';
    deletePlane(stage.world, life);
  },
  'hangs, still served here': (stage, life) => (life.snag = 'CAPI machine'),
};

function migrate(stage: Stage, pauses: boolean) {
  const { world, infraID, pick } = stage;
  if (!world.isLive(infraID) || world.runsElsewhere.has(infraID)) return;
  const { life, paused } = world.latest(infraID);
  if (pauses && !paused) revise(stage, { paused: true });
  const to = runOnAnother(stage, life.scope, { answers: life.isPublic }, pauses ? undefined : [false, false, true]);
  const how = pick(...Object.keys(FAREWELLS));
  if (how.includes('third party')) world.kube.edit(life.name, { finalizers: withBackup(world.objectOf(life)) });
  FAREWELLS[how](stage, remove(stage));
  return `${pauses ? 'is paused, ' : ''}moves to ${to}, is deleted here and ${how}`;
}

const withBackup = ({ finalizers }) => [...new Set([...finalizers, HYPERSHIFT, 'example.test/backup'])];

export const ELSEWHERE: Changes = {
  /** The manual procedure pauses first. */
  migrate: (stage) => migrate(stage, true),
  /** The backup plug-in does not. */
  migrateUnpaused: (stage) => migrate(stage, false),
  /** From a backup, some time after its deletion here. */
  restoreElsewhere: (stage) => {
    const { world, infraID } = stage;
    const life = world.latest(infraID)?.life;
    if (!life?.deletedAt || world.runsElsewhere.has(infraID)) return;
    return `is restored on ${runOnAnother(stage, life.scope, { answers: life.isPublic }, [false, false, true])}`;
  },
  /** An accident takes HostedClusters away while their workloads run on. */
  lose: (stage) => {
    const { world, pick } = stage;
    const lost = pick([stage.infraID], INFRA_IDS).filter((one) => world.isLive(one) && !world.runsElsewhere.has(one));
    const planesStay = pick(false, false, true);
    for (const infraID of lost) {
      const life = remove({ ...stage, infraID });
      strip(stage, life);
      if (!planesStay) {
        world.dropPlane(life.home);
        run({ ...stage, infraID }, life.scope, { hasKarpenter: false });
      }
      stage.touch(infraID);
    }
    if (lost.length > 0) return `sees ${lost.join(', ')} lost, ${planesStay ? 'but not' : 'and'} the control planes`;
  },
  /** The field is patched away, or the HostedCluster is force-removed and made again without it. */
  loseInfraID: (stage) => {
    const { world, infraID, pick } = stage;
    if (!world.isLive(infraID) || world.runsElsewhere.has(infraID)) return;
    const [cluster, isRemade] = [world.hostedCluster(infraID), pick(true, false)];
    const life = remove(stage);
    strip(stage, life);
    world.kube.create({
      ...cluster,
      infraID: undefined,
      finalizers: [HYPERSHIFT],
      uid: isRemade ? `${life.uid}-2` : life.uid,
    });
    editPlane(world, life, { infraID: `new-${infraID}` });
    world.planeOwners.delete(life.home);
    world.heirs.set(infraID, { life, since: world.moment() });
    run(stage, life.scope, { hasKarpenter: false });
    return `runs on here without its infraID, as ${isRemade ? 'a new' : 'the same'} HostedCluster`;
  },
  /** Its HostedCluster on the peer is gone, and the reaper there holds it. */
  holdOnPeer: (stage) => {
    const { world, infraID, pick } = stage;
    if (world.sandbox.peers.length === 0 || world.latest(infraID) || world.madeBy(infraID).length > 0) return;
    const hostedCluster = { namespace: 'clusters', name: infraID, uid: 'theirs', firstSeenAt: '2025-01-01T00:00:00Z' };
    const annotations = { 'karpenter-reaper.io/enabled': 'false' };
    const spec = { infraID, ...HOME, managementCluster: 'peer', hostedCluster: { ...hostedCluster, annotations } };
    world.peer.saveRecord({ annotations: {}, spec, status: {} });
    run(stage, HOME, { hasKarpenter: false });
    return `is held on the peer, with ${populate(world, infraID, HOME, pick, true)}`;
  },
  /** Someone else's cluster with the same name, here or in another region or account. */
  namesake: (stage) => {
    const { world, infraID, pick } = stage;
    if (world.runsElsewhere.has(infraID)) return;
    const scope = pick(world.latest(infraID)?.life.scope ?? HOME, somePlace(pick), OTHER_REGION);
    const made = `in ${placeOf(scope)} with ${populate(world, infraID, scope, pick, false)}`;
    if (pick(true, false)) {
      run(stage, scope);
      world.sandbox.aws(scope).eks.add(infraID);
      return `has a namesake on EKS ${made}`;
    }
    const owner = runOnAnother(stage, scope);
    if (world.kube.record(infraID) || pick(true, false)) return `has a namesake on ${owner} ${made}`;
    const hostedCluster = { namespace: 'clusters', name: infraID, uid: 'theirs', annotations: {} };
    const long = { firstSeenAt: '2025-01-01T00:00:00Z', deletionTimestamp: '2025-01-02T00:00:00Z' };
    const spec = { infraID, ...scope, managementCluster: 'theirs', hostedCluster: { ...hostedCluster, ...long } };
    world.kube.saveRecord({ annotations: {}, spec, status: {} });
    return `has a namesake on ${owner} ${made}, whose ClusterRecord is restored here`;
  },
  /** A leak from before the reaper was installed. */
  abandon: ({ world, infraID, pick }) => {
    if (world.latest(infraID)) return;
    return `was abandoned with ${populate(world, infraID, HOME, pick, true)}`;
  },
  stopElsewhere: ({ world, infraID }) => {
    if (!world.runsElsewhere.has(infraID)) return;
    world.sandbox.aws(world.runsElsewhere.get(infraID).scope).eks.delete(infraID);
    world.runsElsewhere.delete(infraID);
    world.peer.clusters.delete(`clusters/${infraID}`);
    return 'stops running elsewhere';
  },
  /** Its API misses a probe or two. */
  restartAPI: ({ world, infraID, pick, touch }) => {
    const there = world.runsElsewhere.get(infraID);
    if (!there?.answers) return;
    there.answers = false;
    const minutes = pick(25, 4, 12);
    world.clock.after(minutes * MINUTE, () => {
      there.answers = true;
      touch(infraID);
    });
    return `stops answering at its API for ${minutes} minutes`;
  },
  flapAPI: ({ world, infraID }) => {
    const there = world.runsElsewhere.get(infraID);
    if (!there?.hasKarpenter) return;
    there.answers = !there.answers;
    return there.answers ? 'answers at its API' : 'stops answering at its API';
  },
};
