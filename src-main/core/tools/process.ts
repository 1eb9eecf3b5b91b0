import * as z from 'zod';
import type { JobInfo } from '#shared/api/terminal.ts';
import { ToolError } from '#shared/errors.ts';
import { oneLine } from '#shared/format.ts';
import type { ToolResult } from '../log/call.ts';
import { keepEnds } from '../platform/text.ts';
import { interruptKey, keysFor } from '../shell/keys.ts';
import { elapsed, outcomeOf } from '../shell/report.ts';
import type { Shell } from '../shell/shell.ts';
import { defineTool, type Tool, type ToolContext } from './tool.ts';

const answerSeconds = 0.5;

export function processTool(shell: Shell): Tool {
  return defineTool({
    name: 'process',
    description: 'Background jobs: list, read new output, write a line (or C-c), stop.',
    routerHint: 'List, read, write to or stop a background job, such as a server.',
    applies: () => shell.jobs().length > 0,
    input: z.strictObject({
      action: z.enum(['list', 'read', 'write', 'stop']),
      id: z.coerce.string().optional(),
      text: z.string().optional(),
    }),
    plan({ action, id, text }, context) {
      if (action === 'list') {
        const listing = (): string => keepEnds(shell.jobs().map(describe).join('\n'), context.resultBytes);
        return {
          target: 'list',
          access: { kind: 'none' },
          run: async () => ({ status: 'ok', text: listing() || 'No jobs.' }),
        };
      }
      if (id === undefined) throw new ToolError(`id: ${action} needs the id of a job.`);
      const job = shell.job(id);
      const target = `${action} ${id}`;
      if (action !== 'write') {
        const run = async (): Promise<ToolResult> => {
          if (action === 'stop') await shell.stopJob(id, 'agent');
          return read(shell, id, context);
        };
        const stops = action === 'stop' && job.running;
        return {
          target,
          access: stops ? { kind: 'input', text: 'stop', command: job.text, stops } : { kind: 'none' },
          run,
        };
      }
      if (text === undefined) throw new ToolError('text: write needs the text to type.');
      const keys = keysFor(text);
      return {
        target,
        access: {
          kind: 'input',
          text,
          command: job.text,
          ...(keys === interruptKey && { stops: true }),
          ...(job.sandboxed && { sandboxed: true }),
        },
        async run() {
          job.write(keys);
          await job.wait(answerSeconds, context.signal);
          return read(shell, id, context);
        },
      };
    },
  });
}

function describe({ id, command, running, exitCode }: JobInfo): string {
  return `${id}: ${running ? 'running' : exitCode === null ? 'ended' : `exit ${exitCode}`}: ${oneLine(command, 120)}`;
}

function read(shell: Shell, id: string, context: ToolContext): Promise<ToolResult> {
  const job = shell.job(id);
  if (job.running)
    return shell.report(job, { status: 'ok', job: id, remarks: [`job ${id} running for ${elapsed(job)}`] }, context);
  // What `&` left behind has no exit code of its own, and a job that was stopped on request has not failed.
  if (job.stopped || job.ending?.leftovers)
    return shell.report(job, { status: 'ok', remarks: [`job ${id} has ended`] }, context);
  return shell.report(job, { ...outcomeOf(job), continues: job.callId }, context);
}
