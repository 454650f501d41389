/** The sandbox with the few moves that most tests need. */
import { resolveSettings } from '../../src/cli/settings/resolve.ts';
import { Failure } from '../../src/model/failure.ts';
import { DAY, HOUR, MINUTE, toTime } from '../../src/model/values.ts';
import { adopt, disown } from '../../src/pass/adopt.ts';
import { explain } from '../../src/pass/explain.ts';
import { reap } from '../../src/pass/reap.ts';
import { loadResults } from '../../src/pass/store/results.ts';
import { scan } from '../../src/pass/scan.ts';
import { karpenterTags } from '../../src/sandbox/region.ts';
import { HOME, Sandbox } from '../../src/sandbox/sandbox.ts';

export { HOME };
export const ELSEWHERE = { ...HOME, region: 'eu-west-1' };
export const DEFAULTS = resolveSettings([]).settings;
/** A test of one rule goes without these, so that they cannot hide its result. `onDefaults` has them on. */
export const GUARDS_OFF = { cloudtrail: false, canary: 0, leakLimit: 'off', finalizerTimeout: HOUR };
export const GATE = 'karpenter-reaper.io/teardown';
export const HYPERSHIFT = 'hypershift.openshift.io/finalizer';

export const ours = (values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [`karpenter-reaper.io/${key}`, value]));

export const entry = (report, infraID, region = HOME.region) =>
  report.clusters.find((cluster) => cluster.infraID === infraID && cluster.region === region);

/** "held: paused", or just "due". */
export function verdict(report, infraID, region = HOME.region) {
  const found = entry(report, infraID, region);
  return found && [found.verdict, found.reason].filter(Boolean).join(': ');
}

/** "deferred: max-terminations", or just "deleted". */
export function action(report, id) {
  const found = report.clusters.flatMap(({ resources }) => resources).find((resource) => resource.id === id);
  return found && [found.action, found.reason?.split(': ')[0]].filter(Boolean).join(': ');
}

const matches = (call, name) => (typeof name === 'function' ? name(call) : call.name === name);

/** Fails the calls of that name, the first `times` only. With `landed`, each takes effect before it fails. */
export function failing(name, kind = 'unavailable', { times = Infinity, landed = false } = {}) {
  return (call, proceed) => {
    if (!matches(call, name) || times-- <= 0) return proceed();
    if (landed) proceed();
    throw new Failure(kind, `${call.name} failed`);
  };
}

/** Runs `change` once, just after the first call of that name. */
export function after(name, change) {
  let isDone = false;
  return async (call, proceed) => {
    const result = proceed();
    if (!isDone && matches(call, name)) {
      isDone = true;
      await change();
    }
    return result;
  };
}

export class Scene extends Sandbox {
  /** Laid over the defaults in every pass. */
  settings = {};
  guards = GUARDS_OFF;
  calls = [];
  passes = 0;

  /** From here on, every command has the guards that a user gets. */
  onDefaults() {
    this.guards = {};
    return this;
  }

  wait(minutes) {
    this.clock.advance(minutes * MINUTE);
  }

  /** Day-old Karpenter instances. `tags` adds to Karpenter's. */
  launch(infraID, count = 1, { scope = HOME, tags, ...more } = {}) {
    const traits = { createdAt: toTime(this.clock.now() - DAY), ...more };
    return Array.from({ length: count }, () =>
      this.aws(scope).add('instances', infraID, { ...traits, tags: { ...karpenterTags(infraID), ...tags } }),
    );
  }

  /** A day-old resource of another kind. One that is made after the cluster has stopped is a sign of life. */
  leave(kind, infraID, more = {}) {
    return this.aws().add(kind, infraID, { createdAt: toTime(this.clock.now() - DAY), ...more });
  }

  /** The cluster is restored: a pass sees it live, with a control plane that serves it. That then goes again. */
  async comeBack(infraID, more = {}) {
    const id = this.create(infraID, more);
    this.cluster.putControlPlane(infraID);
    this.cluster.deployments.set(`clusters-${infraID}`, 'available');
    await this.reap({ dryRun: true });
    this.cluster.planes.delete(infraID);
    this.cluster.deployments.delete(`clusters-${infraID}`);
    return id;
  }

  /** A HostedCluster named after its infraID, and one instance, whose ID it gives. */
  create(infraID, more = {}) {
    this.cluster.create({ ...HOME, name: infraID, infraID, ...more });
    return this.launch(infraID, 1, {
      scope: { account: more.account ?? HOME.account, region: more.region ?? HOME.region },
    })[0];
  }

  edit(infraID, change) {
    this.cluster.edit(`clusters/${infraID}`, change);
  }

  delete(infraID) {
    this.cluster.delete(`clusters/${infraID}`);
  }

  finalizers(infraID) {
    return this.cluster.hostedCluster('clusters', infraID)?.finalizers;
  }

  /** A cluster that a pass saw live and the next found gone, with its grace period over. */
  async leak(infraID, more = {}) {
    const id = this.create(infraID, more);
    await this.reap({ dryRun: true });
    this.delete(infraID);
    await this.reap({ dryRun: true });
    this.wait(31);
    return id;
  }

  isRunning(id, scope = HOME) {
    return this.aws(scope).resources.get(id)?.state === 'running';
  }

  record(infraID) {
    return this.cluster.record(infraID);
  }

  eventReasons(name, kind = 'ClusterRecord') {
    return this.cluster.events.filter(({ on }) => on.name === name && on.kind === kind).map(({ reason }) => reason);
  }

  results() {
    return loadResults(this.ports().kube(new AbortController().signal), DEFAULTS.namespace);
  }

  /** The ports, settings and options of the next command. `calls` then lists its calls. */
  #next({
    intercept,
    only,
    signal,
    hasUnsavedChanges,
    watchFailure,
    installation,
    looksAgainSoon,
    whatIf,
    sources,
    reactTo,
    ...settings
  }) {
    const calls = (this.calls = []);
    const ports = this.ports((call, proceed) => {
      calls.push(call);
      return intercept ? intercept(call, proceed) : proceed();
    });
    const options = {
      passID: `pass-${++this.passes}`,
      only,
      signal,
      hasUnsavedChanges,
      watchFailure,
      installation,
      looksAgainSoon,
      whatIf,
      sources,
      reactTo,
      by: 'tester',
    };
    return [ports, { ...DEFAULTS, ...this.guards, dryRun: false, ...this.settings, ...settings }, options];
  }

  /** A real pass, unless told otherwise. */
  async reap(given = {}) {
    return (await reap(...this.#next(given))).report;
  }

  scan(given = {}) {
    return scan(...this.#next(given));
  }

  adopt(infraIDs, { override = false, confirm = async () => true, reason, match, ...given } = {}) {
    const [ports, settings, options] = this.#next(given);
    return adopt(ports, settings, { ...options, infraIDs, override, confirm, reason, match });
  }

  disown(infraIDs) {
    const [ports, settings, options] = this.#next({});
    return disown(ports, settings, infraIDs, options);
  }

  explain(target, given = {}) {
    const [ports, settings, options] = this.#next(given);
    return explain(ports, settings, target, options);
  }

  callsTo(...names) {
    return this.calls.filter(({ name }) => names.includes(name));
  }
}
