import type { SessionSummary } from '#shared/api/sessions.ts';

export type Row =
  | { kind: 'interrupted'; key: string }
  | { kind: 'folder'; key: string; name: string; workspace: string; isMissing: boolean; isCollapsed: boolean }
  | { kind: 'session'; key: string; session: SessionSummary; excerpt?: string };

/** Interrupted sessions, then each folder with its sessions. With `excerpts`, only the sessions that a search found. */
export function rowsOf(sessions: SessionSummary[], collapsed: string[], excerpts?: Map<string, string>): Row[] {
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

  const namesakes = Map.groupBy(byFolder.keys(), (path) => lastParts(path, 1));
  const nameOf = (path: string): string =>
    lastParts(path, namesakes.get(lastParts(path, 1))?.length === 1 ? 1 : 2) || 'Unknown folder';

  const folders = [...byFolder].flatMap(([workspace, inside]): Row[] => {
    const isCollapsed = !excerpts && collapsed.includes(workspace);
    const isMissing = inside.some((session) => session.workspaceMissing);
    // A closed folder still shows the sessions that work or wait.
    const visible = isCollapsed
      ? inside.filter(({ status }) => ['working', 'approval', 'question'].includes(status))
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

function lastParts(path: string, amount: number): string {
  return path.split(/[\\/]/).filter(Boolean).slice(-amount).join('/');
}

/** How long ago, in the fewest characters. Both times are in seconds. */
export function age(time: number, now: number): string {
  const units = { y: 31_536_000, mo: 2_592_000, d: 86_400, h: 3600, m: 60 };
  const unit = Object.entries(units).find(([, seconds]) => now - time >= seconds);
  return unit ? `${Math.floor((now - time) / unit[1])}${unit[0]}` : 'now';
}
