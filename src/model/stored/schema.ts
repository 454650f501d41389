/**
 * What is stored may have been edited by hand, or written by another release, so it is checked as it is read. The
 * schemas only check: the value that is used is the one that was read, with every field that they do not name.
 */
import * as z from 'zod';
// Through `z.core`, the bundle would have all of zod and each of its languages.
import { toDotPath } from 'zod/v4/core';

export const text = z.string();
export const flag = z.boolean();
export const count = z.int().min(0);
export const dollars = z.number();
export const scope = { account: text, region: text };
export const texts = z.record(text, text);

/** A count for some of a list of names. */
export const countsOf = <Name extends string>(): z.ZodType<Partial<Record<Name, number>>> =>
  z.record(text, count) as z.ZodType as z.ZodType<Partial<Record<Name, number>>>;

/** The API server accepts times that we cannot read, such as one with a leap second. */
export const time = text
  .refine((value) => !Number.isNaN(Date.parse(value)), 'expected a time such as 2026-01-31T12:00:00Z')
  .meta({ examples: ['2026-01-31T12:00:00Z'] });

/** One of a list of names. Any other passes too, since a later release may have added it. */
export const word = <Name extends string>(example: NoInfer<Name>): z.ZodType<Name> =>
  text.meta({ examples: [example] }) as z.ZodType as z.ZodType<Name>;

/** What is not JSON stays a string, which no schema here accepts. */
export function parseJSON(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}

/** The first thing that is wrong, and where. */
export function describeDamage({ issues: [issue] }: z.ZodError): string {
  const problem = issue?.message.replace(/^[A-Z][\w ]+: /, '');
  return issue?.path.length ? `${toDotPath(issue.path)}: ${problem}` : `${problem}`;
}
