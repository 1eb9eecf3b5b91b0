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
