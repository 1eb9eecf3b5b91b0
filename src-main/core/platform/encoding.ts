import { isUtf8 } from 'node:buffer';

export interface Encoding {
  name: 'utf-8' | 'utf-16le' | 'utf-16be';
  bom: Buffer;
}

const marked: Encoding[] = [
  { name: 'utf-8', bom: Buffer.of(0xef, 0xbb, 0xbf) },
  { name: 'utf-16le', bom: Buffer.of(0xff, 0xfe) },
  { name: 'utf-16be', bom: Buffer.of(0xfe, 0xff) },
];

/** A BOM decides. Nothing else is guessed. */
export function encodingOf(bytes: Buffer): Encoding {
  return marked.find(({ bom }) => bom.equals(bytes.subarray(0, bom.length))) ?? { name: 'utf-8', bom: Buffer.of() };
}

/** Not for writing back: the BOM is dropped, and bytes that are not valid become U+FFFD. */
export function decodeText(bytes: Buffer | null): string {
  return bytes ? new TextDecoder(encodingOf(bytes).name).decode(bytes) : '';
}

/** False for a file in an encoding such as Latin-1 or Shift-JIS. */
export function isValidText(bytes: Buffer): boolean {
  return encodingOf(bytes).name !== 'utf-8' || isUtf8(bytes);
}

export const notUtf8Remark =
  '[This file is not UTF-8, and each \uFFFD stands for bytes that could not be read. iconv can show them.]';

/** For text that was decoded by another program, or from several files. */
export const mayNotBeUtf8Remark = 'A \uFFFD may stand for bytes that are not UTF-8.';
