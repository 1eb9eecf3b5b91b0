import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ifReadable, readPart } from '../platform/disk.ts';

// Tells one of git's files that a script has overwritten from one that git has changed. Names are relative to `.git`.

/** How each kind begins, in the repository itself or in the folder of one of its worktrees. */
const beginnings: [name: RegExp, text: RegExp][] = [
  [/^(worktrees\/[^/]+\/)?(HEAD$|refs\/)/, /^(ref: refs\/|[\da-f]{40,64}\s*$)/],
  [/^(worktrees\/[^/]+\/)?index$/, /^DIRC/],
  [/^(worktrees\/[^/]+\/)?logs\//, /^([\da-f]{40,64} [\da-f]{40}|$)/],
  [/^packed-refs$/, /^(# pack-refs|[\da-f]{40}|$)/],
];

/** Such a file is named after its content. */
export function isObjectFile(name: string): boolean {
  return /(^|\/)objects\/([\da-f]{2}\/[\da-f]{38,}|pack\/[\w.-]+\.(pack|idx))$/.test(name);
}

export function looseObjectsIn(common: string): string[] {
  const namesIn = (folder: string): string[] =>
    (ifReadable(() => readdirSync(join(common, folder))) ?? []).map((name) => `${folder}/${name}`);
  return namesIn('objects')
    .filter((name) => /\/..$/.test(name))
    .flatMap(namesIn)
    .filter(isObjectFile);
}

/** `copy` is the file as it was, if there was one. A file that cannot be read is left alone. */
export function isSpoilt(name: string, path: string, copy: string | undefined): boolean {
  if (copy && isObjectFile(name)) {
    const differs = (): boolean =>
      statSync(path).size !== statSync(copy).size || !readFileSync(path).equals(readFileSync(copy));
    return ifReadable(differs) ?? false;
  }
  const start = ifReadable(() => readPart(path, 0, 200));
  if (!start) return false;
  // A loose object is compressed, and zlib's first two bytes are a multiple of 31.
  if (isObjectFile(name)) return start.length < 2 || start.readUInt16BE() % 31 !== 0;
  return beginnings.find(([kind]) => kind.test(name))?.[1].test(start.toString()) === false;
}
