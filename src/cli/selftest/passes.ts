/** The real pass and the real AWS adapter, with the sandbox's management cluster. */
import { ANNOTATION } from '../../model/names.ts';
import type { Clock, Kube, Log, Ports } from '../../model/ports.ts';
import type { Report } from '../../model/report.ts';
import type { Resource } from '../../model/resource.ts';
import type { Settings } from '../../model/settings.ts';
import { SECOND } from '../../model/values.ts';
import { reap } from '../../pass/reap.ts';
import { portTo } from '../../sandbox/call.ts';
import { SandboxCluster } from '../../sandbox/cluster.ts';
import { flagLayer, resolveSettings } from '../settings/resolve.ts';
import { fenced } from './fence.ts';
import type { Actors, Round, TestPlan } from './plan.ts';

/** The guards that would make a pass wait are off, since the fence bounds it. Prices and CloudTrail have their own checks. */
const REAP_AT_ONCE = {
  dryRun: false,
  resources: 'instances',
  gracePeriod: '0',
  canary: '0',
  leakLimit: 'off',
  cloudtrail: false,
  prices: false,
};

/** If this machine's clock is behind AWS's, the instances would look as if launched after their cluster's deletion. */
function laterThanLaunches(clock: Clock, running: Resource[]): Clock {
  const newest = Math.max(...running.map(({ createdAt = '' }) => Date.parse(createdAt) || 0));
  const ahead = Math.max(0, newest + 2 * SECOND - clock.now());
  return Object.assign(Object.create(clock) as Clock, { now: () => clock.now() + ahead });
}

export class Passes {
  private readonly cluster: SandboxCluster;
  private readonly ports: Ports;
  private readonly settings: Settings;
  private count = 0;

  constructor(
    private readonly actors: Actors,
    plan: TestPlan,
    private readonly round: Round,
    running: Resource[],
    log: Log,
  ) {
    const infraIDs = Object.values(round.infraIDs);
    const clock = laterThanLaunches(actors.clock, running);
    const cluster = (this.cluster = new SandboxCluster(clock, plan.name));
    for (const infraID of infraIDs) cluster.create({ ...plan.scope, name: infraID, infraID });

    const cloud = fenced(
      actors.reaper,
      infraIDs,
      running.map(({ id }) => id),
    );
    // A pass's errors are expected here, and the checks say which of them matter.
    const debug: Log['debug'] = (fields, message) => log.debug(fields, message);
    this.ports = {
      clock,
      log: { debug, info: debug, warn: debug, error: debug, audit: (fields, message) => log.audit(fields, message) },
      random: Math.random,
      kube: (signal) => portTo<Kube>(cluster, { to: 'kube' }, signal, (_, proceed) => proceed()),
      peers: [],
      cloud: () => cloud,
      apiAnswers: () => Promise.resolve(false),
    };
    // Of the user's settings, only those that bear on the role's rights.
    const { requireTag, eksCheck, requestTimeout, timeout } = actors.settings;
    this.settings = {
      ...resolveSettings([flagLayer(REAP_AT_ONCE)]).settings,
      ...{ requireTag, eksCheck, requestTimeout, timeout, region: [plan.scope.region] },
    };
  }

  async run(): Promise<Report> {
    const { signal } = this.actors;
    const { report } = await reap(this.ports, this.settings, { passID: `selftest-${++this.count}`, signal });
    signal.throwIfAborted();
    return report;
  }

  deleteDeadCluster(): void {
    this.cluster.delete(`clusters/${this.round.infraIDs.dead}`);
  }

  askForForce(): void {
    this.cluster.annotateRecord(this.round.infraIDs.dead, { [ANNOTATION.force]: 'true' });
  }
}
