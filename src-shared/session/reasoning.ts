import type { SessionEvent } from '../events/index.ts';
import { isSpoken } from './wait.ts';

/** What the model thought before the reply that `event` records. For any other event it is empty. */
export function reasoningOf(event: SessionEvent): string {
  if (event.kind === 'reply_cut') return event.data.reasoning.trim();
  if (event.kind !== 'reply' && !(event.kind === 'final' && isSpoken(event.data))) return '';
  const { blocks = [], echo } = event.data;
  const texts = blocks.filter(({ type }) => type === 'reasoning').map(({ text }) => text);
  // Belay 0.1 kept reasoning in `echo`, under the name that the server used.
  return [...texts, echo?.reasoning_content ?? echo?.reasoning]
    .flatMap((text) => (typeof text === 'string' && text.trim() ? [text.trim()] : []))
    .join('\n\n');
}
