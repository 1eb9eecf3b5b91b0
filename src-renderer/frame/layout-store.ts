import { create } from 'zustand';
import { persist } from 'zustand/middleware';
import { useSession } from '../session/session-store.ts';

/** What the inspector shows. `turnSeq` is the seq of a `user` event, and `seq` that of a `model_started`. */
export type InspectorView =
  | { tab: 'changes'; turnSeq?: number; path?: string }
  | { tab: 'call'; callId?: string }
  | { tab: 'intent' }
  | { tab: 'request'; seq?: number }
  | { tab: 'usage' };

export type SettingsPage = 'models' | 'router' | 'permissions' | 'project' | 'limits' | 'mcp' | 'appearance';

interface Layout {
  /** The folder in which a new session would start. */
  workspace: string | null;
  recentFolders: string[];
  sidebarOpen: boolean;
  inspector: InspectorView | null;
  terminalOpen: boolean;
  settingsPage: SettingsPage | null;
  /** In pixels. */
  sizes: { sidebar: number; inspector: number; terminal: number };
}

export const useLayout = create<Layout>()(
  persist(
    (): Layout => ({
      workspace: null,
      recentFolders: [],
      sidebarOpen: true,
      inspector: null,
      terminalOpen: false,
      settingsPage: null,
      sizes: { sidebar: 256, inspector: 480, terminal: 240 },
    }),
    {
      name: 'layout',
      partialize: ({ workspace, recentFolders, sidebarOpen, sizes }) => ({
        workspace,
        recentFolders,
        sidebarOpen,
        sizes,
      }),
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

export function openSettings(settingsPage: SettingsPage | null): void {
  useLayout.setState({ settingsPage });
}

/** The open session's folder, or else the one chosen for a new session. */
export function useWorkspace(): string | null {
  const ofSession = useSession(({ id, state }) => id && state.workspace);
  const chosen = useLayout(({ workspace }) => workspace);
  return (ofSession ?? chosen) || null;
}

// A call, turn or request means nothing in another session, but the tab stays.
useSession.subscribe(({ id }, before) => {
  const { inspector } = useLayout.getState();
  if (id !== before.id && inspector) inspect(id ? { tab: inspector.tab } : null);
});
