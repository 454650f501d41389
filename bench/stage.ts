/** One fleet in an API server of its own, brought to the moment before the pass that terminates its leaks. */
import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HOUR } from '../src/model/values.ts';
import { Child, tempDir, tempFile } from '../test/support/e2e/children.ts';
import { ROOT } from '../test/support/e2e/tools.ts';
import { startFakeAws } from './aws/fake.ts';
import { archivedOf, clustersOf } from './fleet.ts';
import { BenchCluster } from './kube/cluster.ts';
import { recordsWritten, timeline } from './requests.ts';

export const ROLE = 'arn:aws:iam::{account}:role/karpenter-reaper';
export const REAP = ['reap', '--no-dry-run', '-o', 'json'];
/** With these, one pass may terminate every leak. */
export const NO_BOUNDS = ['--canary', '0', '--leak-limit', 'off'];
export const NO_GUARDS = [...NO_BOUNDS, '--no-cloudtrail'];

export class Stage {
  constructor(fleet, programs, { tagKeysPage, profile }) {
    Object.assign(this, { fleet, programs, tagKeysPage, profile, clusters: clustersOf(fleet) });
  }

  inState(wanted) {
    return this.clusters.filter(({ state }) => state === wanted);
  }

  /**
   * The reaper writes the ledger from a few clusters: one pass sees them live, and the next finds some of them gone.
   * The other clusters get copies of those records. The dead have been gone for an hour.
   */
  async start(nodes) {
    const kube = (this.kube = new BenchCluster());
    await kube.start(this.fleet.notifyEvery);
    this.aws = await startFakeAws(kube.server, this.tagKeysPage);
    this.kubeconfig = tempFile('kubeconfig', JSON.stringify(kube.kubeconfigData({ direct: true })));

    const groups = ['live', 'dead', 'clean'].map((state) => this.inState(state)).filter((all) => all.length > 0);
    const firsts = groups.map(([first]) => first);
    await this.aws.load({ ...this.fleet, only: firsts.map(({ infraID }) => infraID) }, nodes);
    await kube.add(firsts);
    await this.run('reaper', [...REAP, ...NO_GUARDS]);
    await kube.drop(firsts.filter(({ state }) => state !== 'live'));
    await this.run('reaper', [...REAP, ...NO_GUARDS]);
    assert.deepEqual((await this.aws.tally()).terminated, [], 'nothing may be terminated in its grace period');

    for (const all of groups) {
      const [record] = await kube.records(all[0].infraID);
      await kube.copyRecord(record, all[0], all, ({ cleanFor }) => cleanFor ?? HOUR);
    }
    await kube.add(this.inState('live'), { gated: this.fleet.gated });
    this.records = await kube.records();
    assert.equal(this.records.length, groups.flat().length, 'every cluster of ours must have a record');
  }

  /** The reaper terminates one cluster's leak and archives its record. Copies of that record fill the archive. */
  async fillArchive() {
    if (this.hasArchive) return;
    const [first] = this.inState('dead');
    // A record is not archived while its cluster has machines, or before the counters have the end of its teardown.
    await this.aws.load({ ...this.fleet, only: [first.infraID] }, { dead: 3, machines: 0 }, { instant: true });
    const passes = [];
    for (const flags of [[], [], ['--retention', '0']])
      passes.push(await this.run('reaper', [...REAP, ...NO_GUARDS, ...flags]));
    const [record] = await this.kube.records(first.infraID);
    assert.ok(JSON.parse(record.value).spec.archivedAt, 'the record must be archived');
    await this.undo(passes);
    await this.kube.copyRecord(record, first, archivedOf(this.fleet), ({ age }) => age);
    this.hasArchive = true;
  }

  /** Puts back the records that these runs wrote, and says how many they were. */
  async undo(runs) {
    const names = recordsWritten(runs.flatMap(({ toKubernetes }) => toKubernetes));
    await this.kube.undoRecords(this.records, names);
    return names.size;
  }

  async stop() {
    await Promise.all([this.aws?.stop(), this.kube?.stop()]);
  }

  /** Starts a program. `usage()` waits for it to succeed. With a `name`, --profile applies to it. */
  spawn(program, args, name) {
    const home = tempDir('home');
    const env = {
      HOME: home,
      KARPENTER_REAPER_ROLE_ARN: ROLE,
      KUBECONFIG: this.kubeconfig,
      BENCH_USAGE: join(home, 'usage.json'),
      ...this.aws.env,
    };
    const folder = name && this.profile && join(this.profile, name);
    const profiling = folder ? ['--cpu-prof', `--cpu-prof-dir=${folder}`] : [];
    const command = [...profiling, '--require', join(ROOT, 'bench/usage.cjs'), this.programs[program], ...args];
    const startedAt = Date.now();
    const child = new Child(process.execPath, command, { env, cwd: home });
    const endedAt = child.exited.then(() => Date.now());

    const usage = async () => {
      const { status, stdout, stderr } = await child.exited;
      assert.equal(status, 0, `${program} ${args.join(' ')} failed:\n${stdout.slice(-3000)}${stderr.slice(-3000)}`);
      const { requests, ...used } = JSON.parse(readFileSync(env.BENCH_USAGE, 'utf8'));
      if (folder) {
        mkdirSync(folder, { recursive: true });
        writeFileSync(join(folder, `requests.${startedAt}.tsv`), timeline(requests, startedAt));
      }
      const toKubernetes = requests.filter(({ host }) => host === new URL(this.kube.server.url).host);
      return { ...used, startedAt, endedAt: await endedAt, stdout, toKubernetes };
    };
    return Object.assign(child, { usage });
  }

  run(program, args, name) {
    return this.spawn(program, args, name).usage();
  }

  /** What the fake AWS has seen. It must have been asked to terminate each of `leaks` once, and nothing else. */
  async checkedTally(leaks) {
    const tally = await this.aws.tally();
    assert.deepEqual(tally.refused, [], 'AWS would have refused these calls');
    assert.deepEqual(tally.terminated.toSorted(), leaks.toSorted(), 'exactly the leaks must be terminated');
    return tally;
  }
}
