import { resolve } from 'node:path';
import type { ChangedFile, FileVersions, SessionChanges } from '#shared/api/changes.ts';
import { BelayError } from '#shared/errors.ts';
import type { SessionFolder } from '../log/folder.ts';
import { decodeText } from '../platform/encoding.ts';
import type { Secrets } from '../platform/secrets.ts';
import { fileHash, isBinary } from '../workspace/file-content.ts';
import { copiesCapBytes, measureCopies, readCopy } from './copies.ts';
import { FileHistory, type Step } from './file-history.ts';
import { netLines } from './net-lines.ts';

/** One turn or every turn, and one file or every file. */
export interface Scope {
  folder: SessionFolder;
  workspace: string;
  turn?: number;
  path?: string;
}

/** A change that a tool made, with the undo that has reversed it, if one stands. */
export interface Edit extends Step {
  undoneBy?: Step;
}

export function listChanges({ folder, workspace }: Scope): SessionChanges {
  const edits = [...editsByPath({ folder, workspace }).values()].flat();
  const byTurn = groupBy(edits, ({ turn }) => turn);
  const turns = [...FileHistory.of(folder).requests]
    .filter(([turn]) => byTurn.has(turn))
    .map(([turn, request]) => ({ turn, request, files: summarise(folder, byTurn.get(turn) ?? []) }));
  return { files: summarise(folder, edits), turns, copies: { bytes: measureCopies(folder), capBytes: copiesCapBytes } };
}

export function fileVersions(scope: Scope & { path: string }, secrets: Secrets): FileVersions {
  const edits = standing(editsByPath(scope).get(scope.path) ?? []);
  const before = readCopy(scope.folder, edits[0]?.change.before ?? null);
  const after = readCopy(scope.folder, edits.at(-1)?.change.after ?? null);
  if (before === undefined || after === undefined) return { unavailable: 'Belay has no saved copy of this change.' };
  if ([before, after].some((bytes) => bytes && isBinary(bytes))) return { unavailable: 'This file is not text.' };
  return { before: secrets.redact(decodeText(before)), after: secrets.redact(decodeText(after)) };
}

/** The edits in `scope`, oldest first, for each file that has any. */
export function editsByPath({ folder, workspace, turn, path }: Scope): Map<string, Edit[]> {
  const found = new Map<string, Edit[]>();
  for (const [name, steps] of FileHistory.of(folder).stepsByPath) {
    if (path !== undefined && name !== path) continue;
    const edits = editsAmong(thoseMade(steps, resolve(workspace, name)));
    const inTurn = edits.filter((edit) => turn === undefined || edit.turn === turn);
    if (inTurn.length > 0) found.set(name, inTurn);
  }
  if (path !== undefined && found.size === 0) throw new BelayError('NotFound', `${path} is not among these changes.`);
  return found;
}

/** Drops the steps that a crash or an error cut off: what came next found the file as it was before them. */
function thoseMade(steps: Step[], file: string): Step[] {
  const made: Step[] = [];
  for (const step of steps.toReversed()) {
    if (step.status === 'failed') continue;
    const { before, after } = step.change;
    const next = made.at(-1);
    const inDoubt = step.status === 'unconfirmed' && before !== after;
    if (!inDoubt || (next ? next.change.before : fileHash(file)) !== before) made.push(step);
  }
  return made.reverse();
}

function editsAmong(steps: Step[]): Edit[] {
  const edits: Edit[] = [];
  for (const step of steps) {
    if (step.of.length === 0) {
      edits.push({ ...step });
      continue;
    }
    const reversed = new Set(step.of);
    for (const edit of edits) {
      if (reversed.has(edit.seq)) edit.undoneBy = step;
      else if (edit.undoneBy && reversed.has(edit.undoneBy.seq)) edit.undoneBy = undefined;
    }
  }
  return edits;
}

function summarise(folder: SessionFolder, edits: Edit[]): ChangedFile[] {
  return [...groupBy(edits, ({ change }) => change.path)].map(([path, all]) => {
    const shown = standing(all);
    return {
      path,
      created: shown[0]?.change.before === null,
      ...netLines(
        folder,
        shown.map(({ change }) => change),
      ),
      undone: all.every(({ undoneBy }) => undoneBy),
    };
  });
}

/** The edits that have not been undone; or, when all have, those that a redo would bring back. */
function standing(edits: Edit[]): Edit[] {
  const live = edits.filter(({ undoneBy }) => !undoneBy);
  return live.length > 0 ? live : edits;
}

function groupBy<Key>(edits: Edit[], keyOf: (edit: Edit) => Key): Map<Key, Edit[]> {
  const groups = new Map<Key, Edit[]>();
  for (const edit of edits) {
    const group = groups.get(keyOf(edit)) ?? [];
    groups.set(keyOf(edit), group);
    group.push(edit);
  }
  return groups;
}
