/** Brings what earlier releases stored into today's terms. No field is dropped. */
import type { ClusterRecord } from '../model/record.ts';

const OLD_HOLD = 'mass-disappearance';

const renamed = (hold: string): string => (hold === OLD_HOLD ? 'too-many-leaks' : hold);

/** Up to 0.2.0, clusters were held when over half of all vanished together. They stay held, as `too-many-leaks`. */
export function migrated(record: ClusterRecord): ClusterRecord {
  const { spec, status } = record;
  const { massDisappearance: event, holds } = spec;
  if (!event || spec.archivedAt) return record;
  const wasHeld = status.reason === OLD_HOLD || holds?.includes(OLD_HOLD);
  // Another hold may have come first, or the last pass may not have come to a verdict.
  const mayHaveBeenHeld = !event.belowThreshold && !event.orderly && status.verdict !== 'clean';
  if (!wasHeld && !mayHaveBeenHeld) return record;
  const tooManyLeaks = spec.tooManyLeaks ?? { at: event.at, clusters: event.vanished, limit: Math.floor(event.of / 2) };
  return {
    ...record,
    spec: { ...spec, tooManyLeaks, holds: holds?.map(renamed) },
    status: { ...status, reason: status.reason && renamed(status.reason) },
  };
}
