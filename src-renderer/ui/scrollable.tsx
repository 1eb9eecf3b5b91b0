import type { ComponentProps, ReactNode } from 'react';
import { classes } from './classes.ts';
import styles from './scrollable.module.css';

/** A box with its own scroll, which the keyboard can reach. */
export function Scrollable({ className, ...rest }: ComponentProps<'div'>): ReactNode {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it.
  return <div tabIndex={0} className={classes(styles.scrollable, className)} {...rest} />;
}
