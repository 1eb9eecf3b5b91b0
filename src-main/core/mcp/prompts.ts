import * as z from 'zod';
import type { CommandSummary } from '#shared/api/extensions.ts';
import { BelayError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { untilAborted } from '../platform/abort.ts';
import { keepEnds } from '../platform/text.ts';
import type { McpCatalog } from './catalog.ts';
import type { RemotePrompt } from './offer.ts';

// A server's prompts are commands: `/tracker:triage 42` is the prompt `triage` of the server `tracker`.

/** A prompt is pinned, so it cannot be left to a compaction. */
const maxPromptBytes = 64_000;
const content = z.union([
  z.object({ text: z.string() }).transform(({ text }) => text),
  z
    .object({ resource: z.object({ uri: z.string(), text: z.string() }) })
    .transform(({ resource }) => `${resource.uri}:\n${resource.text}`),
  z.object({ uri: z.string() }).transform(({ uri }) => `[The resource ${uri}]`),
  z.unknown().transform(() => '[A part that is not text was left out.]'),
]);
const answer = z.object({ messages: z.array(z.object({ role: z.string(), content })).min(1) });

/** The prompts of the servers that have started. */
export function promptCommands(catalog: McpCatalog): CommandSummary[] {
  return [...catalog.servers()].flatMap(([id, server]) =>
    server.offer.prompts.map((prompt) => ({
      name: commandName(id, prompt),
      description: oneLine(prompt.description || prompt.title, 120),
      argumentHint: oneLine(hintOf(prompt), 120),
    })),
  );
}

/**
 * The text that a command stands for, or undefined if it names no server. Throws with what the user can do about it.
 * `words` are what follows the name.
 */
export async function fetchPrompt(
  catalog: McpCatalog,
  { name, words }: { name: string; words: string[] },
  on: { workspace: string; signal: AbortSignal },
): Promise<string | undefined> {
  const [id = '', ...rest] = name.split(':');
  const server = catalog.servers().get(id);
  if (!server || rest.length === 0) return undefined;
  await untilAborted(server.start(), on.signal);
  if (server.error) throw new BelayError('Unavailable', `The server ${id} is unavailable: ${server.error}`);
  const { prompts } = server.offer;
  const prompt = prompts.find((each) => commandName(id, each) === name);
  if (!prompt) {
    const others = prompts.map((each) => `/${commandName(id, each)}`).join(', ') || 'none';
    throw new BelayError('NotFound', `The server ${id} has no such prompt. It has: ${keepEnds(others, 1000)}.`);
  }
  const params = { name: prompt.name, arguments: argumentsOf(prompt, words) };
  const outcome = await catalog.call(server, { method: 'prompts/get', params }, on);
  if (outcome.kind !== 'answered') throw new BelayError('Rejected', oneLine(outcome.reason, 1000));
  const messages = answer.safeParse(outcome.answer).data?.messages;
  if (!messages) throw new BelayError('Rejected', `The server ${id} gave no text for it.`);
  const isDialogue = messages.some(({ role }) => role !== 'user');
  const texts = messages.map(({ role, content: text }) => (isDialogue ? `${role}: ${text}` : text));
  return keepEnds(texts.join('\n\n'), maxPromptBytes);
}

function commandName(id: string, { name }: RemotePrompt): string {
  return `${id}:${name.replace(/[\s/\p{C}]+/gu, '-')}`;
}

function hintOf(prompt: RemotePrompt): string {
  return prompt.arguments.map(({ name, required }) => (required ? `<${name}>` : `[${name}]`)).join(' ');
}

/** `city=Oslo` names an argument. The other words fill the rest in order, and the last takes all that is left. */
function argumentsOf(prompt: RemotePrompt, words: string[]): Record<string, string> {
  const values = new Map<string, string>();
  const unnamed: string[] = [];
  for (const word of words) {
    const named = prompt.arguments.find(({ name }) => word.startsWith(`${name}=`));
    if (named) values.set(named.name, word.slice(named.name.length + 1));
    else unnamed.push(word);
  }
  const open = prompt.arguments.filter(({ name }) => !values.has(name));
  for (const [index, { name }] of open.slice(0, unnamed.length).entries()) {
    values.set(name, unnamed.slice(index, index === open.length - 1 ? undefined : index + 1).join(' '));
  }
  const missing = prompt.arguments.find(({ name, required }) => required && !values.has(name));
  if (missing) throw new BelayError('BadRequest', `It needs "${missing.name}". Its arguments: ${hintOf(prompt)}`);
  return Object.fromEntries(values);
}
