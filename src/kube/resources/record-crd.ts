/** Helm does not upgrade CRDs, and an API server silently drops the fields that its CRD lacks. */
import * as z from 'zod';
import { isObject } from '../../model/collections.ts';
import { Failure, attempt } from '../../model/failure.ts';
import { RECORD } from '../../model/record.ts';
import type { Call, KubeApi } from '../transport/api.ts';
import { RECORDS, RECORD_TYPE } from './records.ts';

/** A value with every field that the schema names. */
function specimenOf(schema: z.core.JSONSchema._JSONSchema | z.core.JSONSchema._JSONSchema[] | undefined): unknown {
  if (typeof schema !== 'object' || Array.isArray(schema)) return undefined;
  const { type, properties = { x: schema.additionalProperties } } = schema;
  if (type === 'object')
    return Object.fromEntries(Object.entries(properties).map(([key, one]) => [key, specimenOf(one)]));
  if (type === 'array') return [specimenOf(schema.items)];
  return (schema.examples ?? schema.enum)?.[0] ?? (type === 'string' ? 'x' : type === 'boolean' ? true : 1);
}

/** The paths of the fields of `whole` that `part` lacks. */
function missingFields(whole: unknown, part: unknown, path = ''): string[] {
  if (part === undefined) return [path.replaceAll('.0', '').slice(1)];
  if (!isObject(whole) || !isObject(part)) return [];
  return Object.entries(whole).flatMap(([key, value]) => missingFields(value, part[key], `${path}.${key}`));
}

/** Rehearses storing a record that has every field, and sees what comes back. */
export async function checkRecordCRD(api: KubeApi, signal: AbortSignal): Promise<void> {
  const specimen = specimenOf(z.toJSONSchema(RECORD)) as object;
  const body = { ...RECORD_TYPE, metadata: { generateName: 'check-' }, ...specimen };
  const request: Call<unknown> = {
    what: 'rehearse writing a ClusterRecord',
    send: ({ custom }) => custom.createClusterCustomObject({ ...RECORDS, dryRun: 'All', body }),
  };
  const answer = await attempt(api.call(request, signal));
  if (answer instanceof Failure && answer.code !== 'Invalid') throw answer;
  const missing = answer instanceof Failure ? [] : missingFields(specimen, answer);
  if (!(answer instanceof Failure) && missing.length === 0) return;

  const more = missing.length > 3 ? ` and ${missing.length - 3} more fields` : '';
  const why = answer instanceof Failure ? answer.message : `it lacks ${missing.slice(0, 3).join(', ')}${more}`;
  throw new Failure('refused', `the ClusterRecord CRD is out of date, so nothing is deleted: ${why}`, {
    code: 'crd-outdated',
    cure: 'Helm does not upgrade CRDs. In this release of karpenter-reaper, run `kubectl apply -f chart/crds/`.',
  });
}
