import { randomUUID } from 'node:crypto';
import { APIError } from 'openai/core/error';
import { Stream } from 'openai/core/streaming';
import * as z from 'zod';
import type { JsonObject } from '#shared/events/index.ts';
import type { Service } from './config.ts';
import { interrupted, malformed, parseJson, refusalInBody } from './failures.ts';
import { type Answer, textOf } from './http.ts';
import type { GenerateOptions, ModelCall } from './model.ts';

const text = z.string().nullish();
const json = z.record(z.string(), z.unknown());
const callDelta = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: z.union([z.string(), json]).nullish() }).nullish(),
  extra_content: json.nullish(),
});
const delta = z.object({
  content: text,
  refusal: text,
  reasoning_content: text,
  reasoning: text,
  reasoning_details: z.array(json).nullish(),
  tool_calls: z.array(callDelta).nullish(),
});
const chunkSchema = z.object({
  model: text,
  usage: json.nullish(),
  error: z.unknown().optional(),
  choices: z
    .array(
      z.object({
        delta: delta.nullish(),
        message: delta.nullish(),
        finish_reason: text,
        error: z.unknown().optional(),
      }),
    )
    .nullish(),
});

/** A reply as the server sent it, put together from its pieces. */
export interface Reply {
  text: string;
  calls: ModelCall[];
  reasoning: { reasoning_content: string; reasoning: string; reasoning_details: JsonObject[] };
  finish: string;
  model?: string;
  usage?: JsonObject;
}

type OpenCall = ModelCall & { index: number | undefined };

export async function readReply(service: Service, answer: Answer, options: GenerateOptions): Promise<Reply> {
  const reasoning: Reply['reasoning'] = { reasoning_content: '', reasoning: '', reasoning_details: [] };
  const calls: OpenCall[] = [];
  const reply: Reply = { text: '', calls: [], reasoning, finish: '' };
  let characters = 0;

  for await (const value of chunksOf(service, answer)) {
    const { data: chunk } = chunkSchema.safeParse(value);
    if (!chunk) throw malformed(service, 'it is not a chat completion');
    const choice = chunk.choices?.[0];
    const error = chunk.error ?? choice?.error;
    if (error) throw refusalInBody(service, error);
    if (chunk.model) reply.model = chunk.model;
    if (chunk.usage) reply.usage = chunk.usage;
    reply.finish = choice?.finish_reason || reply.finish;

    const part = choice?.delta ?? choice?.message ?? {};
    const piece = part.content || part.refusal || '';
    reply.text += piece;
    reasoning.reasoning_content += part.reasoning_content ?? '';
    reasoning.reasoning += part.reasoning ?? '';
    for (const detail of part.reasoning_details ?? []) addDetail(reasoning.reasoning_details, detail);
    let added = piece.length + (part.reasoning_content || part.reasoning || '').length;
    for (const call of part.tool_calls ?? []) added += addCall(calls, call);
    if (piece) options.onText(piece);
    if (added === 0) continue;
    characters += added;
    answer.progressed();
    options.onProgress(characters);
  }
  if (!reply.finish) throw interrupted(service, 'broke off before its reply was complete');
  return { ...reply, calls: closeCalls(calls) };
}

async function* chunksOf(service: Service, answer: Answer): AsyncGenerator<unknown> {
  if (!answer.contentType.includes('event-stream')) {
    // Errors, and the replies of servers that do not stream, come whole.
    const whole = parseJson(await textOf(answer));
    const body: unknown = Array.isArray(whole) ? whole[0] : whole;
    if (!(body instanceof Object && ('choices' in body || 'error' in body))) {
      throw malformed(service, 'it is not a chat completion');
    }
    yield body;
    return;
  }
  try {
    // Only the SDK's stream reader is used. Its client would load `fetch` and read OPENAI_* variables.
    yield* Stream.fromSSEResponse({ body: answer.bytes } as unknown as Response, new AbortController(), silent);
  } catch (error) {
    if (error instanceof APIError) throw refusalInBody(service, error.error);
    throw error instanceof SyntaxError ? malformed(service, 'an event in it is not JSON') : error;
  }
}

/** Without a client, the stream reader prints to the console. */
const silent = { logLevel: 'off' } as Parameters<typeof Stream.fromSSEResponse>[2];

/** Returns the characters added. Some servers give no index, some no id, and some the same index for every call. */
function addCall(calls: OpenCall[], part: z.infer<typeof callDelta>): number {
  const index = part.index ?? undefined;
  const name = part.function?.name ?? '';
  const given = part.function?.arguments ?? '';
  const piece = typeof given === 'string' ? given : JSON.stringify(given);
  let call = calls.findLast((open) => open.index === index || index === undefined);
  const namedAnew = name && call?.name && (part.id ? part.id !== call.id : index === undefined);
  if (!call || namedAnew) {
    call = { index, id: '', name: '', arguments: '' };
    calls.push(call);
  }
  call.id ||= part.id ?? '';
  call.name ||= name;
  call.arguments += piece;
  if (part.extra_content) call.echo = { extra_content: part.extra_content };
  return name.length + piece.length;
}

export function newCallId(): string {
  return `call_${randomUUID().slice(0, 8)}`;
}

function closeCalls(calls: OpenCall[]): ModelCall[] {
  return calls.map(({ index: _index, ...call }, position) => ({
    ...call,
    id: call.id && calls.findIndex(({ id }) => id === call.id) === position ? call.id : newCallId(),
    // That is how many servers write the arguments of a function that takes none.
    arguments: call.arguments.trim() || '{}',
  }));
}

/** OpenRouter streams a block of reasoning in pieces, and wants it back whole with its signature. */
function addDetail(details: JsonObject[], piece: JsonObject): void {
  const last = details.at(-1);
  const field = { 'reasoning.text': 'text', 'reasoning.summary': 'summary' }[String(piece.type)];
  if (!field || !last || last.type !== piece.type || last.index !== piece.index) details.push(piece);
  else Object.assign(last, piece, { [field]: `${last[field] ?? ''}${piece[field] ?? ''}` });
}
