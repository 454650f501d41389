import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';
import { launchChromium } from '../../scripts/chromium.ts';
import { renderHTML } from '../../src/report/html.ts';
import { tempFile } from '../support/e2e/children.ts';
import { DAY, HOUR, MINUTE } from '../../src/model/values.ts';
import { NOW, ago, cluster, instance, messyFleet, report, stranger } from '../support/reports.ts';

const MARKUP = `</script></details><img src="/pixel" onerror="document.title='ran'">`;
const ODD_NAME = `a b#c&q=%2F"<i>é`;

const FLEET = [
  cluster('cheap-x7k2p', 'due', { resources: [instance({ costPerHour: 9 })] }),
  cluster('dear-x7k2p', 'due', {
    resources: [instance({ costPerHour: 10 }), instance({ id: 'i-wanted', costPerHour: 1 })],
  }),
  cluster('unpriced-x7k2p', 'held', { reason: 'paused', resources: [instance({ costPerHour: null })] }),
  stranger(ODD_NAME, { tags: { team: MARKUP } }),
];
const IN_ORDER = ['dear-x7k2p', 'cheap-x7k2p', 'unpriced-x7k2p', ODD_NAME];

describe("the page's controls, in Chromium under the page's own policy", () => {
  let browser;
  let page;
  let complaints;
  before(async () => (browser = await launchChromium()));
  after(() => browser?.close());
  afterEach(async () => {
    await page.close();
    assert.deepEqual(complaints, []);
  });

  const fileOf = (text) => pathToFileURL(tempFile('report.html', text)).href;
  const pageOf = (clusters) => fileOf(renderHTML(report(clusters), NOW));
  const names = () => page.locator('tbody th a:visible').allTextContents();

  async function press(...keys) {
    for (const key of keys) await page.keyboard.press(key);
  }

  async function open(url, options = {}) {
    await page?.close();
    page = await browser.newPage(options);
    complaints = [];
    page.on('pageerror', (error) => complaints.push(error.message));
    page.on('console', (message) => complaints.push(message.text()));
    await page.goto(url);
  }

  it('filter, sort and unfold by keyboard alone, and the address restores the view', async () => {
    await open(pageOf(FLEET));
    assert.deepEqual(await names(), IN_ORDER);

    await press('Tab');
    await page.keyboard.type('X7K2P');
    await press('Enter');
    assert.equal(await page.innerText('output'), '3 of 4 shown: $20.00 an hour, 1 not fully priced');
    await press(...Array(7).fill('Tab'), 'Enter');
    assert.equal(await page.innerText('[aria-sort=descending]'), '$/hour');
    assert.deepEqual(await names(), ['dear-x7k2p', 'cheap-x7k2p', 'unpriced-x7k2p']);
    await press('Space');
    const cheapestFirst = ['cheap-x7k2p', 'dear-x7k2p', 'unpriced-x7k2p'];
    assert.deepEqual(await names(), cheapestFirst);
    assert.doesNotMatch(await page.innerText('body'), /m5\.2xlarge/);
    await press('Tab', 'Tab', 'Tab', 'Tab', 'Enter');
    assert.match(await page.innerText('details[open]'), /m5\.2xlarge[^]*\$9\/h/);

    await open(page.url());
    assert.deepEqual(await names(), cheapestFirst);
  });

  it('find a cluster by what is in its details, and show none for a verdict that none has', async () => {
    const url = pageOf(FLEET);
    await open(url);
    await page.getByLabel('Filter').fill('i-wanted');
    assert.deepEqual(await names(), ['dear-x7k2p']);
    await page.getByLabel('Filter').fill('');
    await page.getByLabel('Verdict').selectOption('held');
    assert.deepEqual(await names(), ['unpriced-x7k2p']);
    await open(`${url}#verdict=waiting`);
    assert.deepEqual(await names(), []);
  });

  it('link to one cluster whatever its name, and show markup in its tags as text', async () => {
    await open(pageOf([...FLEET, stranger(ODD_NAME, { region: 'eu-west-1', resources: [] })]));
    await open(
      await page
        .getByRole('link', { name: ODD_NAME })
        .first()
        .evaluate((link) => link.href),
    );
    assert.ok((await page.innerText('tr:target details[open]')).includes(`team=${MARKUP}`));
    assert.deepEqual([await page.locator('details[open]').count(), await page.locator('img, i').count()], [1, 0]);
  });

  it('are absent without scripts, where every row and its details can still be read', async () => {
    await open(pageOf(FLEET), { javaScriptEnabled: false });
    assert.deepEqual(await names(), IN_ORDER);
    assert.equal(await page.locator('input:visible, button').count(), 0);
    await page.getByLabel('Details of dear-x7k2p').click();
    assert.match(await page.innerText('body'), /i-wanted/);
  });

  it('are the only script that the policy lets run', async () => {
    await open(fileOf(renderHTML(report(FLEET), NOW).replace('<h1>', `<script>document.title = 'ran'</script><h1>`)));
    assert.equal(await page.title(), 'Karpenter leak report');
    assert.match(complaints.splice(0).join(), /Content Security Policy/);
  });

  it('reach the last of 2,000 clusters', async () => {
    await open(`${pageOf(messyFleet(2000))}#cluster=web-1994-x7k2p`);
    await page.locator('tr:target').getByText('vol-1994').waitFor();
    assert.ok((await page.locator('tr:target').boundingBox()).y < page.viewportSize().height);
    await page.locator('input').fill('-1999-');
    assert.deepEqual(await names(), ['ml-train-1999-x7k2p']);
  });

  const opened = () => page.locator('tr:has(details[open]) th a').allTextContents();
  const sortBy = (name) => page.getByRole('button', { name, exact: true }).click();
  const sentence = () => page.getByRole('alert').allInnerTexts();

  /** Runs in the browser: its middle is on the screen, and nothing covers it. */
  function isInSight(element) {
    const { x, y, width, height } = element.getClientRects()[0];
    return element.contains(element.ownerDocument.elementFromPoint(x + width / 2, y + height / 2));
  }

  /** The page answers a change of its address a moment later. */
  async function navigate(expression) {
    await page.evaluate(`new Promise((done) => { addEventListener('hashchange', () => done()); ${expression}; })`);
  }

  for (const [device, viewport] of Object.entries({
    desktop: { width: 1280, height: 800 },
    phone: { width: 360, height: 640 },
  })) {
    describe(`on a ${device}`, () => {
      it('sort ages and notes by time, with what is not known last', async () => {
        const aged = (name, age, dueSince) =>
          cluster(name, 'due', { resources: [instance({ createdAt: ago(age) })], reapAfter: ago(dueSince) });
        const volume = { kind: 'volumes', id: 'vol-1', action: 'kept', createdAt: ago(3 * DAY) };
        const fleet = [
          aged('hours', 20 * HOUR, 9 * MINUTE),
          aged('minutes', 50 * MINUTE, 2 * HOUR),
          { ...aged('weeks', 14 * DAY, DAY), leaked: { instances: 50 } },
          cluster('unread', 'unknown', { resources: [] }),
          cluster('volume', 'clean', { resources: [volume] }),
        ];
        await open(pageOf(fleet), { viewport });
        await sortBy('Age');
        assert.deepEqual(
          await page
            .locator('.age')
            .allTextContents()
            .then((all) => all.map((one) => one.trim())),
          ['14d+', '3d', '20h', '50m', '?'],
        );
        await sortBy('Age');
        assert.deepEqual(await names(), ['minutes', 'hours', 'volume', 'weeks', 'unread']);
        await sortBy('Note');
        assert.deepEqual((await names()).slice(0, 3), ['weeks', 'minutes', 'hours']);
      });

      it("copy a cluster's command by keyboard, exactly and with no line end", async () => {
        await open(pageOf(FLEET), { viewport });
        await page.getByRole('link', { name: ODD_NAME }).focus();
        await press('Enter', 'Tab', 'Tab', 'Enter');
        assert.equal(await page.innerText(':focus'), 'Copied');
        await page.evaluate("document.body.appendChild(document.createElement('textarea')).focus()");
        await press('ControlOrMeta+V');
        assert.equal(await page.inputValue('textarea'), FLEET[3].nextCommand);
      });

      for (const [control, locate] of Object.entries({
        name: (name) => page.getByRole('link', { name }),
        triangle: (name) => page.getByLabel(`Details of ${name}`),
      })) {
        it(`keep the view, and a cluster opened by its ${control}, through a reload and a shared link`, async () => {
          await open(pageOf(messyFleet(80)), { viewport });
          await page.getByLabel('Filter').fill('123456789012');
          await page.getByLabel('Verdict').selectOption('unclaimed');
          await sortBy('vCPUs');
          const order = await names();
          const wanted = [order[1], order.at(-1)];
          for (const name of wanted) await locate(name).click();
          await page.evaluate('scrollTo(0, 0)');

          for (const again of [() => page.reload(), () => open(page.url(), { viewport })]) {
            await again();
            assert.deepEqual([await names(), await opened()], [order, wanted]);
            assert.equal(await page.inputValue('input'), '123456789012');
            assert.ok(await page.getByRole('link', { name: wanted[1] }).evaluate(isInSight));
          }
          await page.getByLabel(`Details of ${wanted[1]}`).click();
          await page.reload();
          assert.deepEqual(await opened(), [wanted[0]]);
        });
      }

      it('go back a step at a time, with a typed word as one step', async () => {
        await open(pageOf(FLEET), { viewport });
        const views = [];
        for (const step of [
          () => page.getByLabel('Filter').pressSequentially('x7k2p'),
          () => sortBy('Cluster'),
          () => page.getByRole('link', { name: 'dear-x7k2p' }).click(),
          () => page.getByLabel('Details of cheap-x7k2p').click(),
          () => page.getByLabel('Verdict').selectOption('held'),
        ]) {
          views.unshift([await names(), await opened()]);
          await step();
        }
        assert.deepEqual([await names(), await opened()], [['unpriced-x7k2p'], []]);
        for (const view of views) {
          await navigate('history.back()');
          assert.deepEqual([await names(), await opened()], view);
        }
        assert.deepEqual([await page.inputValue('input'), await page.inputValue('select')], ['', '']);
      });

      it('go back to a filter that Escape cleared', async () => {
        await open(pageOf(FLEET), { viewport });
        await page.getByLabel('Filter').pressSequentially('dear');
        await press('Escape');
        assert.deepEqual(await names(), IN_ORDER);
        await navigate('history.back()');
        assert.deepEqual([await names(), await page.inputValue('input')], [['dear-x7k2p'], 'dear']);
      });

      it('put the focus in the details of a linked cluster at the first Tab', async () => {
        const url = pageOf(messyFleet(60));
        for (const follow of [
          () => open(`${url}#cluster=web-54-x7k2p`, { viewport }),
          () => open(`${url}#sort=-age&cluster=web-54-x7k2p`, { viewport }),
          () => navigate("location.hash = 'cluster=ci-0-x7k2p'"),
          () => page.getByRole('link', { name: 'web-54-x7k2p' }).click(),
        ]) {
          await follow();
          await press('Tab');
          assert.ok(await page.locator('details[open] :focus').evaluate(isInSight), page.url());
          assert.ok(await page.locator('details[open]:focus-within code').first().evaluate(isInSight), page.url());
        }
      });

      it('say that nothing matches, or that a linked cluster is gone, and clear that', async () => {
        await open(pageOf(FLEET), { viewport });
        await page.getByLabel('Filter').fill('zzz');
        await page.getByLabel('Verdict').selectOption('held');
        assert.deepEqual(await sentence(), ['No cluster in this report matches “zzz” and is held.']);
        assert.ok(await page.locator('.clusters').isHidden());
        await page.getByRole('button', { name: 'Clear' }).click();
        assert.deepEqual([await sentence(), await names()], [[], IN_ORDER]);

        for (const fleet of [FLEET, []]) {
          await open(`${pageOf(fleet)}#${new URLSearchParams({ cluster: MARKUP })}`, { viewport });
          assert.deepEqual(await sentence(), [`“${MARKUP}” is not in this report. It may have been reaped.`]);
          assert.ok(await page.getByRole('alert').evaluate(isInSight));
          assert.equal(await page.evaluate('document.documentElement.scrollWidth'), viewport.width);
          await page.getByRole('button', { name: 'Clear' }).click();
          assert.deepEqual([await sentence(), new URL(page.url()).hash], [[], '']);
        }
      });

      it('keep the focus in sight on the way up a long table', async () => {
        for (const size of [60, 300]) {
          await open(pageOf(messyFleet(size)), { viewport });
          await page.getByRole('link').nth(-6).click();
          await page.locator('summary').last().focus();
          for (let presses = 0; presses < 30; presses++) {
            await press('Shift+Tab');
            assert.ok(await page.locator(':focus').evaluate(isInSight), `Hidden after ${presses + 1} in ${size} rows`);
          }
        }
      });
    });
  }

  it('show the top of a new order', async () => {
    await open(pageOf(messyFleet(100)));
    await page.evaluate('scrollTo(0, document.body.scrollHeight / 2)');
    await sortBy('vCPUs');
    assert.ok(await page.locator('tbody th a').first().evaluate(isInSight));
  });

  it("filter by a cluster's own data, and never by the page's wording", async () => {
    const refused = instance({ name: 'Worker-7', action: 'failed', reason: 'OperationNotPermitted' });
    await open(pageOf([...FLEET, cluster('rename-x7k2p', 'waiting', { resources: [refused] })]));
    for (const [text, wanted] of Object.entries({
      name: ['rename-x7k2p'],
      due: ['dear-x7k2p', 'cheap-x7k2p'],
      price: ['unpriced-x7k2p'],
      copy: [],
      paused: ['unpriced-x7k2p'],
      'worker-7 notpermitted m5.2xlarge us-east-1': ['rename-x7k2p'],
      'team= vpc-0a1b': [ODD_NAME],
    })) {
      await page.getByLabel('Filter').fill(text);
      assert.deepEqual(await names(), wanted, text);
    }
  });

  it('show a linked cluster whose verdict has changed, or whose namesake has come or gone', async () => {
    const twin = cluster('cheap-x7k2p', 'due', { region: 'eu-west-1' });
    await open(`${pageOf([...FLEET, twin])}#verdict=held&cluster=cheap-x7k2p`);
    assert.deepEqual(await names(), ['cheap-x7k2p', 'cheap-x7k2p', 'unpriced-x7k2p']);
    await open(pageOf(FLEET) + (await page.getByRole('link').first().getAttribute('href')));
    assert.deepEqual([await opened(), await sentence()], [['cheap-x7k2p'], []]);
  });

  it('bring the name into sight of a cluster that is above the screen, and taller than it', async () => {
    const tall = cluster('tall-x7k2p', 'due', {
      resources: Array.from({ length: 60 }, () => instance({ costPerHour: 9 })),
    });
    await open(`${pageOf([tall, ...messyFleet(60)])}#cluster=web-54-x7k2p`);
    await navigate("location.hash = 'cluster=tall-x7k2p'");
    assert.ok(await page.getByRole('link', { name: 'tall-x7k2p' }).evaluate(isInSight));
    assert.equal(await page.innerText('details[open] code'), 'karpenter-reaper explain tall-x7k2p');
  });

  it('keep the view on the way to the errors', async () => {
    const errors = [{ source: 'aws', code: 'Throttled', message: 'AWS is busy' }];
    await open(`${fileOf(renderHTML(report(messyFleet(120), { errors }), NOW))}#verdict=unclaimed`);
    const [url, before] = [page.url(), await names()];
    await page.getByRole('link', { name: '1 error' }).click();
    assert.ok(await page.getByText('AWS is busy').evaluate(isInSight));
    assert.deepEqual([page.url(), await names()], [url, before]);
  });
});
