import { sum } from '../../src/model/collections.ts';
import { bytesOf, rereads } from '../requests.ts';
import { NO_GUARDS, REAP, ROLE } from '../stage.ts';

const DEFAULT_CAP = 500;

/** Runs one `reap`, or the baseline, and puts the ledger back. */
export async function measurePass(stage, { name, nodes, program = 'reaper', flags = NO_GUARDS, hasArchive }) {
  const { aws, kube } = stage;
  if (hasArchive) await stage.fillArchive();
  const leaks = await aws.load(stage.fleet, nodes);
  await kube.settle();
  const serverBefore = await kube.cpuSeconds();

  const places = new Set(stage.clusters.map(({ account, region }) => `${account}/${region}`));
  const cap = leaks.length > DEFAULT_CAP ? ['--max-terminations', String(leaks.length)] : [];
  const args = program === 'baseline' ? [ROLE, ...places] : [...REAP, ...cap, ...flags];
  const { startedAt, endedAt, cpu, mib, toKubernetes } = await stage.run(program, args, name);

  const { calls, bytes, throttled, described, lastTerminatedAt } = await stage.checkedTally(leaks);
  return {
    lastTermination: (lastTerminatedAt - startedAt) / 1000,
    wall: (endedAt - startedAt) / 1000,
    cpu,
    mib,
    serverCPU: (await kube.cpuSeconds()) - serverBefore,
    kubeMB: bytesOf(toKubernetes) / 1e6,
    rereadKB: bytesOf(rereads(toKubernetes)) / 1e3,
    calls: sum(Object.values(calls)),
    awsMB: bytes / 1e6,
    lookUps: calls.LookupEvents ?? 0,
    throttled,
    described,
    written: await stage.undo([{ toKubernetes }]),
    actions: calls,
  };
}
