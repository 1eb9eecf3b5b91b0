import { chat } from './chat/format.ts';
import { converse, invoke } from './claude/bedrock.ts';
import { messages } from './claude/messages.ts';
import type { Format } from './format.ts';
import { gemini } from './gemini/format.ts';
import type { Provider } from './providers.ts';
import { responses } from './responses/format.ts';

export interface Target {
  format: Format;
  provider: Provider;
  model?: string;
}

/** A pattern's group is the model. Where a path belongs to one provider, the row names it. */
const paths: [RegExp, Format, Provider?][] = [
  [/^(?:\/v1|\/v1beta(?:\/openai)?)?\/chat\/completions$/, chat],
  [/^\/v1\/messages(?:\?beta=true)?$/, messages],
  [/^\/v1\/responses$/, responses],
  [/^\/v1beta\/models\/([^/]+):streamGenerateContent\?alt=sse/, gemini, 'gemini'],
  // `/v1/publishers/google/models/M:…`, or the same after `/v1beta1/projects/P/locations/L`.
  [
    /^\/v1(?:beta1)?(?:\/projects\/[^/]+\/locations\/[^/]+)?\/publishers\/google\/models\/([^/]+):streamGenerateContent\?alt=sse/,
    gemini,
    'vertex',
  ],
  [/^\/openai\/(?:v1\/responses(?:\?|$)|responses\?api-version=)/, responses, 'azure'],
  [/^\/openai\/(?:v1\/chat\/completions(?:\?|$)|deployments\/[^/]+\/chat\/completions\?api-version=)/, chat, 'azure'],
  [/^\/model\/([^/]+)\/converse-stream$/, converse, 'bedrock'],
  [/^\/model\/([^/]+)\/invoke-with-response-stream$/, invoke, 'bedrock'],
];

/** What a request for a reply asks for. The path decides, so one stand-in serves a change of format. */
export function targetOf(path: string, provider: Provider): Target | undefined {
  for (const [pattern, format, owner = provider] of paths) {
    const match = pattern.exec(path);
    if (match) return { format, provider: owner, model: match[1] && decodeURIComponent(match[1]) };
  }
  return undefined;
}

/** The format in which a provider words the errors of its other paths. */
export function ownFormat(provider: Provider) {
  const formats: Partial<Record<Provider, Format>> = { anthropic: messages, gemini, vertex: gemini, bedrock: converse };
  return formats[provider] ?? chat;
}
