import type { Wire } from '#shared/events/index.ts';
import type { Effort } from '#shared/model-settings.ts';
import { efforts as allEfforts } from '#shared/model-settings.ts';
import { sha256 } from '../../platform/text.ts';
import type { Message, Prompt, ReplyBlock } from '../model.ts';

// What every format needs in order to send a conversation that any number of models have had a part in.

/** Some servers refuse a message with no content. */
export const noText = '(empty)';

export function authorOf({ provider, api = 'chat', model }: Wire): string {
  return `${provider}/${api}/${model}`;
}

/** An earlier reply as this model gets it: as it came if it is its own, and otherwise only its text and calls. */
export function blocksFor(wire: Wire, { text, calls, blocks, madeBy }: Message & { role: 'assistant' }): ReplyBlock[] {
  const whole = blocks?.filter(({ type }) => type === 'call').length === calls.length;
  if (blocks && whole && madeBy === authorOf(wire))
    return blocks.filter(({ type, meta }) => meta || type !== 'reasoning');
  const plain = text.trim() || calls.length === 0 ? [{ type: 'text', text: text.trim() ? text : noText }] : [];
  return [...plain, ...calls.map((_, call) => ({ type: 'call', call }))];
}

/** Requests with the same key go to the machine that has their start in its cache. */
export function cacheKeyOf({ messages }: Prompt): string {
  const start = JSON.stringify(messages.slice(0, 2).map(({ text }) => text));
  return sha256(start).slice(0, 32);
}

/** The nearest level that the model takes. `default` thinks at the provider's level, and undefined says nothing. */
export function effortFor({ thinking, effort, efforts }: Wire): Effort | 'default' | undefined {
  if (efforts?.length === 0) return undefined;
  const wanted = thinking ? effort : 'off';
  if (!wanted) return 'default';
  const taken = allEfforts.filter((level) => efforts?.includes(level) ?? true);
  return taken.find((level) => allEfforts.indexOf(level) >= allEfforts.indexOf(wanted)) ?? taken.at(-1);
}

export function limitFor(wire: Wire, { refusedOptions }: Prompt): number | undefined {
  return refusedOptions?.includes('limit') ? undefined : wire.max_output_tokens;
}

/** Half a surrogate pair anywhere makes a server refuse the whole request. */
export function wellFormed<Value>(value: Value): Value {
  if (typeof value === 'string') return value.toWellFormed() as Value;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(wellFormed) as Value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [key.toWellFormed(), wellFormed(item)]),
  ) as Value;
}
