import { clip } from '#shared/format.ts';
import { withoutLookAlikes } from '../locate.ts';
import { excerpt } from '../page.ts';

const maxComparedLines = 40;
const maxShownLines = 8;

/** Tells the model why `old` matched nothing: the nearest lines, with the first difference spelled out. */
export function explainMiss(lines: string[], old: string, redact: (text: string) => string): string {
  const wanted = old.split(/\r?\n/);
  const start = nearestStart(lines, wanted.slice(0, maxComparedLines));
  if (old.includes('\uFFFD')) return '\uFFFD stands for bytes that are not UTF-8. Match only the text around them.';
  if (/^\d+\|/.test(old)) return 'Leave out the "N|" prefixes that read adds.';
  if (start === undefined) return 'Nothing like it is there. Read the file again.';

  const differs = wanted.findIndex((line, index) => !fits(line, lines[start + index], index, wanted.length));
  const at = Math.min(start + Math.max(0, differs), lines.length - 1);
  const from = Math.max(0, start, at - maxShownLines / 2);
  const to = Math.max(at + 1, Math.min(start + wanted.length, from + maxShownLines));
  const nearest = `Nearest:\n${excerpt(lines.slice(from, to), from + 1, redact)}`;
  const [has, sent] = [lines[start + differs], wanted[differs]];
  if (has === undefined || sent === undefined) return `${nearest}\nold_str runs past the start or end of the file.`;
  return `${nearest}\n${contrast(at + 1, redact(has), sent)}`;
}

/** `old_str` may begin and end in the middle of a line. */
function fits(wanted: string, line: string | undefined, index: number, total: number): boolean {
  if (line === undefined) return false;
  if (total === 1) return line.includes(wanted);
  if (index === 0) return line.endsWith(wanted);
  return index === total - 1 ? line.startsWith(wanted) : line === wanted;
}

/** Each similar pair of lines votes for the place where the wanted text would start. */
function nearestStart(lines: string[], wanted: string[]): number | undefined {
  const wantedWords = wanted.map(words);
  const rowsByWord = new Map<string, number[]>();
  for (const [row, set] of wantedWords.entries()) {
    for (const word of set) rowsByWord.set(word, [...(rowsByWord.get(word) ?? []), row]);
  }
  const votes = new Map<number, number>();
  let best = { start: undefined as number | undefined, score: 0.25 };
  for (const [index, line] of lines.entries()) {
    const has = words(line);
    const shared = new Map<number, number>();
    for (const word of has) for (const row of rowsByWord.get(word) ?? []) shared.set(row, (shared.get(row) ?? 0) + 1);
    for (const [row, common] of shared) {
      const size = wantedWords[row]?.size ?? 1;
      // Mostly how much of the wanted line is there, then how little else is.
      const score = (votes.get(index - row) ?? 0) + (common / size) ** 2 * (0.8 + (0.2 * common) / has.size);
      votes.set(index - row, score);
      if (score > best.score) best = { start: index - row, score };
    }
    votes.delete(index - wanted.length);
  }
  return best.start;
}

function words(line: string): Set<string> {
  return new Set(
    withoutLookAlikes(line.slice(0, 1000))
      .toLowerCase()
      .match(/\w+|\S/gu),
  );
}

function contrast(number: number, has: string, sent: string): string {
  let same = 0;
  while (same < has.length && has[same] === sent[same]) same++;
  const from = Math.max(0, same - 60);
  // Invisible characters, accents, dashes, curly quotes and odd spaces are shown by their codes, such as `\u00a0`.
  const spelled = (text: string): string =>
    JSON.stringify(clip(text.slice(from), 160)).replace(/[\p{Cf}\p{Mn}\p{Pd}\p{Pi}\p{Pf}\p{Zs}]/gu, (char) =>
      char < '\x80' ? char : `\\u${char.codePointAt(0)?.toString(16).padStart(4, '0')}`,
    );
  return `Line ${number} has ${spelled(has)}\nYou sent ${spelled(sent)}`;
}
