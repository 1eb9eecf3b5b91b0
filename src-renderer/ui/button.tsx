import { Tooltip } from '@base-ui/react/tooltip';
import type { LucideIcon } from 'lucide-react';
import { type ComponentProps, type MouseEvent, type ReactNode, useRef } from 'react';
import type { CommandId } from '#shared/commands.ts';
import { runCommand, shortcutLabel } from '../state/commands.ts';
import styles from './button.module.css';
import { classes } from './classes.ts';

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'primary' | 'secondary' | 'ghost' | 'danger';
  size?: 'small' | 'medium';
  icon?: LucideIcon;
  /** Every click counts, as on an arrow that steps through a list. */
  repeats?: boolean;
}

/** It acts once for a double click, and not again until the promise that `onClick` returned has settled. */
export function Button({
  variant = 'secondary',
  size,
  icon: Icon,
  className,
  children,
  repeats,
  onClick,
  ...rest
}: ButtonProps): ReactNode {
  const isActing = useRef(false);
  async function act(event: MouseEvent<HTMLButtonElement>): Promise<void> {
    // The second half of a double click may also land on a button that has just taken the first one's place.
    if (!repeats && (event.detail > 1 || isActing.current)) return;
    isActing.current = true;
    try {
      await onClick?.(event);
    } finally {
      isActing.current = false;
    }
  }
  return (
    <button
      type="button"
      className={classes(styles.button, className)}
      data-variant={variant}
      data-size={size}
      onClick={act}
      {...rest}
    >
      {Icon && <Icon />}
      {children}
    </button>
  );
}

interface IconButtonProps extends ButtonProps {
  icon: LucideIcon;
  /** Its name, and its tooltip. */
  label: string;
  /** Shows the command's shortcut, and runs the command unless there is an `onClick`. */
  command?: CommandId;
}

export function IconButton({ label, command, className, ...rest }: IconButtonProps): ReactNode {
  const button = (
    <Button
      variant="ghost"
      aria-label={label}
      className={classes(styles.square, className)}
      onClick={command && (() => runCommand(command))}
      {...rest}
    />
  );
  return (
    <Tooltip.Root disableHoverablePopup>
      <Tooltip.Trigger render={button} />
      <Tooltip.Portal>
        <Tooltip.Positioner side="bottom" sideOffset={6} className={styles.tooltipLayer}>
          <Tooltip.Popup className={styles.tooltip} aria-hidden>
            {label}
            {command && shortcutLabel(command) && <kbd>{shortcutLabel(command)}</kbd>}
          </Tooltip.Popup>
        </Tooltip.Positioner>
      </Tooltip.Portal>
    </Tooltip.Root>
  );
}
