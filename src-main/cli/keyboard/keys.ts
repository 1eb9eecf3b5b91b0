import { emitKeypressEvents, type Key } from 'node:readline';
import { isatty, ReadStream } from 'node:tty';
import { openTerminal } from '../terminal.ts';

/** Text that was typed or pasted, or a key that does something. */
export type Input = string | Key;

/** A dumb terminal, such as an editor's output pane, prints escape sequences as they are. */
export const canRedraw = process.env.TERM !== 'dumb';

/** Where the keys are being read. */
let source: { stream: ReadStream; fd: number };

/** Takes the terminal's keys one by one, with each paste as one text. Returns what gives the terminal back. */
export function readKeys(onInput: (input: Input) => void, onEnd: () => void): () => void {
  const fd = isatty(0) ? 0 : openTerminal();
  const stream = fd === 0 ? process.stdin : new ReadStream(fd);
  source = { stream, fd };
  let arrived: Key[] = [];
  let text = '';
  let isPasting = false;

  function sendText(): void {
    if (text) onInput(text.replace(/\r\n?/g, '\n'));
    text = '';
  }

  function sendArrived(): void {
    const keys = arrived;
    arrived = [];
    // Not every terminal marks a paste. There, an Enter or a Tab that arrives together with more text is part of one.
    const lastPrintable = keys.findLastIndex(({ sequence = '' }) => /^\P{Cc}+$/u.test(sequence));
    // A paste whose end was lost must not take the keyboard for good.
    if (keys.length === 1 && keys[0]?.sequence === '\x03') isPasting = false;
    for (const [index, key] of keys.entries()) {
      const { name, sequence = '' } = key;
      if (name === 'paste-start' || name === 'paste-end') {
        sendText();
        isPasting = name === 'paste-start';
      } else if (isPasting || (index <= lastPrintable && /^[\P{Cc}\r\n\t]+$/u.test(sequence))) text += sequence;
      else {
        sendText();
        onInput(key);
      }
    }
    if (!isPasting) sendText();
  }

  function onKeypress(_text: string | undefined, key: Key): void {
    if (arrived.push(key) === 1) setImmediate(sendArrived);
  }

  const release = (): void => setRaw(false);
  emitKeypressEvents(stream);
  stream.on('keypress', onKeypress).on('end', onEnd).on('error', onEnd).resume();
  setRaw(true);
  process.once('exit', release);
  return () => {
    release();
    process.off('exit', release);
    stream.off('keypress', onKeypress).off('end', onEnd).off('error', onEnd).pause();
    // Only stdin stops reading when it is paused.
    if (fd !== 0) stream.destroy();
  };
}

/** Runs `action` with the terminal in its usual mode, as another program expects it. `fd` is for that program's stdin. */
export function withUsualTerminal<Result>(action: (fd: number) => Result): Result {
  setRaw(false);
  try {
    return action(source.fd);
  } finally {
    setRaw(true);
  }
}

function setRaw(on: boolean): void {
  source.stream.setRawMode(on);
  // Bracketed paste, with which the terminal marks the start and the end of pasted text.
  if (canRedraw) process.stderr.write(on ? '\x1b[?2004h' : '\x1b[?2004l');
}
