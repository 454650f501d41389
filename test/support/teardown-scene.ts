/** The sandbox with a control plane behind each HostedCluster, and a Karpenter that may poll. */
import { HOUR, MINUTE, toTime } from '../../src/model/values.ts';
import { metric } from './metrics.ts';
import { HOME, HYPERSHIFT, Scene } from './scene.ts';

export const KARPENTER = 'hypershift.openshift.io/karpenter-finalizer';
export const BACKUP = 'example.com/backup';

const endpointOf = (infraID) => `api.${infraID}.invalid:6443`;

export class TeardownScene extends Scene {
  /** The infraIDs for which a Karpenter, here or elsewhere, polls EC2 twice a minute. It gets a new session every hour. */
  polling = new Set();
  /** Those for which a second one polls, as seldom as it may. */
  alsoPolling = new Set();

  wait(minutes) {
    const now = this.clock.now();
    const poll = (infraID, who, every) => {
      for (let at = (Math.floor(now / every) + 1) * every; at <= now + minutes * MINUTE; at += every) {
        this.aws().polls.push({ infraID, at: toTime(at), caller: `${who}-${Math.floor(at / HOUR)}` });
      }
    };
    for (const infraID of this.polling) poll(infraID, 'first', MINUTE / 2);
    for (const infraID of this.alsoPolling) poll(infraID, 'second', 2 * MINUTE);
    super.wait(minutes);
  }

  /** A HostedCluster with the real finalizers, a control plane that serves its API, and one instance, whose ID it gives. */
  host(infraID, more = {}) {
    const endpoint = endpointOf(infraID);
    this.cluster.putControlPlane(infraID, { endpoint, finalizers: [HYPERSHIFT, KARPENTER] });
    this.setApiDeployment(infraID, 'available');
    return this.create(infraID, { endpoint, finalizers: [HYPERSHIFT], ...more });
  }

  setApiDeployment(infraID, state) {
    this.cluster.deployments.set(`clusters-${infraID}`, state);
  }

  setAnswering(infraID, answers) {
    this.answering[answers ? 'add' : 'delete'](endpointOf(infraID));
  }

  plane(infraID) {
    return this.cluster.planes.get(infraID);
  }

  editPlane(infraID, change) {
    this.cluster.putControlPlane(infraID, { ...this.plane(infraID), ...change });
  }

  deletePlane(infraID) {
    this.editPlane(infraID, { deletionTimestamp: toTime(this.clock.now()) });
  }

  removePlane(infraID) {
    this.cluster.planes.delete(infraID);
    this.setApiDeployment(infraID, 'absent');
  }

  /** Deletes the HostedCluster and takes its finalizers off. The control plane stays as it is. */
  strip(infraID) {
    this.delete(infraID);
    this.edit(infraID, { finalizers: [] });
  }

  remove(infraID) {
    this.removePlane(infraID);
    this.strip(infraID);
  }

  /** A launch a second from now, so that it is later than whatever a pass has just done. */
  launchNow(infraID) {
    this.wait(1 / 60);
    return this.aws().add('instances', infraID);
  }

  /** Someone other than the reaper terminates these. */
  end(...ids) {
    for (const id of ids) this.aws().resources.get(id).state = 'terminated';
  }

  /** A pass now and every `every` minutes for `minutes`. Gives their reports. */
  async reapFor(minutes, given = {}, every = 5) {
    const reports = [await this.reap(given)];
    for (let waited = every; waited <= minutes; waited += every) {
      this.wait(every);
      reports.push(await this.reap(given));
    }
    return reports;
  }

  async reapAfter(minutes, given) {
    this.wait(minutes);
    return this.reap(given);
  }

  running(ids, scope = HOME) {
    return ids.filter((id) => this.isRunning(id, scope));
  }

  audit(message = 'deleted') {
    return this.logs.filter((line) => line.level === 'audit' && line.message === message).map(({ fields }) => fields);
  }

  async metric(name, labels) {
    return metric(await this.results(), name, labels);
  }
}
