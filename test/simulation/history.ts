/** What a random history is made of. It is plain data, so fast-check can shrink and replay it. */
import fc from 'fast-check';
import { THEMES } from './themes.ts';
import { HOUR, INFRA_IDS, MINUTE, OTHER_ACCOUNT, SECOND } from './world.ts';

/** Repeating a value makes it likelier. Shrinking moves toward the first. */
const oneOf = <const T>(...values: T[]) => fc.constantFrom(...values);
const weighted = (weights: Record<string, number>) =>
  oneOf(...Object.entries(weights).flatMap(([name, weight]) => Array<string>(weight).fill(name)));
const record = <T>(model: { [K in keyof T]: fc.Arbitrary<T[K]> }) => fc.record<T>(model, { noNullPrototype: true });
const list = <T>(item: fc.Arbitrary<T>, minLength: number, maxLength: number) =>
  fc.array(item, { minLength, maxLength, size: 'max' });

/** Most things happen to the same cluster, so that they meet. */
const infraID = oneOf(...[0, 0, 0, 0, 0, 0, 0, 1, 1, 2].map((index) => INFRA_IDS[index]));
/** The digits of this number settle the details of a change. */
const dice = fc.noBias(fc.nat(2 ** 30));

/** The dice choose among the changes of the history's theme that apply at that moment. */
const change = record({ infraID, dice });

/** Something that happens at a command's `nth` call of that name, or of all. It waits for a command that makes one. */
const twist = record({
  what: weighted({ change: 5, fault: 4, outage: 2, crash: 2, stall: 3, freeze: 1, sigterm: 1, rival: 1, operator: 1 }),
  at: fc.oneof(
    record({ call: oneOf('any'), nth: fc.noBias(fc.nat(50)) }),
    record({
      call: weighted({
        saveRecord: 3,
        hostedClusters: 2,
        controlPlanes: 1,
        records: 1,
        peer: 1,
        peerRecords: 1,
        eksClusters: 2,
        find: 2,
        apiDeployment: 1,
        suspension: 1,
        terminatedInstances: 1,
        karpenterPolls: 1,
        saveConfigMap: 1,
      }),
      nth: oneOf(0, 0, 1, 1, 2),
    }),
    record({
      call: weighted({
        awaitTurn: 3,
        record: 2,
        terminate: 3,
        remove: 1,
        liftProtection: 1,
        setFinalizers: 2,
        setControlPlaneFinalizers: 1,
      }),
      nth: oneOf(0, 0, 0, 1),
    }),
  ),
  afterEffect: fc.boolean(),
  change,
});

const round = record({
  changes: list(change, 0, 3),
  wait: oneOf(
    5 * MINUTE,
    5 * SECOND,
    MINUTE,
    3 * MINUTE,
    10 * MINUTE,
    20 * MINUTE,
    29 * MINUTE,
    31 * MINUTE,
    31 * MINUTE,
    HOUR,
    3 * HOUR,
  ),
  command: weighted({
    reap: 20,
    'dry-run': 2,
    'what-if': 1,
    'wrong-namespace': 1,
    scan: 1,
    only: 2,
    adopt: 2,
    'adopt-override': 1,
    disown: 1,
  }),
  infraID,
  twists: list(twist, 0, 2),
});

export const histories = record({
  theme: oneOf(...Object.keys(THEMES)),
  upstream: record({
    release: oneOf('4.22', '4.21', '4.21', '4.23'),
    relaunchTakes: oneOf(55 * SECOND, 15 * SECOND),
    trailDelay: oneOf(5 * MINUTE, 10 * MINUTE, 5 * MINUTE, 20 * MINUTE),
    trailIsBusy: fc.boolean(),
  }),
  settings: record({
    gracePeriod: oneOf(30 * MINUTE, 30 * MINUTE, 30 * MINUTE, 5 * MINUTE, 0),
    cloudtrail: oneOf(false, false, true),
    /** The limit and the waves are on, as by default. */
    bounded: oneOf(false, false, false, false, false, true),
    unstick: fc.boolean(),
    react: oneOf(...Array<boolean>(19).fill(false), true),
    enforce: oneOf([], [], [], [], [], [], [], [], ['web-*'], [INFRA_IDS[1], 'clusters/blue'], [OTHER_ACCOUNT.account]),
    machines: fc.boolean(),
    maxTerminations: oneOf(500, 500, 2, 1),
    finalizer: fc.boolean(),
    liftProtection: oneOf(false, false, true),
    everyKind: fc.boolean(),
    autoAdopt: oneOf(false, false, false, true),
    ignore: oneOf([], [], [], [], [], [INFRA_IDS[1]]),
    retention: oneOf(720 * HOUR, 720 * HOUR, HOUR),
    hasPeer: fc.boolean(),
  }),
  /** The clusters that may be there at the start, and how many are. A first pass sees them, unless `startUnseen`. */
  fleet: list(dice, INFRA_IDS.length, INFRA_IDS.length),
  fleetSize: oneOf(1, 1, 1, 1, 2, 3, 4),
  startUnseen: oneOf(false, false, false, false, false, true),
  opening: dice,
  rounds: list(round, 1, 6),
});

type ValueOf<A> = A extends fc.Arbitrary<infer T> ? T : never;
export type History = ValueOf<typeof histories>;
export type Twist = ValueOf<typeof twist>;
export type Change = ValueOf<typeof change>;
