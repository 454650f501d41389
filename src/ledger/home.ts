/**
 * The records have no namespace, but the settings, the Lease and the results do. A run from another namespace would
 * find no settings there, and delete by the defaults. So each record names the namespace whose passes keep it.
 */
import { usageError, type Failure } from '../model/failure.ts';
import type { ClusterRecord } from '../model/record.ts';
import { reaperCommand } from '../model/shell.ts';

export const canHaveHome = ({ spec, damage }: ClusterRecord, identity: string): boolean =>
  spec.managementCluster === identity && !spec.archivedAt && damage === undefined;

const notHome = (home: string, namespace: string): Failure =>
  usageError(
    `this management cluster's reaper and its settings are in the namespace ${home}, not in ${namespace}`,
    `Pass --namespace ${home}: it names the reaper's own namespace, not a HostedCluster's. To move the installation, stop the one in ${home} and run \`${reaperCommand('move', namespace)}\`.`,
  );

export function whyNotHome(records: ClusterRecord[], identity: string, namespace: string): Failure | undefined {
  const home = records.find((one) => canHaveHome(one, identity) && (one.spec.home ?? namespace) !== namespace)?.spec
    .home;
  return home === undefined ? undefined : notHome(home, namespace);
}
