import * as z from 'zod';
import { httpFetch } from '../../platform/http.ts';
import { type GeneratorConfig, withWindow } from '../config/config.ts';

// A local server runs a model with whatever window it was started with, which is often far below the model's own.

const askTimeoutMs = 2000;
const loadTimeoutMs = 180_000;

const tokens = z.number().int().positive();
const ollamaSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens.optional() })) });
const llamaSchema = z.object({ default_generation_settings: z.object({ n_ctx: tokens }) });
const listSchema = z.object({
  data: z.array(z.object({ id: z.string(), loaded_context_length: tokens.nullish(), max_model_len: tokens.nullish() })),
});

/** The server's JSON at `path`, or nothing if it has none. With a body, the request is a POST. */
type Ask = (path: string, body?: object) => Promise<unknown>;

const askers: Record<string, (ask: Ask, model: string) => Promise<number | undefined>> = {
  async ollama(ask, model): Promise<number | undefined> {
    const running = async (): Promise<z.infer<typeof ollamaSchema>['models'] | undefined> =>
      ollamaSchema
        .safeParse(await ask('/api/ps'))
        .data?.models.filter(({ name }) => [model, `${model}:latest`].includes(name));
    const before = await running();
    if (!before) return undefined;
    if (before[0]?.context_length) return before[0].context_length;
    // The default window depends on the machine and shows only once the model is loaded. An empty prompt loads it.
    await ask('/api/generate', { model, stream: false });
    const loaded = (await running())?.[0]?.context_length;
    if (loaded) return loaded;
    // Older versions tell only what the Modelfile sets, in a line such as `num_ctx    8192`.
    const shown = z.object({ parameters: z.string() }).safeParse(await ask('/api/show', { model })).data;
    return Number(/^num_ctx\s+(\d+)/m.exec(shown?.parameters ?? '')?.[1]) || undefined;
  },
  llamacpp: async (ask, model) =>
    llamaSchema.safeParse(await ask(`/props?model=${encodeURIComponent(model)}`)).data?.default_generation_settings
      .n_ctx,
  lmstudio: async (ask, model) => listed(await ask('/api/v0/models'), model),
  vllm: async (ask, model) => listed(await ask('/v1/models'), model),
};

function listed(answer: unknown, model: string): number | undefined {
  const entry = listSchema.safeParse(answer).data?.data.find(({ id }) => id === model);
  return entry?.loaded_context_length ?? entry?.max_model_len ?? undefined;
}

/** Asks the server for its window. One that does not tell changes nothing, and its first reply shows any real fault. */
export async function withLocalWindow(config: GeneratorConfig, signal?: AbortSignal): Promise<GeneratorConfig> {
  // None of these servers speaks Gemini's format.
  if (config.wire.api === 'gemini') return config;
  // A server of no known kind may be any of them, on another port.
  const candidates = Object.entries(askers).filter(([kind]) => [kind, 'other'].includes(config.provider));
  const ask: Ask = (path, body) => askServer(config, path, body, signal);
  const windows = await Promise.all(candidates.map(([, asker]) => asker(ask, config.model)));
  signal?.throwIfAborted();
  const index = windows.findIndex(Boolean);
  const truncates = config.truncates || candidates[index]?.[0] === 'ollama';
  return withWindow({ ...config, truncates }, windows[index]);
}

async function askServer(
  { baseUrl, apiKey }: GeneratorConfig,
  path: string,
  body: object | undefined,
  signal: AbortSignal | undefined,
): Promise<unknown> {
  const { origin, pathname } = new URL(baseUrl);
  const root = origin + pathname.replace(/(\/v1)?(\/chat\/completions)?\/*$/, '');
  const timeout = AbortSignal.timeout(body ? loadTimeoutMs : askTimeoutMs);
  try {
    const response = await httpFetch(root + path, {
      ...(body && { method: 'POST', body: JSON.stringify(body) }),
      headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
      signal: signal ? AbortSignal.any([signal, timeout]) : timeout,
    });
    return await response.json();
  } catch {
    return undefined;
  }
}
