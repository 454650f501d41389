import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { launchChromium } from '../../scripts/chromium.ts';
import { karpenterTags, serviceTags } from '../support/e2e/aws/fixtures.ts';
import { tempFile } from '../support/e2e/children.ts';
import { freePort, send } from '../support/e2e/net.ts';
import { deletedCluster, PROD } from '../support/e2e/scenarios.ts';
import { until } from '../support/e2e/wait.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

const WIDTHS = { desktop: 1280, phone: 360 };
const MARKUP = {
  name: `</td></table><img src="/pixel" onerror="document.title='ran'"><script>document.title='ran'</script>&amp;`,
  infraID: `<b>"bold"&'co'`,
};
const LONG = 'w'.repeat(200);

/** A waiting cluster with awkward names and long IDs, and two strangers. */
async function awkwardFleet() {
  const cluster = await deletedCluster(PROD, { nodes: 6, node: { tags: { Name: MARKUP.name } } });
  await aws.loadBalancer('network', serviceTags(PROD));
  await aws.launchTemplate(karpenterTags(PROD));
  await aws.instance(MARKUP.infraID, { tags: { team: MARKUP.name } });
  await aws.instance(LONG.slice(0, 100), { tags: { Name: LONG } });
  return cluster;
}

/** Runs in the browser. */
function lineCount(element) {
  const range = element.ownerDocument.createRange();
  range.selectNodeContents(element);
  return range.getClientRects().length;
}

describe('the HTML report, in Chromium', () => {
  let browser;
  useWorld();
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());

  /** Opens the page at each width. It must fit, fetch nothing and run nothing from a tag. SCREENSHOTS names a folder for pictures. */
  async function inspect(url, check) {
    for (const [device, width] of Object.entries(WIDTHS)) {
      // Without the page's own policy, which would hide a mistake in its escaping.
      const page = await browser.newPage({ viewport: { width, height: 800 }, bypassCSP: true });
      const requests = [];
      page.on('request', (request) => requests.push(request.url()));
      await page.goto(url);
      for (const summary of await page.locator('details:not([open]) > summary').elementHandles()) await summary.click();
      if (process.env.SCREENSHOTS)
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${Date.now()}-${device}.png`, fullPage: true });

      await check(page);
      assert.equal(await page.title(), 'Karpenter leak report');
      assert.equal(await page.locator('script:not([type=module]), img, b').count(), 0);
      assert.deepEqual(requests, [url]);
      assert.equal(await page.evaluate('document.documentElement.scrollWidth'), width, `It overflows on a ${device}`);
      await page.close();
    }
  }

  const asFile = ({ stdout }) => pathToFileURL(tempFile('report.html', stdout)).href;
  const total = (page, name) => page.locator(`dt:text-is("${name}") + dd`).innerText();
  const rowOf = (page, infraID) => page.getByRole('row').filter({ has: page.getByRole('link', { name: infraID }) });

  const showsFleet = (cluster) => async (page) => {
    const names = ['Leaked instances', 'Leaked vCPUs', 'Unclaimed instances'];
    assert.deepEqual(await Promise.all(names.map((name) => total(page, name))), ['6', '24', '2']);
    const waiting = await rowOf(page, PROD).innerText();
    assert.match(waiting, /waiting[^]*Due in \d+m/i);
    for (const text of [...cluster.ids, MARKUP.name]) assert.ok(waiting.includes(text), `${text} is not in ${waiting}`);
    assert.equal(await page.getByText(cluster.ids[0]).evaluate(lineCount), 1, 'An instance ID is broken over lines');
    assert.equal(await rowOf(page, MARKUP.infraID).getByRole('link').innerText(), MARKUP.infraID);
    assert.match(await rowOf(page, MARKUP.infraID).locator('code').first().innerText(), /^karpenter-reaper \w+ '<b>/);
  };

  async function serve() {
    const address = `127.0.0.1:${await freePort()}`;
    await reaper.spawn(`serve --listen ${address}`).ready(() => send(`http://${address}/healthz`));
    return `http://${address}/`;
  }

  it('of scan shows totals, time left and next commands, with markup as text', async () => {
    const cluster = await awkwardFleet();
    await inspect(asFile(await reaper.run('scan -o html')), showsFleet(cluster));
  });

  it('of serve says when there has been no pass, and then shows the last one', async () => {
    const url = await serve();
    await inspect(url, async (page) => assert.match(await page.innerText('body'), /No pass/));
    assert.equal((await send(`${url}report.json`)).status, 503);
    const cluster = await awkwardFleet();
    await reaper.dryRun();
    await until('serve has read the results again', async () => !(await send(url)).body.includes('No pass'));
    await inspect(url, showsFleet(cluster));

    const { clusters, verdicts } = JSON.parse((await send(`${url}report.json`)).body);
    assert.deepEqual([clusters.length, verdicts], [3, { waiting: 1, unclaimed: 2 }]);
    // Here the policy comes in a header too, and must let the script run.
    const page = await browser.newPage();
    await page.goto(`${url}#verdict=waiting`);
    assert.deepEqual(await page.getByRole('rowheader').getByRole('link').allInnerTexts(), [PROD]);
  });

  it('of a real pass shows what was deleted, and what AWS refused', async () => {
    const { ids } = await deletedCluster();
    const guarded = await aws.instance(PROD, { disableApiTermination: true });
    const result = await reaper.run('reap --no-dry-run --grace-period 0 -o html', { status: 1 });
    await inspect(asFile(result), async (page) => {
      const cell = (column) => page.locator(`.clusters td.${column}`).getAttribute('data-value');
      assert.deepEqual([await total(page, 'Terminated in this pass'), await cell('terminated')], ['2', '2']);
      assert.deepEqual([await total(page, 'Leaked instances'), await cell('instances')], ['1', '1']);
      assert.match(await page.locator('.resources tr', { hasText: ids[0] }).innerText(), /deleted/i);
      assert.match(await page.locator('.resources tr', { hasText: guarded }).innerText(), /OperationNotPermitted/);
    });
  });

  it('of a scan that could not read the cluster never looks like no leaks', async () => {
    const body = JSON.stringify({ kind: 'Status', code: 403, message: MARKUP.name });
    kube.proxy.on({ resource: 'hostedclusters' }, () => ({ status: 403, body }));
    await inspect(asFile(await reaper.run('scan -o html', { status: 1 })), async (page) => {
      const text = await page.innerText('body');
      assert.match(text, /incomplete/);
      assert.doesNotMatch(text, /No leaks/);
      assert.ok(text.includes(MARKUP.name), text);
      assert.equal(await total(page, 'Leaked instances'), '?');
    });
  });
});
