import type { SessionSummary } from '#shared/api/sessions.ts';

export type Row =
  | { kind: 'interrupted'; key: string }
  | { kind: 'folder'; key: string; name: string; workspace: string; isMissing: boolean; isCollapsed: boolean }
  | { kind: 'session'; key: string; session: SessionSummary; excerpt?: string };

interface ListView {
  /** The folders that are closed. */
  collapsed?: string[];
  /** The sessions that a closed folder shows whatever their status: the open one, and those with news. */
  noticed?: (string | null)[];
  /** By session. With them, only the sessions that a search found are listed. */
  excerpts?: Map<string, string>;
}

/** Interrupted sessions, then each folder with its sessions. */
export function rowsOf(sessions: SessionSummary[], { collapsed = [], noticed = [], excerpts }: ListView): Row[] {
  const rowOf = (session: SessionSummary): Row => ({
    kind: 'session',
    key: session.id,
    session,
    excerpt: excerpts?.get(session.id),
  });
  const shown = excerpts ? sessions.filter(({ id }) => excerpts.has(id)) : sessions;
  const interrupted = shown.filter(isInterrupted).map(rowOf);
  const byFolder = Map.groupBy(
    shown.filter((session) => !isInterrupted(session)),
    ({ project }) => project,
  );

  const nameOf = folderNames(sessions.map(({ project }) => project));

  const folders = [...byFolder].flatMap(([workspace, inside]): Row[] => {
    const isCollapsed = !excerpts && collapsed.includes(workspace);
    const isMissing = inside.some((session) => session.workspaceMissing);
    const visible = isCollapsed
      ? inside.filter(({ id, status }) => status !== 'resting' || noticed.includes(id))
      : inside;
    return [
      { kind: 'folder', key: `folder ${workspace}`, name: nameOf(workspace), workspace, isMissing, isCollapsed },
      ...visible.map(rowOf),
    ];
  });
  return interrupted.length > 0 ? [{ kind: 'interrupted', key: 'interrupted' }, ...interrupted, ...folders] : folders;
}

export function isInterrupted({ status }: SessionSummary): boolean {
  return status === 'review' || status === 'interrupted';
}

/** Names a folder by as much of its path as tells it from the others: `shop/web` beside `blog/web`. */
export function folderNames(paths: string[]): (path: string) => string {
  const namesakes = Map.groupBy(new Set(paths), (path) => lastParts(path, 1));
  return (path) => {
    const others = namesakes.get(lastParts(path, 1))?.filter((other) => other !== path) ?? [];
    const isShared = (amount: number): boolean =>
      others.some((other) => lastParts(other, amount) === lastParts(path, amount));
    let amount = 1;
    while (isShared(amount) && lastParts(path, amount + 1) !== lastParts(path, amount)) amount++;
    return lastParts(path, amount) || path || 'Unknown folder';
  };
}

function lastParts(path: string, amount: number): string {
  return path.split(/[\\/]/).filter(Boolean).slice(-amount).join('/');
}

/** How long ago, in the fewest characters. Both times are in seconds. */
export function age(time: number, now: number): string {
  const units = { y: 31_536_000, mo: 2_592_000, d: 86_400, h: 3600, m: 60 };
  const unit = Object.entries(units).find(([, seconds]) => now - time >= seconds);
  return unit ? `${Math.floor((now - time) / unit[1])}${unit[0]}` : 'now';
}
