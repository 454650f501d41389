/** Whether the probe of a hosted cluster's API can work from here. Where it cannot, a migrated cluster looks dead. */
import type { Check } from '../../model/check.ts';
import { fullName, isLive, type HostedCluster } from '../../model/cluster.ts';
import { Failure, attempt } from '../../model/failure.ts';
import { plural } from '../../model/words.ts';
import type { Pass } from '../../pass/context.ts';
import { checkOf, someOf } from './check.ts';

const AREA = "Hosted clusters' APIs";
/** All are probed at once, so that silent ones cost ten seconds in all. */
const MOST_PROBED = 200;

export async function checkGuests({ ports, settings, stop }: Pass, clusters: HostedCluster[]): Promise<Check[]> {
  const live = clusters.flatMap((cluster) =>
    cluster.onAWS && isLive(cluster) && cluster.endpoint
      ? [{ name: fullName(cluster), endpoint: cluster.endpoint }]
      : [],
  );
  const sample = live.filter((_, index) => index % Math.ceil(live.length / MOST_PROBED) === 0);
  if (sample.length === 0) return [];

  const answers = await attempt(Promise.all(sample.map(({ endpoint }) => ports.apiAnswers(endpoint, stop))));
  if (answers instanceof Failure) return [checkOf(AREA, 'probe', answers)];
  const silent = sample.filter((_, index) => !answers[index]).map(({ name }) => name);
  const tried =
    plural(sample.length, 'live cluster') + (sample.length < live.length ? ` (a sample of ${live.length})` : '');
  if (silent.length === 0) return [checkOf(AREA, `reached the API of ${tried}`, undefined)];

  const name = `no answer from ${silent.length} of ${tried}`;
  if (settings.cloudtrail) return [checkOf(AREA, `${name}, which CloudTrail makes up for`, undefined)];
  return [
    {
      area: AREA,
      name,
      status: 'warn',
      detail: `${someOf(silent)}. If such a cluster is moved to another management cluster, it can look dead from here.`,
      cure: 'Leave --cloudtrail on, as it is by default, since it shows whether a Karpenter still runs. Attach the policy that iam-policy then prints.',
    },
  ];
}
