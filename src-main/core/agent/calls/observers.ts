import { loadNestedInstructions } from '../../context/instruction-files.ts';
import type { ToolResult } from '../../log/call.ts';
import type { CallObserver } from './planned.ts';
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

export const observers: CallObserver[] = [trackChanges, usersWork, nestedInstructions];
