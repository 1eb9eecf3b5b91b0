import * as z from 'zod';
import type { Service } from './config.ts';
import { malformed, parseJson } from './failures.ts';
import { exchange, textOf } from './http.ts';

export interface ListedModel {
  id: string;
  windowTokens?: number | undefined;
}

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
  const text = await exchange(service, '/models', { signal }, textOf);
  const { data: entries } = listSchema.safeParse(parseJson(text));
  if (!entries) throw malformed(service, 'it is not a list of models');
  return entries
    .filter((entry) => entry.supportedGenerationMethods?.includes('generateContent') ?? true)
    .map(({ id, name = '', supportedGenerationMethods: _, ...windows }) => ({
      id: (id ?? name).replace(/^models\//, ''),
      windowTokens: Object.values(windows).find(Boolean),
    }));
}

/** A GET of any JSON address, with the service's key and time limit. Failures name the service. */
export async function getJson(service: Service, url: URL, signal: AbortSignal): Promise<unknown> {
  return parseJson(await exchange({ ...service, baseUrl: url.href, provider: 'other' }, '', { signal }, textOf));
}
