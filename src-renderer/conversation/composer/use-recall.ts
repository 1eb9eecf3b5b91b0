import { type KeyboardEvent, useRef } from 'react';
import { changeDraft } from '../../state/drafts.ts';
import { useSession } from '../../state/session-store.ts';

/** Up and Down walk through the session's messages, but only from an empty field, so nothing typed is replaced. */
export function useRecall(key: string): (event: KeyboardEvent<HTMLTextAreaElement>) => void {
  const stepsBack = useRef(0);
  return (event) => {
    const { value, selectionStart, selectionEnd } = event.currentTarget;
    const step = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (!step || event.defaultPrevented || event.shiftKey || event.altKey || event.ctrlKey || event.metaKey) return;
    const sent = useSession.getState().state.requests.map(({ text }) => text);
    const newestFirst = [...new Set(['', ...sent.reverse()])];
    if (value === '') stepsBack.current = 0;
    // Inside a message of several lines the arrows move the caret.
    const beyondCaret = step > 0 ? value.slice(0, selectionStart) : value.slice(selectionEnd);
    const text = newestFirst[stepsBack.current + step];
    if (value !== newestFirst[stepsBack.current] || beyondCaret.includes('\n') || text === undefined) return;
    event.preventDefault();
    stepsBack.current += step;
    changeDraft(key, () => ({ text }));
  };
}
