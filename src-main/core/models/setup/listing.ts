import * as z from 'zod';
import type { Api } from '#shared/model-settings.ts';
import { parseJson } from '../../platform/json.ts';
import { assertKey, type Service } from '../config/config.ts';
import { profileFor } from '../profiles.ts';
import { apiOf, rootOf } from '../transport/endpoint.ts';
import { exchange } from '../transport/exchange.ts';
import { malformed } from '../transport/failures.ts';

export interface ListedModel {
  id: string;
  windowTokens?: number | undefined;
}

const listTimeoutMs = 5000;
/** Servers list these beside the models that can hold a conversation. */
const notForChat = /embed|rerank|whisper|transcribe|tts|audio|realtime|moderation|guard|dall-e|imagen?\b|video|ocr/i;
/** Families that are good at coding and not the dearest, best first. */
const families = [/claude-sonnet/, /gpt-[\d.]+-sol$/, /deepseek.*flash$/, /coder|devstral/, /glm|kimi|qwen|gpt-oss/];

/** These formats list a page at a time. */
const wholeList: Partial<Record<Api, string>> = { messages: '?limit=1000', gemini: '?pageSize=1000' };

const size = z.number().positive().optional().catch(undefined);
const entrySchema = z
  .object({
    id: z.string().optional(),
    name: z.string().optional(),
    // Every server has its own name for the window.
    max_input_tokens: size,
    inputTokenLimit: size,
    context_length: size,
    context_window: size,
    max_context_length: size,
    max_model_len: size,
    supportedGenerationMethods: z.array(z.string()).optional(),
  })
  .refine(({ id, name }) => id ?? name);
const listSchema = z.union([
  z.object({ data: z.array(entrySchema).nullable() }).transform(({ data }) => data ?? []),
  z.object({ models: z.array(entrySchema) }).transform(({ models }) => models),
]);

/** The models that a server offers for conversation, in its own order. */
export async function listedModels(service: Service): Promise<ListedModel[]> {
  assertKey(service);
  if (service.role === 'generator' && profileFor(service).unlisted) return [];
  const url = new URL(`${rootOf(service)}/models${wholeList[apiOf(service)] ?? ''}`);
  const hurried = { ...service, timeoutMs: listTimeoutMs };
  const text = await exchange(hurried, new AbortController().signal, async ({ fetch }) => (await fetch(url)).text());
  const { data: entries } = listSchema.safeParse(parseJson(text));
  if (!entries) throw malformed(service, 'it is not a list of models');
  return entries
    .filter((entry) => entry.supportedGenerationMethods?.includes('generateContent') ?? true)
    .map(({ id, name = '', supportedGenerationMethods: _, ...windows }) => ({
      id: (id ?? name).replace(/^models\//, ''),
      windowTokens: Object.values(windows).find(Boolean),
    }))
    .filter(({ id }) => !notForChat.test(id));
}

/** The model for a user who names none: the provider's usual one if it is listed, or else the newest of a good family. */
export function pickModel(listed: string[], usual: string): string {
  if (listed.length === 0 || listed.includes(usual)) return usual;
  // OpenRouter also lists variants, such as `:free` and `:batch`, beside the plain name.
  const plain = listed.filter((id) => !listed.includes(/^(.+):[a-z]+$/.exec(id)?.[1] ?? ''));
  const family = families.map((pattern) => plain.filter((id) => pattern.test(id.toLowerCase()))).find((ids) => ids[0]);
  return (family?.sort(newestFirst) ?? plain)[0] ?? usual;
}

/** Goes by the version in the name: 6.2 in `gpt-6.2-sol`, 5.5 in `claude-opus-5-5`, and none in `gpt-oss-120b`. */
export function newestFirst(a: string, b: string): number {
  const version = (name: string): number => {
    const [, major = 0, minor = 0] = /(?<!\d)(\d)(?:[.-](\d{1,2}))?(?![\db])/.exec(name) ?? [];
    return Number(major) * 100 + Number(minor);
  };
  return version(b) - version(a) || a.localeCompare(b);
}
