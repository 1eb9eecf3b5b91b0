import { loadNestedInstructions } from '../../context/instruction-files.ts';
import type { ToolResult } from '../../log/call.ts';
import { explainUnseenFile } from '../../tools/files/scratch.ts';
import type { CallObserver } from './planned.ts';
import { toolContext } from './tool-context.ts';
import { trackChanges } from './track-changes.ts';
import { usersWork } from './users-work.ts';

/** A command that changes more, such as a formatter, is not at work in each of those folders. */
const maxEditedFiles = 20;

const nestedInstructions: CallObserver = {
  after({ session, context }, { call }, result): ToolResult {
    const { callId, paths } = context.ledger.lastChanged;
    const edited = callId === (result.continues ?? call.call_id) && paths.length <= maxEditedFiles ? paths : [];
    const named = [result.read, result.change, ...(result.printed ?? [])].flatMap((file) => file?.path ?? []);
    for (const path of [...named, ...edited]) loadNestedInstructions(session, context, path);
    return result;
  },
};

const unseenFile: CallObserver = {
  async after(run, { call, plan: { access } }, result): Promise<ToolResult> {
    if (access.kind !== 'command' || access.outside) return result;
    const remark = await explainUnseenFile(toolContext(run, call), access.command);
    return remark ? { ...result, text: `${result.text}\n[${remark}]` } : result;
  },
};

export const observers: CallObserver[] = [trackChanges, usersWork, nestedInstructions, unseenFile];
