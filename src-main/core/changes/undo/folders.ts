import { readdirSync } from 'node:fs';
import { resolve } from 'node:path';
import { ifReadable } from '../../platform/disk.ts';
import { readDisk } from '../disk-state.ts';
import { foldersAbove, isFolderState } from '../file-state.ts';
import type { Reversal } from './reversal.ts';

/** A folder goes only once it is empty, and a file comes only where its folders can be. `reversals` are sorted by path. */
export function withFoldersSettled(root: string, reversals: Reversal[]): Reversal[] {
  const byPath = new Map(reversals.map((reversal) => [reversal.path, reversal]));
  const leave = (reversal: Reversal, left: string): unknown =>
    Object.assign(reversal, { result: reversal.present, left, conflict: undefined });
  const inTheWay = new Set(reversals.filter(({ result }) => result && !isFolderState(result)));
  const needed = new Set<string>();
  for (const reversal of reversals.toReversed()) {
    const { path, file, present, result } = reversal;
    if (isFolderState(present) && !isFolderState(result)) {
      const names = ifReadable(() => readdirSync(file));
      const staysFilled = needed.has(path) || names?.some((name) => byPath.get(`${path}/${name}`)?.result !== null);
      if (!names) leave(reversal, 'It is a folder that cannot be read.');
      else if (staysFilled) leave(reversal, 'It is a folder that holds other files.');
    }
    if (reversal.result) for (const folder of foldersAbove(path)) needed.add(folder);
  }
  const blocks = (folder: string): boolean => {
    const planned = byPath.get(folder);
    const state = planned ? planned.result : readDisk(resolve(root, folder)).state;
    return state !== null && !isFolderState(state);
  };
  const blocking = new Set([...needed].filter(blocks));
  for (const reversal of reversals) {
    const blocker = reversal.result && foldersAbove(reversal.path).find((folder) => blocking.has(folder));
    if (blocker) leave(reversal, `A file or a link has taken the place of ${blocker}.`);
  }
  // A folder that stays for the sake of a file that is listed needs no line of its own, unless it keeps out a file.
  const above = new Set(reversals.flatMap(({ path }) => foldersAbove(path)));
  return reversals.filter(
    (one) => !(one.left && !one.conflict && isFolderState(one.present) && above.has(one.path) && !inTheWay.has(one)),
  );
}
