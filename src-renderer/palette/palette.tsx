import fuzzysort from 'fuzzysort';
import { type ReactNode, useState } from 'react';
import { commands } from '#shared/commands.ts';
import { availableCommands, runCommand, shortcutLabel } from '../state/commands.ts';
import { startIn, useFolderName, useRecentFolders } from '../state/folders.ts';
import { titleOf } from '../state/session-actions.ts';
import { openSession } from '../state/session-store.ts';
import { useSessions } from '../state/sessions-store.ts';
import { attempt } from '../state/toast.ts';
import { type Entry, Picker } from './picker.tsx';

const shownAtMost = 50;

export function Palette(): ReactNode {
  const entries = useEntries();
  const [query, setQuery] = useState('');
  const found = query.trim()
    ? fuzzysort.go(query, entries, { key: 'title', limit: shownAtMost }).map(({ obj }) => obj)
    : entries.slice(0, shownAtMost);
  return (
    <Picker
      title="Command palette"
      label="Command or session"
      placeholder="Run a command, or go to a session or folder"
      query={query}
      onQuery={setQuery}
      found={found}
      remark="Nothing has that name."
    />
  );
}

function useEntries(): Entry[] {
  const folderName = useFolderName();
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
