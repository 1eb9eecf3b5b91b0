import { assertKey, type Service } from '../config/config.ts';
import { type ListedModel, listModels } from './model-list.ts';

const listTimeoutMs = 5000;
/** Servers list these beside the models that can hold a conversation. */
const notForChat = /embed|rerank|whisper|transcribe|tts|audio|realtime|moderation|guard|dall-e|imagen?\b|video|ocr/i;
/** Families that are good at coding and not the dearest, best first. */
const families = [/claude-sonnet/, /gpt-[\d.]+-sol$/, /deepseek.*flash$/, /coder|devstral/, /glm|kimi|qwen|gpt-oss/];

export async function listedModels(service: Service): Promise<ListedModel[]> {
  assertKey(service);
  const models = await listModels({ ...service, timeoutMs: listTimeoutMs }, new AbortController().signal);
  return models.filter(({ id }) => !notForChat.test(id));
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
