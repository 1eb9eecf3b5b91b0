import { randomUUID } from 'node:crypto';
import type { JsonObject, Wire } from '#shared/events/index.ts';
import { isObject, parseJson } from '../../platform/json.ts';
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

const callMarkup =
  /<\/?[｜|]+\s*(DSML|tool[▁_]calls?|python_tag|channel)|<(tool_call|function_calls)>(\s*[<{[]|\n*\w)|<function=\w|<invoke name=|\[TOOL_CALLS\]/;
/** The start of `{"name": "read", "arguments": {`, alone, in a list, or inside `{"type": "function", "function": …`. */
const jsonCall =
  /\{\s*(?:"type":\s*"function",\s*)?"(?:name|tool|tool_name|function)":\s*"([^"\n]+)",\s*"(?:arguments|parameters|args|input)":/;

/** Why nothing in a reply may be used, worded for the model. `text` is its answer, without thoughts. */
export function problemWith(reply: Reply, text: string, { tools }: Prompt): string | undefined {
  const { calls, finish } = reply;
  const ending = endingOf(reply);
  if (ending === 'cut' && calls.length === 0) {
    return 'Your reply was cut off at the output limit, so none of it was used. Be brief. If there is work to do, make a tool call.';
  }
  if (ending === 'cut') {
    return 'Your reply was cut off at the output limit, so none of it was used. Do less in one call: make small edits, and write a long file in parts.';
  }
  if (ending === 'bad_call')
    return 'The server could not read your tool call, so nothing was run. Make it again, with a tool from the list and valid JSON arguments.';
  if (!ending) return `Your reply ended early (${finish.slice(0, 80)}), so none of it was used. Give it again.`;
  if (calls.some(({ name }) => !name)) return 'A call in your reply named no tool, so nothing was run. Make it again.';
  if (calls.length > 0) return undefined;
  if (/^tool|^function/i.test(finish))
    return 'Your reply announced a tool call and held none, so nothing was run. Make the call.';
  if (!text.trim() && !reply.blocks.some(({ image }) => image)) {
    return 'Your reply was empty. Make a tool call, or write your answer.';
  }
  if (
    isCallAsText(
      text,
      tools.map(({ name }) => name),
    )
  ) {
    return 'You wrote a tool call as text, so nothing was run. Make it as a real function call, with a tool from the list, or answer without it.';
  }
  return undefined;
}

/** The whole text is `[read(path="a")]`, or a JSON object with a tool's name and arguments in any order. */
function isOnlyCall(text: string, tools: string[]): boolean {
  const json = parseJson(text);
  const hasArguments = isObject(json) && ['arguments', 'parameters', 'args', 'input'].some((name) => name in json);
  const name = hasArguments ? (json.name ?? json.tool) : /^\[?(\w+)\(\w+ ?=[\s\S]*\)\]?$/.exec(text)?.[1];
  return tools.includes(String(name));
}

function isCallAsText(text: string, tools: string[]): boolean {
  // An answer may well quote such markup as code.
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, '');
  if (callMarkup.test(prose) || /^```tool_(code|call)/m.test(text)) return true;
  if (isOnlyCall(text.replace(/^\s*```\w*|```\s*$/g, '').trim(), tools)) return true;
  const call = jsonCall.exec(text);
  if (!call) return false;
  // A weak model acts out a whole run in prose, with a code block for each call.
  const written = [...text.matchAll(new RegExp(jsonCall, 'g'))].filter(([, name = '']) => tools.includes(name));
  if (written.length > 1) return true;
  // It is a call if the reply begins with it, or ends with it and names a real tool. Otherwise it is an example.
  const begins = /^\s*(```\w*)?[\s[]*(\{[^{}]*"(function|tool_calls?)":[\s[]*)*$/.test(text.slice(0, call.index));
  return begins || (tools.includes(call[1] ?? '') && /\}[\s\]]*(```)?\s*$/.test(text));
}
