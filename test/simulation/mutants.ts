/**
 * `npm run test:mutants [-- WORD... | --changed-since REF]`: takes out each safety rule in turn, and demands that a
 * test fails.
 */
import { execFileSync } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import pMap from 'p-map';
import { MUTANTS, type Mutant } from './mutants/list.ts';
import { mutate, trySimulation, tryTests, type Outcome } from './mutants/trial.ts';
import { HISTORIES } from './simulate.ts';

const { values, positionals: words } = parseArgs({
  options: { 'changed-since': { type: 'string' } },
  allowPositionals: true,
});

/** The files that differ from where this branch left `ref`, committed or not. */
function changedSince(ref: string): string[] {
  const git = (...args: string[]) => execFileSync('git', args, { encoding: 'utf8' }).split('\n');
  return [...git('diff', '--name-only', '--merge-base', ref, '--'), ...git('ls-files', '-o', '--exclude-standard')];
}

const named = MUTANTS.filter(({ name }) => words.length === 0 || words.some((word) => name.includes(word)));
if (named.length === 0) throw new Error(`no mutant has ${words.join(' or ')} in its name`);
named.forEach(mutate);

const changed = values['changed-since'] && changedSince(values['changed-since']);
const chosen = named.filter(
  ({ file, test }) => !changed || changed.includes(file) || changed.includes(`test/${test}.test.ts`),
);

/** One that breaks its trial does not count as killed, and does not stop the others. */
async function hunt(mutant: Mutant): Promise<Outcome> {
  const trial = mutant.test ? tryTests(mutant.test, mutant) : trySimulation(HISTORIES, mutant.theme, mutant);
  try {
    const outcome = await trial;
    console.log(`${outcome.failed ? 'killed  ' : 'SURVIVED'}  ${mutant.name.padEnd(56)}${outcome.failed ?? ''}`);
    return outcome;
  } catch (error) {
    console.log(`BROKE     ${mutant.name}\n${error.message}`);
    return {};
  }
}

const sideBySide = { concurrency: availableParallelism() };
const outcomes = await pMap(chosen, hunt, sideBySide);

// A failure says something about a mutant only if the same tests pass without it.
const needed = new Map<string | undefined, number>();
outcomes.forEach(({ failed, played }, index) => {
  const { theme } = chosen[index];
  if (failed && played) needed.set(theme, Math.max(played, needed.get(theme) ?? 0));
});
const trials = [
  ...[...needed].map(
    ([theme, played]) =>
      () =>
        trySimulation(played, theme),
  ),
  ...[...new Set(chosen.flatMap(({ test }) => test ?? []))].map((test) => () => tryTests(test)),
];
const controls = await pMap(trials, (trial) => trial(), sideBySide);
const broken = controls.flatMap(({ failed }) => failed ?? []);
for (const failed of broken) console.log(`Without any mutant, this fails: ${failed}`);

const killed = outcomes.filter(({ failed }) => failed);
const bySimulation = killed.filter(({ played }) => played).length;
console.log(`${killed.length} of ${chosen.length} mutants were killed, ${bySimulation} of them by the simulation.`);
process.exitCode = broken.length === 0 && killed.length === chosen.length ? 0 : 1;
