import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';

const crd = parse(readFileSync('chart/crds/clusterrecords.yaml', 'utf8'));
const { spec, status } = crd.spec.versions[0].schema.openAPIV3Schema.properties;

const fieldsIn = (schema, path) => [
  { path, description: schema.description },
  ...Object.entries((schema.items ?? schema).properties ?? {}).flatMap(([key, one]) => fieldsIn(one, `${path}.${key}`)),
];

describe('the CRD', () => {
  it('describes every field, in words that lean on no neighbour, since `kubectl explain` shows each alone', () => {
    const leaning = /^(The same|It|Its|They|Those that|These)\b/;
    const unclear = [...fieldsIn(spec, 'spec'), ...fieldsIn(status, 'status')].filter(
      ({ description }) => !description || leaning.test(description),
    );
    assert.deepEqual(unclear, []);
  });
});
