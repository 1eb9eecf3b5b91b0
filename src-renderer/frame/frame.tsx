import { type ReactNode, useRef } from 'react';
import { Group, type GroupProps, Panel, type PanelProps, Separator } from 'react-resizable-panels';
import { FileFinder } from '../palette/file-finder.tsx';
import { Palette } from '../palette/palette.tsx';
import { Sidebar } from '../sidebar/sidebar.tsx';
import { useLayout, useShowsSidebar, useWorkspace } from '../state/layout-store.ts';
import { useSessionDialog } from '../state/session-actions.ts';
import { useSession } from '../state/session-store.ts';
import { Boundary, lazily } from '../ui/boundary.tsx';
import styles from './frame.module.css';
import { useFrameCommands } from './frame-commands.ts';
import { SessionPane } from './session-pane.tsx';
import { TitleRow } from './title-row.tsx';
import { Toasts } from './toasts.tsx';

const Inspector = lazily(async () => (await import('../inspector/inspector.tsx')).Inspector);
const TerminalDrawer = lazily(async () => (await import('../terminal/terminal-drawer.tsx')).TerminalDrawer);
const SettingsDialog = lazily(async () => (await import('../settings/settings-dialog.tsx')).SettingsDialog);
const SessionDialog = lazily(async () => (await import('../sidebar/session-dialog.tsx')).SessionDialog);

type Side = 'sidebar' | 'inspector' | 'terminal';

export function Frame(): ReactNode {
  const showsSidebar = useShowsSidebar();
  const isInspectorOpen = useLayout((layout) => layout.inspector !== null);
  const isTerminalOpen = useLayout((layout) => layout.terminalOpen);
  const workspace = useWorkspace();
  const id = useSession((session) => session.id);
  const isReady = useSession((session) => session.phase === 'ready');
  const search = useRef<HTMLInputElement>(null);
  useFrameCommands(search);

  return (
    <main className={styles.pane}>
      <Group onLayoutChanged={rememberSizes}>
        {showsSidebar && (
          <>
            <SidePanel side="sidebar" minSize={200} maxSize={400}>
              <Sidebar searchRef={search} />
            </SidePanel>
            <Separator className={styles.separator} aria-label="Resize the sidebar" />
          </>
        )}
        <Panel id="middle" minSize={360}>
          <Group orientation="vertical" onLayoutChanged={rememberSizes}>
            <Panel id="conversation" minSize={240}>
              <section className={styles.pane} aria-label="Session" data-region>
                <TitleRow showsSidebar={showsSidebar} />
                <SessionPane />
              </section>
            </Panel>
            {isTerminalOpen && (workspace || id) && (
              <>
                <Separator className={styles.separator} aria-label="Resize the terminal" />
                <SidePanel side="terminal" minSize={140} maxSize="75%">
                  <section className={styles.pane} aria-label="Terminal" data-region>
                    <Boundary>{workspace && <TerminalDrawer />}</Boundary>
                  </section>
                </SidePanel>
              </>
            )}
          </Group>
        </Panel>
        {isInspectorOpen && (
          <>
            <Separator className={styles.separator} aria-label="Resize the inspector" />
            <SidePanel side="inspector" minSize={340} maxSize="70%">
              <section className={styles.pane} aria-label="Inspector" data-region>
                <Boundary key={id}>{isReady && <Inspector />}</Boundary>
              </section>
            </SidePanel>
          </>
        )}
      </Group>
      <Dialogs />
      <Toasts />
    </main>
  );
}

function Dialogs(): ReactNode {
  const settingsPage = useLayout((layout) => layout.settingsPage);
  const palette = useLayout((layout) => layout.palette);
  const sessionDialog = useSessionDialog(({ open }) => open);
  return (
    <Boundary>
      {settingsPage && <SettingsDialog page={settingsPage} />}
      {sessionDialog && <SessionDialog {...sessionDialog} />}
      {palette === 'commands' && <Palette />}
      {palette === 'files' && <FileFinder />}
    </Boundary>
  );
}

function SidePanel({ side, ...rest }: PanelProps & { side: Side }): ReactNode {
  const size = useRef(useLayout.getState().sizes[side]).current;
  return <Panel id={side} defaultSize={size} groupResizeBehavior="preserve-pixel-size" {...rest} />;
}

const rememberSizes: GroupProps['onLayoutChanged'] = (_layout, { isUserInteraction }) => {
  if (!isUserInteraction) return;
  requestAnimationFrame(() => {
    const { sizes } = useLayout.getState();
    const measure = (side: Side, extent: 'offsetWidth' | 'offsetHeight'): number =>
      document.getElementById(side)?.[extent] ?? sizes[side];
    useLayout.setState({
      sizes: {
        sidebar: measure('sidebar', 'offsetWidth'),
        inspector: measure('inspector', 'offsetWidth'),
        terminal: measure('terminal', 'offsetHeight'),
      },
    });
  });
};
