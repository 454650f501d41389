import assert from 'node:assert/strict';
import stringWidth from 'string-width';
import { parseVerdicts } from '../../src/cli/option-values.ts';
import { MINUTE } from '../../src/model/values.ts';
import {
  renderCaveats,
  renderPreviewLines,
  renderPreviews,
  renderQuestion,
  renderVouching,
} from '../../src/report/adoption.ts';
import { reportCSV } from '../../src/report/csv.ts';
import { renderExplanation } from '../../src/report/explanation.ts';
import { renderHTML } from '../../src/report/html.ts';
import { renderMetrics } from '../../src/report/metrics.ts';
import { renderTable } from '../../src/report/table.ts';
import { NOW, ago, cluster, instance, messyFleet, report, stranger } from '../support/reports.ts';

const table = (clusters, more = {}, options = {}) => renderTable(report(clusters, more), { colour: false, ...options });
const unwrapped = (text) => text.replace(/\s+/g, ' ');
const rowsIn = (text) => text.match(/^(due|waiting|held|unclaimed|unknown|clean|foreign|live) {2,}.*/gm) ?? [];
const namesIn = (text) => rowsIn(text).map((row) => row.split(/ +/)[1]);
const costing = (...prices) => ({ resources: prices.map((costPerHour) => instance({ costPerHour })) });
const kept = (kind, reason, costPerHour) => ({ kind, id: `${kind}-1`, action: 'kept', reason, costPerHour });

function explained(one) {
  const clusters = [{ ...one, evidence: [], timeline: [], blockers: [], deletions: [] }];
  return unwrapped(renderExplanation({ at: ago(0), answer: null, blockers: [], clusters, errors: [] }, false));
}

describe('the table of 200 clusters', () => {
  const fleet = messyFleet(200);

  for (const width of [70, 80, 120, 200]) {
    it(`has one line for each, and fits ${width} columns`, () => {
      const text = table(fleet, {}, { width });
      assert.equal(rowsIn(text).length, 200);
      assert.deepEqual(
        text.split('\n').filter((line) => line.length > width),
        [],
      );
      assert.equal(text.includes('No room for'), width < 200);
    });
  }

  it('says each explanation once, and gives every command with --verdict', () => {
    assert.equal(unwrapped(table(fleet)).match(/Never reaped unless you adopt it/g).length, 1);
    assert.match(table(fleet), /`scan --verdict unclaimed` has the same for 77 more/);
    const narrowed = table(fleet, {}, { verdict: ['unclaimed'], width: 40 });
    assert.equal(rowsIn(narrowed).length, 100);
    const lines = narrowed.split('\n').map((line) => line.trim());
    for (const { verdict, nextCommand } of fleet) assert.equal(lines.includes(nextCommand), verdict === 'unclaimed');
  });
});

describe('a line of the table', () => {
  it('comes by verdict, then the dearest first, then the largest of those with no price', () => {
    const clusters = [
      stranger('dearest', costing(99)),
      cluster('small', 'due', costing(null)),
      cluster('large', 'due', costing(null, null)),
      cluster('nine', 'due', costing(9)),
      cluster('ten', 'due', costing(10)),
    ];
    assert.deepEqual(namesIn(table(clusters)), ['ten', 'nine', 'large', 'small', 'dearest']);
  });

  it('stays aligned with wide characters', () => {
    const rows = rowsIn(table([stranger('集群'.repeat(40)), stranger('plain')], {}, { width: 80 }));
    const [first, second] = rows.map((row) => stringWidth(row.slice(0, row.indexOf('0.38'))));
    assert.deepEqual([first, rows.every((row) => stringWidth(row) <= 80)], [second, true]);
  });

  it('has no count for a disowned cluster', () => {
    const moved = cluster('moved', 'foreign', { resources: [], reason: 'disowned', deletingSince: ago(MINUTE) });
    assert.match(table([moved]), /^foreign .* - +- +- +disowned/m);
    assert.match(reportCSV([moved]), /,disowned,,,,/);
  });

  it('says at 80 columns what its cost covers besides instances, and what a cluster with none has', () => {
    const template = { kind: 'launch-templates', id: 'lt-1', action: 'none', reason: null };
    const clusters = [
      cluster('web-x7k2p', 'waiting', { resources: [instance(), kept('machines', 'not-enabled', 2.3)] }),
      stranger('payments-staging-2000-x7k2p'),
      stranger('bare', { resources: [template], clues: { newestLaunch: null, vpcs: [], tags: {}, signsOfLife: [] } }),
    ];
    const text = table(clusters, {}, { width: 80 });
    assert.match(text, /^waiting .* 2\.68 .*due in 12m; kept 1$/m);
    assert.match(text, /^unclaimed +bare .*has 1 resource$/m);
  });

  it('says what a clean cluster kept, however little room there is', () => {
    const resources = [kept('load-balancers', 'cleanup-off', 0.025), kept('machines', 'adopted', 0.2)];
    const clean = cluster('prod-x7k2p', 'clean', { resources });
    assert.match(table([clean], {}, { width: 160 }), /^clean .*kept 1 machine, 1 load balancer$/m);
    assert.match(table([clean], {}, { width: 60 }), /^clean .*kept 2 resources$/m);
    assert.match(explained(clean), /is clean, but kept 1 machine, 1 load balancer .*cleanup-cloud-resources/);
    assert.doesNotMatch(explained(cluster('prod', 'clean', { resources: [] })), /kept/);
  });
});

