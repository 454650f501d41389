/** The signs of life that a record remembers. Some show only once, and must not be forgotten. */
import { isDeleting } from '../model/cluster.ts';
import { HOLD_REASONS, type HoldReason } from '../model/names.ts';
import type { ClusterRecord, RecordSpec } from '../model/record.ts';
import { isInstanceKind, type Resource } from '../model/resource.ts';
import { HOUR, MINUTE, toTheSecond, toTime } from '../model/values.ts';
import { instancesIn, type Observation } from '../model/observation.ts';
import { controlPlanesOf, whyServingIsUnknown, type Fleet } from '../model/snapshot.ts';
import { firstTermination } from './phase.ts';

/** Teardown itself may still make a leftover or two. Much later, it is a cluster that has been restored somewhere. */
const STRAGGLERS_FOR = HOUR;

/** An API server's pods outlast their control plane by a moment. */
const API_STOPS_WITHIN = MINUTE;

export interface Look {
  observation: Observation;
  /** What it has of the enabled kinds. */
  left: Resource[];
  /** The endpoint at which its API is to be asked, if there is one. */
  endpoint?: string;
  fleet: Fleet;
  now: number;
  looksAgainSoon?: boolean;
}

/** Seeing the cluster live; seeing a new HostedCluster with its infraID already deleting; an adoption. */
type Clearing = 'live' | 'new-life' | 'adoption';

interface Sign<Field extends keyof RecordSpec> {
  /** Its value after a look. Those without this are learned by an event of their own. */
  learn?: (record: ClusterRecord, look: Look) => RecordSpec[Field];
  clearedBy: Clearing[];
  /** Set if `adopt` takes the cluster only with --override while `detail` gives a sentence. That lifts the hold for good. */
  override?: { hold: Overridable; detail: (spec: RecordSpec) => string | undefined };
}

export type Overridable = Extract<HoldReason, 'paused' | 'api-answers' | 'karpenter-active'>;

const ANY: Clearing[] = ['live', 'new-life', 'adoption'];

const madeAt = ({ createdAt = '' }: Resource): number => Date.parse(createdAt);
const asSign = (one: Resource | undefined): RecordSpec['relaunch'] =>
  one?.createdAt === undefined ? undefined : { id: one.id, at: one.createdAt };
const launchesIn = (observation: Observation): Resource[] => [
  ...instancesIn(observation),
  ...(observation.terminated?.value ?? []),
];

/** Nothing here can have made what is newer than this. NaN while something here can. */
const cutoffOf = ({ adoption, hostedCluster }: RecordSpec): number =>
  Date.parse(adoption?.at ?? hostedCluster?.stoppedAt ?? '');

/** Serving it here again explains no launch from before that, nor one that replaces what we terminated meanwhile. */
function launchFromOutage(record: ClusterRecord, observation: Observation): Resource | undefined {
  const { adoption, hostedCluster } = record.spec;
  if (adoption || !hostedCluster?.outage) return undefined;
  const { startedAt, endedAt } = hostedCluster.outage;
  const until = firstTermination(record, startedAt) <= Date.parse(endedAt) ? Infinity : Date.parse(endedAt);
  return launchesIn(observation).find((one) => madeAt(one) > Date.parse(startedAt) && madeAt(one) <= until);
}

/** An adoption covers no later resource of any kind. */
function lateLaunch(record: ClusterRecord, { observation, left }: Look): RecordSpec['relaunch'] {
  const { spec } = record;
  const slack = ({ kind }: Resource): number => (spec.adoption || isInstanceKind(kind) ? 0 : STRAGGLERS_FOR);
  const late = [...launchesIn(observation), ...left].find((one) => madeAt(one) > cutoffOf(spec) + slack(one));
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
  const heard = look.endpoint === undefined ? 'silent' : look.observation.api?.value;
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
  disowned: { clearedBy: ['live', 'adoption'] },
  foreign: { clearedBy: ['live', 'adoption'] },
  pausedAt: {
    clearedBy: ['live'],
    override: {
      hold: 'paused',
      detail: ({ pausedAt }) => pausedAt && `it was paused at ${toTheSecond(pausedAt)}, as for a migration`,
    },
  },
  api: {
    learn: apiHistory,
    // An adoption that one missed answer let through without --override must still wait out the silence.
    clearedBy: ['live', 'new-life'],
    override: {
      hold: 'api-answers',
      detail: ({ api }) => (api && !api.silentSince ? 'its API server answers' : undefined),
    },
  },
  karpenterActiveAt: {
    learn: ({ spec }, { observation }) => spec.karpenterActiveAt ?? observation.trail?.value,
    clearedBy: ANY,
    override: {
      hold: 'karpenter-active',
      detail: ({ karpenterActiveAt: at }) => at && `a Karpenter asked EC2 for its instances at ${toTheSecond(at)}`,
    },
  },
  relaunch: { learn: lateLaunch, clearedBy: ANY },
  relaunching: { learn: replacement, clearedBy: ANY },
  quietSince: { learn: quietSince, clearedBy: ANY },
  holds: { clearedBy: ['live', 'adoption'] },
  tooManyLeaks: { clearedBy: ANY },
};

const ROWS = Object.entries(SIGNS) as [keyof RecordSpec, Sign<keyof RecordSpec>][];

/** The signs that outlast `clearing`; with none, all of them. */
export const signsAfter = (spec: RecordSpec | undefined, clearing?: Clearing): Partial<RecordSpec> =>
  Object.fromEntries(
    ROWS.filter(([field, { clearedBy }]) => spec?.[field] && !(clearing && clearedBy.includes(clearing))).map(
      ([field]) => [field, spec?.[field]],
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
