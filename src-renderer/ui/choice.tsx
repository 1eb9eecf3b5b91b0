import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import styles from './choice.module.css';

interface ChoiceProps<Value> {
  label: string;
  value: Value | undefined;
  options: readonly Value[];
  onChange(value: NoInfer<Value>): void;
}

/** A row of small buttons, of which one is pressed. */
export function Choice<Value extends string>({ label, value, options, onChange }: ChoiceProps<Value>): ReactNode {
  return (
    <fieldset className={styles.choice} aria-label={label}>
      {options.map((option) => (
        <Button
          key={option}
          variant="ghost"
          size="small"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {option}
        </Button>
      ))}
    </fieldset>
  );
}
