import type { Failure } from '../model/failure.ts';
import { ANNOTATION, PROGRAM } from '../model/names.ts';
import type { Suspension } from '../model/record.ts';
import type { Holder, Remains } from '../model/remains.ts';
import type { Report } from '../model/report.ts';
import { annotateRecord, chain, commandLine } from '../model/shell.ts';
import { waitsForNodeClaims } from '../plan/cause.ts';
import type { ClusterPlan } from '../plan/cluster-plan.ts';
import type { Snapshot } from '../model/snapshot.ts';

/** What is known of the passes, whose settings and rights may not be those of whoever asks. */
export interface Passes {
  lastPass?: Report;
  suspension?: Suspension;
  /** Why nobody can read the brake, which stops deletions as a suspension does. */
  brakeDamage?: string;
  /** A dry run with the asker's settings would write nothing. */
  isWhatIf: boolean;
}

/** What only `explain` asks AWS. */
export interface Details {
  remains?: Remains;
  /** By the ID of each resource that AWS refused to delete because it is in use. */
  holders?: Map<string, Holder[] | Failure>;
}

/** A plan beside all that it is explained from. */
export type Explained = ClusterPlan & Snapshot & Passes & Details;

export const DOCTOR = commandLine(PROGRAM, 'doctor');

/** Whether `reap-now` would bring its end nearer. It does not skip a wait for CloudTrail, or for an API to stay silent. */
export const canSkipGrace = ({ proof, isPastGrace, waitsFor }: Explained): boolean =>
  proof !== undefined && !isPastGrace && waitsFor === undefined;

/**
 * The one line that sees this cluster to its end, whatever the scheduled passes are set to do. It skips what is left of
 * the grace period, and `--wait` lasts through CloudTrail's wait and the waves. It also waits for the control plane to
 * go, so one that waits for Karpenter's NodeClaims must be unstuck.
 */
export function reapToTheEnd(plan: Explained, ...flags: string[]): string {
  const { infraID, isEnforced, here } = plan;
  const unstick = here.controlPlane && waitsForNodeClaims(here.controlPlane) ? ['--unstick'] : [];
  const enforce = isEnforced ? [] : [`--enforce=${infraID}`];
  const reap = commandLine(
    PROGRAM,
    'reap',
    `--only=${infraID}`,
    ...flags,
    ...unstick,
    ...enforce,
    '--no-dry-run',
    '--wait',
  );
  return canSkipGrace(plan) ? chain(annotateRecord(infraID, `${ANNOTATION.reapNow}=true`), reap) : reap;
}
