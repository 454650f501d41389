import assert from 'node:assert/strict';
import { BAD_WAYS, LEFT_BEHIND, MOMENTS } from './year/events.ts';
import { RUNS, play } from './year/play.ts';
import { TABLES, missesIn } from './year/score.ts';

const SHORT = { days: 12, clusters: 24, seed: 1 };
/** The events in which a running cluster looks dead. */
const RISKY = ['silent migration', 'bad sync'];

const missed = (rows) => rows.filter(({ misses }) => misses.length > 0).map(({ what }) => what);
const lostWhileRunning = ({ oracle }) => oracle.removals.filter(({ lostRunning }) => lostRunning);

describe('a short year', function () {
  this.timeout(600_000);

  it('meets the table on the defaults, with every kind of event in it', async () => {
    const result = await play({ ...RUNS.defaults, ...SHORT });
    assert.deepEqual(missesIn(TABLES.defaults(result)), []);

    const happened = Object.keys(result.happened).join('\n');
    for (const what of [...RUNS.defaults.events, ...Object.keys({ ...BAD_WAYS, ...LEFT_BEHIND }), ...MOMENTS])
      assert.ok(happened.includes(what), `${what} did not happen`);
    assert.equal(result.pages.length, 2);
    for (const reason of [
      'ClusterHeld: karpenter-active',
      'ClusterHeld: unseen',
      'DeletionStuck',
      'LeakDueInDryRun',
      'Relaunching',
    ])
      assert.ok(result.needed[reason] > 0, `nobody was needed for ${reason}`);
  });

  it('keeps to both bounds without CloudTrail, where running clusters do lose instances', async () => {
    const result = await play({ ...RUNS.bounds, ...SHORT, events: [...RISKY, 'strangers'] });
    assert.deepEqual(missesIn(TABLES.bounds(result)), []);
    assert.ok(lostWhileRunning(result).length > 0);
    assert.ok(result.happened['pass killed'] > 0);
  });

  it('misses the table with the guards off', async () => {
    const settings = { cloudtrail: false, canary: 0, leakLimit: 'off', gracePeriod: 0 };
    const rows = TABLES.defaults(await play({ ...SHORT, settings, events: RISKY }));
    for (const what of [
      'Instances lost by running clusters',
      'Pages',
      'Losses within a grace period',
      'Losses beyond a wave',
      'Losses past the leak limit',
    ])
      assert.ok(missed(rows).includes(what), `${what} was met`);
  });

  it('misses the table when leaks last too long', async () => {
    const settings = { canary: 25 * 60_000 };
    const rows = TABLES.defaults(await play({ ...SHORT, seed: 2, settings, events: ['restart of the watcher'] }));
    assert.match(missesIn(rows).join('\n'), /plain leak.*(took|did not go)/);
  });
});
