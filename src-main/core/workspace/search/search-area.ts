import { existsSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';
import { ToolError } from '#shared/errors.ts';
import { ifPresent } from '../../platform/disk.ts';
import { realPath } from '../../platform/real-path.ts';
import { explained, type Located, locate, notFound } from '../locate.ts';
import { isInside, isReadableFolder, workspacePath } from '../paths.ts';
import { listFiles } from '../ripgrep.ts';

export const searchTimeoutMs = 20_000;
const ignoreCheckTimeoutMs = 3000;

/** Where a search looks: a file or a folder, and a glob that is relative to the folder. */
export interface SearchArea {
  root: Located;
  glob?: string;
}

export interface SearchOptions {
  workspace: string;
  signal: AbortSignal;
  /** The room for the result. */
  maxBytes: number;
  /** Whether a file that the search came upon may be reported. `path` is relative to the area's root. */
  mayShow(path: string): boolean;
  redact(text: string): string;
}

/** The folders that a glob begins with become the root, so `app/(shop)/*.tsx` is `./*.tsx` in `app/(shop)`. */
export function searchArea(workspace: string, path: string, glob: string | undefined): SearchArea {
  if (glob?.includes('\0')) throw new ToolError('A pattern cannot hold a NUL character.');
  const named = locate(workspace, path);
  if (!glob?.includes('/')) return { root: named, glob };
  // The `/etc/`, `~/`, `../lib/` or `C:/` of a glob that starts elsewhere.
  const elsewhere = /^(?=[/~]|\.\.\/|[a-z]:)[^*?[{]*\//i.exec(glob)?.[0] ?? '';
  let folder = locate(named.path, elsewhere || '.').path;
  const names = glob.slice(elsewhere.length).split('/');
  while (names.length > 1 && isReadableFolder(join(folder, names[0] ?? ''))) folder = join(folder, names.shift() ?? '');
  const rest = names.join('/') || '**';
  return { root: locate(workspace, folder), glob: glob.startsWith('!') ? rest : `./${rest}` };
}

export async function statRoot(workspace: string, root: Located): Promise<Stats> {
  try {
    if (realPath(root.path) !== root.path) throw new ToolError(`${root.name} has just become a link. Try again.`);
    const stats = ifPresent(() => statSync(root.path));
    if (!stats) throw await notFound(workspace, root);
    if (!stats.isDirectory() && !stats.isFile()) throw new ToolError(`${root.name} is not a file or a folder.`);
    return stats;
  } catch (error) {
    throw explained(error);
  }
}

/** Globs are matched here, because ripgrep's `--glob` would bring ignored files back. One without a slash matches at any depth. */
export async function globMatcher(glob: string | undefined): Promise<(path: string) => boolean> {
  if (!glob) return () => true;
  const { default: picomatch } = await import('picomatch');
  const isNegated = /^!(?!\()/.test(glob);
  const body = isNegated ? glob.slice(1) : glob;
  const pattern = body.includes('/') ? body.replace(/\/$/, '/**') : `**/${body}`;
  // Web frameworks name folders `(shop)` and `[...slug]`, so brackets also match themselves.
  const matches = picomatch([pattern, pattern.replace(/\\?([()[\]])/g, '\\$1')], { dot: true });
  return (path) => matches(path) !== isNegated;
}

/** The arguments with which ripgrep walks a folder. Ignore files count, except for what the search names outright. */
export async function walkArgs({ root, glob = '' }: SearchArea, options: SearchOptions): Promise<string[]> {
  const namesFile = /^\.\/[^/]+$/.test(glob) && existsSync(join(root.path, glob));
  if (namesFile) return ['--no-ignore', '--max-depth=1'];
  // The `.ts` of `src/*.ts` spares ripgrep all other files.
  const extension = /^[^!]*\*(\.\w+)$/.exec(glob)?.[1];
  // `{src,dist}/**` names both folders.
  const choices = /^\.\/\{([^{}*]+)\}\//.exec(glob)?.[1]?.split(',') ?? [''];
  const folders = choices.map((name) => join(root.path, name)).filter(isReadableFolder);
  const ignored = await Promise.all(folders.map((folder) => isIgnored(folder, options)));
  return [
    ...(extension ? [`--type-add=wanted:*${extension}`, '--type=wanted'] : []),
    ...(ignored.includes(true) ? ['--no-ignore'] : []),
  ];
}

/** Whether a walk of the workspace would pass over all of `folder`, as it does for `dist`, `dist/*` or a `.venv`. */
async function isIgnored(folder: string, { workspace, signal }: SearchOptions): Promise<boolean> {
  if (folder === workspace) return false;
  const cwd = isInside(workspace, folder) ? workspace : folder;
  const prefix = cwd === folder ? '' : `${workspacePath(cwd, folder)}/`;
  // `.gitkeep` and the like only hold an ignored folder's place.
  const isContent = (path: string): boolean => path.startsWith(prefix) && !/(^|\/)\.(git)?(keep|ignore)$/.test(path);
  const walk = await listFiles({ cwd, signal, timeoutMs: ignoreCheckTimeoutMs, onRecord: (path) => !isContent(path) });
  return walk.complete;
}
