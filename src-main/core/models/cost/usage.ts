import * as z from 'zod';
import type { JsonObject } from '#shared/events/index.ts';
import type { Tokens } from '#shared/events/models.ts';

const count = z.number().min(0).optional().catch(undefined);
const details = z
  .object({ cached_tokens: count, cache_write_tokens: count, reasoning_tokens: count, thinking_tokens: count })
  .optional()
  .catch(undefined);

const usageSchema = z.object({
  // Chat completions
  prompt_tokens: count,
  completion_tokens: count,
  total_tokens: count,
  prompt_cache_hit_tokens: count,
  cached_tokens: count,
  prompt_tokens_details: details,
  completion_tokens_details: details,
  // Responses, Messages and the router
  input_tokens: count,
  output_tokens: count,
  input_tokens_details: details,
  output_tokens_details: details,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  // Gemini
  promptTokenCount: count,
  cachedContentTokenCount: count,
  candidatesTokenCount: count,
  thoughtsTokenCount: count,
});

/** The counts in a usage report of any format. */
export function tokensOf(report: JsonObject | null | undefined): Tokens {
  const usage = usageSchema.parse(report ?? {});
  if (usage.promptTokenCount !== undefined) {
    // Gemini leaves out a count that is zero, and counts thinking apart from the answer.
    const { promptTokenCount, cachedContentTokenCount = 0, candidatesTokenCount = 0, thoughtsTokenCount = 0 } = usage;
    return {
      input: promptTokenCount,
      cached: cachedContentTokenCount,
      output: candidatesTokenCount + thoughtsTokenCount,
      reasoning: thoughtsTokenCount,
    };
  }
  const inputDetails = usage.prompt_tokens_details ?? usage.input_tokens_details;
  const outputDetails = usage.completion_tokens_details ?? usage.output_tokens_details;
  const { cache_read_input_tokens: read, cache_creation_input_tokens: written } = usage;
  // Messages counts what it read from the cache and wrote to it apart from the rest of the input.
  const allInput = usage.input_tokens === undefined ? null : usage.input_tokens + (read ?? 0) + (written ?? 0);
  const output = usage.completion_tokens ?? usage.output_tokens ?? null;
  // Gemini's and xAI's chat completions count thinking only in the total.
  const unlisted = Math.max(0, (usage.total_tokens ?? 0) - (usage.prompt_tokens ?? Infinity) - (output ?? Infinity));
  return {
    input: usage.prompt_tokens ?? allInput,
    cached: usage.prompt_cache_hit_tokens ?? inputDetails?.cached_tokens ?? usage.cached_tokens ?? read ?? null,
    cache_write: inputDetails?.cache_write_tokens ?? written,
    output: output === null ? null : output + unlisted,
    reasoning: outputDetails?.reasoning_tokens ?? outputDetails?.thinking_tokens ?? (unlisted || undefined),
  };
}
