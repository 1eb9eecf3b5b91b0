import { call } from '../connection/connection.ts';
import { openSession } from '../session/session-store.ts';
import { useLayout } from './layout-store.ts';

const recentFolderLimit = 8;

export function folderName(path: string): string {
  return path.split(/[\\/]/).findLast(Boolean) ?? path;
}

/** Shows the new-session screen for the folder at `path`. */
export async function startIn(path: string): Promise<void> {
  const workspace = await call('folder.resolve', { path });
  useLayout.setState(({ recentFolders }) => ({
    workspace,
    recentFolders: [...new Set([workspace, ...recentFolders])].slice(0, recentFolderLimit),
  }));
  openSession(null);
}

export async function chooseFolder(): Promise<void> {
  const path = await call('desktop.pickFolder', {});
  if (path) await startIn(path);
}
