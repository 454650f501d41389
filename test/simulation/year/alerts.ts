/** The alerts that ask a person to act. Their severities and delays are those of rules/alerts.yaml. */
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { HOUR, parseDuration } from '../../../src/model/values.ts';

const isAtStake = ({ leaked }) => leaked.instances || leaked.machines || leaked['load-balancers'];
const isHeld = (cluster) => cluster.verdict === 'held' && isAtStake(cluster);
const HAVE_THEIR_OWN = ['opted-out', 'keep-tag', 'too-many-leaks', 'relaunching'];

/** Each alert's expression, on one cluster of a report. A text is the reason that it gives. */
const EXPRESSIONS = {
  TooManyLeaks: ({ countedWith }) => countedWith !== undefined,
  ClusterHeld(cluster) {
    if (isHeld(cluster)) return !HAVE_THEIR_OWN.includes(cluster.reason) && cluster.reason;
    return cluster.heldMachines?.reason !== 'opted-out' && cluster.heldMachines?.reason;
  },
  Relaunching: (cluster) => isHeld(cluster) && cluster.reason === 'relaunching',
  LeakDueInDryRun: ({ verdict }, { dryRun }) => dryRun && verdict === 'due',
  LeakOutlivesGrace: ({ verdict, nextWaveAt }, { dryRun }) => !dryRun && verdict === 'due' && !nextWaveAt,
  MachinesLeaked: ({ overdueMachines, leaked }) => overdueMachines > 0 && !leaked.machines,
  LeftoversBill: ({ billing }) => billing !== undefined,
  DeletionStuck: ({ deletingSince, nextWaveAt }, { startedAt }) =>
    !nextWaveAt && Date.parse(startedAt) - Date.parse(deletingSince) > HOUR,
};

/** What an expression waits for by itself, before the rule's `for` begins. */
const OWN_DELAY = { LeftoversBill: 6 * HOUR };

const RULES = parse(readFileSync(new URL('../../../rules/alerts.yaml', import.meta.url), 'utf8'))
  .groups.flatMap(({ rules }) => rules)
  .map((rule) => {
    const name = rule.alert.replace('KarpenterReaper', '');
    const delay = parseDuration(rule.for) + (OWN_DELAY[name] ?? 0);
    return { name, delay, pages: rule.labels.severity === 'critical', expression: EXPRESSIONS[name] };
  });

const unknownPage = RULES.find(({ pages, expression }) => pages && !expression);
if (unknownPage) throw new Error(`${unknownPage.name} pages, so it needs an expression in ${import.meta.url}`);

/** The alerts whose expression holds, by a key. A page is one for all its clusters. */
export function alertsIn(report) {
  const alerts = new Map();
  for (const rule of RULES.filter(({ expression }) => expression)) {
    for (const cluster of report.clusters) {
      const value = rule.expression(cluster, report);
      if (!value) continue;
      const reason = value === true ? rule.name : `${rule.name}: ${value}`;
      const key = rule.pages ? reason : `${reason} ${cluster.infraID}`;
      alerts.set(key, { ...rule, reason, infraIDs: [...(alerts.get(key)?.infraIDs ?? []), cluster.infraID] });
    }
  }
  return alerts;
}
