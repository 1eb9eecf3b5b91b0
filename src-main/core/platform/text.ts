import { createHash } from 'node:crypto';
import { formatBytes } from '#shared/format.ts';

export function byteLength(text: string): number {
  return Buffer.byteLength(text);
}

export function sha256(content: string | Uint8Array): string {
  return createHash('sha256').update(content).digest('hex');
}

/** The longest start of `text` that fits in `bytes` of UTF-8. */
export function firstBytes(text: string, bytes: number): string {
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(Math.max(0, bytes))).read);
}

/** The longest end of `text` that fits in `bytes` of UTF-8. */
export function lastBytes(text: string, bytes: number): string {
  const encoded = Buffer.from(text.slice(Math.max(0, text.length - bytes - 1)));
  let start = Math.max(0, encoded.length - bytes);
  // 10xxxxxx continues a character that began before the cut.
  while (((encoded[start] ?? 0) & 0xc0) === 0x80) start++;
  return encoded.toString('utf8', start);
}

/** The one marker for text that was left out, such as `omitted('40 lines', 'read lines 61 to 100')`. */
export function omitted(what: string, howToReach?: string): string {
  return `[… ${what} omitted${howToReach ? `; ${howToReach}` : ''} …]`;
}

export function hasOmissionMarker(text: string): boolean {
  return /\[… [^\n]* omitted[^\n]* …\]/.test(text);
}

/** The start and end of `text` in at most `bytes`, with a marker between them. */
export function keepEnds(text: string, bytes: number, howToReach?: string): string {
  const size = byteLength(text);
  if (size <= bytes) return text;
  const marker = (amount: string): string => `\n${omitted(amount, howToReach)}\n`;
  const half = Math.max(0, Math.floor((bytes - byteLength(marker('999 KB'))) / 2));
  return firstBytes(text, half) + marker(formatBytes(size - 2 * half)) + lastBytes(text, half);
}
