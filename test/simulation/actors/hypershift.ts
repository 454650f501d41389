/** HyperShift's operator, CAPI and karpenter-operator: they take a deleted HostedCluster down, a stage at a time. */
import { HYPERSHIFT, KARPENTER, OIDC, SECOND, type Life, type World } from '../world.ts';
import { polls } from './karpenter.ts';

const STAGE_TAKES = 4 * SECOND;
const SHUTDOWN_TAKES = 50 * SECOND;
const SERVICE_KINDS = ['load-balancers', 'target-groups', 'security-groups'];

export type Release = '4.21' | '4.22' | '4.23';

export function editPlane(world: World, life: Life, change: object) {
  const plane = { ...world.planeOf(life), ...change };
  if (plane.deletionTimestamp && plane.finalizers.length === 0) world.dropPlane(life.home);
  else world.kube.putControlPlane(life.home, plane);
}

export const deletePlane = (world: World, life: Life) =>
  editPlane(world, life, { deletionTimestamp: new Date(world.clock.now()).toISOString() });

const without = (names: string[], ...dropped: string[]) => names.filter((name) => !dropped.includes(name));

export class HyperShift {
  private readonly awake = new Set<string>();

  constructor(
    private readonly world: World,
    private readonly release: Release,
    private readonly acted: (infraID: string, what: string) => void,
  ) {}

  /** Something about the cluster has changed, or will have after `ms`. */
  wake(infraID: string, ms = 0) {
    const { world, awake } = this;
    if (ms > 0) return void world.clock.after(ms, () => this.wake(infraID));
    if (awake.has(infraID)) return;
    awake.add(infraID);
    world.clock.after(STAGE_TAKES, () => {
      awake.delete(infraID);
      for (const life of world.lives(infraID).filter(({ deletedAt }) => deletedAt)) {
        const done = this.hostedCluster(life) ?? this.karpenterOperator(life) ?? this.controlPlane(life);
        if (done) this.acted(infraID, `(${life.name}) ${done}`);
      }
    });
  }

  /** What the life's own controllers know of. A twin or a namesake has its own. */
  private own(life: Life, ...kinds: string[]) {
    const { world } = this;
    if (world.isRunning(life.infraID, life.scope)) return [];
    return world.leftOf(life.infraID, life.scope).filter(({ kind }) => kinds.includes(kind));
  }

  /** Says whether any was still running. */
  private terminate(life: Life, kind: string) {
    const running = this.own(life, kind).filter((thing) => this.world.resource(thing).state === 'running');
    for (const thing of running) this.world.destroy(thing, SHUTDOWN_TAKES);
    if (running.length > 0) this.wake(life.infraID, SHUTDOWN_TAKES);
    return running.length > 0;
  }

  private hostedCluster(life: Life) {
    const { world } = this;
    const cluster = world.objectOf(life);
    const plane = world.planeOf(life);
    if (!cluster?.finalizers.includes(HYPERSHIFT)) return;
    if (!plane) {
      world.kube.edit(life.name, { finalizers: without(cluster.finalizers, HYPERSHIFT, OIDC) });
      return "loses HyperShift's finalizers";
    }
    const isServed = world.isServed(life);
    if (this.release !== '4.21' && plane.finalizers.includes(KARPENTER) && (!isServed || !cluster.autoNode)) {
      editPlane(world, life, { finalizers: without(plane.finalizers, KARPENTER) });
      return "has Karpenter's finalizer dropped by HyperShift";
    }
    life.capiDeleting = true;
    if (plane.deletionTimestamp || life.snag === 'CAPI machine') return;
    // With the guest's API down, the machines' finalizers are stripped and their instances stay.
    if (isServed && this.terminate(life, 'machines')) return 'has its machines terminated by CAPI';
    if (isServed && this.own(life, 'machines').length > 0) return;
    deletePlane(world, life);
    return 'has its control plane deleted';
  }

  private karpenterOperator(life: Life) {
    const { world } = this;
    const plane = world.planeOf(life);
    const hasStarted = plane?.deletionTimestamp || (this.release === '4.23' && life.capiDeleting);
    const canWork = world.isServed(life) && life.snag !== 'operator down' && life.snag !== 'AutoNode off';
    if (!hasStarted || !canWork || !plane.finalizers.includes(KARPENTER)) return;
    if (!life.toldToStop) {
      life.toldToStop = true;
      return 'has its Karpenter told to stop';
    }
    // Without its role, Karpenter cannot even learn that an instance is gone.
    if (!polls(world, life)) return;
    const isBlocked = life.snag === 'disruption budget' && this.release === '4.21';
    if (!isBlocked && this.terminate(life, 'instances')) return 'has its instances terminated by Karpenter';
    if (this.own(life, 'instances').length > 0) return;
    editPlane(world, life, { finalizers: without(plane.finalizers, KARPENTER) });
    return 'has no NodeClaim left';
  }

  private controlPlane(life: Life) {
    const { world } = this;
    const plane = world.planeOf(life);
    if (!plane?.deletionTimestamp || !plane.finalizers.includes(HYPERSHIFT) || life.snag === 'clean-up') return;
    const cleansUp = world.isServed(life) && !life.keepsBalancers;
    for (const thing of cleansUp ? this.own(life, ...SERVICE_KINDS) : []) world.destroy(thing);
    editPlane(world, life, { finalizers: without(plane.finalizers, HYPERSHIFT) });
    return "has its control plane's own finalizer taken off";
  }
}
