/** `adopt` and `disown`: an operator's word, written to the records that it is about. Neither deletes anything. */
import type { Preview, Refused, Vouching } from '../model/adoption.ts';
import { fullName, isLive } from '../model/cluster.ts';
import { unique } from '../model/collections.ts';
import { Failure, attempt } from '../model/failure.ts';
import type { Ports } from '../model/ports.ts';
import type { Statement } from '../model/record.ts';
import { UNNAMED, isNamed, sameScope } from '../model/scope.ts';
import type { Settings } from '../model/settings.ts';
import { toTime } from '../model/values.ts';
import { adoptionOf, isOpenToGlobs, judgeAdoption, whyNotByGlob, type Candidate } from '../plan/ownership/adoptable.ts';
import { leaksOf } from '../plan/ownership/clues.ts';
import type { ClusterPlan } from '../plan/cluster-plan.ts';
import { globMatching } from '../plan/ownership/globs.ts';
import { planClusters } from '../plan/plan.ts';
import { noProgress } from '../plan/progress.ts';
import { blankRecord, transition } from '../ledger/transition.ts';
import { clustersOf, type Records } from '../model/snapshot.ts';
import { concluded } from '../outcome/status.ts';
import { costOf } from '../outcome/summary.ts';
import { retryOnConflict } from './store/conflict.ts';
import { inPass, type Pass, type PassOptions } from './context.ts';
import { Ledger } from './store/ledger.ts';
import { emitEvents } from './store/results.ts';
import { Survey } from './read/survey.ts';

export interface VouchOptions extends PassOptions, Omit<Statement, 'at'> {}

export interface AdoptOptions extends VouchOptions {
  /** Undefined stands for every unclaimed cluster, or for those that `match` matches. */
  infraIDs?: string[];
  match?: string[];
  override: boolean;
  /** `review` has what was refused, and what could not be read. */
  confirm(previews: Preview[], review: Pick<Vouching, 'refused' | 'errors' | 'warnings'>): Promise<boolean>;
}

interface Review {
  ledger: Ledger;
  /** The records as they were before the survey. */
  records: Records;
  candidates: Candidate[];
  refused: Refused[];
}

/** For a `--match` that finds nothing to adopt: why not, for each cluster that it matches. */
function whyNoMatch(globs: string[], matched: ClusterPlan[]): Refused[] {
  if (matched.length > 0) return matched.filter((plan) => !isOpenToGlobs(plan)).map(whyNotByGlob);
  const cure = '`scan` lists the infraIDs. A glob must match the whole of one, as `ci-*` does.';
  return globs.map((glob) => ({ infraID: glob, reason: 'no infraID matches it', cure }));
}

async function review(pass: Pass, names: string[] | undefined, { override, match }: AdoptOptions): Promise<Review> {
  const ledger = await Ledger.read(pass, { writer: 'adoption', targets: names });
  const records = new Map(ledger.records);
  // Look at the named clusters as strangers, where their record would keep us from looking.
  for (const name of names ?? []) {
    const record = records.get(name);
    if (!record || (record.spec.disowned && !override)) continue;
    if (isNamed(record.spec)) ledger.records.set(name, transition(record, { type: 'reconsidered' }));
    else ledger.records.delete(name);
  }
  const isMatched = ({ infraID }: ClusterPlan): boolean =>
    match !== undefined && globMatching([infraID], match, { nocase: false }) !== undefined;
  const isChosen = (plan: ClusterPlan): boolean =>
    names !== undefined || (match ? isOpenToGlobs(plan) && isMatched(plan) : plan.verdict === 'unclaimed');
  const survey = new Survey(pass, ledger);
  const clusters = await survey.all({
    names,
    isAdopting: true,
    needsTrail: (plan) => isChosen(plan) && leaksOf(plan).length > 0,
  });
  // The survey has taken from the archive the records of strangers that it found.
  for (const [infraID, record] of ledger.stored) if (!records.has(infraID)) records.set(infraID, record);
  const plans = clusters.map(({ plan }) => plan);
  const judged = unique(names ?? plans.filter(isChosen).map(({ infraID }) => infraID)).map((infraID) => {
    const own = plans.filter((plan) => plan.infraID === infraID);
    return judgeAdoption(infraID, own, ledger.snapshot(records), {
      override,
      disowned: records.get(infraID)?.spec.disowned,
    });
  });
  const candidates = judged.filter((one) => 'preview' in one);
  for (const { plan, preview } of candidates)
    Object.assign(preview, costOf({ ...noProgress(plan), prices: survey.prices.byID }));
  const refused = judged.filter((one) => 'cure' in one);
  if (match && !names && candidates.length === 0) refused.push(...whyNoMatch(match, plans.filter(isMatched)));
  return { ledger, records, candidates, refused };
}

async function store(
  pass: Pass,
  { ledger, records }: Review,
  candidate: Candidate,
  statement: Statement,
): Promise<Vouching['done'][number]> {
  const { plan, preview } = candidate;
  const { infraID, scope } = plan;
  const { fleet } = ledger;
  const adoption = adoptionOf(candidate, statement);
  const { overrides = [] } = adoption;
  const record = transition(records.get(infraID) ?? blankRecord(plan, fleet.identity), {
    type: 'adopted',
    subject: plan,
    adoption,
    fleet,
  });
  ledger.records.set(infraID, record);
  const [after = plan] = planClusters([plan.observation], { ...ledger.snapshot(), now: Date.parse(statement.at) });
  await ledger.save(concluded(noProgress(after, pass.id)) ?? record);
  pass.log.audit({ infraID, ...scope, adopter: statement.by, reason: statement.reason, overrides }, 'adopted');
  const reapAfter = after.reapAfter === undefined ? null : toTime(after.reapAfter);
  return { infraID, verdict: after.verdict, reason: after.reason ?? null, reapAfter, preview };
}

