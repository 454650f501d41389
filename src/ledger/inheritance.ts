/** What a HostedCluster takes over from an earlier one with its infraID: all that delays a deletion, and nothing that hastens one. */
import { ANNOTATION } from '../model/names.ts';
import type { ClusterRecord, RecordSpec } from '../model/record.ts';
import type { Settings } from '../model/settings.ts';
import { parseBoolean, parseDuration, toTime } from '../model/values.ts';

type Annotations = Record<string, string>;

const HASTEN_IF_TRUE: string[] = [ANNOTATION.enabled, ANNOTATION.force, ANNOTATION.reapNow];

/**
 * The `earlier` annotations that cannot delete more, or sooner, than the new cluster's `own` would. That of a grace period
 * depends on the settings, so `withoutShorterGrace` decides it.
 */
export function lasting(earlier: Annotations, own: Annotations = {}): Annotations {
  const hastens = ([key, value]: [string, string]): boolean =>
    key === ANNOTATION.resources ? key in own : HASTEN_IF_TRUE.includes(key) && parseBoolean(value) === true;
  return Object.fromEntries(Object.entries(earlier).filter((annotation) => !hastens(annotation)));
}

export const withoutGrace = (annotations: Annotations): Annotations =>
  Object.fromEntries(Object.entries(annotations).filter(([key]) => key !== ANNOTATION.gracePeriod));

/** What the record's HostedCluster said, kept for the time until a control plane has served its successor. */
export function reappearance(spec: RecordSpec, own: Annotations, now: number): RecordSpec['reappeared'] {
  const { hostedCluster: last, reappeared: before } = spec;
  return {
    at: before?.at ?? toTime(now),
    endpoint: before?.endpoint ?? last?.endpoint,
    annotations: lasting({ ...last?.annotations, ...before?.annotations }, own),
  };
}

const graceIn = (annotations: Annotations | undefined): number | undefined =>
  parseDuration(annotations?.[ANNOTATION.gracePeriod] ?? '');

/** Drops each grace period that was meant for an earlier HostedCluster, if it is shorter than this one would get without it. */
export function withoutShorterGrace(record: ClusterRecord, { gracePeriod }: Settings): ClusterRecord {
  const { annotations, spec } = record;
  if (!spec.reappeared && spec.inheritedGrace === undefined) return record;
  const own = graceIn(spec.hostedCluster?.annotations) ?? gracePeriod;
  const earlier = graceIn(spec.reappeared?.annotations) ?? own;
  const reappeared =
    spec.reappeared && earlier < own
      ? { ...spec.reappeared, annotations: withoutGrace(spec.reappeared.annotations) }
      : spec.reappeared;

  // Once someone has changed the annotation, it is meant for this HostedCluster.
  const isInherited = annotations[ANNOTATION.gracePeriod] === spec.inheritedGrace;
  const isShorter = isInherited && (graceIn(annotations) ?? Infinity) < Math.max(own, earlier);
  return {
    ...record,
    annotations: isShorter ? withoutGrace(annotations) : annotations,
    spec: { ...spec, reappeared, inheritedGrace: isInherited && !isShorter ? spec.inheritedGrace : undefined },
  };
}
