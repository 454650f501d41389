import { CHANGES } from './changes/index.ts';
import { MINUTE } from './world.ts';

interface Theme {
  /** One that is named twice is likelier. */
  changes: string[];
  /** Laid over the history's own. */
  settings?: object;
  leastFleet?: number;
  /** One of these comes first, with a pass after it, so that the rounds are spent on what follows. */
  opening?: string[];
  /** One of these follows: changes, commands and waits, which chance would seldom put in this order. */
  preludes?: (string | number)[][];
}

/** When everything can happen, one hold usually hides the next, so most histories keep to a few changes. */
export const THEMES: Record<string, Theme> = {
  teardown: { changes: ['delete', 'delete', 'delete', 'tag', 'tag', 'scaleDown', 'strip'] },
  stuck: {
    changes: ['stick', 'stick', 'stick', 'mend', 'strip', 'scaleUp', 'flapPlane', 'deletePlane', 'otherPlaneFinalizer'],
  },
  unstick: {
    opening: ['stick', 'stick', 'migrateUnpaused'],
    changes: ['stick', 'scaleDown', 'blip', 'scaleDown', 'scaleUp', 'annotate', 'pause', 'otherPlaneFinalizer'],
    settings: { unstick: true },
  },
  balancers: {
    opening: ['delete', 'lose'],
    changes: ['tag', 'tag', 'scaleDown', 'annotate', 'create', 'delete'],
    settings: { everyKind: true },
  },
  intent: { changes: ['delete', 'annotate', 'annotate', 'annotate'] },
  reuse: { changes: ['delete', 'delete', 'delete', 'create', 'create', 'annotate', 'strip'] },
  migration: { changes: ['pause', 'pause', 'migrate', 'migrate', 'create', 'stopElsewhere', 'scaleUp'] },
  'silent migration': {
    opening: ['migrateUnpaused'],
    changes: ['flapAPI', 'scaleUp', 'blip', 'scaleDown', 'flapPlane', 'strip'],
  },
  'old manifest': {
    opening: ['migrate', 'migrateUnpaused', 'migrateUnpaused', 'lose', 'delete'],
    preludes: [[], ['disown'], ['annotate', 'annotate'], ['scaleUp', 'reap'], [15 * MINUTE, 'reap', 'flapAPI']].map(
      (steps) => [...steps, 'reappear', 'reap', 'delete', 'strip', 'reap'],
    ),
    changes: ['reappear', 'delete', 'delete', 'strip', 'flapPlane', 'annotate'],
    settings: { cloudtrail: false },
  },
  'idle migration': {
    opening: ['migrateUnpaused', 'migrateUnpaused', 'stick'],
    preludes: [
      [5 * MINUTE, 'template', 'reap'],
      [15 * MINUTE, 'reap', 'flapAPI', 'reap'],
      ['disown', 'restoreRecord', 'reap'],
    ],
    changes: ['template', 'template', 'flapAPI', 'restoreRecord', 'strip', 'create'],
    settings: { cloudtrail: false },
  },
  'no grace': {
    opening: ['migrateUnpaused'],
    changes: ['restartAPI', 'restartAPI', 'flapAPI', 'annotate'],
    settings: { gracePeriod: 0 },
  },
  trail: {
    changes: ['migrateUnpaused', 'migrateUnpaused', 'delete', 'restoreElsewhere', 'namesake', 'annotate', 'flapPlane'],
    settings: { cloudtrail: true },
  },
  accident: {
    changes: ['lose', 'lose', 'loseInfraID', 'lose', 'restoreElsewhere', 'deletePlane', 'scaleUp', 'scaleDown'],
  },
  burst: { changes: ['prune', 'nightlyRun', 'nightlyRun', 'delete', 'create', 'annotate'], leastFleet: 3 },
  defaults: {
    opening: ['prune', 'lose', 'migrateUnpaused'],
    preludes: [[], [20 * MINUTE, 'reap', 'adopt']],
    changes: ['delete', 'stick', 'migrateUnpaused', 'restoreElsewhere', 'create', 'annotate', 'tag'],
    settings: { bounded: true, cloudtrail: true, gracePeriod: 30 * MINUTE },
    leastFleet: 3,
  },
  neighbours: { changes: ['delete', 'delete', 'namesake', 'namesake', 'stopElsewhere', 'abandon', 'holdOnPeer'] },
  gate: { changes: ['delete', 'stick', 'otherFinalizer', 'otherFinalizer', 'strip', 'switchGate', 'create'] },
  controls: {
    opening: ['switchEnforce', 'brake'],
    settings: { finalizer: true },
    changes: ['delete', 'delete', 'stick', 'brake', 'brake', 'switchEnforce', 'create'],
    leastFleet: 2,
  },
  react: {
    changes: ['delete', 'delete', 'stick', 'prune', 'nightlyRun', 'create', 'migrateUnpaused', 'brake', 'annotate'],
    settings: { react: true },
  },
  everything: { changes: ['delete', 'delete', 'annotate', ...Object.keys(CHANGES)] },
};
