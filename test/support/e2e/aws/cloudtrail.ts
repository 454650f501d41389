/** CloudTrail's event history, for this fake and the benchmark's. An event is `{ at, name, json }`. */
import { AwsError } from './errors.ts';
import { pageOf } from './filters.ts';
import { jsonReply } from './wire.ts';
import { filtersOf } from './filters.ts';

const LARGEST_PAGE = 50;
const KEPT_FOR = 90 * 24 * 3_600_000;

export const KARPENTER_AGENT = 'aws-sdk-go-v2/1.36.3 ua/2.1 os/linux lang/go#1.24 api/ec2#1.211.0 karpenter.sh-1.8.6';

/** AWS's own examples leave the access key empty. */
const identityOf = (session) => ({
  type: 'AssumedRole',
  principalId: `AROAEXAMPLE:${session}`,
  arn: `arn:aws:sts::123456789012:assumed-role/karpenter/${session}`,
  accessKeyId: '',
});

/** The event of a DescribeInstances call for a cluster's instances, as Karpenter makes it. */
export function pollEvent(infraID, at, userAgent = KARPENTER_AGENT, session = '1767600000000000000') {
  const filter = (name, ...values) => ({ name, valueSet: { items: values.map((value) => ({ value })) } });
  const items = [
    filter('tag-key', 'karpenter.sh/nodepool'),
    filter('tag-key', 'karpenter.k8s.aws/ec2nodeclass'),
    filter('tag:eks:eks-cluster-name', infraID),
    filter('instance-state-name', 'pending', 'running', 'stopping', 'stopped', 'shutting-down'),
  ];
  const seconds = Math.floor(new Date(at).getTime() / 1000) * 1000;
  const json = JSON.stringify({
    eventVersion: '1.10',
    userIdentity: identityOf(session),
    eventTime: new Date(seconds).toISOString().replace('.000', ''),
    eventSource: 'ec2.amazonaws.com',
    eventName: 'DescribeInstances',
    userAgent,
    requestParameters: { maxResults: 1000, instancesSet: {}, filterSet: { items } },
    responseElements: null,
    readOnly: true,
  });
  return { at: seconds, name: 'DescribeInstances', json };
}

/** The event of a DescribeInstances call that the fake has served. */
export function eventOf({ userAgent, params }, at) {
  const items = filtersOf(params).map(({ name, values }) => ({
    name,
    valueSet: { items: values.map((value) => ({ value })) },
  }));
  const json = JSON.stringify({
    eventName: 'DescribeInstances',
    userIdentity: identityOf('served'),
    userAgent,
    requestParameters: { filterSet: { items } },
  });
  return { at: Math.floor(at / 1000) * 1000, name: 'DescribeInstances', json };
}

/** LookupEvents over `events`, which are in the order newest first. */
export function lookUpEvents({ params }, events, paging) {
  const { LookupAttributes = [], StartTime = 0, EndTime = Infinity, MaxResults = LARGEST_PAGE, NextToken } = params;
  if (LookupAttributes.length > 1 || LookupAttributes.some(({ AttributeKey }) => AttributeKey !== 'EventName'))
    throw new AwsError('InvalidLookupAttributesException', 'This fake looks events up by one EventName');
  if (MaxResults > LARGEST_PAGE) throw new AwsError('InvalidMaxResultsException', `At most ${LARGEST_PAGE} a page`);
  if (StartTime > EndTime) throw new AwsError('InvalidTimeRangeException', 'The start time is after the end time');

  const [start, end] = [Math.max(StartTime * 1000, Date.now() - KEPT_FOR), EndTime * 1000];
  const found = events.filter(
    ({ at, name }) => at >= start && at <= end && LookupAttributes.every((one) => one.AttributeValue === name),
  );
  const { page, next } = pageOf(found, NextToken, MaxResults, paging);
  const Events = page.map(({ at, name, json }) => ({ EventName: name, EventTime: at / 1000, CloudTrailEvent: json }));
  return jsonReply({ Events, NextToken: next });
}
