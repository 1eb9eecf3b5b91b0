import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Comparison } from '#shared/api/git.ts';
import type { FilePlace } from './file-mentions.ts';
import { useSession } from './session-store.ts';
import { useSessions } from './sessions-store.ts';

/** What the inspector shows. `turnSeq` is the seq of a `user` event, and `seq` that of a `model_started`. */
export type InspectorView =
  | { tab: 'changes'; turnSeq?: number; against?: Comparison; path?: string }
  | { tab: 'call'; callId?: string }
  | { tab: 'intent' }
  | { tab: 'prompt'; seq?: number }
  | { tab: 'usage' }
  | { tab: 'preview' }
  | { tab: 'file' };

export type SettingsPage =
  'models' | 'router' | 'permissions' | 'project' | 'context' | 'limits' | 'mcp' | 'appearance';

interface Layout {
  /** The folder in which a new session would start. */
  workspace: string | null;
  recentFolders: string[];
  collapsedFolders: string[];
  sidebarOpen: boolean;
  inspector: InspectorView | null;
  /** What the inspector's File tab shows. Without it there is no such tab. */
  file?: FilePlace;
  terminalOpen: boolean;
  /** The job that the drawer was opened to show. */
  terminalJob?: string;
  settingsPage: SettingsPage | null;
  palette: 'commands' | 'files' | null;
  /** The window has no room for the sidebar and the inspector at once. */
  isNarrow: boolean;
  /** In pixels. */
  sizes: { sidebar: number; inspector: number; terminal: number };
}

const narrow = matchMedia('(width < 1120px)');

export const useLayout = create<Layout>()(
  persist(
    (): Layout => ({
      workspace: null,
      recentFolders: [],
      collapsedFolders: [],
      sidebarOpen: true,
      inspector: null,
      terminalOpen: false,
      settingsPage: null,
      palette: null,
      isNarrow: narrow.matches,
      sizes: { sidebar: 256, inspector: 480, terminal: 240 },
    }),
    {
      name: 'layout',
      partialize: ({ inspector, file, terminalOpen, terminalJob, settingsPage, palette, isNarrow, ...remembered }) =>
        remembered,
    },
  ),
);

/** Null closes the inspector. */
export function inspect(inspector: InspectorView | null): void {
  useLayout.setState({ inspector });
}

/** Opens a file of the workspace in the read-only viewer. */
export function showFile(file: FilePlace): void {
  useLayout.setState({ inspector: { tab: 'file' }, file });
}

export function showTerminal(terminalOpen: boolean, terminalJob?: string): void {
  useLayout.setState({ terminalOpen, terminalJob });
}

export function useShowsSidebar(): boolean {
  return useLayout(({ sidebarOpen, inspector, isNarrow }) => sidebarOpen && !(inspector && isNarrow));
}

/** In a narrow window it takes the inspector's place. */
export function showSidebar(sidebarOpen: boolean): void {
  useLayout.setState(({ inspector, isNarrow }) => ({
    sidebarOpen,
    inspector: sidebarOpen && isNarrow ? null : inspector,
  }));
}

export function openSettings(settingsPage: SettingsPage | null): void {
  useLayout.setState({ settingsPage });
}

/** The open session's folder, or else the one chosen for a new session. */
export function useWorkspace(): string | null {
  return useFolder('workspace');
}

/** The same, but for a worktree the folder that the user opened. */
export function useProject(): string | null {
  return useFolder('project');
}

function useFolder(which: 'workspace' | 'project'): string | null {
  const id = useSession((session) => session.id);
  const loaded = useSession(({ state }) => state[which]);
  // The list knows it while the session is still loading.
  const ofSession = useSessions(
    ({ sessions }) => loaded || (id && sessions?.find((session) => session.id === id)?.[which]),
  );
  const chosen = useLayout(({ workspace }) => workspace);
  return (id ? ofSession : chosen) || null;
}

/** The same, for code outside a component. */
export function currentWorkspace(): string | null {
  return useSession.getState().state.workspace || useLayout.getState().workspace;
}

// A call, turn or prompt means nothing in another session, but the tab stays. A file's tab goes with the file.
useSession.subscribe(({ id }, before) => {
  const { inspector } = useLayout.getState();
  if (id === before.id) return;
  useLayout.setState({
    inspector: id && inspector && inspector.tab !== 'file' ? { tab: inspector.tab } : null,
    file: undefined,
  });
});
narrow.addEventListener('change', ({ matches }) => useLayout.setState({ isNarrow: matches }));
