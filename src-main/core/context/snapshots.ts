import { isAbsolute } from 'node:path';
import type { Session } from '../log/session.ts';
import { isGitInternal, isSecretFile } from '../policy/sensitive-paths.ts';
import { snapshotFile } from '../workspace/snapshot.ts';
import type { Context } from './context.ts';
import { type Entry, type Shown, shownIn } from './entries.ts';
import { type Room, textBytes } from './room.ts';

interface Snapshot {
  shown: Shown;
  text: string;
}

/** The files in use as they now are, but for those that `tail` shows. */
export function takeSnapshots(
  { state, secrets }: Session,
  { ledger }: Context,
  inUse: Shown[],
  tail: Entry[],
  room: Room,
): Snapshot[] {
  const inTail = new Set(shownIn(tail).map(({ seq, path }) => `${seq} ${path}`));
  const snapshots: Snapshot[] = [];
  for (const { path, lines, seq } of inUse) {
    if (inTail.has(`${seq} ${path}`)) continue;
    const file = snapshotFile(state.workspace, path, lines, room.left, (text) => secrets.redact(text));
    if (!file) continue;
    const known = ledger.files.get(path);
    const hasChanged = file.read.hash !== known?.hash;
    // The user agreed to the model's seeing such a file as it was then.
    if (hasChanged && (isAbsolute(path) || isSecretFile(path) || isGitInternal(path))) continue;
    const part = file.read.lines ? `, lines ${file.read.lines.join(' to ')}` : '';
    const how =
      file.read.hash === known?.hashAfterCommand ? 'your command changed it' : 'it has changed since you saw it';
    const text = `## File ${path}${part}${hasChanged ? ` (${how})` : ''}\n${file.text}`;
    const bytes = textBytes(text);
    if (room.take(bytes)) snapshots.push({ shown: { ...file.read, seq, bytes }, text });
  }
  return snapshots.sort((a, b) => a.shown.seq - b.shown.seq);
}
