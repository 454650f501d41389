/** Whether an operator may adopt a cluster, and what they must see first. */
import type { Preview, Refused, SignOfLife } from '../../model/adoption.ts';
import { fullName, isLive } from '../../model/cluster.ts';
import { groupBy, unique } from '../../model/collections.ts';
import { ANNOTATION, TAG, type Verdict } from '../../model/names.ts';
import type { Adoption, Statement } from '../../model/record.ts';
import { ALL_REGIONS, isNamed, sameScope, scopeKey } from '../../model/scope.ts';
import type { Settings } from '../../model/settings.ts';
import { reaperCommand } from '../../model/shell.ts';
import { restartedAt } from '../../ledger/phase.ts';
import { isLeak, isTagged } from '../actions.ts';
import { isOverridable } from '../../ledger/signs.ts';
import { restsOnAdoption } from './proof.ts';
import { cluesTo, leaksOf, samplesOf } from './clues.ts';
import type { ClusterPlan } from '../cluster-plan.ts';
import { intentOf } from '../../model/intent.ts';
import { leftAfter, noProgress } from '../progress.ts';
import { clustersOf, type Snapshot } from '../../model/snapshot.ts';

export interface Candidate {
  plan: ClusterPlan;
  preview: Preview;
}

/** These holds doubt what the reaper saw, and have found no sign that this cluster lives. */
const LIFTED_BY_GO_AHEAD: string[] = ['too-many-leaks', 'unseen'];

const needsOnlyGoAhead = ({ holds }: ClusterPlan): boolean =>
  holds.length > 0 && holds.every(({ reason }) => LIFTED_BY_GO_AHEAD.includes(reason));

const wasSeenHere = ({ proof, record }: ClusterPlan): boolean => proof !== undefined && !restsOnAdoption(record);

/** A cluster with any other hold may be running, so it is adopted only by name. */
export const isOpenToGlobs = (plan: ClusterPlan): boolean =>
  plan.verdict === 'unclaimed' || (plan.verdict === 'held' && needsOnlyGoAhead(plan));

/** Why `--match` passes over a cluster that it matches. */
export function whyNotByGlob({ infraID, verdict, reason, holds }: ClusterPlan): Refused {
  const hold = holds.find((one) => !LIFTED_BY_GO_AHEAD.includes(one.reason));
  const why = verdict === 'held' ? hold?.reason : reason;
  const explain = `\`${reaperCommand('explain', infraID)}\``;
  const cures: Partial<Record<Verdict, string>> = {
    live: 'A live cluster is never reaped.',
    clean: 'It has nothing left to reap.',
    waiting: 'It needs no adoption: real passes reap it once its wait is over.',
    due: 'It needs no adoption: the next real pass reaps it.',
    held: `A glob does not lift that hold. ${explain} says what does.`,
  };
  return {
    infraID,
    reason: `it is ${verdict}${why ? ` (${why})` : ''}`,
    cure: cures[verdict] ?? `${explain} says more.`,
  };
}

/** What is stored for a candidate that the operator has confirmed. */
export function adoptionOf({ plan, preview }: Candidate, statement: Statement): Adoption {
  const signs = preview.signsOfLife.map(({ sign }) => sign);
  const overrides = signs.filter(isOverridable);
  return {
    ...statement,
    overrides: overrides.length > 0 ? overrides : undefined,
    keepsProof: wasSeenHere(plan) || undefined,
    keepsClocks: preview.keepsClocks,
    peerUnread: signs.includes('peer-ledger-unreadable') || undefined,
  };
}

