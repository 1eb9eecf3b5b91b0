import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import { currentRequests, wordsOf } from '#shared/session/intent.ts';
import { ifReadable } from '../platform/disk.ts';
import { expandCommand } from '../skills/commands.ts';
import { isInside } from '../workspace/paths.ts';
import { propose } from './calls/pending.ts';
import type { Run } from './run.ts';

const maxMentions = 20;

/**
 * Fetches what the new requests refer to: the prompt file of a `/command`, and the files named with `@`. Those are read
 * by ordinary calls, so the usual rules hold. Returns whether there are any to make.
 */
export function expandRequests({ session, context, commands }: Run): boolean {
  const { state } = session;
  const requests = currentRequests(state).filter(({ seq }) => seq > context.ledger.latestReplySeq);
  for (const { seq, text } of requests.filter(({ prompt }) => prompt === undefined)) {
    const command = expandCommand(text, commands);
    if (!command) continue;
    const prompt = `[The user's command stands for this prompt, from ${command.path}]\n${command.prompt}`;
    session.append('notice', { topic: 'command', request: seq, path: command.path, text: prompt });
  }
  const paths = new Set(requests.flatMap((request) => mentionedPaths(wordsOf(request), state.workspace)));
  const reads = [...paths].slice(0, maxMentions).map((path) => ({ tool: 'read', arguments: { path } }));
  if (reads.length > 0) propose(session, reads);
  return reads.length > 0;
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
