/** The signs of life that a record remembers. Some show only once, and must not be forgotten. */
import { isDeleting } from '../model/cluster.ts';
import { HOLD_REASONS, type HoldReason } from '../model/names.ts';
import type { ClusterRecord, RecordSpec } from '../model/record.ts';
import { isInstanceKind, isKarpenterKind, type Resource } from '../model/resource.ts';
import { MINUTE, toTheSecond, toTime, type Time } from '../model/values.ts';
import { instancesIn, resourcesIn, type Observation } from '../model/observation.ts';
import { controlPlanesOf, whyServingIsUnknown, type Fleet } from '../model/snapshot.ts';
import { firstTermination, restartedAt } from './phase.ts';

/** Our own Karpenter's pod, and the rest of a teardown, may still make a leftover or two for this long after the stop. */
const STRAGGLERS_FOR = 3 * MINUTE;

/** An API server that hangs as it dies can answer for minutes. One that answers after this long runs elsewhere. */
const API_IS_DEAD_AFTER = 10 * MINUTE;

/** An API server's pods outlast their control plane by a moment. */
const API_STOPS_WITHIN = MINUTE;

export interface Look {
  observation: Observation;
  /** What it has of the enabled kinds. */
  left: Resource[];
  /** The addresses at which its API is to be asked. */
  endpoints: string[];
  fleet: Fleet;
  now: number;
  looksAgainSoon?: boolean;
}

/**
 * What can end a sign. Each is given only the signs that it is the stronger evidence against.
 * - `appeared`: a HostedCluster has the infraID, and is live or new. It may be no more than an old manifest.
 * - `live`: that HostedCluster is not being deleted.
 * - `came-back`: it is live, and if it is a new one, a control plane here has served it.
 * - `go-ahead`: a person has adopted it only to lift `too-many-leaks` or `unseen`.
 * - `adoption`: any other adoption by a person.
 */
export type Clearing = 'appeared' | 'live' | 'came-back' | 'go-ahead' | 'adoption';

interface Sign<Field extends keyof RecordSpec> {
  /** Its value after a look. Those without this are learned by an event of their own. */
  learn?: (record: ClusterRecord, look: Look) => RecordSpec[Field];
  clearedBy: Clearing[];
  /** Set if `adopt` takes the cluster only with --override while `detail` gives a sentence. That lifts the hold for good. */
  override?: { hold: Overridable; detail: (spec: RecordSpec) => string | undefined };
}

export type Overridable = Extract<HoldReason, 'paused' | 'api-answers' | 'karpenter-active'>;

const madeAt = ({ createdAt = '' }: Resource): number => Date.parse(createdAt);
const asSign = (one: Resource | undefined): RecordSpec['relaunch'] =>
  one?.createdAt === undefined ? undefined : { id: one.id, at: one.createdAt };
const launchesIn = (observation: Observation): Resource[] => [
  ...instancesIn(observation),
  ...(observation.terminated?.value ?? []),
];

/** Nothing here can have made what is newer than this. NaN while something here can. */
const cutoffOf = (spec: RecordSpec): number => Date.parse(restartedAt(spec) ?? spec.hostedCluster?.stoppedAt ?? '');

/** Serving it here again explains no launch from before that, nor one that replaces what we terminated meanwhile. */
function launchFromOutage(record: ClusterRecord, observation: Observation): Resource | undefined {
  const { hostedCluster } = record.spec;
  if (restartedAt(record.spec) || !hostedCluster?.outage) return undefined;
  const { startedAt, endedAt } = hostedCluster.outage;
  const until = firstTermination(record, startedAt) <= Date.parse(endedAt) ? Infinity : Date.parse(endedAt);
  return launchesIn(observation).find((one) => madeAt(one) > Date.parse(startedAt) && madeAt(one) <= until);
}

/** Our own Karpenter makes launch templates for as long as its pod runs, with or without its API. NaN while it does. */
function ownKarpenterStopped({ hostedCluster }: RecordSpec): number {
  const { servedHere, ownKarpenter, stoppedAt } = hostedCluster ?? {};
  if (servedHere) return NaN;
  return Math.max(Date.parse(stoppedAt ?? '') || 0, ownKarpenter ? Date.parse(ownKarpenter.stoppedAt ?? '') : 0);
}

