import type { ComponentProps, ReactNode } from 'react';
import { plainText } from '#shared/screen.ts';
import { useSessionId } from '../../state/status.ts';
import { useQuery } from '../../state/use-query.ts';
import { classes } from '../../ui/classes.ts';
import { Scrollable } from '../../ui/scrollable.tsx';
import { outputTailLength, useStreams } from '../streams.ts';
import styles from './parts.module.css';

/** Text from a tool or a model, exactly as it is. With `fromEnd` it starts scrolled to its last line. */
export function Output({ children, fromEnd, ...rest }: ComponentProps<'div'> & { fromEnd?: boolean }): ReactNode {
  return (
    <Scrollable className={classes(styles.well, fromEnd && styles.fromEnd)} {...rest}>
      <pre className={styles.output}>{children}</pre>
    </Scrollable>
  );
}

/** The same box, for a diff. */
export function Well({ children }: { children: ReactNode }): ReactNode {
  return <Scrollable className={styles.well}>{children}</Scrollable>;
}

/** The last lines that a running command printed, as plain text. */
export function useOutputTail(callId: string, lineCount: number): string {
  const id = useSessionId();
  const streamed = useStreams(({ output }) => (output?.callId === callId ? output.tail : undefined));
  // What it printed before the window was looking is on disk.
  const saved = useQuery('call.detail', streamed === undefined ? { id, callId } : null).data?.terminal?.text;
  const lines = plainText(streamed ?? saved?.slice(-outputTailLength) ?? '')
    .trimEnd()
    .split('\n');
  return lines.slice(-lineCount).join('\n');
}
