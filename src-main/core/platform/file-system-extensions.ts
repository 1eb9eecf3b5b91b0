import { createRequire } from 'node:module';

/** What Belay uses of `fs-native-extensions`, which brings no types. */
interface FileSystemExtensions {
  /** False when someone else has the lock. */
  tryLock(fd: number, options?: { shared: boolean }): boolean;
  waitForLockSync(fd: number): void;
  unlock(fd: number): void;
  listAttrsSync(fd: number): string[];
  getAttrSync(fd: number, name: string): Buffer | null;
  setAttrSync(fd: number, name: string, value: Buffer): void;
  removeAttrSync(fd: number, name: string): void;
}

/** File locks and extended attributes, which Node lacks. */
export const fileSystem: FileSystemExtensions = createRequire(import.meta.url)('fs-native-extensions');
