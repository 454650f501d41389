/** `doctor`'s checks of RBAC: the rights that a pass needs beyond the reads that are simply tried. */
import { mayI, type Right } from '../../kube/resources/access.ts';
import type { KubeApi } from '../../kube/transport/api.ts';
import type { Check } from '../../model/check.ts';
import { attempt } from '../../model/failure.ts';
import { GROUP, LEASE_NAME, RESULTS_CONFIG_MAP, SCHEDULE_LEASE_NAME, WATCH_LEASE_NAME } from '../../model/names.ts';
import type { AllSettings } from '../settings/schema.ts';
import { checkOf } from './check.ts';

const RECORDS = { group: GROUP, resource: 'clusterrecords' };
const CLUSTERS = { group: 'hypershift.openshift.io', resource: 'hostedclusters' };
const PLANES = { group: 'hypershift.openshift.io', resource: 'hostedcontrolplanes' };

const each = (verbs: string[], right: Omit<Right, 'verb'>): Right[] => verbs.map((verb) => ({ verb, ...right }));

function neededRights(settings: AllSettings, anyGated: boolean): Right[] {
  const { namespace, finalizer, schedule, watch, unstick, dryRun } = settings;
  const leases = { group: 'coordination.k8s.io', resource: 'leases', namespace };
  const own = (group: string, resource: string, name: string): Right[] => [
    { verb: 'create', group, resource, namespace },
    ...each(['get', 'update'], { group, resource, namespace, name }),
  ];
  return [
    ...each(['get', 'create', 'patch', 'delete'], RECORDS),
    ...each([...(finalizer || anyGated ? ['get', 'patch'] : []), ...(schedule ? ['watch'] : [])], CLUSTERS),
    ...each(unstick && !dryRun ? ['patch'] : [], PLANES),
    { verb: 'get', group: 'apps', resource: 'deployments', name: 'kube-apiserver' },
    ...own('coordination.k8s.io', 'leases', LEASE_NAME),
    ...each(['get', 'update'], { ...leases, name: SCHEDULE_LEASE_NAME }),
    ...each(schedule ? ['get', 'update'] : watch ? ['get'] : [], { ...leases, name: WATCH_LEASE_NAME }),
    ...own('', 'configmaps', RESULTS_CONFIG_MAP),
    { verb: 'create', group: '', resource: 'events' },
  ];
}

/** Without these a pass lists everything again before each batch, where it would ask only for what has changed. */
const rightsForSpeed = ({ schedule }: AllSettings): Right[] =>
  [...(schedule ? [] : [CLUSTERS]), PLANES, RECORDS].map((what) => ({ verb: 'watch', ...what }));

export function checkRights(
  api: KubeApi,
  settings: AllSettings,
  anyGated: boolean,
  signal: AbortSignal,
): Promise<Check[]> {
  async function check(right: Right, ifRefused: Pick<Check, 'status' | 'detail'>): Promise<Check> {
    const isOneOfSeveral = right.name === SCHEDULE_LEASE_NAME || right.name === WATCH_LEASE_NAME;
    const name = `${right.verb} ${right.resource}${isOneOfSeveral ? `/${right.name}` : ''}`;
    const allowed = await attempt(mayI(api, right, signal));
    if (allowed !== false) return checkOf('RBAC', name, allowed);
    const what = [right.resource, right.group].filter(Boolean).join('.') + (right.name ? ` named ${right.name}` : '');
    const where = right.namespace ? `with a Role in ${right.namespace}` : 'with a ClusterRole';
    return { area: 'RBAC', name, ...ifRefused, cure: `Grant "${right.verb}" on ${what} ${where}, as the chart does.` };
  }
  return Promise.all([
    ...neededRights(settings, anyGated).map((right) => check(right, { status: 'fail', detail: 'not allowed' })),
    ...rightsForSpeed(settings).map((right) =>
      check(right, { status: 'warn', detail: 'not allowed, so passes are slower' }),
    ),
  ]);
}
