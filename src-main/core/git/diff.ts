import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ChangedFile } from '#shared/api/changes.ts';
import type { Comparison, GitChanges } from '#shared/api/git.ts';
import { isBinary, maxEditableBytes } from '../workspace/file-content.ts';
import { type Git, GitFailure, succeeded } from './repository.ts';
import { findBase } from './status.ts';

const maxFiles = 5000;
/** The lines of a new file past this size are not counted. */
const maxCountedBytes = 1e6;
const filesAtOnce = 32;
export const listFlags = ['-z', '--raw', '--numstat', '--no-abbrev', '--find-renames'];
const kinds: Record<string, ChangedFile['kind']> = { '120000': 'link', '160000': 'folder' };
const statuses: Record<string, ChangedFile['status']> = { A: 'created', D: 'deleted', R: 'renamed' };

/** The commit that a comparison starts from, or the empty tree before the first commit. */
export async function startOf(git: Git, against: Comparison, knownBase?: string): Promise<string> {
  if (against === 'commit')
    return (await git.commitOf('HEAD')) ?? git.text(['hash-object', '-t', 'tree', '--stdin'], '');
  const base = await findBase(git, knownBase);
  const fork = base && (await git.ask(['merge-base', 'HEAD', base]));
  if (!fork) throw new GitFailure('This branch has no base branch to be compared with.');
  return fork;
}

/** How the working files in git's folder differ from `start`, staged or not. It writes nothing, not even the index. */
export async function listChanges(git: Git, start: string, limit = maxFiles): Promise<GitChanges> {
  const [listing, untracked] = await Promise.all([
    git.text(['diff-index', ...listFlags, '--relative', start, '--', '.']),
    untrackedFiles(git),
  ]);
  const tracked = parseListing(listing);
  // After `git rm --cached`, a file is both deleted and untracked.
  const known = new Set(tracked.map(({ path }) => path));
  const all = [...tracked, ...untracked.filter((path) => !known.has(path))];
  const files: ChangedFile[] = [];
  const listed = all.slice(0, limit);
  for (let at = 0; at < listed.length; at += filesAtOnce) {
    files.push(...(await Promise.all(listed.slice(at, at + filesAtOnce).map((file) => withDiskFacts(git.cwd, file)))));
  }
  return { files: files.sort((a, b) => (a.path < b.path ? -1 : 1)), omitted: all.length - files.length };
}

/** A repository within the repository is named with a final slash. */
export function untrackedFiles(git: Git): Promise<string[]> {
  return git.names(['ls-files', '-z', '--others', '--exclude-standard']);
}

/**
 * Reads what `listFlags` print: first `:100644 100755 OLD NEW M\0a.sh\0` for each file, then `3\t1\ta.sh\0`. A rename
 * has two names in both. A file that was only touched has the first and not the second.
 */
export function parseListing(listing: string): ChangedFile[] {
  const fields = listing.split('\0').reverse();
  const next = (): string => fields.pop() ?? '';
  const described = new Map<string, Omit<ChangedFile, 'added' | 'removed'>>();
  const files = new Map<string, ChangedFile>();
  for (let field = next(); field; field = next()) {
    if (field.startsWith(':')) {
      const [before = '', after = '', oldHash, newHash, letter = ''] = field.slice(1).split(' ');
      const status = statuses[letter.charAt(0)] ?? 'edited';
      const from = status === 'renamed' ? next() : undefined;
      const path = next();
      const isModeChange = before !== after && before.startsWith('100') && after.startsWith('100');
      described.set(path, {
        path,
        status,
        kind: kinds[status === 'deleted' ? before : after] ?? 'file',
        revision: `${oldHash} ${newHash}`,
        ...(from && { from }),
        ...(isModeChange && { mode: { before: before.slice(3), after: after.slice(3) } }),
      });
    } else {
      const [added, removed, ...name] = field.split('\t');
      const file = described.get(name.join('\t') || (next() && next()));
      // A binary file has dashes for counts.
      if (file) files.set(file.path, { ...file, added: Number(added) || 0, removed: Number(removed) || 0 });
    }
  }
  return [...files.values()];
}

/** Git knows neither the hash of a working file nor the lines of an untracked one, which is given by its name alone. */
async function withDiskFacts(root: string, file: ChangedFile | string): Promise<ChangedFile> {
  const path = typeof file === 'string' ? file.replace(/\/$/, '') : file.path;
  // The file may go at any moment, and the next listing then says so.
  const entry = await lstat(join(root, path)).catch(() => undefined);
  const stamp = `${entry?.size} ${entry?.ctimeMs}`;
  if (typeof file !== 'string') return { ...file, revision: `${file.revision} ${stamp}` };
  const isCounted = entry?.isFile() && entry.size > 0 && entry.size <= maxCountedBytes;
  const bytes = isCounted ? await readFile(join(root, path)).catch(() => undefined) : undefined;
  const added = bytes && !isBinary(bytes) ? bytes.toString('latin1').replace(/\n$/, '').split('\n').length : 0;
  const kind = entry?.isSymbolicLink() ? 'link' : entry?.isDirectory() ? 'folder' : 'file';
  return { path, status: 'created', kind, added, removed: 0, revision: stamp };
}

/** A file at the commit `start`, with the line endings that a checkout would give it. Null if absent, undefined if too large or a folder. */
export async function readVersion(git: Git, start: string, path: string): Promise<Buffer | null | undefined> {
  // `100644 blob HASH     120\ta.txt`
  const [entry = ''] = await git.names(['ls-tree', '-z', '--long', start, '--', `:(literal)${path}`]);
  const [, type, , size] = entry.split(/\s+/);
  if (!type) return null;
  if (type !== 'blob' || Number(size) > maxEditableBytes) return undefined;
  const result = await git.run(['cat-file', '--filters', `${start}:./${path}`]);
  return succeeded(result, `${path} could not be read from git.`).stdout;
}

/** One file's uncommitted change as a patch. */
export async function patchOf(git: Git, start: string, { path, from }: ChangedFile): Promise<string> {
  const names = [from ?? [], path].flat().map((name) => `:(literal)${name}`);
  const tracked = await git.text(['diff-index', '--patch', '--find-renames', '--relative', start, '--', ...names]);
  return tracked || (await git.run(['diff', '--no-index', '--', '/dev/null', `./${path}`])).stdout.toString();
}
