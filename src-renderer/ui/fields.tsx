import { Switch as BaseSwitch } from '@base-ui/react/switch';
import { type ComponentProps, type KeyboardEvent, type ReactNode, useId } from 'react';
import { classes } from './classes.ts';
import styles from './fields.module.css';

/** While an input method composes, Enter, Escape and the arrows are its own. Some report only key code 229. */
function isComposing(event: KeyboardEvent): boolean {
  return event.nativeEvent.isComposing || event.nativeEvent.keyCode === 229;
}

type FieldProps<Tag extends 'input' | 'textarea'> = ComponentProps<Tag> & {
  /** Enter without Shift, and never a key repeat. */
  onEnter?(): void;
  /** No border or background, for a field inside a box of its own. */
  bare?: boolean;
};

export function TextField({ onEnter, onKeyDown, bare, className, ...rest }: FieldProps<'input'>): ReactNode {
  const look = classes(bare ? styles.bare : styles.field, className);
  return <input spellCheck={false} className={look} onKeyDown={keyHandler(onKeyDown, onEnter)} {...rest} />;
}

/** Grows with its text, up to the `max-height` that its class gives it. */
export function TextArea({ onEnter, onKeyDown, bare, className, ...rest }: FieldProps<'textarea'>): ReactNode {
  const look = classes(bare ? styles.bare : styles.field, styles.area, className);
  return <textarea className={look} onKeyDown={keyHandler(onKeyDown, onEnter)} {...rest} />;
}

function keyHandler<Target extends Element>(
  onKeyDown: ((event: KeyboardEvent<Target>) => void) | undefined,
  onEnter: (() => void) | undefined,
): (event: KeyboardEvent<Target>) => void {
  return (event) => {
    if (isComposing(event)) {
      event.stopPropagation();
      return;
    }
    onKeyDown?.(event);
    if (!onEnter || event.key !== 'Enter' || event.shiftKey || event.defaultPrevented) return;
    event.preventDefault();
    if (!event.repeat) onEnter();
  };
}

interface LabelledProps {
  label: string;
  hint?: ReactNode;
  children(control: { id: string; 'aria-describedby'?: string }): ReactNode;
}

/** A label above a control, and a hint below it. */
export function Labelled({ label, hint, children }: LabelledProps): ReactNode {
  const id = useId();
  return (
    <div className={styles.labelled}>
      <label htmlFor={id}>{label}</label>
      {children({ id, 'aria-describedby': hint ? `${id}-hint` : undefined })}
      {hint && <p id={`${id}-hint`}>{hint}</p>}
    </div>
  );
}

interface SwitchProps {
  label: string;
  checked: boolean;
  onChange(checked: boolean): void;
}

export function Switch({ label, checked, onChange }: SwitchProps): ReactNode {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the switch renders an input.
    <label className={styles.switchRow}>
      <BaseSwitch.Root className={styles.switch} checked={checked} onCheckedChange={(next) => onChange(next)}>
        <BaseSwitch.Thumb className={styles.thumb} />
      </BaseSwitch.Root>
      {label}
    </label>
  );
}

export function LabelledField({
  label,
  hint,
  ...field
}: Omit<LabelledProps, 'children'> & FieldProps<'input'>): ReactNode {
  return (
    <Labelled label={label} hint={hint}>
      {(control) => <TextField {...control} {...field} />}
    </Labelled>
  );
}
