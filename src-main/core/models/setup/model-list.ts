import * as z from 'zod';
import type { Api } from '#shared/model-settings.ts';
import type { Service } from '../config/config.ts';
import { profileFor } from '../profiles.ts';
import { apiOf, rootOf } from '../transport/endpoint.ts';
import { exchange } from '../transport/exchange.ts';
import { malformed, parseJson } from '../transport/failures.ts';

export interface ListedModel {
  id: string;
  windowTokens?: number | undefined;
}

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

/** The models that a server offers, in its own order. */
export async function listModels(service: Service, signal: AbortSignal): Promise<ListedModel[]> {
  if (service.role === 'generator' && profileFor(service).unlisted) return [];
  const url = new URL(`${rootOf(service)}/models${wholeList[apiOf(service)] ?? ''}`);
  const { data: entries } = listSchema.safeParse(await getJson(service, url, signal));
  if (!entries) throw malformed(service, 'it is not a list of models');
  return entries
    .filter((entry) => entry.supportedGenerationMethods?.includes('generateContent') ?? true)
    .map(({ id, name = '', supportedGenerationMethods: _, ...windows }) => ({
      id: (id ?? name).replace(/^models\//, ''),
      windowTokens: Object.values(windows).find(Boolean),
    }));
}

/** A GET of any JSON address, with the service's key and time limit. Failures name the service. */
async function getJson(service: Service, url: URL, signal: AbortSignal): Promise<unknown> {
  return exchange(service, signal, async ({ fetch }) => parseJson(await (await fetch(url)).text()));
}
