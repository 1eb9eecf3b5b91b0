import { createHash } from 'node:crypto';
import type { Wire } from '#shared/events/index.ts';
import type { Message, Prompt } from '../model.ts';
import { profileFor } from '../profiles.ts';

const strictCallIds = /^[A-Za-z\d]{9}$/;

/** The prompt's messages in a form that the model's chat template accepts. `callIds` are those that the format does. */
export function turnsOf(wire: Wire, prompt: Prompt, callIds: RegExp | undefined): Message[] {
  const turns = prompt.turns ?? profileFor(wire).turns;
  const given = prompt.messages.map((message) => withoutRefused(message, prompt));
  if (turns === 'text_only') return alternating(given.map(inWords));
  const messages = given.map((message) => withCallIds(message, turns ? strictCallIds : callIds));
  return turns ? alternating(messages) : messages;
}

function withoutRefused(message: Message, { refusedOptions = [] }: Prompt): Message {
  if (message.role === 'system' && refusedOptions.includes('system')) return { ...message, role: 'user' };
  // A reply with no author goes to every model as its text and calls alone.
  const isPlain = message.role === 'assistant' && refusedOptions.includes('past_reasoning');
  return isPlain ? { ...message, madeBy: undefined } : message;
}

function withCallIds(message: Message, accepted: RegExp | undefined): Message {
  if (message.role === 'tool') return { ...message, callId: callIdFor(message.callId, accepted) };
  if (message.role !== 'assistant') return message;
  return { ...message, calls: message.calls.map((call) => ({ ...call, id: callIdFor(call.id, accepted) })) };
}

/** `id` if the server accepts it. Otherwise nine letters and digits, which all do, and the same ones each time. */
function callIdFor(id: string, accepted: RegExp | undefined): string {
  if (!accepted || accepted.test(id)) return id;
  return createHash('sha256').update(id).digest('base64').replace(/\W/g, '').slice(0, 9);
}

/** Mistral's and Gemma's templates refuse two user messages in a row, and one that follows a tool's result. */
function alternating(messages: Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role === 'user' && last?.role === 'user') {
      const images = [...(last.images ?? []), ...(message.images ?? [])];
      turns.splice(-1, 1, { role: 'user', text: `${last.text}\n\n${message.text}`, images });
      continue;
    }
    // The user's words are not added to the result instead, because the model is told not to obey tool output.
    if (message.role === 'user' && last?.role === 'tool') turns.push({ role: 'assistant', text: 'Noted.', calls: [] });
    if (message.role === 'assistant' && last?.role === 'assistant') turns.push({ role: 'user', text: 'Go on.' });
    turns.push(message);
  }
  return turns;
}

/** Gemma 2's template has no place for calls or results. */
function inWords(message: Message): Message {
  if (message.role === 'tool') return { role: 'user', text: `[The tool's result]\n${message.text}` };
  if (message.role !== 'assistant') return message;
  const calls = message.calls.map((call) => `[Called ${call.name} ${call.arguments}]`);
  return { role: 'assistant', text: [message.text, ...calls].join('\n').trim(), calls: [] };
}
