import type { SessionFolder } from '../log/folder.ts';
import { decodeText } from '../platform/encoding.ts';
import { countChangedLines } from '../platform/line-diff.ts';
import { mergeLines } from '../platform/line-merge.ts';
import { sha256 } from '../platform/text.ts';
import { isBinary } from '../workspace/file-content.ts';
import { readCopy } from './copies.ts';
import type { Transition } from './edit-history.ts';
import { type FileState, isFolderState, kindOf, sameContent, sameState } from './file-state.ts';

/** A session's saved copies, and beside them contents that are only in memory: the disk's, and the results of merges. */
export class Contents {
  readonly #folder: SessionFolder;
  readonly #unsaved = new Map<string, Buffer>();

  constructor(folder: SessionFolder) {
    this.#folder = folder;
  }

  /** Null where there is no file. Undefined where there is no copy of it. */
  of(state: FileState | null): Buffer | null | undefined {
    if (!state || isFolderState(state)) return null;
    return this.#unsaved.get(state.hash) ?? readCopy(this.#folder, state.hash);
  }

  add(content: Buffer): string {
    const hash = sha256(content);
    this.#unsaved.set(hash, content);
    return hash;
  }
}

/**
 * `state` with the change from `from` to `to` made to it, keeping what else has happened to it. Undefined where the
 * two collide.
 */
export function merge(
  contents: Contents,
  state: FileState | null,
  from: FileState | null,
  to: FileState | null,
): FileState | null | undefined {
  if (sameState(from, to)) return state;
  if (!state || !to || kindOf(state) !== kindOf(to)) {
    // A folder cannot be swapped for a file in one step, so a crash can leave neither.
    const isHalfSwapped = !state && from && to && isFolderState(from) !== isFolderState(to);
    if (sameContent(state, from) || sameContent(state, to) || isHalfSwapped) return to;
    return sameContent(from, to) ? state : undefined;
  }
  const access = mergeAccess(state, from && kindOf(from) === kindOf(to) ? from : null, to);
  if (sameContent(state, from) || sameContent(state, to)) return { hash: to.hash, ...access };
  if (sameContent(from, to)) return { hash: state.hash, ...access };

  const [base, ours, theirs] = [from, state, to].map((side) =>
    side && kindOf(side) === 'file' ? contents.of(side) : null,
  );
  if (!base || !ours || !theirs || [base, ours, theirs].some((bytes) => bytes.includes(0))) return undefined;
  // Latin-1 maps each byte to one character and back, so the file's own encoding does not matter.
  const merged = mergeLines(base.toString('latin1'), ours.toString('latin1'), theirs.toString('latin1'));
  return merged === undefined ? undefined : { hash: contents.add(Buffer.from(merged, 'latin1')), ...access };
}

/** `state` with `transitions` taken out of it, or with `redo` put back. */
export function mergeTransitions(
  contents: Contents,
  start: FileState | null,
  transitions: Transition[],
  redo = false,
): FileState | null | undefined {
  let state: FileState | null | undefined = start;
  for (const { before, after } of redo ? transitions : transitions.toReversed()) {
    if (state !== undefined)
      state = redo ? merge(contents, state, before, after) : merge(contents, state, after, before);
  }
  return state;
}

export function countLines(
  before: Buffer | null | undefined,
  after: Buffer | null | undefined,
): { added: number; removed: number } {
  const isText = [before, after].every((bytes) => bytes === null || (bytes && !isBinary(bytes)));
  return isText ? countChangedLines(decodeText(before ?? null), decodeText(after ?? null)) : { added: 0, removed: 0 };
}

function mergeAccess(state: FileState, from: FileState | null, to: FileState): Omit<FileState, 'hash'> {
  const rights = from?.rights === to.rights ? (state.rights ?? to.rights) : (to.rights ?? state.rights);
  return { mode: mergeModes(state.mode, from?.mode, to.mode), rights };
}

/** The bits that differ between `from` and `to` are set as in `to`. */
function mergeModes(mode: number | undefined, from: number | undefined, to: number | undefined): number | undefined {
  if (mode === undefined || to === undefined) return mode ?? to;
  const changed = (from ?? mode) ^ to;
  return (mode & ~changed) | (to & changed);
}
