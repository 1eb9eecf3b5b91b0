import { join } from 'node:path';
import { ToolError } from '#shared/errors.ts';
import { count } from '#shared/format.ts';
import { omitted } from '../../platform/text.ts';
import { fitLines } from '../fit-lines.ts';
import { workspacePath } from '../paths.ts';
import { listFiles } from '../ripgrep.ts';
import {
  globMatcher,
  type SearchArea,
  type SearchOptions,
  searchTimeoutMs,
  statRoot,
  walkArgs,
} from './search-area.ts';

const maxShownFiles = 200;
const maxCollectedFiles = 50_000;

/** The sorted names of the files in `area`, as the model is shown them. */
export async function findNames(area: SearchArea, options: SearchOptions): Promise<string> {
  const { root } = area;
  const { workspace, signal, mayShow } = options;
  if ((await statRoot(workspace, root)).isFile()) throw new ToolError(`path must be a folder: ${root.name}`);
  const matches = await globMatcher(area.glob);
  const found: string[] = [];
  const onRecord = (file: string): boolean => !(matches(file) && mayShow(file)) || found.push(file) < maxCollectedFiles;
  const { complete, errors } = await listFiles(
    { cwd: root.path, signal, timeoutMs: searchTimeoutMs, onRecord },
    await walkArgs(area, options),
  );

  const names = found.sort().slice(0, maxShownFiles);
  const rows = fitLines(
    names.map((file) => workspacePath(workspace, join(root.path, file))),
    options.maxBytes,
  );
  const left = found.length - rows.length;
  if (found.length === 0)
    rows.push('No files match. Secret files are skipped, and so are ignored ones unless their folder is named.');
  if (left > 0) rows.push(omitted(count(left, 'file'), 'narrow the pattern or path'));
  if (!complete) rows.push('The search stopped early, so there may be more.');
  if (errors) rows.push(`Not searched: ${errors.split('\n')[0]}`);
  return rows.join('\n');
}
