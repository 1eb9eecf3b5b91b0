import type { JsonObject } from '#shared/events/index.ts';
import type { Api } from '#shared/events/models.ts';

// Every way in which providers differ, as data. A row lists only what departs from the default above it.

export interface Host {
  id: string;
  label: string;
  baseUrl: string;
  model: string;
  /** Recognises the provider by `host:port`. */
  address?: RegExp;
  /** Its name in the price catalog. */
  catalog?: string;
}

interface Dialect {
  /** How one function is forced: by its name, as the only one `required`, by a JSON schema, or by asking for it. */
  force: 'named' | 'required' | 'json_schema' | 'ask';
  /** The values of `tool_choice`, besides `auto`, that the server honours. */
  choices: ('required' | 'none')[];
  limitField: 'max_tokens' | 'max_completion_tokens' | null;
  maxOutputTokens: number;
  /** Fields added to every request, to one with thinking on, and to one with it off. */
  fields?: JsonObject;
  thinkingOn: JsonObject;
  thinkingOff: JsonObject;
  /** With thinking on, the server refuses to force a call and wants these fields on every earlier reply. */
  thinkingNeeds?: JsonObject;
  /** The fields of a reply that go back with it. */
  echoes: ('reasoning_content' | 'reasoning' | 'reasoning_details')[];
  /** Calls are signed. This stands in for the signature of one that the model did not make. */
  unsignedCall?: JsonObject;
  /** A prompt that does not fit is cut without a word. */
  truncates?: boolean;
}

export interface Profile extends Host, Dialect {
  /** The format that the provider's own address gets. */
  api: Api;
  /** Recognises a pasted key. Several providers begin theirs with `sk-`, so more than one row may match. */
  keyPattern?: RegExp;
  /** Where the user makes a key. */
  keyUrl?: string;
  /** The first that matches the model's name applies. */
  models?: [RegExp, Partial<Dialect>][];
}

const compatible: Profile = {
  id: 'other',
  label: 'Other compatible server',
  baseUrl: '',
  model: '',
  api: 'chat',
  force: 'required',
  choices: ['required', 'none'],
  limitField: 'max_tokens',
  maxOutputTokens: 8192,
  thinkingOn: {},
  thinkingOff: {},
  echoes: ['reasoning_content'],
};

const loopbackPort = (port: number): RegExp => new RegExp(`^(localhost|127\\.0\\.0\\.1|\\[::1\\]):${port}$`);
const effort = (level: string): JsonObject => ({ reasoning_effort: level });
const templateThinking = (on: boolean): JsonObject => ({ chat_template_kwargs: { enable_thinking: on } });
const neverForced: Partial<Dialect> = { force: 'ask', choices: ['none'] };

export const deepseek: Profile = {
  ...compatible,
  id: 'deepseek',
  label: 'DeepSeek',
  baseUrl: 'https://api.deepseek.com',
  model: 'deepseek-flash',
  address: /^api\.deepseek\.com$/,
  catalog: 'deepseek',
  keyPattern: /^sk-[\da-f]{32}$/,
  keyUrl: 'https://platform.deepseek.com/api_keys',
  force: 'named',
  maxOutputTokens: 32_768,
  thinkingOn: { thinking: { type: 'enabled' } },
  thinkingOff: { thinking: { type: 'disabled' } },
  thinkingNeeds: { reasoning_content: '' },
};

