import type { ToolResult } from '../log/call.ts';
import { keepEnds } from '../platform/text.ts';
import type { ToolContext } from './tool.ts';

/** A result with as much of `content` as there is room for. The whole is kept for `recall`. */
export function bounded(content: string, { callId, folder, secrets, resultBytes }: ToolContext): ToolResult {
  const whole = secrets.redact(content);
  const text = keepEnds(whole, resultBytes, 'recall has the whole result');
  return { status: 'ok', text, ...(text !== whole && { full_output: folder.writeArtifact(`${callId}.txt`, whole) }) };
}
