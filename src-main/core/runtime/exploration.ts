import type { Data, LiveEvent } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import type { SessionState } from '#shared/session/state.ts';
import type { Run } from '../agent/run.ts';
import type { ToolResult } from '../log/call.ts';
import type { Session } from '../log/session.ts';
import type { SessionRuntime } from './session-runtime.ts';

/** Gives a new session its task on behalf of `parent`, and waits for its answer. Stopping the parent stops it. */
export async function runExploration(child: SessionRuntime, parent: Run, task: string): Promise<ToolResult> {
  const { workspace, project, model, pins } = parent.session.state;
  const { signal } = parent;
  const stop = (): void => void child.stop();
  const { session, release } = child.acquire({ workspace, project });
  try {
    session.append('mode_changed', { mode: 'read-only' });
    if (model) session.append('model_changed', model);
    // The user's rules bind whoever works for them. A plan is the parent's to carry out.
    for (const { text } of pins.filter(({ plan }) => !plan)) session.append('pin_added', { text });
    session.append('user', { text: task });
    child.start({ parent });
    signal.addEventListener('abort', stop);
    if (signal.aborted) stop();
    const unlogged = await child.ended();
    return unlogged
      ? { status: 'error', text: `The exploration failed. ${unlogged.message}` }
      : resultOf(session.state);
  } finally {
    signal.removeEventListener('abort', stop);
    await child.dispose().finally(release);
  }
}

function resultOf({ ending, note }: SessionState): ToolResult {
  const unfinished = (why: string): ToolResult => ({
    status: 'error',
    text: note ? `${why}\nIts notes so far:\n${note.text}` : why,
  });
  if (ending?.kind === 'error') return unfinished(`The exploration failed. ${ending.data.message}`);
  if (ending?.kind !== 'final') return { ...unfinished('The user stopped this exploration.'), cancelled: true };
  const { pause, summary } = ending.data;
  if (!pause) return { status: 'ok', text: summary };
  const why = pause.reason === 'limit' ? "at the user's limit for this request" : 'because it kept repeating itself';
  return unfinished(`The exploration ended with no answer, ${why}.`);
}

/** Follows one exploration's events, and logs in its parent what it spends and how far it is. No model is shown that. */
export class RollUp {
  readonly #parent: Session;
  readonly #callId: string;
  #calls = 0;
  #unanswered: Data<'model_started'> | undefined;

  constructor(parent: Session, callId: string) {
    this.#parent = parent;
    this.#callId = callId;
  }

  apply({ kind, data }: LiveEvent): void {
    const call_id = this.#callId;
    switch (kind) {
      case 'model_started':
        this.#closePrompt();
        this.#unanswered = data;
        break;
      case 'usage': {
        const { provider, model, tokens, cost_usd } = data;
        this.#unanswered = undefined;
        this.#parent.append('explore_usage', { call_id, provider, model, tokens, cost_usd });
        break;
      }
      case 'tool_started': {
        const latest = { tool: data.tool, target: oneLine(data.target, 120) };
        this.#parent.append('explore_progress', { call_id, calls: ++this.#calls, latest });
        break;
      }
      case 'run_started':
        this.#parent.append('explore_progress', { call_id, calls: this.#calls });
        break;
      case 'final':
      case 'error':
      case 'stopped':
        this.#closePrompt();
        this.#parent.append('explore_progress', { call_id, calls: this.#calls, ended: true });
        break;
    }
  }

  /** A prompt that failed or was stopped may have been billed. */
  #closePrompt(): void {
    if (!this.#unanswered) return;
    const { provider, model } = this.#unanswered;
    this.#unanswered = undefined;
    this.#parent.append('explore_usage', { call_id: this.#callId, provider, model, unanswered: true });
  }
}
