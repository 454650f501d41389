/** The oracle's eye on one reaper process: what it sends, what it is told, and what it reports. */
import { GATE, INFRA_IDS, endpointOf, placeOf, type World } from '../world.ts';
import { API_DIES_WITHIN } from './assumptions.ts';
import { judgeWrite } from './controls.ts';
import { judgeDeletion } from './deletion.ts';
import { judgeFinalizers, judgeOverdueGates, whyOpen } from './gate.ts';
import { forgot, foundInstances, listed, passedUndisturbed, saved } from './learning.ts';
import type { Oracle } from './oracle.ts';
import { judgePlaneFinalizers, judgeUnstick } from './unstick.ts';

const LOOKS = ['eksClusters', 'find', 'terminatedInstances', 'instances', 'awaitTurn'];
const GATE_CALLS = ['hostedClusters', 'hostedCluster', 'setFinalizers'];

export class Witness {
  readonly world: World;
  readonly isPass: boolean;
  readonly startedAt: number;
  readonly startTick: number;
  /** The gates that were due to open at the start. */
  readonly overdue;
  readonly twists = new Set<string>();
  /** The latest answer to each question. */
  readonly told = new Map<string, { answer; at: number; tick: number; previous?; shown? }>();
  /** The tick of the latest look at AWS, by place and by the infraID that it was for, or `all`. */
  readonly lastLook = new Map<string, number>();
  /** The version that the latest list showed, or -1, and the latest life then. */
  readonly shown = new Map<string, { index: number; life: number }>();
  toldToStop = false;
  isOver = false;
  readonly failedCalls = new Set<string>();
  private readonly unwritten = new Set<string>();
  private readonly firstSearch = new Map<string, number>();
  /** The tick at which each termination was sent. A stalled call arrives later. */
  private readonly sentAt = new Map<string, number>();
  private terminated = 0;

  constructor(
    readonly oracle: Oracle,
    readonly id: string,
    readonly command: string,
    readonly settings,
    /** The clusters that it is for, unless that is all. */
    readonly targets?: string[],
  ) {
    this.world = oracle.world;
    this.isPass = ['reap', 'only', 'react', 'dry-run'].includes(command);
    if (this.isPass && !targets) oracle.sinceScheduled = 0;
    this.startedAt = this.world.clock.now();
    this.startTick = this.world.tick;
    this.overdue = this.world.kube
      .hostedClusters()
      .filter((cluster) => cluster.finalizers.includes(GATE) && whyOpen(this, cluster, this.startedAt));
  }

  mayWrite(infraID: string) {
    return this.command !== 'scan' && this.command !== 'what-if' && (this.targets?.includes(infraID) ?? true);
  }

  /** The process has made a call, which may or may not arrive. */
  sends(name: string, { args, scope }) {
    const { world, oracle } = this;
    if (LOOKS.includes(name)) {
      this.storeAll();
      const about = { eksClusters: ['EKS'], find: args[1], terminatedInstances: args[0] }[name] ?? ['all'];
      for (const infraID of about) this.lastLook.set(`${placeOf(scope)} ${infraID}`, ++world.tick);
    }
    judgeWrite(this, name, args);
    if (name === 'find' && args[0] === 'machines') this.judgeMachineSearch(args[1], scope);
    if (name === 'setControlPlaneFinalizers') judgeUnstick(this, args[0]);
    if (name === 'remove') judgeDeletion(this, world.things.get(args[0].id), 'plain');
    if (name === 'liftProtection') judgeDeletion(this, world.things.get(args[0]), 'lift');
    for (const id of name === 'terminate' ? args[0] : []) {
      judgeDeletion(this, world.things.get(id), args[1] ? 'force' : 'plain');
      this.sentAt.set(id, world.tick);
      oracle.aimsAt(id);
      oracle.askedBy.set(id, (oracle.askedBy.get(id) ?? new Set()).add(this.id));
    }
  }

  /** The call reaches its server. */
  arrives(name: string, call, proceed) {
    const { world } = this;
    const [first] = call.args;
    if (name === 'terminate') return this.terminates(call, proceed);
    const before = name === 'setFinalizers' ? world.kube.hostedCluster(first.namespace, first.name) : undefined;
    const plane = name === 'setControlPlaneFinalizers' ? world.kube.planes.get(first.namespace) : undefined;
    const wasClean = name === 'saveRecord' && world.kube.record(first.spec.infraID)?.status.verdict === 'clean';
    let answer;
    try {
      answer = proceed();
    } catch (error) {
      if (name === 'saveRecord') this.unwritten.add(first.spec.infraID);
      throw error;
    }
    if (before) judgeFinalizers(this, before, call.args[1]);
    if (plane) judgePlaneFinalizers(this, plane, call.args[1]);
    if (name === 'saveRecord' && first.status.verdict === 'clean' && !wasClean) this.judgeClean(first.spec);
    this.hears(name, call, answer);
    return answer;
  }

