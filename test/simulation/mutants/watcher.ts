import type { Mutant } from './list.ts';

const [REMOVAL, WATCHER, GAP] = ['ledger/removal', 'pass/watch/watcher', 'pass/delete/gap'];

const killedBy = (test: string, rows: string[][]): Mutant[] =>
  rows.map(([name, file, find, put]) => ({ name: `watcher: ${name}`, file: `src/${file}.ts`, find, put, test }));

/** The watcher, the hold `unseen`, and the brake after a gap or a restore. */
export const WATCHING: Mutant[] = [
  ...killedBy('unit/watcher', [
    ['a removal that nobody saw holds', 'plan/holds/index', '  unseen,\n', ''],
    ['a pass waits for a late watcher', 'plan/grace', '[waitsForWatcherUntil(record),', '[undefined,'],
    ['a pass needs the heartbeat', 'pass/delete/permit', 'if (behind)', 'if (false)'],
    ['no heartbeat while behind', WATCHER, 'if (!this.isUpToDate) return;', ''],
    ['no heartbeat with unsaved changes', 'pass/watch/recorder', ' && this.news.size === 0', ''],
    ['an old removal is no news', REMOVAL, '!isHistory || mayBeNews(one, before, identity)', 'true'],
    ['the last state is final', REMOVAL, 'return isFinal ?', 'return false ?'],
  ]),
  ...killedBy('unit/gaps', [
    ['a gap brakes', GAP, '&& isExpired &&', '&& false &&'],
    ['a gap that cannot be checked stops deletion', 'pass/delete/permit', '[crd, gap]) if', '[crd]) if'],
    ['a restore brakes', WATCHER, '&& wentBack)', '&& false)'],
    ['no suspension is shortened', 'model/suspension', 'endOf(next) > endOf(current)', 'true'],
  ]),
];
