import assert from 'node:assert/strict';
import { tempFile } from '../support/e2e/children.ts';
import { deletedCluster, PROD } from '../support/e2e/scenarios.ts';
import { aws, kube, reaper, useWorld } from '../support/e2e/world.ts';

describe('a file of --config', () => {
  useWorld();
  const config = (text) => `--config ${tempFile('mine.yaml', text)}`;

  it('keeps the installed settings that it does not name, and warns of those that it replaces', async () => {
    const { ids } = await deletedCluster();
    await kube.installSettings({ dryRun: false, gracePeriod: '4h' });
    const { json } = await reaper.run(`reap --no-dry-run -o json ${config('region: us-east-1')}`);
    assert.ok(Date.parse(json.clusters[0].reapAfter) - Date.parse(json.startedAt) > 3 * 3_600_000);
    assert.deepEqual(await aws.surviving(ids), ids);

    const { stderr } = await reaper.run(`reap --no-dry-run ${config('gracePeriod: 0')}`);
    assert.match(stderr, /gracePeriod in \S+mine\.yaml is 0s?, in place of the installed 4h/);
    assert.deepEqual(await aws.surviving(ids), []);
  });

  it('is shown by settings as a layer, adds to the installed ignore, and stands alone with --no-inherit', async () => {
    await kube.installSettings({ gracePeriod: '4h', retention: '9d', ignore: [PROD] });
    const mine = config('retention: 1d\nignore: [other]');
    const { gracePeriod, retention, ignore } = (await reaper.run(`settings -o json ${mine}`)).json.settings;
    assert.deepEqual(gracePeriod, { value: '4h', source: 'ConfigMap karpenter-reaper/karpenter-reaper' });
    assert.deepEqual([retention.value, retention.overrides, ignore.value], ['1d', '9d', [PROD, 'other']]);
    assert.match(ignore.source, /mine\.yaml and ConfigMap/);
    const alone = (await reaper.run(`settings -o json --no-inherit ${mine}`)).json.settings;
    assert.deepEqual([alone.gracePeriod.source, alone.ignore.value], ['default', ['other']]);
  });

  it('deletes nothing while the installed settings cannot be read', async () => {
    const { ids } = await deletedCluster();
    kube.proxy.fail({ resource: 'configmaps', name: 'karpenter-reaper' }, 403);
    const { stderr } = await reaper.run(`reap --no-dry-run ${config('gracePeriod: 0')}`, { status: 1 });
    assert.match(stderr, /--no-inherit/);
    assert.deepEqual(await aws.surviving(ids), ids);
  });
});
