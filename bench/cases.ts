/** What is measured, and which figures each case gives. */
import { measureChurn } from './measure/churn.ts';
import { COMMANDS, measureCommands } from './measure/commands.ts';
import { measureHistory } from './measure/history.ts';
import { measurePass } from './measure/pass.ts';
import { measurePipelines } from './measure/pipelines.ts';
import { measureReact } from './measure/react.ts';
import { measureWatcher } from './measure/watcher.ts';
import { NO_BOUNDS } from './stage.ts';

const ONE_PLACE = { accounts: 1, regions: 1 };
const FLEET = { live: 500, dead: 10, clean: 0, archived: 50_000, ...ONE_PLACE };
const MONTH_OF_CI = { live: 60, dead: 0, clean: 15_000, ...ONE_PLACE, gated: true };
const QUIET = { live: 500, dead: 0, clean: 10, ...ONE_PLACE };
const ACCOUNTS = { live: 180, dead: 20, clean: 0, accounts: 200, regions: 1 };
const HUGE = { live: 5000, dead: 100, clean: 6000, accounts: 25, regions: 2, gated: true };
const BUILD_FARM = { live: 60, dead: 50, clean: 0, ...ONE_PLACE };
/** etcd tells its version as seldom as on OpenShift. */
const FOUR = { live: 3, dead: 1, clean: 0, ...ONE_PLACE, notifyEvery: '5s', gated: true };
const FORTY = { ...FOUR, live: 39 };
const HUNDRED = { live: 100, dead: 3, clean: 10, strangers: 10, accounts: 2, regions: 1 };
const THOUSAND = { live: 1000, dead: 30, clean: 100, strangers: 100, accounts: 10, regions: 2 };

/** Karpenter instances in each live and each dead cluster. */
const NODES = { live: 100, dead: 50 };
const DYING = { ...NODES, dead: 0, dying: 100 };
const FEW = { live: 10, dead: 10, stranger: 10 };

const pass = (name, fleet, more) => ({ name, fleet, nodes: NODES, measure: measurePass, ...more });

/** Those of one fleet take turns, so that a slow minute on the machine falls on all of them. The slow ones run once. */
export const MEASUREMENTS = [
  pass('fleet', FLEET, { runs: 3 }),
  pass('fleet-baseline', FLEET, { program: 'baseline' }),
  pass('small', FLEET, { nodes: { ...NODES, live: 10 } }),
  pass('small-baseline', FLEET, { nodes: { ...NODES, live: 10 }, program: 'baseline' }),
  pass('cloudtrail', FLEET, { flags: NO_BOUNDS }),
  pass('archive', FLEET, { runs: 3, hasArchive: true, isLast: true }),
  { name: 'history', fleet: FLEET, nodes: NODES, measure: measureHistory, isLast: true },
  pass('four', FOUR, { runs: 3 }),
  pass('forty', FORTY, { runs: 3 }),
  { name: 'forty-react', fleet: FORTY, nodes: DYING, measure: measureReact, isLast: true },
  { name: 'commands-100', fleet: HUNDRED, nodes: FEW, measure: measureCommands, isLast: true },
  { name: 'commands-1000', fleet: THOUSAND, nodes: FEW, measure: measureCommands, isLast: true },
  pass('quiet', QUIET, { flags: [] }),
  pass('accounts', ACCOUNTS, { nodes: { ...NODES, dead: 25 } }),
  pass('huge', HUGE),
  { name: 'watcher', fleet: HUGE, nodes: NODES, measure: measureWatcher },
  { name: 'react', fleet: HUGE, nodes: DYING, measure: measureReact, isLast: true },
  {
    name: 'react-ledger',
    fleet: MONTH_OF_CI,
    nodes: { ...DYING, live: 10, dying: 10 },
    measure: measureReact,
    isLast: true,
  },
  { name: 'churn', measure: measureChurn },
  { name: 'pipelines', fleet: BUILD_FARM, nodes: { live: 10, dead: 10 }, measure: measurePipelines },
];

