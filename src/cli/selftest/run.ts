/** One self-test, from the first launch on. Whatever happens, the clean-up runs. */
import { LIFETIME_MINUTES } from '../../aws/selftest/instances.ts';
import { problemOf, type Problem } from '../../model/failure.ts';
import type { Log } from '../../model/ports.ts';
import { showProgress } from '../console.ts';
import { checkPrices, checkTrail, leaveTrail } from './answers.ts';
import { failed, shown, type Findings } from './facts.ts';
import { Instances, type Launched, type LeftBehind } from './instances.ts';
import { Passes } from './passes.ts';
import { SELFTEST_TAG, type Actors, type TestPlan } from './plan.ts';
import { Reaping } from './reaping.ts';
import { commandsFor } from './render.ts';

export interface TestResult {
  findings: Findings;
  /** What ended the test early. */
  errors: Problem[];
  instances: Launched[];
  leftBehind: LeftBehind[];
  cleanUpCommands: string[];
}

const ENDS_BY_ITSELF = `Each ends by itself ${LIFETIME_MINUTES} minutes after it booted. To make sure, run:`;

const describeLeft = ({ id, reason }: LeftBehind): string => (id ? `${id}: ${reason}` : reason);

class SelfTest {
  readonly result: TestResult = { findings: {}, errors: [], instances: [], leftBehind: [], cleanUpCommands: [] };

  constructor(
    private readonly actors: Actors,
    private readonly plan: TestPlan,
    private readonly log: Log,
  ) {}

  async run(): Promise<void> {
    const { actors, plan } = this;
    const { findings, errors } = this.result;
    // First, so that CloudTrail delivers it while the rounds are played.
    const polledAt = actors.settings.cloudtrail ? await leaveTrail(actors, plan) : undefined;
    await this.playRounds();
    if (errors.length > 0) return;

    actors.signal.throwIfAborted();
    if (actors.settings.prices) findings.prices = await checkPrices(actors, plan);
    if (polledAt === undefined) return;
    showProgress('waiting for CloudTrail, which takes about 5 minutes');
    findings.cloudtrail = await checkTrail(actors, plan, polledAt);
  }

  readonly noteError = (error: unknown): void => void this.result.errors.push(problemOf('aws', error));

  private async playRounds(): Promise<void> {
    const { actors, plan, log, result } = this;
    // Each launch is logged too. With this, the instances can be found even if the process is killed during one.
    log.info({}, `every instance of this run has the tag ${SELFTEST_TAG}=${plan.name}`);
    let previous: Instances | undefined;
    for (const [index, round] of plan.rounds.entries()) {
      showProgress(`round ${index + 1} of ${plan.rounds.length}`);
      await previous?.awaitTerminated();
      const instances = (previous = new Instances(actors, plan, round));
      await this.withCleanUp(instances, async () => {
        const running = await instances.launch((one) => log.info(one, `launched ${one.id} (${one.purpose})`));
        const passes = new Passes(actors, plan, round, running, log);
        await new Reaping(actors, plan, round, instances, passes, result.findings).play(running);
      });
      // If passes cannot terminate, further rounds would show nothing.
      const canTerminate = result.findings.terminated?.status === 'ok';
      if (!canTerminate || result.errors.length > 0 || result.leftBehind.length > 0) return;
    }
  }

  private async withCleanUp(instances: Instances, work: () => Promise<void>): Promise<void> {
    const { plan, log, result } = this;
    // A second Ctrl-C ends the process at once, and the log is then all that says what is left.
    const logAbandoned = (): void => {
      const left = instances.abandoned();
      for (const one of left) log.error({}, `left behind: ${describeLeft(one)}`);
      const commands = commandsFor(left, instances.ids('protected'), plan);
      if (left.length > 0) log.error({}, `${ENDS_BY_ITSELF} ${commands.join('; ')}`);
    };
    process.once('exit', logAbandoned);
    await work().catch(this.noteError);
    showProgress('cleaning up');
    result.leftBehind = await instances.cleanUp();
    process.off('exit', logAbandoned);

    for (const one of result.leftBehind) log.warn({}, `left behind: ${describeLeft(one)}`);
    result.instances.push(...instances.launched);
    result.cleanUpCommands = commandsFor(result.leftBehind, instances.ids('protected'), plan);
  }
}

export async function runTest(actors: Actors, plan: TestPlan, log: Log): Promise<TestResult> {
  const test = new SelfTest(actors, plan, log);
  await test.run().catch(test.noteError);
  const { findings, leftBehind } = test.result;
  findings['clean-up'] =
    leftBehind.length === 0 ? shown() : failed(leftBehind.map(describeLeft).join('; '), ENDS_BY_ITSELF);
  return test.result;
}
