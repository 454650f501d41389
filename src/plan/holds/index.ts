import { apiAnswers } from './api-answers.ts';
import { controlPlaneAlive } from './control-plane-alive.ts';
import type { Held, Hold } from './hold.ts';
import { karpenterActive } from './karpenter-active.ts';
import { keepTag } from './keep-tag.ts';
import { launchedAfterDeletion } from './launched-after-deletion.ts';
import { missingTag } from './missing-tag.ts';
import { optedOut } from './opted-out.ts';
import { paused } from './paused.ts';
import { relaunching } from './relaunching.ts';
import { tooManyLeaks } from './too-many-leaks.ts';
import { unknownHold } from './unknown-hold.ts';
import { unseen } from './unseen.ts';

/** The first that applies gives the verdict its reason. */
const HOLDS: Hold[] = [
  optedOut,
  paused,
  controlPlaneAlive,
  apiAnswers,
  launchedAfterDeletion,
  karpenterActive,
  relaunching,
  unseen,
  tooManyLeaks,
  unknownHold,
  missingTag,
  keepTag,
];

export const holdsOn = (...facts: Parameters<Hold>): Held[] => HOLDS.flatMap((hold) => hold(...facts) ?? []);
