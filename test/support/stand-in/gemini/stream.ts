import { type Json, versionOf } from '../prompt.ts';
import type { Provider } from '../providers.ts';
import { argumentText, type GeneratorRequest, type Reply, type ScriptedCall } from '../script.ts';
import { sign } from '../signatures.ts';
import { pieces, randomId, type Stream } from '../stream.ts';

/** Nothing when one of them cannot be read, since the service parses calls itself. */
function functionCalls(calls: ScriptedCall[], withIds: boolean) {
  try {
    return calls.map((call) => ({
      functionCall: { name: call.name, args: JSON.parse(argumentText(call)), ...(withIds && { id: randomId(8) }) },
    }));
  } catch {
    return undefined;
  }
}

export function geminiStream({ body, prompt, tokens }: GeneratorRequest, reply: Reply, provider: Provider): Stream {
  const calls = functionCalls(reply.calls ?? [], provider !== 'vertex' && versionOf(prompt.model, 'gemini') >= 3);
  // The signature is on the first call, or else on an empty text at the very end.
  const signature = prompt.thinking && { thoughtSignature: sign({ model: prompt.model, text: reply.reasoning ?? '' }) };
  const shown = body.generationConfig?.thinkingConfig?.includeThoughts ? reply.reasoning : '';
  const parts = [
    ...pieces(shown).map((text) => ({ text, thought: true })),
    ...pieces(reply.text).map((text) => ({ text })),
    ...(calls ?? []).map((call, index) => (index === 0 ? { ...call, ...signature } : call)),
  ];
  const { input = 0, cached = 0, output = 0, reasoning = 0 } = tokens ?? {};
  const usage = {
    promptTokenCount: input,
    candidatesTokenCount: output - reasoning,
    totalTokenCount: input + output,
    ...(cached > 0 && { cachedContentTokenCount: cached }),
    ...(reasoning > 0 && { thoughtsTokenCount: reasoning }),
  };
  const responseId = randomId(22);
  const event = (data: object) => `data: ${JSON.stringify(data)}\r\n\r\n`;
  const chunk = (part: object, finishReason?: string, usageMetadata?: Json) =>
    event({
      candidates: [{ content: { role: 'model', parts: [part] }, finishReason, index: 0 }],
      usageMetadata,
      modelVersion: prompt.model,
      responseId,
    });
  const { finish = calls ? 'STOP' : 'MALFORMED_FUNCTION_CALL' } = reply;
  const finishReason = { length: 'MAX_TOKENS', content_filter: 'SAFETY' }[finish] ?? finish;
  return {
    start: parts.map((part) => chunk(part)),
    end: [
      chunk(
        { text: '', ...(calls?.length === 0 && signature) },
        finishReason,
        reply.usage === undefined ? usage : (reply.usage ?? undefined),
      ),
    ],
    error: (error) => event({ error }),
  };
}
