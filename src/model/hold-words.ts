import type { HoldReason } from './names.ts';

const HOLD_WORDS: Record<HoldReason, string> = {
  'opted-out': 'an annotation opts it out, or cannot be read',
  paused: 'it was seen paused, which is how a migration starts',
  'control-plane-alive': 'its control plane is still there and is not being deleted',
  'api-answers': 'its API server still answers',
  'launched-after-deletion': 'something launched an instance after its deletion, and may still run it',
  'karpenter-active': 'CloudTrail shows that a Karpenter elsewhere still polls for its instances',
  relaunching: 'its control plane here replaces the instances that are terminated',
  unseen: 'the watcher did not see it go, and may have missed a pause or an opt-out',
  'too-many-leaks': 'it leaked on a day when more clusters did than --leak-limit allows',
  'missing-tag': 'what is left lacks the tag of --require-tag',
  'keep-tag': 'all that is left is kept by a tag',
};

/** What a hold means, in words that are the same for every cluster. */
export const holdInWords = (reason: string): string =>
  (HOLD_WORDS as Partial<Record<string, string>>)[reason] ?? 'another release held it';
