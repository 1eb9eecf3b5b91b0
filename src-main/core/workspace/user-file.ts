import * as fs from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { ifPresent } from '../platform/disk.ts';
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

/** `path` with every link followed, even where the file, its folders or a link's target do not exist yet. */
export function realPath(path: string): string {
  const existing = ifPresent(() => fs.realpathSync.native(path));
  if (existing || dirname(path) === path) return existing ?? path;
  const folder = realPath(dirname(path));
  const entry = join(folder, basename(path));
  const isLink = ifPresent(() => fs.lstatSync(entry))?.isSymbolicLink();
  const target = isLink ? resolve(folder, fs.readlinkSync(entry)) : entry;
  return target === entry ? entry : realPath(target);
}

/** The name follows from the path, so that what a crash leaves behind can be found again. */
export function temporaryPath(path: string, sessionId: string): string {
  return join(dirname(path), `.belay-${sha256(sessionId + basename(path)).slice(0, 16)}.tmp`);
}

export function removeTemporary(path: string, sessionId: string): void {
  ifPresent(() => fs.unlinkSync(temporaryPath(path, sessionId)));
}

/** A rename would replace a file that its owner has protected, so this is checked first. */
export function isReadOnly(stats: fs.Stats): boolean {
  return (stats.mode & 0o222) === 0;
}

/** Changes one of the user's files, keeping its mode, owner and links. False, with nothing done, if it is not as expected. */
export function replaceUserFile({ path, expected, content, sessionId }: Replacement): boolean {
  const asExpected = (): boolean => realPath(path) === path && fileHash(path) === expected;
  if (!asExpected()) return false;
  const old = ifPresent(() => fs.statSync(path));
  if (!content) fs.rmSync(path, { force: true });
  else if (old && (old.nlink > 1 || !canGiveOwnership(old))) writeInPlace(path, content, old.size);
  else {
    const temporary = temporaryPath(path, sessionId);
    if (old) fs.accessSync(path, fs.constants.W_OK);
    else fs.mkdirSync(dirname(path), { recursive: true });
    // Otherwise a refusal would name the temporary file, and not the folder that is the cause.
    fs.accessSync(dirname(path), fs.constants.W_OK);
    try {
      removeTemporary(path, sessionId);
      writeLike(temporary, content, old);
      // Syncing can take long enough for an editor to save.
      if (!asExpected()) return false;
      fs.renameSync(temporary, path);
    } finally {
      removeTemporary(path, sessionId);
    }
  }
  return true;
}

function canGiveOwnership({ uid, gid }: fs.Stats): boolean {
  const user = process.getuid?.() ?? 0;
  return user === 0 || (user === uid && process.getgroups?.().includes(gid) === true);
}

function writeLike(path: string, content: Buffer, model: fs.Stats | undefined): void {
  const fd = fs.openSync(path, 'wx', model ? 0o600 : 0o666);
  try {
    fs.writeFileSync(fd, content);
    if (model) {
      const { uid, gid } = fs.fstatSync(fd);
      if (uid !== model.uid || gid !== model.gid) fs.fchownSync(fd, model.uid, model.gid);
      fs.fchmodSync(fd, model.mode & 0o7777);
    }
    fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

function writeInPlace(path: string, content: Buffer, oldBytes: number): void {
  const fd = fs.openSync(path, 'r+');
  try {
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