/** Runs `work` again when it loses a race for a record, and turns any other failure into an error of the result. */
function vouch(
  ports: Ports,
  settings: Settings,
  options: PassOptions,
  result: Vouching,
  work: (pass: Pass) => Promise<void>,
): Promise<Vouching> {
  return inPass(ports, settings, options, async (pass) => {
    const failure = await attempt(retryOnConflict(() => work(pass)));
    if (failure) pass.fail(failure.kind === 'usage' ? 'settings' : 'kubernetes', failure);
    await emitEvents(pass);
    return { ...result, errors: pass.errors, warnings: pass.warnings };
  });
}

const isUnchanged = (shown: Preview, now: Preview): boolean =>
  sameScope(shown, now) &&
  (shown.keepsClocks ?? !now.keepsClocks) &&
  now.instances.every((id) => shown.instances.includes(id)) &&
  now.skipsGrace.every((mark) => shown.skipsGrace.includes(mark)) &&
  now.signsOfLife.every(({ sign, detail }) =>
    // A second `disown` is a new word against it. The other details move with the clock.
    shown.signsOfLife.some((old) => old.sign === sign && (sign !== 'disowned' || old.detail === detail)),
  );

export const NOT_CONFIRMED = 'it was not confirmed';

const NO_EKS_CHECK = new Failure(
  'refused',
  'EKS was not asked (--no-eks-check), so a running EKS cluster looks like a dead one',
  {
    code: 'no-eks-check',
    cure: 'Make sure that no EKS cluster has one of these names before you adopt it.',
  },
);

export async function adopt(ports: Ports, settings: Settings, options: AdoptOptions): Promise<Vouching> {
  const { by, reason } = options;
  const result: Vouching = { schemaVersion: 1, command: 'adopt', done: [], refused: [], errors: [], warnings: [] };
  const shown = new Map<string, Preview>();
  const first = await vouch(ports, settings, options, result, async (pass) => {
    const { candidates, refused } = await review(pass, options.infraIDs, options);
    result.refused.push(...refused);
    for (const { preview } of candidates) shown.set(preview.infraID, preview);
    if (!settings.eksCheck && shown.size > 0) pass.warn('pass', NO_EKS_CHECK);
  });
  if (shown.size === 0) return first;
  if (!(await options.confirm([...shown.values()], first))) {
    const cure = 'Answer yes, or pass --yes.';
    result.refused.push(...[...shown.keys()].map((infraID) => ({ infraID, reason: NOT_CONFIRMED, cure })));
    return { ...first, declined: true };
  }

  // The question may have stood for hours, so everything is read again.
  const second = await vouch(ports, settings, options, result, async (pass) => {
    const reviewed = await review(pass, [...shown.keys()], options);
    result.refused.push(...reviewed.refused);
    for (const { infraID } of reviewed.refused) shown.delete(infraID);
    for (const candidate of reviewed.candidates) {
      const { infraID } = candidate.preview;
      const before = shown.get(infraID);
      if (before && isUnchanged(before, candidate.preview)) {
        result.done.push(await store(pass, reviewed, candidate, { by, reason, at: toTime(pass.clock.now()) }));
      } else {
        result.refused.push({
          infraID,
          reason: 'it has changed since it was shown',
          cure: 'Something may still run it. Look again.',
        });
      }
      shown.delete(infraID);
    }
  });
  // A place that could not be searched may have had more to adopt.
  const missed = options.infraIDs
    ? []
    : first.errors.filter((one) => !second.errors.some(({ message }) => message === one.message));
  return { ...second, errors: [...missed, ...second.errors], warnings: first.warnings };
}

const NOT_IN_ONE_NAME = /[*?[\]{},\s]/;

export function disown(ports: Ports, settings: Settings, infraIDs: string[], options: VouchOptions): Promise<Vouching> {
  const result: Vouching = { schemaVersion: 1, command: 'disown', done: [], refused: [], errors: [], warnings: [] };
  const waiting = new Set(infraIDs);
  return vouch(ports, settings, options, result, async (pass) => {
    const ledger = await Ledger.read(pass, { targets: [...waiting] });
    for (const infraID of waiting) {
      const live = clustersOf(ledger.fleet, infraID).find(isLive);
      if (live) {
        const cure =
          'The next pass would take it back. Pause it or opt it out now, and disown it once it is deleted here.';
        result.refused.push({
          infraID,
          reason: `it is live: HostedCluster ${fullName(live)} is not being deleted`,
          cure,
        });
      } else if (NOT_IN_ONE_NAME.test(infraID) && !ledger.records.has(infraID)) {
        result.refused.push({
          infraID,
          reason: 'it is a glob or a list, and `disown` takes exact infraIDs',
          cure: 'Give each infraID as an argument of its own, or put the glob in the setting `ignore`.',
        });
      } else {
        const record = ledger.records.get(infraID);
        const statement = { by: options.by, reason: options.reason, at: toTime(pass.clock.now()) };
        const nowhere = { infraID, scope: { account: UNNAMED, region: UNNAMED } };
        await ledger.save(
          transition(record ?? blankRecord(nowhere, ledger.fleet.identity), { type: 'disowned', statement }),
        );
        pass.log.audit({ infraID, by: statement.by, reason: statement.reason }, 'disowned');
        result.done.push({
          infraID,
          verdict: 'foreign',
          reason: record ? 'disowned' : 'disowned; it had no record, so check the spelling',
          reapAfter: null,
        });
      }
      waiting.delete(infraID);
    }
  });
}
