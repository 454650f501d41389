/** Asks CloudTrail whether a Karpenter elsewhere still polls for some clusters. */
import pMap from 'p-map';
import { groupBy } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import type { Observation } from '../../model/observation.ts';
import { scopeKey, type Scope } from '../../model/scope.ts';
import { listeningFor, pollFromElsewhere, trailWindow, whyTrailIsLate, type Listening } from '../../plan/cloudtrail.ts';
import type { ClusterPlan } from '../../plan/cluster-plan.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';
import { searchDeadline } from './search.ts';

type Asked = Listening & { plan: ClusterPlan };

/** One look-up serves all the clusters of an account and region. */
async function readIn(
  pass: Pass,
  scope: Scope,
  asked: Asked[],
  isAdopting: boolean,
): Promise<[Observation, Observation][]> {
  pass.progress(`reading CloudTrail in ${scopeKey(scope)}`);
  const at = pass.clock.now();
  const trail = await attempt(pass.cloud.in(scope, searchDeadline(pass)).karpenterPolls(trailWindow(asked, at)));
  const polls = groupBy(trail instanceof Failure ? [] : trail.polls, ({ infraID }) => infraID);
  return asked.map(({ plan, ...listening }) => {
    const { observation } = plan;
    const poll = pollFromElsewhere(polls.get(plan.infraID) ?? [], listening);
    if (poll) return [observation, { ...observation, trail: { at, value: poll.at } }];
    const doubt = trail instanceof Failure ? trail : whyTrailIsLate(trail, listening, at);
    const failure = doubt && pass.problemOf('aws', doubt, scope);
    // For an unclaimed cluster it is only a clue.
    if (failure) pass.note(plan.needsTrail || isAdopting ? 'error' : 'warn', failure);
    return [observation, { ...observation, trail: { at, failure } }];
  });
}

/** For each plan's observation that CloudTrail is to be asked about, a new one that has the answer. */
export async function readTrails(
  pass: Pass,
  plans: ClusterPlan[],
  isAdopting: boolean,
): Promise<Map<Observation, Observation>> {
  const asked = plans.flatMap((plan) => {
    const listening = listeningFor(plan.record, pass.settings, pass.clock.now());
    return listening ? { plan, ...listening } : [];
  });
  const byScope = groupBy(asked, ({ plan }) => scopeKey(plan.scope)).values();
  const answers = await pMap(byScope, (some) => readIn(pass, some[0].plan.scope, some, isAdopting), SIDE_BY_SIDE);
  return new Map(answers.flat());
}
