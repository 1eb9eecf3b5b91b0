import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from 'react';
import { type Failure, toFailure } from '#shared/errors.ts';
import { onLiveEvent } from '../state/session-store.ts';
import { attempt } from '../state/toast.ts';
import { ErrorState } from '../ui/states.tsx';
import { OutputFeed } from './output-feed.ts';
import { keptLines, Screen, sliceLength } from './screen.ts';
import styles from './terminal.module.css';

interface CommandOutputProps {
  callId: string;
  /** The output so far, and the offset at which it ends. */
  read(): Promise<{ text: string; end: number } | undefined>;
  /** Takes the user's keys. Without it the screen is read-only. */
  onType?(text: string): Promise<unknown>;
}

/** xterm's own answers to queries in the output. The user did not type them, and the query may be long past. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are escape sequences.
const terminalReport = /^\x1b(\[[?>]?[\d;]*([cnRIO]|\$y)$|[\]P].)/;

/** The output of one of the agent's commands, live while it runs. */
export function CommandOutput({ callId, read, onType }: CommandOutputProps): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<Screen>();
  const [failure, setFailure] = useState<Failure>();
  const [hasLostStart, setHasLostStart] = useState(false);
  const readSaved = useEffectEvent(read);
  const type = useEffectEvent((text: string) => onType && !terminalReport.test(text) && attempt(onType(text)));
  const takesKeys = onType !== undefined;

  useEffect(() => {
    if (!parent.current || failure) return undefined;
    const shown = new Screen('Command output');
    const feed = new OutputFeed();
    let isDrawing = false;
    let isLeft = false;
    const draw = (): void => {
      const text = isLeft ? '' : feed.take(sliceLength * 4);
      isDrawing = text !== '';
      if (!isLeft) setHasLostStart(shown.hasLostStart);
      shown.write(text, draw);
    };
    shown.attach(parent.current);
    shown.terminal.onData((text) => type(text));
    setScreen(shown);

    // Listening starts first, so that nothing falls between the saved output and the live one.
    const stopListening = onLiveEvent((event) => {
      if (event.kind !== 'tool_output' || event.data.call_id !== callId) return;
      feed.add(event.data);
      if (!isDrawing) draw();
    });
    readSaved().then(
      (saved) => {
        feed.begin(saved ?? { text: '', end: 0 });
        draw();
      },
      (error) => isLeft || setFailure(toFailure(error)),
    );
    return () => {
      isLeft = true;
      stopListening();
      shown.dispose();
    };
  }, [callId, failure]);

  useEffect(() => {
    screen?.takeKeys(takesKeys);
  }, [screen, takesKeys]);

  if (failure) return <ErrorState failure={failure} onRetry={() => setFailure(undefined)} />;
  return (
    <>
      {hasLostStart && (
        <div className={styles.status} role="status">
          <p>The last {keptLines.toLocaleString('en')} lines. The call’s Whole text has the start.</p>
        </div>
      )}
      <div ref={parent} className={styles.holder} />
    </>
  );
}
