import pMap from 'p-map';
import type { Blocker, ClusterExplanation, Explanation } from '../model/explanation.ts';
import { Failure, attempt, ifFound, isFailure, usageError } from '../model/failure.ts';
import { INSTANCE_KINDS } from '../model/names.ts';
import type { Ports } from '../model/ports.ts';
import { IN_USE, type ClusterRecord } from '../model/record.ts';
import { infraIDsInKeys, ownersOf, type Resource } from '../model/resource.ts';
import { sameScope } from '../model/scope.ts';
import type { Settings } from '../model/settings.ts';
import { toTheSecond, toTime } from '../model/values.ts';
import type { Details } from '../explain/explained.ts';
import { explainPlan } from '../explain/index.ts';
import { BRAKE_DAMAGED } from '../explain/passes.ts';
import { refusalsInForce } from '../explain/refusals.ts';
import { bystanderBlockers } from '../explain/teardown.ts';
import { horizonOf, notOurDeletion, ourDeletionOf, startOf } from '../explain/timeline.ts';
import type { ClusterPlan } from '../plan/cluster-plan.ts';
import type { Progress } from '../plan/progress.ts';
import { bystanderNamed, infraIDsNamed, infraIDsOf, isInstanceID } from '../plan/ownership/target.ts';
import { readBrake } from './read/brake.ts';
import { SIDE_BY_SIDE, inPass, type Pass, type PassOptions } from './context.ts';
import { recordDryRun } from './delete/execute.ts';
import { searchArchive } from './store/archive.ts';
import { Ledger } from './store/ledger.ts';
import { placesToSearch, type Destination } from './read/places.ts';
import { remainsOfPlanned, remainsOfTarget } from './read/remains.ts';
import { Survey, isDueOrUnclaimed } from './read/survey.ts';

interface Subject {
  names: string[];
  answer: string | null;
  blockers?: Blocker[];
}

function howFarBack(ledger: Ledger): string {
  const horizon = horizonOf(ledger.snapshot());
  return horizon ? `The recorded terminations go back to ${toTheSecond(horizon)}.` : 'No cluster has a record.';
}

function ourTermination(id: string, { records }: Ledger): Subject | undefined {
  for (const record of records.values()) {
    const answer = ourDeletionOf(id, record);
    if (answer) return { names: [record.spec.infraID], answer };
  }
  return undefined;
}

/** Reads the whole archive for one instance, and for the oldest record, which says how far back the search went. */
async function searchArchiveFor(pass: Pass, ledger: Ledger, id: string): Promise<Subject | undefined> {
  let oldest = Infinity;
  const isWanted = (record: ClusterRecord): boolean => {
    const isOldest = startOf(record) < oldest;
    if (isOldest) oldest = startOf(record);
    return isOldest || ourDeletionOf(id, record) !== undefined;
  };
  ledger.include((await ifFound(searchArchive(pass, isWanted))) ?? []);
  return ourTermination(id, ledger);
}

async function traceInstance(pass: Pass, ledger: Ledger, id: string): Promise<Subject> {
  const recent = ourTermination(id, ledger);
  if (recent) return recent;
  const lookIn = async ({ scope, blocked }: Destination): Promise<Resource[]> => {
    const found = blocked ?? (await attempt(pass.cloud.in(scope, pass.stop).instances([id])));
    if (!(found instanceof Failure)) return found;
    if (!blocked) pass.fail('aws', found, scope);
    return [];
  };
  const [instance] = (await pMap(await placesToSearch(pass, ledger, pass.stop), lookIn, SIDE_BY_SIDE)).flat();
  const isOver = !instance || instance.state === 'terminated';
  const archived = isOver && (await searchArchiveFor(pass, ledger, id));
  if (archived) return archived;
  if (!instance) {
    throw usageError(
      `no ClusterRecord lists ${id} as terminated by karpenter-reaper, and EC2 does not have it in any account or region that was searched`,
      `${howFarBack(ledger)} For an older one, search the audit lines or CloudTrail. For one that still runs, add --region or --account.`,
    );
  }
  const isNode = INSTANCE_KINDS.some((kind) => ownersOf({ ...instance, kind, state: undefined }).length > 0);
  const note = isNode ? '' : " It is not one of Karpenter's instances or a NodePool's machines, so it is never reaped.";
  return { names: infraIDsInKeys(Object.keys(instance.tags)), answer: notOurDeletion(instance) + note };
}

function traceName({ fleet, records }: Ledger, target: string): Subject {
  const bystander = bystanderNamed(target, fleet);
  if (!bystander) return { names: infraIDsOf(target, fleet, records), answer: null };
  const names = infraIDsNamed(target, fleet, records);
  const earlier = names.some((name) => name !== target) ? ` Earlier, the name was that of ${names.join(', ')}.` : '';
  return { names, answer: `${bystander.why}.${earlier}`, blockers: bystanderBlockers(bystander.cluster, fleet) };
}