/** The same for one resource. An adoption covers no later one, but it does not stop our own Karpenter. */
function cutoffFor({ kind }: Resource, spec: RecordSpec): number {
  if (isInstanceKind(kind)) return cutoffOf(spec);
  const cutoff = cutoffOf(spec) + (restartedAt(spec) ? 0 : STRAGGLERS_FOR);
  return isKarpenterKind(kind) ? Math.max(cutoff, ownKarpenterStopped(spec) + STRAGGLERS_FOR) : cutoff;
}

/** What Karpenter makes counts whether or not its kind is turned on. */
function lateLaunch(record: ClusterRecord, { observation, left }: Look): RecordSpec['relaunch'] {
  const { spec } = record;
  const karpenters = (resourcesIn(observation) ?? []).filter(({ kind }) => isKarpenterKind(kind));
  const late = [...launchesIn(observation), ...karpenters, ...left].find((one) => madeAt(one) > cutoffFor(one, spec));
  return spec.relaunch ?? asSign(late ?? launchFromOutage(record, observation));
}

function replacement(record: ClusterRecord, { observation }: Look): RecordSpec['relaunching'] {
  const { spec } = record;
  const after = spec.relaunching ? Date.parse(spec.relaunching.at) : firstTermination(record);
  const [newest] = launchesIn(observation)
    .filter((one) => madeAt(one) > after && !(madeAt(one) > cutoffOf(spec)))
    .sort((a, b) => madeAt(b) - madeAt(a));
  return asSign(newest) ?? spec.relaunching;
}

function apiHistory({ spec: { api, infraID, hostedCluster } }: ClusterRecord, look: Look): RecordSpec['api'] {
  const now = toTime(look.now);
  const heard = look.endpoints.length === 0 ? 'silent' : look.observation.api?.value;
  if (heard === 'silent') return api && { ...api, silentSince: api.silentSince ?? now };
  // Scaling the control plane here up again does not explain away an answer that came while it was down.
  if (heard !== 'answers' || (api && !api.silentSince && !api.stopping)) return api;
  // One that falls silent and then answers again is not stopping.
  const isGoing = controlPlanesOf(look.fleet, infraID).every(isDeleting);
  const mayBeStopping = isGoing && (api ? !api.silentSince : look.looksAgainSoon);
  if (mayBeStopping && look.now < Date.parse(hostedCluster?.stoppedAt ?? '') + API_STOPS_WITHIN)
    return { answeredAt: api?.answeredAt ?? now, stopping: true };
  // An answer that may have been our own control plane's holds nothing, but one silence after it is not enough either.
  return { answeredAt: now, silentSince: whyServingIsUnknown(look.fleet, infraID) && now };
}

function answerFromElsewhere({ spec }: ClusterRecord, { observation, endpoints, fleet }: Look): Time | undefined {
  const { api } = observation;
  const deadAt = Date.parse(spec.hostedCluster?.stoppedAt ?? '') + API_IS_DEAD_AFTER;
  const isLate = api?.value === 'answers' && api.at >= deadAt && !whyServingIsUnknown(fleet, spec.infraID);
  if (spec.answeredElsewhereAt || !isLate) return spec.answeredElsewhereAt;
  // Names are used again, and a later cluster here answers at the same address until its own teardown is over.
  const isAnothers = [...fleet.byUID.values()].some(
    ({ infraID, endpoint = '' }) => infraID !== spec.infraID && endpoints.includes(endpoint),
  );
  return isAnothers ? undefined : toTime(api.at);
}

function quietSince({ spec }: ClusterRecord, { observation, fleet, now }: Look): RecordSpec['quietSince'] {
  const { instances } = observation.kinds;
  const launches = observation.terminated?.value;
  if (!controlPlanesOf(fleet, spec.infraID).some(isDeleting) || instances?.value?.length) return undefined;
  if (!instances?.value || !launches) return spec.quietSince;
  const since = spec.quietSince && toTheSecond(spec.quietSince);
  return since && !launches.some((one) => madeAt(one) >= Date.parse(since)) ? spec.quietSince : toTime(now);
}

