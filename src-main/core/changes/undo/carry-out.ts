import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { toFailure } from '#shared/errors.ts';
import type { SessionFolder } from '../../log/folder.ts';
import { whenReleased } from '../../platform/disk.ts';
import { Pace } from '../../platform/pace.ts';
import { realPath } from '../../platform/real-path.ts';
import { isReadOnly, removeTemporary, replaceUserFile, temporaryPath } from '../../workspace/user-file.ts';
import { readCopy } from '../copies.ts';
import { readDisk } from '../disk-state.ts';
import { type FileState, isFolderState, kindOf, sameState } from '../file-state.ts';
import { setAccess } from '../rights.ts';
import { needsOnlyMode, noCopy, type Reversal } from './reversal.ts';

const changedMeanwhile = 'It changed while the undo was under way.';
const changedUnseen = 'Its permissions are back, but its content has changed too. Undo again to replace that.';

/** Returns why it failed, for each path where it did. That holds up no other path. `reversals` are sorted by path. */
export async function carryOut(folder: SessionFolder, reversals: Reversal[]): Promise<Map<string, string>> {
  const failures = new Map<string, string>();
  const pace = new Pace();
  async function each(order: Reversal[], act: (reversal: Reversal) => string | undefined): Promise<void> {
    for (const reversal of order) {
      try {
        const failure = failures.has(reversal.path) ? undefined : act(reversal);
        if (failure) failures.set(reversal.path, failure);
      } catch (error) {
        failures.set(reversal.path, toFailure(error).message);
      }
      await pace.yieldIfDue();
    }
  }
  const isRemovedFirst = ({ present, result }: Reversal): boolean =>
    present !== null && (result === null || isFolderState(present) !== isFolderState(result));
  const open = (mode = 0): number => mode | 0o700;

  // Folders stay open to their owner until what is in them has been dealt with.
  await each(reversals, ({ file, present }) => void (isFolderState(present) && setAccess(file, open(present?.mode))));
  await each(reversals.filter(isRemovedFirst).reverse(), ({ file, present }) => {
    removeTemporary(file, folder.id);
    if (isFolderState(present)) whenReleased(() => fs.rmdirSync(file));
    else if (sameState(readDisk(file).state, present)) whenReleased(() => fs.unlinkSync(file));
    else return changedMeanwhile;
    return undefined;
  });
  await each(reversals, (reversal) => put(folder, reversal, isRemovedFirst(reversal) ? null : reversal.present));
  await each(
    reversals.toReversed(),
    ({ file, result }) => void (isFolderState(result) && setAccess(file, result?.mode, result?.rights)),
  );
  return failures;
}

function put(folder: SessionFolder, { file, result }: Reversal, present: Reversal['present']): string | undefined {
  if (!result || (present && isFolderState(result))) return undefined;
  if (!sameState(readDisk(file).state, present) || !isPlainPath(file)) return changedMeanwhile;
  if (isFolderState(result)) {
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.mkdirSync(file, { mode: 0o700 });
    setAccess(file, (result.mode ?? 0) | 0o700, result.rights);
    return undefined;
  }
  if (needsOnlyMode(present, result)) {
    setAccess(file, result.mode, result.rights);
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

/**
 * Puts a file or a link in place of `present`, which is not a folder. A crash leaves the one or the other, whole and
 * with its mode. False, with nothing done, if a file that is replaced has changed meanwhile.
 */
function putFile(
  file: string,
  present: FileState | null,
  wanted: FileState,
  content: Buffer,
  sessionId: string,
): boolean {
  const staysFile = present !== null && kindOf(present) === 'file' && kindOf(wanted) === 'file';
  if (staysFile && present.hash === wanted.hash) setAccess(file, wanted.mode, wanted.rights);
  else if (staysFile && sameState(present, { ...wanted, hash: present.hash }) && !isReadOnly(fs.statSync(file))) {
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
        setAccess(temporary, wanted.mode, wanted.rights);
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
