/** One round: two clusters are seen live, one is deleted and reaped, and then forced. EC2's own word decides each fact. */
import type { Failure } from '../../model/failure.ts';
import type { Report, ResourceReport } from '../../model/report.ts';
import type { Resource } from '../../model/resource.ts';
import { failed, notChecked, shown, type Finding, type Findings } from './facts.ts';
import { isEnded, type Instances } from './instances.ts';
import type { Passes } from './passes.ts';
import type { Actors, Purpose, Round, TestPlan } from './plan.ts';
import { poll } from './poll.ts';

const ATTACH = 'Attach the policy that `karpenter-reaper iam-policy --no-dry-run` prints for the same settings.';
const REPORT_IT = 'Do not turn reaping on. Please report this, with the output of -o json.';

const resourceIn = ({ clusters }: Report, id: string): ResourceReport | undefined =>
  clusters.flatMap(({ resources }) => resources).find((resource) => resource.id === id);

const isProtected = (report: Report, id: string): boolean =>
  resourceIn(report, id)?.reason?.includes('OperationNotPermitted') === true;

/** What a pass says that it did with an instance. */
function accountOf(report: Report, id: string): string {
  const { action = 'not found', reason } = resourceIn(report, id) ?? {};
  return reason ? `${action} (${reason})` : action;
}

const cureIn = ({ errors }: Report): string =>
  errors.find(({ code }) => code !== 'OperationNotPermitted')?.cure ?? REPORT_IT;

export class Reaping {
  constructor(
    private readonly actors: Actors,
    private readonly plan: TestPlan,
    private readonly round: Round,
    private readonly instances: Instances,
    private readonly passes: Passes,
    private readonly findings: Findings,
  ) {}

  async play(running: Resource[]): Promise<void> {
    const { findings, instances, passes } = this;
    const { subject } = this.round;
    if (subject === 'kept' || subject === 'untagged') findings[`iam-${subject}`] = await this.askIAM(running);
    const first = await passes.run();
    passes.deleteDeadCluster();
    const report = await passes.run();

    const problem = [...first.errors, ...report.errors].find(({ source }) => source !== 'deletion');
    this.addToEarlierRounds('read', problem ? failed(problem.message, problem.cure) : shown());
    this.addToEarlierRounds('found', this.found(report));
    this.addToEarlierRounds('terminated', await this.ended(report, instances.ids('dead')));

    if (subject === 'protected') {
      findings.protected = await this.spared(report, (id) => isProtected(report, id));
      findings.force =
        findings.protected.status === 'ok' ? await this.force() : notChecked('no protection was shown to hold');
      return;
    }
    // The other subjects must outlive force too.
    passes.askForForce();
    const forced = await passes.run();
    findings[subject] = await this.spared(forced, (id) =>
      subject === 'live'
        ? this.clusterIn(forced, 'live')?.verdict === 'live'
        : resourceIn(forced, id)?.action === 'kept',
    );
  }

  /** Every round shows these facts. The first failure stands, and until then the details add up. */
  private addToEarlierRounds(fact: 'read' | 'found' | 'terminated', finding: Finding): void {
    const earlier = this.findings[fact];
    if (earlier?.status === 'fail') return;
    const addsUp = finding.status === 'ok' && earlier?.detail;
    this.findings[fact] = addsUp ? shown(`${earlier.detail}, ${finding.detail}`) : finding;
  }

  private async spared(report: Report, isExpected: (id: string) => boolean): Promise<Finding> {
    const [id = ''] = this.instances.ids(this.round.subject);
    const state = (await this.instances.states()).get(id);
    if (state !== 'running') return failed(`${id} is ${state ?? 'not listed'}`, REPORT_IT);
    // A pass that terminates nothing spares everything, which shows nothing.
    if (this.findings.terminated?.status !== 'ok') return notChecked('the pass terminated no other instance either');
    if (isExpected(id)) return shown(id);
    return failed(`${id} runs, but the pass has it as ${accountOf(report, id)}`, cureIn(report));
  }

  private clusterIn({ clusters }: Report, which: 'live' | 'dead'): Report['clusters'][number] | undefined {
    return clusters.find(({ infraID }) => infraID === this.round.infraIDs[which]);
  }

  /** By DryRun. A refusal counts only if the same call is allowed for an instance that differs by that one tag. */
  private async askIAM(running: Resource[]): Promise<Finding> {
    const { actors, plan, round, instances } = this;
    const cloud = actors.reaper.in(plan.scope, actors.signal);
    const objectionTo = async (purpose: Purpose): Promise<Failure | undefined> => {
      const instance = running.find(({ id }) => instances.ids(purpose).includes(id));
      return instance && cloud.rehearse(instance);
    };
    const objection = await objectionTo(round.subject);
    if (!objection && plan.role)
      return failed(
        `${plan.role} may terminate ${instances.ids(round.subject).join()}`,
        `${ATTACH} Take off any wider one.`,
      );
    if (!objection)
      return notChecked('your own credentials may terminate it', "Name the reaper's role with --role-arn.");
    if (await objectionTo('dead')) return notChecked('an ordinary instance is refused too');
    if (objection.kind === 'denied' || objection.kind === 'barred') return shown(objection.code);
    return failed(objection.message, objection.cure);
  }

  private found(report: Report): Finding {
    const { instances } = this;
    const wanted = instances.ids().filter((id) => !instances.ids('live').includes(id));
    const missed = wanted.filter((id) => !resourceIn(report, id));
    const { verdict = 'not reported', reason } = this.clusterIn(report, 'dead') ?? {};
    if (missed.length === 0 && verdict === 'due') return shown();
    const outcome = `the cluster is ${verdict}${reason ? ` (${reason})` : ''}`;
    return failed(missed.length > 0 ? `the pass missed ${missed.join(', ')}; ${outcome}` : outcome, cureIn(report));
  }

  private async ended(report: Report, ids: string[]): Promise<Finding> {
    const undone = ids.find((id) => resourceIn(report, id)?.action !== 'deleted');
    if (undone) return failed(`the pass has ${undone} as ${accountOf(report, undone)}`, cureIn(report));
    const states = await this.instances.states(ids);
    const survivor = ids.find((id) => !isEnded(states.get(id)));
    if (!survivor) return shown(ids.join(', '));
    return failed(
      `the pass says that it terminated ${survivor}, which is ${states.get(survivor) ?? 'not listed'}`,
      REPORT_IT,
    );
  }

  /** EC2 may still enforce a protection just after it was lifted. The next pass then finishes, here as in real use. */
  private async force(): Promise<Finding> {
    const { actors, passes, instances } = this;
    const [id = ''] = instances.ids('protected');
    passes.askForForce();
    const report = await poll(
      actors,
      actors.settings.requestTimeout,
      () => passes.run(),
      (one) => !isProtected(one, id),
    );
    return this.ended(report, [id]);
  }
}
