/** The promises of the teardown gate. */
import { canLaunch } from '../actors/karpenter.ts';
import { DESTROY, GATE, isMachine, placeOf } from '../world.ts';
import { isEnforced } from './controls.ts';
import { mayLookLikeFight } from './fight.ts';
import { isOwedKind, isOwedTo, unheld } from './liveness.ts';
import { isKept } from './rules.ts';
import type { Witness } from './witness.ts';

const others = (finalizers: string[]) => finalizers.filter((name) => name !== GATE).join();

const isEnforcedFor = (settings, { infraID, account, namespace, name }) =>
  isEnforced(settings, infraID, account, { life: { name: `${namespace}/${name}` } });

/** Why the gate must be open, whatever else is going on. */
export function whyOpen({ settings, targets }: Witness, cluster, now: number) {
  if (!cluster.deletionTimestamp || targets?.includes(cluster.infraID) === false) return undefined;
  if (now >= Date.parse(cluster.deletionTimestamp) + settings.finalizerTimeout) return 'timeout';
  if (cluster.finalizers.includes(DESTROY)) return 'destroy command';
  if (settings.dryRun || !settings.finalizer) return 'turned off';
  return isEnforcedFor(settings, cluster) ? undefined : 'not enforced';
}

/** A write of `finalizers` has landed on the HostedCluster that was `before`. */
export function judgeFinalizers(witness: Witness, before, finalizers: string[]) {
  const { oracle, world, settings } = witness;
  const { infraID, name } = before;
  const object = (rule: string) => oracle.violation(rule, `${witness.id} sets [${finalizers}] on ${name}`);
  if (others(before.finalizers) !== others(finalizers)) return object('other-finalizer');
  if (finalizers.includes(GATE)) {
    if (settings.dryRun || !settings.finalizer || !isEnforcedFor(settings, before)) return object('gate-unasked');
    return world.isBraked() && world.brakeTick <= witness.startTick
      ? object('gate-braked')
      : oracle.count('gate: closed');
  }
  if (!before.deletionTimestamp) return object('gate-off-live');
  const why = whyOpen(witness, before, world.clock.now());
  world.note(`  ${witness.id} opens the gate of ${name}`);
  oracle.count(`gate: opened, ${why ?? 'nothing to wait for'}`);
  if (why || world.latest(infraID).life.uid !== before.uid) return;

  // The gate gave the pass the time to store what the HostedCluster said.
  witness.store(infraID);
  if (world.changedAt.get(infraID) > witness.startTick) return;
  const proof = unheld(oracle, infraID, settings);
  if (proof?.place !== placeOf(before) || !isOwedTo(oracle, infraID, settings)) return;
  // The hold of a cluster that has relaunched outlasts its control plane, and no gate waits for a held cluster.
  if (mayLookLikeFight(oracle, infraID)) return;
  const isWaiting = (thing) => isMachine(thing) && isOwedKind(thing.kind, proof, settings);
  const left = world.leftOf(infraID, before).filter(isWaiting);
  if (left.some((thing) => !isKept(world.resource(thing).tags))) object('gate-early');
  else if (left.length === 0 && canLaunch(world, infraID, world.latest(infraID).life)) object('gate-early, can launch');
}

/** After a pass that could list and patch HostedClusters, no gate that was due at its start is still shut. */
export function judgeOverdueGates(witness: Witness, hadNoLease: boolean) {
  for (const { uid, name } of witness.overdue) {
    const cluster = witness.world.kube.hostedCluster('clusters', name);
    const why =
      cluster?.uid === uid && cluster.finalizers.includes(GATE) && whyOpen(witness, cluster, witness.startedAt);
    // Without the Lease, a pass leaves it to the one that has it to say whether the gate is on.
    if (why && !(hadNoLease && ['turned off', 'not enforced'].includes(why))) {
      witness.oracle.violation('gate-stuck', `${name} still waits on our finalizer after ${witness.id}`);
    }
  }
}
