import { loadNestedInstructions } from '../../context/instruction-files.ts';
import type { ToolResult } from '../../log/call.ts';
import type { CallObserver } from './planned.ts';
import { trackChanges } from './track-changes.ts';

const nestedInstructions: CallObserver = {
  after({ session, context }, _planned, result): ToolResult {
    for (const file of [result.read, result.change, ...(result.printed ?? [])]) {
      if (file) loadNestedInstructions(session, context, file.path);
    }
    return result;
  },
};

export const observers: CallObserver[] = [trackChanges, nestedInstructions];
