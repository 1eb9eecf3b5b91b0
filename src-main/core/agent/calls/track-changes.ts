import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { StartFacts } from '#shared/events/index.ts';
import { underwayCalls } from '#shared/session/state.ts';
import { checksIn } from '../../changes/checks.ts';
import { foldersAbove } from '../../changes/file-state.ts';
import type { ToolResult } from '../../log/call.ts';
import type { Run } from '../run.ts';
import type { CallObserver, PlannedCall } from './planned.ts';

/** Puts on record what a call does to files, and which checks it runs. */
export const trackChanges: CallObserver = {
  async before(run, planned): Promise<StartFacts | undefined> {
    const { session, changes, signal, checkCommand } = run;
    const { access, change } = planned.plan;
    const root = session.state.workspace;
    if (change && !isAbsolute(change.path)) {
      changes.beforeWrite(change.path);
      const missing = foldersAbove(change.path).filter((folder) => !existsSync(join(root, folder)));
      return missing.length > 0 ? { new_folders: missing } : undefined;
    }
    if (!mayChangeAnything(run, planned)) return undefined;
    const checks = access.kind === 'command' ? await checksIn(access, root, checkCommand) : [];
    return {
      ...(await changes.beforeCall(session, planned.call.call_id, signal)),
      ...(checks.length > 0 && { checks }),
    };
  },

  async after({ session, changes }, { call, plan }, result): Promise<ToolResult> {
    if (plan.change) await changes.afterWrite();
    const lines = await changes.afterCall(session, call.call_id, result.continues);
    return lines.length > 0
      ? { ...result, text: [result.text, ...lines.map((line) => `[${line}]`)].join('\n') }
      : result;
  },
};

/** Waiting for a command has no effect of its own, but the command goes on working meanwhile. */
function mayChangeAnything({ session }: Run, { call, plan: { access } }: PlannedCall): boolean {
  const isWait = call.tool === 'bash' && underwayCalls(session.state).some(({ effect }) => effect === 'command');
  return access.kind === 'command' || access.kind === 'input' || access.kind === 'mcp' || isWait;
}
