import type { Provider } from '../providers.ts';
import { argumentText, type Received, type Reply, type ScriptedCall, type Tokens } from '../script.ts';
import { dataEvent, pieces, randomId, type Stream } from '../stream.ts';

function callId(provider: Provider, call: ScriptedCall, index: number) {
  if (provider === 'mistral') return randomId(9);
  // Kimi's ids repeat, and hold characters that Claude refuses.
  return provider === 'moonshot' ? `functions.${call.name}:${index}` : `call_${randomId(8)}`;
}

function callDeltas(provider: Provider, call: ScriptedCall, index: number): object[] {
  const start = { id: callId(provider, call, index), type: 'function' };
  const whole = { name: call.name, arguments: argumentText(call) };
  if (provider === 'gemini') {
    const signature = index === 0 && { extra_content: { google: { thought_signature: `signed-${start.id}` } } };
    return [{ ...start, function: whole, ...signature }];
  }
  if (provider === 'mistral') return [{ index, id: start.id, function: whole }];
  if (['ollama', 'groq', 'xai', 'zai'].includes(provider)) return [{ index, ...start, function: whole }];
  const repeated = provider === 'qwen' && { id: '', type: 'function' };
  return [
    { index, ...start, function: { ...whole, arguments: '' } },
    ...pieces(whole.arguments).map((piece) => ({ index, ...repeated, function: { arguments: piece } })),
  ];
}

function reasoningDelta(provider: Provider, text: string) {
  if (['ollama', 'groq', 'vllm'].includes(provider)) return { reasoning: text };
  if (provider === 'mistral') return { content: [{ type: 'thinking', thinking: [{ type: 'text', text }] }] };
  if (provider !== 'openrouter') return { reasoning_content: text };
  return { reasoning: text, reasoning_details: [{ type: 'reasoning.text', index: 0, text }] };
}

function usageBody(provider: Provider, { input, cached, written, output, reasoning }: Tokens) {
  // These two count thinking in the total, but not in the completion.
  const completion = provider === 'gemini' || provider === 'xai' ? output - reasoning : output;
  const counts = { prompt_tokens: input, completion_tokens: completion, total_tokens: input + output };
  if (provider === 'deepseek') {
    return { ...counts, prompt_cache_hit_tokens: cached, prompt_cache_miss_tokens: input - cached };
  }
  if (provider === 'ollama' || provider === 'anthropic' || provider === 'lmstudio') return counts;
  if (provider === 'moonshot') return { ...counts, cached_tokens: cached };
  const details = { cached_tokens: cached, ...(written > 0 && { cache_write_tokens: written }) };
  const cost = provider === 'openrouter' && { cost: (input + output) / 1e6 };
  const thought = provider === 'xai' && { completion_tokens_details: { reasoning_tokens: reasoning } };
  return { ...counts, prompt_tokens_details: details, ...cost, ...thought };
}

export function chatStream(request: Pick<Received, 'body' | 'tokens'>, reply: Reply, provider: Provider): Stream {
  const { body, tokens } = request;
  const envelope = { id: 'chatcmpl-stand-in', object: 'chat.completion.chunk', created: 0, model: body.model };
  const event = (fields: object) => dataEvent({ ...envelope, ...fields });
  const choice = (delta: object, finish: string | null = null) => ({ index: 0, delta, finish_reason: finish });
  const keepAlive = provider === 'openrouter' ? ': OPENROUTER PROCESSING\n\n' : ': keep-alive\n\n';
  const calls = reply.calls ?? [];
  const deltas = [
    { role: 'assistant', content: '' },
    ...pieces(reply.reasoning).map((piece) => reasoningDelta(provider, piece)),
    ...pieces(reply.text).map((content) => ({ content })),
    ...calls.flatMap((call, index) => callDeltas(provider, call, index)).map((delta) => ({ tool_calls: [delta] })),
  ];
  const named = typeof body.tool_choice === 'object';
  const stops = calls.length === 0 || provider === 'gemini' || (named && ['vllm', 'openai'].includes(provider));
  const last = choice({}, reply.finish ?? (stops ? 'stop' : 'tool_calls'));
  const usage = reply.usage === undefined ? tokens && usageBody(provider, tokens) : reply.usage;
  const ending = ['deepseek', 'mistral', 'zai'].includes(provider)
    ? [{ choices: [last], usage }]
    : [
        {
          choices: [provider === 'moonshot' ? { ...last, usage } : last],
          ...(provider === 'groq' && { x_groq: { usage } }),
        },
        ...(body.stream_options?.include_usage ? [{ choices: [], usage }] : []),
      ];
  const filterReport = { id: '', object: '', model: '', choices: [], prompt_filter_results: [{ prompt_index: 0 }] };
  return {
    start: [
      provider === 'azure' ? event(filterReport) : keepAlive,
      ...deltas.map((delta) => event({ choices: [choice(delta)] })),
    ],
    end: [...ending.map(event), 'data: [DONE]\n\n'],
    keepAlive,
    error: (error) => event({ error }),
  };
}
