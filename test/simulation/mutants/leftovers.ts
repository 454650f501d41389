import type { Mutant } from './list.ts';

const [NEEDED, BILLING] = ['unit/still-needed', 'unit/billing'];

/** The rules for what a deleted cluster leaves beside its instances. */
export const LEFTOVERS: Mutant[] = [
  ['a target that is kept', 'plan/keep', 'isShuttingDown(one) || !isKept(one)', 'true', NEEDED],
  ['a target that serves', 'plan/keep', ' || serving.has(id)', '', NEEDED],
  ["HyperShift's groups need a sighting", 'plan/actions', "return 'not-seen-here';", 'return undefined;', NEEDED],
  ["HyperShift's groups wait for the control plane", 'plan/actions', "? 'control-plane-here'", '? undefined', NEEDED],
  [
    "HyperShift's groups are owned",
    'model/resource',
    "tags[clusterTag(infraID)] === 'owned' && isHyper",
    'isHyper',
    NEEDED,
  ],
  ['advice obeys tags', 'explain/advice', 'whyKept(remnant, this.snapshot.settings) ?? ', '', NEEDED],
  ["advice obeys the reaper's reasons", 'explain/advice', ' ?? this.reasonOfReaper(remnant)', '', NEEDED],
  [
    'advice spares the network of an instance that stays',
    'explain/advice',
    'return staying &&',
    'return undefined &&',
    NEEDED,
  ],
  ['a record outlasts what bills', 'ledger/expiry', 'mayStillBill(plan, snapshot)', 'false', BILLING],
].map(([name, file, find, put, test]) => ({ name: `leftovers: ${name}`, file: `src/${file}.ts`, find, put, test }));
