/** Plays one history through the real commands, then lets the faults stop and waits for the leaks to go. */
import { resolveSettings } from '../../src/cli/settings/resolve.ts';
import { adopt, disown } from '../../src/pass/adopt.ts';
import { reap } from '../../src/pass/reap.ts';
import { scan } from '../../src/pass/scan.ts';
import { loadResults } from '../../src/pass/store/results.ts';
import { HyperShift } from './actors/hypershift.ts';
import { Karpenters } from './actors/karpenter.ts';
import { CHANGES, picker } from './changes/index.ts';
import type { Change, History, Twist } from './history.ts';
import { judgeCounters } from './oracle/controls.ts';
import { owedLeaks } from './oracle/liveness.ts';
import { Oracle } from './oracle/oracle.ts';
import { owedUnsticking } from './oracle/unstick.ts';
import { Witness } from './oracle/witness.ts';
import { Reactions } from './reactions.ts';
import { Run } from './run.ts';
import { THEMES } from './themes.ts';
import { HOUR, INFRA_IDS, MINUTE, OUR_TAG, SECOND, World, isMachine } from './world.ts';

const DEFAULTS = resolveSettings([]).settings;
const NO_BOUNDS = { canary: 0, leakLimit: 'off' };
const SERVICE_KINDS = ['load-balancers', 'target-groups', 'security-groups'];
const LONGEST_GRACE = 2 * HOUR;
/** One to see what is gone, three attempts and a forced one, one for each layer of leftovers, and two looks to unstick. */
const PASSES_BESIDE_THE_CAP = 9;
/** What is most worth doing just as one of these calls is made. */
const RACES = { setFinalizers: ['otherFinalizer'], setControlPlaneFinalizers: ['otherPlaneFinalizer'] };
const WITH_TARGET = ['only', 'react', 'adopt', 'adopt-override', 'disown'];

const COMMANDS = {
  reap: async (ports, settings, options) => (await reap(ports, settings, options)).report,
  'dry-run': (...args) => COMMANDS.reap(...args),
  'what-if': (ports, settings, options) => COMMANDS.reap(ports, settings, { ...options, whatIf: ['gracePeriod'] }),
  'wrong-namespace': (ports, settings, options) =>
    COMMANDS.reap(ports, { ...settings, namespace: 'clusters', gracePeriod: 0 }, options),
  react: (ports, settings, options, ...reactTo) =>
    COMMANDS.reap(ports, settings, { ...options, reactTo, looksAgainSoon: true }),
  only: (ports, settings, options, only) => COMMANDS.reap(ports, settings, { ...options, only }),
  scan,
  adopt: (ports, settings, options, infraID, override = false) =>
    adopt(ports, settings, {
      ...options,
      by: options.passID,
      infraIDs: [infraID],
      override,
      confirm: async () => true,
    }),
  'adopt-override': (ports, settings, options, infraID) => COMMANDS.adopt(ports, settings, options, infraID, true),
  disown: (ports, settings, options, infraID) => disown(ports, settings, [infraID], { ...options, by: options.passID }),
};

class Play {
  readonly world: World;
  readonly oracle: Oracle;
  private readonly settings;
  private readonly theme: string[];
  private readonly hypershift: HyperShift;
  private readonly karpenters: Karpenters;
  private readonly reactions?: Reactions;
  /** The twists that wait for their call. */
  readonly armed = new Set<Twist>();
  private commands = 0;
  private running = 0;

  constructor(
    { theme, upstream, settings: { everyKind, machines, autoAdopt, ...given } }: History,
    private readonly count: (what: string) => void,
  ) {
    this.settings = {
      ...DEFAULTS,
      ...(!given.bounded && NO_BOUNDS),
      ...given,
      resources: [...DEFAULTS.resources, ...(everyKind ? SERVICE_KINDS : []), ...(machines ? ['machines'] : [])],
      autoAdopt: autoAdopt ? OUR_TAG : undefined,
      autoAdoptGrace: LONGEST_GRACE,
      roleArn: 'arn:aws:iam::{account}:role/reaper',
    };
    this.theme = THEMES[theme].changes;
    this.world = new World(given);
    this.oracle = new Oracle(this.world, count, given.cloudtrail);
    const acted = (infraID: string, what: string) => {
      this.world.note(`${infraID} ${what}`);
      this.touch(infraID, this.world.changedAt.get(infraID));
    };
    this.hypershift = new HyperShift(this.world, upstream.release, acted);
    this.karpenters = new Karpenters(this.world, { ...upstream }, acted);
    if (given.react) {
      this.reactions = new Reactions(this.world, this.installed(), (infraIDs) =>
        this.command('react', infraIDs, this.armed),
      );
    }
  }

