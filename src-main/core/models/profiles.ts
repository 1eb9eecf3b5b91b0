import type { JsonObject } from '#shared/events/index.ts';
import type { Api } from '#shared/model-settings.ts';
import type { Dialect } from './dialect.ts';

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

export interface Profile extends Host, Dialect {
  /** The format that the provider's own address gets. */
  api: Api;
  /** Recognises a key, by a prefix of the provider's own or else by its whole shape. More than one row may match. */
  keyPattern?: RegExp;
  /** Where the user makes a key. */
  keyUrl?: string;
  /** The first that matches the model's name applies. */
  models?: [RegExp, Partial<Dialect>][];
}

const effort = (level: string): JsonObject => ({ reasoning_effort: level });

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
  effort,
};

export const loopbackPort = (port: number): RegExp => new RegExp(`^(localhost|127\\.0\\.0\\.1|\\[::1\\]):${port}$`);
const templateThinking = (on: boolean): JsonObject => ({ chat_template_kwargs: { enable_thinking: on } });
const thinkingSwitch = {
  thinkingOn: { thinking: { type: 'enabled' } },
  thinkingOff: { thinking: { type: 'disabled' } },
};
const unversioned: Dialect['root'] = (path, api) => (api === 'chat' ? path : undefined);
const neverForced: Partial<Dialect> = { force: 'ask', choices: ['none'] };

const openaiModels: Partial<Profile> = {
  force: 'named',
  limitField: 'max_completion_tokens',
  maxOutputTokens: 16_384,
  models: [
    // On chat completions, these take tools only with reasoning off.
    [/^gpt-(5\.[4-9]|6)/, { thinkingOn: effort('none'), thinkingOff: effort('none'), effort: () => ({}) }],
    [/^gpt-5\.[1-3](-mini|-nano)?(-\d|$)/, { thinkingOn: effort('medium'), thinkingOff: effort('none') }],
  ],
  callIds: /^[\w-]{1,40}$/,
};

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
  ...thinkingSwitch,
  root: unversioned,
  thinkingNeeds: { reasoning_content: '' },
};

