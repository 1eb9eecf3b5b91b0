import { constants } from 'node:os';
import type { CallContext, ToolResult } from '../log/call.ts';
import { byteLength } from '../platform/text.ts';
import type { Command } from './command.ts';
import { excerptBytes } from './excerpt.ts';
import { isPlainSearch } from './pipelines.ts';

export type Outcome = Omit<ToolResult, 'text'> & { remarks: string[] };

/** How a command stands, as facts for the log and remarks for the model. */
export function outcomeOf(command: Command): Outcome {
  const { ending, hiddenFailure } = command;
  if (!ending) return { status: 'running', exit_code: -1, remarks: [] };
  if (command.stopped) return { status: 'error', exit_code: null, remarks: ['stopped before it finished'] };
  const { exitCode } = ending;
  if (exitCode === null) return { status: 'error', exit_code: null, remarks: ['killed; no exit code'] };
  const signal = Object.entries(constants.signals).find(([, number]) => number === exitCode - 128)?.[0];
  if (signal) return { status: 'error', exit_code: exitCode, signal, remarks: [`exit ${exitCode} (${signal})`] };
  if (exitCode === 0 && hiddenFailure) {
    const remark = `exit 0, but an earlier stage of a pipeline failed: its stages exited ${hiddenFailure.join(' | ')}`;
    return { status: 'error', exit_code: 0, remarks: [remark] };
  }
  if (exitCode === 1 && command.output.showsNoMatch && isPlainSearch(command.text)) {
    return { status: 'ok', exit_code: 1, remarks: ['exit 1: no match'] };
  }
  if (exitCode !== 0) return { status: 'error', exit_code: exitCode, remarks: [`exit ${exitCode}`] };
  return { status: 'ok', exit_code: 0, ...(ending.noneFailed && { none_failed: true }), remarks: ['exit 0'] };
}

/** The command's unread output, closed by the remarks. */
export function resultOf(command: Command, { remarks, ...facts }: Outcome, context: CallContext): ToolResult {
  const closing = `[${remarks.join('; ')}]`;
  const room =
    (command.output.isSource ? context.resultBytes : Math.min(context.resultBytes, excerptBytes)) -
    byteLength(closing) -
    1;
  const { text, ...saved } = command.output.take(context.callId, Math.max(0, room));
  return { ...facts, ...saved, text: text ? `${text}\n${closing}` : closing };
}

export function elapsed({ startedAt }: Command): string {
  return `${Math.round((Date.now() - startedAt) / 1000)} s`;
}
