/** The ways in which a HostedCluster goes, as docs/deletion.md has them. */
import { toTime } from '../../../src/model/values.ts';
import { HYPERSHIFT } from '../../support/scene.ts';
import { KARPENTER } from '../../support/teardown-scene.ts';
import type { Guest } from './guest.ts';
import type { World } from './world.ts';

export class Teardown {
  constructor(
    private readonly world: World,
    private readonly guest: Guest,
  ) {}

  async orderly() {
    this.begin();
    await this.machinesGo();
    await this.nodesGo();
  }

  /** Someone takes off every finalizer, and deletes the control plane's namespace. */
  strip() {
    if (this.guest.isHere) this.begin();
    this.world.edit(this.guest.infraID, { finalizers: [] });
    this.planeGoes();
  }

  /** From 4.22, HyperShift drops Karpenter's finalizer when it could never come off. */
  async finalizerDropped() {
    this.guest.version = '4.22';
    this.begin();
    this.deletePlane([HYPERSHIFT]);
    await this.end();
  }

  /** Stage 2, with a Karpenter that cannot end its NodeClaims. Only taking its finalizer off ends that. */
  async stuckOnNodeClaims() {
    const { world, guest } = this;
    this.deletePlane();
    if (guest.own) guest.own.launches = false;
    await world.agenda.until(() => !guest.plane?.finalizers.includes(KARPENTER));
    await this.end();
  }

  async mending() {
    this.guest.needsMending = true;
    await this.world.agenda.until(() => this.guest.isMended);
  }

  begin() {
    const { world, guest } = this;
    if (!world.cluster.hostedCluster('clusters', guest.infraID).deletionTimestamp) world.oracle.removed(guest);
    world.delete(guest.infraID);
  }

  /** Stage 1. */
  async machinesGo() {
    this.guest.destroy('machines');
    await this.world.agenda.minutes(this.world.dice.between(0.2, 4));
  }

  /** Stage 2. One drain in ten is slow. */
  async nodesGo() {
    const { world, guest } = this;
    this.deletePlane();
    if (guest.own) guest.own.launches = false;
    await world.agenda.minutes(world.dice.between(0.2, world.dice.count(1, 10) === 1 ? 22 : 4));
    guest.destroy('instances');
    await world.agenda.minutes(1);
    guest.destroy('load-balancers');
    await this.end();
  }

  deletePlane(finalizers = [HYPERSHIFT, KARPENTER]) {
    const deletionTimestamp = this.guest.plane?.deletionTimestamp ?? toTime(this.world.clock.now());
    this.guest.editPlane({ deletionTimestamp, finalizers });
  }

  /** Stage 3. The pods outlast their control plane by a moment. */
  async end() {
    const { world, guest } = this;
    await world.agenda.minutes(0.1);
    world.cluster.planes.delete(guest.infraID);
    await world.agenda.minutes(0.1);
    this.planeGoes();
    await world.agenda.minutes(0.2);
    world.edit(guest.infraID, { finalizers: [] });
  }

  private planeGoes() {
    this.world.cluster.planes.delete(this.guest.infraID);
    this.guest.setApi('absent');
    this.guest.stopKarpenter();
  }
}

type Way = (teardown: Teardown, guest: Guest, world: World) => unknown;

/** The HostedCluster goes, and its instances run on. */
export const LEAKS: Record<string, Way> = {
  'finalizers-stripped': (teardown) => teardown.strip(),
  'api-down, from 4.22'(teardown, guest) {
    guest.setApi('down');
    return teardown.finalizerDropped();
  },
  'autonode-off, from 4.22'(teardown, guest, world) {
    world.edit(guest.infraID, { autoNode: false });
    guest.stopKarpenter();
    guest.destroy('machines');
    return teardown.finalizerDropped();
  },
};

/** The HostedCluster stays, and nothing replaces an instance. */
export const STICKS: Record<string, Way> = {
  'api-down, through 4.21'(teardown, guest) {
    guest.version = '4.21';
    guest.setApi('down');
    teardown.begin();
    return teardown.stuckOnNodeClaims();
  },
  async 'autonode-off, through 4.21'(teardown, guest, world) {
    world.edit(guest.infraID, { autoNode: false });
    guest.stopKarpenter();
    teardown.begin();
    await teardown.machinesGo();
    await teardown.stuckOnNodeClaims();
  },
  'iam-gone'(teardown, guest, world) {
    world.edit(guest.infraID, { failingConditions: [{ type: 'ValidAWSIdentityProvider', status: 'False' }] });
    guest.silenceKarpenter();
    teardown.begin();
    return teardown.stuckOnNodeClaims();
  },
  async 'nodeclaims-stuck'(teardown, guest) {
    guest.silenceKarpenter();
    teardown.begin();
    await teardown.machinesGo();
    await teardown.stuckOnNodeClaims();
  },
  async 'drain-blocked'(teardown, guest, world) {
    teardown.begin();
    await teardown.machinesGo();
    teardown.deletePlane();
    guest.own.launches = false;
    await world.agenda.until(() => guest.has('instances').length === 0);
    await teardown.nodesGo();
  },
};

/** The HostedCluster stays, with a Karpenter that has not been told to stop, until a person mends it. */
export const HANGS: Record<string, Way> = {
  async 'machine-stuck'(teardown) {
    teardown.begin();
    await teardown.mending();
    await teardown.orderly();
  },
  async 'karpenter-down'(teardown, guest, world) {
    world.cluster.controllers.set(`clusters-${guest.infraID}/karpenter-operator`, 'down');
    teardown.begin();
    await teardown.machinesGo();
    teardown.deletePlane();
    await teardown.mending();
    await teardown.nodesGo();
  },
  async 'control-plane-paused'(teardown, guest) {
    guest.editPlane({ pausedUntil: 'true' });
    teardown.begin();
    await teardown.mending();
    guest.editPlane({ pausedUntil: undefined });
    await teardown.orderly();
  },
};
