import assert from 'node:assert/strict';
import { parseGrouping, parseSince, parseUntil } from '../../src/cli/option-values.ts';
import { DAY } from '../../src/model/values.ts';
import { HistorySum } from '../../src/cost/history.ts';
import { Failure } from '../../src/model/failure.ts';
import { historyCSV } from '../../src/report/csv.ts';
import { renderHistory } from '../../src/report/history.ts';
import { NOW, ago } from '../support/reports.ts';
import { DEFAULTS, Scene } from '../support/scene.ts';
import { TeardownScene } from '../support/teardown-scene.ts';

const deletion = (ids, bill, more = {}) => ({
  kind: 'instances',
  at: ago(DAY),
  ids,
  bill: bill && {
    account: '111111111111',
    vcpus: 8 * ids.length,
    priced: ids.length,
    cost: 0.2,
    costPerHour: 0.1,
    ...bill,
  },
  ...more,
});
const record = (infraID, ...deletions) => ({
  spec: { infraID, account: '222222222222', hostedCluster: { namespace: 'today' } },
  status: { deletions },
});

function sumOf(records, query) {
  const sum = new HistorySum(query, DEFAULTS);
  records.forEach(sum.ledger().add);
  return sum.result();
}

const historyOf = (records, by = 'cluster') => ({
  since: ago(30 * DAY),
  until: ago(0),
  errors: [],
  by,
  ...sumOf(records, { since: NOW - 30 * DAY, now: NOW, by }),
});

