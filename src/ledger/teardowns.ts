/** A record's list of teardowns. */
import type { ClusterRecord, RecordStatus } from '../model/record.ts';
import type { TeardownState, Teardown } from '../model/teardown.ts';
import type { Time } from '../model/values.ts';
import { leftAt } from './phase.ts';

/** As many as a record has terminations. CI may use one infraID again and again. */
const MOST_TEARDOWNS = 200;

/** That of the HostedCluster that the record saw last, if that was deleted. */
export const currentTeardown = ({ spec, status }: ClusterRecord): Teardown | undefined =>
  status.teardowns?.findLast(({ at }) => at === leftAt(spec.hostedCluster));

/** Without one that was cut short: its cluster came back, or turned out to have moved. */
export function countedTeardowns({ teardowns = [] }: RecordStatus): Teardown[] | undefined {
  const counted = teardowns.filter(({ serial }) => serial !== undefined);
  return counted.length > 0 ? counted : undefined;
}

/** The list after a pass with that serial number. A run without one leaves the counting to the next. */
export function teardownsAfter(status: RecordStatus, state: TeardownState, serial?: number): Teardown[] | undefined {
  const { teardown, isFinal, isEnded } = state;
  if (!teardown) return countedTeardowns(status);
  const numbered = {
    ...teardown,
    serial: teardown.serial ?? (isFinal ? serial : undefined),
    endSerial: teardown.endSerial ?? (isEnded ? serial : undefined),
  };
  return [...(countedTeardowns(status) ?? []).filter(({ at }) => at !== teardown.at), numbered].slice(-MOST_TEARDOWNS);
}

/** The last that had begun by then. */
export const teardownBefore = ({ teardowns }: RecordStatus, time: Time): Teardown | undefined =>
  teardowns?.findLast(({ at }) => Date.parse(at) <= Date.parse(time));

export const teardownSerials = ({ teardowns = [] }: RecordStatus): number[] =>
  teardowns.flatMap(({ serial, endSerial }) => [serial ?? [], endSerial ?? []].flat());
