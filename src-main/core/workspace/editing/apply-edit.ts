import { ToolError } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import type { Secrets } from '../../platform/secrets.ts';
import { omitted } from '../../platform/text.ts';
import { excerpt } from '../page.ts';
import { checkAscii, checkSecretsSurvive } from './content-checks.ts';
import { countNewlines, EditableText, linesOf } from './editable-text.ts';
import { explainMiss } from './near-miss.ts';
import { findMatches, type Match, maxAmbiguousMatches, replaceMatches } from './replace.ts';

/** The model has just written the lines, so a long edit is confirmed by its two ends. */
const maxEchoedLines = 8;

interface Edit {
  old_str: string;
  new_str: string;
  replace_all?: boolean;
  /** As in a patch, where `x = 1` does not match `max = 10`. */
  wholeLines?: boolean;
}

interface EditedFile {
  name: string;
  bytes: Buffer;
  /** It has changed since the model last saw it. */
  isStale: boolean;
}

/** The file's bytes after the edit, and what the model is told of it. Nothing is written. */
export function applyEdit(
  { name, bytes: before, isStale }: EditedFile,
  { old_str, new_str, replace_all, wholeLines }: Edit,
  secrets: Secrets,
): { bytes: Buffer; report: string } {
  if (old_str === new_str) throw new ToolError('old_str and new_str are the same, so nothing would change.');
  if (!old_str.isWellFormed()) throw new ToolError('old_str holds half of a surrogate pair.');
  const redact = (text: string): string => secrets.redact(text);
  const staleRemark = isStale ? `${name} had changed since you last saw it.\n` : '';

  const text = new EditableText(before);
  const old = text.toUnits(old_str);
  const found = findMatches(text.units, old, { overlapping: !replace_all });
  if (found.length === 0) {
    const why = explainMiss(linesOf(before), old_str, redact);
    throw new ToolError(`${staleRemark}old_str is not in ${name}. ${why}`);
  }
  const matches =
    wholeLines && found.length <= maxAmbiguousMatches
      ? found.filter((match) => coversLines(text.units, match, new_str))
      : found;
  if (matches.length === 0) {
    throw new ToolError(
      `${staleRemark}The patch matches only part of a line of ${name}, from ${listLines(found)}. Give whole lines, as they are in the file.`,
    );
  }
  if (matches.length > 1 && !replace_all) {
    throw new ToolError(
      `old_str occurs more than once, on ${listLines(matches)}. Add surrounding text, or set replace_all.`,
    );
  }
  if (text.unknownEncoding) checkUnknownEncoding(name, text.units, matches, old_str, new_str);

  const bytes = text.toBytes(replaceMatches(text.units, matches, old, text.toUnits(new_str)));
  checkSecretsSurvive(before, bytes, secrets);
  const growth = countNewlines(new_str) - countNewlines(old_str);
  const edited = matches.map((match, index) => ({ ...match, line: match.line + index * growth }));
  const summary =
    edited.length > 1
      ? `Replaced ${count(edited.length, 'match', 'matches')}, on ${listLines(edited)}.`
      : `Edited:\n${echo(linesOf(bytes), edited[0]?.line ?? 1, new_str, redact)}`;
  return { bytes, report: staleRemark + summary };
}

function coversLines(units: string, { start, end }: Match, fresh: string): boolean {
  const keepsNextLine = units[end - 1] === '\n' && (fresh === '' || fresh.endsWith('\n'));
  return (start === 0 || units[start - 1] === '\n') && (keepsNextLine || /^[ \t\r]*(\n|$)/.test(units.slice(end)));
}

function checkUnknownEncoding(name: string, units: string, matches: Match[], old: string, fresh: string): void {
  // Text beyond ASCII that matched shows that this part of the file, at least, is UTF-8.
  if (/\P{ASCII}/u.test(old)) return;
  checkAscii(name, fresh);
  // In Shift-JIS, GBK and Big5, the second byte of a character can look like ASCII.
  const doubtful = matches.filter(
    ({ start }) => units.charCodeAt(start - 1) >= 0x80 && units.charCodeAt(start) >= 0x40,
  );
  if (doubtful.length === 0) return;
  throw new ToolError(
    `Not written: ${name} is not UTF-8, and the match on ${listLines(doubtful)} may begin inside a character. Start old_str elsewhere.`,
  );
}

function listLines(matches: Match[]): string {
  const lines = [...new Set(matches.slice(0, maxAmbiguousMatches).map(({ line }) => line))];
  const more = matches.length > maxAmbiguousMatches ? ' and more' : '';
  return `${lines.length === 1 ? 'line' : 'lines'} ${lines.join(', ')}${more}`;
}

/** The edited lines, and one on either side to show where they landed. */
function echo(lines: string[], firstLine: number, fresh: string, redact: (text: string) => string): string {
  const from = Math.max(0, firstLine - 2);
  const to = Math.min(lines.length, firstLine + countNewlines(fresh.replace(/\n$/, '')) + 1);
  const show = (start: number, end: number): string => excerpt(lines.slice(start, end), start + 1, redact);
  if (to - from <= maxEchoedLines) return show(from, to) || '(empty file)';
  return [show(from, from + 3), omitted(count(to - from - 6, 'line')), show(to - 3, to)].join('\n');
}
