import { byteLength } from '../platform/text.ts';

/** As many of the first `lines` as fit in `bytes`. */
export function fitLines(lines: string[], bytes: number): string[] {
  let free = bytes;
  const firstTooMany = lines.findIndex((line) => {
    free -= byteLength(line) + 1;
    return free < 0;
  });
  return lines.slice(0, firstTooMany < 0 ? undefined : firstTooMany);
}
