/**
 * The oracle knows the truth, and what the reaper has had the chance to learn of it. It is written from the
 * documented promises, and takes no code from src/: not even a name.
 */
import { INFRA_IDS, placeOf, type Life, type Moment, type Thing, type Version, type World } from '../world.ts';

export interface Adoption {
  place: string;
  tick: number;
  /** The latest life when the adopter looked. A later one starts afresh. */
  life: number;
  overridesPause: boolean;
  overridesAPI: boolean;
  overridesPolls: boolean;
  /** The cluster may have been seen here, with that proof unbroken. */
  hadProof: boolean;
  /** Filled in by later passes, as for a life. */
  learned: Learned;
}

/** What operators have written to a record. Replaced, never edited, so that a reader keeps what it read. */
export interface Word {
  /** Each with the latest life when it was written, and whether the record surely knew that life. */
  annotations: Record<string, { value: string; life: number; isKnown: boolean }>;
  adoption?: Adoption;
  /** The latest life that was disowned; -1 if there has been none. */
  disowned?: number;
}

/** What passes have learned of one life or adoption. */
export interface Learned {
  /** The earliest that any pass can have started the grace period. */
  graceFrom?: number;
  teardownOver?: boolean;
  /** The latest that the adoption can have been made. */
  goneBy?: number;
  foreign?: boolean;
  /** The last pass at which its API answered although nothing here served it. */
  answeredAt?: number;
  /** It answered long after a pass had found that nothing here served it. */
  ranElsewhere?: boolean;
  /** What a pass stored as the last that its HostedCluster said. */
  lastSaid?: Version;
  /** A pass saw it live and served, so what was known of earlier lives is over. */
  cameBack?: boolean;
}

export class Memory {
  word: Word = { annotations: {} };
  /** The index of the newest version that a pass had to store. */
  stored = -1;
  /** Versions that a command has listed, and so may have stored. */
  readonly listed = new Set<Version>();
  private readonly lives = new Map<Life, Learned>();
  /** When a pass first found instances with the `--auto-adopt` tag, by place. */
  readonly taggedSince = new Map<string, number>();
  /** Something happened that may hold the cluster for good, so no deletion is owed. */
  inDoubt = false;
  /** A backup tool has put the record back, and no pass has surely seen the cluster live since. */
  isRestored = false;

  of(life: Life): Learned {
    if (!this.lives.has(life)) this.lives.set(life, {});
    return this.lives.get(life);
  }

  forgetSightings() {
    this.stored = -1;
    this.listed.clear();
  }
}

export class Oracle {
  readonly memories = new Map(INFRA_IDS.map((infraID) => [infraID, new Memory()]));
  readonly violations: string[] = [];
  /** The passes that have asked to terminate each instance. */
  readonly askedBy = new Map<string, Set<string>>();
  /** The instances that a pass has asked to terminate, or has written down as about to be, and since when. */
  readonly aimedAt = new Map<string, number>();
  /** Those whose termination was in flight for so long that another pass had looked, and found them running. */
  readonly arrivedLate = new Set<Thing>();
  /** The infraIDs whose polls CloudTrail has shown to the reaper, which may show them to an adopter from then on. */
  readonly heardPolling = new Set<string>();
  /** The same for the endpoints that have answered a probe. */
  readonly heardAnswering = new Set<string>();
  /** Those that were adopted with --override while the peer's ledger could not be read. */
  readonly adoptedBlind = new Set<string>();
  /** Those that have had two control planes here at once. */
  readonly hadTwoPlanes = new Set<string>();
  readonly meantToUnstick = new Set<string>();
  /** How many control planes were unstuck by a pass that still had the Lease. */
  unstuckInTime = 0;
  /** How many instances reactions have terminated since the last pass for all clusters began. */
  sinceScheduled = 0;
  private readonly served = new Set<string>();
  /** For each of the world's `unserved` spells, the end of the first undisturbed pass after the deletion. */
  readonly foundUnserved = new Map<Moment, number>();
  /** The same, for the first that also found no Karpenter pod here. */
  readonly foundStopped = new Map<Moment, number>();
  /** The instances and launch templates that were there all through an undisturbed pass. */
  readonly inSight = new Set<Thing>();

