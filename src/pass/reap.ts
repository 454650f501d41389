/** One pass of `reap`, from top to bottom. */
import { highestSerial, terminatedSince, withoutSerial } from '../cost/counters.ts';
import { Failure, isFailure, usageError } from '../model/failure.ts';
import type { Ports } from '../model/ports.ts';
import type { Remains } from '../model/remains.ts';
import type { PrintedReport, Report, Results } from '../model/report.ts';
import type { Settings } from '../model/settings.ts';
import { DAY, SECOND } from '../model/values.ts';
import type { Coverage } from '../outcome/results.ts';
import { capOf } from '../plan/bounds.ts';
import type { Progress } from '../plan/progress.ts';
import { inPass, type Pass, type PassOptions } from './context.ts';
import { Executor, recordDryRun } from './delete/execute.ts';
import { resolveInFlight } from './delete/in-flight.ts';
import type { Journal } from './delete/journal.ts';
import { Permit } from './delete/permit.ts';
import { Recheck } from './delete/recheck.ts';
import { closeGates, openFinishedGates, openOverdueGates, openUnwantedGates } from './gate.ts';
import { PassLease } from './lease.ts';
import { mayBeFinished, remainsOfClean, remainsOfPlanned } from './read/remains.ts';
import { Survey, reportOf } from './read/survey.ts';
import { lookOnly } from './scan.ts';
import { isForAll, type Selection } from './selection.ts';
import type { Ledger } from './store/ledger.ts';
import { expireRecords, storeRecords } from './store/records.ts';
import { emitEvents, storeResults } from './store/results.ts';
import { updateLedger, type Updated } from './store/update.ts';

/** A pass for one cluster holds the Lease for a second or two, which is no reason to skip a scheduled one. */
const LEASE_PATIENCE = 10 * SECOND;

export interface ReapOptions extends PassOptions, Selection {
  /** A wait will run another pass unless this one finds the cluster clean. */
  willRepeat?: boolean;
}

export interface Reaped {
  report: PrintedReport;
  /** What was stored, if it could be. */
  results?: Results;
  /** The infraID that `only` stood for. */
  target?: string;
}

/** How far a pass came. A step that fails has been reported, and ends the pass. */
interface Reached extends Partial<Updated> {
  skippedFor?: string;
  failure?: Failure;
  survey?: Survey;
  permit?: Permit;
  remains?: Remains[];
}

export async function reap(ports: Ports, settings: Settings, options: ReapOptions): Promise<Reaped> {
  const { whatIf } = options;
  if (whatIf) {
    const { report, target } = await lookOnly(ports, settings, options);
    return { report: { ...report, command: 'reap', whatIf }, target };
  }
  return inPass(ports, settings, options, async (pass) => {
    const lease = new PassLease(pass);
    const reached = await runPass(pass, lease, options);
    // A mistyped target is no reason to tell the alerts that the reaper is failing.
    const hasResults = reached.skippedFor === undefined && !isFailure(reached.failure, 'usage');
    const results = hasResults ? await pass.step(() => saveResults(pass, reached, options)) : undefined;
    await pass.step(() => emitEvents(pass));
    await pass.step(() => lease.giveBack());
    const only = options.only === undefined ? undefined : reached.names?.[0];
    return {
      report: { ...reportOn(pass, reached), only, remains: reached.remains },
      results: results instanceof Failure ? undefined : results,
      target: reached.names?.[0],
    };
  });
}

async function runPass(pass: Pass, lease: PassLease, selection: ReapOptions): Promise<Reached> {
  const holder = await pass.step(() => lease.take(isForAll(selection) ? LEASE_PATIENCE : 0));
  const holdsLease = holder === undefined;

  // First, and with or without the Lease, so that nothing that goes wrong below can keep a deletion waiting.
  const gates = await pass.step(() => openOverdueGates(pass, { selection, holdsLease }));
  if (typeof holder === 'string') {
    pass.log.info({ passID: pass.id, holder }, 'another pass holds the Lease, so this one reaps nothing');
    return { skippedFor: holder };
  }
  if (holder instanceof Failure) return { failure: holder };
  if (gates instanceof Failure) return { failure: gates };

  const updated = await pass.step(() => updateLedger(pass, selection, gates.unrecorded));
  if (updated instanceof Failure) {
    if (updated.kind !== 'usage') await pass.step(() => openUnwantedGates(pass, gates.others));
    return { failure: updated };
  }

  const survey = new Survey(pass, updated.ledger);
  const permit = new Permit(pass);
  const failure = await pass.step(() => searchAndReap(pass, selection, updated, { lease, survey, permit }));
  if (failure) return { ...updated, survey, permit, failure };

  // After every deletion, so that none waits for it, and before expiry, which spares a cluster whose leftovers bill.
  const { ledger, names } = updated;
  const remains = await pass.step(() => listRemains(pass, ledger, survey, selection));
  if (remains instanceof Failure) return { ...updated, survey, permit, failure: remains };
  const last = await pass.step(async () => {
    const plans = survey.journal.clusters.map(({ plan }) => plan);
    if (!names) await expireRecords(pass, ledger, plans, survey.scopes ?? []);
    survey.journal.revise(await survey.returned());
  });
  return { ...updated, survey, permit, remains, failure: last instanceof Failure ? last : undefined };
}

