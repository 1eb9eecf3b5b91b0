import { PanelLeft, Search, Settings, SquarePen } from 'lucide-react';
import { type ReactNode, type RefObject, useState } from 'react';
import icon from '../../resources/icon.svg';
import { isMac, runCommand, shortcutLabel } from '../state/commands.ts';
import { Boundary, lazily } from '../ui/boundary.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { TextField } from '../ui/fields.tsx';
import styles from './sidebar.module.css';

const SessionList = lazily(async () => (await import('./session-list.tsx')).SessionList);

export function Sidebar({ searchRef }: { searchRef: RefObject<HTMLInputElement | null> }): ReactNode {
  const [query, setQuery] = useState('');
  return (
    <nav className={styles.sidebar} aria-label="Sessions" data-region>
      <div className={styles.bar}>
        <span className={styles.brand}>
          {!isMac && (
            <>
              <img src={icon} alt="" width={20} height={20} /> Belay
            </>
          )}
        </span>
        <IconButton icon={SquarePen} label="New session" command="session.new" />
        <IconButton icon={PanelLeft} label="Hide sidebar" command="sidebar.toggle" />
      </div>
      <div className={styles.search}>
        <Search />
        <TextField
          bare
          ref={searchRef}
          type="search"
          aria-label="Search sessions"
          placeholder="Search sessions"
          value={query}
          onChange={({ target }) => setQuery(target.value)}
          onKeyDown={(event) => {
            if (event.key !== 'ArrowDown' && event.key !== 'Enter') return;
            event.preventDefault();
            document.querySelector<HTMLElement>('[data-session-row]')?.focus();
          }}
        />
      </div>
      <div className={styles.list}>
        <Boundary>
          <SessionList query={query.trim()} />
        </Boundary>
      </div>
      <div className={styles.footer}>
        <Button variant="ghost" icon={Settings} onClick={() => runCommand('settings.open')}>
          Settings
        </Button>
        <Button variant="ghost" size="small" onClick={() => runCommand('palette.open')}>
          Commands <kbd>{shortcutLabel('palette.open')}</kbd>
        </Button>
      </div>
    </nav>
  );
}
