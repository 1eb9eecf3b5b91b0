import { statSync } from 'node:fs';
import { withOpened } from '#core/changes/rights.ts';
import { fileSystem } from '#core/platform/file-system-extensions.ts';

/** `user::rwx, user:1234:rw-, group::---, mask::rw-, other::---`, as Linux stores it: a tag, rights and an id each. */
const acl = Buffer.from(
  '02000000 01000700ffffffff 02000600d2040000 04000000ffffffff 10000600ffffffff 20000000ffffffff'.replaceAll(' ', ''),
  'hex',
);

export function setAcl(path: string, kind: 'access' | 'default') {
  withOpened(path, (fd) => fileSystem.setAttrSync(fd, `system.posix_acl_${kind}`, acl));
}

/** All that decides who may use a path. */
export function accessOf(path: string) {
  const { mode, uid, gid } = statSync(path);
  const attributes = withOpened(path, (fd) =>
    fileSystem.listAttrsSync(fd).map((name) => [name, fileSystem.getAttrSync(fd, name)?.toString('hex')]),
  );
  return { mode, uid, gid, ...Object.fromEntries(attributes) };
}
