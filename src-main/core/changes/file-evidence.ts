import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { CallReview } from '#shared/api/sessions.ts';
import type { FileChange } from '#shared/events/index.ts';
import type { SessionFolder } from '../log/folder.ts';
import { ifPresent } from '../platform/disk.ts';
import { decodeText } from '../platform/encoding.ts';
import { fileHash, isBinary } from '../workspace/file-content.ts';
import { removeTemporary } from '../workspace/user-file.ts';
import { maxCopyBytes, readCopy } from './copies.ts';

/**
 * Whether an interrupted write happened. The diff is the intended change or, where the file is in neither state,
 * from the file as it was to the file as it is. It is empty when the copies are missing, and is not redacted.
 */
export async function fileEvidence(
  folder: SessionFolder,
  workspace: string,
  change: FileChange,
): Promise<NonNullable<CallReview['file']>> {
  const path = resolve(workspace, change.path);
  removeTemporary(path, folder.id);
  const hash = fileHash(path);
  const verdict = hash === change.after ? 'applied' : hash === change.before ? 'not_applied' : 'changed_since';
  const version = (wanted: string | null): Buffer | null | undefined =>
    wanted === hash ? presentText(path) : readCopy(folder, wanted);
  const before = version(change.before);
  const after = version(verdict === 'changed_since' ? hash : change.after);
  if (before === undefined || after === undefined) return { path: change.path, verdict, diff: '' };
  const { unifiedDiff } = await import('../platform/line-diff.ts');
  return { path: change.path, verdict, diff: unifiedDiff(change.path, decodeText(before), decodeText(after)) };
}

/** Null when there is no file, and undefined when what is there cannot be shown as text. */
function presentText(path: string): Buffer | null | undefined {
  const stats = ifPresent(() => statSync(path));
  if (!stats) return null;
  const bytes = stats.isFile() && stats.size <= maxCopyBytes ? readFileSync(path) : undefined;
  return bytes && !isBinary(bytes) ? bytes : undefined;
}
