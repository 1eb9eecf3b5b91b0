import type {
  LanguageModelV4CallOptions as CallOptions,
  LanguageModelV4FilePart as FilePart,
  SharedV4ProviderOptions as ProviderOptions,
  LanguageModelV4Message as SdkMessage,
} from '@ai-sdk/provider';
import type { Wire } from '#shared/events/index.ts';
import { parseJson } from '../../platform/json.ts';
import type { Image, Message, ModelCall, Prompt, ReplyBlock } from '../model.ts';
import { blocksFor, cacheKeyOf, effortFor, limitFor, noText, wellFormed } from './history.ts';
import { turnsOf } from './turns.ts';

type AssistantPart = Extract<SdkMessage, { role: 'assistant' }>['content'][number];

const callIds = /^[\w-]{1,64}$/;
/** Claude caches a prompt only up to such a marker. Each library ignores the options of the others. */
const cacheMarker = { anthropic: { cacheControl: { type: 'ephemeral' } } };
/** Claude looks only this far behind a marker for an earlier prompt, so after a long step that one's end is marked too. */
const lookBackParts = 20;
/** OpenAI marks the end by itself. Models before GPT-5.6 refuse a marker, and another name may hide one of those. */
const takesBreakpoints = /^gpt-(5\.[6-9]|[6-9])/;
const systemBreakpoint = { openai: { promptCacheBreakpoint: { mode: 'explicit' } } };

export function nativeRequest(wire: Wire, prompt: Prompt): CallOptions {
  const { tools, toolChoice } = prompt;
  return wellFormed({
    prompt: withCacheMarkers(sdkMessages(wire, turnsOf(wire, prompt, callIds)), takesBreakpoints.test(wire.model)),
    maxOutputTokens: limitFor(wire, prompt),
    ...(tools.length > 0 && {
      tools: tools.map(({ name, description, parameters }) => ({
        type: 'function',
        name,
        description,
        inputSchema: parameters,
      })),
      // A forced call has one function to choose from. Where Claude cannot be forced, the library asks with `auto`.
      toolChoice: { type: toolChoice === 'forced' ? 'required' : toolChoice },
    }),
    ...thinkingOptions(wire, prompt),
  });
}

/** The system text is shared with other sessions, and the end is where the next request will find this one. */
function withCacheMarkers(messages: SdkMessage[], breakpoints: boolean): SdkMessage[] {
  const lastReply = messages.findLastIndex(({ role }) => role === 'assistant');
  const addedParts = messages.slice(lastReply).reduce((sum, { content }) => sum + content.length, 0);
  const previousEnd = addedParts >= lookBackParts ? lastReply - 1 : -1;
  return messages.map((message, index) => {
    if (message.role === 'system')
      return { ...message, providerOptions: { ...cacheMarker, ...(breakpoints && systemBreakpoint) } };
    return index === previousEnd || index === messages.length - 1
      ? { ...message, providerOptions: cacheMarker }
      : message;
  });
}

function thinkingOptions(wire: Wire, prompt: Prompt): Pick<CallOptions, 'reasoning' | 'providerOptions'> {
  const effort = prompt.refusedOptions?.includes('effort') ? undefined : effortFor(wire);
  const thinking = effort !== undefined && effort !== 'off';
  const level = effort === 'off' ? 'none' : effort;
  if (wire.api === 'gemini') {
    return {
      reasoning: level === 'default' ? undefined : level,
      providerOptions: thinking ? { google: { thinkingConfig: { includeThoughts: true } } } : {},
    };
  }
  // Some models of these formats do not think at all unless they are given a level.
  const reasoning = level === 'default' ? 'medium' : level;
  if (wire.api === 'messages') return { reasoning };
  // The library goes by the model's name, which for an Azure deployment is whatever its owner chose.
  const reasons = wire.efforts ? effort !== undefined : thinking && !/^gpt-[34]|chat-latest/.test(wire.model);
  const openai = {
    // Nothing is kept by the provider, so reasoning comes encrypted and goes back with each request.
    store: false,
    promptCacheKey: cacheKeyOf(prompt),
    ...(reasons && { forceReasoning: true }),
    ...(reasons && thinking && { reasoningSummary: prompt.refusedOptions?.includes('summary') ? null : 'auto' }),
  };
  return { reasoning, providerOptions: { openai } };
}

function sdkMessages(wire: Wire, messages: Message[]): SdkMessage[] {
  const sent: SdkMessage[] = [];
  let calls: ModelCall[] = [];
  for (const message of messages) {
    const text = message.text.trim() ? message.text : noText;
    if (message.role === 'system') sent.push({ role: 'system', content: text });
    if (message.role === 'user') {
      sent.push({ role: 'user', content: [{ type: 'text', text }, ...(message.images ?? []).map(filePart)] });
    }
    if (message.role === 'assistant') {
      calls = message.calls;
      sent.push({ role: 'assistant', content: blocksFor(wire, message).flatMap((block) => partsOf(block, calls)) });
    }
    if (message.role === 'tool') {
      const result = {
        type: 'tool-result',
        toolCallId: message.callId,
        toolName: calls.find(({ id }) => id === message.callId)?.name ?? '',
        output: { type: 'text', value: text },
      } as const;
      // Gemini wants the results of one reply in one message.
      const last = sent.at(-1);
      if (last?.role === 'tool') last.content.push(result);
      else sent.push({ role: 'tool', content: [result] });
    }
  }
  return sent;
}

function partsOf(
  { type, text = '', call: position = -1, image, meta }: ReplyBlock,
  calls: ModelCall[],
): AssistantPart[] {
  const providerOptions = meta as ProviderOptions | undefined;
  const call = calls[position];
  if (call) {
    const { id: toolCallId, name: toolName } = call;
    return [{ type: 'tool-call', toolCallId, toolName, input: parseJson(call.arguments), providerOptions }];
  }
  if (image) return [{ ...filePart(image), providerOptions }];
  if (type === 'reasoning') return [{ type, text, providerOptions }];
  // Claude refuses a blank text, and Gemini may put its signature on one.
  return type === 'text' && (text.trim() || meta) ? [{ type, text, providerOptions }] : [];
}

function filePart({ mime, base64 }: Image): FilePart {
  return { type: 'file', mediaType: mime, data: { type: 'data', data: base64 } };
}
