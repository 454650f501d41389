/** Karpenters, here and elsewhere. They poll EC2, and replace the instances that are taken from them. */
import { launch } from '../resources.ts';
import { HOUR, MINUTE, SECOND, placeOf, type Elsewhere, type Life, type Thing, type World } from '../world.ts';

/** The longest that its source allows between two polls. */
const POLLS_EVERY = 2 * MINUTE;

/** A pod's credentials last this long, and CloudTrail shows each new set as another caller. */
const RENEWS_EVERY = HOUR;

export interface Habits {
  relaunchTakes: number;
  /** How long CloudTrail takes to show a call. */
  trailDelay: number;
  /** So many other Karpenters share the trail that only the part which must be read whole is reached. */
  trailIsBusy: boolean;
}

/** One here needs its guest's API, and a role in AWS. */
export const polls = (world: World, life: Life) =>
  world.isServed(life) && life.snag !== 'no IAM role' && life.snag !== 'AutoNode off';

export function canLaunch(world: World, infraID: string, owner: Life | Elsewhere) {
  if ('hasKarpenter' in owner) return owner.hasKarpenter && world.runsElsewhere.get(infraID) === owner;
  return polls(world, owner) && !owner.toldToStop;
}

/** The cluster whose Karpenter would launch an instance with this name now. */
export const launcherOf = (world: World, infraID: string, scope?): Life | Elsewhere | undefined =>
  [world.runsElsewhere.get(infraID), ...world.withPlanes(infraID).toReversed()].find(
    (owner) => owner && canLaunch(world, infraID, owner) && (!scope || placeOf(owner.scope) === placeOf(scope)),
  );

export class Karpenters {
  private readonly spells: { infraID: string; owner: Life | Elsewhere; from: number; to?: number }[] = [];

  constructor(
    private readonly world: World,
    readonly habits: Habits,
    private readonly acted: (infraID: string, what: string) => void,
  ) {}

  /** Notes which of the cluster's Karpenters poll from now on. */
  changed(infraID: string) {
    const { world } = this;
    const there = world.runsElsewhere.get(infraID);
    // One whose guest's API goes down polls on until its pod ends.
    const isPolling = (life: Life) => polls(world, life) || world.kube.karpenterPods.has(life.home);
    const polling = new Set<Life | Elsewhere>(world.withPlanes(infraID).filter(isPolling));
    if (polling.size === 0) world.pollsHereSince.delete(infraID);
    else if (!world.pollsHereSince.has(infraID)) world.pollsHereSince.set(infraID, world.clock.now());
    if (there?.hasKarpenter) polling.add(there);
    for (const spell of this.spells) {
      if (spell.infraID === infraID && !spell.to && !polling.delete(spell.owner)) spell.to = world.clock.now();
    }
    for (const owner of polling) this.spells.push({ infraID, owner, from: world.clock.now() });
  }

  /** Writes the polls into CloudTrail. That is done only when someone looks, since there are so many. */
  deliver(scope, window: { from: string; to: string }) {
    const { world, habits } = this;
    const isReached = (at: number) =>
      !habits.trailIsBusy || (at >= Date.parse(window.from) && at <= Date.parse(window.to));
    const trail = world.sandbox.aws(scope).polls;
    trail.length = 0;
    world.sandbox.aws(scope).trailDelay = habits.trailDelay;
    for (const [pod, { infraID, owner, from, to = Infinity }] of this.spells.entries()) {
      const end = placeOf(owner.scope) === placeOf(scope) ? Math.min(to, world.clock.now() - habits.trailDelay) : 0;
      for (let at = from + 10 * SECOND; at <= end; at += POLLS_EVERY) {
        const caller = `pod ${pod}, session ${Math.floor((at - from) / RENEWS_EVERY)}`;
        if (isReached(at)) trail.push({ infraID, caller, at: new Date(at).toISOString() });
      }
    }
  }

  lost({ infraID, scope, kind, bystander }: Thing) {
    const { world } = this;
    if (kind !== 'instances' || bystander) return;
    world.clock.after(this.habits.relaunchTakes, () => {
      const owner = launcherOf(world, infraID, scope);
      if (!owner) return;
      const isHere = 'uid' in owner;
      const id = launch(world, infraID, scope, (first) => first, isHere, owner);
      this.acted(infraID, `gets the replacement ${id} from its Karpenter ${isHere ? 'here' : 'elsewhere'}`);
    });
  }
}
