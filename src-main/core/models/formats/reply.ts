import { randomUUID } from 'node:crypto';
import type { JsonObject, Wire } from '#shared/events/index.ts';
import type { GeneratorConfig } from '../config/config.ts';
import type { ModelCall, Prompt, ReplyBlock } from '../model.ts';
import type { Line } from '../transport/exchange.ts';

/** A reply as the server sent it, put together from its pieces. */
export interface Reply {
  blocks: ReplyBlock[];
  calls: ModelCall[];
  /** The server's own word for why the reply ended. It is empty when the stream broke off. */
  finish: string;
  model?: string | undefined;
  usage?: JsonObject | undefined;
}

/** Hears each piece of a reply as it arrives. */
export type Listener = (kind: 'text' | 'reasoning' | 'arguments', piece: string) => void;

/** One wire format. */
export interface Format {
  /** The JSON that is sent for `prompt`. It depends on nothing else, so any past request can be built again. */
  body(wire: Wire, prompt: Prompt): Promise<string>;
  send(config: GeneratorConfig, prompt: Prompt, line: Line, listener: Listener): Promise<Reply>;
}

type Ending = 'complete' | 'cut' | 'overflow' | 'filtered' | 'abandoned' | 'bad_call';

const endings: [Ending, RegExp][] = [
  ['complete', /^(stop|stop_sequence|end_turn|eos|eos_token|tool[_-]calls?|tool_use|function_call)$/i],
  ['cut', /^(length|model_length|max_(output_)?tokens)$/i],
  ['overflow', /^model_context_window_exceeded$/],
  ['bad_call', /malformed|function_call_filter|unexpected_tool_call|too_many_tool_calls|schema_enforcement/i],
  ['filtered', /content[_-]filter|refusal|sensitive|safety|recitation|blocklist|prohibited|spii|guardrail/i],
  // The server gave up, through no fault of the model's.
  ['abandoned', /^(insufficient_system_resource|abort(ed)?|(network_)?error)$/],
];

/** Undefined for a reason that no known server gives. Such a reply may be incomplete. */
export function endingOf({ finish }: Reply): Ending | undefined {
  return endings.find(([, reasons]) => reasons.test(finish))?.[0];
}

export function newCallId(): string {
  return `call_${randomUUID().slice(0, 8)}`;
}
