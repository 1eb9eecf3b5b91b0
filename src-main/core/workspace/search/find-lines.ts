import { basename, dirname, join } from 'node:path';
import { ToolError } from '#shared/errors.ts';
import { clip, count } from '#shared/format.ts';
import { mayNotBeUtf8Remark } from '../../platform/encoding.ts';
import { firstBytes, omitted } from '../../platform/text.ts';
import { fitLines } from '../fit-lines.ts';
import { workspacePath } from '../paths.ts';
import { ripgrep } from '../ripgrep.ts';
import {
  globMatcher,
  type SearchArea,
  type SearchOptions,
  searchTimeoutMs,
  statRoot,
  walkArgs,
} from './search-area.ts';

const maxShownRows = 200;
const maxCollectedRows = 10_000;
const shownLineLength = 240;
/** ripgrep replaces a longer line with a remark, which bounds our memory. */
const maxLineBytes = 8e6;
/** `path NUL line:column:text` for a match, and `path NUL line-text` for context. */
const recordForm = /^(?:\.\/)?([^\0]*)\0(\d+)(?::(\d+):|-)/;

interface LineQuery {
  pattern: string;
  /** How many lines to show on either side of a match. */
  context?: number;
}

export function checkPattern(pattern: string): void {
  if (pattern.includes('\0')) throw new ToolError('A pattern cannot hold a NUL character.');
  // An escaped backslash, as in `C:\\new`, and a class such as `[^\n]` ask for no newline.
  if (/\n|\\n/.test(pattern.replace(/\\\\|\[\^.*?\]/g, ''))) {
    throw new ToolError('grep matches within one line. Search for one of the lines, with context.');
  }
}

/** The matching lines in `area`, under each file's name, as the model is shown them. */
export async function findLines(query: LineQuery, area: SearchArea, options: SearchOptions): Promise<string> {
  const { root } = area;
  const { workspace, signal, mayShow, redact } = options;
  const isFile = (await statRoot(workspace, root)).isFile();
  const cwd = isFile ? dirname(root.path) : root.path;
  const matches = await globMatcher(area.glob);
  // A file that is named outright has been through approval.
  const wanted = (file: string): boolean => isFile || (matches(file) && mayShow(file));
  const rowsByFile = new Map<string, string[]>();
  let collected = 0;
  let binary = false;
  const onRecord = (record: string): boolean => {
    const [prefix, file = '', line, column] = recordForm.exec(record) ?? [];
    binary ||= isFile && !prefix;
    if (!prefix || !wanted(file)) return true;
    const rows = rowsByFile.get(file) ?? [];
    rowsByFile.set(file, rows);
    const text = aroundMatch(record.slice(prefix.length).replace(/\r$/, ''), Number(column ?? 1), redact);
    rows.push(`${line}${column || !query.context ? '|' : '-'}${text}`);
    return ++collected < maxCollectedRows;
  };
  const args = [
    ...'--null --with-filename --line-number --column --no-context-separator --crlf --engine=auto'.split(' '),
    `--max-columns=${maxLineBytes}`,
    `--context=${Math.min(query.context ?? 0, 50)}`,
    `--regexp=${query.pattern}`,
    ...(isFile ? [`./${basename(root.path)}`] : [...(await walkArgs(area, options)), './']),
  ];
  const { complete, errors } = await ripgrep({
    args,
    cwd,
    signal,
    timeoutMs: searchTimeoutMs,
    separator: '\n',
    onRecord,
  });
  if (/^rg: (regex|PCRE2|the literal|compiled regex)/.test(errors)) {
    throw new ToolError(`Bad pattern. Escape ( [ { to match them literally.\n${clip(errors.trim(), 600)}`);
  }

  // Each file is named once, above its lines.
  const all = [...rowsByFile.keys()]
    .sort()
    .flatMap((file) => [workspacePath(workspace, join(cwd, file)), ...(rowsByFile.get(file) ?? [])]);
  const rows = fitLines(all.slice(0, maxShownRows), options.maxBytes);
  if (rows.length < all.length) {
    const total = `${count(collected, 'line')} in ${count(rowsByFile.size, 'file')}`;
    rows.push(omitted(`rest of ${total}`, 'narrow the pattern, path or glob'));
  }
  if (rows.some((row) => row.includes('\uFFFD'))) rows.push(mayNotBeUtf8Remark);
  if (binary) rows.push('The file is binary, and matches.');
  if (rows.length === 0)
    rows.push(
      isFile
        ? 'No matches.'
        : 'No matches. Binary and secret files are skipped, and so are ignored ones unless their folder is named.',
    );
  if (!complete) rows.push('The search stopped early, so there may be more.');
  if (errors && !errors.includes('No files were searched')) rows.push(`Not searched: ${errors.split('\n')[0]}`);
  return rows.join('\n');
}

/** A long line is cut down to the part around its first match. `column` counts bytes from 1. */
function aroundMatch(line: string, column: number, redact: SearchOptions['redact']): string {
  const masked = redact(line);
  if (masked.length <= shownLineLength) return masked;
  const matchAt = redact(firstBytes(line, column - 1)).length;
  const from = Math.max(0, matchAt - shownLineLength / 3);
  const shown = `${from > 0 ? '…' : ''}${masked.slice(from, from + shownLineLength).replace(/^[\uDC00-\uDFFF]/, '')}`;
  // A slice would keep the whole line in memory.
  return structuredClone(clip(shown, shownLineLength - 1));
}
