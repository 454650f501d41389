/** What the reaper owes: the leaks that it surely has proof of, and that nothing can be holding. */
import { INFRA_IDS, isMachine, placeOf, type Thing } from '../world.ts';
import { isEnforced } from './controls.ts';
import { mayLookLikeFight } from './fight.ts';
import type { Oracle } from './oracle.ts';
import { isEnabled, isGone, isKept, isMarked, isOptedOut, saidOf } from './rules.ts';

/** The place in which the cluster is surely proven and unheld, and what its annotations may say. */
export function unheld(oracle: Oracle, infraID: string, settings) {
  const { world } = oracle;
  const memory = oracle.memories.get(infraID);
  const { word, stored, inDoubt, isRestored } = memory;
  const latest = world.latest(infraID);
  const isAdopted = word.adoption?.life === oracle.latestLife(infraID);
  const isSeen = latest && world.versions.get(infraID)[stored]?.life === latest.life;
  // What the bounds let through, and when, is for the simulated year to judge.
  if (settings.bounded || isRestored) return;
  if (inDoubt || world.isLive(infraID) || !(isAdopted || isSeen) || settings.ignore.includes(infraID)) return;

  const planes = world.withPlanes(infraID).map((life) => world.planeOf(life));
  if (planes.some((plane) => !plane.deletionTimestamp) && isGone([world.hostedCluster(infraID) ?? []].flat())) return;
  if (world.runsElsewhere.get(infraID)?.answers || world.heirs.has(infraID)) return;
  // The Karpenters of two lives poll side by side, just as after a migration.
  if (settings.cloudtrail && oracle.hadTwoPlanes.has(infraID)) return;
  if (planes.length > 0 && mayLookLikeFight(oracle, infraID)) return;
  // What earlier lives said may still count.
  const earlier = latest && !memory.of(latest.life).cameBack ? [...memory.listed] : [];
  const versions = [...oracle.candidates(infraID), ...earlier.filter(({ life }) => life !== latest.life)];
  const said = versions.map((version) => saidOf(word, settings, version, true));
  const place = isAdopted ? word.adoption.place : placeOf(latest.life.scope);
  return said.some(isOptedOut) ? undefined : { place, said, versions, isAdopted };
}

/** Whether real passes surely act for the cluster. */
export function isOwedTo(oracle: Oracle, infraID: string, settings) {
  const { place, versions } = unheld(oracle, infraID, settings) ?? {};
  const ownIn = (version) => (version && placeOf(version.life.scope) === place ? version : undefined);
  return versions?.every((version) => isEnforced(settings, infraID, place.split('/')[0], ownIn(version))) ?? false;
}

/** Whether the kind is surely enabled for a cluster that is `unheld`. */
export const isOwedKind = (kind: string, { said, versions, isAdopted }, settings) =>
  !(kind === 'machines' && isAdopted) && said.every((one, index) => isEnabled(kind, one, settings, versions[index]));

export function owedLeaks(oracle: Oracle, settings): Thing[] {
  const { world } = oracle;
  return INFRA_IDS.flatMap((infraID) => {
    if (!isOwedTo(oracle, infraID, settings)) return [];
    const proof = unheld(oracle, infraID, settings);
    const { place, said } = proof;
    const left = world
      .leftOf(infraID)
      .filter((one) => placeOf(one.scope) === place && !isKept(world.resource(one).tags));
    const canGo = (thing: Thing) => {
      const { denied, protections, tags, usedBy } = world.resource(thing);
      const isForced = said.every((one) => isMarked('force', thing, tags, one));
      const staysProtected = protections?.length && !settings.liftProtection && !isForced;
      const isInUse = usedBy && world.sandbox.aws(thing.scope).exists(usedBy);
      const serves = thing.targets?.some((id) => world.exists(world.things.get(id)));
      return !denied && !staysProtected && !isInUse && !serves && isOwedKind(thing.kind, proof, settings);
    };
    const instances = left.filter(
      (one) => one.kind === 'instances' || (isMachine(one) && settings.resources.includes('machines')),
    );
    return (instances.length > 0 ? instances : left).filter(canGo);
  });
}