describe('history', () => {
  const mixed = [
    record('old', deletion(['i-1', 'i-2'])),
    record(
      'prod',
      deletion(['i-3', 'i-4'], { priced: 1, hostedCluster: 'shop/prod', tags: { team: '=shop' } }),
      deletion(['i-5'], { cost: 0.1, hostedCluster: 'shop/prod' }, { kind: 'machines' }),
    ),
    record('adopted', deletion(['i-6'], { cost: 7 })),
  ];

  it('sums instances and machines, and counts those with no bill or no price as unpriced', () => {
    assert.deepEqual(historyOf(mixed).total, {
      clusters: 3,
      instances: 6,
      vcpus: 32,
      cost: 7.3,
      costSinceLaunch: null,
      costPerHour: 0.3,
      undated: 4,
      unpriced: 3,
      unsized: 2,
      lastReapedAt: ago(DAY),
    });
  });

  it('counts no instance twice, no other kind, and nothing from before --since', () => {
    const { total } = historyOf([
      record(
        'prod',
        deletion(['i-0'], {}, { at: ago(31 * DAY) }),
        deletion(['i-0', 'i-others'], {}, { repeat: true }),
        deletion(['i-1'], {}),
        deletion(['i-1'], {}, { unconfirmed: true }),
        deletion(['lt-1'], undefined, { kind: 'launch-templates' }),
      ),
    ]);
    assert.deepEqual([total.instances, total.cost, total.unpriced], [1, 0.2, 0]);
  });

  it('groups by what was true at the termination, the dearest first', () => {
    const groups = (by) => historyOf(mixed, by).groups.map(({ name, instances }) => `${name} ${instances}`);
    assert.deepEqual(groups('cluster'), ['adopted 1', 'prod 3', 'old 2']);
    assert.deepEqual(groups('namespace'), ['null 1', 'shop 3', 'today 2']);
    assert.deepEqual(groups('account'), ['111111111111 4', '222222222222 2']);
    assert.deepEqual(groups('tag:team'), ['null 4', '=shop 2']);
    assert.deepEqual(groups('tag:constructor'), ['null 6']);
  });

  it('never shows what is not known as 0, and says what its totals leave out', () => {
    const text = renderHistory(historyOf(mixed), false, 80);
    assert.match(text, /^prod +3 +24 +0\.30\+ +0\.20\+ +\?.*\nold +2 +\? +\? +\?/m);
    assert.match(text, /list prices[^]*too low: 3 instances[^]*leave out 2 instances/);
    assert.match(historyCSV(historyOf(mixed)), /^old,1,2,,,,2,2,/m);
    assert.match(renderHistory(historyOf([mixed[0]]), false), /cost is not known/);
    assert.match(renderHistory(historyOf([]), false), /no record lists a terminated instance/);
  });

  it('keeps a tag value from becoming a formula', () => {
    assert.match(historyCSV(historyOf(mixed, 'tag:team')), /^tag:team,clusters[^]*^'=shop,/m);
  });

  it("reads its flags, and keeps the case of a tag's key", () => {
    assert.deepEqual(
      [parseSince('90d'), parseGrouping('Account'), parseGrouping('tag:aws:Team')],
      [90 * DAY, 'account', 'tag:aws:Team'],
    );
    for (const text of ['30', '0', '-1d', '3M']) assert.throws(() => parseSince(text), { kind: 'usage' });
    for (const text of ['tag:', 'team', '']) assert.throws(() => parseGrouping(text), { kind: 'usage' });
  });
});

describe('history at month end', () => {
  it('reads dates in UTC, and refuses those that do not exist', () => {
    assert.deepEqual(['2026-12-01', '2026-12-01T09:30Z', '2026-12-01 09:30:15', '2h'].map(parseUntil), [
      '2026-12-01T00:00:00Z',
      '2026-12-01T09:30:00Z',
      '2026-12-01T09:30:15Z',
      DAY / 12,
    ]);
    for (const text of [
      '2026-02-30',
      '2026-13-01',
      '2026-12',
      '12/01/2026',
      '2026-12-01T09:30+02:00',
      '2026-12-01T25:00Z',
    ])
      assert.throws(() => parseSince(text), { kind: 'usage' }, text);
  });

  it('gives each termination to exactly one of two periods that meet', () => {
    const records = [record('prod', ...[3, 2, 1].map((days) => deletion([`i-${days}`], {}, { at: ago(days * DAY) })))];
    const between = (from, to) =>
      sumOf(records, { since: NOW - from * DAY, until: NOW - to * DAY, now: NOW, by: 'cluster' }).total.instances;
    assert.deepEqual([between(3, 2), between(2, 0)], [1, 2]);
  });

  it("counts once what two ledgers list, with its share of the request's bill", () => {
    const sum = new HistorySum({ since: 0, now: NOW, by: 'cause', peers: true }, DEFAULTS);
    for (const ids of [['i-1'], ['i-1', 'i-2'], ['i-2']]) {
      const one = record('prod', deletion(ids, { cost: ids.length }));
      one.status.teardowns = [{ at: ago(2 * DAY), outcome: 'leaked', serial: 1 }];
      sum.ledger().add(one);
    }
    const { instances, vcpus, cost, teardowns } = sum.result().total;
    assert.deepEqual([instances, vcpus, cost, teardowns], [2, 16, 2, 1]);
  });

  it('gives the cost since launch of an old leak that was adopted, and says what that lacks', async () => {
    const scene = new Scene();
    scene.launch('old');
    await scene.adopt(['old']);
    scene.wait(60);
    await scene.reap();
    const query = { since: 0, now: scene.clock.now(), by: 'cluster' };
    const { total } = sumOf([scene.record('old')], query);
    assert.deepEqual([total.cost, total.costSinceLaunch, total.undated], [0.384, 9.6, 0]);
    const both = { ...historyOf([]), ...sumOf([scene.record('old'), record('earlier', deletion(['i-1'], {}))], query) };
    assert.match(
      renderHistory(both, false, 500),
      /The loss was \$0\.58 [^]*LOSS \$[^]*LIFETIME \$ is not the loss[^]*\$9\.80[^]* lacks that time for 1 instance/,
    );
  });

  describe('by cause and version', () => {
    let scene;
    beforeEach(async () => {
      scene = new TeardownScene();
      scene.create('broken', { version: '4.21.3', autoNode: false });
      scene.end(scene.create('fine', { version: '4.21.3' }));
      for (const day of ['01', '02'])
        scene.end(scene.create(`ci-${day}`, { version: `4.22.0-0.nightly-2026-01-${day}-101500` }));
      await scene.reap();
      for (const name of ['broken', 'fine', 'ci-01', 'ci-02']) scene.delete(name);
      for (const minutes of [5, 31, 5]) {
        scene.wait(minutes);
        await scene.reap();
      }
    });
    async function summed(by, counters?) {
      const sum = new HistorySum({ since: scene.clock.now() - 90 * DAY, now: scene.clock.now(), by }, DEFAULTS);
      const ledger = sum.ledger();
      for (const one of scene.cluster.ledger.values()) ledger.add(one);
      ledger.addExpired(counters ?? (await scene.results()).counters.teardowns);
      return { ...historyOf([], by), ...sum.result() };
    }
    const lines = async (by) =>
      (await summed(by)).groups.map(
        ({ name, teardowns, leaked, instances }) => `${name} ${teardowns} ${leaked} ${instances}`,
      );

    it('says how many teardowns leaked, also when the orderly ones have lost their records', async () => {
      for (const records of [4, 1]) {
        assert.equal(scene.cluster.ledger.size, records);
        assert.deepEqual(await lines('cause'), ['autonode-off 1 1 1', 'none 3 0 0']);
        assert.deepEqual(await lines('version'), ['4.21.3 2 1 1', '4.22.0-0.nightly 2 0 0']);
        const history = await summed('version');
        assert.match(renderHistory(history, false, 80), /Of 4 teardowns, 1 \(25%\) leaked[^]*^4\.21\.3 +2 +1 \(50%\)/m);
        assert.match(historyCSV(history), /,teardowns,leaked,stuck\n4\.21\.3,.*,2,1,0\n/);
        assert.deepEqual(history.warnings, []);
        scene.wait(31 * 24 * 60);
        await scene.reap();
      }
    });

    it('warns that the share may be too high once it depends on results that cannot be read', async () => {
      const denied = new Failure('denied', 'no right to read it');
      assert.deepEqual((await summed('cause', denied)).warnings, []);
      scene.wait(31 * 24 * 60);
      await scene.reap();
      assert.match((await summed('cause', denied)).warnings[0].message, /up to 2026-01-05 may be missing.*no right/);
    });

    it("does not give an earlier cluster's cause to an adopted stranger with its infraID", async () => {
      scene.wait(31 * 24 * 60);
      await scene.reap();
      scene.launch('broken');
      await scene.adopt(['broken']);
      scene.wait(31);
      await scene.reap();
      assert.ok((await lines('cause')).includes('unknown 0 0 1'));
    });
  });
});

describe('what history cannot see', () => {
  const gaps = (records, { days = 30, now = NOW, by = 'cluster' } = {}) =>
    sumOf(records, { since: now - days * DAY, now, by }).warnings;
  const several = (count, more) => Array.from({ length: count }, (_, n) => deletion([`i-${n}`], {}, more));

  it('is said of a cluster whose record has dropped instances, by name', async () => {
    const scene = new Scene();
    await scene.leak('big');
    scene.launch('big', 2000);
    await scene.reap({ maxTerminations: 3000 });
    scene.wait(10);
    await scene.reap();

    const [records, now] = [[scene.record('big')], scene.clock.now()];
    const warnings = gaps(records, { now });
    const history = {
      since: ago(0),
      until: ago(0),
      errors: [],
      by: 'cluster',
      ...sumOf(records, { since: 0, now, by: 'cluster' }),
      warnings,
    };
    assert.equal(history.total.instances, 1501);
    assert.deepEqual(
      warnings.map(({ code, infraID }) => [code, infraID]),
      [['record-full', 'big']],
    );
    assert.match(renderHistory(history, false), /reaped at least 1501 instances[^]*warning: the record of big is full/);
  });

  it('is said of a record with 200 terminations, unless it reaches back far enough', () => {
    const full = record('ci', ...several(200, { serial: 1, at: ago(10 * DAY) }));
    assert.match(gaps([full])[0].message, /ci is full, so its terminations up to 2026-02-20T09:00:00Z may be missing/);
    assert.deepEqual(gaps([full], { days: 9 }), []);
    assert.deepEqual(gaps([record('ci', ...several(199, { serial: 1 }))]), []);
  });

  it('includes what leftovers pushed out of a record from before they had a bound of their own', () => {
    const kind = 'launch-templates';
    assert.equal(gaps([record('old', ...several(200, { kind }))]).length, 1);
    assert.deepEqual(gaps([record('new', ...several(200, { kind, serial: 1 }))]), []);
  });

  it('has a date when --since is beyond the retention', () => {
    assert.deepEqual(gaps([], { days: 400 }), []);
    assert.match(gaps([], { days: 401 })[0].message, /kept for 400d, so terminations before 2025-01-26T09:00:00Z/);
  });

  it('includes the tags that no record keeps', () => {
    assert.equal(gaps([], { by: 'tag:karpenter.sh/nodepool' })[0].code, 'tag-not-recorded');
    assert.deepEqual(gaps([], { by: 'tag:team' }), []);
  });
});
