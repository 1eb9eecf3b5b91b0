import { constants, lstatSync, readFileSync, readlinkSync, type Stats } from 'node:fs';
import { posix } from 'node:path';
import { hasCode } from '#shared/errors.ts';
import { sha256 } from '../platform/text.ts';
import { rightsOf, withOpened } from './rights.ts';

/** What is at a path. A link's content is its target. Where nothing is, the state is null. */
export interface FileState {
  /** The SHA-256 of the content, which names its saved copy. */
  hash: string;
  /** The type and permissions, as in `st_mode`. `write` and `edit` keep a file's mode, and do not record it. */
  mode?: number;
  /** Its owner, group and ACLs, as `rights.ts` words them. Absent where they are not known. */
  rights?: string;
}

export type Kind = 'file' | 'link' | 'folder';

/** Folders have no content of their own, so they all share this. */
export const folderHash = 'folder';

/** Stands in for the hash of what Belay has no permission to read. */
export const unreadableHash = 'unreadable';

export function kindOf({ mode = constants.S_IFREG }: Pick<FileState, 'mode'>): Kind {
  const type = mode & constants.S_IFMT;
  return type === constants.S_IFDIR ? 'folder' : type === constants.S_IFLNK ? 'link' : 'file';
}

export function isFolderState(state: FileState | null | undefined): boolean {
  return !!state && kindOf(state) === 'folder';
}

export function sameContent(a: FileState | null, b: FileState | null): boolean {
  return a && b ? a.hash === b.hash && kindOf(a) === kindOf(b) : a === b;
}

/** A mode or rights that were not recorded match any. */
export function sameState(a: FileState | null, b: FileState | null): boolean {
  const agree = (key: 'mode' | 'rights'): boolean =>
    a?.[key] === undefined || b?.[key] === undefined || a[key] === b[key];
  return sameContent(a, b) && agree('mode') && agree('rights');
}

/** Undefined where there is nothing, or where a folder on the way has become something else. */
export function statIfPresent(file: string): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch (error) {
    if (hasCode(error, 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG')) return undefined;
    throw error;
  }
}

export function isUnreadable(error: unknown): boolean {
  return hasCode(error, 'EACCES', 'EPERM', 'EBUSY', 'EIO', 'ENOTCONN', 'ESTALE');
}

/** It was removed or replaced between two calls. The watcher, or the next scan, will have the outcome. */
export function hasVanished(error: unknown): boolean {
  return hasCode(error, 'ENOENT', 'ENOTDIR', 'EISDIR', 'ELOOP', 'EINVAL', 'ENXIO');
}

/** The rights come with the content, since the file is open anyway. */
export function readContent(file: string, stats: Stats): { content: Buffer; rights?: string } {
  if (stats.isSymbolicLink()) return { content: readlinkSync(file, 'buffer') };
  return withOpened(file, (fd) => ({ content: readFileSync(fd), rights: rightsOf(fd, stats) }));
}

/** Stands in for the hash of content that is not read. No saved copy can have it. */
export function metadataHash({ size, mtimeMs }: Stats): string {
  return `unread-${sha256(`${size} ${mtimeMs}`).slice(0, 16)}`;
}

/** `a/b/c` gives `a/b` and `a`. */
export function foldersAbove(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === '.' || parent === path ? [] : [parent, ...foldersAbove(parent)];
}
