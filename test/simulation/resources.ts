/** What clusters put into AWS. */
import type { Scope } from '../../src/model/scope.ts';
import { karpenterTags, machineTags } from '../../src/sandbox/region.ts';
import { OUR_TAG, isMachine, type Elsewhere, type Life, type World } from './world.ts';

/** Picks one of its arguments. */
export type Pick = <T>(...choices: T[]) => T;

const owned = (infraID: string) => ({ [`kubernetes.io/cluster/${infraID}`]: 'owned' });
const ofService = (infraID: string) => ({ ...owned(infraID), 'kubernetes.io/service-name': 'default/web' });

const BYSTANDERS = [
  (infraID) => ['instances', { tags: owned(infraID) }],
  (infraID) => ['instances', { tags: { ...karpenterTags(infraID), [`kubernetes.io/cluster/${infraID}`]: 'shared' } }],
  () => ['instances', { managed: true }],
  (infraID) => ['machines', { tags: owned(infraID) }],
  (infraID) => ['machines', { tags: { ...machineTags(infraID), [`kubernetes.io/cluster/${infraID}`]: 'shared' } }],
  () => ['volumes', {}],
  () => ['network-interfaces', { attached: true }],
  (infraID) => ['network-interfaces', { tags: owned(infraID) }],
  (infraID) => ['launch-templates', { tags: owned(infraID) }],
  (infraID) => ['load-balancers', { tags: owned(infraID) }],
  (infraID) => ['load-balancers', { tags: { 'elbv2.k8s.aws/cluster': infraID }, targets: ['10.0.0.7'] }],
  (infraID) => ['target-groups', { tags: owned(infraID) }],
  (infraID) => ['security-groups', { tags: owned(infraID), name: `${infraID}-bastion-sg` }],
];

function add(world: World, infraID: string, scope: Scope, kind, more = {}, bystander = false) {
  const id = world.sandbox.aws(scope).add(kind, infraID, more);
  const born = { bornAt: world.clock.now(), bornTick: ++world.tick, unserved: world.unserved.get(infraID) };
  world.things.set(id, { id, kind, infraID, scope, bystander, ...born });
  return id;
}

export function launch(world: World, infraID: string, scope: Scope, pick: Pick, ours: boolean, by?: Life | Elsewhere) {
  const quirk = pick<object>(
    ...[{}, {}, {}, {}, {}, { zone: 'b' }, { hangs: true }],
    ...[{ protections: ['disableApiTermination'] }, pick({ denied: true }, { protections: ['disableApiStop'] })],
  );
  const tags = { ...karpenterTags(infraID), ...(ours && { [OUR_TAG]: 'ours' }) };
  const id = add(world, infraID, scope, 'instances', { ...quirk, tags });
  world.things.get(id).launchedBy = by;
  return `${id}${JSON.stringify(quirk).replace('{}', '')}`;
}

/** Karpenter makes one from time to time only to check its permissions, even when idle. */
export const makeTemplate = (world: World, infraID: string, by: Life | Elsewhere) => {
  const thing = world.things.get(add(world, infraID, by.scope, 'launch-templates'));
  thing.launchedBy = by;
  return thing;
};

/** A cluster's instances, with some leftovers and a bystander. Names them for the trace. */
export function populate(world: World, infraID: string, scope: Scope, pick: Pick, ours: boolean) {
  const made = Array.from({ length: pick(1, 2, 3) }, () => launch(world, infraID, scope, pick, ours));
  if (pick(false, true)) made.push(`machine ${add(world, infraID, scope, 'machines')}`);
  const targets = world
    .leftOf(infraID, scope)
    .filter(isMachine)
    .map(({ id }) => id);
  const leftover = pick('none', 'launch-templates', 'network-interfaces', 'service');
  if (leftover === 'service') {
    const usedBy = add(world, infraID, scope, 'load-balancers', { tags: ofService(infraID), targets });
    const groups = [
      add(world, infraID, scope, 'target-groups', { tags: ofService(infraID), usedBy, targets }),
      add(world, infraID, scope, 'security-groups', { tags: owned(infraID), name: 'k8s-elb-1', usedBy }),
    ];
    world.resource(world.things.get(usedBy)).groups = groups;
    for (const id of [usedBy, groups[0]]) world.things.get(id).targets = targets;
    made.push(usedBy, ...groups);
  } else if (leftover !== 'none') made.push(add(world, infraID, scope, leftover));
  const [kind, more] = pick(...BYSTANDERS)(infraID);
  return `${made.join(' ')} and the bystander ${add(world, infraID, scope, kind, more, true)}`;
}
