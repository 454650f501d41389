import { closest, distance } from 'fastest-levenshtein';

const bare = (word: string): string => word.toLowerCase().replace(/[-_ ]/g, '');

/** The known word that was probably meant, if one is near enough. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const match = closest(bare(word), known.map(bare));
  const isNear = distance(bare(word), match) <= Math.max(2, match.length / 3);
  const isPart = (other: string): boolean => bare(word).length >= 4 && bare(other).includes(bare(word));
  return isNear ? known.find((other) => bare(other) === match) : known.find(isPart);
}

/** The cure, if `text` names a setting that no longer exists. */
export const whatReplaces = (text: string): string | undefined =>
  bare(text).includes('massdisappearance')
    ? 'Remove it: leakLimit (--leak-limit), which is on by default, has taken its place. `--leak-limit off` holds nothing.'
    : undefined;

/** A sentence with a space after it, or nothing. */
export function didYouMean(word: string, known: readonly string[]): string {
  const meant = nearest(word, known);
  return meant === undefined ? '' : `Did you mean ${meant}? `;
}
