/** What owners and operators say, and what a cluster's workload asks for. */
import { launcherOf } from '../actors/karpenter.ts';
import { launch, makeTemplate } from '../resources.ts';
import { HOUR, MINUTE, SECOND } from '../world.ts';
import { revise, type Changes } from './stage.ts';

const ANNOTATIONS = [
  ['enabled', 'false'],
  ['enabled', 'false'],
  ['enabled', 'true'],
  ['enabled', 'true'],
  ['enabled', undefined],
  ['enabled', 'flase'],
  ['grace-period', '2h'],
  ['grace-period', '5m'],
  ['grace-period', '0'],
  ['resources', 'instances'],
  ['reap-now', 'true'],
  ['reap-now', 'true'],
  ['force', 'true'],
];

const TAGS = [
  ['karpenter-reaper.io/keep', 'true'],
  ['karpenter-reaper.io/keep', ''],
  ['karpenter-reaper.io/keep', 'false'],
  ['hypershift.openshift.io/do-not-delete', 'true'],
  ['kubernetes.io/cluster/another', 'shared'],
  ['karpenter-reaper.io/reap-now', 'true'],
  ['karpenter-reaper.io/force', 'true'],
];

export const PEOPLE: Changes = {
  pause: (stage) => {
    if (!stage.world.isLive(stage.infraID)) return;
    const paused = !stage.world.latest(stage.infraID).paused;
    revise(stage, { paused });
    return paused ? 'is paused' : 'is resumed';
  },
  scaleUp: ({ world, infraID, pick }) => {
    const owner = launcherOf(world, infraID);
    if (owner) return `launches ${launch(world, infraID, owner.scope, pick, 'uid' in owner, owner)}`;
  },
  /** A node for one short job. */
  blip: ({ world, infraID }) => {
    const owner = launcherOf(world, infraID);
    if (!owner) return;
    const id = launch(world, infraID, owner.scope, (first) => first, 'uid' in owner, owner);
    world.destroy(world.things.get(id), MINUTE);
    return `launches ${id}, and terminates it again`;
  },
  /** Our own Karpenter does that too for as long as its pod runs. */
  template: ({ world, infraID, pick }) => {
    const lingering = world.withPlanes(infraID).find(({ home }) => world.kube.karpenterPods.has(home));
    const owner = launcherOf(world, infraID) ?? lingering;
    if (!owner) return;
    const thing = makeTemplate(world, infraID, owner);
    world.clock.after(pick(10 * MINUTE, 100 * SECOND), () => world.destroy(thing));
    return `gets the launch template ${thing.id} for a while, from its Karpenter ${'uid' in owner ? 'here' : 'elsewhere'}`;
  },
  /** Velero puts back the record as it was at the start, with its label on it. */
  restoreRecord: ({ world, infraID, restoreRecord }) =>
    world.backup.has(infraID) && restoreRecord() ? 'has its record put back from a backup' : undefined,
  scaleDown: ({ world, infraID, pick }) => {
    const thing = pick(...world.leftOf(infraID).toReversed());
    if (!thing) return;
    world.destroy(thing);
    return `loses ${thing.id} to someone else`;
  },
  annotate: (stage) => {
    const { world, infraID, pick } = stage;
    // People often change their minds about what they have said already.
    const said = Object.keys(world.latest(infraID)?.annotations ?? {});
    const again = ANNOTATIONS.filter(([name]) => said.includes(`karpenter-reaper.io/${name}`));
    const [name, value] = pick(...(again.length > 0 && pick(true, false) ? again : ANNOTATIONS));
    const key = `karpenter-reaper.io/${name}`;
    if (world.hostedCluster(infraID) && pick(true, false)) {
      const annotations = JSON.parse(JSON.stringify({ ...world.latest(infraID).annotations, [key]: value }));
      revise(stage, { annotations });
      return `gets ${name}=${value} on its HostedCluster`;
    }
    if (!world.kube.record(infraID)) return;
    stage.annotateRecord(key, value);
    return `gets ${name}=${value} on its record`;
  },
  tag: ({ world, infraID, pick }) => {
    const thing = pick(...world.leftOf(infraID));
    if (!thing) return;
    const [key, value] = pick(...TAGS);
    world.resource(thing).tags[key] = value;
    return `gets ${key}=${value} on ${thing.id}`;
  },
  switchGate: ({ world }) => {
    world.gateOn = !world.gateOn;
    return `sees --finalizer turned ${world.gateOn ? 'on' : 'off'}`;
  },
  switchEnforce: ({ world, infraID }) => {
    world.enforce = world.enforce.length > 0 ? [] : [infraID];
    return `sees --enforce set to [${world.enforce}]`;
  },
  brake: ({ world, pick }) => {
    const time = (ms: number) => new Date(world.clock.now() + ms).toISOString();
    const until = pick(undefined, undefined, time(10 * MINUTE), time(HOUR));
    world.kube.saveSuspension(world.isBraked() ? undefined : { by: 'operator', at: time(0), until });
    world.brakeTick = ++world.tick;
    return world.isBraked() ? `sees the reaper suspended until ${until ?? 'resumed'}` : 'sees the reaper resumed';
  },
};
