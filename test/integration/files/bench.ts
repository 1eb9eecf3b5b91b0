import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { editTool } from '#core/tools/files/edit.ts';
import { readTool } from '#core/tools/files/read.ts';
import { writeTool } from '#core/tools/files/write.ts';
import { globTool } from '#core/tools/search/glob.ts';
import { grepTool } from '#core/tools/search/grep.ts';
import { scratch } from '../../support/scratch.ts';
import { toolBench } from '../../support/tool-context.ts';

export const secret = 'sk-test-0123456789abcdefghij';

/** A workspace holding `files`, and the file tools ready to run in it. */
export function fileBench(files: Record<string, string | Uint8Array> = {}) {
  const dir = scratch(files);
  const { context, call } = toolBench(dir);
  context.secrets.add(secret);
  return {
    dir,
    context,
    at: (path: string) => join(dir, path),
    bytes: (path: string) => readFileSync(join(dir, path)),
    text: (path: string) => readFileSync(join(dir, path), 'utf8'),
    read: (path: string, view_range?: number[]) => call(readTool, { path, view_range }),
    write: (path: string, file_text: string) => call(writeTool, { path, file_text }),
    edit: (path: string, old_str: string, new_str: string, replace_all?: boolean) =>
      call(editTool, { path, old_str, new_str, replace_all }),
    grep: (pattern: string, rest = {}) => call(grepTool, { pattern, ...rest }),
    glob: (pattern: string, path?: string) => call(globTool, { pattern, path }),
  };
}

export function manyLines(total: number) {
  return Array.from({ length: total }, (_, index) => `line ${index + 1}\n`).join('');
}
