import pMap from 'p-map';
import { isLive } from '../../model/cluster.ts';
import { Failure, attempt } from '../../model/failure.ts';
import { clustersOf, controlPlanesOf, fleetOf, isServedHere, type Fleet, type PeerView } from '../../model/snapshot.ts';
import { SIDE_BY_SIDE, type Pass } from '../context.ts';

/** Never fails: a peer that cannot be read makes every suspect `unknown` instead. */
function readPeers(pass: Pass): Promise<PeerView[]> {
  return Promise.all(
    pass.ports.peers.map(async (peer) => {
      const clusters = await attempt(peer.hostedClusters(pass.stop));
      if (!(clusters instanceof Failure)) return { name: peer.name, clusters };
      pass.fail('peer', clusters);
      return { name: peer.name, unreadable: clusters.code };
    }),
  );
}

/** A failure here concerns one cluster, and only if one of its signs of life depends on the answer. */
async function readDeployments(pass: Pass, fleet: Fleet, infraID: string): Promise<void> {
  const namespaces = controlPlanesOf(fleet, infraID).map(({ namespace }) => namespace);
  const apis = await attempt(Promise.all(namespaces.map((namespace) => pass.kube.apiDeployment(namespace))));
  if (apis instanceof Failure) fleet.apiDeployments.set(infraID, pass.problemOf('kubernetes', apis, { infraID }));
  else {
    const serving = apis.filter(({ state }) => state === 'available');
    const isDown = apis.some(({ state }) => state === 'down');
    fleet.apiDeployments.set(infraID, serving.length > 0 ? 'available' : isDown ? 'down' : 'absent');
    const [since] = serving.flatMap((api) => api.since ?? []).sort();
    if (since) fleet.servedSince.set(infraID, since);
  }

  if (isServedHere(fleet, infraID)) return;
  const running = await attempt(Promise.all(namespaces.map((namespace) => pass.kube.karpenterRuns(namespace))));
  if (running instanceof Failure || running.includes(true)) fleet.lingeringKarpenters.add(infraID);
  if (!(running instanceof Failure)) return;
  // Another Karpenter's polls would be taken for those of ours, which may have stopped.
  if (pass.settings.cloudtrail) fleet.apiDeployments.set(infraID, pass.problemOf('kubernetes', running, { infraID }));
  else pass.warn('kubernetes', running, { infraID });
}

/**
 * Call this after reading the records that it will be compared with. The other way round, a record written in
 * between would name a cluster that the list does not have yet, and a live cluster would look gone.
 * `isWanted` says whose Deployments to read.
 */
export async function readFleet(
  pass: Pass,
  identity: string,
  isWanted: (infraID: string) => boolean = () => true,
): Promise<Fleet> {
  // Peers come first: a slow one must not leave us holding an old list of our own clusters.
  const peers = await readPeers(pass);
  const [clusters, controlPlanes] = await Promise.all([pass.kube.hostedClusters(), pass.kube.controlPlanes()]);
  const fleet = fleetOf(identity, clusters, controlPlanes, peers);
  const deleted = [...fleet.controlPlanes.keys()].flatMap((infraID) =>
    infraID === undefined || clustersOf(fleet, infraID).some(isLive) || !isWanted(infraID) ? [] : infraID,
  );
  await pMap(deleted, (infraID) => readDeployments(pass, fleet, infraID), SIDE_BY_SIDE);
  return fleet;
}
