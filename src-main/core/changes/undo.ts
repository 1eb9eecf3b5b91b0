import { existsSync, readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { UndoFile, UndoOutcome, UndoPreview } from '#shared/api/changes.ts';
import { BelayError, toFailure } from '#shared/errors.ts';
import type { Data, FileChange } from '#shared/events/index.ts';
import { ifPresent } from '../platform/disk.ts';
import { decodeText } from '../platform/encoding.ts';
import { sha256 } from '../platform/text.ts';
import { isGitInternal } from '../policy/sensitive-paths.ts';
import { fileHash } from '../workspace/file-content.ts';
import { isReadOnly, realPath, replaceUserFile } from '../workspace/user-file.ts';
import { filesModified } from '../workspace/workspace-files.ts';
import { type Edit, editsByPath, type Scope } from './changes.ts';
import { maxCopyBytes, readCopy, saveCopy, syncCopy } from './copies.ts';
import { FileHistory, type Step } from './file-history.ts';

export interface UndoScope extends Scope {
  redo: boolean;
}

/** The way back for one file: from how its steps left it, to how they found it. */
interface Reversal extends UndoFile {
  file: string;
  seqs: number[];
  left: string | null;
  target: string | null;
  /** The file's hash when this was worked out. */
  present: string | null;
}

/** Logs the `undo` event and syncs it. A throw stops the undo before it has changed anything. */
type RecordUndo = (data: Data<'undo'>) => void;

export async function previewUndo(scope: UndoScope): Promise<UndoPreview> {
  const files = planReversals(scope).map(({ path, action, obstacle }) => ({ path, action, obstacle }));
  const wholeTurn = scope.path === undefined && !scope.redo;
  const { commands } = FileHistory.of(scope.folder);
  const spans = wholeTurn ? commands.filter(({ turn }) => scope.turn === undefined || turn === scope.turn) : [];
  const modified = await filesModified(scope.workspace, spans);
  const edited = editsByPath(scope);
  return {
    files,
    commandFiles: modified.files.filter((path) => !edited.has(path)),
    commandFilesIncomplete: modified.incomplete,
    ranCommands: spans.length > 0,
  };
}

/**
 * Like a tool call, an undo is on record before it acts, and each file is replaced whole. If the process dies
 * half-way, the files not yet reached are seen to be unchanged, and the same undo can be asked for again.
 */
export async function applyUndo(scope: UndoScope, overwrite: string[], record: RecordUndo): Promise<UndoOutcome> {
  const { countChangedLines } = await import('../platform/line-diff.ts');
  const { folder } = scope;
  const outcome: UndoOutcome = { restored: [], skipped: [] };
  const accepted: Reversal[] = [];
  const changes: FileChange[] = [];
  for (const reversal of planReversals(scope)) {
    const { path, file, obstacle, left, target, present } = reversal;
    if (obstacle && !(obstacle.kind === 'conflict' && overwrite.includes(path))) {
      outcome.skipped.push({ path, message: obstacle.message });
      continue;
    }
    const content = ifPresent(() => readFileSync(file)) ?? null;
    if (content) {
      const hash = sha256(content);
      saveCopy(folder, hash, content);
      await syncCopy(folder, hash);
    }
    const lines = countChangedLines(decodeText(content), decodeText(readCopy(folder, target) ?? null));
    changes.push({ path, before: present === target ? left : present, after: target, ...lines });
    accepted.push(reversal);
  }
  if (accepted.length === 0) return outcome;

  const of = [...new Set(accepted.flatMap(({ seqs }) => seqs))].sort((a, b) => a - b);
  record({ of, changes });
  for (const reversal of accepted) {
    const message = restore(scope, reversal);
    if (message) outcome.skipped.push({ path: reversal.path, message });
    else outcome.restored.push(reversal.path);
  }
  return outcome;
}

/** Returns what went wrong, if anything. One file's failure does not hold up the others. */
function restore({ folder }: Scope, { file, present, target }: Reversal): string | undefined {
  if (present === target) return undefined;
  try {
    const content = readCopy(folder, target);
    if (content === undefined) return noCopy;
    const replaced = replaceUserFile({ path: file, expected: present, content, sessionId: folder.id });
    return replaced ? undefined : 'It changed while the undo was under way.';
  } catch (error) {
    return toFailure(error).message;
  }
}

const noCopy = 'Belay has no saved copy of it, so it is left as it is.';

function planReversals(scope: UndoScope): Reversal[] {
  if (!existsSync(scope.workspace)) {
    throw new BelayError('WorkspaceMissing', `The folder ${scope.workspace} does not exist.`);
  }
  const workspace = realPath(scope.workspace);
  return [...editsByPath(scope)].flatMap(([path, edits]) => {
    const steps = scope.redo ? undosOf(edits) : edits.filter(({ undoneBy }) => !undoneBy);
    const [first, last] = [steps[0], steps.at(-1)];
    if (!first || !last) return [];
    const file = resolve(workspace, path);
    const reversal: Reversal = {
      path,
      file,
      action: first.change.before === null ? 'delete' : 'restore',
      seqs: steps.map(({ seq }) => seq),
      left: last.change.after,
      target: first.change.before,
      present: fileHash(file),
    };
    return [{ ...reversal, obstacle: findObstacle(scope, reversal, steps) }];
  });
}

function undosOf(edits: Edit[]): Step[] {
  return [...new Set(edits.flatMap(({ undoneBy }) => undoneBy ?? []))].sort((a, b) => a.seq - b.seq);
}

function findObstacle({ folder }: Scope, reversal: Reversal, steps: Step[]): UndoFile['obstacle'] {
  const { path, file, left, target, present } = reversal;
  const stats = ifPresent(() => statSync(file));
  if (isGitInternal(path)) return { kind: 'protected', message: 'Undo never touches .git.' };
  if (realPath(file) !== file || stats?.isFile() === false) {
    return { kind: 'protected', message: 'A link or a folder has taken its place.' };
  }
  if (stats && stats.size > maxCopyBytes) return { kind: 'no_copy', message: 'It is too large to keep a copy of.' };
  if (present === target) return undefined;
  if (stats && isReadOnly(stats)) return { kind: 'protected', message: 'It is read-only now.' };
  if (readCopy(folder, target) === undefined) return { kind: 'no_copy', message: noCopy };
  if (present !== left) {
    return { kind: 'conflict', message: present ? 'It has been changed since.' : 'It has been deleted since.' };
  }
  const interleaved = steps.some((step, index) => index > 0 && steps[index - 1]?.change.after !== step.change.before);
  return interleaved ? { kind: 'conflict', message: 'Something else changed it between these edits.' } : undefined;
}
