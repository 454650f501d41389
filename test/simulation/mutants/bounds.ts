import type { Mutant } from './list.ts';

const [CANARY, LIMIT] = ['unit/canary', 'unit/leak-limit'];

/** --canary and --leak-limit. */
export const BOUNDS: Mutant[] = [
  ['no waves', 'plan/canary', 'if (!apart) return', 'if (true) return', CANARY],
  ['no wait between waves', 'plan/canary', '- at >= apart', '- at >= 0', CANARY],
  ['the second wave is a quarter', 'plan/canary', '(total - 1) / 4', '(total - 1) / 2', CANARY],
  ['a wave that was never sent', 'plan/canary', 'isInFlight && stillThere.has(id)', 'false', CANARY],
  ['the waves start again', 'plan/canary', 'at >= since && ', '', CANARY],
  ['a running instance first', 'plan/bounds', 'isOneToReplace ? wouldBeReplaced : ', '', CANARY],
  ['the recheck knows the wave', 'plan/still-wanted', 'admitted.has(task)', 'true', CANARY],
  ['a call in flight counts', 'ledger/deletions', '...inFlightIn(status).map(', '...[].map(', CANARY],
  ['no limit', 'plan/holds/index', '  tooManyLeaks,\n', '', LIMIT],
  ['the reaped count', 'plan/leak-count', 'losses.length > 0 &&', 'false &&', LIMIT],
  ["other records' leaks count", 'plan/leak-count', 'if (leaking) return', 'if (false) return', LIMIT],
  ['a mark makes a leak', 'plan/leak-count', 'isTagged(resource, TAG.reapNow)', 'false', LIMIT],
  ['balancers count', 'plan/leak-count', "resource.kind === 'load-balancers' &&", 'false &&', LIMIT],
  ['an automatic adoption counts', 'plan/leak-count', ' && adoption.rule === undefined', '', LIMIT],
  [
    'a leak waits for the teardowns beside it',
    'plan/bounds',
    'day.leaked.length + day.mayLeak',
    'day.leaked.length',
    LIMIT,
  ],
  ['auto is the square root', 'plan/bounds', 'Math.sqrt(live)', 'live / 2', LIMIT],
  ['an earlier hold stays', 'ledger/advance', 'known && migrated(known)', 'known', LIMIT],
  ['the largest goes first', 'plan/canary', 'resource.vcpus ?? 0', '0', CANARY],
  ['a tagged instance uses up no wave', 'plan/canary', "verdict !== 'due' ||", 'true ||', CANARY],
  [
    'a glob lifts no other hold',
    'plan/ownership/adoptable',
    'holds.every(({ reason })',
    'holds.some(({ reason })',
    LIMIT,
  ],
].map(([name, file, find, put, test]) => ({ name: `bounds: ${name}`, file: `src/${file}.ts`, find, put, test }));
