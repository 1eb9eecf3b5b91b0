import type { Connection } from '#core/api/index.ts';
import { messageOf } from '#shared/errors.ts';
import type { EventOf } from '#shared/events/index.ts';
import { askApproval } from './ask.ts';
import type { Keyboard } from './keyboard/keyboard.ts';
import { askForInput } from './mcp-input.ts';

/** Asks what comes up while a command runs on, such as a connection that it waits for. Returns what ends that. */
export function askLiveQuestions(api: Connection, keyboard: Keyboard): () => void {
  const { output } = keyboard;
  const open = new Map<string, AbortController>();

  /** `signal` aborts when the question is withdrawn. */
  function begin(key: string, ask: (signal: AbortSignal) => Promise<void>): void {
    const withdrawal = new AbortController();
    const { signal } = withdrawal;
    open.set(key, withdrawal);
    keyboard
      .dialog(async () => (signal.aborted ? undefined : ask(signal)))
      .catch((error) => output.note(messageOf(error)))
      .finally(() => open.delete(key));
  }

  async function askConnection(event: EventOf<'connection_requested'>, signal: AbortSignal): Promise<void> {
    const id = event.session_id;
    const decision = await askApproval(event.data, keyboard, signal);
    if (signal.aborted) return output.note('That connection is no longer wanted.');
    // Ctrl-C means what it means at any other time. A refusal before it would let the command go on to its next part.
    if (!decision) await api.call('session.stop', { id });
    // Stop withdraws the question, unless it is a job's.
    if (signal.aborted) return;
    await api.call('session.decide', { id, ...(decision ?? { callId: event.data.call_id, approved: false }) });
  }

  output.onEvent = (event) => {
    if (event.kind === 'connection_requested') begin(event.data.call_id, (signal) => askConnection(event, signal));
    if (event.kind === 'connection_withdrawn') open.get(event.data.call_id)?.abort();
    if (event.kind === 'input_requested') begin(event.data.id, (signal) => askForInput(api, event, keyboard, signal));
    if (event.kind === 'input_answered') open.get(event.data.id)?.abort();
  };
  return () => {
    output.onEvent = undefined;
    for (const withdrawal of open.values()) withdrawal.abort();
  };
}
