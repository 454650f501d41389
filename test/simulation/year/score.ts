/** The table that a run must meet, and its other figures. */

const LONGEST_LEAK_MINUTES = 75;

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const lossesOf = ({ oracle }) => oracle.removals.flatMap(({ lostRunning }) => lostRunning ?? []);
const timeOf = (at: number) => new Date(at).toISOString();

/** `misses` has a sentence for each case that breaks the row. */
const row = (what: string, mustBe: string, was: string | number, misses: string[]) => ({ what, mustBe, was, misses });

function leakRow({ oracle }, sort: string, what: string) {
  const leaks = oracle.timedLeaks.filter((leak) => leak.sort === sort && !leak.untimed);
  const minutes = leaks.map((leak) => Math.ceil(leak.minutes)).sort((a, b) => a - b);
  const misses = leaks
    .filter((leak) => leak.minutes > LONGEST_LEAK_MINUTES)
    .map(({ at, guest, minutes }) => {
      const end = minutes === Infinity ? 'did not go unaided' : `took ${minutes.toFixed(1)} minutes`;
      return `${timeOf(at)} ${guest.infraID} (${guest.story}) ${end}`;
    });
  const was = `at most ${minutes.at(-1)}, median ${minutes[minutes.length >> 1]}, of ${leaks.length}`;
  return row(what, `at most ${LONGEST_LEAK_MINUTES}`, was, leaks.length > 0 ? misses : ['none was timed']);
}

function boundRows({ oracle: { objections }, passes: { suspended } }) {
  return [
    row('Losses within a grace period', '0', objections.grace.length, objections.grace),
    row('Losses beyond a wave', '0', objections.waves.length, objections.waves),
    row('Losses past the leak limit', '0', objections.limit.length, objections.limit),
    row('Passes that the reaper suspended', '0', suspended, suspended ? ['it saw a gap or a restore'] : []),
  ];
}

function defaultRows(result) {
  const { oracle, pages, leftOver } = result;
  const losses = lossesOf(result);
  return [
    row(
      'Instances lost by running clusters',
      '0',
      sum(losses.map(({ instances }) => instances)),
      losses.map(({ at, guest, story, instances }) => `${timeOf(at)} ${guest.infraID} (${story}) lost ${instances}`),
    ),
    leakRow(result, 'plain', 'Minutes until a plain leak is gone, unaided'),
    leakRow(result, 'stuck', "The same for a stuck teardown's instances"),
    row('Pages', `those of the ${oracle.badSyncs.length} bad syncs`, pages.length, [
      ...pages.filter((page) => !page.isOfBadSync).map(({ at, infraIDs }) => `${timeOf(at)} for ${infraIDs.join(' ')}`),
      ...oracle.badSyncs.filter((sync) => !sync.wasPaged).map(() => 'a bad sync paged nobody'),
    ]),
    row(
      'Dead clusters not cleaned up at the end',
      '0',
      leftOver.length,
      leftOver.map(({ infraID, story }) => `${infraID} (${story})`),
    ),
    ...boundRows(result),
  ];
}

export const TABLES = { defaults: defaultRows, bounds: boundRows };

export const missesIn = (rows) => rows.flatMap(({ what, misses }) => misses.map((miss) => `${what}: ${miss}`));

/** What running clusters lost, by what had happened to them and by how much room they had. */
export function lossTable(result) {
  const table = {};
  for (const { story, spare, instances, balancers } of lossesOf(result)) {
    const key = `${story}; ${spare === 1 ? 'bare pods' : `${spare * 100}% to spare`}`;
    const line = (table[key] ??= { clusters: 0, instances: 0, 'at most': 0, balancers: 0 });
    line.clusters++;
    line.instances += instances;
    line['at most'] = Math.max(line['at most'], instances);
    line.balancers += balancers;
  }
  return table;
}

/** How many leaks were not timed, by the reason. */
export function untimedLeaks({ oracle }) {
  const counts = {};
  for (const { untimed } of oracle.timedLeaks) if (untimed) counts[untimed] = (counts[untimed] ?? 0) + 1;
  return counts;
}
