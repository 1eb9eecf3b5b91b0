import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';

/** Every path under `dir` but `.git`, with its mode and its bytes or its link's target. */
export function treeOf(dir: string, under = '', tree: Record<string, string> = {}) {
  for (const name of readdirSync(join(dir, under)).sort()) {
    if (name === '.git') continue;
    const path = under ? `${under}/${name}` : name;
    const file = join(dir, path);
    const stats = lstatSync(file);
    const content = stats.isSymbolicLink() ? readlinkSync(file) : stats.isFile() ? readFileSync(file, 'latin1') : '';
    tree[path] = `${stats.mode.toString(8)} ${content}`;
    if (stats.isDirectory()) treeOf(dir, path, tree);
  }
  return tree;
}

/** The paths at which two trees differ, sorted. */
export function differences(a: Record<string, string>, b: Record<string, string>) {
  return [...new Set([...Object.keys(a), ...Object.keys(b)])].filter((path) => a[path] !== b[path]).sort();
}
