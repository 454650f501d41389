import { PROGRAM } from './names.ts';
import type { Suspension } from './record.ts';
import { toTime } from './values.ts';

/** The brake that the reaper sets itself, when people's latest words may be missing from the records. */
export function ownSuspension(after: 'gap' | 'restore', what: string, now: number, gracePeriod: number): Suspension {
  const reason = `${what}, so a suspension, opt-out or disown may have been lost`;
  return { by: PROGRAM, at: toTime(now), reason, until: toTime(now + gracePeriod), after };
}

const endOf = ({ until }: Suspension): number => (until === undefined ? Infinity : Date.parse(until));

export const outlasts = (next: Suspension, current: Suspension | undefined): boolean =>
  current === undefined || endOf(next) > endOf(current);
