import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { hasCode } from '#shared/errors.ts';
import { ifPresent, whenReleased } from '../platform/disk.ts';
import { fileSystem } from '../platform/file-system-extensions.ts';
import { realPath } from '../platform/real-path.ts';
import { sha256 } from '../platform/text.ts';
import { fileHash } from './file-content.ts';

export interface Replacement {
  /** A real path. */
  path: string;
  /** The hash that the file must have at the moment of writing; null if it must not exist. */
  expected: string | null;
  /** Null deletes the file. */
  content: Buffer | null;
  sessionId: string;
}

/** The name follows from the path, so that what a crash leaves behind can be found again. */
export function temporaryPath(path: string, sessionId: string): string {
  return join(dirname(path), `.belay-${sha256(sessionId + basename(path)).slice(0, 16)}.tmp`);
}

export function removeTemporary(path: string, sessionId: string): void {
  ifPresent(() => whenReleased(() => fs.unlinkSync(temporaryPath(path, sessionId))));
}

/** A rename would replace a file that its owner has protected, so this is checked first. */
export function isReadOnly(stats: fs.Stats): boolean {
  return (stats.mode & 0o222) === 0;
}

/**
 * Changes one of the user's files, keeping its mode, owner, ACL and links. False, with nothing done, if it is not as
 * expected. Where it can, it renames a new file over the old one, so that a crash leaves one or the other.
 */
export function replaceUserFile({ path, expected, content, sessionId }: Replacement): boolean {
  const asExpected = (): boolean => realPath(path) === path && whenReleased(() => fileHash(path)) === expected;
  if (!asExpected()) return false;
  if (!content) {
    whenReleased(() => fs.rmSync(path, { force: true }));
    return true;
  }
  const old = ifPresent(() => fs.statSync(path));
  if (old && !canBeRenamedOver(old)) {
    writeInPlace(path, content);
    return true;
  }
  if (old) fs.accessSync(path, fs.constants.W_OK);
  else fs.mkdirSync(dirname(path), { recursive: true });
  // Otherwise a refusal would name the temporary file, and not the folder that is the cause.
  fs.accessSync(dirname(path), fs.constants.W_OK);
  const temporary = temporaryPath(path, sessionId);
  try {
    removeTemporary(path, sessionId);
    const hasSameAccess = writeNew(temporary, content, old && path);
    // Syncing can take long enough for an editor to save.
    if (!asExpected()) return false;
    if (hasSameAccess) whenReleased(() => fs.renameSync(temporary, path));
    else writeInPlace(path, content);
    return true;
  } finally {
    removeTemporary(path, sessionId);
  }
}

/** Only Linux keeps ACLs in extended attributes, where they can be copied to a new file. */
function canBeRenamedOver(stats: fs.Stats): boolean {
  return process.platform === 'linux' && stats.nlink === 1 && canGiveOwnership(stats);
}

function canGiveOwnership({ uid, gid }: fs.Stats): boolean {
  const user = process.getuid?.() ?? 0;
  return user === 0 || (user === uid && process.getgroups?.().includes(gid) === true);
}

/** Makes a file with the access of the file at `modelPath`, if there is one. False when the system refuses that. */
function writeNew(path: string, content: Buffer, modelPath: string | undefined): boolean {
  const fd = fs.openSync(path, 'wx', modelPath ? 0o600 : 0o666);
  try {
    fs.writeFileSync(fd, content);
    const hasSameAccess = !modelPath || copyAccess(modelPath, fd);
    fs.fsyncSync(fd);
    return hasSameAccess;
  } finally {
    fs.closeSync(fd);
  }
}

function copyAccess(modelPath: string, fd: number): boolean {
  const modelFd = fs.openSync(modelPath, 'r');
  try {
    const [model, made] = [fs.fstatSync(modelFd), fs.fstatSync(fd)];
    if (made.uid !== model.uid || made.gid !== model.gid) fs.fchownSync(fd, model.uid, model.gid);
    const names = attributeNames(modelFd);
    // A new file inherits its folder's default ACL, which the old one may not have had.
    for (const name of attributeNames(fd)) if (!names.includes(name)) fileSystem.removeAttrSync(fd, name);
    for (const name of names) fileSystem.setAttrSync(fd, name, fileSystem.getAttrSync(modelFd, name) ?? Buffer.of());
    fs.fchmodSync(fd, model.mode & 0o7777);
    return true;
  } catch (error) {
    if (hasCode(error, 'EPERM', 'EACCES', 'ENOTSUP', 'EINVAL')) return false;
    throw error;
  } finally {
    fs.closeSync(modelFd);
  }
}

function attributeNames(fd: number): string[] {
  try {
    // The system itself drops a program's capabilities when its content changes.
    return fileSystem.listAttrsSync(fd).filter((name) => name !== 'security.capability');
  } catch (error) {
    if (hasCode(error, 'ENOTSUP')) return [];
    throw error;
  }
}

function writeInPlace(path: string, content: Buffer): void {
  const fd = whenReleased(() => fs.openSync(path, 'r+'));
  try {
    const oldBytes = fs.fstatSync(fd).size;
    // The file grows first, so that a full disk is found before any old byte is overwritten.
    try {
      for (let at = oldBytes; at < content.length; ) at += fs.writeSync(fd, content, at, content.length - at, at);
    } catch (error) {
      fs.ftruncateSync(fd, oldBytes);
      throw error;
    }
    fs.writeFileSync(fd, content);
    fs.ftruncateSync(fd, content.length);
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}
