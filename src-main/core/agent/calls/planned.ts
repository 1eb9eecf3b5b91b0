import type { Data, ProposedCall } from '#shared/events/index.ts';
import type { ToolResult } from '../../log/call.ts';
import type { Plan } from '../../tools/tool.ts';
import type { Run } from '../run.ts';

/** A call on its way through the stages. */
export interface PlannedCall {
  call: ProposedCall;
  plan: Plan;
  /** Why it may not run, whatever the rules say. */
  refusal?: string;
  /** It runs only because the rules found it read-only. */
  unprompted?: boolean;
  /** It is the project's check command. */
  check?: boolean;
}

/** Work that goes with every call, whatever its tool. */
export interface CallObserver {
  /** After approval and before `tool_started`, to which it may add. A throw ends the run with the call not started. */
  before?(run: Run, planned: PlannedCall): Promise<Partial<Data<'tool_started'>> | undefined>;
  /** Before `tool_finished`. Returns the result as it is to be logged and shown to the model. */
  after?(run: Run, planned: PlannedCall, result: ToolResult): ToolResult | Promise<ToolResult>;
}

/** A call that fails before it can have an effect is still a call with a start and a result. */
export function failing(target: string, text: string): Plan {
  return { target, access: { kind: 'none' }, run: async () => ({ status: 'error', text }) };
}
