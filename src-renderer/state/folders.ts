import { useMemo } from 'react';
import { bridge, call } from './connection.ts';
import { useLayout } from './layout-store.ts';
import { useSampleRoot } from './sample.ts';
import { folderNames } from './session-rows.ts';
import { openSession } from './session-store.ts';
import { useSessions } from './sessions-store.ts';
import { attempt } from './toast.ts';

const recentFolderLimit = 8;

/** Gives the function that names a folder, so that no two which the window knows look alike. */
export function useFolderName(): (path: string) => string {
  const opened = useLayout((layout) => layout.recentFolders);
  const sessions = useSessions((store) => store.sessions);
  return useMemo(() => folderNames([...opened, ...(sessions ?? []).map(({ project }) => project)]), [opened, sessions]);
}

/** Shows the new-session screen for the folder at `path`. */
export async function startIn(path: string): Promise<void> {
  enterFolder(await call('folder.resolve', { path }));
}

/** The same, for what is already a real path. */
export function enterFolder(workspace: string): void {
  useLayout.setState(({ recentFolders }) => ({
    workspace,
    inspector: null,
    recentFolders: [...new Set([workspace, ...recentFolders])].slice(0, recentFolderLimit),
  }));
  openSession(null);
}

export async function chooseFolder(): Promise<void> {
  const path = await call('desktop.pickFolder', {});
  if (path) await startIn(path);
}

/** The folders that were opened here, then those of other sessions, such as the CLI's. */
export function useRecentFolders(): string[] {
  const opened = useLayout((layout) => layout.recentFolders);
  const sessions = useSessions((store) => store.sessions) ?? [];
  const used = sessions.filter((session) => session.project && !session.workspaceMissing).map(({ project }) => project);
  const sampleRoot = useSampleRoot();
  return [...new Set([...opened, ...used])]
    .filter((path) => !(sampleRoot && path.startsWith(sampleRoot)))
    .slice(0, recentFolderLimit);
}

/** A folder that is dropped anywhere on the window opens, unless a pane took the drop first. */
export function acceptDroppedFolders(): void {
  window.addEventListener('dragover', (event) => event.dataTransfer?.types.includes('Files') && event.preventDefault());
  window.addEventListener('drop', (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file || event.defaultPrevented) return;
    event.preventDefault();
    void attempt(startIn(bridge.pathOf(file)));
  });
}
