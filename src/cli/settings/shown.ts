/** A setting's value as a person is shown it. */
import { formatDuration } from '../../model/values.ts';
import { withoutSecrets } from '../../net/network.ts';
import { definitionOf, type AllSettings, type Key } from './schema.ts';

export function shown(key: Key, value: AllSettings[Key]): string | number | boolean | string[] | null {
  if (typeof value === 'number' && definitionOf(key).placeholder === 'DURATION') return formatDuration(value);
  return typeof value === 'string' ? withoutSecrets(value) : (value ?? null);
}

export const valueInWords = (key: Key, value: AllSettings[Key]): string =>
  [shown(key, value) ?? []].flat().join(',') || '-';
