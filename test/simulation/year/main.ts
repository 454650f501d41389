/** `npm run simulate:year [-- --seed=N --days=N --run=defaults|bounds --every-pass]`. Exits 1 if a row is missed. */
import { parseArgs } from 'node:util';
import { RUNS, play } from './play.ts';
import { TABLES, lossTable, missesIn, untimedLeaks } from './score.ts';

const TITLES = {
  defaults: 'On the default settings',
  bounds: 'With CloudTrail off, and with balancers, machines and automatic adoption',
};

function refuse(why: string): never {
  console.error(`${why}\nUsage: npm run simulate:year -- [--seed=N] [--days=N] [--run=defaults|bounds] [--every-pass]`);
  process.exit(2);
}

function readFlags() {
  try {
    return parseArgs({
      options: {
        seed: { type: 'string', default: '1' },
        days: { type: 'string', default: '365' },
        run: { type: 'string', multiple: true, default: Object.keys(RUNS) },
        'every-pass': { type: 'boolean', default: false },
      },
    }).values;
  } catch (error) {
    refuse(error.message);
  }
}

function show(title: string, table: object) {
  if (Object.keys(table).length === 0) return;
  console.log(title);
  console.table(Object.fromEntries(Object.entries(table).sort(([a], [b]) => a.localeCompare(b))));
}

const flags = readFlags();
const [seed, days] = [flags.seed, flags.days].map(Number);
if (!Number.isInteger(seed)) refuse('--seed takes a whole number.');
if (!Number.isInteger(days) || days < 10) refuse('--days takes a whole number of at least 10, for every event to fit.');
if (!flags.run.every((name) => Object.hasOwn(RUNS, name))) refuse('--run takes defaults or bounds.');

for (const name of flags.run) {
  const onMonth = (month: number) => console.error(`${name}: month ${month} is over`);
  const result = await play({ ...RUNS[name], days, seed, everyPass: flags['every-pass'], onMonth });
  const { played, skipped, errors } = result.passes;
  console.log(`\n${TITLES[name]}: ${days} days with --seed=${seed}, ${played} passes played and ${skipped} skipped.`);
  show('What happened', result.happened);
  show('Errors of passes', errors);
  show('Leaks that were not timed', untimedLeaks(result));
  show('Each time that a person was needed', result.needed);
  show('What running clusters lost', lossTable(result));
  const rows = TABLES[name](result);
  console.table(Object.fromEntries(rows.map(({ what, mustBe, was }) => [what, { 'must be': mustBe, was }])));
  for (const miss of missesIn(rows)) {
    console.error(`MISSED ${miss}`);
    process.exitCode = 1;
  }
}
