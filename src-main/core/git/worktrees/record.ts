import { readdirSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { tryLockFile } from '../../log/lock.ts';
import { ifPresent, parseIfIntact, readText, replaceFile } from '../../platform/disk.ts';
import { realFolder } from '../../platform/settings.ts';
import { isInside } from '../../workspace/paths.ts';

// Each worktree has a folder `worktrees/<id>/` in Belay's own. It holds `.record.json`, `.lock`, and the worktree
// itself under the name of its repository, since tools such as Docker Compose name things after the folder.

export interface WorktreeRecord {
  folder: string;
  project: string;
  /** The top of the user's own checkout. */
  checkout: string;
  branch: string;
  base?: string;
  /** The commit that it began at. */
  start: string;
  /** `making` and `removing` are found only after a crash, and what they left is cleared away. */
  stage: 'making' | 'in_use' | 'removing';
  /** The ignored files that it began with, and their stamps. Any other is somebody's work. */
  ignored: Record<string, string>;
  /** While it is being removed: the branch goes too, if it is still at this commit. */
  deleteBranchAt?: string;
}

const recordName = '.record.json';

export function worktreesFolder(home: string): string {
  return join(realFolder(home), 'worktrees');
}

export function saveRecord(record: WorktreeRecord): void {
  replaceFile(join(dirname(record.folder), recordName), JSON.stringify(record));
}

/** The record of the worktree that `path` lies in, if it is one of Belay's. */
export function recordAt(home: string, path: string): WorktreeRecord | undefined {
  const all = worktreesFolder(home);
  const [id] = isInside(all, path) ? relative(all, path).split(sep) : [];
  return id ? (parseIfIntact(readText(join(all, id, recordName))) as WorktreeRecord | undefined) : undefined;
}

export function allRecords(home: string): WorktreeRecord[] {
  const all = worktreesFolder(home);
  const entries = ifPresent(() => readdirSync(all, { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => (entry.isDirectory() && recordAt(home, join(all, entry.name))) || []);
}

/** Held while a worktree is made or ended. Undefined when someone else has it. */
export function lockWorktree({ folder }: Pick<WorktreeRecord, 'folder'>): (() => void) | undefined {
  return tryLockFile(join(dirname(folder), '.lock'));
}

/** The project whose rules and trust hold in `workspace`. */
export function projectOf(home: string, workspace: string): string {
  return recordAt(home, workspace)?.project ?? workspace;
}

/** What stands for `folder`, the project or a folder around it, when the work is done in `workspace`. */
export function counterpartIn(home: string, workspace: string, folder: string): string {
  const record = recordAt(home, workspace);
  return record ? join(record.folder, relative(record.checkout, folder)) : folder;
}
