/** One hosted cluster: the truth about it, and what it has on the management cluster and in AWS. */
import { toTime } from '../../../src/model/values.ts';
import { karpenterTags } from '../../../src/sandbox/region.ts';
import { HOME, HYPERSHIFT } from '../../support/scene.ts';
import { KARPENTER } from '../../support/teardown-scene.ts';
import { Karpenter } from './karpenter.ts';
import type { World } from './world.ts';

/** Every cluster of this site has this tag, and it travels with the cluster. */
export const SITE_TAG = ['managed-by', 'management'];

const SIZES = { 4: 'm6i.xlarge', 8: 'm6i.2xlarge', 16: 'm6i.4xlarge' };

export class Guest {
  /** A `pruned` cluster was removed by mistake. Its workers run on, and someone will restore it. */
  fate: 'live' | 'dead' | 'moved' | 'pruned' = 'live';
  /** What happened to it last, for messages. */
  story = 'created';
  /** An event has chosen it, so no other does. */
  isTaken = false;
  /** A person has mended what its teardown hangs on. */
  isMended = false;
  /** Its teardown hangs on something that only a person can mend. */
  needsMending = false;
  version: string;
  own: Karpenter | undefined;
  readonly karpenters: Karpenter[] = [];
  /** The share of its nodes' capacity that is free. With 1 its pods are bare, and never made again. */
  spare: number;
  /** Whether the reaper's pod can reach its API. */
  isPublic: boolean;
  private readonly answersAfterMinutes: number;
  private readonly ids: string[] = [];
  private capacity = 0;
  private template: string | undefined;

  constructor(
    private readonly world: World,
    readonly infraID: string,
  ) {
    const { dice } = world;
    this.version = dice.pick('4.20', '4.21', '4.22');
    this.spare = dice.pick(0, 0, 0.25, 0.5, 1);
    this.isPublic = dice.pick(true, false);
    // The second range is that of pods which a disruption budget keeps until the taint evicts them.
    this.answersAfterMinutes = dice.pick(dice.between(64, 165), dice.between(346, 370)) / 60;
  }

  get isRunning() {
    return this.fate !== 'dead';
  }

  get endpoint() {
    return `api.${this.infraID}.invalid:6443`;
  }

  get plane() {
    return this.world.cluster.planes.get(this.infraID);
  }

  get isHere() {
    return this.world.finalizers(this.infraID) !== undefined;
  }

  /** Its resources of these kinds, but for instances that are shutting down or terminated. */
  has(...kinds: string[]) {
    const { resources } = this.world.aws();
    return this.ids
      .flatMap((id) => resources.get(id) ?? [])
      .filter(({ kind, state = 'running' }) => kinds.includes(kind) && state === 'running');
  }

  add(kind, more = {}) {
    const id = this.world.aws().add(kind, this.infraID, more);
    this.ids.push(id);
    this.world.owners.set(id, this);
    return id;
  }

  populate() {
    const { dice } = this.world;
    for (let left = dice.count(1, 12); left > 0; left--) this.capacity += this.launch(dice.pick(4, 8, 8, 16));
    for (let left = dice.pick(0, 2); left > 0; left--) this.add('machines');
    if (dice.pick(true, false)) return;
    const tags = { [`kubernetes.io/cluster/${this.infraID}`]: 'owned', 'kubernetes.io/service-name': 'default/web' };
    this.add('load-balancers', { tags, targets: this.has('instances', 'machines').map(({ id }) => id) });
  }

  /** Someone other than the reaper deletes its resources of these kinds. */
  destroy(...kinds: string[]) {
    const aws = this.world.aws();
    for (const resource of this.has(...kinds)) {
      if (resource.state) aws.terminate([resource.id], false);
      else aws.remove(resource);
    }
  }

  /** Creates or restores its HostedCluster, with a control plane that serves. */
  host() {
    const { world, infraID, endpoint, version } = this;
    this.fate = 'live';
    world.oracle.hosted(this);
    world.cluster.create({ ...HOME, name: infraID, infraID, endpoint, version, finalizers: [HYPERSHIFT] });
    world.cluster.putControlPlane(infraID, { endpoint, finalizers: [HYPERSHIFT, KARPENTER] });
    this.setApi('available');
    this.own = this.startKarpenter();
    world.cluster.karpenterPods.add(`clusters-${infraID}`);
    if (this.isShort()) this.answerLoss();
  }

  /** A control plane on another management cluster takes it over. */
  startElsewhere() {
    this.fate = 'moved';
    this.startKarpenter();
    if (this.isPublic) this.world.answering.add(this.endpoint);
  }

  /** Of its control plane here. */
  setApi(state) {
    const { world } = this;
    world.cluster.deployments.set(`clusters-${this.infraID}`, state);
    if (state !== 'available' && this.own) this.own.launches = false;
    const answers = this.isPublic && (state === 'available' || this.fate === 'moved');
    world.answering[answers ? 'add' : 'delete'](this.endpoint);
  }

  /** Its pod may run on without credentials. A launch template that it has just then stays. */
  silenceKarpenter() {
    if (!this.own) return;
    this.updateTemplate();
    this.template = undefined;
    this.own.stoppedAt = this.world.clock.now();
    this.own = undefined;
  }

  stopKarpenter() {
    this.silenceKarpenter();
    this.world.cluster.karpenterPods.delete(`clusters-${this.infraID}`);
  }

  editPlane(change) {
    if (this.plane) this.world.cluster.putControlPlane(this.infraID, { ...this.plane, ...change });
  }

  /** Makes or deletes the launch template that a Karpenter has for a moment, as of now. */
  updateTemplate() {
    const { clock } = this.world;
    const [madeAt] = this.karpenters.flatMap((karpenter) => karpenter.templateMadeAt(clock.now()) ?? []);
    const { resources } = this.world.aws();
    if (madeAt && resources.get(this.template)?.createdAt === toTime(madeAt)) return;
    resources.delete(this.template);
    this.template = madeAt && this.add('launch-templates', { createdAt: toTime(madeAt) });
  }

  /** A Karpenter launches only for pods that fit nowhere else. */
  answerLoss() {
    const { agenda, clock, oracle } = this.world;
    agenda.start(async () => {
      await agenda.minutes(this.answersAfterMinutes);
      if (!this.karpenters.some(({ launches, stoppedAt }) => launches && stoppedAt > clock.now())) return;
      if (this.isShort()) oracle.answered(this);
      while (this.isShort()) this.launch(8);
    });
  }

  private isShort() {
    return this.has('instances').reduce((sum, { vcpus }) => sum + vcpus, 0) < this.capacity * (1 - this.spare);
  }

  private launch(vcpus: number) {
    const tags = { ...karpenterTags(this.infraID), ...Object.fromEntries([SITE_TAG]) };
    this.add('instances', { vcpus, instanceType: SIZES[vcpus], tags });
    return vcpus;
  }

  private startKarpenter() {
    const karpenter = new Karpenter(`${this.infraID}-${this.karpenters.length}`, this, this.world.clock.now());
    this.karpenters.push(karpenter);
    return karpenter;
  }
}
