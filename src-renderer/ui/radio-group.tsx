import { type ReactNode, useId } from 'react';
import styles from './radio-group.module.css';

interface RadioGroupProps<Value> {
  label: string;
  /** What is around it says as much, so only a screen reader gets the label. */
  hidesLabel?: boolean;
  value: Value;
  options: { value: Value; label: string; description?: string }[];
  onChange(value: NoInfer<Value>): void;
  disabled?: boolean;
}

export function RadioGroup<Value extends string>(props: RadioGroupProps<Value>): ReactNode {
  const { label, hidesLabel, value, options, onChange, disabled } = props;
  const name = useId();
  return (
    <fieldset className={styles.group} disabled={disabled}>
      <legend className={hidesLabel ? 'visually-hidden' : undefined}>{label}</legend>
      {options.map((option) => (
        <label key={option.value}>
          <input type="radio" name={name} checked={option.value === value} onChange={() => onChange(option.value)} />
          <span>
            {option.label}
            {option.description && <small>{option.description}</small>}
          </span>
        </label>
      ))}
    </fieldset>
  );
}
