import * as fs from 'node:fs';
import { hasCode } from '#shared/errors.ts';
import { ifReadable } from '../platform/disk.ts';
import { fileSystem } from '../platform/file-system-extensions.ts';

// A mode means little by itself. Its group bits are for one group, and beside an ACL they are only the ACL's mask.
// A path's rights are the rest: `uid:gid`, and on Linux `:acl:default acl` in hex, where it has them.

const aclNames = process.platform === 'linux' ? ['system.posix_acl_access', 'system.posix_acl_default'] : [];
/** The tags of the entries for the owner, the mask and others, which are the mode again. */
const tagsOfMode = [0x01, 0x10, 0x20];
const permissionBits = 0o7777;

/** It may have been replaced since it was looked at: a link must not be followed, and a pipe must not block. */
export function withOpened<Result>(path: string, use: (fd: number) => Result): Result {
  const fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

export function rightsOf(fd: number, stats: fs.Stats): string | undefined {
  if (process.platform === 'win32') return undefined;
  const [acl, inherited] = aclNames.slice(0, stats.isDirectory() ? 2 : 1).map((name) => readAcl(fd, name));
  const fields = [stats.uid, stats.gid, acl && withoutMode(acl).toString('hex'), inherited?.toString('hex')];
  return fields.join(':').replace(/:+$/, '');
}

/** Undefined where it cannot be opened. */
export function rightsAt(path: string, stats: fs.Stats): string | undefined {
  return ifReadable(() => withOpened(path, (fd) => rightsOf(fd, stats)));
}

/** Where the system refuses some of the rights, the mode is narrowed so that nobody gains by that. */
export function setAccess(path: string, mode: number | undefined, rights?: string): void {
  if (mode === undefined) return;
  const needsRights = rights !== undefined && rights !== rightsAt(path, fs.statSync(path));
  // Meanwhile it is its owner's alone.
  fs.chmodSync(path, needsRights ? 0o700 : mode & permissionBits);
  if (needsRights) withOpened(path, (fd) => fs.fchmodSync(fd, giveRights(fd, rights, mode & permissionBits)));
}

/** Returns the mode that is safe with what could be given. */
function giveRights(fd: number, rights: string, mode: number): number {
  const [uid, gid, ...acls] = rights.split(':');
  const hasOwner = succeeds(() => fs.fchownSync(fd, Number(uid), -1));
  const hasGroup = succeeds(() => fs.fchownSync(fd, -1, Number(gid)));
  const hasAcls = succeeds(() => {
    for (const [index, name] of aclNames.entries()) {
      if (acls[index]) fileSystem.setAttrSync(fd, name, Buffer.from(acls[index], 'hex'));
      // What is new inherits its folder's default ACL, which the old one may not have had.
      else if (readAcl(fd, name)) fileSystem.removeAttrSync(fd, name);
    }
  });
  if (hasGroup && hasAcls) return hasOwner ? mode : mode & ~0o4000;
  const everyones = hasAcls && !acls[0] ? mode & (mode >> 3) & 0o7 : 0;
  return (mode & 0o1700) | (everyones << 3) | everyones;
}

function readAcl(fd: number, name: string): Buffer | null {
  try {
    return fileSystem.getAttrSync(fd, name);
  } catch (error) {
    if (hasCode(error, 'ENOTSUP')) return null;
    throw error;
  }
}

/** After four bytes of version, each entry has a tag, permissions and an id, in two, two and four bytes. */
function withoutMode(acl: Buffer): Buffer {
  for (let at = 4; at + 8 <= acl.length; at += 8) {
    if (tagsOfMode.includes(acl.readUInt16LE(at))) acl.writeUInt16LE(0, at + 2);
  }
  return acl;
}

function succeeds(change: () => void): boolean {
  try {
    change();
    return true;
  } catch (error) {
    if (hasCode(error, 'EPERM', 'EACCES', 'ENOTSUP', 'EINVAL')) return false;
    throw error;
  }
}