async function searchAndReap(
  pass: Pass,
  { only, reactTo }: Selection,
  { ledger, names }: Updated,
  { lease, survey, permit }: { lease: PassLease; survey: Survey; permit: Permit },
): Promise<undefined> {
  const { journal } = survey;
  const selected = ledger.fleet.all.filter((cluster) => names?.includes(cluster.infraID ?? '') ?? true);
  await openUnwantedGates(pass, selected);

  const isCRDCurrent = await permit.checkAtStart();
  const serial = isCRDCurrent ? nextSerial(pass, ledger) : undefined;
  journal.serial = serial;
  if (only === undefined && !permit.mayBeSuspended) await closeGates(pass, selected);

  const cap = capOf(pass.settings, reactTo && terminatedSinceLastPass(pass, ledger));
  const executor = new Executor(pass, ledger, journal, new Recheck(pass, ledger, lease, permit), cap);
  for await (const batch of survey.batches({ names, whereKnown: names && true })) {
    await act(pass, ledger, journal, executor, batch);
  }
  const { clusters } = journal;

  // Their prices may have come only now.
  const reaped = clusters.filter(({ deletions }) => deletions.length > 0);
  journal.revise(await storeRecords(pass, ledger, reaped, pass.lastKube));
  if (serial !== undefined) await resolveInFlight(pass, ledger, serial, names);
  if (only !== undefined && clusters.length === 0 && pass.errors.length === 0) {
    throw usageError(
      `no cluster with the infraID ${names?.[0]} is known here`,
      'Give an infraID that `scan` lists, or namespace/name.',
    );
  }
}

/** Stores the verdicts, opens the gates that have nothing more to wait for, and deletes what is due. */
async function act(
  pass: Pass,
  ledger: Ledger,
  journal: Journal,
  executor: Executor,
  clusters: Progress[],
): Promise<void> {
  pass.stop.throwIfAborted();
  const isActedOn = ({ plan }: Progress): boolean =>
    !pass.settings.dryRun &&
    plan.isEnforced &&
    (plan.unstick !== undefined || plan.actions.some(({ type }) => type === 'delete'));
  const [acting, others] = [clusters.filter(isActedOn), clusters.filter((one) => !isActedOn(one))];
  await recordDryRun(pass, journal, false);
  if (pass.settings.dryRun) await recordDryRun(pass, journal, true);
  journal.revise(await storeRecords(pass, ledger, others, pass.kube));
  const plans = clusters.map(({ plan }) => plan);
  await openFinishedGates(pass, ledger, plans);
  if (acting.length === 0) return;

  try {
    await executor.run(acting);
  } finally {
    journal.revise(await storeRecords(pass, ledger, acting, pass.lastKube));
  }
}

/** Lists what clusters have left, and stores in the records of the clean ones what bills. */
async function listRemains(
  pass: Pass,
  ledger: Ledger,
  survey: Survey,
  options: ReapOptions,
): Promise<Remains[] | undefined> {
  const isWanted = isForAll(options) || (options.only !== undefined && (!options.willRepeat || mayBeFinished(survey)));
  if (!isWanted || pass.stop.aborted) return undefined;
  const remains = await (isForAll(options) ? remainsOfClean : remainsOfPlanned)(pass, ledger, survey);
  const { journal } = survey;
  const listed = journal.clusters.filter(({ plan, leftovers }) => leftovers && plan.verdict === 'clean');
  journal.revise(await storeRecords(pass, ledger, listed, pass.lastKube));
  return remains;
}

const nextSerial = ({ clock }: Pass, { stored, lastResults }: Ledger): number =>
  Math.max(Math.ceil(clock.now()), highestSerial([...stored.values()], lastResults?.counters.serial) + 1);

/** Counted from the ledger, so that it outlasts a restart. */
const terminatedSinceLastPass = (pass: Pass, { stored, lastPassAt = pass.startedAt - DAY }: Ledger): number =>
  terminatedSince([...stored.values()], lastPassAt);

const reportOn = (pass: Pass, { survey, permit, skippedFor }: Reached): Report => ({
  ...reportOf(pass, 'reap', survey),
  suspended: permit?.suspension,
  skippedFor,
});

function saveResults(pass: Pass, reached: Reached, selection: Selection): Promise<Results> {
  const { ledger, survey, recorded, verdictsBefore } = reached;
  if (pass.stop.aborted) pass.fail('pass', pass.stop.reason);
  const coverage: Coverage = {
    decided: survey?.scopes !== undefined,
    recorded,
    only: isForAll(selection) ? undefined : { verdictsBefore },
  };
  // The counters take all of a pass's deletions or none, so if some may be missing the next pass counts them.
  const unsure = ledger?.mayLackDeletions ? survey?.journal.serial : undefined;
  const records = [...(ledger?.stored.values() ?? [])].map((record) => withoutSerial(record, unsure));
  return storeResults(pass, reportOn(pass, reached), coverage, records, survey?.prices.toStore());
}
