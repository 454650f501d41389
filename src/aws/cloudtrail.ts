/** Karpenter's polls of EC2, as CloudTrail shows them. */
import { CloudTrailClient, LookupEventsCommand, type Event } from '@aws-sdk/client-cloudtrail';
import * as z from 'zod';
import { Failure } from '../model/failure.ts';
import type { Poll, Trail, TrailWindow } from '../model/ports.ts';
import { toTime, type Time } from '../model/values.ts';
import type { AwsApi } from './transport/api.ts';
import { mustBeListed } from './kinds/kind.ts';
import { infraIDsInKeys } from '../model/resource.ts';

const READ = 'cloudtrail:LookupEvents';
/** How much of the newest events to read before going on to the part that must be read whole. */
const MOST_RECENT_PAGES = 30;

const ANY_CALL = z.looseObject({ userAgent: z.string().nullish() });
const FILTER = z.object({
  name: z.string(),
  valueSet: z.object({ items: z.array(z.object({ value: z.string() })).optional() }).optional(),
});
/** A call that AWS refused may have no parameters, and one that asks by instance ID has no filters. */
const KARPENTERS_CALL = z.object({
  userIdentity: z.object({ arn: z.string().nullish(), accessKeyId: z.string().nullish() }).nullish(),
  requestParameters: z.object({ filterSet: z.object({ items: z.array(FILTER).optional() }).optional() }).nullable(),
});

/** What may be a cluster's name in a filter. The tag that Karpenter asks by has changed before, and is planned to again. */
function namesIn({ name, valueSet }: z.infer<typeof FILTER>): string[] {
  const values = valueSet?.items?.map(({ value }) => value) ?? [];
  if (name === 'instance-state-name') return [];
  if (name === 'tag-key') return infraIDsInKeys(values);
  const inKey = infraIDsInKeys([name.replace(/^tag:/, '')]);
  return inKey.length > 0 ? inKey : values;
}

/** An event that cannot be read may be the poll that keeps a cluster alive, so it fails the whole look-up. */
function pollsIn({ CloudTrailEvent = '', EventTime, EventId }: Event): Poll[] {
  try {
    const call = ANY_CALL.parse(JSON.parse(CloudTrailEvent));
    if (!call.userAgent?.includes('karpenter.sh')) return [];
    const at = toTime(z.date().parse(EventTime).getTime());
    const { requestParameters, userIdentity } = KARPENTERS_CALL.parse(call);
    // Two Karpenters share their role, but each has a session name and a key of its own. AWS may leave the key empty.
    const caller = [userIdentity?.arn, userIdentity?.accessKeyId].filter(Boolean).join(' ') || undefined;
    return (requestParameters?.filterSet?.items ?? []).flatMap(namesIn).map((infraID) => ({ infraID, at, caller }));
  } catch {
    throw new Failure('unavailable', `${READ} failed: the event ${EventId ?? 'with no ID'} cannot be read`, {
      code: 'bad-answer',
      cure: "Check AWS_ENDPOINT_URL and any proxy. If CloudTrail's console shows that event whole, please report this.",
    });
  }
}

/** Reads from the newest event back. `reached` is the time back to which it has read everything. */
async function lookUp(
  api: AwsApi,
  { start, end, mostPages = Infinity }: { start: number; end?: number; mostPages?: number },
): Promise<Trail & { reached: number }> {
  let reached = Infinity;
  let newestCallAt: Time | undefined;
  const input = {
    LookupAttributes: [{ AttributeKey: 'EventName' as const, AttributeValue: 'DescribeInstances' }],
    StartTime: new Date(start),
    EndTime: end === undefined ? undefined : new Date(end),
    MaxResults: 50,
  };
  const polls = await api.pages(
    READ,
    'trailEvents',
    (NextToken, options) =>
      api.client(CloudTrailClient).send(new LookupEventsCommand({ ...input, NextToken }), options),
    ({ Events, NextToken }) => {
      newestCallAt ??= Events?.[0]?.EventTime?.toISOString();
      reached = NextToken ? (Events?.at(-1)?.EventTime?.getTime() ?? reached) : -Infinity;
      return [mustBeListed(READ, Events).flatMap(pollsIn), --mostPages > 0 ? NextToken : undefined];
    },
  );
  return { polls, newestCallAt, reached, isWhole: reached === -Infinity };
}

/** For `doctor`: the newest events, read as a pass would read them. */
export const tryTrail = (api: AwsApi, since: Time): Promise<Trail> =>
  lookUp(api, { start: Date.parse(since), mostPages: 10 });

export async function karpenterPolls(api: AwsApi, { since, from, to }: TrailWindow): Promise<Trail> {
  const start = Date.parse(from);
  const recent = await lookUp(api, { start: Math.min(Date.parse(since), start), mostPages: MOST_RECENT_PAGES });
  const settled =
    recent.reached < start ? undefined : await lookUp(api, { start, end: Math.min(Date.parse(to), recent.reached) });
  const polls = [...recent.polls, ...(settled?.polls ?? [])].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return { polls, newestCallAt: recent.newestCallAt, isWhole: recent.isWhole };
}
