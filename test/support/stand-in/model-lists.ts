import { chat } from './chat/format.ts';
import { messages } from './claude/messages.ts';
import type { Format } from './format.ts';
import { gemini } from './gemini/format.ts';
import type { Provider } from './providers.ts';
import type { Received } from './script.ts';

/** What a local model was trained for, which is far more than its server gives it. */
const TRAINED_TOKENS = 262_144;

export interface Served {
  provider: Provider;
  models: string[];
  windowTokens: number;
  /** Ollama loads a model for its first prompt, and `/api/ps` lists nothing before then. */
  loaded: boolean;
}

function ollama(route: string, { models, windowTokens, loaded }: Served) {
  const rows = models.map((name) => ({ name, model: name, details: { family: 'qwen3' } }));
  if (route === 'GET /api/tags') return { models: rows };
  if (route === 'GET /api/ps')
    return { models: loaded ? rows.map((row) => ({ ...row, context_length: windowTokens })) : [] };
  if (route === 'POST /api/generate') return { model: models[0], response: '', done: true, done_reason: 'load' };
  const info = { 'general.architecture': 'qwen3', 'qwen3.context_length': TRAINED_TOKENS };
  return (
    route === 'POST /api/show' && {
      parameters: 'temperature 0.6',
      model_info: info,
      capabilities: ['completion', 'tools'],
    }
  );
}

function openAiRow(id: string, { provider, windowTokens }: Served) {
  const extras: Partial<Record<Provider, object>> = {
    llamacpp: { meta: { n_ctx_train: TRAINED_TOKENS } },
    vllm: { max_model_len: windowTokens },
    groq: { context_window: windowTokens },
    mistral: { max_context_length: windowTokens },
    openrouter: { context_length: windowTokens },
  };
  return { id, object: 'model', ...extras[provider] };
}

/**
 * The answer to a question about the models and their windows, and the format whose key it needs.
 * Bedrock's runtime lists nothing, and neither does Vertex for an API key.
 */
export function aboutModels(method: string, { path, headers }: Received, given: Served): [Format, unknown] | undefined {
  const served = { ...given, windowTokens: Number.isFinite(given.windowTokens) ? given.windowTokens : TRAINED_TOKENS };
  const { provider, models, windowTokens } = served;
  const route = `${method} ${path.split('?')[0]}`;
  const local =
    provider === 'ollama'
      ? ollama(route, served)
      : provider === 'llamacpp' &&
        route === 'GET /props' && { default_generation_settings: { n_ctx: windowTokens }, total_slots: 1 };
  if (local) return [chat, local];
  if (route === 'GET /v1beta/models') {
    const row = (id: string, action: string) => ({
      name: `models/${id}`,
      inputTokenLimit: windowTokens,
      supportedGenerationMethods: [action],
    });
    return [
      gemini,
      { models: [...models.map((id) => row(id, 'generateContent')), row('gemini-embedding-001', 'embedContent')] },
    ];
  }
  if (route === 'GET /v1/models' && (provider === 'anthropic' || headers['anthropic-version'])) {
    const data = models.map((id) => ({ type: 'model', id, display_name: id, max_input_tokens: windowTokens }));
    return [messages, { data, has_more: false, first_id: models[0], last_id: models.at(-1) }];
  }
  const lists = /^GET (\/v1|\/openai\/v1|\/v1beta\/openai)?\/models$/.test(route) && provider !== 'bedrock';
  return lists ? [chat, { object: 'list', data: models.map((id) => openAiRow(id, served)) }] : undefined;
}
