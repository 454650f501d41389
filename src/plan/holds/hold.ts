import type { Blocker } from '../../model/explanation.ts';
import type { HoldReason } from '../../model/names.ts';
import type { ClusterRecord } from '../../model/record.ts';
import type { Resource } from '../../model/resource.ts';
import { reaperCommand } from '../../model/shell.ts';
import type { Snapshot } from '../../model/snapshot.ts';

export interface Held extends Blocker {
  reason: HoldReason;
}

/** A reason not to reap a cluster that we have proof of. `left` is what it has of the enabled kinds. */
export type Hold = (record: ClusterRecord, snapshot: Snapshot, left: Resource[]) => Held | undefined;

/** The cure for a hold that suspects that the cluster lives on. The first command is the one that deletes nothing. */
export const adoptOrDisown = (
  { spec }: ClusterRecord,
  ...adoptFlags: string[]
): Pick<Blocker, 'cure' | 'commands'> => ({
  cure: 'If it has moved to another management cluster, disown it. If you are sure that it is dead, adopt it.',
  commands: [reaperCommand('disown', spec.infraID), reaperCommand('adopt', spec.infraID, ...adoptFlags)],
});
