/** The CronJob or Deployment that runs the reaper's own passes. */
import { ifFound } from '../../model/failure.ts';
import { SECOND } from '../../model/values.ts';
import type { Call, KubeApi } from '../transport/api.ts';

export interface Workload {
  kind: 'cronjob' | 'deployment';
  namespace: string;
  name: string;
}

export async function namespaceExists(api: KubeApi, name: string, signal: AbortSignal): Promise<boolean> {
  const namespace = await ifFound(
    api.call({ what: `read namespace ${name}`, send: ({ core }) => core.readNamespace({ name }) }, signal),
  );
  return namespace !== undefined && !namespace.metadata?.deletionTimestamp;
}

/** Whether it exists, and is neither suspended nor scaled to zero. */
export async function startsPasses(api: KubeApi, { kind, ...where }: Workload, signal: AbortSignal): Promise<boolean> {
  const send: Call<boolean>['send'] = async ({ apps, batch }) =>
    kind === 'cronjob'
      ? !(await batch.readNamespacedCronJob(where)).spec?.suspend
      : (await apps.readNamespacedDeployment(where)).spec?.replicas !== 0;
  return (await ifFound(api.call({ what: `read ${kind} ${where.namespace}/${where.name}`, send }, signal))) ?? false;
}

/** Resolves once none of its pods runs any more. A workload that does not exist is already stopped. */
export async function stopWorkload(
  api: KubeApi,
  { kind, namespace, name }: Workload,
  signal: AbortSignal,
): Promise<void> {
  const call = <T>(what: string, send: Call<T>['send']): Promise<T> => api.call({ what, send }, signal);
  const stopped = await ifFound(
    call(`stop ${kind}/${name}`, async ({ apps, batch }) => {
      if (kind === 'deployment')
        return apps.patchNamespacedDeployment({ namespace, name, body: { spec: { replicas: 0 } } });
      const { metadata, spec } = await batch.patchNamespacedCronJob({
        namespace,
        name,
        body: { spec: { suspend: true } },
      });
      return { metadata, spec: spec?.jobTemplate.spec };
    }),
  );
  if (!stopped) return;

  async function deleteJobs(): Promise<void> {
    const { items } = await call('list Jobs', ({ batch }) => batch.listNamespacedJob({ namespace }));
    for (const { metadata: { name = '', ownerReferences = [] } = {} } of items) {
      if (!ownerReferences.some(({ uid }) => uid === stopped?.metadata?.uid)) continue;
      const job = { namespace, name, propagationPolicy: 'Background' };
      await ifFound(call(`delete Job ${name}`, ({ batch }) => batch.deleteNamespacedJob(job)));
    }
  }

  const labels = stopped.spec?.template.metadata?.labels ?? {};
  const labelSelector = Object.entries(labels)
    .map((pair) => pair.join('='))
    .join(',');
  const running = { namespace, labelSelector, fieldSelector: 'status.phase!=Succeeded,status.phase!=Failed' };
  for (;;) {
    // Each time round, since the controller may have started one more Job just as it was suspended.
    if (kind === 'cronjob') await deleteJobs();
    if (labelSelector === '') return;
    const { items } = await call('list pods', ({ core }) => core.listNamespacedPod(running));
    if (items.length === 0) return;
    await api.network.clock.sleep(SECOND, signal);
  }
}
