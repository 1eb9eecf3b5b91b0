import { Download, GitFork, Pencil, Trash2 } from 'lucide-react';
import { create } from 'zustand';
import type { SessionSummary } from '#shared/api/sessions.ts';
import type { MenuItem } from './commands.ts';
import { call } from './connection.ts';
import { discardDrafts } from './drafts.ts';
import { useLayout } from './layout-store.ts';
import { openSession, refreshSession, useSession } from './session-store.ts';
import { reloadSessions, useSessions } from './sessions-store.ts';
import { attempt, toast } from './toast.ts';

export type Named = Pick<SessionSummary, 'id' | 'title'>;

export const useSessionDialog = create<{ open?: { kind: 'rename' | 'delete'; session: Named } }>(() => ({}));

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
  if (useSession.getState().id === id) openSession(null);
  discardDrafts(id);
  await reloadSessions();
}

/** Asks where a folder went, and points all of its sessions there. */
export async function locateFolder(missing: string): Promise<void> {
  const workspace = await call('desktop.pickFolder', {});
  if (!workspace) return;
  const inFolder = useSessions.getState().sessions?.filter((session) => session.project === missing) ?? [];
  // Sessions that have lost the record of their folder need not have had the same one.
  const open = missing ? undefined : inFolder.find(({ id }) => id === useSession.getState().id);
  const stranded = open ? [open] : inFolder;
  for (const { id } of stranded) await attempt(call('session.move', { id, workspace }));
  const found = await call('folder.resolve', { path: workspace });
  useLayout.setState((layout) => ({
    workspace: layout.workspace === missing ? found : layout.workspace,
    recentFolders: layout.recentFolders.filter((path) => path !== missing),
  }));
  await Promise.all([reloadSessions(), refreshSession()]);
}
