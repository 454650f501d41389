import { fullName, type ControlPlane } from '../../model/cluster.ts';
import { groupBy } from '../../model/collections.ts';
import type { Failure } from '../../model/failure.ts';
import type { DeletableKind } from '../../model/names.ts';
import type { Receipt } from '../../model/ports.ts';
import type { Attempt, Deletion, AuditInfo } from '../../model/record.ts';
import { isInstanceKind, isShuttingDown } from '../../model/resource.ts';
import { roleFor } from '../../model/scope.ts';
import { MINUTE, toTime } from '../../model/values.ts';
import { addCounts } from '../../model/words.ts';
import { isMereRepeat } from '../../plan/actions.ts';
import { byOwnersTags } from '../../model/owner-tags.ts';
import { DUE_BY_TAG } from '../../plan/canary.ts';
import type { ClusterPlan } from '../../plan/cluster-plan.ts';
import { noProgress, type ActionResult, type Progress, type Revision, type Task } from '../../plan/progress.ts';
import { subjectKey } from '../../model/snapshot.ts';
import { auditDeletion, auditLine, auditUnstuck, type Owner } from './audit.ts';
import type { Pass } from '../context.ts';

export const idOf = ({ action }: Task): string => action.resource.id;

export const kindOf = ({ action }: Task): DeletableKind => action.resource.kind as DeletableKind;

const ownerOf = ({ plan }: Progress): Owner => ({
  infraID: plan.infraID,
  ...plan.scope,
  adoption: plan.record?.spec.adoption,
});

/** AWS said no to this instance in particular. Anything else says nothing about the instance, and never escalates. */
const countsTowardForce = ({ kind }: Failure): boolean =>
  kind === 'protected' || kind === 'refused' || kind === 'in-use';

/** An ordinary shutdown takes about this long, so attempts that are closer together say nothing of the instance. */
const ATTEMPTS_APART = 2 * MINUTE;

const isTooSoon = (earlier: Attempt | undefined, { clock }: Pass): boolean =>
  clock.now() < Date.parse(earlier?.lastAt ?? earlier?.firstAt ?? '') + ATTEMPTS_APART;

/** Each cluster's plan, and what really happened to it: for the report, the record and the audit log. */
export class Journal {
  readonly clusters: Progress[] = [];
  /** The Kubernetes user, once something is about to be deleted. */
  actor: string | undefined;
  serial: number | undefined;

  constructor(
    private readonly pass: Pass,
    private readonly prices: Progress['prices'],
  ) {}

  add(plans: ClusterPlan[]): Progress[] {
    const { serial, prices } = this;
    const added = plans.map((plan) => Object.assign(noProgress(plan, this.pass.id), { serial, prices }));
    for (const progress of added) this.clusters.push(progress);
    return added;
  }

  /** The one place where a plan is replaced. What was done under the old one stays. */
  revise(revisions: Revision[]): void {
    for (const { of, plan } of revisions) Object.assign(of, { plan });
  }

  note(tasks: Task[], result: ActionResult): void {
    for (const { of, action } of tasks) of.results.set(action.resource.id, { ...result, resource: action.resource });
  }

  auditInfoOf({ plan, serial }: Progress): AuditInfo {
    const { id: passID, clock, caller, settings } = this.pass;
    const { account } = plan.scope;
    const principal = caller?.account === account ? caller.arn : roleFor(account, settings.roleArn);
    // Inside its grace period, only a tag can have made anything due.
    const dueBy = plan.verdict === 'waiting' ? DUE_BY_TAG : plan.dueBy;
    return { at: toTime(clock.now()), passID, proof: plan.proof ?? '', actor: this.actor, principal, dueBy, serial };
  }

  /** An instance that is already shutting down is not marked: it goes whether or not the call arrives. */
  markInFlight(tasks: Task[]): void {
    for (const task of tasks.filter(({ action }) => !isShuttingDown(action.resource))) {
      const deletion = { ...this.auditInfoOf(task.of), kind: kindOf(task) };
      task.of.inFlight.set(idOf(task), { resource: task.action.resource, deletion });
    }
  }

  /** A copy of the cluster's progress, as it will be once its `tasks` are sent. */
  withInFlight(of: Progress, tasks: Task[]): Progress {
    const draft = { ...of, inFlight: new Map(of.inFlight) };
    this.markInFlight(tasks.map(({ action }) => ({ of: draft, action })));
    return draft;
  }

