/** Reads a settings file into plain texts. No value is given a type here, so 012345678901 keeps its zero. */
import path from 'node:path';
import { isMap, isScalar, type Document, type YAMLError } from 'yaml';
import { MEBIBYTE, parseYaml, readBytes } from '../../kube/auth/yaml.ts';
import { messageOf, usageError } from '../../model/failure.ts';
import { decodeText } from '../../model/text.ts';
import { splitList } from '../../model/values.ts';
import type { Layer } from './resolve.ts';
import { KEYS, type Key, type Raw } from './schema.ts';
import { didYouMean, whatReplaces } from './suggest.ts';

const MOST_TOKENS = 50_000;
/** How often aliases may repeat one value. */
const MOST_REPEATS = 50;
const PATHS: Key[] = ['kubeconfig', 'peerKubeconfig'];

const isEmpty = (value: unknown): boolean =>
  value === null || (typeof value === 'string' && /^(|~|null)$/i.test(value.trim()));

type LineAt = (offset: number) => number;

function yamlOf(text: string, where: string): ReturnType<typeof parseYaml> {
  try {
    return parseYaml(text, MOST_TOKENS, { schema: 'failsafe' });
  } catch (error) {
    throw usageError(`${where} cannot be read: ${messageOf(error)}`, 'Settings are "key: value" lines and flat lists.');
  }
}

function onlyDocument(documents: Document[], text: string, where: string, lineAt: LineAt): Document | undefined {
  // `ignore: !ci-*` is a tag and no value, of which the parser only warns. Standard tags such as !!bool do no harm.
  const isOwnTag = ({ code, pos }: YAMLError): boolean =>
    code === 'TAG_RESOLVE_FAILED' && !text.startsWith('!!', pos[0]);
  const [error] = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings.filter(isOwnTag)]);
  if (error) {
    const line = lineAt(error.pos[0]);
    throw usageError(
      `${where}, line ${line} (${text.split('\n')[line - 1]?.trim().slice(0, 80) ?? ''}): ${error.message.slice(0, 200)}`,
      'Write one "key: value" a line, and put a value that starts with * ! { [ or @, or holds ": ", in quotes.',
    );
  }
  const filled = documents.filter(
    ({ contents }) => contents !== null && !(isScalar(contents) && isEmpty(contents.value)),
  );
  if (filled.length > 1)
    throw usageError(`${where} holds several YAML documents`, 'Remove the --- between the settings.');
  return filled[0];
}

function checkKeys(document: Document, where: string, lineAt: LineAt): void {
  if (!isMap(document.contents))
    throw usageError(
      `${where} is not a list of settings`,
      'Write one "key: value" a line, with a space after the colon.',
    );
  const seen = new Map<string, number>();
  for (const { key } of document.contents.items) {
    const name = isScalar(key) ? String(key.value) : '(not a name)';
    const line = lineAt((isScalar(key) && key.range?.[0]) || 0);
    if (!KEYS.some((known) => known === name)) {
      throw usageError(
        `${where}, line ${line}: unknown setting "${name.slice(0, 80)}"`,
        whatReplaces(name) ?? `${didYouMean(name.slice(0, 80), KEYS)}\`karpenter-reaper settings\` lists them all.`,
      );
    }
    if (seen.has(name))
      throw usageError(`${where} sets ${name} twice, on lines ${seen.get(name)} and ${line}`, 'Remove one of them.');
    seen.set(name, line);
  }
}

function rawOf(key: string, value: unknown, where: string): Raw {
  const items = [value].flat().filter((item) => !isEmpty(item));
  if (!items.every((item) => typeof item === 'string')) {
    throw usageError(
      `${key} in ${where} is nested`,
      'Give it a value or a flat list. Put a value that starts with { in quotes.',
    );
  }
  return Array.isArray(value) ? items : (items[0] ?? '');
}

/** `where` names the file in messages. With `only`, other keys are passed over, whatever is wrong with them. */
export function parseSettings(text: string, where: string, only?: string[]): Layer {
  // Text pasted from a web page has no-break spaces.
  const plain = text
    .replace(/^\uFEFF/, '')
    .replace(/\r\n?/g, '\n')
    .replaceAll('\u00A0', ' ');
  const { documents, lineAt } = yamlOf(plain, where);
  const document = onlyDocument(documents, plain, where, lineAt);
  const layer: Layer = { values: {}, sourceOf: (key) => `${key} in ${where}` };
  if (!document) return layer;
  if (!only) checkKeys(document, where, lineAt);

  let content: Record<string, unknown>;
  try {
    content = document.toJS({ maxAliasCount: MOST_REPEATS }) as Record<string, unknown>;
  } catch (error) {
    throw usageError(
      `${where} cannot be read: ${messageOf(error)}`,
      'Write the values out without YAML aliases, and put a glob that starts with * in quotes.',
    );
  }
  for (const [key, value] of Object.entries(content)) {
    if (!isEmpty(value) && only?.includes(key) !== false) layer.values[key as Key] = rawOf(key, value, where);
  }
  return layer;
}

export function readSettingsFile(file: string, only?: string[]): Layer {
  let bytes: Buffer;
  let text: string;
  try {
    bytes = readBytes(file, MEBIBYTE);
  } catch (error) {
    throw usageError(
      `the settings file ${file} cannot be read: ${messageOf(error)}`,
      'Check the path given to --config.',
    );
  }
  try {
    text = decodeText(bytes);
  } catch {
    throw usageError(
      `the settings file ${file} is neither UTF-8 nor UTF-16 with a byte-order mark`,
      'Save it as UTF-8.',
    );
  }

  const layer = parseSettings(text, file, only);
  // A path in a file is relative to that file, as in a kubeconfig.
  const beside = (name: string): string => path.resolve(path.dirname(file), name.trim());
  for (const key of PATHS) {
    const raw = layer.values[key];
    if (raw !== undefined)
      layer.values[key] =
        key === 'kubeconfig' && typeof raw === 'string' ? beside(raw) : [raw].flat().flatMap(splitList).map(beside);
  }
  return layer;
}
