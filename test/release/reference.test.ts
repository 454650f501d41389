import assert from 'node:assert/strict';
import ts from 'typescript';
import { ANNOTATION, EVENTS, EXIT, HOLD_REASONS, KINDS, TAG, VERDICTS } from '../../src/model/names.ts';
import { readIntent } from '../../src/model/intent.ts';
import { RESULTS } from '../../src/model/report.ts';
import { Child, tempFile } from '../support/e2e/children.ts';
import { deletedCluster } from '../support/e2e/scenarios.ts';
import { ROOT } from '../support/e2e/tools.ts';
import { reaper, useWorld } from '../support/e2e/world.ts';
import { blocks, chapterOf, codeSpans, read, rows, section } from './support/markdown.ts';

const REFERENCE = read('docs/reference.md');
const SAFETY = read('docs/safety.md');

/** The names in the first column of the tables under a heading. */
const namesUnder = (heading, text = REFERENCE) => rows(section(text, heading)).flatMap(([cell]) => codeSpans(cell));

const assertSameNames = (actual, expected) => assert.deepEqual(actual.toSorted(), expected.toSorted());

/** The fields of an interface, or the strings of a union, in a file of src/model. */
function membersOf(file, name) {
  const { statements } = ts.createSourceFile(file, read(`src/model/${file}`), ts.ScriptTarget.Latest);
  const { members, type } = statements.find((statement) => statement.name?.text === name);
  return members?.map((member) => member.name.text) ?? type.types.map(({ literal }) => literal.text);
}

describe('the reference', () => {
  it('has the commands, settings and metrics of the code', async () => {
    const args = ['--import', 'tsx', 'scripts/reference.ts', '--check'];
    const { status, stderr } = await new Child(process.execPath, args, { cwd: ROOT }).exited;
    assert.equal(status, 0, stderr);
  });

  it('has every exit status, and the verdicts and kinds in their order', () => {
    assert.deepEqual(namesUnder('Exit statuses').map(Number), Object.values(EXIT));
    assert.deepEqual(namesUnder('Verdicts', SAFETY), VERDICTS);
    assert.deepEqual(namesUnder('Kinds'), KINDS);
    for (const reason of membersOf('names.ts', 'ForeignReason'))
      assert.ok(codeSpans(section(SAFETY, 'Verdicts')).includes(reason), reason);
  });

  it('has every hold in its order, with an example and the way out', () => {
    const holds = chapterOf(SAFETY, 'Holds').split(/^### /m).slice(1);
    assert.deepEqual(
      holds.map((text) => codeSpans(text)[0]),
      HOLD_REASONS,
    );
    for (const text of holds) assert.match(text, /\*\*Example:\*\* [^]*\*\*Way out:\*\* /);
  });

  it('has every annotation, with an example that can be read, and every tag', () => {
    assertSameNames(namesUnder('Annotations'), Object.values(ANNOTATION));
    const examples = rows(section(REFERENCE, 'Annotations')).map(([key, value]) => codeSpans(key + value));
    assert.deepEqual(readIntent(Object.fromEntries(examples)).unreadable, []);
    const named = codeSpans(section(REFERENCE, 'Tags') + section(REFERENCE, 'Kinds'));
    assert.deepEqual(
      Object.values(TAG).filter((tag) => !named.includes(tag) && !named.includes(`${tag}<infraID>`)),
      [],
    );
  });

  it('has every event, with its type', () => {
    const events = rows(section(REFERENCE, 'Events')).map(([reason, type]) => [...codeSpans(reason), type]);
    assert.deepEqual(Object.fromEntries(events), EVENTS);
  });

  it('has every field and action of the JSON report', () => {
    const report = RESULTS.shape.report.shape;
    const cluster = report.clusters.element.shape;
    assertSameNames(namesUnder('The report'), Object.keys(report));
    assertSameNames(namesUnder('A cluster'), Object.keys(cluster));
    const remnant = ['type', 'id', 'name', 'state', 'vpc', ...membersOf('remains.ts', 'RemnantReport')];
    assertSameNames(namesUnder('What is left'), remnant);
    assertSameNames(namesUnder('A resource'), Object.keys(cluster.resources.element.shape));
    assertSameNames(namesUnder('Actions'), membersOf('names.ts', 'Outcome'));
  });

  describe('against a real pass', () => {
    useWorld();

    it('has every field of the audit line', async () => {
      await deletedCluster();
      const [line] = (await reaper.reapNow()).audit;
      assertSameNames(namesUnder('The audit line'), [...Object.keys(line), 'repeat', 'unconfirmed']);
    });

    it('has a settings file that the command takes', async () => {
      const [example] = blocks(REFERENCE, 'yaml');
      const { json } = await reaper.run(['settings', '-o', 'json', '--config', tempFile('reaper.yaml', example)]);
      assert.deepEqual(json.settings.region.value, ['us-east-1', 'eu-west-1']);
    });
  });
});
