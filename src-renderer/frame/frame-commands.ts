import type { RefObject } from 'react';
import { flushSync } from 'react-dom';
import { isExploration } from '#shared/session/exploration.ts';
import { runCommand, useCommand } from '../state/commands.ts';
import { call } from '../state/connection.ts';
import { chooseFolder, enterFolder } from '../state/folders.ts';
import {
  inspect,
  openSettings,
  showSidebar,
  showTerminal,
  useLayout,
  useProject,
  useShowsSidebar,
} from '../state/layout-store.ts';
import { startSample, useIsSample } from '../state/sample.ts';
import { askTo, exportSession, forkSession, type Named } from '../state/session-actions.ts';
import { rowsOf } from '../state/session-rows.ts';
import { openSession, useSession } from '../state/session-store.ts';
import { useSessions } from '../state/sessions-store.ts';

/** Registers every command that belongs to no one pane. */
export function useFrameCommands(search: RefObject<HTMLInputElement | null>): void {
  const workspace = useProject();
  const isSample = useIsSample();
  const isChangeable = useSession(({ id }) => id !== null && !isExploration(id));
  const isReadable = useSession(({ id, phase }) => id !== null && phase === 'ready');
  const showsSidebar = useShowsSidebar();
  const isInspectorOpen = useLayout(({ inspector }) => inspector !== null);
  const layout = useLayout.getState;
  const current = (): Named => useSession.getState().state;

  useCommand('session.new', async () => {
    // After the sample comes the user's own folder, or the welcome screen.
    if (isSample) openSession(null);
    // It asks the core nothing, so that the very next key goes to the new session.
    else if (workspace && !useSession.getState().workspaceMissing) flushSync(() => enterFolder(workspace));
    else await chooseFolder();
    runCommand('composer.focus');
  });
  useCommand('folder.open', chooseFolder);
  useCommand('sample.start', startSample);
  useCommand('settings.open', () => openSettings('models'));

  useCommand('session.compact', () => call('session.compact', { id: current().id }), isReadable && isChangeable);
  useCommand('session.rename', () => askTo('rename', current()), isReadable && isChangeable);
  useCommand('session.fork', () => forkSession(current()), isReadable && isChangeable);
  useCommand('session.export', () => exportSession(current()), isReadable);
  useCommand('session.delete', () => askTo('delete', current()), isChangeable);

  useCommand('palette.open', () => useLayout.setState({ palette: layout().palette ? null : 'commands' }));
  useCommand('file.find', () => useLayout.setState({ palette: 'files' }), workspace !== null);
  useCommand('sidebar.toggle', () => showSidebar(!showsSidebar));
  useCommand('terminal.toggle', () => showTerminal(!layout().terminalOpen), workspace !== null);
  useCommand(
    'inspector.toggle',
    () => inspect(layout().inspector ? null : { tab: 'changes' }),
    isReadable || isInspectorOpen,
  );
  useCommand('inspector.changes', () => inspect({ tab: 'changes' }), isReadable);
  useCommand('inspector.preview', () => inspect({ tab: 'preview' }), isReadable);
  useCommand('inspector.intent', () => inspect({ tab: 'intent' }), isReadable);
  useCommand('inspector.prompt', () => inspect({ tab: 'prompt' }), isReadable);
  useCommand('inspector.usage', () => inspect({ tab: 'usage' }), isReadable);

  useCommand('sessions.search', () => {
    flushSync(() => showSidebar(true));
    search.current?.focus();
    search.current?.select();
  });
  useCommand('session.next', () => openNeighbour(1));
  useCommand('session.previous', () => openNeighbour(-1));
  useCommand('region.next', focusNextRegion);
}

function openNeighbour(step: 1 | -1): void {
  const { sessions = [], unread } = useSessions.getState();
  const noticed = [useSession.getState().id, ...unread];
  const rows = rowsOf(sessions, { collapsed: useLayout.getState().collapsedFolders, noticed });
  const ids = rows.filter(({ kind }) => kind === 'session').map(({ key }) => key);
  const index = ids.indexOf(useSession.getState().id ?? '');
  const next = ids.at(index < 0 ? Math.min(step, 0) : (index + step) % ids.length);
  if (next) openSession(next);
}

function focusNextRegion(): void {
  const regions = [...document.querySelectorAll('[data-region]')];
  const next = regions[(regions.findIndex((region) => region.contains(document.activeElement)) + 1) % regions.length];
  const likeliestFirst = ['[data-row][tabindex="0"]', '[role="tab"][aria-selected="true"]', 'textarea', 'button'];
  const preferred = next?.querySelector('.xterm') ? ['textarea'] : likeliestFirst;
  preferred
    .map((selector) => next?.querySelector<HTMLElement>(selector))
    .find(Boolean)
    ?.focus();
}
