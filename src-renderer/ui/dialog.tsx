import { Dialog as Base } from '@base-ui/react/dialog';
import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from './button.tsx';
import { classes } from './classes.ts';
import styles from './dialog.module.css';

interface DialogProps {
  title: string;
  description?: ReactNode;
  onClose(): void;
  /** The label of a first button, which only closes. */
  cancel?: string;
  /** Buttons, with the main one last. */
  actions?: ReactNode;
  className?: string;
  children?: ReactNode;
}

/** Open for as long as it is rendered. */
export function Dialog({ title, description, onClose, cancel, actions, className, children }: DialogProps): ReactNode {
  return (
    <Base.Root open onOpenChange={onClose}>
      <Base.Portal>
        <Base.Backdrop className={styles.backdrop} />
        <Base.Popup className={classes(styles.dialog, className)}>
          <Base.Title className={styles.title}>{title}</Base.Title>
          {description && <Base.Description className={styles.description}>{description}</Base.Description>}
          {children}
          {(cancel || actions) && (
            <div className={styles.actions}>
              {cancel && <Button onClick={onClose}>{cancel}</Button>}
              {actions}
            </div>
          )}
          <Button variant="ghost" icon={X} aria-label="Close" className={styles.close} onClick={onClose} />
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}
