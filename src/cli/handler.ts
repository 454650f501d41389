/** What a command's code is given. */
import type { Grouping } from '../model/history.ts';
import type { Verdict } from '../model/names.ts';
import type { Tags } from '../model/resource.ts';
import type { Time } from '../model/values.ts';
import type { Invocation } from './invocation.ts';

export const GOALS = ['clean', 'empty'] as const;
export type Goal = (typeof GOALS)[number];

/** The options that belong to one command and are no settings. */
export interface CommandOptions {
  only?: string;
  wait?: boolean;
  all?: boolean;
  match?: string[];
  /** For `suspend`, in milliseconds. For `--wait`, what it waits for. */
  for?: number | Goal;
  yes?: boolean;
  override?: boolean;
  reason?: string;
  stop?: string[];
  subnet?: string;
  image?: string;
  instanceType?: string;
  securityGroup?: string[];
  tag?: Tags;
  trust?: string[];
  verdict?: Verdict[];
  /** A time, or how many milliseconds ago. */
  since?: Time | number;
  until?: Time | number;
  peers?: boolean;
  by?: Grouping;
}

/** Resolves to the exit status. */
export type Handler = (run: Invocation, args: string[], options: CommandOptions) => Promise<number>;