export const profiles: Profile[] = [
  deepseek,
  {
    ...compatible,
    id: 'openai',
    label: 'OpenAI',
    baseUrl: 'https://api.openai.com/v1',
    model: 'gpt-6-sol',
    address: /^([\w-]+\.)?api\.openai\.com$/,
    catalog: 'openai',
    api: 'responses',
    keyPattern: /^sk-(proj-|svcacct-|\w{20}T3BlbkFJ)/,
    keyUrl: 'https://platform.openai.com/api-keys',
    force: 'named',
    limitField: 'max_completion_tokens',
    maxOutputTokens: 16_384,
    echoes: [],
    models: [
      // These take tools only with reasoning off.
      [/^gpt-(5\.6|6-sol)/, { thinkingOn: effort('none'), thinkingOff: effort('none') }],
      [/^gpt-5\.[1-5](-mini|-nano)?(-\d|$)/, { thinkingOn: effort('medium'), thinkingOff: effort('none') }],
    ],
  },
  {
    ...compatible,
    id: 'openrouter',
    label: 'OpenRouter',
    baseUrl: 'https://openrouter.ai/api/v1',
    model: '',
    address: /^(api\.)?openrouter\.ai$/,
    catalog: 'openrouter',
    keyPattern: /^sk-or-/,
    keyUrl: 'https://openrouter.ai/settings/keys',
    maxOutputTokens: 16_384,
    thinkingOn: { reasoning: { enabled: true } },
    echoes: ['reasoning_details'],
    models: [
      // Claude caches nothing unless it is asked to.
      [/claude/, { ...neverForced, fields: { cache_control: { type: 'ephemeral' } } }],
      // Only here is reasoning switched off: a model that always reasons refuses the field.
      [/deepseek-(flash|v4)/, { thinkingOff: { reasoning: { effort: 'none' } }, thinkingNeeds: {} }],
    ],
  },
  {
    ...compatible,
    ...neverForced,
    id: 'anthropic',
    label: 'Anthropic',
    baseUrl: 'https://api.anthropic.com/v1',
    model: 'claude-sonnet-5-5',
    address: /^api\.anthropic\.com$/,
    catalog: 'anthropic',
    api: 'messages',
    keyPattern: /^sk-ant-/,
    keyUrl: 'https://platform.claude.com/settings/keys',
    maxOutputTokens: 16_384,
    echoes: [],
  },
  {
    ...compatible,
    id: 'gemini',
    label: 'Gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta/openai',
    model: 'gemini-3.8-flash',
    address: /^generativelanguage\.googleapis\.com$/,
    catalog: 'google',
    api: 'gemini',
    keyPattern: /^(AIza|AQ\.)/,
    keyUrl: 'https://aistudio.google.com/apikey',
    maxOutputTokens: 32_768,
    echoes: [],
    unsignedCall: { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } },
  },
  {
    ...compatible,
    id: 'groq',
    label: 'Groq',
    baseUrl: 'https://api.groq.com/openai/v1',
    model: 'openai/gpt-oss-120b',
    address: /^api\.groq\.com$/,
    catalog: 'groq',
    keyPattern: /^gsk_/,
    keyUrl: 'https://console.groq.com/keys',
  },
  {
    ...compatible,
    id: 'mistral',
    label: 'Mistral',
    baseUrl: 'https://api.mistral.ai/v1',
    model: 'mistral-medium-latest',
    address: /^(api|codestral)\.mistral\.ai$/,
    catalog: 'mistral',
    keyPattern: /^[A-Za-z\d]{32}$/,
    keyUrl: 'https://console.mistral.ai/api-keys',
  },
  {
    ...compatible,
    id: 'xai',
    label: 'xAI',
    baseUrl: 'https://api.x.ai/v1',
    model: 'grok-4.7',
    address: /^([\w-]+\.)?api\.x\.ai$/,
    catalog: 'xai',
    keyPattern: /^xai-/,
    keyUrl: 'https://console.x.ai',
  },
  {
    ...compatible,
    id: 'moonshot',
    label: 'Moonshot',
    baseUrl: 'https://api.moonshot.ai/v1',
    model: 'kimi-k3',
    address: /^api\.moonshot\.(ai|cn)$/,
    catalog: 'moonshotai',
    keyPattern: /^sk-(?!.*T3BlbkFJ)[A-Za-z\d]{48}$/,
    keyUrl: 'https://platform.moonshot.ai/console/api-keys',
  },
  {
    ...compatible,
    id: 'zai',
    label: 'z.ai',
    baseUrl: 'https://api.z.ai/api/paas/v4',
    model: 'glm-5.4',
    address: /^(api\.z\.ai|open\.bigmodel\.cn)$/,
    catalog: 'zai',
    keyPattern: /^[\da-f]{32}\.\w{16}$/,
    keyUrl: 'https://z.ai/manage-apikey/apikey-list',
  },
  {
    ...compatible,
    id: 'qwen',
    label: 'Qwen',
    baseUrl: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
    model: 'qwen3.8-max',
    address: /(^|\.)(dashscope(-\w+)?\.aliyuncs|maas\.aliyuncs|qwencloudapi)\.com$/,
    catalog: 'alibaba',
    keyPattern: /^sk-[\da-f]{32}$/,
    keyUrl: 'https://modelstudio.console.alibabacloud.com/?tab=playground#/api-key',
  },
  {
    ...compatible,
    id: 'azure',
    label: 'Azure OpenAI',
    baseUrl: '',
    address: /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us)$/,
    catalog: 'azure',
    api: 'responses',
    keyUrl: 'https://ai.azure.com',
    limitField: 'max_completion_tokens',
  },
  {
    ...compatible,
    id: 'bedrock',
    label: 'Amazon Bedrock',
    baseUrl: 'https://bedrock-runtime.us-east-1.amazonaws.com',
    model: 'global.anthropic.claude-sonnet-5-5',
    address: /^bedrock-runtime(-fips)?\.[\w-]+\.amazonaws\.com$/,
    catalog: 'amazon-bedrock',
    api: 'messages',
    keyPattern: /^(ABSK|bedrock-api-key-)/,
    keyUrl: 'https://console.aws.amazon.com/bedrock/home#/api-keys',
  },
  {
    ...compatible,
    id: 'vertex',
    label: 'Vertex AI',
    baseUrl: 'https://aiplatform.googleapis.com/v1/publishers/google',
    model: 'gemini-3.8-flash',
    address: /^([\w-]+-)?aiplatform\.googleapis\.com$/,
    catalog: 'google-vertex',
    api: 'gemini',
    keyPattern: /^AQ\./,
    keyUrl: 'https://console.cloud.google.com/vertex-ai/studio/settings/api-keys',
  },
  {
    ...compatible,
    id: 'ollama',
    label: 'Ollama',
    baseUrl: 'http://127.0.0.1:11434/v1',
    address: /:11434$/,
    force: 'json_schema',
    choices: [],
    thinkingOff: effort('none'),
    echoes: ['reasoning'],
    truncates: true,
  },
  {
    ...compatible,
    id: 'lmstudio',
    label: 'LM Studio',
    baseUrl: 'http://127.0.0.1:1234/v1',
    address: loopbackPort(1234),
    force: 'json_schema',
  },
  {
    ...compatible,
    id: 'llamacpp',
    label: 'llama.cpp',
    baseUrl: 'http://127.0.0.1:8080/v1',
    // A server with one model answers to any name.
    model: 'default',
    address: loopbackPort(8080),
    force: 'json_schema',
    thinkingOn: templateThinking(true),
    thinkingOff: templateThinking(false),
  },
  {
    ...compatible,
    id: 'vllm',
    label: 'vLLM',
    baseUrl: 'http://127.0.0.1:8000/v1',
    force: 'named',
    // It would take the limit out of the window, and refuse prompts that fit.
    limitField: null,
    thinkingOn: templateThinking(true),
    thinkingOff: templateThinking(false),
  },
  compatible,
];

