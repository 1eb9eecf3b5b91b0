import type { ChangedFile, ChangedTurn } from '#shared/api/changes.ts';
import { type MadeStep, type Transition, transitionsOf } from './edit-history.ts';
import { FileHistory } from './file-history.ts';
import { type FileState, foldersAbove, isFolderState, kindOf, sameContent, sameState } from './file-state.ts';
import { Contents, countLines, mergeTransitions } from './merge.ts';
import { type Changed, changedIn, earlierNames, notCoveredIn, type Span } from './span.ts';

/** What a span's changes to one path come to. */
export interface NetChange extends Transition {
  from?: string;
  /** Those that stand or, when none does, those that a redo would bring back. */
  edits: MadeStep[];
  undone: boolean;
  isMixed: boolean;
}

/** The window asks again at every change of a run. */
const counted = new Map<string, { added: number; removed: number }>();
const maxRemembered = 20_000;

/** The paths that differ for the agent's work. One that it made and then deleted does not. */
export function listFiles(span: Span, all = changedIn(span)): ChangedFile[] {
  const files = [...all.keys()].flatMap((path) => {
    const contents = new Contents(span.folder);
    const net = netChange(contents, all, path);
    return net && (net.from || !sameState(net.before, net.after)) ? describe(contents, path, net) : [];
  });
  // A move is listed under its new name, and a folder only if nothing in it is listed.
  const sources = new Set(files.map(({ from }) => from));
  const filled = new Set(files.flatMap(({ path }) => foldersAbove(path)));
  return files.filter(({ path, kind, status }) =>
    kind === 'folder' ? status === 'edited' || !filled.has(path) : !sources.has(path),
  );
}

export function listTurns(session: Span, all = changedIn(session)): ChangedTurn[] {
  const byTurn = new Map<number, Map<string, Changed>>();
  for (const changed of all.values()) {
    for (const edit of changed.edits) {
      const inTurn = byTurn.get(edit.turn) ?? new Map<string, Changed>();
      const entry = inTurn.get(changed.path) ?? { ...changed, edits: [] };
      entry.edits.push(edit);
      byTurn.set(edit.turn, inTurn.set(changed.path, entry));
    }
  }
  return [...FileHistory.of(session.folder).requests]
    .map(([turn, request]) => {
      const inTurn = byTurn.get(turn) ?? new Map<string, Changed>();
      const undoneAt = [...inTurn.values()]
        .flatMap(({ history, edits }) =>
          edits.map((edit) => (history.stands(edit) ? 0 : history.lastToggled(edit.seq))),
        )
        .reduce((latest, seq) => Math.max(latest, seq), 0);
      const notCovered = notCoveredIn({ ...session, turn });
      return { turn, request, files: listFiles(session, inTurn), notCovered, ...(undoneAt > 0 && { undoneAt }) };
    })
    .filter(({ files }) => files.length > 0);
}

/** A file that was moved is compared with what it was under its first name. */
export function netChange(contents: Contents, all: Map<string, Changed>, path: string): NetChange | undefined {
  const net = netAtPath(contents, all.get(path));
  if (!net || net.before || !net.after) return net;
  for (const from of earlierNames(all, path)) {
    const source = netAtPath(contents, all.get(from));
    if (source?.before && !source.after && source.undone === net.undone) return { ...net, from, before: source.before };
  }
  return net;
}

export function revisionOf({ before, after }: Transition): string {
  return [before, after].map((state) => `${state?.hash.slice(0, 16)}:${state?.mode}`).join(' ');
}

/** Where someone else changed the file between two edits, their lines go into both versions, and so out of the diff. */
function netAtPath(contents: Contents, changed: Changed | undefined): NetChange | undefined {
  if (!changed) return undefined;
  const { history } = changed;
  const standing = changed.edits.filter((edit) => history.stands(edit));
  const edits = standing.length > 0 ? standing : history.redoable(changed.edits);
  const transitions = transitionsOf(edits);
  const [first, last] = [transitions[0], transitions.at(-1)];
  if (!first || !last) return undefined;
  const without = mergeTransitions(contents, last.before, transitions.slice(0, -1));
  const isMixed = without === undefined;
  return { before: isMixed ? first.before : without, after: last.after, edits, undone: standing.length === 0, isMixed };
}

function describe(contents: Contents, path: string, net: NetChange): ChangedFile {
  const { from, edits, undone } = net;
  // Where a file and a folder have swapped places, it is the file that came or went.
  const unlessSwapped = (state: FileState | null, other: FileState | null): FileState | null =>
    isFolderState(state) && other && !isFolderState(other) ? null : state;
  const [before, after] = [unlessSwapped(net.before, net.after), unlessSwapped(net.after, net.before)];
  const octal = ({ mode = 0 }: FileState): string => (mode & 0o7777).toString(8);
  const hasNewMode = before?.mode && after?.mode && before.mode !== after.mode && kindOf(before) === kindOf(after);
  return {
    path,
    status: from ? 'renamed' : !before ? 'created' : !after ? 'deleted' : 'edited',
    kind: kindOf(after ?? before ?? {}),
    ...(from && { from }),
    ...(hasNewMode && { mode: { before: octal(before), after: octal(after) } }),
    ...netLines(contents, net),
    undone,
    ...(edits.some(({ change }) => change.unsure) && { unsure: true }),
    ...(edits.some(({ change }) => change.ignored) && { ignored: true }),
    revision: revisionOf(net),
  };
}

/** A line that was edited twice counts once. */
function netLines(contents: Contents, net: NetChange): { added: number; removed: number } {
  const [only, second] = net.edits;
  if (sameContent(net.before, net.after)) return { added: 0, removed: 0 };
  if (only && !second && !only.change.from) return { added: only.change.added, removed: only.change.removed };
  const key = revisionOf(net);
  if (counted.size >= maxRemembered) counted.clear();
  const lines = counted.get(key) ?? countLines(contents.of(net.before), contents.of(net.after));
  counted.set(key, lines);
  return lines;
}
