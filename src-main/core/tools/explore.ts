import * as z from 'zod';
import type { ToolResult } from '../log/call.ts';
import { bounded } from './bounded.ts';
import { defineTool, type Tool } from './tool.ts';

/** Runs an exploration to its end. */
export type Explore = (task: string, callId: string) => Promise<ToolResult>;

export function exploreTool(explore: Explore): Tool {
  return defineTool({
    name: 'explore',
    description:
      'Hand a wide search of the code to a read-only agent, and get only its answer. It sees nothing but `task`, so say what to find and report. Several run at once. For a known file or name, read or grep is quicker.',
    routerHint: 'Survey a large, unfamiliar codebase for an answer that is spread over many files.',
    pure: true,
    input: z.strictObject({ task: z.string().trim().min(1) }),
    // Other agents' tools take a `prompt`, and the kind of agent to start.
    correct: ({ prompt, subagent_type: kind, ...input }) => ({
      ...(prompt !== undefined && { ['task' in input ? 'prompt' : 'task']: prompt }),
      ...(kind !== undefined && !/^explore$/i.test(String(kind)) && { subagent_type: kind }),
      ...input,
    }),
    plan: ({ task }, context) => ({
      target: task,
      access: { kind: 'none' },
      async run(): Promise<ToolResult> {
        const result = await explore(task, context.callId);
        return { ...bounded(result.text, context), status: result.status, cancelled: result.cancelled };
      },
    }),
  });
}