export const profiles: Profile[] = [
  deepseek,
  {
    ...compatible,
    ...openaiModels,
    id: 'openai',
    label: 'OpenAI',
    baseUrl: 'https://api.openai.com/v1',
    model: 'gpt-6-sol',
    address: /^([\w-]+\.)?api\.openai\.com$/,
    catalog: 'openai',
    api: 'responses',
    keyPattern: /^sk-(proj-|svcacct-|\w{20}T3BlbkFJ)/,
    keyUrl: 'https://platform.openai.com/api-keys',
  },
  {
    ...compatible,
    id: 'openrouter',
    label: 'OpenRouter',
    baseUrl: 'https://openrouter.ai/api/v1',
    model: 'anthropic/claude-sonnet-5.5',
    address: /^(api\.)?openrouter\.ai$/,
    catalog: 'openrouter',
    keyPattern: /^sk-or-/,
    keyUrl: 'https://openrouter.ai/settings/keys',
    maxOutputTokens: 16_384,
    thinkingOn: { reasoning: { enabled: true } },
    models: [
      // Claude caches nothing unless it is asked to.
      [/claude/, { ...neverForced, fields: { cache_control: { type: 'ephemeral' } } }],
      // Only here is reasoning switched off: a model that always reasons refuses the field.
      [/deepseek-(flash|v4)/, { thinkingOff: { reasoning: { effort: 'none' } }, thinkingNeeds: {} }],
    ],
    effort: (level) => ({ reasoning: { effort: level } }),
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
  },
  {
    ...compatible,
    id: 'gemini',
    label: 'Gemini',
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    model: 'gemini-3.8-flash',
    address: /^generativelanguage\.googleapis\.com$/,
    catalog: 'google',
    api: 'gemini',
    keyPattern: /^(AIza|AQ\.)/,
    keyUrl: 'https://aistudio.google.com/apikey',
    maxOutputTokens: 32_768,
    unsignedCall: { extra_content: { google: { thought_signature: 'skip_thought_signature_validator' } } },
    root: (path, api) => (path.replace(/\/openai$/, '') || '/v1beta') + (api === 'chat' ? '/openai' : ''),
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
    // Its plans count the limit, not the reply, against the tokens allowed in a minute.
    limitField: null,
  },
  {
    ...compatible,
    id: 'mistral',
    label: 'Mistral',
    baseUrl: 'https://api.mistral.ai/v1',
    model: 'mistral-medium-latest',
    address: /^(api|codestral)\.mistral\.ai$/,
    catalog: 'mistral',
    // Azure's older keys are as long, and hexadecimal.
    keyPattern: /^(?![\da-f]+$)[A-Za-z\d]{32}$/,
    keyUrl: 'https://console.mistral.ai/api-keys',
    turns: 'alternating',
    cacheKey: true,
    // It reports usage unasked, and refuses fields that it does not know.
    fields: { stream_options: undefined },
    maxOutputTokens: 16_384,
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
    maxOutputTokens: 16_384,
  },
  {
    ...compatible,
    ...neverForced,
    ...thinkingSwitch,
    id: 'moonshot',
    label: 'Moonshot',
    baseUrl: 'https://api.moonshot.ai/v1',
    model: 'kimi-k3',
    address: /^api\.moonshot\.(ai|cn)$/,
    catalog: 'moonshotai',
    keyPattern: /^sk-(?!.*T3BlbkFJ)[A-Za-z\d]{48}$/,
    keyUrl: 'https://platform.moonshot.ai/console/api-keys',
    maxOutputTokens: 32_768,
    thinkingNeeds: { reasoning_content: '' },
  },
  {
    ...compatible,
    ...thinkingSwitch,
    id: 'zai',
    label: 'z.ai',
    baseUrl: 'https://api.z.ai/api/paas/v4',
    model: 'glm-5.4',
    address: /^(api\.z\.ai|open\.bigmodel\.cn)$/,
    catalog: 'zai',
    keyPattern: /^[\da-f]{32}\.\w{16}$/,
    keyUrl: 'https://z.ai/manage-apikey/apikey-list',
    force: 'ask',
    choices: [],
    maxOutputTokens: 32_768,
    // Without these it sends a call only once it is whole, and forgets earlier reasoning, which breaks its cache.
    fields: { tool_stream: true },
    thinkingOn: { thinking: { type: 'enabled', clear_thinking: false } },
  },
  {
    ...compatible,
    ...neverForced,
    id: 'qwen',
    label: 'Qwen',
    baseUrl: 'https://dashscope-intl.aliyuncs.com/compatible-mode/v1',
    model: 'qwen3.8-max',
    address: /(^|\.)(dashscope(-\w+)?\.aliyuncs|maas\.aliyuncs|qwencloudapi)\.com$/,
    catalog: 'alibaba',
    keyPattern: /^sk-[\da-f]{32}$/,
    keyUrl: 'https://modelstudio.console.alibabacloud.com/?tab=playground#/api-key',
    maxOutputTokens: 16_384,
    thinkingOn: { enable_thinking: true },
    thinkingOff: { enable_thinking: false },
  },
  {
    ...compatible,
    ...openaiModels,
    id: 'azure',
    label: 'Azure OpenAI',
    baseUrl: '',
    address: /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us)$/,
    catalog: 'azure',
    api: 'responses',
    keyUrl: 'https://ai.azure.com',
    keyHeader: 'api-key',
    root: (path, api) => (api === 'chat' && path.includes('/deployments/') ? path : '/openai/v1'),
    unlisted: true,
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
    maxOutputTokens: 16_384,
    keyHeader: 'authorization',
    root: (path) => path,
    cloud: 'bedrock',
    unlisted: true,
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
    maxOutputTokens: 32_768,
    root: (path) => (path.includes('/publishers/') ? path : `${path || '/v1'}/publishers/google`),
    cloud: 'vertex',
    unlisted: true,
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
    // On its /v1/messages, some templates silently lose a result that a user message follows.
    turns: 'alternating',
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
  // Its chat completions may well lie at the top of the address.
  { ...compatible, root: unversioned },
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
