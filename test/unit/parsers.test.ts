import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parse as parseCron } from 'node-cron';
import { salvagePasses } from '../../src/cli/salvage.ts';
import { parseSchedule } from '../../src/cli/serve/schedule.ts';
import { parseSettings } from '../../src/cli/settings/file.ts';
import { resolveSettings } from '../../src/cli/settings/resolve.ts';
import { KEYS } from '../../src/cli/settings/schema.ts';
import { parseDuration, splitList } from '../../src/model/values.ts';
import { scratchFile } from '../support/command.ts';

const holds = (...parts) => fc.assert(fc.property(...parts), { seed: 1, numRuns: 500 });
const madeOf = (pieces, maxLength = 16) =>
  fc.array(fc.constantFrom(...pieces), { maxLength, size: 'max' }).map((parts) => parts.join(''));

function isReadOrRefused(read) {
  try {
    read();
  } catch (error) {
    assert.ok(error.kind === 'usage' && error.cure, error);
  }
}

describe('lists', () => {
  it('give back the items that were joined, with their braces whole', () => {
    const item = madeOf(['a', '-', '*', '{a,b}', '{c,d,e}']).filter(Boolean);
    holds(fc.array(item), fc.constantFrom(',', ' , ', '\n', ',,'), (items, comma) =>
      assert.deepEqual(splitList(items.join(comma)), items),
    );
  });

  it('lose nothing but commas, whatever the braces', () => {
    const bare = (text) => text.replaceAll(',', '');
    holds(madeOf([...'ab,{}']), (text) => assert.equal(bare(splitList(text).join('')), bare(text)));
  });

  it('are empty when they are four million commas', () => assert.deepEqual(splitList(','.repeat(4e6)), []));
});

describe('a duration', () => {
  it('is the sum of its parts', () => {
    const SIZES = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
    const part = fc.tuple(fc.nat(999), fc.constantFrom(...Object.keys(SIZES)));
    holds(fc.array(part, { minLength: 1 }), (parts) =>
      assert.equal(
        parseDuration(parts.flat().join('')),
        parts.reduce((sum, [amount, unit]) => sum + amount * SIZES[unit], 0),
      ),
    );
  });

  it('is a whole number of milliseconds, 0 or more, or is refused', () => {
    holds(madeOf([...'0019.smhd -+e'], 6), (text) => {
      const ms = parseDuration(text) ?? 0;
      assert.ok(Number.isSafeInteger(ms) && ms >= 0);
    });
  });
});

describe('any settings file', () => {
  it('is read, or is refused with a cure', () => {
    const value = madeOf([...'[]{},:*&!#|>"\'\t\n -?', 'a', '5m', '1', 'true', '&a ', '*a', '\n  - ', '---', '<<'], 8);
    holds(fc.array(fc.tuple(fc.constantFrom(...KEYS), value), { maxLength: 3 }), (lines) =>
      isReadOrRefused(() => resolveSettings([parseSettings(lines.map((line) => line.join(': ')).join('\n'), 'file')])),
    );
  });
});

describe('a schedule', () => {
  /** An item of a CronJob's field, with the values that it stands for. */
  const item = (first, last) =>
    fc
      .tuple(
        fc.integer({ min: first, max: last }),
        fc.integer({ min: first, max: last }),
        fc.integer({ min: 1, max: 120 }),
      )
      .chain(([a, b, step]) => {
        const [low, high] = [Math.min(a, b), Math.max(a, b)];
        const range = (from, to, by = 1) => Array.from({ length: (to - from) / by + 1 }, (_, n) => from + n * by);
        return fc.constantFrom(
          [`${a}`, [a]],
          [`${low}-${high}`, range(low, high)],
          [`${low}-${high}/${step}`, range(low, high, step)],
          [`${a}/${step}`, range(a, last, step)],
          [`*/${step}`, range(first, last, step)],
          ['?', range(first, last)],
        );
      });
  const sorted = (values) => [...new Set(values)].sort((a, b) => a - b);

  Object.entries({ minute: [0, 59], hour: [0, 23], dayOfMonth: [1, 31], month: [1, 12], dayOfWeek: [0, 6] }).forEach(
    ([name, ends], index) =>
      it(`means by its ${name} what a CronJob does`, () => {
        holds(fc.array(item(...ends), { minLength: 1, maxLength: 3 }), (items) => {
          const text = Array(5)
            .fill('*')
            .with(index, items.map(([written]) => written).join(','))
            .join(' ');
          const [pattern] = parseSchedule(text).patterns;
          assert.deepEqual(sorted(parseCron(pattern)[name]), sorted(items.flatMap(([, values]) => values)));
        });
      }),
  );

  for (const [text, expected] of Object.entries({
    '0/5 * * * *': { patterns: ['0 0-59/5 * * * *'] },
    '*/10 * * * * *': { patterns: ['*/10 * * * * *'] },
    '0 3 1 * MON': { patterns: ['0 0 3 * * MON', '0 0 3 1 * *'] },
    '0 3 ? * mon/2': { patterns: ['0 0 3 * * mon-6/2'] },
    '@hourly': { patterns: ['@hourly'] },
    '@every 1h30m': { every: 5_400_000 },
    'CRON_TZ=Asia/Tokyo 0 3 * * *': { patterns: ['0 0 3 * * *'], timezone: 'Asia/Tokyo' },
  })) {
    it(`can be ${text}`, () => assert.deepEqual(JSON.parse(JSON.stringify(parseSchedule(text))), expected));
  }

  for (const text of [
    'hourly',
    '* * * *',
    '60 * * * *',
    '*/0 * * * *',
    '0-999999999 * * * *',
    '0 0 31 2 *',
    '@every day',
    'TZ=Mars * * * * *',
  ]) {
    it(`cannot be ${text}`, () => assert.throws(() => parseSchedule(text), { kind: 'usage' }));
  }

  it('is read, or is refused with a cure', () => {
    const field = madeOf([...'0159*?/,-L#', 'mon'], 4);
    holds(fc.array(field, { minLength: 5, maxLength: 6 }), (fields) =>
      isReadOrRefused(() => parseSchedule(fields.join(' '))),
    );
  });
});

describe('what is salvaged of a refused command line', () => {
  const salvage = (line, env = {}) => salvagePasses(line.split(' '), new AbortController().signal, env);

  it('is the first value that can be read, from a flag, a variable or the file', () => {
    const file = scratchFile('broken.yaml', 'grace: {a: b}\nfinalizerTimeout: 3h\ncontext: file');
    const { settings } = salvage(`--what x reap -n ours --finalizer-timeout=soon --no-dry-run --config ${file}`, {
      KARPENTER_REAPER_CONTEXT: 'variable',
    });
    assert.deepEqual(
      [settings.namespace, settings.finalizerTimeout, settings.context, settings.dryRun],
      ['ours', 10_800_000, 'variable', false],
    );
  });

  it('is nothing unless it was to run passes', () => {
    for (const line of ['scan --what', 'serve --what', 'explain reap --what', '--context reap scan'])
      assert.equal(salvage(line), undefined, line);
    assert.equal(salvage('serve --what', { KARPENTER_REAPER_SCHEDULE: '@hourly' }).command, 'serve');
  });
});
