import { isAbsolute, relative, sep } from 'node:path';

export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== '..' && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** A real path as events and the model name it: relative with forward slashes inside the workspace, else absolute. */
export function workspacePath(workspace: string, path: string): string {
  return isInside(workspace, path) ? relative(workspace, path).replaceAll(sep, '/') || '.' : path;
}