  async wait(ms: number) {
    await (this.reactions ? this.reactions.wait(ms) : this.world.clock.advance(ms));
  }

  /** Tells everyone who cares that the cluster has changed. */
  private touch(infraID: string, sinceTick = 0) {
    this.world.changed(infraID);
    this.karpenters.changed(infraID);
    this.oracle.changed(infraID, sinceTick);
    this.hypershift.wake(infraID);
  }

  private around<T>({ name, args, scope }, arrive: () => T): T {
    const { world } = this;
    if (name === 'karpenterPolls') this.karpenters.deliver(scope, args[0]);
    const tick = world.tick;
    try {
      const answer = arrive();
      if (name === 'setControlPlaneFinalizers') this.touch(args[0].infraID, tick);
      return answer;
    } finally {
      for (const thing of name === 'terminate' ? args[0].map((id) => world.things.get(id)) : []) {
        if (thing.reaped?.tick > tick) this.karpenters.lost(thing);
        this.hypershift.wake(thing.infraID, MINUTE);
      }
    }
  }

  /** Makes the first of `choices` that applies, starting where the dice say. */
  change({ infraID, dice }: Change, choices = this.theme) {
    const { world, oracle } = this;
    world.clock.advance(SECOND);
    const tick = ++world.tick;
    const annotateRecord = (key, value) => {
      world.kube.annotateRecord(infraID, { [key]: value });
      oracle.annotated(infraID, key, value);
    };
    const restoreRecord = () => {
      // The counters are kept apart from the records, and nothing is promised of them across a restore.
      if (this.running > 0 || oracle.hasActedOn(infraID)) return false;
      const { spec } = world.backup.get(infraID);
      world.kube.ledger.delete(infraID);
      world.kube.saveRecord({ annotations: {}, spec: { ...spec, restoredBy: 'nightly' }, status: {} });
      oracle.restored(infraID);
      return true;
    };
    const pick = picker(dice);
    const touch = (other: string) => this.touch(other, tick);
    const first = pick(...choices.keys());
    for (const what of [...choices.slice(first), ...choices.slice(0, first)]) {
      const done = CHANGES[what]({ world, infraID, pick, annotateRecord, restoreRecord, touch });
      if (!done) continue;
      this.touch(infraID, tick);
      world.note(`${infraID} ${done}`);
      return this.count(`change: ${what}`);
    }
  }

  private installed() {
    return { ...this.settings, finalizer: this.world.gateOn, enforce: this.world.enforce };
  }

  async command(command: string, infraIDs: string[] = [], twists = new Set<Twist>()) {
    const { world, oracle, count } = this;
    // Until a pass has written a record, any namespace is as good as another.
    const isInstalled = world.kube.records().some(({ spec }) => spec.home);
    if (command === 'wrong-namespace' && !isInstalled) return;
    const passID = `${command}#${++this.commands}`;
    const settings = { ...this.installed(), dryRun: command === 'dry-run' || command === 'what-if' };
    const targets = WITH_TARGET.includes(command) ? infraIDs : undefined;
    const witness = new Witness(oracle, passID, command, settings, targets);
    const run = new Run(world, witness, twists, {
      change: ({ at, change }) => this.change(change, RACES[at.call]),
      rival: () => this.command('reap'),
      operator: ({ change }) =>
        this.command(picker(change.dice)('disown', 'adopt', 'adopt-override'), [change.infraID]),
      count,
      around: (call, arrive) => this.around(call, arrive),
    });
    world.note(`${passID} starts${targets ? ` for ${targets}` : ''}`);
    count(`command: ${command}`);
    const options = { passID, signal: run.sigterm.signal };
    this.running++;
    const result = await run.play((ports) => COMMANDS[command](ports, settings, options, ...(targets ?? [])));
    this.running--;
    witness.ends(result);
    if (command === 'reap') this.reactions?.heard(result);
    return result;
  }