describe('dollars', () => {
  const views = (one) => [unwrapped(table([one])), explained(one), renderHTML(report([one]), NOW)];

  it('are called list prices, and say what they leave out', () => {
    for (const view of views(cluster('prod', 'due', costing(1, 0.5, null))))
      assert.match(view, /\$1\.50 an hour at list prices, but 1 resource is not fully priced/);
  });

  it('are never 0 when they are not known, also in results that have no such field', () => {
    const unpriced = cluster('prod', 'due', costing(null, null));
    for (const view of [unpriced, { ...unpriced, costPerHour: undefined, unpriced: undefined }].flatMap(views)) {
      assert.match(view, /Cost: not known \(2 resources with no price\)/);
      assert.doesNotMatch(view.replace(/<script[^]*/, ''), /\$0|0\.00/);
    }
  });

  it('do not become 0 beside a cluster in which nothing bills, and are known once the unpriced are deleted', () => {
    const free = cluster('ci', 'due', {
      resources: [{ kind: 'launch-templates', id: 'lt-1', action: 'none' }],
      costPerHour: 0,
    });
    assert.match(table([free, cluster('prod', 'due', costing(null))]), /Cost: not known/);
    const reaped = cluster('prod', 'due', {
      resources: [instance({ action: 'deleted', costPerHour: null })],
      costPerHour: 0,
    });
    assert.doesNotMatch(table([reaped]), /not known/);
    assert.doesNotMatch(table([cluster('prod', 'clean', { resources: [], costPerHour: 0 })]), /Cost/);
  });

  it('are 0 for a stopped instance, and not for a small volume', () => {
    assert.match(table([cluster('prod', 'due', costing(0))]), /Cost: \$0\.00 an hour/);
    assert.match(table([cluster('prod', 'due', costing(0.001))]), /Cost: <\$0\.01 an hour/);
  });
});

