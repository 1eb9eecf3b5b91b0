import { type ReactNode, useEffect, useState } from 'react';
import { useLayout } from '../state/layout-store.ts';
import { Dialog } from '../ui/dialog.tsx';
import { TextField } from '../ui/fields.tsx';
import { useListbox } from '../ui/use-listbox.ts';
import styles from './palette.module.css';

export interface Entry {
  key: string;
  title: string;
  hint?: string;
  run(): void;
}

interface PickerProps {
  title: string;
  label: string;
  placeholder: string;
  query: string;
  onQuery(query: string): void;
  found: Entry[];
  /** `found` still answers an earlier query, so Enter waits. */
  isStale?: boolean;
  /** Shown when nothing is found. */
  remark: string;
}

const close = (): void => void useLayout.setState({ palette: null });

/** A field with a list of what it finds, for the keyboard. */
export function Picker({ title, label, placeholder, query, onQuery, found, isStale, remark }: PickerProps): ReactNode {
  const [active, setActive] = useState(0);
  const listbox = useListbox('Matches', found.length, active, setActive);
  const [isChoosing, setChoosing] = useState(false);
  useEffect(() => {
    if (isChoosing && !isStale) choose(found[active]);
  }, [isChoosing, isStale]);

  function choose(entry: Entry | undefined): void {
    if (!entry) return;
    close();
    // After the dialog has handed the focus back, so that the command can move it.
    requestAnimationFrame(() => setTimeout(entry.run));
  }

  return (
    <Dialog title={title} className={styles.palette} onClose={close}>
      <TextField
        bare
        {...listbox.field}
        aria-label={label}
        placeholder={placeholder}
        value={query}
        onChange={({ target }) => {
          onQuery(target.value);
          setActive(0);
          setChoosing(false);
        }}
        onEnter={() => setChoosing(true)}
      />
      <div {...listbox.list}>
        {found.map((entry, index) => (
          <button type="button" key={entry.key} {...listbox.option(index)} onClick={() => choose(entry)}>
            <span>{entry.title}</span>
            <kbd>{entry.hint}</kbd>
          </button>
        ))}
      </div>
      {found.length === 0 && <p>{remark}</p>}
    </Dialog>
  );
}