  /** With no more faults and every grace period over, what is owed must go within a bounded number of passes. */
  async settle() {
    const { world, oracle } = this;
    const settings = this.installed();
    world.note('the faults stop');
    world.kube.saveSuspension(undefined);
    this.karpenters.habits.trailDelay = Math.min(this.karpenters.habits.trailDelay, 10 * MINUTE);
    world.clock.advance(10 * MINUTE);
    await this.command('reap');
    const instances = [...world.things.values()].filter(isMachine).length;
    const most = PASSES_BESIDE_THE_CAP + Math.floor(instances / settings.maxTerminations);
    const suspects = INFRA_IDS.filter((infraID) => !world.isLive(infraID) && world.leftOf(infraID).length > 0);
    const isTearingDown = [...world.kube.hostedClusters(), ...world.kube.controlPlanes()].some(
      (one) => one.deletionTimestamp,
    );
    if (suspects.length === 0 && !isTearingDown) return;
    const owed = () => [...owedLeaks(oracle, settings).map(({ id }) => id), ...owedUnsticking(oracle, settings)];
    if (owed().length > 0) this.count('leaks owed once faults stop');

    // A teardown that moves on may start a new wait: for a grace period, or for CloudTrail.
    const stage = () => `${world.planeOwners.size} ${world.unserved.size}`;
    for (let passes = 1, waitedAt; oracle.violations.length === 0; passes++) {
      if (waitedAt !== stage()) {
        if (waitedAt) await this.command('reap');
        [waitedAt, passes] = [stage(), 1];
        world.clock.advance(LONGEST_GRACE);
      }
      await this.command('reap');
      world.clock.advance(2 * MINUTE);
      const [first] = owed();
      if (!first) return;
      const rule = INFRA_IDS.includes(first) ? 'stuck-finalizer' : 'stuck-leak';
      if (passes === most) return oracle.violation(rule, `${first} is still there after ${most} passes`);
    }
  }

  async audit() {
    const kube = this.world.sandbox.ports().kube(new AbortController().signal);
    judgeCounters(this.oracle, (await loadResults(kube, this.settings.namespace))?.counters);
  }
}

/** Throws, with the story so far, if the oracle objects to anything. */
export async function play(drawn: History, count: (what: string) => void) {
  const { settings, leastFleet = 1, opening, preludes = [[]] } = THEMES[drawn.theme];
  const history = { ...drawn, settings: { ...drawn.settings, ...settings } };
  const prelude = picker(history.opening >>> 8)(...preludes);
  const game = new Play(history, count);
  const { world, oracle } = game;
  const fleet = history.fleet.slice(0, Math.max(history.fleetSize, leastFleet));
  fleet.forEach((dice, index) => game.change({ infraID: INFRA_IDS[index], dice }, ['create']));
  if (!history.startUnseen) await game.command('reap');
  for (const record of world.kube.records()) world.backup.set(record.spec.infraID, record);
  if (opening) {
    game.change({ infraID: INFRA_IDS[0], dice: history.opening }, opening);
    await game.wait(MINUTE);
    await game.command('reap');
  }
  for (const step of prelude) {
    if (typeof step === 'number') await game.wait(step);
    else if (step in CHANGES) game.change({ infraID: INFRA_IDS[0], dice: history.opening }, [step]);
    else await game.command(step, [INFRA_IDS[0]]);
  }
  for (const { changes, wait, command, infraID, twists } of history.rounds) {
    for (const change of changes) game.change(change);
    for (const twist of twists) game.armed.add(twist);
    await game.wait(wait);
    await game.command(command, [infraID], game.armed);
    if (oracle.violations.length > 0) break;
  }
  if (oracle.violations.length === 0) await game.settle();
  if (oracle.violations.length === 0) await game.audit();
  if (oracle.violations.length === 0) return;
  const setting = JSON.stringify({ ...history.upstream, ...history.settings });
  throw new Error([oracle.violations[0], setting, ...world.trace].join('\n'));
}