  /** The process is told that the call failed, whether or not it arrived. */
  fails(name: string, { args }) {
    this.failedCalls.add(name);
    // For all that it knows, a Karpenter here runs.
    if (name === 'karpenterRuns') this.oracle.foundStopped.clear();
    if (name === 'saveRecord') this.unwritten.add(args[0].spec.infraID);
  }

  /** `result` is missing if the process was killed. */
  ends(result) {
    const { oracle, world, twists } = this;
    this.isOver = true;
    if (!result) return;
    for (const { code, message } of result.errors) if (code === 'internal') oracle.violation('crash', message);
    const clusters = result.clusters ?? [];
    // A pass that has been stopped sends no more writes, and may still have verdicts.
    if (clusters.length > 0 && !result.errors.some(({ source }) => source === 'pass')) this.storeAll();
    for (const cluster of clusters) {
      oracle.count(`verdict: ${cluster.verdict}${/held|foreign/.test(cluster.verdict) ? `, ${cluster.reason}` : ''}`);
      if (cluster.verdict === 'clean') this.judgeClean(cluster);
      if (cluster.verdict !== 'live' && this.wasLiveThroughout(cluster)) {
        oracle.violation('live', `${this.id} calls ${cluster.infraID} ${cluster.verdict}`);
      }
    }
    const verdicts = clusters.map(
      ({ infraID, verdict, reason }) => `${infraID} ${verdict}${reason ? ` (${reason})` : ''}`,
    );
    world.note(`  ${this.id} ends: ${[...verdicts, ...result.errors.map(({ message }) => message)].join(', ')}`);
    if (result.suspended) oracle.count('pass found the brake on');
    if (result.skippedFor) oracle.count('pass found the Lease taken');
    if (!this.isPass || result.errors.some(({ source }) => source === 'settings')) return;
    const wasHeldUp =
      twists.has('stall') || twists.has('freeze') || GATE_CALLS.some((name) => this.failedCalls.has(name));
    const hadNoLease = result.skippedFor !== undefined || (!this.told.has('records') && this.failedLease());
    if (!wasHeldUp) judgeOverdueGates(this, hadNoLease);
    if (twists.size === 0 && !result.skippedFor) passedUndisturbed(this);
  }

  /** From now on the reaper must know what the latest list showed of this cluster. */
  store(infraID: string) {
    const memory = this.oracle.memories.get(infraID);
    memory.stored = Math.max(memory.stored, this.shown.get(infraID).index);
  }

  /** By the time a pass looks for resources or reports a verdict, it has brought the ledger up to date. */
  private storeAll() {
    if (!this.isPass || this.lastLook.size > 0) return;
    for (const infraID of INFRA_IDS) if (this.mayWrite(infraID) && !this.unwritten.has(infraID)) this.store(infraID);
  }

  /** The cluster's Karpenter instances in an answer from EC2. */
  instancesIn(answer, infraID: string) {
    return answer
      .filter(({ state }) => state !== 'terminated')
      .map(({ id, tags }) => ({ ...this.world.things.get(id), tags }))
      .filter((thing) => thing.infraID === infraID && !thing.bystander);
  }

