/** STS, EKS, ELB, CloudTrail and the Tagging and Pricing APIs. An access key ends in the ID of its account. */
import { lookUpEvents } from '../../test/support/e2e/aws/cloudtrail.ts';
import { pageOf, passingTagFilters } from '../../test/support/e2e/aws/filters.ts';
import { getProducts } from '../../test/support/e2e/aws/prices.ts';
import { jsonReply, tagList } from '../../test/support/e2e/aws/wire.ts';

const queryReply = ({ action }, content) => ({
  status: 200,
  headers: { 'content-type': 'text/xml' },
  body: `<${action}Response><${action}Result>${content}</${action}Result></${action}Response>`,
});

export const STS = {
  GetCallerIdentity: (call) =>
    queryReply(call, `<Account>${call.account}</Account><Arn>arn:aws:iam::${call.account}:user/bench</Arn>`),

  AssumeRole: (call) =>
    queryReply(
      call,
      `<Credentials><AccessKeyId>bench${call.params.RoleArn.split(':')[4]}</AccessKeyId>` +
        `<SecretAccessKey>dummy</SecretAccessKey><SessionToken>${'t'.repeat(800)}</SessionToken>` +
        `<Expiration>${new Date(Date.now() + 3_600_000).toISOString()}</Expiration></Credentials>`,
    ),
};

/** Only `doctor` asks, to try its rights. */
export const ELB = {
  DescribeLoadBalancers: (call) => queryReply(call, '<LoadBalancers/><LoadBalancerDescriptions/>'),
  DescribeTargetGroups: (call) => queryReply(call, '<TargetGroups/>'),
};

export const EKS = {
  ListClusters({ params }, region) {
    const { page, next } = pageOf(region.eksClusters, params.nextToken, Number(params.maxResults ?? 100));
    return jsonReply({ clusters: page, nextToken: next });
  },
};

export const tagging = (tagKeysPage) => ({
  GetTagKeys({ params }, region) {
    region.buckets.take('getTagKeys');
    const { page, next = '' } = pageOf([...region.tagKeys], params.PaginationToken, tagKeysPage);
    return jsonReply({ TagKeys: page, PaginationToken: next });
  },

  GetResources({ params }, region) {
    const { PaginationToken, ResourcesPerPage = 100 } = params;
    region.buckets.take('getResources');
    const matching = region.balancers.filter(passingTagFilters(params));
    const { page, next = '' } = pageOf(matching, PaginationToken, Math.min(ResourcesPerPage, 100));
    const list = page.map(({ arn, tags }) => ({ ResourceARN: arn, Tags: tagList(tags) }));
    return jsonReply({ ResourceTagMappingList: list, PaginationToken: next });
  },
});

export const CLOUDTRAIL = {
  LookupEvents(call, region) {
    region.buckets.take('lookUpEvents');
    return lookUpEvents(call, region.trail);
  },
};

export const PRICING = {
  GetProducts(call, region) {
    region.buckets.take('getProducts');
    return getProducts(call);
  },
};
