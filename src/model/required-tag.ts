/** The tags that settings name: `--require-tag KEY=VALUE` and `--auto-adopt KEY[=VALUE]`. */
import { chunks } from './collections.ts';
import type { Resource, Tags } from './resource.ts';
import { commandLine } from './shell.ts';

const MOST_TAGGED = 500;
/** The Tagging API's limit. EC2 takes 1,000 IDs. */
const ARNS_A_CALL = 20;

/** The key ends at the first `=`. */
export function splitTag(tag: string): [key: string, value: string] {
  const [key = '', ...rest] = tag.split('=');
  return [key, rest.join('=')];
}

/** Key and value must match exactly. A bare key takes any value. With no required tag, nothing lacks it. */
export function lacksTag(tags: Tags | undefined, required: string | undefined): boolean {
  if (required === undefined) return false;
  const [key, value] = splitTag(required);
  return required.includes('=') ? tags?.[key] !== value : !Object.hasOwn(tags ?? {}, key);
}

/** The AWS CLI's commands that put the tag on these resources, or on the first 500. */
export function taggingCommands(tag: string, region: string, resources: Resource[]): string[] {
  const [Key, Value] = splitTag(tag);
  const ids = resources.slice(0, MOST_TAGGED).map(({ id }) => id);
  const arns = ids.filter((id) => id.startsWith('arn:'));
  const inEC2 = ids.filter((id) => !id.startsWith('arn:'));
  const tagging = (command: string[], targets: string[], tags: unknown): string =>
    commandLine('aws', ...command, '--region', region, ...targets, '--tags', JSON.stringify(tags));
  return [
    ...(inEC2.length > 0 ? [tagging(['ec2', 'create-tags'], ['--resources', ...inEC2], [{ Key, Value }])] : []),
    ...chunks(arns, ARNS_A_CALL).map((some) =>
      tagging(['resourcegroupstaggingapi', 'tag-resources'], ['--resource-arn-list', ...some], { [Key]: Value }),
    ),
  ];
}
