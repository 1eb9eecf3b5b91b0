import { accessSync, constants, statSync } from 'node:fs';
import { dirname, isAbsolute, relative, sep } from 'node:path';
import { BelayError } from '#shared/errors.ts';
import { ifReadable } from '../platform/disk.ts';

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** A real path as events and the model name it: relative with forward slashes inside the workspace, else absolute. */
export function workspacePath(workspace: string, path: string): string {
  return isInside(workspace, path) ? relative(workspace, path).replaceAll(sep, '/') || '.' : path;
}

export function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** To a command, a folder that cannot be read is as good as none. */
export function isReadableFolder(path: string): boolean {
  const stats = ifReadable(() => {
    accessSync(path, constants.R_OK);
    return statSync(path);
  });
  return stats?.isDirectory() ?? false;
}

/** `/a/b` gives `/a/b`, `/a` and `/`, or only those up to `last`. */
export function foldersUpFrom(folder: string, last?: string): string[] {
  return folder === last || dirname(folder) === folder ? [folder] : [folder, ...foldersUpFrom(dirname(folder), last)];
}

export function assertWorkspace(workspace: string): void {
  if (isFolder(workspace)) return;
  throw new BelayError(
    'WorkspaceMissing',
    workspace
      ? `There is no folder at ${workspace}. If it has moved, point the session at its new place.`
      : 'The record of this session’s folder was lost. Point the session at its folder.',
  );
}
