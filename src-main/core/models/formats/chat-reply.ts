import * as z from 'zod';
import type { JsonObject } from '#shared/events/index.ts';
import type { Service } from '../config/config.ts';
import type { ModelCall, ReplyBlock } from '../model.ts';
import { malformed } from '../transport/failures.ts';
import { refusalInBody } from '../transport/refusals.ts';
import { type Listener, newCallId, type Reply } from './reply.ts';

const text = z.string().nullish();
const json = z.record(z.string(), z.unknown());
const callDelta = z.object({
  index: z.number().nullish(),
  id: text,
  function: z.object({ name: text, arguments: z.union([z.string(), json]).nullish() }).nullish(),
  extra_content: json.nullish(),
});
/** Mistral sends content as parts, with its reasoning among them. */
const contentPart = z.object({ text, thinking: z.union([text, z.array(z.object({ text }))]).optional() });
const delta = z.object({
  content: z.union([text, z.array(contentPart)]).optional(),
  refusal: text,
  reasoning_content: text,
  reasoning: text,
  reasoning_details: z.array(json).nullish(),
  tool_calls: z.array(callDelta).nullish(),
});
const choice = z.object({
  delta: delta.nullish(),
  message: delta.nullish(),
  finish_reason: text,
  error: z.unknown().optional(),
  usage: json.nullish(),
});
const chunkSchema = z.object({
  model: text,
  usage: json.nullish(),
  error: z.unknown().optional(),
  choices: z.array(choice).nullish(),
});

type OpenCall = ModelCall & { index: number | undefined; meta?: JsonObject };

export async function readChatReply(
  service: Service,
  chunks: AsyncIterable<unknown> | unknown[],
  listener: Listener,
): Promise<Reply> {
  const reply: Reply = { blocks: [], calls: [], finish: '' };
  const reasoning = { text: '', field: '', details: [] as JsonObject[] };
  const calls: OpenCall[] = [];
  let answer = '';

  for await (const value of chunks) {
    const { data: chunk } = chunkSchema.safeParse(value);
    if (!chunk) throw malformed(service, 'it is not a chat completion');
    const [first] = chunk.choices ?? [];
    const error = chunk.error ?? first?.error;
    if (error) throw refusalInBody(service, error);
    reply.model = chunk.model || reply.model;
    reply.usage = chunk.usage ?? first?.usage ?? reply.usage;
    reply.finish = first?.finish_reason || reply.finish;

    const part = first?.delta ?? first?.message ?? {};
    const [field, thought] = reasoningIn(part);
    reasoning.field ||= field;
    reasoning.text += thought;
    listener('reasoning', thought);
    for (const detail of part.reasoning_details ?? []) addDetail(reasoning.details, detail);
    const piece = (Array.isArray(part.content) ? joined(part.content) : part.content) || part.refusal || '';
    answer += piece;
    listener('text', piece);
    for (const call of part.tool_calls ?? []) listener('arguments', addCall(calls, call));
  }

  const meta = reasoning.details.length > 0 ? { reasoning_details: reasoning.details } : { field: reasoning.field };
  const blocks: ReplyBlock[] = [
    ...(reasoning.text || reasoning.details.length > 0 ? [{ type: 'reasoning', text: reasoning.text, meta }] : []),
    ...(answer ? [{ type: 'text', text: answer }] : []),
    ...calls.map((call, position) => ({ type: 'call', call: position, meta: call.meta })),
  ];
  return { ...reply, blocks, calls: closeCalls(calls) };
}

function joined(parts: { text?: string | null | undefined }[]): string {
  return parts.map((part) => part.text ?? '').join('');
}

/** The field that holds reasoning, and its text. */
function reasoningIn({ content, reasoning_content, reasoning }: z.infer<typeof delta>): [string, string] {
  if (reasoning_content) return ['reasoning_content', reasoning_content];
  if (reasoning) return ['reasoning', reasoning];
  const parts = Array.isArray(content) ? content : [];
  const thought = parts.map(({ thinking }) => (Array.isArray(thinking) ? joined(thinking) : (thinking ?? ''))).join('');
  return [thought && 'content', thought];
}

/** Returns what was added. Some servers give no index, some no id, and some the same index for every call. */
function addCall(calls: OpenCall[], part: z.infer<typeof callDelta>): string {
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
  if (part.extra_content) call.meta = { extra_content: part.extra_content };
  return name + piece;
}

function closeCalls(calls: OpenCall[]): ModelCall[] {
  return calls.map(({ id, name, arguments: given }, position) => ({
    id: id && calls.findIndex((other) => other.id === id) === position ? id : newCallId(),
    name,
    // Some servers stream `{}` before the real arguments, and many write nothing for a function that takes none.
    arguments: given.trim().replace(/^\{\s*\}\s*(?=\{)/, '') || '{}',
  }));
}

/** OpenRouter streams a block of reasoning in pieces, and wants it back whole with its signature. */
function addDetail(details: JsonObject[], piece: JsonObject): void {
  const last = details.at(-1);
  const field = { 'reasoning.text': 'text', 'reasoning.summary': 'summary' }[String(piece.type)];
  if (!field || !last || last.type !== piece.type || last.index !== piece.index) details.push(piece);
  else Object.assign(last, piece, { [field]: `${last[field] ?? ''}${piece[field] ?? ''}` });
}