async function readHolders(pass: Pass, plan: ClusterPlan): Promise<Details['holders']> {
  const cloud = pass.cloud.in(plan.scope, pass.stop);
  const inUse = refusalsInForce(plan).filter(({ code }) => code === IN_USE);
  return new Map(
    await pMap(
      inUse,
      async ({ id, resource }) => [id, await attempt(cloud.holdersOf(resource))] as const,
      SIDE_BY_SIDE,
    ),
  );
}

type Findings = Pick<Explanation, 'answer' | 'blockers' | 'clusters' | 'remains'>;

/** A cluster that was gone before the first pass, and left nothing of Karpenter's, has no verdict. It may have machines. */
async function explainStranger(pass: Pass, ledger: Ledger, survey: Survey, infraID: string): Promise<Findings> {
  const remains = await remainsOfTarget(pass, ledger, survey, infraID);
  if (remains.some(({ items }) => items.length > 0)) {
    const answer = `No HostedCluster or ClusterRecord has the infraID ${infraID}, and nothing of Karpenter's does, so no pass reports or deletes what has its tags. That may be a running cluster's.`;
    return { answer, blockers: [], clusters: [], remains };
  }
  for (const error of remains.flatMap(({ inconclusive, errors }) => (inconclusive ? errors : [])))
    pass.note('error', error);
  throw usageError(
    `nothing is known of ${infraID}: no HostedCluster, ClusterRecord or AWS resource has that infraID`,
    `Give an infraID that \`scan\` lists, a HostedCluster as namespace/name, or an instance ID. ${howFarBack(ledger)}`,
  );
}

async function investigate(pass: Pass, ledger: Ledger, target: string, isWhatIf: boolean): Promise<Findings> {
  // A sample of the archive, or all of a small one, shows how far back the ledger goes.
  ledger.include((await ifFound(pass.kube.recordPage()))?.records.filter(({ spec }) => spec.archivedAt) ?? []);
  const subject = isInstanceID(target) ? await traceInstance(pass, ledger, target) : traceName(ledger, target);
  const { names, answer, blockers = [] } = subject;
  if (names.length === 0) return { answer, blockers, clusters: [] };
  const survey = new Survey(pass, ledger);
  const clusters = await survey.all({ names, needsTrail: isDueOrUnclaimed });
  for (const isEnforced of [true, false]) await recordDryRun(pass, survey.journal, isEnforced);
  if (clusters.length === 0 && answer === null) return explainStranger(pass, ledger, survey, target);
  const lastPass = ledger.lastResults?.isPartial ? undefined : ledger.lastResults?.report;
  // Explaining deletes nothing, so it needs no right to read the brake.
  const brake = await readBrake(pass);
  const brakeDamage = brake instanceof Failure && brake.code === BRAKE_DAMAGED ? brake.message : undefined;
  const suspension = brake instanceof Failure ? lastPass?.suspended : brake;
  const passes = { lastPass, suspension, brakeDamage, isWhatIf };
  const rank = (infraID: string): number => names.indexOf(infraID);
  const remains = await remainsOfPlanned(pass, ledger, survey);
  const explainOne = async (progress: Progress): Promise<ClusterExplanation> => {
    const { plan } = progress;
    const own = remains.find((one) => one.infraID === plan.infraID && sameScope(one, plan.scope));
    const details = { remains: own, holders: await readHolders(pass, plan) };
    return explainPlan(progress, { ...ledger.snapshot(), ...plan, ...passes, ...details });
  };
  const explained = await pMap(clusters, explainOne, SIDE_BY_SIDE);
  return { answer, blockers, clusters: explained.sort((a, b) => rank(a.infraID) - rank(b.infraID)) };
}

/** Writes nothing anywhere. */
export const explain = (ports: Ports, settings: Settings, target: string, options: PassOptions): Promise<Explanation> =>
  inPass(ports, settings, options, async (pass) => {
    const ledger = await attempt(Ledger.read(pass, { optional: true, targets: [target] }));
    const found =
      ledger instanceof Failure
        ? ledger
        : await attempt(investigate(pass, ledger, target, options.whatIf !== undefined));
    // "Not known" is only the user's mistake if everything could be read.
    if (isFailure(found, 'usage')) pass.fail(pass.errors.length === 0 ? 'settings' : 'pass', found);
    else if (found instanceof Failure) pass.fail('kubernetes', found);
    return {
      schemaVersion: 1,
      target,
      at: toTime(pass.clock.now()),
      complete: pass.errors.length === 0,
      seesBackTo: ledger instanceof Failure ? undefined : horizonOf(ledger.snapshot()),
      ...(found instanceof Failure ? { answer: null, blockers: [], clusters: [] } : found),
      errors: pass.errors,
    };
  });
