import type { Filter } from '@aws-sdk/client-ec2';
import pMap from 'p-map';
import { chunks } from '../../model/collections.ts';
import { Failure } from '../../model/failure.ts';
import { TAG } from '../../model/names.ts';
import type { Receipt } from '../../model/ports.ts';
import { clusterTag, type Resource, type Tags } from '../../model/resource.ts';
import type { AwsApi } from '../transport/api.ts';

/** The tag by which IAM knows a leftover, if there is one. `name` goes into the Sids of the policy. */
export interface Mark {
  name: string;
  key?: string;
  /** Without one, any value will do. */
  value?: string;
}

export const KARPENTERS: Mark = { name: 'KarpenterResources', key: TAG.nodePool };

/** One kind of resource. */
export interface KindAdapter {
  find: (api: AwsApi, infraIDs: string[]) => Promise<Resource[]>;
  /** For `doctor`, where `find` calls the service only if there is something to ask about. */
  tryReading?: (api: AwsApi) => Promise<unknown>;
  /** Absent for instances, which go in batches, and for volumes, which never go. */
  remove?: (api: AwsApi, resource: Resource) => Promise<Receipt>;
  /** The deletion with DryRun set, where the service has that. */
  rehearse?: (api: AwsApi, resource: Resource) => Promise<Receipt>;
  iam: {
    read: string[];
    /** `arn` follows the partition; everything that we delete of this kind has one of `marks`. */
    delete?: { action: string; arn: string; marks: Mark[] };
  };
}

/** A request takes 200 filter values in all; this leaves room for the other filters. */
const VALUES_A_REQUEST = 190;

export const DETACHED: Filter = { Name: 'status', Values: ['available'] };

/** One of EC2's Describe calls. */
export interface Description<Page extends { NextToken?: string }, Item = Resource> {
  action: string;
  send(input: { Filters: Filter[]; NextToken?: string }, options: { abortSignal: AbortSignal }): Promise<Page>;
  slim(page: Page): Item[];
}

/** Every page, for every requestful of `among`'s values. Those are matched as text, never as wildcards. */
export async function describeAll<Page extends { NextToken?: string }, Item>(
  api: AwsApi,
  [among, ...others]: [{ Name: string; Values: string[] }, ...Filter[]],
  description: Description<Page, Item>,
): Promise<Item[]> {
  const literals = among.Values.map((value) => value.replace(/[\\*?]/g, '\\$&'));
  const search = (Values: string[]): Promise<Item[]> =>
    api.pages(
      description.action,
      'describe',
      (NextToken, options) => description.send({ Filters: [{ ...among, Values }, ...others], NextToken }, options),
      (page) => [description.slim(page), page.NextToken],
    );
  return (await pMap(chunks(literals, VALUES_A_REQUEST), search, { concurrency: 4 })).flat();
}

export type Filters = Parameters<typeof describeAll>[1];

/** All that passes the filters, as the SDK gives it. */
export type Lister<Item> = (api: AwsApi, filters: Filters) => Promise<Item[]>;

export function lister<Page extends { NextToken?: string; $metadata: unknown }, Item>(
  action: string,
  send: (ec2: AwsApi['ec2'], ...request: Parameters<Description<Page>['send']>) => Promise<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Lister<Item> {
  return (api, filters) =>
    describeAll(api, filters, {
      action,
      send: (input, options) => send(api.ec2, input, options),
      slim: (page: Page) => itemsOf(page) ?? [],
    });
}

export const ofClusters = (infraIDs: string[]): { Name: string; Values: string[] } => ({
  Name: 'tag-key',
  Values: infraIDs.map(clusterTag),
});

export const tagsOf = (tags: { Key?: string; Value?: string }[] = []): Tags =>
  Object.fromEntries(tags.map(({ Key = '', Value = '' }) => [Key, Value]));

/** Something that is not AWS can answer 200 too. Its answer must not read as "there are none". */
export function mustBeListed<T>(action: string, list: T[] | undefined): T[] {
  if (list) return list;
  throw new Failure('unavailable', `${action} failed: the answer has no list in it`, {
    code: 'bad-answer',
    cure: 'Check AWS_ENDPOINT_URL and any proxy.',
  });
}

/** `remove` and `rehearse` for a kind that EC2 deletes one at a time. */
export function ec2Deletion(
  action: string,
  send: (
    api: AwsApi,
    id: string,
    DryRun: true | undefined,
    options: { abortSignal: AbortSignal },
  ) => ReturnType<Parameters<AwsApi['write']>[1]>,
): Pick<KindAdapter, 'remove' | 'rehearse'> {
  return {
    remove: (api, { id }) => api.write(action, (options) => send(api, id, undefined, options)),
    rehearse: (api, { id }) => api.write(action, (options) => send(api, id, true, options)),
  };
}
