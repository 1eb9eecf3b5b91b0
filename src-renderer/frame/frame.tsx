import { lazy, type ReactNode } from 'react';
import { Group, Panel, type PanelProps, Separator } from 'react-resizable-panels';
import { useCommand } from '../commands/commands.ts';
import { Conversation } from '../conversation/conversation.tsx';
import { openSession, useSession } from '../session/session-store.ts';
import { Button } from '../ui/button.tsx';
import { Boundary, EmptyState } from '../ui/states.tsx';
import { chooseFolder } from './folders.ts';
import styles from './frame.module.css';
import { inspect, showTerminal, useLayout, useWorkspace } from './layout-store.ts';
import { Toasts } from './toasts.tsx';

const Inspector = lazy(async () => ({ default: (await import('../inspector/inspector.tsx')).Inspector }));
const TerminalDrawer = lazy(async () => ({
  default: (await import('../terminal/terminal-drawer.tsx')).TerminalDrawer,
}));

export function Frame(): ReactNode {
  const sidebarOpen = useLayout((layout) => layout.sidebarOpen);
  const inspectorOpen = useLayout((layout) => layout.inspector !== null);
  const terminalOpen = useLayout((layout) => layout.terminalOpen);
  const workspace = useWorkspace();
  const id = useSession((session) => session.id);
  const isReady = useSession((session) => session.phase === 'ready');
  useCommand('folder.open', chooseFolder);
  useCommand('session.new', () => openSession(null));
  useCommand('terminal.toggle', () => showTerminal(!terminalOpen));
  useCommand('inspector.toggle', () => inspect(inspectorOpen ? null : { tab: 'changes' }));
  useCommand('inspector.changes', () => inspect({ tab: 'changes' }));
  useCommand('inspector.intent', () => inspect({ tab: 'intent' }));
  useCommand('inspector.request', () => inspect({ tab: 'request' }));
  useCommand('inspector.usage', () => inspect({ tab: 'usage' }));

  return (
    <main className={styles.pane}>
      <Group>
        {sidebarOpen && (
          <>
            <SidePanel name="sidebar" minSize={200} maxSize={400}>
              <nav className={styles.sidebar} aria-label="Sessions" />
            </SidePanel>
            <Separator className={styles.separator} aria-label="Resize the sidebar" />
          </>
        )}
        <Panel id="middle" minSize={340}>
          <Group orientation="vertical">
            <Panel id="conversation" minSize={200}>
              <section className={styles.pane} aria-label="Session">
                <header className={styles.titleRow}>
                  <h1>Belay</h1>
                </header>
                <Boundary key={id ?? workspace}>
                  {workspace && isReady ? (
                    <Conversation />
                  ) : (
                    <EmptyState action={<Button onClick={chooseFolder}>Open a folder</Button>}>
                      Pick a folder.
                    </EmptyState>
                  )}
                </Boundary>
              </section>
            </Panel>
            {terminalOpen && workspace && (
              <>
                <Separator className={styles.separator} aria-label="Resize the terminal" />
                <SidePanel name="terminal" minSize={140} maxSize="75%">
                  <section className={styles.pane} aria-label="Terminal">
                    <Boundary>
                      <TerminalDrawer />
                    </Boundary>
                  </section>
                </SidePanel>
              </>
            )}
          </Group>
        </Panel>
        {inspectorOpen && id && isReady && (
          <>
            <Separator className={styles.separator} aria-label="Resize the inspector" />
            <SidePanel name="inspector" minSize={340} maxSize="70%">
              <section className={styles.pane} aria-label="Inspector">
                <Boundary key={id}>
                  <Inspector />
                </Boundary>
              </section>
            </SidePanel>
          </>
        )}
      </Group>
      <Toasts />
    </main>
  );
}

function SidePanel({ name, ...rest }: PanelProps & { name: 'sidebar' | 'inspector' | 'terminal' }): ReactNode {
  return (
    <Panel
      id={name}
      defaultSize={useLayout.getState().sizes[name]}
      groupResizeBehavior="preserve-pixel-size"
      {...rest}
    />
  );
}
