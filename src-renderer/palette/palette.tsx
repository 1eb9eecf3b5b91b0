import fuzzysort from 'fuzzysort';
import { type KeyboardEvent, type ReactNode, useState } from 'react';
import { commands } from '#shared/commands.ts';
import { availableCommands, runCommand, shortcutLabel } from '../state/commands.ts';
import { folderName, startIn, useRecentFolders } from '../state/folders.ts';
import { useLayout } from '../state/layout-store.ts';
import { titleOf } from '../state/session-actions.ts';
import { openSession } from '../state/session-store.ts';
import { useSessions } from '../state/sessions-store.ts';
import { attempt } from '../state/toast.ts';
import { Dialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/fields.tsx';
import styles from './palette.module.css';

interface Entry {
  key: string;
  title: string;
  hint?: string;
  run(): void;
}

const shownAtMost = 50;
const close = (): void => void useLayout.setState({ paletteOpen: false });

export function Palette(): ReactNode {
  const entries = useEntries();
  const [query, setQuery] = useState('');
  const [active, setActive] = useState(0);
  const found = query.trim()
    ? fuzzysort.go(query, entries, { key: 'title', limit: shownAtMost }).map(({ obj }) => obj)
    : entries.slice(0, shownAtMost);

  function choose(entry: Entry | undefined): void {
    if (!entry) return;
    close();
    // After the dialog has handed the focus back, so that the command can move it.
    requestAnimationFrame(() => setTimeout(entry.run));
  }

  function move(event: KeyboardEvent): void {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || found.length === 0) return;
    event.preventDefault();
    const next = (active + step + found.length) % found.length;
    setActive(next);
    document.getElementById(`palette-${next}`)?.scrollIntoView({ block: 'nearest' });
  }

  return (
    <Dialog title="Command palette" className={styles.palette} onClose={close}>
      <TextField
        bare
        role="combobox"
        aria-label="Command or session"
        aria-expanded={found.length > 0}
        aria-controls="palette-list"
        aria-activedescendant={found[active] && `palette-${active}`}
        placeholder="Run a command, or go to a session or folder"
        value={query}
        onChange={({ target }) => {
          setQuery(target.value);
          setActive(0);
        }}
        onKeyDown={move}
        onEnter={() => choose(found[active])}
      />
      <div id="palette-list" role="listbox" aria-label="Matches" hidden={found.length === 0}>
        {found.map((entry, index) => (
          <button
            type="button"
            key={entry.key}
            id={`palette-${index}`}
            role="option"
            tabIndex={-1}
            aria-selected={index === active}
            onPointerMove={() => setActive(index)}
            onClick={() => choose(entry)}
          >
            <span>{entry.title}</span>
            <kbd>{entry.hint}</kbd>
          </button>
        ))}
      </div>
      {found.length === 0 && <p>Nothing has that name.</p>}
    </Dialog>
  );
}

function useEntries(): Entry[] {
  const sessions = useSessions((store) => store.sessions) ?? [];
  const folders = useRecentFolders();
  return [
    ...availableCommands()
      .filter((id) => id !== 'palette.open')
      .map((id) => ({ key: id, title: commands[id].title, hint: shortcutLabel(id), run: () => runCommand(id) })),
    ...folders.map((path) => ({
      key: path,
      title: `New session in ${folderName(path)}`,
      run: () => attempt(startIn(path)),
    })),
    ...sessions.map((session) => ({
      key: session.id,
      title: titleOf(session),
      hint: [folderName(session.project), session.worktree?.branch ?? []].flat().join(' · '),
      run: () => openSession(session.id),
    })),
  ];
}