  constructor(
    readonly world: World,
    readonly count: (what: string) => void,
    /** `--cloudtrail` is on. */
    private readonly listens: boolean,
  ) {}

  violation(rule: string, text: string) {
    this.violations.push(`${rule}: ${text}`);
    this.world.note(`  VIOLATION ${rule}: ${text}`);
  }

  /** A resource that should have stayed is deleted, and no reader could have known. */
  excuse(assumption: string, isListenedFor = false) {
    this.count(`excused: ${assumption}`);
    if (isListenedFor) this.count(`excused, listened for: ${assumption}`);
  }

  mayBeHeard(infraID: string) {
    return this.listens && this.world.runsElsewhere.get(infraID)?.hasKarpenter === true;
  }

  aimsAt(id: string) {
    if (!this.aimedAt.has(id)) this.aimedAt.set(id, this.world.clock.now());
  }

  hasActedOn(infraID: string) {
    const isUnstuck = [...this.meantToUnstick].some((one) => one.startsWith(`${infraID} `));
    return isUnstuck || this.world.madeBy(infraID).some(({ id }) => this.aimedAt.has(id));
  }

  /** All that was written to the record since the backup is lost. */
  restored(infraID: string) {
    this.memories.set(infraID, Object.assign(new Memory(), { isRestored: true }));
  }

  latestLife(infraID: string) {
    return this.world.latest(infraID)?.life.index ?? -1;
  }

  annotated(infraID: string, key: string, value?: string) {
    const memory = this.memories.get(infraID);
    const life = this.latestLife(infraID);
    const isKnown = this.world.versions.get(infraID)[memory.stored]?.life.index === life;
    const annotations = { ...memory.word.annotations, [key]: { value, life, isKnown } };
    if (value === undefined) delete annotations[key];
    memory.word = { ...memory.word, annotations };
  }

  /** Whatever looks like life in a deleted or adopted cluster, and has no cause here, may rightly hold it for good. */
  changed(infraID: string, sinceTick: number) {
    const { world } = this;
    const memory = this.memories.get(infraID);
    const life = world.latest(infraID)?.life;
    const isServed = life !== undefined && world.isServed(life);
    const hasOwnLauncher = (thing) => isServed && placeOf(thing.scope) === placeOf(life.scope) && !memory.word.adoption;
    const isOwnTemplate = ({ kind, launchedBy }) =>
      kind === 'launch-templates' && launchedBy === life && life !== undefined && !memory.word.adoption;
    const isLate = (thing) => thing.bornTick > sinceTick && !hasOwnLauncher(thing) && !isOwnTemplate(thing);
    if (world.withPlanes(infraID).length > 1) this.hadTwoPlanes.add(infraID);
    const wasServed = this.served.has(infraID);
    this.served[world.unserved.has(infraID) ? 'delete' : 'add'](infraID);
    const cameBack = !wasServed && this.served.has(infraID) && !world.isLive(infraID);
    const isClaimed = world.heirs.has(infraID) || world.peer.ledger.has(infraID);
    if (world.madeBy(infraID).some(isLate) || isClaimed || cameBack || this.mayBeHeard(infraID)) memory.inDoubt = true;
  }

  /** The versions that the record may hold now. `undefined` stands for none. */
  candidates(infraID: string, atLeast = -1): (Version | undefined)[] {
    const { stored, listed } = this.memories.get(infraID);
    const from = Math.max(stored, atLeast);
    const versions = this.world.versions.get(infraID);
    const possible = versions.filter((version, index) => index === from || (index > from && listed.has(version)));
    return from < 0 ? [undefined, ...possible] : possible;
  }
}
