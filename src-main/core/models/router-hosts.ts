import { type Host, loopbackPort } from './profiles.ts';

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
