import { ToolError } from '#shared/errors.ts';
import type { SeenFiles } from '../seen-files.ts';
import { checkAscii } from './content-checks.ts';
import { countNewlines, EditableText, linesOf, withCrlf } from './editable-text.ts';

const maxNamedRanges = 5;

/** Refuses to replace lines that the model has not been shown, since they would be lost without its knowing. */
export function checkAllSeen(name: string, { bytes, hash }: { bytes: Buffer; hash: string }, seen: SeenFiles): void {
  const unseen = seen.unseenLines(name, hash);
  if (unseen.length === 0) return;
  const total = linesOf(bytes).length;
  if (unseen[0]?.[0] === 1 && unseen[0][1] === Infinity) {
    const cause = seen.hasChanged(name, hash)
      ? 'has changed since you last saw it'
      : 'already exists, and you have not seen all of it';
    throw new ToolError(`Not written: ${name} ${cause}. Read it first, or use edit.`);
  }
  const ranges = unseen.slice(0, maxNamedRanges).map(([first, last]) => `[${first}, ${Math.min(last, total)}]`);
  throw new ToolError(
    `Not written: you have seen only part of ${name}, and the rest would be lost. Use edit, or first read view_range ${ranges.join(', ')}${unseen.length > maxNamedRanges ? ' and more' : ''}.`,
  );
}

/** `text` with the encoding, BOM and usual line ending of the file that it replaces. */
export function inFormOf(old: Buffer, name: string, text: string): Buffer {
  const file = new EditableText(old);
  if (file.unknownEncoding) checkAscii(name, text);
  const crlfLines = file.units.length - file.units.replaceAll('\r\n', '\n').length;
  const body = file.hasBom ? text.replace(/^\uFEFF/, '') : text;
  return file.toBytes(file.toUnits(crlfLines * 2 > countNewlines(file.units) ? withCrlf(body) : body));
}
