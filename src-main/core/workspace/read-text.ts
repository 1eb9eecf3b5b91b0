import { readFileSync } from 'node:fs';
import { BelayError, ToolError } from '#shared/errors.ts';
import type { FileRead } from '#shared/events/index.ts';
import { count, formatBytes } from '#shared/format.ts';
import { isValidText, notUtf8Remark } from '../platform/encoding.ts';
import { Pace } from '../platform/pace.ts';
import { pdfText } from '../platform/pdf.ts';
import { byteLength, omitted } from '../platform/text.ts';
import { maxEditableBytes } from './file-content.ts';
import type { Located } from './locate.ts';
import { lineBatches, Page } from './page.ts';

/** Room for the remarks that a result adds to its lines. */
export const remarkBytes = 300;
const maxPdfBytes = 100e6;

export interface ReadOptions {
  /** [first, last], from 1. A last of -1 is the end. */
  range: number[] | undefined;
  maxBytes: number;
  signal: AbortSignal;
  redact(text: string): string;
}

/** Numbered lines for the model, and which lines they are. */
export interface Reading {
  text: string;
  shown: Omit<FileRead, 'path' | 'hash'>;
}

export async function readTextFile({ path, name }: Located, bytes: number, options: ReadOptions): Promise<Reading> {
  const reading = await readLines(name, lineBatches(path), bytes, options);
  // U+FFFD is also a character that a valid file may hold. A file too large to load is not given that benefit.
  const isGarbled = reading.text.includes('\uFFFD') && (bytes > maxEditableBytes || !isValidText(readFileSync(path)));
  return isGarbled ? { ...reading, text: `${notUtf8Remark}\n${reading.text}` } : reading;
}

export async function readPdfFile({ path, name }: Located, bytes: number, options: ReadOptions): Promise<string> {
  if (bytes > maxPdfBytes) throw new ToolError(`${name} is over the ${formatBytes(maxPdfBytes)} limit for a PDF.`);
  const text = await pdfText(name, readFileSync(path), options.signal).catch((error) => {
    throw error instanceof BelayError ? new ToolError(error.message) : error;
  });
  return (await readLines(name, [text.trimEnd().split('\n')], byteLength(text), options)).text;
}

async function readLines(
  name: string,
  batches: Iterable<string[]>,
  bytes: number,
  { range, maxBytes, signal, redact }: ReadOptions,
): Promise<Reading> {
  const [first = 1, end = -1] = range ?? [];
  if (first < 1 || (end !== -1 && end < first)) {
    throw new ToolError('view_range must be [first, last] with 1 <= first <= last, or -1 as last.');
  }
  // The start of a file that cannot come whole is seldom the part that is wanted, so little of it is shown.
  const room = !range && bytes > maxBytes ? maxBytes / 4 : maxBytes;
  const page = new Page(first, end === -1 ? Infinity : end, room - remarkBytes, redact);
  let reachedEnd = true;
  const pace = new Pace();
  for (const lines of batches) {
    page.add(lines);
    // A huge file is not read to its end only to count its lines.
    reachedEnd = !(page.done && bytes > maxEditableBytes);
    if (!reachedEnd) break;
    await pace.yieldIfDue();
    signal.throwIfAborted();
  }
  if (page.total < first && range) throw new ToolError(`${name} has only ${count(page.total, 'line')}.`);

  const last = first + page.rows.length - 1;
  const size = reachedEnd ? count(page.total, 'line') : formatBytes(bytes);
  const rows = [...page.rows];
  if (page.overflowed) rows.push(omitted(`rest of ${size}`, `use view_range from ${last + 1}, or grep`));
  else if (!reachedEnd || last < page.total) rows.push(`(${size} in all)`);
  const text = rows.join('\n');
  if (reachedEnd && page.rows.length === page.total && page.cutLines.length === 0) return { text, shown: {} };
  return {
    text,
    shown: {
      lines: [first, last],
      ...(reachedEnd && { line_count: page.total }),
      ...(page.cutLines.length > 0 && { cut_lines: page.cutLines }),
    },
  };
}
