import type { Mutant } from './list.ts';

/** A pipeline goes on to delete a VPC on the word of the Clean condition. */
export const CONDITIONS: Mutant[] = [
  ['Clean waits for a look after the control plane', 'ledger/conditions', 'return status.finished', 'return true'],
  ['Clean ends when a control plane is back', 'ledger/conditions', 'record.status.finished && why', 'false && why'],
  ['Clean ends when a leak is seen without a verdict', 'outcome/status', 'plan.actions.some(isLeak)', 'false'],
].map(([name, file, find, put]) => ({
  name: `conditions: ${name}`,
  file: `src/${file}.ts`,
  find,
  put,
  test: 'unit/conditions',
}));