function previewOf(plan: ClusterPlan, settings: Settings, disowned: Statement | undefined): Preview {
  const instances = leaksOf(plan).filter(({ kind }) => kind === 'instances');
  const tags = groupBy(
    samplesOf(plan).flatMap((one) => Object.entries(one.tags)),
    ([key]) => key,
  );
  const { reapNow, gracePeriod = settings.gracePeriod } = intentOf(plan.record);
  const keepsClocks = wasSeenHere(plan) && needsOnlyGoAhead(plan) && !(plan.record && restartedAt(plan.record.spec));
  const clues = cluesTo(plan, disowned);
  const signs: SignOfLife[] = clues.signsOfLife;
  return {
    infraID: plan.infraID,
    ...plan.scope,
    ...leftAfter(noProgress(plan)),
    ...clues,
    // While its clocks run on, a launch after the stop holds it, and one before the stop was its own Karpenter's.
    signsOfLife: signs.filter(({ sign }) => !(keepsClocks && sign === 'recent-launch')),
    ...(keepsClocks && { keepsClocks }),
    instances: instances.map(({ id }) => id),
    tags: Object.fromEntries([...tags].map(([key, pairs]) => [key, unique(pairs.map(([, value]) => value))])),
    skipsGrace: [
      ...(reapNow ? [`it has the annotation ${ANNOTATION.reapNow}`] : []),
      ...(gracePeriod === 0 ? ['its grace period is 0'] : []),
      ...instances.filter((one) => isTagged(one, TAG.reapNow)).map(({ id }) => `${id} has the tag ${TAG.reapNow}`),
    ],
  };
}

/** Of several places that have the name, those that `--account` and `--region` point at. */
function narrowed(found: ClusterPlan[], { account, region }: Settings): ClusterPlan[] {
  const allows = (list: string[], value: string): boolean =>
    list.length === 0 || list.includes(value) || list.includes(ALL_REGIONS);
  const pointedAt = found.filter(({ scope }) => allows(account, scope.account) && allows(region, scope.region));
  return pointedAt.length > 0 ? pointedAt : found;
}

/** `plans` are all those about `infraID`, one for each place where it was found. `disowned` is from its record. */
export function judgeAdoption(
  infraID: string,
  plans: ClusterPlan[],
  { fleet, records, settings }: Snapshot,
  { override, disowned }: { override: boolean; disowned?: Statement },
): Candidate | Refused {
  const refuse = (reason: string, cure: string): Refused => ({ infraID, reason, cure });
  const live = clustersOf(fleet, infraID).find(isLive);
  if (live)
    return refuse(
      `it is live: HostedCluster ${fullName(live)} is not being deleted`,
      'A live cluster is never reaped.',
    );

  // A hold on a cluster with nothing left still keeps --unstick from it.
  const found = plans.filter(
    ({ verdict, actions, holds }) => verdict !== 'unknown' && (actions.some(isLeak) || holds.length > 0),
  );
  const [plan, ...others] = narrowed(found, settings);
  if (!plan) {
    const foreign = plans.find(({ verdict }) => verdict === 'foreign');
    const unknown = plans.find(({ verdict }) => verdict === 'unknown');
    if (foreign) {
      const cure =
        foreign.reason === 'disowned'
          ? 'If it is dead and yours after all, pass --override.'
          : "Someone else's cluster is never reaped.";
      return refuse(`it is foreign (${foreign.reason}): ${foreign.detail}`, cure);
    }
    if (unknown) return refuse(`it is unknown: ${unknown.reason}`, 'Mend the error below, and try again.');
    return refuse(
      'it has no Karpenter resources in any account or region that was searched',
      'Check the spelling with `scan`, or add --region or --account.',
    );
  }
  if (others.length > 0) {
    const places = [plan, ...others].map((one) => scopeKey(one.scope)).join(', ');
    return refuse(
      `it has resources in several accounts or regions: ${places}`,
      'An adoption covers one. Choose it with --region and --account.',
    );
  }

  const record = records.get(infraID);
  if (record && isNamed(record.spec) && !sameScope(record.spec, plan.scope) && plan.here.isNamesake) {
    return refuse(
      `its record is in use for ${scopeKey(record.spec)}`,
      'Adopt it here once that cluster is gone and clean.',
    );
  }

  const unread = plan.observation.trail?.failure;
  if (unread)
    return refuse(`CloudTrail could not be read (${unread.code})`, 'Mend the error below, or pass --no-cloudtrail.');
  const preview = previewOf(plan, settings, disowned);
  if (override || preview.signsOfLife.length === 0) return { plan, preview };
  const signs = preview.signsOfLife.map(({ sign, detail }) => `${detail} (${sign})`).join('; ');
  return refuse(`it shows signs of life: ${signs}`, 'If you are sure that it is dead, pass --override.');
}
