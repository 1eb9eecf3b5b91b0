import { join } from 'node:path';
import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import { omitted } from '../../platform/text.ts';
import { fitLines } from '../../workspace/fit-lines.ts';
import { locate } from '../../workspace/locate.ts';
import { workspacePath } from '../../workspace/paths.ts';
import { listFiles } from '../../workspace/ripgrep.ts';
import { defineTool } from '../tool.ts';
import { fileFilter, roomForResults, searchTimeoutMs, statRoot } from './scope.ts';

const maxShownFiles = 200;
const maxCollectedFiles = 50_000;

export const globTool = defineTool({
  name: 'glob',
  description: 'Find files by name, such as "*.ts" or "src/**/test_*". Skips ignored files.',
  routerHint: 'Find files by name or extension.',
  pure: true,
  input: z.strictObject({ pattern: z.string().min(1).max(1000), path: z.string().optional() }),
  plan({ pattern, path = '.' }, context) {
    const { workspace, signal } = context;
    // A pattern that starts elsewhere names its own folder, which is then what needs approval.
    const base = /^(?=[/~]|\.\.\/|[a-z]:)[^*?[{]*\//i.exec(pattern)?.[0];
    const named = locate(workspace, path);
    const root = base ? locate(named.path, base) : named;
    const glob = base ? `./${pattern.slice(base.length) || '*'}` : pattern;
    return {
      target: pattern,
      access: { kind: 'read', path: root.path },
      async run() {
        if ((await statRoot(workspace, root)).isFile()) throw new ToolError(`path must be a folder: ${root.name}`);
        const wanted = await fileFilter(context, root.path, glob);
        const found: string[] = [];
        const onRecord = (file: string): boolean => !wanted(file) || found.push(file) < maxCollectedFiles;
        const { complete, errors } = await listFiles({ cwd: root.path, signal, timeoutMs: searchTimeoutMs, onRecord });
        if (signal.aborted) return { status: 'error', cancelled: true, text: 'Stopped.' };

        const names = found.sort().slice(0, maxShownFiles);
        const rows = fitLines(
          names.map((file) => workspacePath(workspace, join(root.path, file))),
          roomForResults(context),
        );
        const left = found.length - rows.length;
        if (found.length === 0) rows.push('No files match. Ignored and secret files are skipped.');
        if (left > 0) rows.push(omitted(count(left, 'file'), 'narrow the pattern or path'));
        if (!complete) rows.push('The search stopped early, so there may be more.');
        if (errors) rows.push(`Not searched: ${errors.split('\n')[0]}`);
        return { status: 'ok', text: rows.join('\n') };
      },
    };
  },
});
