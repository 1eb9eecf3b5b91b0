import type {
  LanguageModelV4FinishReason,
  LanguageModelV4StreamPart,
  SharedV4ProviderMetadata,
} from '@ai-sdk/provider';
import { BelayError, messageOf } from '#shared/errors.ts';
import type { JsonObject } from '#shared/events/index.ts';
import { oneLine } from '#shared/format.ts';
import { isObject } from '../../platform/json.ts';
import type { Service } from '../config/config.ts';
import type { ReplyBlock } from '../model.ts';
import type { Line } from '../transport/exchange.ts';
import { malformed } from '../transport/failures.ts';
import { refusalInBody } from '../transport/refusals.ts';
import type { Listener, Reply } from './reply.ts';

export async function readNativeReply(
  parts: AsyncIterable<LanguageModelV4StreamPart>,
  line: Line,
  listener: Listener,
): Promise<Reply> {
  const reply: Reply = { blocks: [], calls: [], finish: '' };
  const open = new Map<string, ReplyBlock>();
  /** A block takes its place when it is first heard of, and its signature may come with any of its pieces. */
  const block = (type: string, id: string, metadata: SharedV4ProviderMetadata | undefined): ReplyBlock => {
    const found = open.get(`${type} ${id}`) ?? { type };
    if (!open.has(`${type} ${id}`)) reply.blocks.push(found);
    open.set(`${type} ${id}`, found);
    for (const [provider, fields] of Object.entries(metadata ?? {})) {
      found.meta = { ...found.meta, [provider]: { ...(found.meta?.[provider] as JsonObject), ...fields } };
    }
    return found;
  };

  for await (const part of parts) {
    if (part.type !== 'ping') line.progressed();
    switch (part.type) {
      case 'text-start':
      case 'text-delta':
      case 'text-end':
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const type = part.type.startsWith('text') ? 'text' : 'reasoning';
        const piece = 'delta' in part ? part.delta : '';
        const found = block(type, part.id, part.providerMetadata);
        // Summaries of reasoning come as separate paragraphs.
        const follows =
          type === 'reasoning' && piece && !found.text && reply.blocks.some((each) => each.type === type && each.text);
        found.text = (found.text ?? '') + piece;
        listener(type, follows ? `\n\n${piece}` : piece);
        break;
      }
      case 'tool-input-delta':
        listener('arguments', part.delta);
        break;
      case 'tool-call':
        block('call', String(reply.calls.length), part.providerMetadata).call = reply.calls.length;
        reply.calls.push({ id: part.toolCallId, name: part.toolName, arguments: part.input.trim() || '{}' });
        break;
      case 'file':
        if (part.data.type !== 'data' || !part.mediaType.startsWith('image/')) break;
        block('image', String(reply.blocks.length), part.providerMetadata).image = {
          mime: part.mediaType,
          base64: typeof part.data.data === 'string' ? part.data.data : Buffer.from(part.data.data).toString('base64'),
        };
        break;
      case 'response-metadata':
        reply.model = part.modelId ?? reply.model;
        break;
      case 'error':
        if (isNewEvent(part.error)) break;
        throw part.error;
      case 'finish':
        return { ...reply, finish: finishOf(part.finishReason), usage: part.usage.raw };
    }
  }
  return reply;
}

/** Anthropic may add kinds of events at any time, and its library takes those for errors. */
function isNewEvent(error: unknown): boolean {
  if (!isObject(error) || error.name !== 'AI_TypeValidationError' || !isObject(error.value)) return false;
  const { type } = error.value;
  return typeof type === 'string' && !/^(error|message_|content_block_|response\.)/.test(type);
}

function finishOf({ unified, raw }: LanguageModelV4FinishReason): string {
  if (unified === 'interrupted') return '';
  // Gemini names its reason for blocking a prompt, which may be just "OTHER".
  if (unified === 'content-filter') return raw && raw !== 'content_filter' ? `content_filter ${raw}` : 'content_filter';
  return raw ?? (unified === 'other' ? '' : unified);
}

/** What an error of the library means. Failures of the connection and refusals with a status never get this far. */
export function failureOf(service: Service, error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  const { name, message, cause, statusCode, code, type } = error as Record<string, unknown>;
  if (cause instanceof BelayError) return cause;
  if (name === 'AI_JSONParseError') return malformed(service, 'an event in it is not JSON');
  if (name === 'AI_TypeValidationError') return malformed(service, 'an event in it has the wrong shape');
  const fromServer = statusCode !== undefined || code !== undefined || type !== undefined;
  if (fromServer) return refusalInBody(service, { message, statusCode, code, type });
  return malformed(service, oneLine(messageOf(error), 200));
}
