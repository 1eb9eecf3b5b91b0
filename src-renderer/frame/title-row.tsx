import {
  ChevronDown,
  Ellipsis,
  Folder,
  FolderOpen,
  PanelLeft,
  PanelRight,
  SquarePen,
  SquareTerminal,
} from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { isExploration } from '#shared/session/exploration.ts';
import { BranchMenu } from '../git/branch-menu.tsx';
import { PreviewOffer } from '../preview/offer.tsx';
import { isMac, runCommand, shortcutLabel } from '../state/commands.ts';
import { startIn, useFolderName, useRecentFolders } from '../state/folders.ts';
import { useLayout, useProject } from '../state/layout-store.ts';
import { useIsSample } from '../state/sample.ts';
import { sessionMenu, titleOf } from '../state/session-actions.ts';
import { useSession } from '../state/session-store.ts';
import { useSessions } from '../state/sessions-store.ts';
import { attempt } from '../state/toast.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Menu } from '../ui/menu.tsx';
import { RunningJobs } from './running-jobs.tsx';
import styles from './title-row.module.css';

export function TitleRow({ showsSidebar }: { showsSidebar: boolean }): ReactNode {
  const folderName = useFolderName();
  const id = useSession((session) => session.id);
  const ownTitle = useSession(({ state }) => state.title);
  const listedTitle = useSessions(({ sessions }) => sessions?.find((session) => session.id === id)?.title);
  const isTerminalOpen = useLayout((layout) => layout.terminalOpen);
  const isInspectorOpen = useLayout((layout) => layout.inspector !== null);
  const workspace = useProject();
  const explores = isExploration(id);
  const isSample = useIsSample();
  const session = id ? { id, title: ownTitle || listedTitle || '' } : undefined;
  const title = session ? titleOf(session) : workspace ? 'New session' : 'Welcome';

  useEffect(() => {
    document.title = [id && title, workspace && folderName(workspace), 'Belay'].filter(Boolean).join(' – ');
  }, [id, title, workspace, folderName]);

  return (
    <div className={styles.row} data-inset={isMac && !showsSidebar} data-quiet={!id && !workspace}>
      {!showsSidebar && (
        <>
          <IconButton icon={PanelLeft} label="Show sidebar" command="sidebar.toggle" />
          <IconButton icon={SquarePen} label="New session" command="session.new" />
        </>
      )}
      {workspace && <FolderMenu workspace={workspace} />}
      <h1 className={id || workspace ? styles.title : 'visually-hidden'} title={title}>
        {title}
      </h1>
      {explores && <span className={styles.badge}>Exploration</span>}
      {isSample && (
        <span className={styles.badge} title="A script plays the model. The tools, the files and the record are real.">
          Sample
        </span>
      )}
      <span className={styles.gap} />
      {!explores && <BranchMenu />}
      {id && <PreviewOffer id={id} />}
      {id && !isTerminalOpen && <RunningJobs id={id} />}
      {session && !explores && (
        <Menu items={sessionMenu(session)} trigger={<IconButton icon={Ellipsis} label="Session actions" />} />
      )}
      {workspace && (
        <IconButton icon={SquareTerminal} label="Terminal" command="terminal.toggle" aria-pressed={isTerminalOpen} />
      )}
      {session && (
        <IconButton icon={PanelRight} label="Inspector" command="inspector.toggle" aria-pressed={isInspectorOpen} />
      )}
    </div>
  );
}

function FolderMenu({ workspace }: { workspace: string }): ReactNode {
  const folderName = useFolderName();
  const recents = useRecentFolders().map((path) => ({
    label: folderName(path),
    hint: path,
    icon: Folder,
    onSelect: () => attempt(startIn(path)),
  }));
  const open = {
    label: 'Open folder…',
    hint: shortcutLabel('folder.open'),
    icon: FolderOpen,
    onSelect: () => runCommand('folder.open'),
  };
  return (
    <Menu
      align="start"
      items={recents.length > 0 ? [...recents, 'separator', open] : [open]}
      trigger={
        <Button
          variant="ghost"
          className={styles.folder}
          title={workspace}
          aria-label={`Folder: ${folderName(workspace)}`}
        >
          <span>{folderName(workspace)}</span>
          <ChevronDown />
        </Button>
      }
    />
  );
}
