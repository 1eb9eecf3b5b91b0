import { existsSync } from 'node:fs';
import { copyFile, mkdtemp, rm, stat, utimes } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { Git } from './repository.ts';

export async function withTemporaryFile<Result>(use: (path: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), 'belay-git-'));
  try {
    return await use(join(folder, 'file'));
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** Calls `use` with a git whose index is a throwaway copy of the real one. */
export function withIndexCopy<Result>(git: Git, use: (indexed: Git) => Promise<Result>): Promise<Result> {
  return withTemporaryFile(async (index) => {
    const real = await indexPath(git);
    if (existsSync(real)) {
      const { mtime } = await stat(real);
      await copyFile(real, index);
      // Git trusts the sizes and times in an index only for files that are older than the index is.
      await utimes(index, mtime, mtime);
    }
    return use(git.in(git.cwd, { GIT_INDEX_FILE: index }));
  });
}

export async function indexPath(git: Git): Promise<string> {
  return resolve(git.cwd, await git.text(['rev-parse', '--git-path', 'index']));
}

/** Gives the paths that `isMeant` accepts the version that they have in `commit`. They are named from the repository's top. */
export async function unstage(git: Git, commit: string, isMeant: (path: string) => boolean): Promise<void> {
  const listing = await git.text(['diff-index', '--cached', '--ignore-submodules=none', '-z', commit, '--']);
  // `:100644 100755 OLD NEW M\0a.sh\0`. A path that the commit lacks has the mode 0, which removes its entry.
  const entries = [...listing.matchAll(/:(\d+) \d+ (\w+) [^\0]*\0([^\0]*)\0/g)];
  const input = entries
    .map(([, mode, hash, path = '']) => (isMeant(path) ? `${mode} ${hash}\t${path}\0` : ''))
    .join('');
  if (input) await git.text(['update-index', '-z', '--index-info'], input);
}
