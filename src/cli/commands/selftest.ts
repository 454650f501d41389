import { Failure, attempt, isFailure, problemOf, usageError } from '../../model/failure.ts';
import { EXIT } from '../../model/names.ts';
import { toTime } from '../../model/values.ts';
import { Page } from '../../report/terminal.ts';
import { newPassID, systemClock } from '../clock.ts';
import { print, printToStderr } from '../console.ts';
import type { Handler } from '../handler.ts';
import type { Invocation } from '../invocation.ts';
import { linesOf } from '../selftest/facts.ts';
import { planTest, type Actors, type TestPlan } from '../selftest/plan.ts';
import { renderLines, renderPlan } from '../selftest/render.ts';
import { runTest, type TestResult } from '../selftest/run.ts';
import { confirm } from '../terminal.ts';
import { terminalWidth } from '../width.ts';
import { cloudFor } from '../wiring.ts';

/** Set by the build. */
declare const BUILD_VERSION: string;

async function actorsFor({ settings, log, signal }: Invocation): Promise<Actors> {
  const passID = newPassID();
  const user = (await cloudFor({ ...settings, roleArn: undefined }, log))(passID);
  const reaper = settings.roleArn ? (await cloudFor(settings, log, { alwaysAssumes: true }))(passID) : user;
  return { user, reaper, clock: systemClock, settings, signal };
}

/** Says what it will launch, and resolves only if it may. */
async function announce(run: Invocation, plan: TestPlan, yes = false): Promise<void> {
  const isTable = run.settings.output === 'table';
  (isTable ? print : printToStderr)(renderPlan(new Page(isTable && run.colour, terminalWidth()), plan));
  if (yes || (await confirm('Launch them? [y/N] ', 'launched', run.signal))) return;
  throw new Failure('stopped', 'nothing was launched', { code: 'not-confirmed' });
}

export const selftestCommand: Handler = async (run, _, options) => {
  const { settings } = run;
  const { subnet, yes } = options;
  if (!subnet)
    throw usageError('selftest needs --subnet', 'Name a subnet that you may launch a few small instances in.');
  if (run.options['dryRun'] === true)
    throw usageError('selftest has no dry run', 'Without --yes, it says what it would launch and asks first.');

  const startedAt = toTime(systemClock.now());
  const actors = await actorsFor(run);
  let plan: TestPlan | undefined;
  async function test(subnet: string): Promise<TestResult> {
    plan = await planTest(actors, { ...options, subnet });
    await announce(run, plan, yes);
    return runTest(actors, plan, run.log);
  }
  const result = await attempt(test(subnet));
  if (isFailure(result, 'usage')) throw result;

  const { findings, errors, ...made } =
    result instanceof Failure
      ? { findings: undefined, errors: [problemOf('aws', result)], instances: [], leftBehind: [], cleanUpCommands: [] }
      : result;
  const checks = findings ? linesOf(findings, settings) : [];
  const ok = errors.length === 0 && checks.every(({ status }) => status !== 'fail');
  const document = {
    ...{ schemaVersion: 1, command: 'selftest', version: BUILD_VERSION, ok },
    ...{ startedAt, finishedAt: toTime(systemClock.now()), ...plan?.scope, subnet },
    ...{ image: plan?.template.image.id, instanceType: plan?.template.instanceType },
    costPerHour: plan?.dollarsPerHour ?? null,
    ...{ launchedAs: plan?.user, reapedAs: plan?.role ?? plan?.user, checks, errors, ...made },
  };
  run.show(document, () => {
    const page = new Page(run.colour, terminalWidth()).problems(errors, 'error').gap();
    return findings ? renderLines(page, checks, made.cleanUpCommands) : page.toString();
  });
  return ok ? EXIT.done : EXIT.failed;
};
