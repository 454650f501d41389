import { looksLikeOurs } from '../model/lookalike.ts';
import { TAG } from '../model/names.ts';
import { lacksTag } from '../model/required-tag.ts';
import { clustersNamedIn, type Resource } from '../model/resource.ts';
import type { Settings } from '../model/settings.ts';
import { parseBoolean } from '../model/values.ts';

export type KeepReason = 'keep-tag' | 'do-not-delete' | 'two-clusters';

/** A key that is misspelt, or meant as an annotation, was still put there by someone who wants the resource kept. */
function asksToKeep([key, value]: [string, string]): boolean {
  if (!looksLikeOurs(key)) return false;
  if (/enabled?\W*$/i.test(key)) return parseBoolean(value) !== true;
  return /keep|protect|retain|skip|ignore|disable|opt.?out|delete/i.test(key) && parseBoolean(value) !== false;
}

/** Why a resource's own tags forbid deleting it. */
export function keptByTag({ tags }: Pick<Resource, 'tags'>): KeepReason | undefined {
  const entries = Object.entries(tags);
  if (entries.some(asksToKeep)) return 'keep-tag';
  if (entries.some(([key, value]) => key.toLowerCase() === TAG.doNotDelete && parseBoolean(value) !== false))
    return 'do-not-delete';
  return new Set(clustersNamedIn(tags)).size > 1 ? 'two-clusters' : undefined;
}

/** Why its tags forbid deleting it: one that it has, or the required one that it lacks. */
export const whyKept = (resource: Resource, { requireTag }: Settings): KeepReason | 'missing-tag' | undefined =>
  keptByTag(resource) ?? (lacksTag(resource.tags, requireTag) ? 'missing-tag' : undefined);

export const SERVES_OTHERS = 'serves-others';

/**
 * The IDs of a cluster's balancers that have a healthy target which is not the cluster's, and of their groups. A person
 * types the name in the controller's tag, and may have copied a dead cluster's.
 */
export function servingOthers(resources: Resource[]): Set<string> {
  const own = new Set(resources.map(({ id }) => id));
  const serving = resources.filter(({ traffic }) => traffic?.targets.some((target) => !own.has(target)));
  return new Set(serving.flatMap(({ id, traffic }) => [id, ...(traffic?.groups ?? [])]));
}