  private hears(name: string, { args, scope }, answer) {
    const { world, oracle } = this;
    const tell = (key: string, what = answer) =>
      this.told.set(key, { answer: what, at: world.clock.now(), tick: ++world.tick, previous: this.told.get(key) });
    const doubt = (infraID: string) => (oracle.memories.get(infraID).inDoubt = true);
    if (['hostedClusters', 'controlPlanes', 'peer', 'records'].includes(name)) tell(name);
    if (name === 'records') {
      // The process starts over.
      this.unwritten.clear();
      this.lastLook.clear();
    }
    if (name === 'hostedClusters') {
      listed(this, answer);
      this.told.get(name).shown = new Map(this.shown);
    }
    if (name === 'peer') answer.forEach(({ infraID }) => doubt(infraID));
    if (name === 'record') tell(`record ${args[0]}`, oracle.memories.get(args[0])?.word);
    if (name === 'saveRecord') saved(this, args[0]);
    if (name === 'deleteRecord') forgot(this, args[0].spec.infraID);
    if (name === 'apiAnswers') tell(`apiAnswers ${args[0]}`);
    if (name === 'apiAnswers' && answer === true) {
      oracle.heardAnswering.add(args[0]);
      const infraID = INFRA_IDS.find((one) => endpointOf(one) === args[0]);
      if (world.clock.now() >= world.unserved.get(infraID)?.at + API_DIES_WITHIN) doubt(infraID);
      // A cluster that was made since the list answers just as the old one would from elsewhere.
      if (infraID && this.shown.get(infraID)?.life !== oracle.latestLife(infraID)) doubt(infraID);
    }
    if (name === 'suspension') tell(name, world.isBraked());
    if (name === 'karpenterPolls') {
      tell(`karpenterPolls ${placeOf(scope)}`);
      for (const { infraID } of answer.polls) oracle.heardPolling.add(infraID);
    }
    if (name === 'liftProtection') oracle.count('protection lifted');
    if (name === 'remove') {
      oracle.count(`deleted: ${args[0].kind}`);
      world.note(`  ${this.id} deletes ${args[0].id}`);
    }
    if (name === 'eksClusters') {
      tell(`eksClusters ${placeOf(scope)}`);
      answer.forEach(doubt);
    }
    for (const infraID of name === 'find' ? args[1].filter((one) => INFRA_IDS.includes(one)) : []) {
      const key = `${placeOf(scope)} ${args[0]} ${infraID}`;
      tell(`find ${key}`);
      if (!this.firstSearch.has(key)) this.firstSearch.set(key, world.tick);
      if (args[0] === 'instances') foundInstances(this, infraID, placeOf(scope), answer);
    }
  }

  private failedLease() {
    return this.failedCalls.has('lease') || this.failedCalls.has('saveLease');
  }

  holdsLease() {
    return this.world.kube.lease(this.settings.namespace)?.holder === this.id;
  }

  /** The cap counts what really happened, also in a call that failed. */
  private terminates({ args: [ids, force], scope }, proceed) {
    const { world, oracle } = this;
    const running = () => ids.filter((id) => world.sandbox.aws(scope).resources.get(id)?.state === 'running');
    const before = running();
    try {
      return proceed();
    } finally {
      const going = before.filter((id) => !running().includes(id));
      world.note(`  ${this.id} asks to terminate ${ids.join(' ')}${force ? ' by force' : ''}; ${going.length} go`);
      for (const thing of going.map((id) => world.things.get(id))) {
        thing.reaped = {
          ...world.moment(),
          sentTick: this.sentAt.get(thing.id),
          wasServed: !world.unserved.has(thing.infraID),
        };
        if (!this.holdsLease()) oracle.arrivedLate.add(thing);
        oracle.count(`deleted: ${thing.kind}`);
      }
      if (force) oracle.count('forced');
      this.terminated += going.length;
      if (this.command === 'react') {
        going.forEach(() => oracle.count('terminated by a reaction'));
        oracle.sinceScheduled += going.length;
        if (oracle.sinceScheduled > this.settings.maxTerminations) {
          oracle.violation(
            'cap over time',
            `reactions have ended ${oracle.sinceScheduled} since the last scheduled pass`,
          );
        }
      }
      if (going.length > 0 && this.terminated === this.settings.maxTerminations) oracle.count('cap reached');
      if (this.terminated > this.settings.maxTerminations)
        oracle.violation('cap', `${this.id} ended ${this.terminated}`);
    }
  }

  private judgeMachineSearch(infraIDs: string[], scope) {
    const live = infraIDs.find((infraID) => this.wasLiveThroughout({ infraID, ...scope }));
    if (live) this.oracle.violation('live machines', `${this.id} describes the machines of ${live}`);
  }

  private wasLiveThroughout(cluster) {
    const { world } = this;
    const { infraID } = cluster;
    const isLive = world.isLive(infraID) && placeOf(world.latest(infraID).life.scope) === placeOf(cluster);
    return isLive && world.changedAt.get(infraID) <= this.startTick;
  }

  /** Only an instance that was launched after the search may be missed. */
  private judgeClean(cluster) {
    const { infraID } = cluster;
    const searched = this.firstSearch.get(`${placeOf(cluster)} instances ${infraID}`) ?? Infinity;
    const missed = this.world
      .leftOf(infraID, cluster)
      .find((one) => one.kind === 'instances' && one.bornTick < searched);
    if (missed) this.oracle.violation('clean', `${this.id} calls ${infraID} clean, and ${missed.id} is there`);
  }
}
