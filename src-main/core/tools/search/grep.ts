import { basename, dirname, join } from 'node:path';
import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import { clip, count } from '#shared/format.ts';
import { firstBytes, omitted } from '../../platform/text.ts';
import { fitLines } from '../../workspace/fit-lines.ts';
import { type Located, locate } from '../../workspace/locate.ts';
import { workspacePath } from '../../workspace/paths.ts';
import { ripgrep } from '../../workspace/ripgrep.ts';
import { defineTool, type ToolContext, type ToolResult } from '../tool.ts';
import { extensionArgs, fileFilter, roomForResults, searchTimeoutMs, statRoot } from './scope.ts';

const maxShownRows = 200;
const maxCollectedRows = 10_000;
const shownLineLength = 240;
/** ripgrep replaces a longer line with a remark, which bounds our memory. */
const maxLineBytes = 8e6;
/** `path NUL line:column:text` for a match, and `path NUL line-text` for context. */
const recordForm = /^(?:\.\/)?([^\0]*)\0(\d+)(?::(\d+):|-)/;

const input = z.strictObject({
  pattern: z.string().min(1).max(10_000),
  path: z.string().optional(),
  glob: z.string().max(1000).optional(),
  context: z.int().min(0).optional(),
});

export const grepTool = defineTool({
  name: 'grep',
  description: 'Search file contents by regex; (?i) ignores case. Skips ignored files.',
  routerHint: 'Search the contents of files for a name or text.',
  input,
  plan(query, context) {
    if (`${query.pattern}${query.glob}`.includes('\0')) throw new ToolError('A pattern cannot hold a NUL character.');
    if (/\n|\\n/.test(query.pattern.replace(/\\\\|\[\^.*?\]/g, ''))) {
      throw new ToolError('grep matches within one line. Search for one of the lines, with context.');
    }
    const root = locate(context.workspace, query.path ?? '.');
    return { target: query.pattern, access: { kind: 'read', path: root.path }, run: () => grep(query, root, context) };
  },
});

async function grep(query: z.infer<typeof input>, root: Located, context: ToolContext): Promise<ToolResult> {
  const { workspace, signal } = context;
  const isFile = (await statRoot(workspace, root)).isFile();
  const cwd = isFile ? dirname(root.path) : root.path;
  // A file that is named outright has been through approval.
  const wanted = isFile ? () => true : await fileFilter(context, cwd, query.glob);
  const rowsByFile = new Map<string, string[]>();
  let collected = 0;
  let binary = false;
  const onRecord = (record: string): boolean => {
    const [prefix, file = '', line, column] = recordForm.exec(record) ?? [];
    binary ||= isFile && !prefix;
    if (!prefix || !wanted(file)) return true;
    const rows = rowsByFile.get(file) ?? [];
    rowsByFile.set(file, rows);
    const text = aroundMatch(record.slice(prefix.length).replace(/\r$/, ''), Number(column ?? 1), context);
    rows.push(`${line}${column || !query.context ? '|' : '-'}${text}`);
    return ++collected < maxCollectedRows;
  };
  const args = [
    ...'--null --with-filename --line-number --column --no-context-separator --crlf --engine=auto'.split(' '),
    `--max-columns=${maxLineBytes}`,
    `--context=${Math.min(query.context ?? 0, 50)}`,
    `--regexp=${query.pattern}`,
    ...extensionArgs(query.glob),
    isFile ? `./${basename(root.path)}` : './',
  ];
  const { complete, errors } = await ripgrep({
    args,
    cwd,
    signal,
    timeoutMs: searchTimeoutMs,
    separator: '\n',
    onRecord,
  });
  if (signal.aborted) return { status: 'error', cancelled: true, text: 'Stopped.' };
  if (/^rg: (regex|PCRE2|the literal|compiled regex)/.test(errors)) {
    throw new ToolError(`Bad pattern. Escape ( [ { to match them literally.\n${clip(errors.trim(), 600)}`);
  }

  // Each file is named once, above its lines.
  const all = [...rowsByFile.keys()]
    .sort()
    .flatMap((file) => [workspacePath(workspace, join(cwd, file)), ...(rowsByFile.get(file) ?? [])]);
  const rows = fitLines(all.slice(0, maxShownRows), roomForResults(context));
  if (rows.length < all.length) {
    const total = `${count(collected, 'line')} in ${count(rowsByFile.size, 'file')}`;
    rows.push(omitted(`rest of ${total}`, 'narrow the pattern, path or glob'));
  }
  if (binary) rows.push('The file is binary, and matches.');
  if (rows.length === 0)
    rows.push(isFile ? 'No matches.' : 'No matches. Ignored, binary and secret files are skipped.');
  if (!complete) rows.push('The search stopped early, so there may be more.');
  if (errors && !errors.includes('No files were searched')) rows.push(`Not searched: ${errors.split('\n')[0]}`);
  return { status: 'ok', text: rows.join('\n') };
}

/** A long line is cut down to the part around its first match. `column` counts bytes from 1. */
function aroundMatch(line: string, column: number, { secrets }: ToolContext): string {
  const masked = secrets.redact(line);
  if (masked.length <= shownLineLength) return masked;
  const matchAt = secrets.redact(firstBytes(line, column - 1)).length;
  const from = Math.max(0, matchAt - shownLineLength / 3);
  const shown = `${from > 0 ? '…' : ''}${masked.slice(from, from + shownLineLength).replace(/^[\uDC00-\uDFFF]/, '')}`;
  // A slice would keep the whole line in memory.
  return structuredClone(clip(shown, shownLineLength - 1));
}
