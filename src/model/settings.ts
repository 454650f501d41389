import type { DeletableKind } from './names.ts';

/** The settings that a pass needs. Durations are in milliseconds. */
export interface Settings {
  gracePeriod: number;
  dryRun: boolean;
  /** Globs. Empty stands for every cluster. */
  enforce: string[];
  maxTerminations: number;
  /** The time between two waves of terminations. With 0 there are no waves. */
  canary: number;
  leakLimit: number | 'auto' | 'off';
  /** Always includes instances. */
  resources: DeletableKind[];
  /** KEY=VALUE. Nothing without this tag is deleted. */
  requireTag?: string;
  region: string[];
  account: string[];
  roleArn?: string;
  externalId?: string;
  autoAdopt?: string;
  autoAdoptGrace: number;
  retention: number;
  historyRetention: number;
  ignore: string[];
  eksCheck: boolean;
  cloudtrail: boolean;
  prices: boolean;
  unstick: boolean;
  forceAfter: number;
  liftProtection: boolean;
  finalizer: boolean;
  finalizerTimeout: number;
  /** A watcher records changes between passes, and passes rely on it. */
  watch: boolean;
  react: boolean;
  requestTimeout: number;
  timeout: number;
  namespace: string;
}

/** Where each setting came from, such as `--grace-period` or `default`. */
export type Sources = Partial<Record<keyof Settings, string>>;
