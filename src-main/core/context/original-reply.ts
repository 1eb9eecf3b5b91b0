import type { JsonObject, ReplyExtras, Wire } from '#shared/events/index.ts';
import { authorOf } from '../models/formats/history.ts';
import type { Exchange } from './entries.ts';

export type LoggedReply = ReplyExtras & { calls?: { echo?: JsonObject | undefined }[] };

/** The blocks of a logged reply, if they may go back. `wire` is the model that was running when it was logged. */
export function originalOf(logged: LoggedReply, text: string, wire: Wire | undefined): Exchange['original'] {
  const { blocks, made_by: madeBy, echo, calls = [] } = logged;
  if (blocks && madeBy) return { blocks, madeBy };
  // Belay 0.1 logged the fields of a chat completion as they were.
  if (!wire || !(echo || calls.some((call) => call.echo))) return undefined;
  return {
    blocks: [
      { type: 'reasoning', meta: echo },
      { type: 'text', text },
      ...calls.map((call, position) => ({ type: 'call', call: position, meta: call.echo })),
    ],
    madeBy: authorOf(wire),
  };
}
