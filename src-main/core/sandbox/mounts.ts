import { lstatSync, realpathSync, type Stats } from 'node:fs';
import { dirname } from 'node:path';
import { ifReadable } from '../platform/disk.ts';

/** What commands may do at a path and below it, unless a deeper mount says otherwise. */
export interface Mount {
  path: string;
  access: 'write' | 'read' | 'hide';
  /** What appears at `path`, where that is not the path's own content. */
  source?: string;
}

export const read = (path: string): Mount => ({ path, access: 'read' });
export const write = (path: string): Mount => ({ path, access: 'write' });
export const hide = (path: string): Mount => ({ path, access: 'hide' });

/** Outer ones first. Of two at one path, the later one holds. */
export function inOrder(mounts: Mount[]): Mount[] {
  return [...new Map(mounts.map((mount) => [mount.path, mount])).values()].sort(
    (a, b) => a.path.length - b.path.length,
  );
}

export function mountAt(mounts: Mount[], path: string): Mount | undefined {
  return inOrder(mounts.filter((mount) => mount.path === '/' || `${path}/`.startsWith(`${mount.path}/`))).at(-1);
}

/**
 * A mount moves along when a folder above it is renamed, which would free its path for something else. A folder that is
 * a mount itself cannot be renamed, so these make one of each folder between `path` and the writable mount around it.
 */
export function pinsFor(mounts: Mount[], path: string): Mount[] {
  const around = mountAt(mounts, dirname(path));
  if (around?.access !== 'write' || around.source) return [];
  const pins = [];
  for (let folder = dirname(path); folder !== around.path; folder = dirname(folder)) pins.push(write(folder));
  return pins;
}

/** Undefined for whatever cannot be reached, since commands could not reach it either. */
export function entryAt(path: string): Stats | undefined {
  return ifReadable(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** The path without links, if there is something at it. */
export function resolved(path: string): string | undefined {
  return ifReadable(() => realpathSync.native(path));
}

/** Tells one thing at a path from the next. Empty when there is none. */
export function identityOf(path: string): string {
  const entry = entryAt(path);
  return entry ? `${entry.ino} ${entry.birthtimeMs}` : '';
}
