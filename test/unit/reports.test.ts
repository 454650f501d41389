import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { recordName } from '../../src/model/record.ts';
import { commandLine } from '../../src/model/shell.ts';
import { nextResults, noCounters } from '../../src/outcome/results.ts';
import { renderExplanation } from '../../src/report/explanation.ts';
import { renderHTML } from '../../src/report/html.ts';
import { renderJSON } from '../../src/report/json.ts';
import { renderMetrics } from '../../src/report/metrics.ts';
import { renderTable } from '../../src/report/table.ts';
import { DEFAULTS, HYPERSHIFT, Scene, entry, failing } from '../support/scene.ts';

const HOSTILE = '<img src=x>"\'$(id)\x1b[2J\nlive\u202e';
const PLACE = 'account="123456789012",region="us-east-1"';

describe('a report without leaks', () => {
  it('is no all-clear while an account with live clusters cannot be reached', async () => {
    const scene = new Scene();
    const outputs = (report) => [renderTable(report, { colour: false }), renderHTML(report, 0)].join();
    scene.create('prod');
    assert.match(outputs(await scene.scan()), /no leaks\.[^]*No leaks\./);
    scene.create('far', { account: '210987654321' });
    assert.doesNotMatch(outputs(await scene.scan()), /no leaks\./i);
    assert.match(outputs(await scene.scan()), /no leaks in what could be read[^]*may be more leaks/);
  });
});

