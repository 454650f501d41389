import type { Mutant } from './list.ts';

export const SETTINGS: Mutant[] = [
  {
    name: 'settings: the installed ignore always counts',
    file: 'src/cli/settings/installed.ts',
    find: 'alwaysCounts: ALWAYS_COUNTS,',
    put: '',
    test: 'unit/settings',
  },
];
