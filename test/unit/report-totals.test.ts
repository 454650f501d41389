import assert from 'node:assert/strict';
import { reportCSV } from '../../src/report/csv.ts';
import { renderHTML } from '../../src/report/html.ts';
import { renderTable } from '../../src/report/table.ts';
import { NOW, cluster, instance, messyFleet, report, stranger } from '../support/reports.ts';
import { HOME, Scene, entry } from '../support/scene.ts';

const table = (found) => renderTable(found, { colour: false, width: 200 });
const unwrapped = (text) => text.replace(/\s+/g, ' ');
const tilesOf = (page) =>
  Object.fromEntries(
    [...page.split('</dl>')[0].matchAll(/<dt>(.*?)<\/dt> <dd>(.*?)</g)].map((match) => match.slice(1)),
  );

/** The sum of a column of the page, over the rows that are unclaimed or over the others. */
function columnOf(page, column, isUnclaimed = false) {
  const rows = page.split('<tr id=').filter((row) => row.includes('class="unclaimed"') === isUnclaimed);
  const cells = rows.map((row) => new RegExp(`class="number ${column}" data-value="(.*?)"`).exec(row)?.[1] ?? 0);
  return cells.reduce((total, cell) => total + Number(cell), 0);
}

function assertAgrees(page) {
  const tiles = tilesOf(page);
  assert.deepEqual(
    ['Leaked instances', 'Leaked vCPUs', 'Terminated in this pass', 'Unclaimed instances'].map((name) =>
      parseInt(tiles[name] ?? 0),
    ),
    [
      ...['instances', 'vcpus', 'terminated'].map((column) => columnOf(page, column)),
      columnOf(page, 'instances', true),
    ],
  );
  assert.equal(tiles['Cost an hour'].replace('+', ''), `$${columnOf(page, 'cost').toFixed(2)}`);
}

describe("a report's totals", () => {
  it('say what a real pass terminated and what it left, and agree with the rows', async () => {
    const scene = new Scene();
    await scene.leak('prod');
    scene.launch('prod', 5);
    scene.launch('theirs', 3);
    const found = await scene.reap({ maxTerminations: 4 });

    const text = table(found);
    assert.match(
      unwrapped(text),
      /: terminated 4 instances, and left 2 leaked instances \(16 vCPUs\) in 1 cluster; 3 unclaimed instances \(24 vCPUs\) in 1 cluster, which may be someone else's\. Cost of what is left: \$0\.77 an hour at list prices\. Cost of what is unclaimed: \$1\.15 /,
    );
    assert.match(
      text,
      /TERMINATED +LEFT +VCPUS +\$\/HOUR.*\ndue +prod .* 4 +2 +16 +0\.77 .*\nunclaimed .* 0 +3 +24 +1\.15 /,
    );

    const stored = await scene.results();
    for (const page of [renderHTML(found, NOW), renderHTML(stored.report, NOW, stored)]) {
      assert.deepEqual(tilesOf(page), {
        'Cost an hour': '$0.77',
        'Leaked instances': '2',
        'Leaked vCPUs': '16',
        'Leaking clusters': '1',
        'Terminated in this pass': '4',
        'Unclaimed instances': '3',
      });
      assertAgrees(page);
    }
  });

  it('have no leak and no dollars for a cluster of which all was deleted', async () => {
    const scene = new Scene();
    await scene.leak('prod');
    scene.launch('prod', 1, { kind: 'launch-templates' });
    const found = await scene.reap();
    assert.match(
      table(found),
      /: terminated 1 instance, and left nothing to reap\.\nDeleted 1 instance, 1 launch template\.[^]*^due +prod .* reaped$/m,
    );
    const page = renderHTML(found, NOW);
    assert.equal(tilesOf(page)['Leaking clusters'], '0');
    assert.doesNotMatch(page, /0\.38|, running/);
  });

  it('agree with the rows of a messy fleet, and of a cluster that could not be checked', () => {
    const unread = cluster('unread', 'unknown', { resources: [], leaked: { instances: 3 }, vcpus: 24 });
    assertAgrees(renderHTML(report([...messyFleet(60), unread]), NOW));
    assert.match(
      unwrapped(table(report([unread]))),
      /3 leaked instances \(24 vCPUs\) in 1 cluster; 1 cluster could not be checked/,
    );
  });

  it('include a clean cluster whose leftovers bill, and give no all-clear over it', () => {
    const billing = { types: { 'nat-gateway': 1 }, others: [{ type: 'nat-gateway', id: 'nat-1', costPerHour: 1 }] };
    const gone = cluster('gone', 'clean', { resources: [], costPerHour: 1, billing });
    const found = report([cluster('prod', 'due'), gone]);
    assertAgrees(renderHTML(found, NOW));
    assert.match(table(found), /Cost: \$1\.38 [^]*^clean +gone .* 1\.00/m);
    assert.match(table(report([gone])), /: nothing to reap, but the leftovers of 1 clean cluster still bill\./);
  });

  it('neither call what is unclaimed leaked, nor give an all-clear over it', () => {
    const found = report([stranger('theirs', { resources: [instance(), instance()] })]);
    assert.match(table(found), /: 2 unclaimed instances \(16 vCPUs\) in 1 cluster/);
    assert.doesNotMatch(table(found), /leak/);
    const tiles = tilesOf(renderHTML(found, NOW));
    assert.deepEqual([tiles['Leaked instances'], tiles['Unclaimed instances']], ['0', '2']);
  });
});

describe('a held cluster', () => {
  it('has one reason, and no unknown cause beside it', () => {
    const pageOf = (verdict) => renderHTML(report([cluster('prod', verdict, { cause: 'unknown' })]), NOW);
    assert.doesNotMatch(pageOf('held'), /Cause/);
    assert.match(pageOf('due'), /Cause: unknown/);
  });
});

describe("a cluster's row", () => {
  it('offers to disown what is unclaimed, unless that would cover a cluster of ours', async () => {
    const scene = new Scene();
    scene.launch('theirs');
    await scene.leak('prod');
    const found = await scene.scan();
    for (const view of [table(found), renderHTML(found, NOW)]) {
      assert.match(view, /karpenter-reaper adopt theirs[^]*karpenter-reaper disown theirs/);
      assert.doesNotMatch(view, /disown prod/);
    }
    scene.launch('prod', 1, { scope: { account: '123456789012', region: 'eu-west-1' } });
    const twin = entry(await scene.scan({ region: ['eu-west-1'] }), 'prod', 'eu-west-1');
    assert.deepEqual([twin.verdict, twin.disownCommand], ['unclaimed', undefined]);
  });

  it("has its team's tag whatever its verdict, for the page's filter and the CSV", async () => {
    const scene = new Scene();
    for (const [name, more] of Object.entries({ due: {}, held: { pausedUntil: 'true' } })) {
      const id = await scene.leak(name, more);
      scene.aws(HOME).resources.get(id).tags.team = 'Payments';
    }
    const found = await scene.scan();
    assert.equal(renderHTML(found, NOW).match(/data-text="[^"]*team=payments/g).length, 2);
    assert.match(reportCSV(found.clusters), /^due,.*,team=Payments,.*\nheld,.*,team=Payments,/m);
  });

  it('counts what was terminated even if the stored results have no room for its resources', async () => {
    const scene = new Scene();
    await scene.leak('prod');
    await scene.reap();
    const stored = await scene.results();
    stored.report.clusters[0].resources = [];
    const page = renderHTML(stored.report, NOW, stored);
    assert.deepEqual([tilesOf(page)['Terminated in this pass'], columnOf(page, 'terminated')], ['1', 1]);
  });
});
