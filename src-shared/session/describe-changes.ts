import type { Data, LeftOutReason, TrackedChange } from '../events/index.ts';
import { count } from '../format.ts';

type Changed = Data<'files_changed'>;

const leftOutNames: Record<LeftOutReason, string> = {
  repository: 'a repository',
  rebuilt: 'installed packages',
  cache: 'a cache',
  large: 'too large',
  no_room: 'too large',
  unreadable: 'unreadable',
};

/** A file's name may hold a line break or a terminal's escape, which must not pass for Belay's own output. */
export function printable(name: string): string {
  return name.replace(/\p{Cc}/gu, (character) => JSON.stringify(character).slice(1, -1));
}

/** The first `limit` names, and a count of the rest. */
export function listSome(names: string[], limit: number): string {
  const rest = names.length - limit;
  return names.slice(0, limit).map(printable).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

/** A move is logged as two changes and counts as one. */
export function withoutMoveSources<Change extends Pick<TrackedChange, 'path' | 'from'>>(changes: Change[]): Change[] {
  const sources = new Set(changes.map(({ from }) => from));
  return changes.filter(({ path }) => !sources.has(path));
}

/** Such as `3 files changed: a.ts, b.ts (new), old.ts -> new.ts`. Source files come before ignored ones. */
export function describeChanges(changes: TrackedChange[], limit: number): string | undefined {
  const shown = withoutMoveSources(changes).sort((a, b) => Number(a.ignored ?? 0) - Number(b.ignored ?? 0));
  if (shown.length === 0) return undefined;
  const names = shown.map(({ path, from, before, after }) => {
    if (from) return `${from} -> ${path}`;
    return path + (before === null ? ' (new)' : after === null ? ' (deleted)' : before === after ? ' (mode)' : '');
  });
  return `${count(shown.length, 'file')} changed: ${listSome(names, limit)}`;
}

/** Sentences on what these calls did that undo cannot take back. */
export function describeNotCovered(calls: Pick<Changed, 'left_out' | 'head' | 'untracked'>[]): string[] {
  const leftOut = calls.flatMap(({ left_out = [] }) => left_out);
  const names = [...new Set(leftOut.map(({ path, reason }) => `${path} (${leftOutNames[reason] ?? reason})`))];
  const heads = calls.flatMap(({ head }) => head ?? []);
  const [from, to] = [heads[0]?.before, heads.at(-1)?.after];
  return [
    ...new Set(
      calls.flatMap(({ untracked }) => (untracked ? `Changes by commands were not tracked. ${untracked}` : [])),
    ),
    ...(names.length > 0 ? [`Changed with no copy for undo: ${listSome(names, 10)}.`] : []),
    ...(from === to ? [] : [`HEAD moved from ${from} to ${to}. Undo leaves commits and branches as they are.`]),
  ];
}

export function describeFilesChanged(changed: Changed, limit: number): string[] {
  const unsure = changed.changes.filter(({ unsure, ignored }) => unsure && !ignored).map(({ path }) => path);
  const doubt = unsure.length > 0 ? `Someone else may have changed ${listSome(unsure, limit)} meanwhile.` : [];
  return [describeChanges(changed.changes, limit) ?? [], doubt, describeNotCovered([changed])].flat();
}
