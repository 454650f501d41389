import assert from 'node:assert/strict';
import { sum } from '../../src/model/collections.ts';
import { SECOND } from '../../src/model/values.ts';
import { sleep, until } from '../../test/support/e2e/wait.ts';
import { NO_GUARDS, REAP } from '../stage.ts';

const PASSES = 3;
const BETWEEN_PASSES = 5 * SECOND;
/** The pipelines of one build farm do not start in the same second. */
const BETWEEN_PIPELINES = 0.2 * SECOND;

/** A pipeline waits for each dead cluster, while passes run as a CronJob's would. Only the last pass may terminate. */
export async function measurePipelines(stage, { nodes }) {
  const { aws, kube } = stage;
  const leaks = await aws.load(stage.fleet, nodes, { instant: true });
  await kube.settle();
  const pipelines = [];
  try {
    for (const { infraID } of stage.inState('dead')) {
      pipelines.push(stage.spawn('reaper', ['scan', '--only', infraID, '--wait', ...NO_GUARDS]));
      await sleep(BETWEEN_PIPELINES);
    }
    const isWaiting = ({ running, stderr }) => !running || stderr.includes('waiting');
    await until('every pipeline waits', () => pipelines.every(isWaiting), 600 * SECOND);

    const passes = [];
    for (let n = 1; n <= PASSES; n++) {
      await sleep(BETWEEN_PASSES);
      passes.push(await stage.run('reaper', [...REAP, ...NO_GUARDS, ...(n < PASSES ? ['--grace-period', '2h'] : [])]));
    }
    const waits = await Promise.all(pipelines.map((pipeline) => pipeline.usage()));
    assert.ok(
      waits.every(({ endedAt }) => endedAt > passes.at(-1).startedAt),
      'no pipeline may go on while its instances run',
    );
    const { throttled, calls, lastTerminatedAt } = await stage.checkedTally(leaks);
    await stage.undo(passes);
    return {
      skipped: passes.filter(({ stdout }) => JSON.parse(stdout).skippedFor !== undefined).length,
      throttled,
      lastExit: (Math.max(...waits.map(({ endedAt }) => endedAt)) - lastTerminatedAt) / SECOND,
      calls: sum(Object.values(calls)),
      actions: calls,
    };
  } finally {
    await Promise.all(pipelines.map((pipeline) => pipeline.kill()));
  }
}
