/** The list of what one cluster has left. */
import type { Blocker } from '../model/explanation.ts';
import type { Problem } from '../model/failure.ts';
import { PROGRAM } from '../model/names.ts';
import type { Price } from '../model/price.ts';
import {
  CONFIRMABLE,
  chargesOfRemnant,
  inTheWay,
  isBeingDeleted,
  isConfirmable,
  isOfCluster,
  namesInWords,
  type Remains,
  type Remnant,
  type RemnantReport,
} from '../model/remains.ts';
import { clusterTag } from '../model/resource.ts';
import type { Snapshot, Subject } from '../model/snapshot.ts';
import { commandLine } from '../model/shell.ts';
import { toTime } from '../model/values.ts';
import type { ClusterPlan } from '../plan/cluster-plan.ts';
import { billsUnasked } from '../plan/keep.ts';
import { abandonedAmong } from './abandoned.ts';
import { Advice } from './advice.ts';
import type { Explained } from './explained.ts';
import { natureOf } from './remnants.ts';

/** A cluster that nothing is known of has no plan. */
export type Listed = Subject & { plan?: ClusterPlan };

/** What AWS said about one cluster. */
export interface Findings {
  confirmed: Remnant[];
  unconfirmed: Remnant[];
  errors: Problem[];
  isInconclusive: boolean;
  /** Something has or had its tags: the Tagging API lists deleted things for hours. */
  isNamed: boolean;
}

/** Other types come last. */
const rankOf = ({ type }: RemnantReport): number => (isConfirmable(type) ? CONFIRMABLE.indexOf(type) : Infinity);

const inOrder = (a: RemnantReport, b: RemnantReport): number =>
  Number(b.inTheWay) - Number(a.inTheWay) ||
  rankOf(a) - rankOf(b) ||
  a.type.localeCompare(b.type) ||
  a.id.localeCompare(b.id);

/** A thing that the cluster only shared, or that a tag keeps, is someone's choice, and no forgotten leak. */
const isOnItsBill = (remnant: Remnant, infraID: string): boolean =>
  isOfCluster(remnant, infraID) &&
  remnant.tags[clusterTag(infraID)] !== 'shared' &&
  !isBeingDeleted(remnant) &&
  billsUnasked(remnant);

/** `prices` are by ID. */
export function remainsOf(
  cluster: Listed,
  findings: Findings,
  prices: ReadonlyMap<string, Price>,
  snapshot: Snapshot,
): Remains {
  const { infraID, scope, plan } = cluster;
  const advice = new Advice(cluster, findings, snapshot);
  const abandoned = abandonedAmong(findings.confirmed, plan);
  const reportOn = (remnant: Remnant, confirmed: boolean): RemnantReport => {
    const { type, id, name, state, vpc } = remnant;
    const { keepsVpc, role, deletedBy, steps } = natureOf(remnant, infraID);
    const kept = steps.length > 0 ? advice.whyKept(remnant) : undefined;
    return {
      ...{ type, id, name, state, vpc, confirmed, keepsVpc },
      // What may be long gone holds a pipeline up only if it would keep the VPC.
      inTheWay: role === 'made' && (confirmed || keepsVpc === true),
      abandoned: abandoned.has(id) || undefined,
      bills: (confirmed && isOnItsBill(remnant, infraID)) || undefined,
      costPerHour: prices.get(id)?.dollars ?? (chargesOfRemnant(remnant).length === 0 ? 0 : null),
      partlyPriced: prices.get(id)?.isPartial || undefined,
      deletedBy: kept ? `nobody, ${kept}` : deletedBy,
      command: (confirmed ? advice.commandFor(remnant, steps) : undefined) ?? null,
    };
  };
  return {
    infraID,
    ...scope,
    at: toTime(snapshot.now),
    complete: findings.errors.length === 0,
    inconclusive: findings.isInconclusive || undefined,
    errors: findings.errors,
    caution: advice.caution,
    items: [
      ...findings.confirmed.map((one) => reportOn(one, true)),
      ...findings.unconfirmed.map((one) => reportOn(one, false)),
    ].sort(inOrder),
  };
}

const MOST_COMMANDS = 10;

/** What neither the reaper nor normal teardown is going to delete, and keeps the VPC. */
export function leftBehind({ verdict, here, actions, infraID, remains }: Explained): Blocker[] {
  // Machines have a blocker of their own, or a hold.
  const machines = new Set(actions.map(({ resource }) => resource.kind === 'machines' && resource.id));
  const items = (remains ? inTheWay(remains) : []).filter(({ keepsVpc, id }) => keepsVpc && !machines.has(id));
  if (verdict !== 'clean' || here.controlPlane || items.length === 0) return [];
  const commands = [...new Set(items.flatMap(({ command }) => command ?? []))].slice(0, MOST_COMMANDS);
  return [
    {
      reason: 'keeps-vpc',
      detail: `its VPC cannot be deleted while these are left: ${namesInWords(items)}`,
      cure: 'No pass will delete them. The list of what is left says who normally does.',
      commands:
        commands.length > 0 ? commands : [commandLine(PROGRAM, 'scan', `--only=${infraID}`, '--wait', '--for=empty')],
    },
  ];
}