/** An unknown server that offers one of DeepSeek's own model names is a gateway to it. */
export function guessProfile(model: string): Profile {
  return /^deepseek-(flash|v4-(flash|pro))$/.test(model) ? deepseek : compatible;
}

/** The profile as it applies to one model. A provider from another version of Belay gets the default. */
export function profileFor({ provider, model }: { provider: string; model: string }): Profile {
  const profile = profiles.find(({ id }) => id === provider) ?? compatible;
  return { ...profile, ...profile.models?.find(([name]) => name.test(model))?.[1] };
}

export interface RouterHost extends Host {
  maxOptions: number;
}

export const typesafe: RouterHost = {
  id: 'typesafe',
  label: 'TypeSafe',
  baseUrl: 'https://api.typesafe.ai',
  model: 'jev-latest',
  catalog: 'typesafe',
  maxOptions: 255,
};

export const routerHosts: RouterHost[] = [
  typesafe,
  {
    ...typesafe,
    id: 'openrouter',
    label: 'OpenRouter',
    baseUrl: 'https://openrouter.ai/api',
    address: /^openrouter\.ai$/,
  },
  {
    ...typesafe,
    id: 'vercel',
    label: 'Vercel AI Gateway',
    baseUrl: 'https://ai-gateway.vercel.sh/typesafe',
    model: 'typesafe-ai/jev',
    address: /^ai-gateway\.vercel\.sh$/,
  },
  {
    id: 'ollama',
    label: 'Ollama',
    baseUrl: 'http://127.0.0.1:11434',
    model: 'nimble',
    address: /:11434$/,
    maxOptions: 26,
  },
  {
    id: 'llamacpp',
    label: 'llama.cpp',
    baseUrl: 'http://127.0.0.1:8080',
    model: 'default',
    address: loopbackPort(8080),
    maxOptions: 255,
  },
];
