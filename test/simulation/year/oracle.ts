/** Keeps the score against the truth, and checks the default bounds. It imports nothing from the product. */

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const GRACE_PERIOD = 30 * MINUTE;
const WAVES_APART = 10 * MINUTE;
const SHUTDOWN_TAKES = MINUTE;

const isInstance = ({ kind }) => kind === 'instances' || kind === 'machines';

export class Oracle {
  /** Each time that a bound did not hold. */
  readonly objections = { grace: [], waves: [], limit: [] };
  /** One for each time that a cluster was hosted or removed, with what it lost to the reaper afterwards. */
  readonly removals = [];
  readonly timedLeaks = [];
  readonly badSyncs = [];
  private readonly lives = [];
  private readonly lastRemoval = new Map();
  private readonly lastLeak = new Map();

  constructor(private readonly clock) {}

  hosted(guest) {
    this.lives.push({ guest, from: this.clock.now(), to: Infinity });
    this.begin(guest, { isLive: true });
  }

  removed(guest) {
    const life = this.lives.findLast((one) => one.guest === guest);
    if (life) life.to = this.clock.now();
    this.begin(guest);
  }

  /** A person has adopted or disowned it. */
  spokenFor(guest) {
    this.lastRemoval.get(guest).isSpokenFor = true;
  }

  /** Its Karpenter replaced what it had lost. */
  answered(guest) {
    const removal = this.lastRemoval.get(guest);
    removal.hasAnswered = removal.instances > 0;
  }

  badSyncBegins() {
    this.badSyncs.push({ wasPaged: false });
    return this.badSyncs.at(-1);
  }

  leaks(guest, sort) {
    const leak = { guest, sort, at: this.clock.now(), goneAt: this.clock.now(), minutes: Infinity, untimed: undefined };
    this.timedLeaks.push(leak);
    this.lastLeak.set(guest, leak);
    return leak;
  }

  /** A person did something about it. */
  helped(guest) {
    const leak = this.lastLeak.get(guest);
    if (leak) leak.wasHelped = true;
  }

  leakEnded(leak) {
    if (!leak.wasHelped) leak.minutes = (leak.goneAt - leak.at) / MINUTE;
  }

  /** The reaper has just deleted these. */
  lost(guest, resources) {
    const now = this.clock.now();
    const instances = resources.filter(isInstance).length;
    const balancers = resources.filter(({ kind }) => kind === 'load-balancers').length;
    const leak = this.lastLeak.get(guest);
    if (leak) leak.goneAt = Math.max(leak.goneAt, instances > 0 ? now + SHUTDOWN_TAKES : now);
    if (instances + balancers === 0) return;

    const removal = this.lastRemoval.get(guest);
    removal.instances += instances;
    removal.balancers += balancers;
    if (instances > 0) removal.firstLossAt ??= now;
    if (guest.isRunning) removal.lostRunning = { ...removal, spare: guest.spare, story: guest.story };

    const object = (bound, what) =>
      this.objections[bound].push(`${new Date(now).toISOString()} ${guest.infraID} (${guest.story}) ${what}`);
    // Kubernetes keeps the time of a deletion to the second.
    if (removal.isLive || now < Math.floor(removal.at / 1000) * 1000 + GRACE_PERIOD)
      object('grace', 'lost something before its grace period was over');
    if (removal.hasAnswered && guest.isRunning) object('waves', 'lost more after its Karpenter had answered');
    const total = removal.instances + guest.has('instances', 'machines').length;
    const wavesOver = Math.floor((now - (removal.firstLossAt ?? now)) / WAVES_APART);
    const most = [1, 1 + Math.ceil((total - 1) / 4)][wavesOver] ?? total;
    if (removal.instances > most) object('waves', `lost ${removal.instances} of ${total} in wave ${wavesOver + 1}`);
    if (balancers > 0 && wavesOver < Math.min(total, 2)) object('waves', 'lost a balancer before the last wave');
    if (!removal.isSpokenFor && this.isPastLimit(removal)) object('limit', 'is one too many for its 24 hours');
  }

  /** Of the clusters that were removed within any 24 hours, only so many may lose something with no person's word. */
  private isPastLimit(removal) {
    const struck = this.removals.filter((one) => one.instances + one.balancers > 0 && !one.isSpokenFor);
    const clustersIn = (some) => new Set(some.map(({ guest }) => guest)).size;
    return struck.some(({ at: start }) => {
      const isWithin = ({ at }) => start <= at && at <= start + DAY;
      if (!isWithin(removal)) return false;
      const live = clustersIn(this.lives.filter(({ from, to }) => from <= start + DAY && to >= start));
      return clustersIn(struck.filter(isWithin)) > Math.max(1, Math.sqrt(live));
    });
  }

  private begin(guest, more = {}) {
    this.removals.push({ guest, at: this.clock.now(), instances: 0, balancers: 0, ...more });
    this.lastRemoval.set(guest, this.removals.at(-1));
  }
}
