import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ifReadable } from '../../platform/disk.ts';
import type { Pace } from '../../platform/pace.ts';
import { whyFolderIsLeftOut } from '../../workspace/generated-folders.ts';
import { statIfPresent } from '../file-state.ts';

export interface Size {
  entries: number;
  bytes: number;
}

/**
 * Which of some new folders do not fit in `room`, found from metadata before anything is copied. The smallest get in
 * first. It gives up once more than `maxLeftOut` are known not to fit.
 */
export async function foldersThatDoNotFit(
  folders: string[],
  room: Size,
  { maxFileBytes, maxLeftOut, pace }: { maxFileBytes: number; maxLeftOut: number; pace: Pace },
): Promise<{ tooLarge: string[]; bytes: number }> {
  const fits = ({ entries, bytes }: Size): boolean => entries <= room.entries && bytes <= room.bytes;

  async function measure(top: string): Promise<Size> {
    const size = { entries: 1, bytes: 0 };
    const waiting = [top];
    for (let folder = waiting.pop(); folder && fits(size); folder = waiting.pop()) {
      if (whyFolderIsLeftOut(folder)) continue;
      for (const entry of ifReadable(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
        const path = join(folder, entry.name);
        const bytes = entry.isFile() ? sizeIfReadable(path) : 0;
        if (entry.isDirectory()) waiting.push(path);
        size.entries++;
        size.bytes += bytes > maxFileBytes ? 0 : bytes;
        await pace.yieldIfDue();
      }
    }
    return size;
  }

  const measured: (Size & { folder: string })[] = [];
  const tooLarge: string[] = [];
  for (const folder of folders) {
    const size = await measure(folder);
    if (fits(size)) measured.push({ folder, ...size });
    else if (tooLarge.push(folder) > maxLeftOut) return { tooLarge, bytes: 0 };
  }
  const share = ({ entries, bytes }: Size): number => Math.max(entries / (room.entries + 1), bytes / (room.bytes + 1));
  let total = { entries: 0, bytes: 0 };
  for (const { folder, entries, bytes } of measured.sort((a, b) => share(a) - share(b))) {
    const next = { entries: total.entries + entries, bytes: total.bytes + bytes };
    if (fits(next)) total = next;
    else tooLarge.push(folder);
  }
  return { tooLarge, bytes: total.bytes };
}

export function sizeIfReadable(file: string): number {
  return ifReadable(() => statIfPresent(file)?.size) ?? 0;
}
