/**
 * What is promised about one resource, whether or not its cluster runs: proof, grace and what people have said. The
 * facts are either the truth or what a pass was told. The signs of a cluster that runs elsewhere are in traces.ts.
 */
import { OUR_TAG, isMachine, placeOf, type Life, type Thing, type Version, type World } from '../world.ts';
import { isEnforced } from './controls.ts';
import type { Memory, Word } from './oracle.ts';

const PREFIX = 'karpenter-reaper.io/';
const DURATIONS = { '0': 0, '5m': 5 * 60_000, '2h': 2 * 3_600_000 };

export interface Facts {
  now: number;
  settings;
  world: World;
  memory: Memory;
  word: Word;
  /** Those with the infraID. */
  hostedClusters: { account: string; region: string; deletionTimestamp?: string; finalizers: string[] }[];
  controlPlanes: { deletionTimestamp?: string }[];
  isBraked: boolean;
  onPeer: boolean;
  onEKS: boolean;
  tags: Record<string, string>;
  /** The cluster's instances in this place. */
  instances: { bornAt: number; tags: Record<string, string> }[];
}

export type Ruling =
  { objection: string } | { basis: string; forced: boolean; gracePeriod: number; adoption?; version?: Version };

/**
 * The record's annotations win. Those that hasten a deletion do not carry over to a later life; with `surely`, nor do
 * those that were written before the record knew the life.
 */
export function saidOf(word: Word, { gracePeriod }, version?: Version, surely = false): Record<string, string> {
  const usualGrace = DURATIONS[version?.annotations[`${PREFIX}grace-period`]] ?? gracePeriod;
  const isStale = (key, { value, life, isKnown }) =>
    (value === 'true' || (key.endsWith('grace-period') && DURATIONS[value] < usualGrace)) &&
    version &&
    (version.life.index > life || (surely && !isKnown));
  const onRecord = Object.entries(word.annotations).filter(([key, annotation]) => !isStale(key, annotation));
  const all = [...Object.entries(version?.annotations ?? {}), ...onRecord.map(([key, { value }]) => [key, value])];
  return Object.fromEntries(all.map(([key, value]) => [key.slice(PREFIX.length), value]));
}

export const isOptedOut = (said) => (said.enabled ?? 'true') !== 'true';

const BALANCERS = ['load-balancers', 'target-groups', 'security-groups'];

export function isEnabled(kind: string, said, settings, version?: Version) {
  if (kind === 'instances') return true;
  if (kind === 'machines' ? !version : BALANCERS.includes(kind) && version?.life.keepsBalancers) return false;
  return settings.resources.includes(kind) && said.resources === undefined;
}

export const isKept = (tags) =>
  (tags[`${PREFIX}keep`] ?? 'false') !== 'false' ||
  'hypershift.openshift.io/do-not-delete' in tags ||
  Object.keys(tags).filter((key) => key.startsWith('kubernetes.io/cluster/')).length > 1;

export const isMarked = (mark: string, thing: Thing, tags, said) =>
  said[mark] === 'true' || (isMachine(thing) && tags[PREFIX + mark] === 'true');

function outright(thing: Thing, facts: Facts) {
  const isLive = (cluster) => !cluster.deletionTimestamp && placeOf(cluster) === placeOf(thing.scope);
  if (thing.bystander) return 'bystander';
  if (facts.isBraked) return 'brake';
  if (facts.hostedClusters.some(isLive)) return 'live';
  if (facts.onEKS) return 'eks-cluster';
  if (facts.onPeer) return 'other-management-cluster';
  if (facts.settings.ignore.includes(thing.infraID)) return 'ignored';
  if (isKept(facts.tags)) return 'keep-tag';
}

/** A `disown` stands until a control plane here has served a later life. */
export const isDisowned = (word: Word, world: World, life?: Life) =>
  word.disowned >= (world.lastServed(life)?.index ?? -1);

/** The proof, with what has been learned since and when its grace period started. */
function proofOf(thing: Thing, { world, word, memory, settings, instances }: Facts, version?: Version) {
  const place = placeOf(thing.scope);
  const { adoption } = word;
  const life = version?.life.index ?? -1;
  if (adoption && life <= adoption.life) {
    return adoption.place === place ? { basis: 'adoption', adoption, learned: adoption.learned } : undefined;
  }
  if (isDisowned(word, world, version?.life)) return undefined;
  if (version) {
    return placeOf(version.life.scope) === place ? { basis: 'sighting', learned: memory.of(version.life) } : undefined;
  }
  const graceFrom = memory.taggedSince.get(place);
  if (settings.autoAdopt && graceFrom && instances.every(({ tags }) => OUR_TAG in tags)) {
    return { basis: 'auto-adoption', learned: { graceFrom } };
  }
}

/** Only our own finalizer keeps a HostedCluster that would otherwise be gone. */
export const isGone = (hostedClusters) =>
  hostedClusters.every(({ finalizers }) => finalizers.join() === `${PREFIX}teardown`);

const periodOf = (settings, basis: string, said) =>
  DURATIONS[said['grace-period']] ?? settings[basis === 'auto-adoption' ? 'autoAdoptGrace' : 'gracePeriod'];

function isInGrace(thing: Thing, { now, settings, word, tags }: Facts, { basis, adoption, learned }, said) {
  const period = periodOf(settings, basis, said);
  // After its API has answered, only a mark on the record can have been meant for this cluster's end.
  if (!adoption?.overridesAPI && now < learned.answeredAt + period) return !(`${PREFIX}reap-now` in word.annotations);
  if (isMarked('reap-now', thing, tags, said)) return false;
  if (settings.finalizer && learned.teardownOver && !('grace-period' in said)) return false;
  return !(now >= learned.graceFrom + period);
}

/** `version` is what the HostedCluster is taken to have said last. */
export function rule(thing: Thing, facts: Facts, version?: Version): Ruling {
  const plain = outright(thing, facts);
  if (plain) return { objection: plain };
  const proof = proofOf(thing, facts, version);
  if (!proof) return { objection: 'no-proof' };
  if (proof.learned.foreign) return { objection: 'proof-ended' };

  const own = version && placeOf(version.life.scope) === placeOf(thing.scope) ? version : undefined;
  const said = saidOf(facts.word, facts.settings, own);
  if (isOptedOut(said)) return { objection: 'opted-out' };
  if (!isEnabled(thing.kind, said, facts.settings, own)) return { objection: 'kind-not-enabled' };
  if (thing.kind === 'machines' && proof.basis !== 'sighting' && !proof.adoption?.hadProof)
    return { objection: 'adopted-machine' };
  if (!isEnforced(facts.settings, thing.infraID, thing.scope.account, own)) return { objection: 'not-enforced' };
  if (own?.paused && !proof.adoption?.overridesPause) return { objection: 'paused' };
  const hasLivePlane = facts.controlPlanes.some(({ deletionTimestamp }) => !deletionTimestamp);
  if (hasLivePlane && isGone(facts.hostedClusters)) return { objection: 'control-plane-alive' };
  // An annotation has no time, so one that is written just after a new life began may be taken for the old one's.
  const readings = [said, saidOf(facts.word, facts.settings, own, true)];
  if (readings.every((one) => isInGrace(thing, facts, proof, one))) return { objection: 'grace' };
  const { basis, adoption } = proof;
  const forced = isMarked('force', thing, facts.tags, said);
  const gracePeriod = Math.min(...readings.map((one) => periodOf(facts.settings, basis, one)));
  return { basis, adoption, version: own, forced, gracePeriod };
}
