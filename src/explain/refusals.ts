/** Each deletion that AWS has refused, and what is behind the refusal. */
import { groupBy, unique } from '../model/collections.ts';
import type { Blocker } from '../model/explanation.ts';
import { Failure } from '../model/failure.ts';
import { TAG, type Kind } from '../model/names.ts';
import { IN_USE, type Refusal } from '../model/record.ts';
import { namesInWords, type Holder } from '../model/remains.ts';
import { isInstanceKind, isShuttingDown, type Resource } from '../model/resource.ts';
import { chain, commandLine } from '../model/shell.ts';
import { toTheSecond } from '../model/values.ts';
import type { ClusterPlan } from '../plan/cluster-plan.ts';
import { DOCTOR, reapToTheEnd, type Explained } from './explained.ts';

export const MOST_IDS = 50;

export const aws = ({ scope }: ClusterPlan, ...words: string[]): string =>
  commandLine('aws', ...words, '--region', scope.region);

/** The tag, and not the annotation, which would lift the protection of every instance of the cluster. */
export const markForce = (plan: ClusterPlan, ids: string[]): string =>
  aws(plan, 'ec2', 'create-tags', '--resources', ...ids.slice(0, MOST_IDS), '--tags', `Key=${TAG.force},Value=true`);

type InForce = Refusal & { resource: Resource };

/** The records of earlier releases have only the last refusal. */
export function refusalsInForce({ record, actions }: ClusterPlan): InForce[] {
  const { lastRefusal, refusals = lastRefusal ? [lastRefusal] : [] } = record?.status ?? {};
  return refusals.flatMap((refusal) => {
    const resource = actions.find((action) => action.resource.id === refusal.id)?.resource;
    return resource && !isShuttingDown(resource) ? { ...refusal, resource } : [];
  });
}

/** What usually holds each kind, and how to release it. A holder may be someone else's, so commands only show it. */
const RELEASES: Partial<Record<Kind, { cure: string; show: (id: string, holders: Holder[]) => string[][] }>> = {
  'load-balancers': {
    cure: "An endpoint service keeps its load balancer. Ask who uses it, then reject its endpoints' connections and delete it.",
    show: (_, services) =>
      services.length === 0
        ? [['ec2', 'describe-vpc-endpoint-service-configurations']]
        : services.map(({ id }) => [
            'ec2',
            'describe-vpc-endpoint-connections',
            '--filters',
            `Name=service-id,Values=${id}`,
          ]),
  },
  'target-groups': {
    cure: "A load balancer's listener keeps its target group. Delete that listener, or the load balancer.",
    show: (id, balancers) =>
      balancers.length === 0
        ? [['elbv2', 'describe-target-groups', '--target-group-arns', id]]
        : balancers.map((balancer) => ['elbv2', 'describe-listeners', '--load-balancer-arn', balancer.id]),
  },
  'network-interfaces': {
    cure: 'An interface cannot be deleted while it is attached. Detach it, or delete what it is attached to.',
    show: (id) => [['ec2', 'describe-network-interfaces', '--network-interface-ids', id]],
  },
  'security-groups': {
    cure: "A group is kept by the interfaces in it and by other groups' rules. A deleted load balancer's interfaces go by themselves. The reaper never edits another group: revoke the rule, or delete that group.",
    show: (id) => [
      ['ec2', 'describe-security-groups', '--filters', `Name=ip-permission.group-id,Values=${id}`],
      ['ec2', 'describe-network-interfaces', '--filters', `Name=group-id,Values=${id}`],
    ],
  },
};

const whatAwsSaid = ({ at, id, message }: Refusal, others: string[] = []): string =>
  `at ${toTheSecond(at)}, AWS refused to delete ${id}${others.length > 0 ? ` (and ${others.join(', ')} too)` : ''}: ${message}`;

function inUse(plan: Explained, refusal: Refusal): Blocker {
  const answer = plan.holders?.get(refusal.id) ?? [];
  const holders = answer instanceof Failure ? [] : answer;
  const held =
    answer instanceof Failure
      ? `What holds it could not be read (${answer.message})`
      : holders.length > 0
        ? `It is held by ${namesInWords(holders)}`
        : 'Nothing was found to hold it now, so the next pass may succeed';
  const release = RELEASES[refusal.kind];
  return {
    reason: 'in-use',
    detail: `${whatAwsSaid(refusal).replace(/\.$/, '')}. ${held}`,
    cure: release?.cure ?? 'Every pass tries again.',
    commands: release?.show(refusal.id, holders).map((words) => aws(plan, ...words)) ?? [DOCTOR],
  };
}

const isProtection = ({ code }: Refusal): boolean => code.startsWith('OperationNotPermitted');

/** Refusals of one kind, with one code. */
function refused(plan: Explained, alike: [Refusal, ...Refusal[]], unlisted: string[]): Blocker {
  const [first] = alike;
  const ids = alike.map(({ id }) => id);
  const detail = whatAwsSaid(first, [...ids.slice(1), ...unlisted].slice(0, MOST_IDS));
  if (!isProtection(first) || !(isInstanceKind(first.kind) || first.kind === 'load-balancers')) {
    const cure = 'The next pass tries again. doctor says which policy refuses, and how to mend it.';
    return { reason: 'refused', detail, cure, commands: [`${DOCTOR} --no-dry-run`] };
  }
  const unprotect = (arn: string): string =>
    aws(
      plan,
      ...['elbv2', 'modify-load-balancer-attributes', '--load-balancer-arn', arn],
      ...['--attributes', 'Key=deletion_protection.enabled,Value=false'],
    );
  return {
    reason: 'protected',
    detail,
    cure: 'Someone protected it on purpose. If it should go all the same, this has the protection lifted, and reaps it.',
    commands: [
      chain(...(isInstanceKind(first.kind) ? [markForce(plan, ids)] : ids.map(unprotect)), reapToTheEnd(plan)),
    ],
  };
}

export function refusalBlockers(plan: Explained): Blocker[] {
  const all = refusalsInForce(plan);
  const others = all.filter(({ code }) => code !== IN_USE);
  // A record has room for few refusals, but notes each refused instance among its attempts.
  const unlisted = (kind: Kind): string[] =>
    plan.actions
      .filter(({ attempt, resource }) => attempt?.refusedAt && resource.kind === kind && !isShuttingDown(resource))
      .map(({ resource }) => resource.id)
      .filter((id) => !all.some((one) => one.id === id));
  return [
    ...unique(others.map(({ kind }) => kind)).flatMap((kind) => {
      const ofKind = others.filter((one) => one.kind === kind);
      const groups = [...groupBy(ofKind, ({ code }) => code).values()];
      return groups.map((alike, index) => refused(plan, alike, index === 0 ? unlisted(kind) : []));
    }),
    ...all.filter(({ code }) => code === IN_USE).map((refusal) => inUse(plan, refusal)),
  ];
}
