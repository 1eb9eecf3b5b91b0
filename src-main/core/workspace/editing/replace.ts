import { countNewlines, withCrlf } from './editable-text.ts';

/** Where `old` occurs in `text`. A newline in `old` matches CRLF too. */
export interface Match {
  start: number;
  end: number;
  /** Counted from 1. */
  line: number;
}

/** With `overlapping`, "aa" occurs twice in "aaa", which makes it ambiguous. */
export function findMatches(text: string, old: string, { overlapping }: { overlapping: boolean }): Match[] {
  // Carriage returns that the model spelled out, and that are there, are taken at its word.
  const literal = old.includes('\r') && text.includes(old);
  const haystack = literal ? text : text.replaceAll('\r\n', '\n');
  const needle = literal ? old : old.replaceAll('\r\n', '\n');
  const [startInText, endInText] = [offsetMapper(text, literal), offsetMapper(text, literal)];
  const matches: Match[] = [];
  const step = overlapping ? 1 : needle.length;
  let line = 1;
  for (let previous = 0, at = haystack.indexOf(needle); at >= 0; at = haystack.indexOf(needle, at + step)) {
    line += countNewlines(haystack.slice(previous, at));
    previous = at;
    matches.push({ start: startInText(at), end: endInText(at + needle.length), line });
    if (overlapping && matches.length > maxAmbiguousMatches) break;
  }
  return matches;
}

export const maxAmbiguousMatches = 20;

/** Turns rising offsets in `text` without the CR of each CRLF into offsets in `text`. */
function offsetMapper(text: string, literal: boolean): (offset: number) => number {
  let dropped = 0;
  let next = literal ? -1 : text.indexOf('\r\n');
  return (offset) => {
    for (; next >= 0 && next < offset + dropped; next = text.indexOf('\r\n', next + 2)) dropped++;
    return offset + dropped;
  };
}

export function replaceMatches(text: string, matches: Match[], old: string, fresh: string): string {
  const literal = old.includes('\r') && text.includes(old);
  const lastNewline = text.lastIndexOf('\n');
  let result = '';
  let done = 0;
  let newline = -1;
  for (const { start, end } of matches) {
    // New lines end as the match's own line does, or the line before it at the end of the file.
    if (newline < start) newline = start > lastNewline ? lastNewline : text.indexOf('\n', start);
    const replacement = literal ? fresh : keepEndings(text.slice(start, end), fresh, text[newline - 1] === '\r');
    result += text.slice(done, start) + replacement;
    done = end;
  }
  return result + text.slice(done);
}

/** In a file of mixed line endings, the lines at either end of the match that stay the same keep their own. */
function keepEndings(matched: string, fresh: string, crlf: boolean): string {
  if (!fresh.includes('\n')) return fresh;
  const old = matched.split(/(?<=\n)/);
  const lines = fresh.split(/(?<=\n)/);
  return lines
    .map((line, index) => {
      const twin = [old[index], old[old.length - lines.length + index]].find(
        (was) => was?.replace('\r\n', '\n') === line,
      );
      return twin ?? (crlf ? withCrlf(line) : line);
    })
    .join('');
}