describe('text from tags', () => {
  let scene;
  let report;
  beforeEach(async () => {
    scene = new Scene();
    scene.launch(HOSTILE, 1, { name: HOSTILE });
    report = await scene.reap();
  });

  it('stays text on a terminal, in JSON and on the page', async () => {
    const outputs = [
      renderTable(report, { colour: false }),
      renderExplanation(await scene.explain(HOSTILE), false),
      renderJSON(report),
      renderHTML(report, 0),
    ];
    for (const output of outputs) assert.ok(output.includes('\\u001b[2J') && !/[^\P{C}\n]/u.test(output));
    assert.deepEqual(JSON.parse(outputs[2]).clusters[0].infraID, HOSTILE);
    assert.doesNotMatch(outputs[3], /<img/);
  });

  it('stays one label value in the metrics', async () => {
    const lines = (await renderMetrics(await scene.results())).split('\n');
    assert.ok(lines.some((line) => line.includes('infra_id="<img src=x>\\"')));
    assert.ok(lines.every((line) => /^(# |karpenter_reaper_|$)/.test(line)));
  });

  it('stays one word in a suggested command', async () => {
    const words = [HOSTILE, ...fc.sample(fc.string({ minLength: 1 }), { seed: 1, numRuns: 200 })];
    const echoed = execFileSync('sh', ['-c', commandLine('printf', '%s\\0', ...words)], { encoding: 'utf8' });
    assert.deepEqual(echoed.split('\0').slice(0, -1), words);
    scene.launch('--all');
    assert.equal(entry(await scene.scan(), '--all').nextCommand, 'karpenter-reaper adopt -- --all');
  });

  it('always gives a valid record name', () => {
    const isValid = (name) => /^[a-z0-9]([-a-z0-9.]{0,251}[a-z0-9])?$/.test(recordName(name));
    fc.assert(fc.property(fc.string({ unit: 'binary', minLength: 1, maxLength: 300, size: 'max' }), isValid), {
      seed: 1,
    });
  });
});

describe('the table', () => {
  it('fits 100 columns with the longest names, which it still gives in full', async () => {
    const scene = new Scene();
    const infraID = 'a'.repeat(63);
    await scene.leak(infraID, { region: 'ap-southeast-1' });
    scene.launch(infraID, 80, { scope: { account: '123456789012', region: 'ap-southeast-1' } });
    const table = renderTable(await scene.scan(), { colour: false });
    assert.ok(table.split('\n').every((line) => line.length <= 100));
    assert.match(renderTable(await scene.reap(), { colour: false }), /Deleted 81 instances[^]*and 31\smore/);
    assert.match(table, new RegExp(`^due +a+…a+ .* 81 +648 .*\nIn full: ${infraID}$`, 'm'));
  });

  it('never says "no leaks" flatly of what it could not read', async () => {
    const scene = new Scene();
    const headline = async (options) => renderTable(await scene.scan(options), { colour: false });
    assert.match(await headline(), /: no leaks\.\n/);
    assert.match(
      await headline({ intercept: failing('taggedClusters') }),
      /INCOMPLETE[^]*error: 123456789012\/us-east-1: taggedClusters failed/,
    );
    await scene.leak('prod');
    assert.match(await headline({ intercept: failing('find') }), /; 1 cluster could not be\schecked\. INCOMPLETE/);
  });
});

describe('the metrics', () => {
  let scene;
  beforeEach(() => (scene = new Scene()));
  const series = async (name) =>
    (await renderMetrics(await scene.results()))
      .split('\n')
      .filter((line) => new RegExp(`^karpenter_reaper_${name}[{ ]`).test(line))
      .map((line) => line.replace(/^\w+ ?/, ''));

  it('say that there has been no pass, and nothing else, before the first', async () => {
    assert.deepEqual([await series('last_success_timestamp_seconds'), await series('clusters')], [['0'], []]);
  });

  it('show a leak until it is gone, and nothing for a live cluster', async () => {
    scene.create('web');
    await scene.leak('prod', { finalizers: [HYPERSHIFT] });
    await scene.reap({ dryRun: true });
    assert.deepEqual(await series('leaked_resources'), [`{infra_id="prod",${PLACE},kind="instances",verdict="due"} 1`]);
    assert.deepEqual(
      [await series('leaked_vcpus'), await series('dry_run')],
      [[`{infra_id="prod",${PLACE},verdict="due"} 8`], ['1']],
    );
    assert.doesNotMatch(await renderMetrics(await scene.results()), /web|\bnamespace=|i-0/);
    await scene.reap();
    scene.wait(2);
    await scene.reap();
    assert.deepEqual(
      [await series('leaked_resources'), await series('cluster_deleting_seconds')],
      [[], ['{infra_id="prod"} 1980']],
    );
  });

  it('keep leaks, counters and the last success through passes that fail', async () => {
    await scene.leak('done');
    await scene.reap();
    await scene.leak('prod');
    await scene.reap({ dryRun: true });
    const success = await series('last_success_timestamp_seconds');
    for (const broken of ['find', 'hostedClusters']) {
      scene.wait(5);
      await scene.reap({ intercept: failing(broken) });
      assert.deepEqual(await series('leaked_resources'), [
        `{infra_id="prod",${PLACE},kind="instances",verdict="unknown"} 1`,
      ]);
      assert.deepEqual(
        [await series('scope_readable'), await series('last_success_timestamp_seconds')],
        [[`{${PLACE}} 0`], success],
      );
      assert.deepEqual(
        [(await series('deleted_resources_total'))[0], await series('last_pass_timestamp_seconds')],
        ['{kind="instances"} 1', [String(scene.clock.now() / 1000)]],
      );
    }
  });

  it('take only the target and the counters from a pass with --only', async () => {
    await scene.leak('prod');
    await scene.leak('other');
    await scene.reap({ dryRun: true });
    const fleetWide = () => Promise.all(['dry_run', 'last_success_timestamp_seconds', 'last_pass_errors'].map(series));
    const before = await fleetWide();
    await scene.reap({ only: 'prod', intercept: failing('saveConfigMap', 'conflict', { times: 1, landed: true }) });
    scene.wait(2);
    await scene.reap({ only: 'prod', intercept: failing('taggedClusters') });
    assert.deepEqual(await fleetWide(), before);
    assert.deepEqual(await series('leaked_resources'), [
      `{infra_id="other",${PLACE},kind="instances",verdict="due"} 1`,
    ]);
    assert.deepEqual((await scene.results()).verdicts, { due: 1, clean: 1 });
    assert.equal((await series('deleted_resources_total'))[0], '{kind="instances"} 1');
  });

  it('show a live cluster that is out of reach, without failing the pass', async () => {
    scene.create('far', { account: '210987654321' });
    const { complete, warnings } = await scene.reap();
    assert.deepEqual([complete, warnings[0].code], [true, 'no-role']);
    assert.deepEqual(await series('unreachable_live_clusters'), ['{account="210987654321",region="us-east-1"} 1']);
  });
});

describe('the stored results', () => {
  it('fit a ConfigMap however many leaks there are, and lose none from the totals', async () => {
    const scene = new Scene();
    scene.launch('stranger', 50);
    const report = await scene.scan();
    const clusters = Array.from({ length: 5000 }, (_, index) => ({ ...report.clusters[0], infraID: `é${index}` }));
    clusters.push({ ...clusters[0], infraID: 'small', verdict: 'held', reason: 'paused', leaked: {} });
    const errors = Array(5000).fill({ source: 'aws', code: 'x', message: 'x'.repeat(600) });
    const results = nextResults(undefined, { ...report, clusters, errors }, noCounters(), { decided: true });
    assert.ok(Buffer.byteLength(JSON.stringify(results)) < 1_000_000);
    const counts = (await renderMetrics(results)).match(/(?<=^karpenter_reaper_leaked_resources\{.*\} )\d+/gm);
    assert.deepEqual(
      [counts.reduce((total, count) => total + Number(count), 0), results.verdicts, results.errorCount],
      [250_000, { unclaimed: 5000, held: 1 }, 5000],
    );
    assert.match(await renderMetrics(results), /cluster_held\{infra_id="small"/);
  });

  for (const text of ['{"formatVersion":2}', '{"formatVersion":1,"counters":{},"report":{}}', 'not JSON']) {
    it(`are not overwritten when they are ${text}`, async () => {
      const scene = new Scene();
      scene.cluster.saveConfigMap(DEFAULTS.namespace, 'karpenter-reaper-results', { data: { 'results.json': text } });
      assert.equal((await scene.reap()).errors[0].code, 'results-unreadable');
      assert.equal(scene.cluster.configMap(DEFAULTS.namespace, 'karpenter-reaper-results').data['results.json'], text);
    });
  }

  // The fixture is what format 1 stored. It must never be regenerated: a later release has to open it as it is.
  it('of format 1 still open whole, with the records beside them', async () => {
    const { results, records } = JSON.parse(readFileSync(new URL('fixtures/format-1.json', import.meta.url), 'utf8'));
    const scene = new Scene();
    scene.cluster.saveConfigMap(DEFAULTS.namespace, 'karpenter-reaper-results', {
      data: { 'results.json': JSON.stringify(results) },
    });
    for (const record of records) {
      scene.cluster.saveRecord({ ...record, stored: undefined });
      if (record.status.leaked) scene.launch(record.spec.infraID);
    }
    assert.match(renderHTML(results.report, 0, await scene.results()), /moved/);
    scene.wait(24 * 60);
    const report = await scene.reap();
    assert.deepEqual(
      report.clusters.map(({ infraID, verdict }) => `${infraID} ${verdict}`),
      ['adopted due', 'moved held', 'reaped clean', 'stranger unclaimed'],
    );
    assert.deepEqual((await scene.results()).counters.deleted, { instances: 2 });
    assert.deepEqual(
      scene.record('reaped').status.deletions,
      records.find(({ spec }) => spec.infraID === 'reaped').status.deletions,
    );
  });
});
