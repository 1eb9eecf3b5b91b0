import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { chatStream } from '../support/stand-in/chat/stream.ts';
import { play } from '../support/stand-in/stream.ts';
import type { Call } from './agents.ts';

export interface Said {
  text?: string;
  calls?: Call[];
}

/** Streams a reply in the format that `path` asks for. A token is four bytes. */
export function sendReply(response: ServerResponse, path: string, requestBytes: number, said: Said) {
  const tokens = { input: Math.ceil(requestBytes / 4), cached: 0, output: Math.ceil(JSON.stringify(said).length / 4) };
  if (path.endsWith('/responses')) return sendResponse(response, tokens, said);
  const body = { model: 'scripted', stream_options: { include_usage: true } };
  play(response, chatStream({ body, tokens: { ...tokens, written: 0, reasoning: 0 } }, said, 'openai'));
}

/** The Responses API. Whole items are enough for it, which can only favour the agent that speaks it. */
function sendResponse(response: ServerResponse, { input, output }: { input: number; output: number }, said: Said) {
  const items = said.calls?.map((call) => ({
    type: 'function_call',
    call_id: `call_${randomUUID().slice(0, 8)}`,
    name: call.name,
    arguments: JSON.stringify(call.arguments),
  })) ?? [{ type: 'message', role: 'assistant', content: [{ type: 'output_text', text: said.text }] }];
  const id = `resp_${randomUUID()}`;
  const usage = { input_tokens: input, output_tokens: output, total_tokens: input + output };
  const events = [
    { type: 'response.created', response: { id } },
    ...items.map((item) => ({ type: 'response.output_item.done', item })),
    { type: 'response.completed', response: { id, usage } },
  ];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''));
}
