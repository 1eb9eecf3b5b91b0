import { Download, FolderInput, GitFork, Pencil, Trash2 } from 'lucide-react';
import { create } from 'zustand';
import type { SessionSummary } from '#shared/api/sessions.ts';
import { originOf } from '#shared/session/exploration.ts';
import type { MenuItem } from './commands.ts';
import { call } from './connection.ts';
import { discardDrafts } from './drafts.ts';
import { useLayout } from './layout-store.ts';
import { openSession, refreshSession, useSession } from './session-store.ts';
import { reloadSessions, useSessions } from './sessions-store.ts';
import { attempt, toast } from './toast.ts';

export type Named = Pick<SessionSummary, 'id' | 'title'>;

/** Sessions that are about to be pointed at another folder. `session` is the one that the user started from. */
export interface Move {
  from: string;
  to: string;
  session?: Named;
  all: Named[];
}

export type SessionQuestion = { kind: 'rename' | 'delete'; session: Named } | { kind: 'move'; move: Move };

export const useSessionDialog = create<{ open?: SessionQuestion }>(() => ({}));

export function titleOf({ title }: Named): string {
  return title || 'Untitled session';
}

export function askTo(kind: 'rename' | 'delete', session: Named): void {
  useSessionDialog.setState({ open: { kind, session } });
}

export function sessionMenu(session: Named): (MenuItem | 'separator')[] {
  return [
    { label: 'Rename…', icon: Pencil, onSelect: () => askTo('rename', session) },
    { label: 'Fork', icon: GitFork, onSelect: () => attempt(forkSession(session)) },
    { label: 'Export as Markdown…', icon: Download, onSelect: () => attempt(exportSession(session)) },
    { label: 'Change its folder…', icon: FolderInput, onSelect: () => attempt(changeFolder(session)) },
    'separator',
    { label: 'Delete…', icon: Trash2, danger: true, onSelect: () => askTo('delete', session) },
  ];
}

export async function forkSession({ id }: Named): Promise<void> {
  openSession((await call('session.fork', { id })).id);
  toast('This is the fork. It works on the same files as the original.');
  await reloadSessions();
}

export async function exportSession(session: Named): Promise<void> {
  const { markdown } = await call('session.export', { id: session.id });
  const stem = titleOf(session)
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .slice(0, 60)
    .trim();
  const path = await call('desktop.saveText', { name: `${stem || 'session'}.md`, text: markdown });
  if (path) toast(`Saved ${path}`);
}

export async function deleteSession({ id }: Named): Promise<void> {
  await call('session.delete', { id });
  const open = useSession.getState().id;
  if (open === id || originOf(open)?.sessionId === id) openSession(null);
  discardDrafts(id);
  await reloadSessions();
}

/** Asks where a folder went, and then whether to point its sessions there. */
export async function locateFolder(from: string, session?: Named): Promise<void> {
  const path = await call('desktop.pickFolder', {});
  if (!path) return;
  const to = await call('folder.resolve', { path });
  const inFolder = useSessions.getState().sessions?.filter(({ project }) => project === from) ?? [];
  // Sessions that have lost the record of their folder need not have had the same one.
  const all = !from && session ? [session] : inFolder;
  useSessionDialog.setState({ open: { kind: 'move', move: { from, to, session, all } } });
}

function changeFolder(session: Named): Promise<void> {
  return locateFolder(useSessions.getState().sessions?.find(({ id }) => id === session.id)?.project ?? '', session);
}

export async function moveSessions(sessions: Named[], { from, to, all }: Move): Promise<void> {
  for (const { id } of sessions) await attempt(call('session.move', { id, workspace: to }));
  if (sessions.length === all.length) {
    useLayout.setState((layout) => ({
      workspace: layout.workspace === from ? to : layout.workspace,
      recentFolders: layout.recentFolders.filter((path) => path !== from),
    }));
  }
  await Promise.all([reloadSessions(), refreshSession()]);
}