describe('the report of a pass', () => {
  const real = { command: 'reap', dryRun: false };
  const spared = cluster('other', 'due', {
    notEnforced: true,
    resources: [instance({ action: 'would-delete', reason: 'not-enforced' })],
  });

  it('names what was deleted, failed and deferred, and tells what is not enforced apart', () => {
    const resources = [
      instance({ id: 'i-1', action: 'deleted' }),
      instance({ id: 'i-2', action: 'failed', reason: 'OperationNotPermitted: it is protected' }),
      instance({ id: 'i-3', action: 'deferred', reason: 'max-terminations', kind: 'machines' }),
    ];
    const text = table([cluster('prod', 'due', { resources }), spared], real);
    assert.match(text, /Deleted 1 instance.*i-1\n.*Failed to delete 1 instance.*i-2\n.*Deferred 1 machine.*i-3/);
    assert.match(text, /^due +prod .* 1 +2 +16 +0\.77 .*1 failed[^]*^due +other .*not enforced/m);
    assert.doesNotMatch(text, /Nothing was deleted/);
  });

  it('says in a scan what widening --enforce would delete', () => {
    assert.match(table([spared]), /Widening --enforce would delete 1 instance in 1 cluster\./);
    assert.doesNotMatch(table([spared]), /--no-dry-run/);
    assert.match(explained(spared), /--enforce does not match it/);
  });

  it('says that it was a what-if or suspended, even if it failed', () => {
    const suspended = { by: 'sre', at: ago(MINUTE), reason: 'etcd restore', until: ago(-60 * MINUTE) };
    const failed = report([], { ...real, complete: false, whatIf: ['ignore', 'gracePeriod'], suspended });
    for (const view of [unwrapped(renderTable(failed, { colour: false })), renderHTML(failed, NOW)]) {
      assert.match(view, /what-if, and wrote nothing.*: ignore, gracePeriod\./);
      assert.match(view, /suspended by sre since 2026-03-02T08:59:00Z \(etcd restore\), until 2026-03-02T10:00:00Z/);
    }
  });

  it("has a line for Karpenter's finalizer, and explain has the teardown's stage", () => {
    const stuck = (action) =>
      cluster('prod', 'clean', {
        resources: [],
        phase: 'control-plane-deleting',
        controlPlane: 'clusters-prod/prod',
        unstick: { action, reason: null },
      });
    assert.match(table([stuck('deleted')], real), /Took Karpenter's finalizer off HostedControlPlane clusters-prod/);
    assert.match(table([stuck('would-delete')]), /Would take Karpenter's finalizer/);
    assert.match(explained(stuck('would-delete')), /stage 2 of 3: the control plane is being deleted.*Would take/);
  });
});

describe('an unclaimed cluster', () => {
  it('is shown with its clues, and not offered for adoption if it shows a sign of life', () => {
    for (const isAlive of [false, true]) {
      const one = stranger('ci', { isAlive });
      for (const view of [table([one]), explained(one), renderHTML(report([one]), NOW)]) {
        assert.match(view, /Newest launch[^]*vpc-0a1b2c3d4e5f60718[^]*team=ci/);
        assert.deepEqual([/Sign of life/.test(view), /adopt (it|ci)/.test(view)], [isAlive, !isAlive]);
      }
    }
  });

  it('may be in another region, which a scan of one region says', () => {
    assert.match(unwrapped(table([stranger('ci')])), /one region only; --region all searches every enabled one/);
    assert.doesNotMatch(table([stranger('ci'), stranger('qa', { region: 'eu-west-1' })]), /--region all/);
  });

  it('was looked for in regions that are not called accounts', () => {
    const clusters = ['us-east-1', 'us-west-2', 'eu-west-1'].map((region) => stranger('ci', { region }));
    assert.match(table(clusters), /Searched 3 regions of 123456789012\./);
    assert.match(table([...clusters, stranger('qa', { account: '210987654321' })]), /Searched 4 accounts and regions/);
    const scopes = [{ account: '123456789012', region: 'us-east-1', readable: false }];
    assert.match(table([stranger('ci')], { scopes }), /^No account or region could be read in full/m);
  });

  it('is asked about after a short list of what is left out or unread, within the width', () => {
    const refused = Array.from({ length: 50 }, (_, n) => ({ infraID: `rosa-${n}`, reason: 'it shows signs of life' }));
    const errors = [{ account: '123456789012', region: 'eu-west-1', message: 'it could not be read' }];
    const caveats = renderCaveats({ refused, errors, warnings: [] }, false, 80);
    assert.match(unwrapped(caveats), /^Left out: rosa-0: it shows signs.*rosa-12 and 37 more.*error: .*eu-west-1/);
    assert.equal(renderCaveats({ refused: [], errors: [], warnings: [] }, false), '');
    const question = renderQuestion([{ skipsGrace: ['its grace period is 0'] }], 80);
    assert.match(question, /^Adopt 1 cluster\?.{1,64}\n.*\[y\/N\] $/);
  });

  it('has its cost in both previews of an adoption, and no danger is left out of the short one', () => {
    const preview = {
      ...stranger('ci'),
      instances: ['i-1'],
      newestLaunch: ago(MINUTE),
      vpcs: [],
      tags: {},
      skipsGrace: [],
      signsOfLife: [],
    };
    const risky = {
      ...preview,
      infraID: 'qa',
      skipsGrace: ['its grace period is 0'],
      signsOfLife: [{ detail: 'it answers' }],
    };
    assert.match(renderPreviews([preview], NOW, false), /Cost +\$0\.38 an hour at list prices/);
    const lines = renderPreviewLines([preview, risky], NOW, false, 80);
    assert.match(
      lines,
      /^ci .*0\.38.*\nqa .*\n\nIn all: 2 instances\. Cost: \$0\.77.*\nqa: No grace.*\nqa: Sign of life/m,
    );
  });

  it('that the operator declines to adopt takes one line', () => {
    const refused = ['ci', 'qa'].map((infraID) => ({ infraID, reason: 'it was not confirmed', cure: 'Answer yes.' }));
    const declined = { command: 'adopt', done: [], refused, errors: [], warnings: [], declined: true };
    assert.match(renderVouching(declined, false), /^Nothing was adopted.*\n$/);
  });
});

describe('--verdict', () => {
  it('takes lists and repeats, and refuses what is no verdict', () => {
    assert.deepEqual(parseVerdicts('Held, due', parseVerdicts('due')), ['due', 'held']);
    assert.throws(() => parseVerdicts('wating'), { cure: /Did you mean waiting/ });
    assert.throws(() => parseVerdicts(','), { kind: 'usage' });
  });

  it('says that it is the cost that is not known', () => {
    const text = table([cluster('prod', 'due', costing(null))], {}, { verdict: ['due'] });
    assert.match(text, /Only due: 1 cluster; cost not known/);
  });

  it('never turns leaks that it hides into an all-clear', () => {
    const clusters = [cluster('prod', 'due')];
    assert.match(table(clusters, {}, { verdict: ['held'] }), /1 leaked instance[^]*Only held: 0 clusters/);
    assert.doesNotMatch(renderHTML(report(clusters), NOW, undefined, ['held']), /No leaks/);
  });
});

describe('CSV', () => {
  it('has a header even with no cluster', () => assert.match(reportCSV([]), /^verdict,infraID,.*\n$/));

  it('keeps a name from becoming a formula, a cell or a line', () => {
    const cellFor = (name) => /^unclaimed,(.*?),,123456789012/m.exec(reportCSV([stranger(name)]))[1];
    assert.deepEqual(['=1+1', '-2', '@A1', 'a;=1', 'a,"b"', '\t=1\nx'].map(cellFor), [
      "'=1+1",
      "'-2",
      "'@A1",
      '"a;=1"',
      '"a,""b"""',
      '\\u0009=1\\u000ax',
    ]);
  });
});

describe('the metrics of a cluster', () => {
  const counters = { deleted: {}, failures: {}, forced: 0, gateTimeouts: 0 };
  async function series(name, clusters, more = {}) {
    const last = report(clusters, { dryRun: false, ...more });
    const text = await renderMetrics({ report: last, verdicts: {}, kept: {}, errorCount: 0, overflow: [], counters });
    return text
      .split('\n')
      .filter((line) => new RegExp(`^karpenter_reaper_${name}[{ ]`).test(line))
      .map((line) => line.replace(/^\w+ ?|,account="\d+",region="[-\w]+"/g, ''));
  }

  it('name its HostedCluster, its phase and whether it is enforced', async () => {
    const clusters = [cluster('prod', 'due', { phase: 'gone' }), stranger('ci', { notEnforced: true })];
    assert.deepEqual(await series('cluster_info', clusters), [
      '{infra_id="prod",hosted_namespace="clusters",hosted_cluster="prod"} 1',
      '{infra_id="ci",hosted_namespace="",hosted_cluster=""} 1',
    ]);
    assert.deepEqual(await series('cluster_phase', clusters), ['{infra_id="prod",phase="gone"} 1']);
    assert.deepEqual(await series('cluster_enforced', clusters), ['{infra_id="prod"} 1', '{infra_id="ci"} 0']);
    assert.equal((await series('cluster_enforced', clusters, { dryRun: true }))[0], '{infra_id="prod"} 0');
  });

  it('have no dollars where there is no price', async () => {
    const free = cluster('template', 'due', { ...costing(0), leaked: { 'launch-templates': 1 } });
    const clusters = [cluster('prod', 'due', costing(0)), cluster('dark', 'due', costing(null)), free];
    assert.deepEqual(await series('leaked_dollars_per_hour', clusters), ['{infra_id="prod",verdict="due"} 0']);
  });

  it('announce a termination only while there is something to terminate', async () => {
    const leaving = [instance({ state: 'shutting-down' })];
    const clusters = [
      cluster('soon', 'waiting'),
      cluster('cut', 'waiting', { resources: leaving, leaked: { instances: 2 } }),
      cluster('leaving', 'waiting', { resources: leaving }),
      cluster('template', 'waiting', { resources: [{ kind: 'launch-templates', action: 'none' }] }),
    ];
    const at = NOW / 1000 + 12 * 60;
    assert.deepEqual(await series('reap_after_timestamp_seconds', clusters), [
      `{infra_id="soon"} ${at}`,
      `{infra_id="cut"} ${at}`,
    ]);
  });

  it('give the last termination, overdue machines and the brake only when there are any', async () => {
    const names = [
      'last_reaped_timestamp_seconds',
      'leaked_machines',
      'suspended',
      'suspended_since_timestamp_seconds',
    ];
    const all = (...args) => Promise.all(names.map((name) => series(name, ...args)));
    assert.deepEqual(await all([cluster('prod', 'due')]), [[], [], ['0'], []]);
    assert.deepEqual(
      await all([cluster('prod', 'clean', { lastReapedAt: ago(0), overdueMachines: 2 })], {
        suspended: { at: ago(0) },
      }),
      [[`{infra_id="prod"} ${NOW / 1000}`], ['{infra_id="prod"} 2'], ['1'], [`${NOW / 1000}`]],
    );
  });
});
