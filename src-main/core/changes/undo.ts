import { mkdirSync, rmdirSync, unlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import type { UndoFile, UndoOutcome, UndoPreview } from '#shared/api/changes.ts';
import { BelayError, toFailure } from '#shared/errors.ts';
import type { RestoredChange } from '#shared/events/index.ts';
import type { SessionFolder } from '../log/folder.ts';
import type { Session } from '../log/session.ts';
import { whenReleased } from '../platform/disk.ts';
import { realPath } from '../platform/real-path.ts';
import { sha256 } from '../platform/text.ts';
import { removeTemporary } from '../workspace/user-file.ts';
import { readCopy, saveCopy, syncCopies } from './copies.ts';
import { putFile, readDisk, setMode } from './disk-state.ts';
import { byKind, changeOf } from './file-history.ts';
import { foldersAbove, isFolderState, sameState } from './file-state.ts';
import { Contents, countLines } from './merge.ts';
import { Pace } from './pace.ts';
import { notCoveredIn } from './span.ts';
import { needsOnlyMode, noCopy, planUndo, type Reversal, type UndoSpan } from './undo-plan.ts';

const changedMeanwhile = 'It changed while the undo was under way.';
const changedUnseen = 'Its permissions are back, but its content has changed too. Undo again to replace that.';

export async function previewUndo(span: UndoSpan): Promise<UndoPreview> {
  const reversals = await planUndo(span);
  const files = worthListing(reversals).map(({ path, present, result, merged, left, conflict, unsure }): UndoFile => {
    return {
      path,
      action: left ? 'leave' : !result ? 'delete' : merged ? 'merge' : 'restore',
      ...(isFolderState(result ?? present) && { isFolder: true }),
      ...((left ?? conflict) && { message: left ?? conflict }),
      ...(conflict && { isConflict: true }),
      ...(unsure && { unsure }),
    };
  });
  const isWhole = span.path === undefined && !span.redo && !span.takeBack;
  return { files, notCovered: isWhole ? notCoveredIn(span) : [], fingerprint: fingerprintOf(reversals) };
}

/**
 * Like a tool call, an undo is on record before it acts, and so is a copy of all that it replaces. If the process dies
 * half-way, the paths not yet reached are seen to be unchanged, and the same undo can be asked for again.
 * `assertIdle` throws if the session has started working meanwhile.
 */
export async function applyUndo(session: Session, span: UndoSpan, assertIdle = (): void => {}): Promise<UndoOutcome> {
  const reversals = await planUndo(span);
  if (span.fingerprint !== undefined && span.fingerprint !== fingerprintOf(reversals)) {
    throw new BelayError(
      'BadRequest',
      'The files have changed since the preview, so nothing was done. Look at it again.',
    );
  }
  const going = reversals.filter((reversal) => !reversal.left && (reversal.toggles.length > 0 || hasEffect(reversal)));
  const failures = new Map<string, string>();
  if (going.length > 0) {
    const changes = await saveBothSides(span.folder, going);
    assertIdle();
    const { seq } = session.append('undo', {
      of: [...new Set(going.flatMap(({ toggles }) => toggles))].sort((a, b) => a - b),
      ...byKind(changes),
      action: span.takeBack ? 'take_back' : span.hunk ? 'hunk' : span.redo ? 'redo' : 'undo',
      turn: going[0]?.turn,
    });
    session.sync();
    await carryOut(span.folder, going.filter(hasEffect), failures);
    session.append('undo_finished', { of: seq, failed: [...failures.keys()] });
  }
  const outcome: UndoOutcome = { restored: [], skipped: [] };
  for (const { path, left } of worthListing(reversals, failures)) {
    const message = left ?? failures.get(path);
    if (message) outcome.skipped.push({ path, message });
    else outcome.restored.push(path);
  }
  return outcome;
}

function hasEffect({ present, result }: Reversal): boolean {
  return !sameState(present, result);
}

/** A folder that comes or goes with the files in it is not listed beside them. */
function worthListing(reversals: Reversal[], failures = new Map<string, string>()): Reversal[] {
  const listed = reversals.filter((reversal) => reversal.left || hasEffect(reversal));
  const filled = new Set(listed.flatMap(({ path }) => foldersAbove(path)));
  const followsFiles = ({ path, present, result }: Reversal): boolean =>
    filled.has(path) && !failures.has(path) && (!present || !result) && isFolderState(present ?? result);
  return listed.filter((reversal) => !followsFiles(reversal));
}

function fingerprintOf(reversals: Reversal[]): string {
  return sha256(
    JSON.stringify(reversals.filter(hasEffect).map(({ path, present, result }) => [path, present, result])),
  );
}

async function saveBothSides(folder: SessionFolder, reversals: Reversal[]): Promise<RestoredChange[]> {
  const saved: string[] = [];
  const changes: RestoredChange[] = [];
  const pace = new Pace();
  for (const { path, file, present, result, merged, toggles, conflict, bringsBack } of reversals) {
    const { state, content = null } = readDisk(file);
    if (!sameState(state, present))
      throw new BelayError('BadRequest', `${path} is being changed, so nothing was done.`);
    if (state && content) saved.push(saveCopy(folder, state.hash, content));
    if (result && merged) saved.push(saveCopy(folder, result.hash, merged));
    changes.push({
      ...changeOf(path, present, result),
      ...countLines(content, new Contents(folder).of(result)),
      toggles,
      overwrote: conflict ? true : undefined,
      brought_back: bringsBack || undefined,
    });
    if (pace.isDue) await pace.rest();
  }
  await syncCopies(folder, saved);
  return changes;
}

/** `reversals` are sorted by path. One path's failure does not hold up the others. */
async function carryOut(folder: SessionFolder, reversals: Reversal[], failures: Map<string, string>): Promise<void> {
  const pace = new Pace();
  async function each(order: Reversal[], act: (reversal: Reversal) => string | undefined): Promise<void> {
    for (const reversal of order) {
      try {
        const failure = failures.has(reversal.path) ? undefined : act(reversal);
        if (failure) failures.set(reversal.path, failure);
      } catch (error) {
        failures.set(reversal.path, toFailure(error).message);
      }
      if (pace.isDue) await pace.rest();
    }
  }
  const isRemovedFirst = ({ present, result }: Reversal): boolean =>
    present !== null && (result === null || isFolderState(present) !== isFolderState(result));
  const open = (mode = 0): number => mode | 0o700;

  // Folders stay open to their owner until what is in them has been dealt with.
  await each(reversals, ({ file, present }) => void (isFolderState(present) && setMode(file, open(present?.mode))));
  await each(reversals.filter(isRemovedFirst).reverse(), ({ file, present }) => {
    removeTemporary(file, folder.id);
    if (isFolderState(present)) whenReleased(() => rmdirSync(file));
    else if (sameState(readDisk(file).state, present)) whenReleased(() => unlinkSync(file));
    else return changedMeanwhile;
    return undefined;
  });
  await each(reversals, (reversal) => put(folder, reversal, isRemovedFirst(reversal) ? null : reversal.present));
  await each(reversals.toReversed(), ({ file, result }) => void (isFolderState(result) && setMode(file, result?.mode)));
}

function put(folder: SessionFolder, { file, result }: Reversal, present: Reversal['present']): string | undefined {
  if (!result || (present && isFolderState(result))) return undefined;
  if (!sameState(readDisk(file).state, present) || !isPlainPath(file)) return changedMeanwhile;
  if (isFolderState(result)) {
    mkdirSync(dirname(file), { recursive: true });
    mkdirSync(file, { mode: (result.mode ?? 0) | 0o700 });
    // The umask has had its say in that.
    setMode(file, (result.mode ?? 0) | 0o700);
    return undefined;
  }
  if (needsOnlyMode(present, result)) {
    setMode(file, result.mode);
    return sameState(readDisk(file).state, result) ? undefined : changedUnseen;
  }
  const content = readCopy(folder, result.hash);
  if (!content) return noCopy;
  return putFile(file, present, result, content, folder.id) ? undefined : changedMeanwhile;
}

/** A link on the way, which could not be removed or has just been made, would lead the write elsewhere. */
function isPlainPath(file: string): boolean {
  return realPath(dirname(file)) === dirname(file);
}