export const ownKarpenterRuns = ({ hostedCluster }: RecordSpec): boolean =>
  hostedCluster?.ownKarpenter !== undefined && !hostedCluster.ownKarpenter.stoppedAt;

const SIGNS: { [Field in keyof RecordSpec]?: Sign<Field> } = {
  disowned: { clearedBy: ['came-back', 'adoption'] },
  foreign: { clearedBy: ['came-back', 'adoption'] },
  restoredBy: { clearedBy: ['live', 'adoption'] },
  reappeared: { clearedBy: ['came-back'] },
  inheritedGrace: { clearedBy: [] },
  pausedAt: {
    clearedBy: ['came-back'],
    override: {
      hold: 'paused',
      detail: ({ pausedAt }) => pausedAt && `it was paused at ${toTheSecond(pausedAt)}, as for a migration`,
    },
  },
  api: {
    learn: apiHistory,
    // An adoption that one missed answer let through without --override must still wait out the silence.
    clearedBy: ['came-back'],
    override: {
      hold: 'api-answers',
      detail: ({ api, answeredElsewhereAt: at }) => {
        if (api && !api.silentSince) return 'its API server answers';
        return at && `its API server still answered at ${toTheSecond(at)}, long after it had stopped here`;
      },
    },
  },
  answeredElsewhereAt: { learn: answerFromElsewhere, clearedBy: ['came-back'] },
  karpenterActiveAt: {
    learn: ({ spec }, { observation }) => spec.karpenterActiveAt ?? observation.trail?.value,
    clearedBy: ['came-back', 'adoption'],
    override: {
      hold: 'karpenter-active',
      detail: ({ karpenterActiveAt: at }) => at && `a Karpenter asked EC2 for its instances at ${toTheSecond(at)}`,
    },
  },
  relaunch: { learn: lateLaunch, clearedBy: ['came-back', 'adoption'] },
  relaunching: { learn: replacement, clearedBy: ['appeared', 'adoption'] },
  quietSince: { learn: quietSince, clearedBy: ['appeared', 'adoption'] },
  holds: { clearedBy: ['came-back', 'go-ahead', 'adoption'] },
  unseenAt: { clearedBy: ['came-back', 'go-ahead', 'adoption'] },
  tooManyLeaks: { clearedBy: ['came-back', 'go-ahead', 'adoption'] },
};

const ROWS = Object.entries(SIGNS) as [keyof RecordSpec, Sign<keyof RecordSpec>][];

/** The signs that outlast all of the `clearings`. */
export const signsAfter = (spec: RecordSpec, ...clearings: Clearing[]): Partial<RecordSpec> =>
  Object.fromEntries(
    ROWS.filter(([field, { clearedBy }]) => spec[field] && !clearings.some((one) => clearedBy.includes(one))).map(
      ([field]) => [field, spec[field]],
    ),
  );

export const signsLearned = (record: ClusterRecord, look: Look): Partial<RecordSpec> =>
  Object.fromEntries(ROWS.flatMap(([field, { learn }]) => (learn ? [[field, learn(record, look)]] : [])));

/** The signs that stand in the way of `adopt`. */
export const signsToOverride = (spec: RecordSpec): { sign: Overridable; detail: string }[] =>
  ROWS.flatMap(([, { override }]) => {
    const detail = override?.detail(spec);
    return override && detail ? [{ sign: override.hold, detail }] : [];
  });

export const isOverridden = ({ spec }: ClusterRecord, hold: Overridable): boolean =>
  spec.adoption?.overrides?.includes(hold) ?? false;

export const isOverridable = (sign: string): sign is Overridable =>
  ROWS.some(([, { override }]) => override?.hold === sign);

/** The holds that another release has put on it, and that this one cannot judge. */
export function unknownHolds({ spec, status }: ClusterRecord): string[] {
  const all = new Set([...(spec.holds ?? []), ...(status.verdict === 'held' && status.reason ? [status.reason] : [])]);
  return [...all].filter((reason) => !HOLD_REASONS.some((known) => known === reason));
}
