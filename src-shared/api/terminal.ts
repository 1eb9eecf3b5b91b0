import * as z from 'zod';
import { sessionId as id, takes } from './method.ts';

/** A command that runs in the background: started so, or left behind by `&`. */
export interface JobInfo {
  id: string;
  /** The call that started it. Its output goes on arriving as that call's `tool_output`. */
  callId: string;
  command: string;
  /** Seconds since 1970. */
  startedAt: number;
  running: boolean;
  /** Null while it runs, and when it was stopped or left behind by `&`. */
  exitCode: number | null;
}

const terminalId = z.string().min(1).max(100);
const size = { columns: z.number().int().min(1).max(2000), rows: z.number().int().min(1).max(2000) };
/** Keys as a terminal sends them: Enter is `\r` and Ctrl+C is `\x03`. */
const text = z.string().max(1_000_000);
const job = { id, jobId: z.string() };

export const terminalMethods = {
  /** Starts the user's own shell, which the agent never sees. The window picks the id, so it can listen first. */
  'terminal.open': takes({ terminalId, workspace: z.string(), ...size }).gives<{ shell: string }>(),
  'terminal.write': takes({ terminalId, text }).gives(),
  'terminal.resize': takes({ terminalId, ...size }).gives(),
  /** Call it with the length of each `terminal.output` once drawn. A terminal that is too far ahead is paused. */
  'terminal.acknowledge': takes({ terminalId, length: z.number().int().nonnegative() }).gives(),
  'terminal.close': takes({ terminalId }).gives(),
  'jobs.list': takes({ id }).gives<JobInfo[]>(),
  /** The raw stream, and the `tool_output` offset at which it ends. It takes nothing from what the agent has yet to read. */
  'jobs.read': takes(job).gives<{ text: string; end: number }>(),
  'jobs.write': takes({ ...job, text }).gives(),
  'jobs.stop': takes(job).gives(),
  /** Types into the session's foreground command. */
  'command.write': takes({ id, text }).gives(),
};

export interface TerminalPushes {
  'terminal.output': { terminalId: string; text: string };
  'terminal.exited': { terminalId: string; exitCode: number };
  /** When a job starts or ends. */
  'jobs.changed': { id: string; jobs: JobInfo[] };
}
