import { looksLikeOurs } from '../model/lookalike.ts';
import { TAG } from '../model/names.ts';
import { chargesOfRemnant, type Remnant } from '../model/remains.ts';
import { lacksTag } from '../model/required-tag.ts';
import { clustersNamedIn, hasTargets, isShuttingDown, type Resource } from '../model/resource.ts';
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
export const whyKept = (
  resource: Pick<Resource, 'tags'>,
  { requireTag }: Settings,
): KeepReason | 'missing-tag' | undefined =>
  keptByTag(resource) ?? (lacksTag(resource.tags, requireTag) ? 'missing-tag' : undefined);

/** Whether it bills by the hour, with no tag to say that someone wants it. */
export const billsUnasked = (remnant: Remnant): boolean =>
  chargesOfRemnant(remnant).some(({ quantity }) => quantity > 0) && !keptByTag(remnant);

export const SERVES_OTHERS = 'serves-others';

/**
 * The IDs of what serves anything that is not about to be deleted, and of its groups. That may be a machine that we
 * keep, or another cluster's: a person types the name in the controller's tag, and may have copied a dead cluster's.
 */
export function servingOthers(resources: Resource[], isKept: (resource: Resource) => boolean): Set<string> {
  const going = new Set(resources.filter((one) => isShuttingDown(one) || !isKept(one)).map(({ id }) => id));
  const serving = new Set<string>();
  // One whose targets were not read may serve anything.
  const serves = (one: Resource): boolean =>
    one.traffic ? one.traffic.targets.some((id) => !going.has(id) || serving.has(id)) : hasTargets(one) && !isKept(one);
  // A balancer can be another's target, so this goes on until no more are found.
  for (let found = -1; found < serving.size;) {
    found = serving.size;
    for (const { id, traffic } of resources.filter(serves))
      [id, ...(traffic?.groups ?? [])].forEach((one) => serving.add(one));
  }
  return serving;
}
