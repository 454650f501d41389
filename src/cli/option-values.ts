/** The values of the options that belong to one command. */
import { unique } from '../model/collections.ts';
import { usageError } from '../model/failure.ts';
import { GROUPINGS, type Grouping } from '../model/history.ts';
import { looksLikeOurs } from '../model/lookalike.ts';
import { VERDICTS, type Verdict } from '../model/names.ts';
import { splitTag } from '../model/required-tag.ts';
import { clustersNamedIn, type Tags } from '../model/resource.ts';
import { parseDuration, splitList, toTime, type Time } from '../model/values.ts';
import { globMistake } from './settings/glob.ts';
import { didYouMean } from './settings/suggest.ts';

const refusal = (flag: string, text: string, cure: string): Error =>
  usageError(`${flag} cannot be ${JSON.stringify(text.slice(0, 80))}`, cure);

export function parseVerdicts(text: string, earlier: Verdict[] = []): Verdict[] {
  const choices = `Choose from: ${VERDICTS.toReversed().join(', ')}.`;
  const words = splitList(text);
  if (words.length === 0) throw refusal('--verdict', text, choices);
  const verdicts = words.map((word) => {
    const verdict = VERDICTS.find((one) => one === word.toLowerCase());
    if (!verdict) throw refusal('--verdict', word, didYouMean(word, VERDICTS) + choices);
    return verdict;
  });
  return unique([...earlier, ...verdicts]);
}

/** A time in UTC. `Date.parse` alone would take February 30, and a time without a zone as local. */
function parseDate(text: string): Time | undefined {
  const [, day, minute = '00:00', second = ':00'] =
    /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d{3})?)?Z?)?$/i.exec(text.trim()) ?? [];
  const time = Date.parse(`${day}T${minute}${second}Z`);
  return day && !Number.isNaN(time) && toTime(time).startsWith(day) ? toTime(time) : undefined;
}

/** A time, or how many milliseconds ago. */
function parseMoment(flag: string, text: string): Time | number {
  const moment = parseDate(text) ?? parseDuration(text);
  if (moment) return moment;
  throw refusal(
    flag,
    text,
    'Write a date or time in UTC, such as 2026-12-01 or 2026-12-01T09:30Z, or how long ago, such as 12h or 90d.',
  );
}

export const parseSince = (text: string): Time | number => parseMoment('--since', text);

export const parseUntil = (text: string): Time | number => parseMoment('--until', text);

export function parseGrouping(text: string): Grouping {
  const key = /^tag:(.+)$/is.exec(text.trim())?.[1];
  const grouping = key ? (`tag:${key}` as const) : GROUPINGS.find((one) => one === text.trim().toLowerCase());
  if (!grouping)
    throw refusal('--by', text, `${didYouMean(text, GROUPINGS)}Choose from: ${GROUPINGS.join(', ')}, tag:KEY.`);
  return grouping;
}

export function parseFor(text: string): number {
  const duration = parseDuration(text);
  if (!duration)
    throw refusal('--for', text, 'Write a duration such as 90m or 2h, or leave it out to suspend until `resume`.');
  return duration;
}

const LONGEST_REASON = 10_000;

export function parseReason(text: string): string {
  if (text.length > LONGEST_REASON) throw refusal('--reason', text, `Keep it to ${LONGEST_REASON} characters.`);
  return text;
}

export function parseGlobs(text: string, earlier: string[] = []): string[] {
  const globs = splitList(text);
  if (globs.length === 0) throw refusal('--match', text, "Give a glob such as 'ci-*'.");
  for (const glob of globs) {
    const cure = globMistake(glob);
    if (cure) throw refusal('--match', glob, cure);
  }
  return [...earlier, ...globs];
}

export const parseID =
  (flag: string, prefix: string) =>
  (text: string): string => {
    if (new RegExp(`^${prefix}-([\\da-f]{8}|[\\da-f]{17})$`).test(text)) return text;
    throw refusal(flag, text, `Write an ID such as ${prefix}-0123456789abcdef0.`);
  };

export const parseSecurityGroups = (text: string, earlier: string[] = []): string[] =>
  unique([...earlier, parseID('--security-group', 'sg')(text)]);

export function parseInstanceType(text: string): string {
  if (/^[a-z][a-z\d-]*\.[a-z\d-]+$/.test(text)) return text;
  throw refusal('--instance-type', text, 'Write an EC2 instance type, such as t3.micro.');
}

export function parseTags(text: string, earlier: Tags = {}): Tags {
  const [key, value] = splitTag(text);
  if (!key || !text.includes('=')) throw refusal('--tag', text, 'Write one tag as KEY=VALUE.');
  if (looksLikeOurs(key) || clustersNamedIn({ [key]: value }).length > 0)
    throw refusal('--tag', text, "A tag that names a cluster, or one of the reaper's own, would spoil the test.");
  return { ...earlier, [key]: value };
}

export function parseTrust(text: string, earlier: string[] = []): string[] {
  if (/^arn:aws[a-z-]*:iam::\d{12}:(root|(role|user|oidc-provider)\/[\w+=,.@/-]*[\w+=,.@-])$/.test(text))
    return unique([...earlier, text]);
  throw refusal(
    '--trust',
    text,
    'Write the ARN of an IAM role, user or OIDC provider, with no wildcard, such as arn:aws:iam::123456789012:role/NAME.',
  );
}
