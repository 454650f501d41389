/** When a wait for a cluster is over. `--wait` and the record's `Clean` condition both go by this. */
import { fullName, isLive } from './cluster.ts';
import type { Verdict } from './names.ts';
import { clustersOf, controlPlanesOf, type Fleet } from './snapshot.ts';

/** A look at AWS found nothing to reap, at a time when it had no control plane here to launch more. */
export const isFinished = ({ verdict, controlPlane }: { verdict: Verdict; controlPlane?: string | object }): boolean =>
  verdict === 'clean' && controlPlane === undefined;

/** Why something here may launch instances under this infraID, in any account and region. */
export function whyMayLaunch(infraID: string, fleet: Fleet): string | undefined {
  const [live, plane] = [clustersOf(fleet, infraID).find(isLive), controlPlanesOf(fleet, infraID)[0]];
  if (live) return `HostedCluster ${fullName(live)} is not being deleted`;
  return plane && `its control plane ${fullName(plane)} is still here, and may launch more`;
}
