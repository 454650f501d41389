/** What the verdict rests on, as it stands now. */
import { clusterAnnotationsOf } from '../model/intent.ts';
import { endpointsToProbe } from '../plan/verdict.ts';
import { fullName, isDeleting, type ControlPlane } from '../model/cluster.ts';
import { toTheSecond } from '../model/values.ts';
import { countKinds, countsInWords } from '../model/words.ts';
import { resourcesIn } from '../model/observation.ts';
import { proofIn, whyUnproven } from '../plan/ownership/proof.ts';
import { clustersOf, controlPlanesOf } from '../model/snapshot.ts';
import { holdsThatBlock } from './blockers.ts';
import type { Explained } from './explained.ts';

const SERVING = {
  available: 'its control plane here serves its API: Deployment kube-apiserver is Available',
  down: 'its control plane here does not serve its API: Deployment kube-apiserver is down or scaled to zero',
  absent: 'its control plane here does not serve its API: there is no Deployment kube-apiserver',
};

const HEARD = {
  silent: 'does not answer',
  answers: 'answers',
  'served-here': 'answers, as its control plane here would',
};

const listed = (type: string, objects: ControlPlane[]): string[] =>
  objects.length > 0
    ? objects.map((one) => `${type} ${fullName(one)} is ${isDeleting(one) ? 'being deleted' : 'not being deleted'}`)
    : [`no ${type} here has this infraID`];

function serving({ fleet, infraID }: Explained): string | undefined {
  const state = fleet.apiDeployments.get(infraID);
  if (typeof state === 'object') return `whether its control plane here serves its API is not known: ${state.message}`;
  return state && SERVING[state];
}

function inAWS({ observation, actions, verdict }: Explained): string | undefined {
  const resources = resourcesIn(observation);
  if (!resources || verdict === 'live') return undefined;
  const kept = actions.filter(({ type }) => type === 'kept').map(({ resource }) => resource);
  const keeping = kept.length > 0 ? `; of those the reaper keeps ${countsInWords(countKinds(kept))}` : '';
  return `AWS has ${countsInWords(countKinds(resources))}${resources.length > 0 ? keeping : ' of the kinds that were read'}`;
}

function inCloudTrail({ observation: { trail } }: Explained): string | undefined {
  if (!trail || trail.failure) return undefined;
  return trail.value
    ? `CloudTrail shows a Karpenter polling for it at ${toTheSecond(trail.value)}`
    : 'CloudTrail shows no Karpenter polling for it, other than its own here';
}

export function evidenceFor(plan: Explained): string[] {
  const { observation, fleet, infraID, record, dueBy } = plan;
  const proof = proofIn(record, fleet);
  const api = observation.api?.value;
  const said = { ...clusterAnnotationsOf(record), ...record?.annotations };
  const idleHolds = holdsThatBlock(plan).length > 0 ? [] : plan.holds;
  return [
    proof ? `proof: ${proof}` : `no proof: ${whyUnproven(plan, plan)}`,
    plan.reapAfter !== undefined && `due by ${dueBy}`,
    ...listed('HostedCluster', clustersOf(fleet, infraID)),
    ...listed('HostedControlPlane', controlPlanesOf(fleet, infraID)),
    serving(plan),
    api && `its API at ${endpointsToProbe(record, fleet).join(' or ')} ${HEARD[api]}`,
    inAWS(plan),
    inCloudTrail(plan),
    ...idleHolds.map(({ reason, detail }) => `the hold ${reason} has nothing left to keep: ${detail}`),
    ...Object.entries(said).map(([key, value]) => `annotation ${key}=${value}`),
  ].filter((fact) => typeof fact === 'string');
}
