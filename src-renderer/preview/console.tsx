import { ChevronDown, ChevronRight } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ConsoleEntry } from '#shared/api/preview.ts';
import { count, fenced } from '#shared/format.ts';
import { addToDraft } from '../state/drafts.ts';
import { Button } from '../ui/button.tsx';
import { Scrollable } from '../ui/scrollable.tsx';
import styles from './preview.module.css';

export function Console({ entries }: { entries: ConsoleEntry[] }): ReactNode {
  const [isOpen, setOpen] = useState(false);
  const errors = entries.filter(({ level }) => level === 'error');
  const warnings = entries.filter(({ level }) => level === 'warning');
  const quote = (): void =>
    addToDraft(`The page’s console shows:\n${fenced(errors.map(({ text }) => text).join('\n'))}`);
  return (
    <div className={styles.console}>
      <div className={styles.consoleBar}>
        <Button
          variant="ghost"
          size="small"
          icon={isOpen ? ChevronDown : ChevronRight}
          aria-expanded={isOpen}
          onClick={() => setOpen(!isOpen)}
        >
          Console
          {errors.length > 0 && <span data-level="error"> {count(errors.length, 'error')}</span>}
          {warnings.length > 0 && <span data-level="warning"> {count(warnings.length, 'warning')}</span>}
        </Button>
        {errors.length > 0 && (
          <Button variant="ghost" size="small" onClick={quote}>
            Add the errors to my message
          </Button>
        )}
      </div>
      {isOpen && (
        <Scrollable className={styles.entries} role="log" aria-label="Console of the page" aria-live="off">
          <div>
            {entries.map(({ number, level, text, times }) => (
              <p key={number} data-level={level}>
                {level !== 'log' && <span className="visually-hidden">{level}: </span>}
                {text}
                {times > 1 && ` (${times} times)`}
              </p>
            ))}
            {entries.length === 0 && <p>Nothing has been logged.</p>}
          </div>
        </Scrollable>
      )}
    </div>
  );
}
