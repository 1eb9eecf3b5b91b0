import type { EventOf, LiveEvent } from '#shared/events/index.ts';

export type LiveQuestion = EventOf<'connection_requested'> | EventOf<'input_requested'>;

/**
 * Has a front end `ask` what a command or an MCP server waits for while it runs. The signal aborts when the question is
 * withdrawn, or at the end.
 */
export function followQuestions(ask: (question: LiveQuestion, signal: AbortSignal) => Promise<unknown>): {
  apply(event: LiveEvent): void;
  end(): void;
} {
  const open = new Map<string, AbortController>();
  function begin(key: string, question: LiveQuestion): void {
    const withdrawal = new AbortController();
    open.set(key, withdrawal);
    void ask(question, withdrawal.signal).finally(() => open.delete(key));
  }
  return {
    apply(event): void {
      if (event.kind === 'connection_requested') begin(event.data.call_id, event);
      if (event.kind === 'connection_withdrawn') open.get(event.data.call_id)?.abort();
      if (event.kind === 'input_requested') begin(event.data.id, event);
      if (event.kind === 'input_answered') open.get(event.data.id)?.abort();
    },
    end(): void {
      for (const withdrawal of open.values()) withdrawal.abort();
    },
  };
}
