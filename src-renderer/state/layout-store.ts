import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import type { Comparison } from '#shared/api/git.ts';
import { useSession } from './session-store.ts';
import { useSessions } from './sessions-store.ts';

/** What the inspector shows. `turnSeq` is the seq of a `user` event, and `seq` that of a `model_started`. */
export type InspectorView =
  | { tab: 'changes'; turnSeq?: number; against?: Comparison; path?: string }
  | { tab: 'call'; callId?: string }
  | { tab: 'intent' }
  | { tab: 'request'; seq?: number }
  | { tab: 'usage' };

export type SettingsPage =
  'models' | 'router' | 'permissions' | 'project' | 'context' | 'limits' | 'mcp' | 'appearance';

interface Layout {
  /** The folder in which a new session would start. */
  workspace: string | null;
  recentFolders: string[];
  collapsedFolders: string[];
  sidebarOpen: boolean;
  inspector: InspectorView | null;
  terminalOpen: boolean;
  settingsPage: SettingsPage | null;
  paletteOpen: boolean;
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
      paletteOpen: false,
      isNarrow: narrow.matches,
      sizes: { sidebar: 256, inspector: 480, terminal: 240 },
    }),
    {
      name: 'layout',
      partialize: ({ inspector, terminalOpen, settingsPage, paletteOpen, isNarrow, ...remembered }) => remembered,
    },
  ),
);

/** Null closes the inspector. */
export function inspect(inspector: InspectorView | null): void {
  useLayout.setState({ inspector });
}

export function showTerminal(terminalOpen: boolean): void {
  useLayout.setState({ terminalOpen });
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

// A call, turn or request means nothing in another session, but the tab stays.
useSession.subscribe(({ id }, before) => {
  const { inspector } = useLayout.getState();
  if (id !== before.id && inspector) inspect(id ? { tab: inspector.tab } : null);
});
narrow.addEventListener('change', ({ matches }) => useLayout.setState({ isNarrow: matches }));
