import { blockParts, type CachePolicy, partOf } from '../cache.ts';
import { claudeCache } from '../claude/rules.ts';
import type { Format } from '../format.ts';
import { type Block, imageAt, type Json, type Message, type Prompt, resultOf, versionOf } from '../prompt.ts';
import { GENERATOR_KEY, hasBearerKey, type Provider } from '../providers.ts';
import { fail, type GeneratorRequest } from '../script.ts';
import { chatError, chatWording } from './errors.ts';
import { chatRules } from './rules.ts';
import { chatStream } from './stream.ts';

/** From GPT-5.6 on, a shared prefix is no hit unless it ends at a breakpoint, and writes are billed. */
export function openAiCache({ body }: GeneratorRequest): CachePolicy {
  if (!(versionOf(body.model, 'gpt') >= 5.6)) return { stores: 'prefixes', minTokens: 1024, stepTokens: 128 };
  return { stores: 'markers', minTokens: 1024, marksEnd: body.prompt_cache_options?.mode !== 'explicit' };
}

function readPart(part: Json): Block {
  const marked = Boolean(part.cache_control);
  if (part.type === 'image_url') return { ...imageAt(part.image_url.url), marked };
  if (part.type === 'thinking')
    return { type: 'reasoning', text: part.thinking.map(({ text }: Json) => text).join('') };
  return { type: 'text', text: part.text, marked };
}

function readMessage({ role, content, ...message }: Json): Message {
  const said: Block[] = (typeof content === 'string' ? [{ text: content }] : (content ?? [])).map(readPart);
  if (role === 'tool') return { role, blocks: [resultOf(message.tool_call_id, said)] };
  const reasoning = message.reasoning_content || message.reasoning;
  const calls = (message.tool_calls ?? []).map(({ id, function: call }: Json) => ({ type: 'call', id, ...call }));
  return {
    role: role === 'developer' ? 'system' : role,
    blocks: [...(reasoning ? [{ type: 'reasoning', text: reasoning }] : []), ...said, ...calls],
  };
}

function thinks(body: Json, provider: Provider) {
  if (body.thinking) return body.thinking.type !== 'disabled';
  const effort = body.reasoning_effort ?? body.reasoning?.effort;
  const byDefault = ['deepseek', 'moonshot', 'zai', 'qwen'].includes(provider) || versionOf(body.model, 'gpt') >= 5.5;
  return body.enable_thinking ?? (effort ? effort !== 'none' : byDefault);
}

/** OpenRouter hands these on to Anthropic, which caches only at markers. */
const reachesClaude = ({ model }: Prompt, provider: Provider) => provider === 'openrouter' && /claude/.test(model);

/** The system message, the tools, then the conversation. A named choice leaves the other tools out. */
function renderedParts({ body, prompt }: GeneratorRequest, provider: Provider) {
  const named = body.tool_choice?.function?.name;
  const tools = (body.tool_choice === 'none' ? [] : (body.tools ?? [])).filter(
    (tool: Json) => !named || tool.function.name === named,
  );
  const [first, ...rest] = body.messages;
  return [[provider === 'deepseek' && prompt.thinking, first], [tools, body.response_format], ...rest].map(partOf);
}

export const chat: Format = {
  keyRefusal(request, provider) {
    if (hasBearerKey(request) || (provider === 'azure' && request.headers['api-key'] === GENERATOR_KEY)) return false;
    if (provider === 'xai') return chatError(400, 'Incorrect API key provided.', provider);
    if (provider !== 'azure') return chatError(401, 'Authentication failed: invalid key', provider);
    const message = 'Access denied due to invalid subscription key or wrong API endpoint.';
    return fail(401, { error: { code: '401', message } });
  },
  read({ body }, provider) {
    const messages: Message[] = (body.messages ?? []).map(readMessage);
    const last = messages.at(-1)?.blocks.at(-1);
    if (last && body.cache_control) last.marked = true;
    return {
      format: 'chat',
      model: body.model,
      messages,
      tools: (body.tools ?? []).map((tool: Json) => tool.function),
      toolChoice: body.tool_choice?.function ?? body.tool_choice ?? 'auto',
      wantsJson: Boolean(body.response_format),
      thinking: thinks(body, provider),
      effort: body.reasoning_effort ?? body.reasoning?.effort,
      maxOutputTokens: body.max_completion_tokens ?? body.max_tokens,
    };
  },
  rules: [chatRules],
  wording: chatWording,
  error: chatError,
  parts: (request, provider) =>
    reachesClaude(request.prompt, provider) ? blockParts(request.prompt) : renderedParts(request, provider),
  cache(request, provider) {
    if (reachesClaude(request.prompt, provider)) return claudeCache(request.prompt);
    if (provider === 'openai' || provider === 'azure') return openAiCache(request);
    if (provider === 'deepseek') return { stores: 'prompts', stepTokens: 128 };
    return { stores: provider === 'anthropic' ? 'nothing' : 'prefixes' };
  },
  stream: chatStream,
};
