/** `npm run bench`. Markdown goes to stdout and progress to stderr. README.md describes the method. */
import { loadavg } from 'node:os';
import { resolve } from 'node:path';
import { Argument, InvalidArgumentError, program } from 'commander';
import { groupBy } from '../src/model/collections.ts';
import { CASES, MEASUREMENTS } from './cases.ts';
import { buildPrograms } from './programs.ts';
import {
  casesTable,
  commandsTable,
  describeRun,
  describeSetting,
  medians,
  passesTable,
  shortfalls,
} from './results.ts';
import { Stage } from './stage.ts';

function count(text) {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Write a whole number, 1 or more.');
  return Number(text);
}

function fraction(text) {
  if (!(Number(text) > 0 && Number(text) <= 1)) throw new InvalidArgumentError('Write a number above 0, up to 1.');
  return Number(text);
}

program
  .name('npm run bench --')
  .addArgument(new Argument('[cases...]', 'all of them if none is given').choices(Object.keys(CASES)))
  .option('--runs <n>', 'runs of each measurement (default: 3 of fleet, forty and archive, 1 of the others)', count)
  .option('--scale <fraction>', 'try it with this part of the clusters and records, and check no bound', fraction, 1)
  // AWS documents no size. 48 is what a user saw: https://github.com/aws/aws-sdk-js-v3/issues/2496
  .option('--tag-keys-page <n>', 'keys in a page of GetTagKeys', count, 48)
  .option('--no-baseline', 'leave out the baseline, and the figures that compare with it')
  .option('--profile <folder>', "write each run's CPU profile and requests there, which slows it", (path) =>
    resolve(path),
  )
  .parse();

const options = { ...program.opts(), load: loadavg()[0] };
const chosen = Object.entries(CASES).filter(([name]) => program.args.length === 0 || program.args.includes(name));
const needed = MEASUREMENTS.filter(({ name }) => chosen.some(([, { needs }]) => needs.includes(name))).filter(
  (measurement) => options.baseline || measurement.program !== 'baseline',
);
const programs = buildPrograms();
const runs = new Map();
const failed = new Set();

/** Round by round, and then those that use up the stage. */
function inTurns(measurements) {
  const turns = measurements.flatMap((measurement) => {
    const { runs = 1, isLast } = measurement;
    const length = isLast && runs === 1 ? 1 : (options.runs ?? runs);
    return Array.from({ length }, (_, round) => ({ measurement, round: isLast ? Number.MAX_SAFE_INTEGER : round }));
  });
  return turns.sort((a, b) => a.round - b.round).map(({ measurement }) => measurement);
}

function stageFor(whole) {
  const sizes = ['live', 'dead', 'clean', 'strangers', 'archived'].map((key) => [
    key,
    Math.ceil((whole[key] ?? 0) * options.scale),
  ]);
  const fleet = { ...whole, ...Object.fromEntries(sizes) };
  // Each account and region needs a live Karpenter, or its CloudTrail would seem to be late.
  fleet.live = Math.max(fleet.live, Math.min(whole.live, 20));
  console.error(`Setting up ${fleet.live} live, ${fleet.dead} dead and ${fleet.clean} clean clusters`);
  return new Stage(fleet, programs, options);
}

for (const [fleet, measurements] of groupBy(needed, ({ fleet }) => fleet)) {
  const stage = fleet && stageFor(fleet);
  try {
    await stage?.start(measurements[0].nodes);
    for (const measurement of inTurns(measurements)) {
      const { name } = measurement;
      const run = await measurement.measure(stage, measurement);
      runs.set(name, [...(runs.get(name) ?? []), run]);
      console.error(`${name}, ${Math.round(process.uptime())} s from the start: ${describeRun(run)}`);
    }
  } catch (error) {
    // The other fleets' figures took minutes to get, and are still good.
    console.error(error);
    for (const { name } of measurements) failed.add(name);
  } finally {
    await stage?.stop();
  }
}

const results = new Map([...runs].map(([name, all]) => [name, medians(all)]));
const cases = chosen.map(([name, { about, needs, figures }]) => ({
  name,
  about,
  figures: figures(...needs.map((need) => results.get(need) ?? {})).filter(({ value }) => Number.isFinite(value)),
}));
console.log(
  [describeSetting(options), casesTable(cases), commandsTable(results), passesTable(results)]
    .filter(Boolean)
    .join('\n\n'),
);

const problems = [
  ...[...failed].map((name) => `${name}: did not finish; see above`),
  ...(options.scale === 1 ? shortfalls(cases) : []),
];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length === 0 ? 0 : 1;
