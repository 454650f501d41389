/** By a file's first two bytes. The decoder drops the mark, and UTF-8's too. */
const BYTE_ORDER_MARKS: Record<string, string> = { feff: 'utf-16be', fffe: 'utf-16le' };

/** A file's text: UTF-8, unless a byte-order mark says UTF-16. Throws if the bytes are not that. */
export function decodeText(bytes: Buffer): string {
  const text = new TextDecoder(BYTE_ORDER_MARKS[bytes.toString('hex', 0, 2)] ?? 'utf-8', { fatal: true }).decode(bytes);
  // YAML allows none, and would blame something else.
  if (text.includes('\0')) throw new Error('it has NUL characters, as UTF-16 without a byte-order mark does');
  return text;
}

const spelled = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** Spells out control and direction characters as JSON would, so that a tag cannot move the cursor or fake a line. */
export const printable = (text: string): string => printableLines(text).replaceAll('\n', spelled);

/** The same, but line feeds stay. */
export const printableLines = (text: string): string =>
  text.replace(/(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (char) => char.split('').map(spelled).join(''));
