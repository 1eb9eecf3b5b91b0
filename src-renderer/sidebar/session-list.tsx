import { ChevronRight, Ellipsis, Plus } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useMemo, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { VList, type VListHandle } from 'virtua';
import { originOf } from '#shared/session/exploration.ts';
import { call } from '../state/connection.ts';
import { startIn } from '../state/folders.ts';
import { useLayout } from '../state/layout-store.ts';
import { locateFolder, sessionMenu, titleOf } from '../state/session-actions.ts';
import { age, type Row, rowsOf } from '../state/session-rows.ts';
import { openSession, useSession } from '../state/session-store.ts';
import { reloadSessions, useSessions } from '../state/sessions-store.ts';
import { attempt } from '../state/toast.ts';
import { Button } from '../ui/button.tsx';
import { Menu } from '../ui/menu.tsx';
import { EmptyState, ErrorState } from '../ui/states.tsx';
import styles from './sidebar.module.css';
import { StatusMark } from './status-mark.tsx';

const searchDelayMs = 150;

export function SessionList({ query }: { query: string }): ReactNode {
  const { sessions, failure, unread } = useSessions();
  const collapsed = useLayout((layout) => layout.collapsedFolders);
  const openId = useSession(({ id }) => originOf(id)?.sessionId ?? id);
  const excerpts = useSearch(query, sessions);
  const rows = useMemo(
    () => rowsOf(sessions ?? [], { collapsed, noticed: [openId, ...unread], excerpts }),
    [sessions, collapsed, openId, unread, excerpts],
  );
  const list = useRef<VListHandle>(null);
  // The list is one stop for Tab, and the arrows move within it.
  const [cursorKey, setCursorKey] = useState<string | null>(null);
  const firstStop = rows[0]?.kind === 'interrupted' ? 1 : 0;
  const cursor = Math.max(
    firstStop,
    rows.findIndex(({ key }) => key === cursorKey),
  );

  useEffect(() => {
    setCursorKey(openId);
    const index = rows.findIndex(({ key }) => key === openId);
    if (index >= 0) list.current?.scrollToIndex(index, { align: 'nearest' });
  }, [openId]);
  useEffect(() => {
    if (query) list.current?.scrollTo(0);
  }, [query]);

  function moveCursor(event: KeyboardEvent<HTMLElement>): void {
    const { currentTarget: listElement, target } = event;
    const index = { ArrowDown: cursor + 1, ArrowUp: cursor - 1, Home: firstStop, End: rows.length - 1 }[event.key];
    const row = index !== undefined && index >= firstStop && rows[index];
    if (!row || !(target instanceof Element && target.matches('[data-row]'))) return;
    event.preventDefault();
    flushSync(() => setCursorKey(row.key));
    list.current?.scrollToIndex(index, { align: 'nearest' });
    // A row that was out of view can take the focus only once it has been measured.
    const focus = (): void =>
      listElement.querySelector<HTMLElement>('[data-row][tabindex="0"]')?.focus({ preventScroll: true });
    focus();
    const hasMovedOn = (): boolean =>
      document.activeElement !== document.body && !listElement.contains(document.activeElement);
    requestAnimationFrame(() => requestAnimationFrame(() => hasMovedOn() || focus()));
  }

  if (failure) return <ErrorState failure={failure} onRetry={reloadSessions} />;
  if (!sessions) return null;
  if (rows.length === 0)
    return <EmptyState>{excerpts ? 'No session has those words.' : 'Your sessions will be listed here.'}</EmptyState>;
  return (
    <VList ref={list} data={rows} keepMounted={[cursor]} onKeyDown={moveCursor}>
      {(row, index) => {
        const stop = { tabIndex: index === cursor ? 0 : -1, onFocus: () => setCursorKey(row.key) };
        if (row.kind === 'folder') return <FolderRow key={row.key} row={row} stop={stop} />;
        if (row.kind === 'session')
          return <SessionRow key={row.key} row={row} stop={stop} isOpen={row.key === openId} />;
        return (
          <p key={row.key} className={styles.heading}>
            Interrupted
          </p>
        );
      }}
    </VList>
  );
}

/** The excerpt of each session that holds the words, once typing has paused. It follows the sessions as they change. */
function useSearch(query: string, sessions: unknown): Map<string, string> | undefined {
  const [found, setFound] = useState<Map<string, string>>();
  useEffect(() => {
    let isCurrent = true;
    async function search(): Promise<void> {
      const hits = query ? await call('sessions.search', { query }) : undefined;
      if (isCurrent) setFound(hits && new Map(hits.map(({ id, excerpt }) => [id, excerpt])));
    }
    const timer = setTimeout(() => attempt(search()), query ? searchDelayMs : 0);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [query, sessions]);
  return found;
}

interface RowProps<Kind> {
  row: Extract<Row, { kind: Kind }>;
  stop: { tabIndex: number; onFocus(): void };
}

function FolderRow({ row: { name, workspace, isMissing, isCollapsed }, stop }: RowProps<'folder'>): ReactNode {
  const toggle = (): void =>
    void useLayout.setState(({ collapsedFolders }) => ({
      collapsedFolders: isCollapsed
        ? collapsedFolders.filter((path) => path !== workspace)
        : [...collapsedFolders, workspace],
    }));
  return (
    <div className={styles.folder}>
      <button type="button" data-row title={workspace} aria-expanded={!isCollapsed} onClick={toggle} {...stop}>
        <span className={styles.title}>{name}</span>
        <ChevronRight />
      </button>
      {workspace &&
        (isMissing ? (
          <Button
            variant="ghost"
            size="small"
            className={styles.locate}
            tabIndex={stop.tabIndex}
            onClick={() => attempt(locateFolder(workspace))}
          >
            Moved? Locate…
          </Button>
        ) : (
          <Button
            variant="ghost"
            size="small"
            icon={Plus}
            className={styles.action}
            aria-label={`New session in ${name}`}
            title={`New session in ${name}`}
            tabIndex={stop.tabIndex}
            onClick={() => attempt(startIn(workspace))}
          />
        ))}
    </div>
  );
}

function SessionRow({ row: { session, excerpt }, stop, isOpen }: RowProps<'session'> & { isOpen: boolean }): ReactNode {
  const isUnread = useSessions(({ unread }) => unread.includes(session.id));
  const title = titleOf(session);
  const menuButton = useRef<HTMLButtonElement>(null);
  return (
    <div className={styles.session} data-open={isOpen}>
      <button
        type="button"
        data-row
        data-session-row
        title={`${title}\n${session.workspace}`}
        aria-current={isOpen}
        onClick={() => openSession(session.id)}
        onContextMenu={() => menuButton.current?.click()}
        {...stop}
      >
        <span className={styles.title}>
          {title}
          {excerpt && excerpt !== title && <small>{excerpt}</small>}
          {session.worktree && <small>{session.worktree.branch}</small>}
        </span>
        <span className={styles.mark}>
          {session.status !== 'resting' ? (
            <StatusMark status={session.status} />
          ) : isUnread ? (
            <span role="img" aria-label="Unread" className={styles.unread} />
          ) : (
            age(session.updatedAt, Date.now() / 1000)
          )}
        </span>
      </button>
      <Menu
        align="start"
        items={sessionMenu(session)}
        trigger={
          <Button
            ref={menuButton}
            variant="ghost"
            size="small"
            icon={Ellipsis}
            className={styles.action}
            aria-label={`Actions for ${title}`}
            tabIndex={stop.tabIndex}
          />
        }
      />
    </div>
  );
}
