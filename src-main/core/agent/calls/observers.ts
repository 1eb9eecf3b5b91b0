import { loadNestedInstructions } from '../../context/instruction-files.ts';
import type { ToolResult } from '../../log/call.ts';
import type { CallObserver } from './planned.ts';
import { trackChanges } from './track-changes.ts';

const nestedInstructions: CallObserver = {
  after({ session, context }, _planned, result): ToolResult {
    const path = (result.read ?? result.change)?.path;
    if (path) loadNestedInstructions(session, path, context.budget.model);
    return result;
  },
};

export const observers: CallObserver[] = [trackChanges, nestedInstructions];
