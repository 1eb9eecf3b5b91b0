import type { UndoFile, UndoOutcome, UndoPreview } from '#shared/api/changes.ts';
import { BelayError } from '#shared/errors.ts';
import type { RestoredChange } from '#shared/events/index.ts';
import type { SessionFolder } from '../../log/folder.ts';
import type { Session } from '../../log/session.ts';
import { Pace } from '../../platform/pace.ts';
import { sha256 } from '../../platform/text.ts';
import { saveCopy, syncCopies } from '../copies.ts';
import { readDisk } from '../disk-state.ts';
import { byKind, changeOf } from '../file-history.ts';
import { foldersAbove, isFolderState, sameState } from '../file-state.ts';
import { Contents, countLines } from '../merge.ts';
import { notCoveredIn } from '../span.ts';
import { carryOut } from './carry-out.ts';
import { planUndo } from './plan.ts';
import { hasEffect, type Reversal, type UndoSpan } from './reversal.ts';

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
  let failures = new Map<string, string>();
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
    failures = await carryOut(span.folder, going.filter(hasEffect));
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
    await pace.yieldIfDue();
  }
  await syncCopies(folder, saved);
  return changes;
}
