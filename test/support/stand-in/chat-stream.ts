import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { Provider } from './chat-rules.ts';
import type { Received, Reply, ScriptedCall } from './script.ts';

const KEEP_ALIVE_MS = 50;

export const argumentText = (call: ScriptedCall) =>
  typeof call.arguments === 'string' ? call.arguments : JSON.stringify(call.arguments);

/** A scripted call takes the only form that the request leaves open. */
export function asOffered(reply: Reply, body: Received['body']): Reply {
  const [first] = reply.calls ?? [];
  if (!first) return reply;
  if (body.response_format && !body.tools) return { ...reply, calls: [], text: argumentText(first) };
  if (body.tools?.length !== 1 || body.tools[0].function.name !== 'selected_action') return reply;
  return { ...reply, calls: reply.calls?.map((call) => ({ ...call, name: 'selected_action' })) };
}

/** Short texts come in small pieces, as from a model, and long ones in at most twenty. */
function pieces(text = '') {
  return text.match(new RegExp(`.{1,${Math.max(12, Math.ceil(text.length / 20))}}`, 'gsu')) ?? [];
}

function callDeltas(provider: Provider, call: ScriptedCall, index: number): object[] {
  const start = { id: `call_${randomUUID().slice(0, 8)}`, type: 'function' };
  const whole = { name: call.name, arguments: argumentText(call) };
  if (provider === 'gemini') {
    const signature = index === 0 && { extra_content: { google: { thought_signature: `signed-${start.id}` } } };
    return [{ ...start, function: whole, ...signature }];
  }
  if (provider === 'ollama') return [{ index, ...start, function: whole }];
  return [
    { index, ...start, function: { ...whole, arguments: '' } },
    ...pieces(whole.arguments).map((piece) => ({ index, function: { arguments: piece } })),
  ];
}

function reasoningDelta(provider: Provider, text: string) {
  if (provider === 'ollama') return { reasoning: text };
  if (provider !== 'openrouter') return { reasoning_content: text };
  return { reasoning: text, reasoning_details: [{ type: 'reasoning.text', index: 0, text }] };
}

function usageBody(provider: Provider, { input, cached, output }: NonNullable<Received['tokens']>) {
  const counts = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
  if (provider === 'deepseek') {
    return { ...counts, prompt_cache_hit_tokens: cached, prompt_cache_miss_tokens: input - cached };
  }
  if (provider === 'ollama' || provider === 'anthropic' || provider === 'lmstudio') return counts;
  const cost = provider === 'openrouter' && { cost: (input + output) / 1e6 };
  return { ...counts, prompt_tokens_details: { cached_tokens: cached }, ...cost };
}

export function streamReply(response: ServerResponse, provider: Provider, { body, tokens }: Received, reply: Reply) {
  const envelope = { id: 'chatcmpl-stand-in', object: 'chat.completion.chunk', created: 0, model: body.model };
  const event = (fields: object) => `data: ${JSON.stringify({ ...envelope, ...fields })}\n\n`;
  const choices = (delta: object, finish: string | null = null) => [{ index: 0, delta, finish_reason: finish }];
  const keepAlive = provider === 'openrouter' ? ': OPENROUTER PROCESSING\n\n' : ': keep-alive\n\n';
  const calls = reply.calls ?? [];
  const deltas = [
    { role: 'assistant', content: '' },
    ...pieces(reply.reasoning).map((piece) => reasoningDelta(provider, piece)),
    ...pieces(reply.text).map((content) => ({ content })),
    ...calls.flatMap((call, index) => callDeltas(provider, call, index)).map((delta) => ({ tool_calls: [delta] })),
  ];
  const start = keepAlive + deltas.map((delta) => event({ choices: choices(delta) })).join('');
  response.writeHead(200, { 'content-type': 'text/event-stream' });

  if (reply.fault === 'hang') {
    response.write(start);
    const timer = setInterval(() => response.write(keepAlive), KEEP_ALIVE_MS);
    response.on('close', () => clearInterval(timer));
  } else if (reply.fault === 'reset') response.write(start, () => response.destroy());
  else if (reply.fault === 'end') response.end(start);
  else if (reply.fault) response.end(start + event(reply.fault));
  else {
    const named = typeof body.tool_choice === 'object';
    const stops = calls.length === 0 || provider === 'gemini' || (named && ['vllm', 'openai'].includes(provider));
    const last = { choices: choices({}, reply.finish ?? (stops ? 'stop' : 'tool_calls')) };
    const usage = reply.usage === undefined ? tokens && usageBody(provider, tokens) : reply.usage;
    const ending =
      provider === 'deepseek'
        ? event({ ...last, usage })
        : event(last) + (body.stream_options?.include_usage ? event({ choices: [], usage }) : '');
    response.end(`${start}${ending}data: [DONE]\n\n`);
  }
}
