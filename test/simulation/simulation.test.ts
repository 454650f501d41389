import assert from 'node:assert/strict';
import { readFileSync, readdirSync } from 'node:fs';
import { CHANGES } from './changes/index.ts';
import { ASSUMPTIONS } from './oracle/assumptions.ts';
import { HISTORIES, SEED, simulate } from './simulate.ts';
import { summary } from './summary.ts';

/** A state that fewer histories reach is as good as untested. */
const AT_LEAST = 5;

/** It takes `npm run simulate` to reach these. */
const RARE = ['late restore', 'nothing to lose'];

const each = (prefix, names) => names.map((name) => `${prefix}${name}`);

const STATES = {
  'every change to the world': each('change: ', Object.keys(CHANGES)),
  'every mishap': [
    ...each('twist: ', ['change', 'fault', 'outage', 'crash', 'stall', 'freeze', 'sigterm', 'rival', 'operator']),
    'pass found the Lease taken',
    'pass found the brake on',
  ],
  'every command': [
    ...each('command: ', ['reap', 'dry-run', 'what-if', 'wrong-namespace', 'scan', 'only', 'react']),
    'adopted',
    'adopted past the limit',
    'disowned',
  ],
  'every verdict': each('verdict: ', ['live', 'unknown', 'unclaimed', 'clean', 'waiting', 'due']),
  'every hold': each('verdict: held, ', [
    'opted-out',
    'paused',
    'control-plane-alive',
    'api-answers',
    'launched-after-deletion',
    'karpenter-active',
    'relaunching',
    'too-many-leaks',
    'keep-tag',
  ]),
  'every foreign claim': each('verdict: foreign, ', ['eks-cluster', 'other-management-cluster', 'ignored', 'disowned']),
  'a deletion of every kind': each('deleted: ', [
    'instances',
    'machines',
    'load-balancers',
    'target-groups',
    'network-interfaces',
    'security-groups',
    'launch-templates',
  ]),
  'a deletion on every kind of proof': each('proof: ', ['sighting', 'adoption', 'auto-adoption']),
  'force, --unstick, --react, the cap and expiry': [
    'forced',
    'unstuck',
    'terminated by a reaction',
    'protection lifted',
    'cap reached',
    'record expired',
  ],
  'every way through the gate': [
    'gate: closed',
    ...each('gate: opened, ', ['nothing to wait for', 'timeout', 'destroy command', 'turned off', 'not enforced']),
  ],
  'leaks that must go once the faults stop': ['leaks owed once faults stop'],
  'a case for each common assumption': ASSUMPTIONS.filter(({ name }) => !RARE.includes(name)).map(
    ({ name }) => `excused: ${name}`,
  ),
};

describe('the simulation', () => {
  let result;

  before(async function () {
    // Generous, since a failure is shrunk before it is shown.
    this.timeout(1_800_000);
    result = await simulate({ runs: HISTORIES, seed: SEED });
  });

  after(() => result && !result.failure && console.log(`\n${summary(result.counts).replace(/^/gm, '    ')}`));

  it(`finds no wrong deletion, stuck leak or stuck gate in ${HISTORIES} histories`, () => {
    assert.ok(!result.failure, result.failure);
    assert.equal(result.played, HISTORIES);
  });

  for (const [title, states] of Object.entries(STATES)) {
    it(`reaches ${title}`, () => {
      const rare = states.filter((state) => (result.counts.get(state) ?? 0) < AT_LEAST);
      assert.deepEqual(rare, []);
    });
  }

  it('has an oracle that imports nothing from the product', () => {
    const folder = new URL('oracle/', import.meta.url);
    const imports = readdirSync(folder).flatMap((file) => [
      ...readFileSync(new URL(file, folder), 'utf8').matchAll(/from '(.*)'/g),
    ]);
    assert.ok(imports.length > 0);
    assert.deepEqual(
      imports.map(([, path]) => path).filter((path) => path.includes('src/')),
      [],
    );
  });
});
