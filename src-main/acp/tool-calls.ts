import { resolve } from 'node:path';
import type { ToolCall, ToolCallContent, ToolCallStatus, ToolKind } from '@agentclientprotocol/sdk';
import { hasCode } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import { type Call, isPending, isUnderway } from '#shared/session/calls.ts';
import { visible } from '#shared/wording/approval.ts';
import { plainContent } from './markdown.ts';
import type { Place } from './place.ts';

/** A map, because the name of a call that was not run is whatever the model made up. */
const kinds = new Map<string, ToolKind>([
  ['read', 'read'],
  ['skill', 'read'],
  ['write', 'edit'],
  ['edit', 'edit'],
  ['grep', 'search'],
  ['glob', 'search'],
  ['recall', 'search'],
  ['explore', 'search'],
  ['mcp_search', 'search'],
  ['bash', 'execute'],
  ['process', 'execute'],
  ['fetch', 'fetch'],
  ['note', 'think'],
  ['plan', 'switch_mode'],
]);
const maxDiffs = 20;
const maxDiffLength = 1_000_000;

/** All but its content. */
export function describeCall(call: Call, folder: string): ToolCall {
  const { id, tool, target, change, result, changedPaths = [] } = call;
  const kind = kinds.get(tool) ?? 'other';
  const own = result?.read?.path ?? change?.path ?? ((tool === 'read' || kind === 'edit') && target);
  const line = result?.read?.lines?.[0];
  return {
    toolCallId: id,
    name: tool,
    title: visible(oneLine(tool === 'bash' && target ? target : `${tool} ${target}`, 200)),
    kind,
    status: statusOf(call),
    locations: (own ? [own] : changedPaths.slice(0, maxDiffs)).map((path) => ({
      path: resolve(folder, path),
      line,
    })),
  };
}

function statusOf(call: Call): ToolCallStatus {
  if (isPending(call)) return 'pending';
  if (isUnderway(call)) return 'in_progress';
  return call.state === 'ran' || call.state === 'in_background' ? 'completed' : 'failed';
}

/** What a call gave, and the diffs of what it changed. Those come from the saved versions, and not from its arguments. */
export async function resultContent({ api, id, folder }: Place, call: Call): Promise<ToolCallContent[]> {
  const paths = call.change ? [call.change.path] : (call.changedPaths ?? []);
  const diffs: ToolCallContent[] = [];
  for (const path of paths.slice(0, maxDiffs)) {
    const versions = await api.call('changes.versions', { id, callId: call.id, path }).catch((error) => {
      // A command can change a file and change it back.
      if (!hasCode(error, 'NotFound')) throw error;
    });
    if (versions?.kind !== 'text' || versions.before.length + versions.after.length > maxDiffLength) continue;
    diffs.push({
      type: 'diff',
      path: resolve(folder, path),
      oldText: versions.before || null,
      newText: versions.after,
    });
  }
  const text = call.state === 'unknown' ? `Its outcome is unknown.\n${call.text}` : call.text;
  return call.change && diffs.length > 0 ? diffs : [...plainContent(text), ...diffs];
}

/** The hunks of a unified diff, each as its text before and after. An approval holds no more of the file than that. */
export function hunksOf(path: string, diff: string): ToolCallContent[] {
  // Each starts with a line such as "@@ -3,7 +3,8 @@". Only a line feed ends a line, so a carriage return stays in sight.
  return diff
    .split(/\n@@ [^\n]*\n/)
    .slice(1)
    .map((hunk) => {
      const side = (sign: string): string =>
        hunk
          .split('\n')
          .flatMap((line) => (line[0] === ' ' || line[0] === sign ? `${line.slice(1)}\n` : []))
          .join('');
      return { type: 'diff', path, oldText: visible(side('-')) || null, newText: visible(side('+')) };
    });
}