/** `figures` gets the medians of `needs`, in order. A figure outside its `least` or `most` fails the benchmark. */
export const CASES = {
  fleet: {
    about: '500 live clusters with 50,000 instances; 500 leaked by 10 more',
    needs: ['fleet', 'fleet-baseline'],
    figures: (fleet, baseline) => [
      { what: 'seconds to the last termination', value: fleet.lastTermination },
      { what: "times the baseline's speed", value: baseline.lastTermination / fleet.lastTermination, least: 2.5 },
      { what: 'peak MiB', value: fleet.mib, most: 280 },
      { what: 'KB to read the owners again', value: fleet.rereadKB },
      { what: 'AWS calls', value: fleet.calls },
    ],
  },
  small: {
    about: 'the same with 5,000 live instances',
    needs: ['small', 'small-baseline'],
    figures: (small, baseline) => [
      { what: "times the baseline's speed", value: baseline.lastTermination / small.lastTermination },
    ],
  },
  forty: {
    about: "40 clusters, with etcd's notifications 5 seconds apart",
    needs: ['forty', 'four', 'forty-react'],
    figures: (forty, four, { gate, release }) => [
      { what: 'seconds for a pass', value: forty.wall },
      { what: 'times as long as among 4', value: forty.wall / four.wall, most: 2 },
      { what: 'seconds until a new cluster has the gate', value: gate, most: 5 },
      { what: 'seconds from the end of teardown until it is gone', value: release, most: 5 },
    ],
  },
  commands: {
    about: 'each command, among 100 and 1,000 clusters',
    needs: ['commands-100', 'commands-1000'],
    figures: (small, large) => {
      const growths = Object.keys(COMMANDS).map((command) => large[`${command} CPU`] / small[`${command} CPU`]);
      return [{ what: 'times the CPU for 10 times the clusters, at worst', value: Math.max(...growths), most: 10 }];
    },
  },
  cloudtrail: {
    about: '`fleet` with CloudTrail, beside 500 Karpenters',
    needs: ['cloudtrail'],
    figures: ({ lastTermination, lookUps, throttled }) => [
      { what: 'seconds to the last termination', value: lastTermination, most: 60 },
      { what: 'pages of events', value: lookUps, least: 1 },
      { what: 'throttled calls', value: throttled, most: 0 },
    ],
  },
  quiet: {
    about: '500 live clusters, nothing leaked',
    needs: ['quiet'],
    figures: ({ described, written }) => [
      { what: 'instances described', value: described, most: 0 },
      { what: 'records written', value: written, most: 0 },
    ],
  },
  accounts: {
    about: '200 accounts with a cluster each; 500 leaked by 20',
    needs: ['accounts'],
    figures: ({ lastTermination, throttled }) => [
      { what: 'seconds to the last termination', value: lastTermination },
      { what: 'throttled calls', value: throttled, most: 0 },
    ],
  },
  huge: {
    about: '5,000 live clusters, 6,000 `clean` records; 5,000 leaked by 100',
    needs: ['huge', 'fleet'],
    figures: (huge, fleet) => [
      { what: 'seconds to the last termination', value: huge.lastTermination },
      { what: 'times as long as `fleet`', value: huge.lastTermination / fleet.lastTermination, most: 10 },
      { what: 'peak MiB', value: huge.mib, most: 700 },
    ],
  },
  watcher: {
    about: '`serve --watch` among 5,000 clusters',
    needs: ['watcher'],
    figures: ({ seconds, mib }) => [
      { what: 'seconds until passes may delete', value: seconds, most: 30 },
      { what: 'peak MiB', value: mib, most: 400 },
    ],
  },
  react: {
    about: '`serve --react` among 5,000 clusters, slowest of 3',
    needs: ['react'],
    figures: ({ gate, release, fullLists, mib }) => [
      { what: 'seconds until a new cluster has the gate', value: gate, most: 8 },
      { what: 'seconds from the end of teardown until it is gone', value: release, most: 20 },
      { what: 'full lists between scheduled passes', value: fullLists },
      { what: 'peak MiB', value: mib, most: 850 },
    ],
  },
  pipelines: {
    about: '50 of `scan --only --wait` in one account and region',
    needs: ['pipelines'],
    figures: ({ skipped, throttled, lastExit }) => [
      { what: 'scheduled passes skipped', value: skipped, most: 0 },
      { what: 'throttled calls', value: throttled, most: 0 },
      { what: 'seconds from the termination until the last exits', value: lastExit },
    ],
  },
  archive: {
    about: '`fleet` beside 50,000 archived records',
    needs: ['archive', 'fleet'],
    figures: (archive, fleet) => [
      { what: 'times the peak memory of `fleet`', value: archive.mib / fleet.mib, most: 1.2 },
      { what: 'times its CPU', value: archive.cpu / fleet.cpu, most: 1.7 },
      { what: 'seconds to the last termination', value: archive.lastTermination },
    ],
  },
  history: {
    about: '`history --since 400d --by account` over them',
    needs: ['history'],
    figures: ({ mib, seconds }) => [
      { what: 'peak MiB', value: mib, most: 250 },
      { what: 'seconds', value: seconds },
    ],
  },
  'react-ledger': {
    about: '`serve --react` beside 15,000 `clean` records',
    needs: ['react-ledger'],
    figures: ({ cpuEach, mib }) => [
      { what: 'seconds of CPU for a cluster', value: cpuEach, most: 2 },
      { what: 'peak MiB', value: mib },
    ],
  },
  churn: {
    about: '500 short-lived clusters a day, a quarter of them leaking',
    needs: ['churn'],
    figures: ({ most, mean }) => [
      { what: "mean writes in a record's life", value: mean, most: 12 },
      { what: 'most', value: most },
    ],
  },
};
