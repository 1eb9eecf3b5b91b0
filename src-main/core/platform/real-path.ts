import { lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, resolve, sep } from 'node:path';
import { ifPresent } from './disk.ts';

/**
 * `path` with every link followed, even where the file, its folders or a link's target do not exist yet. What exists is
 * spelled as on the disk: in its own case, and on Windows without short names such as `PROGRA~1`. It throws when the
 * system refuses to follow the path.
 */
export function realPath(path: string): string {
  const existing = ifPresent(() => realpathSync.native(path));
  if (existing || dirname(path) === path) return existing ?? path;
  const folder = realPath(dirname(path));
  const entry = join(folder, basename(path));
  const isLink = ifPresent(() => lstatSync(entry))?.isSymbolicLink();
  const target = isLink ? resolve(folder, readlinkSync(entry)) : entry;
  return target === entry ? entry : realPath(target);
}

/**
 * The same for a path that is only compared and never opened. Where it cannot be followed, its nearest real parent
 * decides. `name` is not normalised first, because `link/..` is the parent of the link's target.
 */
export function nearestRealPath(folder: string, name = folder): string {
  const path = isAbsolute(name) ? name : folder + sep + name;
  try {
    return realPath(path);
  } catch {
    return dirname(path) === path ? path : join(nearestRealPath(dirname(path)), basename(path));
  }
}
