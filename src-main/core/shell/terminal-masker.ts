import { escapeCode, unfinishedEscape } from '#shared/screen.ts';
import type { MaskingStream, Secrets } from '../platform/secrets.ts';

const maxEscapeLength = 4096;
const unit = new RegExp(`(${escapeCode.source})`);

/**
 * Masks a raw terminal stream, where colour codes may stand inside a secret, as they do when grep highlights part of one.
 * The pieces that it returns hold only whole escape codes.
 */
export function terminalMasker(secrets: Secrets): MaskingStream {
  const literal = secrets.stream();
  let held = '';

  function maskShown(raw: string, last: boolean): string {
    const open = last ? undefined : unfinishedEscape.exec(raw.slice(-maxEscapeLength))?.[0];
    const whole = raw.slice(0, raw.length - (open?.length ?? 0));
    const shown = whole.replace(escapeCode, '');
    const stream = secrets.stream();
    const safe = stream.push(shown);
    const undecided = stream.end();
    if (safe + undecided !== shown) {
      // The piece that holds a secret loses its colours.
      held = last ? '' : undecided + (open ?? '');
      return last ? safe + undecided : safe;
    }
    const cut = last ? raw.length : startOfLast(whole, undecided.length);
    // Endless escape codes after what may be the start of a secret must not pile up.
    held = raw.length - cut > 16 * maxEscapeLength ? undecided + (open ?? '') : raw.slice(cut);
    return raw.slice(0, cut);
  }

  return {
    push: (piece) => maskShown(held + literal.push(piece), false),
    end: () => maskShown(held + literal.end(), true),
  };
}

/** Where the last `length` visible characters begin. */
function startOfLast(raw: string, length: number): number {
  if (length === 0) return raw.length;
  let [start, missing] = [raw.length, length];
  // The parts alternate between text and escape codes, with text at both ends.
  for (const [index, part] of raw.split(unit).reverse().entries()) {
    if (index % 2 === 0 && part.length >= missing) return start - missing;
    if (index % 2 === 0) missing -= part.length;
    start -= part.length;
  }
  return 0;
}
