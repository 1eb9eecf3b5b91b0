import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { messageOf } from '#shared/errors.ts';
import { changeSetting } from '../state/settings-store.ts';
import { attempt, toast } from '../state/toast.ts';
import { LabelledField } from '../ui/fields.tsx';
import { RadioGroup } from '../ui/radio-group.tsx';
import styles from './settings.module.css';

interface SavedChoiceProps {
  label: string;
  path: string[];
  value: string;
  options: { value: string; label: string; description?: string }[];
}

export function SavedChoice({ path, ...group }: SavedChoiceProps): ReactNode {
  return <RadioGroup {...group} onChange={(value) => attempt(changeSetting(path, value))} />;
}

interface SavedFieldProps {
  label: string;
  path: string[];
  value: string | number | undefined;
  placeholder?: string;
  hint?: string;
  /** Turns the text into the value to save, or throws what is wrong with it. */
  parse?(text: string): unknown;
}

/** Saves on Enter and on leaving the field. Empty text removes the setting. */
export function SavedField({ label, path, value, placeholder, hint, parse = String }: SavedFieldProps): ReactNode {
  const [typed, setTyped] = useState<string>();
  const [problem, setProblem] = useState<string>();

  async function save(report: (problem: string) => void): Promise<void> {
    if (typed === undefined) return;
    try {
      await changeSetting(path, typed.trim() ? parse(typed.trim()) : undefined);
      setTyped((now) => (now === typed ? undefined : now));
      setProblem(undefined);
    } catch (error) {
      report(messageOf(error));
    }
  }

  // Closing the dialog takes the field away without a blur.
  const saveOnLeaving = useEffectEvent(() => save((problem) => toast(`${label} was not saved. ${problem}`, 'broken')));
  useEffect(() => () => void saveOnLeaving(), []);

  const alert = problem && (
    <span role="alert" className={styles.problem}>
      {problem}
    </span>
  );
  return (
    <LabelledField
      label={label}
      hint={alert ?? hint}
      value={typed ?? value ?? ''}
      placeholder={placeholder}
      onChange={({ target }) => setTyped(target.value)}
      aria-invalid={problem !== undefined}
      onEnter={() => save(setProblem)}
      onBlur={() => save(setProblem)}
    />
  );
}

export function Section({ title, text, children }: { title: string; text?: string; children?: ReactNode }): ReactNode {
  return (
    <div className={styles.section}>
      <div>
        <h4>{title}</h4>
        {text && <p className={styles.help}>{text}</p>}
      </div>
      {children}
    </div>
  );
}
