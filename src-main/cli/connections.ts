import type { Connection } from '#core/api/index.ts';
import { messageOf } from '#shared/errors.ts';
import type { Data } from '#shared/events/index.ts';
import { askApproval } from './ask.ts';
import type { Output } from './output.ts';

/** Asks about each connection that a command waits for, one at a time, for as long as `work` takes. */
export async function askingAboutConnections<Result>(
  api: Connection,
  id: string,
  output: Output,
  work: Promise<Result>,
): Promise<Result> {
  const open = new Map<string, AbortController>();
  let turn = Promise.resolve();

  async function ask(request: Data<'connection_requested'>, { signal }: AbortController): Promise<void> {
    if (signal.aborted) return;
    const decision = await askApproval(request, output, signal);
    if (signal.aborted) output.note('\nThat connection is no longer wanted.');
    // Ctrl-C at the question means what it means at any other time.
    else await (decision ? api.call('session.decide', { id, ...decision }) : api.call('session.stop', { id }));
  }

  output.onEvent = (event) => {
    if (event.kind === 'connection_withdrawn') open.get(event.data.call_id)?.abort();
    if (event.kind !== 'connection_requested') return;
    const withdrawal = new AbortController();
    open.set(event.data.call_id, withdrawal);
    turn = turn.then(() => ask(event.data, withdrawal)).catch((error) => output.note(messageOf(error)));
  };
  try {
    return await work;
  } finally {
    output.onEvent = undefined;
    for (const withdrawal of open.values()) withdrawal.abort();
  }
}
