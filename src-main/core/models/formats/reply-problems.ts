import { isObject, parseJson } from '../../platform/json.ts';
import type { Prompt } from '../model.ts';
import { endingOf, type Reply } from './reply.ts';

const callMarkup = [
  /<\/?[｜|]+\s*(DSML|tool[▁_]calls?|python_tag|channel|START_ACTION)/,
  /<(tool_(call|use|code)|function_calls?)>(\s*[<{[]|\n*\w)/,
  /<function=\w|<invoke name=|\[TOOL_(CALLS|REQUEST)\]/,
  // The forms that other agents' prompts have taught: `<read_file><path>`, and `Action:` with `Action Input:`.
  /<(\w+_(file|command)|read|write|edit|bash)>\s*<(path|file_path|command)>/,
  /^Action: *\w+\s+Action Input:/m,
];
/** The start of `{"name": "read", "arguments": {`, alone, in a list, or inside `{"type": "function", "function": …`. */
const jsonCall =
  /\{\s*(?:"type":\s*"function",\s*)?"(?:name|tool|tool_name|function)":\s*"([^"\n]+)",\s*"(?:arguments|parameters|args|input)":/;

/** Why nothing in a reply may be used, worded for the model. `text` is its answer, without thoughts. */
export function problemWith(reply: Reply, text: string, prompt: Prompt): string | undefined {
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
  if (isCallAsText(text, prompt)) {
    return 'You wrote a tool call as text, so nothing was run. Make it as a real function call, with a tool from the list, or answer without it.';
  }
  return undefined;
}

/** The whole text is `[read(path="a")]`, or a JSON object with a name and arguments, in any order. */
function isOnlyCall(text: string, { tools, messages }: Prompt): boolean {
  const json = parseJson(text);
  if (!isObject(json)) {
    const called = /^\[?(?:\w+\.)?(\w+)\((?:\w+ ?=|\{)[\s\S]*\)\]?$/.exec(text)?.[1];
    return tools.some(({ name }) => name === called);
  }
  const nameKey = ['tool', 'tool_name', 'name', 'action'].find((key) => typeof json[key] === 'string');
  const userSaid = (words: RegExp): boolean => messages.some(({ role, text }) => role === 'user' && words.test(text));
  if (!nameKey) return false;
  if (isObject(json.arguments ?? json.action_input ?? json.tool_input)) return true;
  if (userSaid(new RegExp(`"${nameKey}"`))) return false;
  const named = String(json[nameKey]);
  const others = Object.keys(json).filter((key) => key !== nameKey);
  const tool = tools.find(({ name }) => name === named);
  if (tool) {
    const own = Object.keys(tool.parameters.properties ?? {});
    return ['arguments', 'parameters', 'args', 'input', 'action_input', ...own].some((key) => others.includes(key));
  }
  // A name that is no tool's may be any data. One like `make_edit`, or with a path beside it, is seldom given unasked.
  const isLikeCall = others.some((key) => /path/i.test(key) || /[a-z][_A-Z]/.test(named));
  return nameKey !== 'name' && isLikeCall && !userSaid(/(?<!\.)\bjson\b/i);
}

function isCallAsText(text: string, prompt: Prompt): boolean {
  // An answer may well quote such markup as code.
  const prose = text.replace(/```[\s\S]*?```|`[^`\n]*`/g, '');
  if (callMarkup.some((markup) => markup.test(prose)) || /^```tool_(code|call)/m.test(text)) return true;
  if (isOnlyCall(text.replace(/^\s*```\w*|```\s*$/g, '').trim(), prompt)) return true;
  const tools = prompt.tools.map(({ name }) => name);
  const call = jsonCall.exec(text);
  if (!call) return false;
  // A weak model acts out a whole run in prose, with a code block for each call.
  const written = [...text.matchAll(new RegExp(jsonCall, 'g'))].filter(([, name = '']) => tools.includes(name));
  if (written.length > 1) return true;
  // It is a call if the reply begins with it, or ends with it. In a code block at the end, only a real tool counts.
  const begins = /^\s*(```\w*)?[\s[]*(\{[^{}]*"(function|tool_calls?)":[\s[]*)*$/.test(text.slice(0, call.index));
  return begins || /\}[\s\]]*$/.test(text) || (tools.includes(call[1] ?? '') && /\}[\s\]]*```\s*$/.test(text));
}
