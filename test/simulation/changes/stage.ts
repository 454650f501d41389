import { HOME } from '../../../src/sandbox/sandbox.ts';
import type { Pick } from '../resources.ts';
import { OTHER_ACCOUNT, OTHER_REGION, type World } from '../world.ts';

export interface Stage {
  world: World;
  infraID: string;
  pick: Pick;
  /** Annotates the ClusterRecord, and tells the oracle. */
  annotateRecord(key: string, value?: string): void;
  /** Replaces the ClusterRecord with its backup, and tells the oracle. Says whether it did. */
  restoreRecord(): boolean;
  /** For a change that reaches beyond its own cluster. */
  touch(infraID: string): void;
}

/** Each says what it did, or nothing if it does not apply. */
export type Changes = Record<string, (stage: Stage) => string | undefined>;

export const somePlace = (pick: Pick) => pick(HOME, HOME, HOME, HOME, HOME, OTHER_REGION, OTHER_ACCOUNT);

export function revise({ world, infraID }: Stage, change: object) {
  const version = { ...world.latest(infraID), ...change };
  world.versions.get(infraID).push(version);
  world.kube.edit(version.life.name, {
    annotations: version.annotations,
    pausedUntil: version.paused ? 'true' : undefined,
  });
}
