import * as z from 'zod';
import { ToolError } from '#shared/errors.ts';
import type { ToolResult } from '../log/call.ts';
import { mayNotBeUtf8Remark } from '../platform/encoding.ts';
import { interruptKey, keysFor, keysNamedBy } from '../shell/keys.ts';
import { noChanges } from '../shell/redefined.ts';
import { type Shell, shellName } from '../shell/shell.ts';
import { usesShellState, variablesToCarry } from '../shell/shell-state.ts';
import { printedFiles, printingParts } from './printed-source.ts';
import { withCdFromWorkspace, withDirectoryInCommand } from './slips.ts';
import { defineTool, type Plan, type Tool, type ToolContext } from './tool.ts';

const defaultSeconds = { command: 120, input: 10, background: 1 };
const maxSeconds = 3600;

const input = z.strictObject({
  command: z.string(),
  is_input: z.boolean().optional().describe('Type a line, or keys (C-c, Enter, Down), into the running one'),
  timeout: z.number().positive().optional().describe('Seconds to wait (120); it then keeps running'),
  reset: z.boolean().optional().describe('Restart the shell first, ending its jobs'),
  background: z.boolean().optional().describe('For servers and watchers'),
  outside_sandbox: z.string().optional().describe('Why it needs what the sandbox blocks; the user is asked'),
});
type Input = z.infer<typeof input>;

export function bashTool(shell: Shell): Tool {
  return defineTool({
    name: 'bash',
    description: `Run a command in ${shellName()}. Directory and variables persist. Logs over 6 KB are shortened; source, diffs and searches get as much room as read. An empty command waits for the running one.`,
    routerHint: 'Run a shell command, such as tests, a build or git, or wait for or answer the running command.',
    input,
    correct: (given, from) => withDirectoryInCommand(given, shell, from),
    plan(call, context) {
      if (call.is_input && (call.reset || call.background)) {
        throw new ToolError('is_input cannot be combined with reset or background.');
      }
      if (call.is_input && call.command !== '') return planInput(shell, call, context);
      return call.command.trim() ? planCommand(shell, call, context) : planWait(shell, call, context);
    },
  });
}

function secondsFor({ timeout }: Input, kind: keyof typeof defaultSeconds): number {
  return Math.min(timeout ?? defaultSeconds[kind], maxSeconds);
}

async function planCommand(shell: Shell, call: Input, context: ToolContext): Promise<Plan> {
  const { reset = false, background = false } = call;
  // Only now is it known where the reply's earlier calls have left the shell.
  const command =
    shell.dialect === 'bash' ? withCdFromWorkspace(call.command, shell.cwd, context.workspace) : call.command;
  if (command.includes('\0')) throw new ToolError('A command cannot hold a NUL character.');
  if (keysNamedBy(command) === interruptKey) return planInput(shell, call, context);
  if (!reset) shell.refuseIfBusy();
  const changes = reset ? noChanges : await shell.changes();
  const environment = await shell.environment();
  const usesState = !reset && (await usesShellState(command, shell.dialect, environment, changes));
  const reason = call.outside_sandbox?.trim();
  const outside =
    reason && (await shell.isSandboxed())
      ? { reason, variables: reset ? {} : await shell.values(await variablesToCarry(command, environment, changes)) }
      : undefined;
  return {
    target: command,
    ...(usesState && { usesShellState: true }),
    access: {
      kind: 'command',
      command,
      shell: shell.dialect,
      cwd: reset ? context.workspace : shell.cwd,
      redefined: async (names) => names.filter(changes.redefines),
      stops: () => (reset ? shell.running() : []),
      ...(outside && { outside }),
    },
    async run({ unprompted }): Promise<ToolResult> {
      if (reset) await shell.close();
      // A job's call only stays long enough to see it fail at once.
      const seconds = background ? defaultSeconds.background : secondsFor(call, 'command');
      const { cwd } = shell;
      const parts = background ? undefined : await printingParts(command);
      const result = await shell.run(
        { text: command, background, unprompted, outside, printsSource: Boolean(parts) },
        seconds,
        context,
      );
      if (!parts) return result;
      const printed = printedFiles(parts, result.text, cwd, context.workspace);
      const text = result.text.includes('\uFFFD') ? `${result.text}\n[${mayNotBeUtf8Remark}]` : result.text;
      return { ...result, text, ...(printed.length > 0 && { printed }) };
    },
  };
}

function planWait(shell: Shell, call: Input, context: ToolContext): Plan {
  return {
    target: call.reset ? '(reset)' : (shell.runningCommand?.text ?? '(wait)'),
    access: call.reset
      ? { kind: 'input', text: 'reset', command: shell.running().join('\n'), stops: true }
      : { kind: 'none' },
    async run(): Promise<ToolResult> {
      if (!call.reset) return shell.wait(secondsFor(call, 'command'), context);
      await shell.close();
      return {
        status: 'ok',
        cwd: shell.cwd,
        text: '[new shell in the workspace; earlier commands and jobs were ended]',
      };
    },
  };
}

function planInput(shell: Shell, call: Input, context: ToolContext): Plan {
  const command = shell.runningCommand;
  if (!command) {
    throw new ToolError('Nothing was typed: no command is running. An empty command shows how the last one ended.');
  }
  const keys = keysFor(call.command);
  return {
    target: call.command,
    access:
      keys === interruptKey
        ? { kind: 'none' }
        : { kind: 'input', text: call.command, command: command.text, ...(command.sandboxed && { sandboxed: true }) },
    async run(): Promise<ToolResult> {
      const ended = command.ending !== undefined;
      if (!ended) command.write(keys);
      const result = await shell.wait(secondsFor(call, 'input'), context);
      return ended ? { ...result, text: `[nothing was typed: the command had ended]\n${result.text}` } : result;
    },
  };
}
