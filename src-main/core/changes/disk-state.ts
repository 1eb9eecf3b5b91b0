import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { whenReleased } from '../platform/disk.ts';
import { realPath } from '../platform/real-path.ts';
import { sha256 } from '../platform/text.ts';
import { maxEditableBytes } from '../workspace/file-content.ts';
import { isReadOnly, removeTemporary, replaceUserFile, temporaryPath } from '../workspace/user-file.ts';
import {
  type FileState,
  folderHash,
  kindOf,
  metadataHash,
  readContent,
  statIfPresent,
  unreadableHash,
} from './file-state.ts';
import { isUnreadable } from './tracker/survey.ts';

export interface OnDisk {
  state: FileState | null;
  /** Absent for a folder, and for what is too large or cannot be read. */
  content?: Buffer;
}

const permissionBits = 0o7777;

/** What is at exactly this path. What can only be reached through a link, or by a name in another case, is not. */
export function readDisk(file: string): OnDisk {
  let stats: fs.Stats | undefined;
  try {
    stats = statIfPresent(file);
    const real = stats?.isSymbolicLink() ? dirname(file) : file;
    if (!stats || realPath(real) !== real) return { state: null };
    const { mode } = stats;
    if (stats.isDirectory()) return { state: { hash: folderHash, mode } };
    const isReadable = stats.isSymbolicLink() || (stats.isFile() && stats.size <= maxEditableBytes);
    if (!isReadable) return { state: { hash: metadataHash(stats), mode } };
    const content = readContent(file, stats);
    return { state: { hash: sha256(content), mode }, content };
  } catch (error) {
    if (isUnreadable(error)) return { state: { hash: unreadableHash, mode: stats?.mode } };
    throw error;
  }
}

export function setMode(file: string, mode: number | undefined): void {
  if (mode !== undefined) fs.chmodSync(file, mode & permissionBits);
}

/**
 * Puts a file or a link in place of `present`, which is not a folder. A crash leaves the one or the other, whole and
 * with its mode. False, with nothing done, if a file that is replaced has changed meanwhile.
 */
export function putFile(
  file: string,
  present: FileState | null,
  wanted: FileState,
  content: Buffer,
  sessionId: string,
): boolean {
  const staysFile = present !== null && kindOf(present) === 'file' && kindOf(wanted) === 'file';
  if (staysFile && present.hash === wanted.hash) setMode(file, wanted.mode);
  else if (staysFile && (wanted.mode ?? present.mode) === present.mode && !isReadOnly(fs.statSync(file))) {
    // This keeps its owner and its other names.
    return replaceUserFile({ path: file, expected: present.hash, content, sessionId });
  } else {
    const temporary = temporaryPath(file, sessionId);
    fs.mkdirSync(dirname(file), { recursive: true });
    try {
      removeTemporary(file, sessionId);
      if (kindOf(wanted) === 'link') fs.symlinkSync(content, temporary);
      else {
        fs.writeFileSync(temporary, content, {
          flag: 'wx',
          mode: wanted.mode === undefined ? 0o666 : 0o600,
          flush: true,
        });
        setMode(temporary, wanted.mode);
      }
      // Windows does not replace a read-only file.
      if (process.platform === 'win32' && staysFile) fs.chmodSync(file, 0o666);
      whenReleased(() => fs.renameSync(temporary, file));
    } finally {
      removeTemporary(file, sessionId);
    }
  }
  return true;
}
