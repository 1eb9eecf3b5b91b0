import type { Stats } from 'node:fs';
import { dirname } from 'node:path';
import { realPath } from '../platform/real-path.ts';
import { sha256 } from '../platform/text.ts';
import { maxEditableBytes } from '../workspace/file-content.ts';
import {
  type FileState,
  folderHash,
  isUnreadable,
  metadataHash,
  readContent,
  statIfPresent,
  unreadableHash,
} from './file-state.ts';
import { rightsAt } from './rights.ts';

export interface OnDisk {
  state: FileState | null;
  /** Absent for a folder, and for what is too large or cannot be read. */
  content?: Buffer;
}

/** What is at exactly this path. What can only be reached through a link, or by a name in another case, is not. */
export function readDisk(file: string): OnDisk {
  let stats: Stats | undefined;
  try {
    stats = statIfPresent(file);
    const real = stats?.isSymbolicLink() ? dirname(file) : file;
    if (!stats || realPath(real) !== real) return { state: null };
    const { mode } = stats;
    if (stats.isDirectory()) return { state: { hash: folderHash, mode, rights: rightsAt(file, stats) } };
    const isReadable = stats.isSymbolicLink() || (stats.isFile() && stats.size <= maxEditableBytes);
    if (!isReadable) return { state: { hash: metadataHash(stats), mode } };
    const { content, rights } = readContent(file, stats);
    return { state: { hash: sha256(content), mode, rights }, content };
  } catch (error) {
    if (isUnreadable(error)) return { state: { hash: unreadableHash, mode: stats?.mode } };
    throw error;
  }
}
