import type { Json } from '../prompt.ts';
import { argumentText, type GeneratorRequest, type Reply } from '../script.ts';
import { sign } from '../signatures.ts';
import { namedEvent, pieces, randomId, type Stream } from '../stream.ts';

type Event = [type: string, fields: object];

/** An output item as it is announced, the events that fill it, and what they add to it. */
interface Item {
  empty: { id: string; [field: string]: unknown };
  events: Event[];
  filled: object;
}

function reasoningItem(id: string, text: string, body: Json): Item {
  const part = { type: 'summary_text', text };
  const at = { summary_index: 0 };
  const events: Event[] = [
    ['reasoning_summary_part.added', { ...at, part: { ...part, text: '' } }],
    ...pieces(text).map((delta): Event => ['reasoning_summary_text.delta', { ...at, delta }]),
    ['reasoning_summary_text.done', { ...at, text }],
    ['reasoning_summary_part.done', { ...at, part }],
  ];
  const shown = body.reasoning?.summary;
  const encrypted = body.store === false || body.include?.includes('reasoning.encrypted_content');
  return {
    empty: { id, type: 'reasoning', summary: [] },
    events: shown ? events : [],
    filled: {
      summary: shown ? [part] : [],
      ...(encrypted && { encrypted_content: sign({ model: body.model, text }) }),
    },
  };
}

function messageItem(id: string, text: string): Item {
  const part = { type: 'output_text', text, annotations: [] };
  const at = { content_index: 0 };
  return {
    empty: { id, type: 'message', role: 'assistant', status: 'in_progress', content: [] },
    events: [
      ['content_part.added', { ...at, part: { ...part, text: '' } }],
      ...pieces(text).map((delta): Event => ['output_text.delta', { ...at, delta }]),
      ['output_text.done', { ...at, text }],
      ['content_part.done', { ...at, part }],
    ],
    filled: { status: 'completed', content: [part] },
  };
}

function callItem(id: string, name: string, args: string): Item {
  return {
    empty: { id, type: 'function_call', call_id: `call_${randomId(24)}`, name, status: 'in_progress', arguments: '' },
    events: [
      ...pieces(args).map((delta): Event => ['function_call_arguments.delta', { delta }]),
      ['function_call_arguments.done', { arguments: args }],
    ],
    filled: { status: 'completed', arguments: args },
  };
}

/** The reasoning that an item followed: `rs_ab12` for `fc_ab12r0`, and none for `fc_ab12n0`. */
export const reasoningBefore = (id = '') => /^(?:fc|msg)_([\da-f]+)r\d+$/.exec(id)?.[1]?.replace(/^/, 'rs_');

export function responsesStream(request: Pick<GeneratorRequest, 'body' | 'tokens'>, reply: Reply): Stream {
  const stem = randomId(32);
  const id = (prefix: string, index = 0) => `${prefix}_${stem}${reply.reasoning ? 'r' : 'n'}${index}`;
  const items = [
    ...(reply.reasoning ? [reasoningItem(`rs_${stem}`, reply.reasoning, request.body)] : []),
    ...(reply.text ? [messageItem(id('msg'), reply.text)] : []),
    ...(reply.calls ?? []).map((call, index) => callItem(id('fc', index), call.name, argumentText(call))),
  ];
  let sequence = 0;
  const event = (type: string, fields: object) => namedEvent(type, { sequence_number: sequence++, ...fields });
  const response = { id: `resp_${stem}`, object: 'response', created_at: 0, model: request.body.model, output: [] };
  const { input = 0, cached = 0, written = 0, output = 0, reasoning = 0 } = request.tokens ?? {};
  const usage = {
    input_tokens: input,
    input_tokens_details: { cached_tokens: cached, cache_write_tokens: written },
    output_tokens: output,
    output_tokens_details: { reasoning_tokens: reasoning },
    total_tokens: input + output,
  };
  const status = reply.finish ? 'incomplete' : 'completed';
  const outcome = {
    status,
    incomplete_details: reply.finish ? { reason: reply.finish.replace(/^length$/, 'max_output_tokens') } : null,
    output: items.map(({ empty, filled }) => ({ ...empty, ...filled })),
    usage: reply.usage === undefined ? usage : reply.usage,
  };
  return {
    start: [
      event('response.created', { response: { ...response, status: 'in_progress' } }),
      ...items.flatMap(({ empty, events, filled }, output_index) => [
        event('response.output_item.added', { output_index, item: empty }),
        ...events.map(([type, fields]) => event(`response.${type}`, { item_id: empty.id, output_index, ...fields })),
        event('response.output_item.done', { output_index, item: { ...empty, ...filled } }),
      ]),
    ],
    end: [event(`response.${status}`, { response: { ...response, ...outcome } })],
    keepAlive: ': keep-alive\n\n',
    error: (error) =>
      event('error', { error }) + event('response.failed', { response: { ...response, status: 'failed', error } }),
  };
}
