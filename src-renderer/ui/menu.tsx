import { Menu as Base } from '@base-ui/react/menu';
import { Check, ChevronDown, type LucideIcon } from 'lucide-react';
import type { ReactElement, ReactNode } from 'react';
import type { MenuItem } from '../state/commands.ts';
import { Button } from './button.tsx';
import styles from './menu.module.css';

interface MenuProps {
  trigger: ReactElement;
  items: (MenuItem | 'separator')[];
  align?: 'start' | 'end';
}

export function Menu({ trigger, items, align = 'end' }: MenuProps): ReactNode {
  return (
    <Base.Root>
      <Base.Trigger render={trigger} />
      <Popup align={align}>
        {items.map((item, index) =>
          item === 'separator' ? (
            <Base.Separator key={index} className={styles.separator} />
          ) : (
            <Base.Item
              key={item.label + item.hint}
              className={styles.item}
              data-danger={item.danger}
              disabled={item.disabled}
              onClick={() => item.onSelect()}
            >
              {item.icon && <item.icon />}
              <span className={styles.label}>{item.label}</span>
              {item.hint && <span className={styles.hint}>{item.hint}</span>}
            </Base.Item>
          ),
        )}
      </Popup>
    </Base.Root>
  );
}

interface SelectProps<Value extends string> {
  label: string;
  value: Value;
  options: { value: Value; label: string; description?: string }[];
  onChange(value: NoInfer<Value>): void;
  /** A sentence below the options. */
  note?: string;
  id?: string;
  title?: string;
  variant?: 'secondary' | 'ghost';
  size?: 'small' | 'medium';
  icon?: LucideIcon;
  disabled?: boolean;
}

/** One choice among a few. It is a menu underneath, so the window loads one kind of popup list. */
export function Select<Value extends string>({
  label,
  value,
  options,
  onChange,
  note,
  ...look
}: SelectProps<Value>): ReactNode {
  const chosen = options.find((option) => option.value === value)?.label ?? value;
  return (
    <Base.Root>
      <Base.Trigger render={<Button aria-label={`${label}: ${chosen}`} className={styles.select} {...look} />}>
        <span className={styles.label}>{chosen}</span>
        <ChevronDown className={styles.chevron} />
      </Base.Trigger>
      <Popup align="start">
        <Base.RadioGroup value={value} onValueChange={(next) => onChange(next)}>
          {options.map((option) => (
            <Base.RadioItem key={option.value} value={option.value} className={styles.item} closeOnClick>
              <span className={styles.label}>
                {option.label}
                {option.description && <small>{option.description}</small>}
              </span>
              <Check className={styles.check} />
            </Base.RadioItem>
          ))}
        </Base.RadioGroup>
        {note && (
          <Base.Group>
            <Base.GroupLabel className={styles.note}>{note}</Base.GroupLabel>
          </Base.Group>
        )}
      </Popup>
    </Base.Root>
  );
}

function Popup({ align, children }: { align: 'start' | 'end'; children: ReactNode }): ReactNode {
  return (
    <Base.Portal>
      <Base.Positioner align={align} sideOffset={4} className={styles.layer}>
        <Base.Popup className={styles.popup}>{children}</Base.Popup>
      </Base.Positioner>
    </Base.Portal>
  );
}