  clearInFlight(tasks: Task[]): void {
    for (const task of tasks) task.of.inFlight.delete(idOf(task));
  }

  /** AWS took the request, or with `unconfirmed`, a look after a failed one found the resources going. */
  deleted(tasks: Task[], { requestID }: Receipt, unconfirmed?: true): void {
    // A Karpenter may replace an instance before a slow answer arrives, so a deletion has the time at which it was sent.
    const [at = toTime(this.pass.clock.now())] = tasks.flatMap(
      (task) => task.of.inFlight.get(idOf(task))?.deletion.at ?? [],
    );
    this.clearInFlight(tasks);
    const alike = ({ of, action }: Task): string =>
      `${subjectKey(of.plan)} ${isShuttingDown(action.resource)} ${isMereRepeat(action)}`;
    for (const group of groupBy(tasks, alike).values()) {
      const [first] = group;
      const forced = first.action.force === true || undefined;
      for (const task of group) this.attempted(task, { counts: true, forced });
      if (isMereRepeat(first.action)) {
        this.note(group, { action: 'deferred', reason: 'shutting-down' });
        continue;
      }
      this.note(group, { action: 'deleted', reason: forced && 'forced' });
      const repeat = isShuttingDown(first.action.resource) || undefined;
      for (const resources of byOwnersTags(group.map(({ action }) => action.resource))) {
        const ids = resources.map(({ id }) => id);
        const deletion: Deletion = {
          ...this.auditInfoOf(first.of),
          at,
          kind: kindOf(first),
          ids,
          requestID,
          forced,
          repeat,
          unconfirmed,
        };
        first.of.deletions.push(deletion);
        auditDeletion(this.pass, ownerOf(first.of), deletion);
      }
    }
  }

  /** Someone else was quicker. That is success, but not our deletion. */
  alreadyGone(tasks: Task[]): void {
    this.clearInFlight(tasks);
    this.note(tasks, { action: 'deleted', reason: 'not-found' });
  }

  failed(tasks: Task[], failure: Failure): void {
    const { pass } = this;
    const { code, message } = failure;
    this.note(tasks, { action: 'failed', reason: `${code}: ${message.replace(`${code}: `, '')}` });
    for (const task of tasks) {
      const { infraID, scope } = task.of.plan;
      this.attempted(task, { counts: countsTowardForce(failure), refused: tasks.length === 1 });
      task.of.refusal = { at: toTime(pass.clock.now()), kind: kindOf(task), id: idOf(task), code, message };
      pass.counters.failures = addCounts(pass.counters.failures, { [kindOf(task)]: 1 });
      pass.fail('deletion', failure, { ...scope, infraID });
    }
  }

  liftedProtection(task: Task, protection: string, { requestID }: Receipt): void {
    auditLine(
      this.pass,
      ownerOf(task.of),
      this.auditInfoOf(task.of),
      { instance: idOf(task), protection, requestID },
      'protection lifted',
    );
  }

  unstickingOf(progress: Progress, plane: ControlPlane): NonNullable<Progress['unstuck']> {
    return { ...this.auditInfoOf(progress), principal: undefined, controlPlane: fullName(plane) };
  }

  unstuck(progress: Progress, plane: ControlPlane): void {
    progress.unstickResult = { action: 'deleted' };
    progress.unstuck = this.unstickingOf(progress, plane);
    auditUnstuck(this.pass, ownerOf(progress), progress.unstuck, plane.resourceVersion);
  }

  /** Worked out from earlier passes' attempts alone, so that one pass counts once however many calls it makes. */
  private attempted(
    task: Task,
    { counts, refused, forced }: { counts: boolean; refused?: boolean; forced?: boolean },
  ): void {
    const { attempts } = task.of;
    if (!isInstanceKind(kindOf(task)) || !(counts || refused) || attempts.has(idOf(task))) return;
    const earlier = task.action.attempt;
    const now = toTime(this.pass.clock.now());
    const isCounted = counts && !isTooSoon(earlier, this.pass);
    attempts.set(idOf(task), {
      id: idOf(task),
      count: (earlier?.count ?? 0) + Number(isCounted),
      firstAt: earlier?.firstAt ?? (counts ? now : undefined),
      lastAt: isCounted ? now : earlier?.lastAt,
      refusedAt: refused ? now : undefined,
      forced: earlier?.forced ?? forced,
    });
  }
}
