import { reaperCommand } from '../../model/shell.ts';
import { toTheSecond } from '../../model/values.ts';
import { plural } from '../../model/words.ts';
import type { Hold } from './hold.ts';

export const tooManyLeaks: Hold = ({ spec }) => {
  if (!spec.tooManyLeaks) return undefined;
  const { at, clusters, limit, counted } = spec.tooManyLeaks;
  const more = counted && clusters > counted.length ? ` and ${clusters - counted.length} more` : '';
  const names = counted ? `: ${counted.join(', ')}${more}` : '';
  return {
    reason: 'too-many-leaks',
    detail: `at ${toTheSecond(at)}, ${plural(clusters, 'cluster')} that had been deleted within 24 hours had leaked, and the limit was ${limit}${names}`,
    cure: 'If the HostedClusters were removed by accident, restore them. If this one is really dead, adopt it; `adopt --match GLOB` takes many.',
    commands: [reaperCommand('adopt', spec.infraID)],
  };
};
