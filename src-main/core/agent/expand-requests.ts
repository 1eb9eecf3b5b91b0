import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { BelayError } from '#shared/errors.ts';
import type { Data, JsonObject } from '#shared/events/index.ts';
import { currentRequests, wordsOf } from '#shared/session/intent.ts';
import type { McpCatalog } from '../mcp/catalog.ts';
import { fetchPrompt } from '../mcp/prompts.ts';
import { resourceReader } from '../mcp/remote-tool.ts';
import { ifReadable } from '../platform/disk.ts';
import { fillIn, parseCommand, type TypedCommand } from '../skills/commands.ts';
import { isInside } from '../workspace/paths.ts';
import { propose } from './calls/pending.ts';
import type { Run } from './run.ts';

const maxMentions = 20;

/**
 * Fetches what the new requests refer to: the prompt of a `/command`, and the files and resources named with `@`. Those
 * are read by ordinary calls, so the usual rules hold. Returns whether there are any to make.
 */
export async function expandRequests(run: Run): Promise<boolean> {
  const { session, context, toolbox } = run;
  const { state } = session;
  const requests = currentRequests(state).filter(({ seq }) => seq > context.ledger.latestReplySeq);
  for (const { seq, text } of requests.filter(({ prompt }) => prompt === undefined)) {
    const typed = parseCommand(text);
    const expanded = typed && (await expandCommand(run, typed));
    if (expanded) session.append('notice', { topic: 'command', request: seq, ...expanded });
  }
  const paths = new Set(requests.flatMap((request) => mentionedPaths(wordsOf(request), state.workspace)));
  const reads = [
    ...[...paths].map((path) => ({ tool: 'read', arguments: { path } })),
    // Only in the user's own words: a server's prompt must not be able to call for another server's data.
    ...resourceReads(requests.map(({ text }) => text).join('\n'), toolbox.mcp),
  ].slice(0, maxMentions);
  if (reads.length > 0) propose(session, reads);
  return reads.length > 0;
}

/** A prompt file comes before a server's prompt of the same name. */
async function expandCommand(
  { session, commands, toolbox: { mcp }, signal }: Run,
  typed: TypedCommand,
): Promise<Pick<Data<'notice'>, 'path' | 'text' | 'problem'> | undefined> {
  const standsFor = (source: string, prompt: string): string =>
    `[The user's command stands for this prompt, from ${source}]\n${prompt}`;
  // The request stays open, so a failure that ended the run would end every later one too.
  const unusable = (cause: string): { problem: string; text: string } => {
    const problem = `/${typed.name} could not be used. ${cause}`;
    return { problem, text: `[${problem}\nTell the user, and do not guess what it stands for.]` };
  };
  const file = commands().find(({ name }) => name === typed.name);
  if (file?.body !== undefined) return { path: file.path, text: standsFor(file.path, fillIn(file.body, typed)) };
  if (file) return unusable(file.description);
  try {
    const prompt = mcp && (await fetchPrompt(mcp, typed, { workspace: session.state.workspace, signal }));
    return prompt === undefined ? undefined : { path: `/${typed.name}`, text: standsFor('an MCP server', prompt) };
  } catch (error) {
    signal.throwIfAborted();
    if (!(error instanceof BelayError)) throw error;
    return unusable(error.message);
  }
}

/** `@docs:file:///guide.md` is the resource `file:///guide.md` of the server `docs`. */
function resourceReads(text: string, mcp: McpCatalog | undefined): { tool: string; arguments: JsonObject }[] {
  const mentions = text.matchAll(/(?<![\w@/.])@([\p{L}\p{N}_-]+):([a-z][\w+.-]*:\S*?)[.,;:!?)]*(?=\s|$)/giu);
  return [...new Map([...mentions].map(([, id = '', uri]) => [`${id}:${uri}`, { id, uri }])).values()]
    .filter(({ id }) => mcp?.servers().has(id))
    .map(({ id, uri }) => ({
      tool: 'mcp_call',
      arguments: { tool: `mcp.${id}.${resourceReader.name}`, arguments: { uri } },
    }));
}

/** `@src/a.ts` and `@"my notes.md"`. Where there is no such file, as with `@types/node`, it is only a word. */
function mentionedPaths(text: string, workspace: string): string[] {
  const exists = (name: string): boolean => {
    const path = resolve(workspace, name);
    const stats = name.includes('\0') || path === workspace ? undefined : ifReadable(() => statSync(path));
    // `@/lib` is an import alias, and not the system's folder.
    return stats !== undefined && (stats.isFile() || isInside(workspace, path));
  };
  return [...text.matchAll(/(?<![\w@/.])@(?:"([^"\n]+)"|(\S+?)(?=,@|[\s，。、；：！？）」]|$))/g)].flatMap(
    ([, quoted, word = '']) => {
      // A name may be followed by a line number or by punctuation: `@a.ts:12`, `@a.ts's`, `(@a.ts),`, `**@a.ts**`, `@a.ts。`
      const bare = word.replace(/([:#]L?\d.*|['’]s)?[.,;:!?)\]*`'"]*$/, '');
      const names = quoted ? [quoted] : [word, bare];
      return names.find(exists) ?? [];
    },
  );
}
