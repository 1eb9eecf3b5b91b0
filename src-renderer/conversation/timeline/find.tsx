import { ChevronDown, ChevronUp, Search, X } from 'lucide-react';
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from 'react';
import type { Matches } from '#shared/api/sessions.ts';
import { focusComposer } from '../../state/drafts.ts';
import { loadOlder, useSession } from '../../state/session-store.ts';
import { useSessionId } from '../../state/status.ts';
import { attempt } from '../../state/toast.ts';
import { useQuery } from '../../state/use-query.ts';
import { IconButton } from '../../ui/button.tsx';
import { classes } from '../../ui/classes.ts';
import { TextField } from '../../ui/fields.tsx';
import parts from '../parts/parts.module.css';
import styles from './timeline.module.css';
import { useView } from './view-store.ts';

/** Each search reads the whole log, so it waits for a pause in the typing. */
const searchAfterMs = 200;

/** Searches the whole log, loaded or not, starting from the latest match. */
export function FindBar({ focusRequests, onClose }: { focusRequests: number; onClose(): void }): ReactNode {
  const id = useSessionId();
  const field = useRef<HTMLInputElement>(null);
  const [typed, setTyped] = useState('');
  const [{ query, picked }, setSearch] = useState<{ query: string; picked?: number }>({ query: '' });
  const isRunning = useSession(({ live }) => live.running);
  const { data: all, failure } = useQuery('session.find', query ? { id, query } : null, isRunning);
  const total = all?.reduce((sum, { count }) => sum + count, 0) ?? 0;
  // Counted from the start, so that matches which arrive later do not move the reader.
  const position = picked ?? total - 1;
  if (total > 0 && picked === undefined) setSearch({ query, picked: position });
  const match = matchAt(all ?? [], position);

  useEffect(() => {
    if (focusRequests > 0) field.current?.select();
  }, [focusRequests]);
  useEffect(() => {
    const timer = setTimeout(() => setSearch({ query: typed }), searchAfterMs);
    return () => clearTimeout(timer);
  }, [typed]);
  useEffect(() => {
    if (!match) return undefined;
    useView.setState({ found: { ...match, query } });
    void attempt(loadOlder(match.seq));
    return () => useView.setState({ found: undefined });
  }, [match?.seq, match?.part, match?.index, query]);

  function step(back: number): void {
    if (total > 0) setSearch({ query, picked: (position - back + total) % total });
  }
  function close(): void {
    onClose();
    focusComposer();
  }
  function onKeyDown({ key, shiftKey }: KeyboardEvent): void {
    if (key === 'Escape') close();
    else if (key === 'Enter') step(shiftKey ? -1 : 1);
  }

  return (
    <search className={styles.bar} aria-label="This session">
      <div className={classes(parts.column, styles.find)}>
        <Search />
        <TextField
          bare
          ref={field}
          aria-label="Find in session"
          placeholder="Find in this session"
          value={typed}
          onChange={({ target }) => setTyped(target.value)}
          onKeyDown={onKeyDown}
        />
        <output>{failure?.message ?? (all && (total > 0 ? `${position + 1} of ${total}` : 'No matches'))}</output>
        <IconButton
          size="small"
          icon={ChevronUp}
          label="Earlier match"
          repeats
          disabled={total < 2}
          onClick={() => step(1)}
        />
        <IconButton
          size="small"
          icon={ChevronDown}
          label="Later match"
          repeats
          disabled={total < 2}
          onClick={() => step(-1)}
        />
        <IconButton size="small" icon={X} label="Close find" onClick={close} />
      </div>
    </search>
  );
}

/** The match that is `position`th in the whole session, from 0. */
function matchAt(all: Matches[], position: number): (Matches & { index: number }) | undefined {
  let index = position;
  for (const matches of all) {
    if (index < matches.count) return { ...matches, index };
    index -= matches.count;
  }
  return undefined;
}
