import type { CallChanges, FileVersions, Hunk, ShownVersions } from '#shared/api/changes.ts';
import type { SessionFolder } from '../log/folder.ts';
import { decodeText } from '../platform/encoding.ts';
import { imageTypeOf } from '../platform/images.ts';
import { type LineEdit, lineEdits, linesWithEndings, unifiedDiff } from '../platform/line-diff.ts';
import type { Secrets } from '../platform/secrets.ts';
import { keepEnds } from '../platform/text.ts';
import { isBinary } from '../workspace/file-content.ts';
import { listFiles, netChange, revisionOf } from './changes.ts';
import { readDisk } from './disk-state.ts';
import type { Transition } from './edit-history.ts';
import { FileHistory } from './file-history.ts';
import { kindOf, sameContent } from './file-state.ts';
import { Contents } from './merge.ts';
import { learnSavedSecrets } from './saved-secrets.ts';
import { changedIn, notCoveredIn, requireChanged, type Span } from './span.ts';

const maxDiffBytes = 90_000;

/** The two versions of a file that a span lies between, as they can be shown. */
export function fileVersions(span: Span, path: string, secrets: Secrets): FileVersions {
  const all = changedIn(span);
  const { file } = requireChanged(all, path);
  const contents = new Contents(span.folder);
  const net = netChange(contents, all, path) ?? { before: null, after: null, isMixed: false };
  const facts = {
    isCurrent: sameContent(readDisk(file).state, net.after),
    isMixed: net.isMixed,
    revision: revisionOf(net),
  };
  const [before, after] = [contents.of(net.before), contents.of(net.after)];
  if (before === undefined || after === undefined) {
    return { ...facts, kind: 'unavailable', why: 'Belay has no saved copy of this change.' };
  }
  learnSavedSecrets(span.folder, secrets);
  const shown = showVersions(before, after, secrets);
  if (shown.kind !== 'text') return { ...facts, ...shown };
  const hunks = hunksOf(contents, net).map(({ start, end, lines }): Hunk => {
    return { line: start + 1, added: end - start, removed: lines.length };
  });
  return { ...facts, ...shown, hunks };
}

/** As images, sizes or masked text. Null is no file. */
export function showVersions(before: Buffer | null, after: Buffer | null, secrets: Secrets): ShownVersions {
  const present = [before, after].filter((bytes) => bytes !== null);
  if (present.length > 0 && present.every(imageTypeOf)) {
    const address = (bytes: Buffer | null): string | undefined =>
      bytes ? `data:${imageTypeOf(bytes)};base64,${bytes.toString('base64')}` : undefined;
    return { kind: 'image', before: address(before), after: address(after) };
  }
  if (present.some(isBinary)) return { kind: 'binary', beforeBytes: before?.length, afterBytes: after?.length };
  const text = (bytes: Buffer | null): string => secrets.redact(decodeText(bytes));
  return { kind: 'text', before: text(before), after: text(after), hunks: [] };
}

/** Each as the edit to the later version that takes it back, in Latin-1, which keeps every byte. */
export function hunksOf(contents: Contents, { before, after }: Transition): LineEdit[] {
  const [old, fresh] = [before, after].map((state) => (state && kindOf(state) === 'file' ? contents.of(state) : null));
  // In UTF-16, a line does not end at the byte that a line feed is in other encodings.
  if (!old || !fresh || old.includes(0) || fresh.includes(0)) return [];
  return lineEdits(linesWithEndings(fresh.toString('latin1')), linesWithEndings(old.toString('latin1')));
}

export function callChanges(span: Span, secrets: Secrets): CallChanges {
  const all = changedIn(span);
  learnSavedSecrets(span.folder, secrets);
  let room = maxDiffBytes;
  const files = listFiles(span, all).map((file) => {
    const contents = new Contents(span.folder);
    const net = room > 0 && file.added + file.removed > 0 && netChange(contents, all, file.path);
    const [before, after] = net ? [contents.of(net.before), contents.of(net.after)] : [];
    if (before === undefined || after === undefined) return file;
    const text = (bytes: Buffer | null): string => secrets.redact(decodeText(bytes));
    const diff = keepEnds(unifiedDiff(file.path, text(before), text(after)), maxDiffBytes / 3);
    room -= diff.length;
    return { ...file, diff };
  });
  return { files, notCovered: notCoveredIn(span) };
}

export function callsWithChanges(folder: SessionFolder): Set<string> {
  return new Set(FileHistory.of(folder).pathsByCall.keys());
}

/** The added and removed lines of the diffs that `callChanges` gives, each with its sign. */
export function changedLines(span: Span, secrets: Secrets): string {
  const hunks = callChanges(span, secrets).files.map(({ diff = '' }) => diff.slice(Math.max(0, diff.search(/^@@ /m))));
  return hunks.flatMap((text) => text.split('\n').filter((line) => /^[+-]/.test(line))).join('\n');
}
