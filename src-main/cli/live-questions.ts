import { type Connection, followQuestions } from '#core/api/index.ts';
import { messageOf } from '#shared/errors.ts';
import type { EventOf } from '#shared/events/index.ts';
import { askApproval } from './ask.ts';
import type { Keyboard } from './keyboard/keyboard.ts';
import { askForInput } from './mcp-input.ts';

/** Asks what comes up while a command runs on, such as a connection that it waits for. Returns what ends that. */
export function askLiveQuestions(api: Connection, keyboard: Keyboard): () => void {
  const { output } = keyboard;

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

  const questions = followQuestions((event, signal) =>
    keyboard
      .dialog(async () => {
        if (signal.aborted) return;
        await (event.kind === 'input_requested'
          ? askForInput(api, event, keyboard, signal)
          : askConnection(event, signal));
      })
      .catch((error) => output.note(messageOf(error))),
  );
  output.onEvent = questions.apply;
  return () => {
    output.onEvent = undefined;
    questions.end();
  };
}
