/** What load balancers and target groups share. Their clients are loaded only when there is one to ask about. */
import pMap from 'p-map';
import { ifFound } from '../../model/failure.ts';
import { TAG } from '../../model/names.ts';
import { CONTROLLER_TAG, type Resource } from '../../model/resource.ts';
import type { AwsApi } from '../transport/api.ts';
import { tagsOf, type Mark } from './kind.ts';

const DESCRIBE_TAGS = 'elasticloadbalancing:DescribeTags';
export const ELB_READS = ['tag:GetResources', DESCRIBE_TAGS];
/** The cloud controller's mark, and the AWS Load Balancer Controller's. */
export const ELB_MARKS: Mark[] = [
  { name: 'ServiceBalancers', key: TAG.serviceName },
  { name: 'ControllerBalancers', key: CONTROLLER_TAG },
];

export const loadClients = (): Promise<typeof import('./elb-clients.ts')> => import('./elb-clients.ts');

/** The part of an ARN after the account: loadbalancer/NAME, loadbalancer/net/NAME/ID or targetgroup/NAME/ID. */
const pathOf = (arn: string): string[] => arn.split(':')[5]?.split('/') ?? [];

export const isClassic = (arn: string): boolean => pathOf(arn).length === 2;

export const nameOf = (arn: string): string => pathOf(arn).at(isClassic(arn) ? -1 : -2) ?? '';

async function currentTags(api: AwsApi, arn: string): Promise<Resource['tags']> {
  const { Classic, DescribeClassicTags, V2, DescribeV2Tags } = await loadClients();
  const { TagDescriptions } = await api.read<{ TagDescriptions?: { Tags?: Parameters<typeof tagsOf>[0] }[] }>(
    DESCRIBE_TAGS,
    'otherReads',
    (options) =>
      isClassic(arn)
        ? api.client(Classic).send(new DescribeClassicTags({ LoadBalancerNames: [nameOf(arn)] }), options)
        : api.client(V2).send(new DescribeV2Tags({ ResourceArns: [arn] }), options),
  );
  return tagsOf(TagDescriptions?.[0]?.Tags);
}

export type Described = Pick<Resource, 'kind' | 'createdAt' | 'vpc' | 'balancerType' | 'noListPrice'> | undefined;

/**
 * The Tagging API names candidates; the service itself says which exist, and with what tags.
 * One at a time, because a single stale hint would fail a request for several.
 */
export async function confirmed(
  api: AwsApi,
  arns: string[],
  describe: (api: AwsApi, arn: string) => Promise<Described>,
): Promise<Resource[]> {
  const confirm = async (id: string): Promise<Resource[]> => {
    const described = await ifFound(describe(api, id));
    const tags = described && (await ifFound(currentTags(api, id)));
    return described && tags ? [{ ...described, id, name: nameOf(id), tags }] : [];
  };
  return (await pMap(arns, confirm, { concurrency: 5 })).flat();
}
