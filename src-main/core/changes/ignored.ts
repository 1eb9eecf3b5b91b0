import { join } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { decodeText } from '../platform/encoding.ts';
import { readDisk } from './disk-state.ts';
import { foldersAbove } from './file-state.ts';

/** Tells whether the root's `.gitignore` files, as they are now, name a path. It needs no repository. */
export function ignoreTest(root: string): (path: string, isFolder: boolean) => boolean {
  const rulesByFolder = new Map<string, Ignore>();
  function rulesIn(folder: string): Ignore {
    const read = (): string => decodeText(readDisk(join(root, folder, '.gitignore')).content ?? null);
    const rules =
      rulesByFolder.get(folder) ??
      ignore({ ignorecase: process.platform !== 'linux', allowRelativePaths: true }).add(read());
    rulesByFolder.set(folder, rules);
    return rules;
  }
  return (path, isFolder) => {
    // The nearest file with a rule for it decides.
    for (const folder of [...foldersAbove(path), '']) {
      const { ignored, unignored } = rulesIn(folder).test(
        path.slice(folder ? folder.length + 1 : 0) + (isFolder ? '/' : ''),
      );
      if (ignored || unignored) return ignored;
    }
    return false;
  };
}
