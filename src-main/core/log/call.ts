import type { Data, ToolFacts, TransientData } from '#shared/events/index.ts';
import type { Secrets } from '../platform/secrets.ts';
import type { SessionFolder } from './folder.ts';

// What any code that carries out a call is given, and what it gives back to be logged.

export interface CallContext {
  callId: string;
  /** A real, absolute path. */
  workspace: string;
  folder: SessionFolder;
  secrets: Secrets;
  /** Stop. A tool that is cut short returns `cancelled: true` with what it has, and does not throw. */
  signal: AbortSignal;
  /** The most that a result may hold. Most should be far smaller. */
  resultBytes: number;
  /** Passes raw, redacted output to whoever is watching. */
  showOutput(output: TransientData['tool_output']): void;
}

export interface ToolResult extends ToolFacts {
  /** `unknown`: the effect may or may not have happened, so the call is reviewed like a crash. */
  status: Data<'tool_finished'>['status'] | 'unknown';
  /** For the model. The loop redacts it, but a tool that cuts text redacts first, lest it cut through a secret. */
  text: string;
}

/** For a call that was cut short with nothing to show. */
export const stoppedResult: ToolResult = { status: 'error', cancelled: true, text: 'Stopped.' };
