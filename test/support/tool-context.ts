import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { ToolResult } from '#core/log/call.ts';
import { SessionFolder } from '#core/log/folder.ts';
import { Secrets } from '#core/platform/secrets.ts';
import type { Tool, ToolContext } from '#core/tools/tool.ts';
import { SeenFiles } from '#core/workspace/seen-files.ts';
import { ToolError } from '#shared/errors.ts';
import type { JsonObject } from '#shared/events/index.ts';
import { scratch } from './scratch.ts';

const newId = () => randomUUID().replaceAll('-', '');

/** Runs tools as the loop does, but with no approval and no log. Set fields of `context` to vary them. */
export function toolBench(workspace: string) {
  const folder = new SessionFolder(join(scratch(), newId()));
  folder.create();
  const context: ToolContext = {
    callId: newId(),
    workspace,
    folder,
    secrets: new Secrets(),
    signal: new AbortController().signal,
    resultBytes: 32_000,
    seenFiles: new SeenFiles(),
    seqInView: () => undefined,
    showOutput: () => {},
  };

  /** Invalid arguments and a `ToolError` come back as an error result. `context.callId` names the latest call. */
  async function call(tool: Tool, input: JsonObject, { unprompted = false } = {}): Promise<ToolResult> {
    const problem = tool.check(input);
    if (problem) return { status: 'error', text: problem };
    context.callId = newId();
    try {
      const plan = await tool.plan(input, { ...context });
      await plan.prepare?.();
      const result = await plan.run({ unprompted });
      context.seenFiles.apply({ kind: 'tool_finished', data: result });
      return result;
    } catch (error) {
      if (error instanceof ToolError) return { status: 'error', text: error.message };
      throw error;
    }
  }

  return { context, call };
}
