import type { Received } from './script.ts';

export const GENERATOR_KEY = 'sk-stand-in-0123456789abcdef';
export const ROUTER_KEY = 'apikey_stand_in_0123456789abcdef';

/** The services that need a key, each with a model that it serves. */
const hostedModels = {
  deepseek: 'deepseek-flash',
  openai: 'gpt-6-sol',
  openrouter: 'anthropic/claude-sonnet-5.5',
  anthropic: 'claude-sonnet-5-5',
  gemini: 'gemini-3.8-flash',
  azure: 'gpt-6-sol',
  bedrock: 'us.anthropic.claude-sonnet-5-5',
  vertex: 'gemini-3.8-flash',
  groq: 'openai/gpt-oss-120b',
  mistral: 'mistral-medium-latest',
  xai: 'grok-4.3',
  moonshot: 'kimi-k2.6',
  zai: 'glm-5.1',
  qwen: 'qwen3.6-plus',
};

export type Provider = keyof typeof hostedModels | 'llamacpp' | 'ollama' | 'lmstudio' | 'vllm' | 'other';

const basePaths: Partial<Record<Provider, string>> = {
  gemini: '/v1beta',
  azure: '/openai/v1',
  bedrock: '',
  vertex: '/v1/publishers/google',
};

/** A loopback address does not tell Belay that these three speak their own formats. */
const apis: Partial<Record<Provider, string>> = { anthropic: 'messages', openai: 'responses', gemini: 'gemini' };

/** For `LLM_API`, where empty leaves the format to Belay. */
export const apiName = (provider: Provider) => apis[provider] ?? '';
export const needsKey = (provider: Provider) => provider in hostedModels;
export const usualModel = (provider: Provider) => hostedModels[provider as keyof typeof hostedModels] ?? 'local-model';
export const basePath = (provider: Provider) => basePaths[provider] ?? '/v1';
export const hasBearerKey = ({ headers }: Received) => headers.authorization === `Bearer ${GENERATOR_KEY}`;
