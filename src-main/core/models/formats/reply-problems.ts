import { isObject, parseJson } from '../../platform/json.ts';
import type { Prompt } from '../model.ts';
import { endingOf, type Reply } from './reply.ts';

const callMarkup = [
  /<\/?[｜|]+\s*(DSML|tool[▁_]calls?|python_tag|channel|START_ACTION)/,
  /<(tool_(call|use|code)|function_calls?)>(\s*[<{[]|\n*\w)/,
  /<function=\w|<invoke name=|\[TOOL_(CALLS|REQUEST)\]/,
  // The forms that other agents' prompts have taught: `<read_file><path>`, and `Action:` with `Action Input:`.
  /<((read|write|edit|view|open|create|delete|replace|run|execute)(_\w+)?|bash)>\s*<(path|file_path|command)>/,
  /^Action: *\w+\s+Action Input:/m,
];
/** The start of `{"name": "read", "arguments": {`, alone, in a list, or inside `{"type": "function", "function": …`. */
const jsonCall =
  /\{\s*(?:"type":\s*"function",\s*)?"(?:name|tool|tool_name|function)":\s*"([^"\n]+)",\s*"(?:arguments|parameters|args|input)":\s*"?\{(?!\s*"type":\s*"object")/;
/** Fenced and inline code. An outer fence may be longer, to hold another. */
const code = /(`{3,}|~{3,})[\s\S]*?\1|`[^`\n]*`/g;
/** Not the `.json` of a file's name. */
const mentionsJson = /(?<!\.)\bjson\b/i;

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
    return 'You wrote a tool call as text, so nothing was run. Make it as a real function call, with a tool from the list, or answer without it. If it is only an example, say so and put it in a code block.';
  }
  return undefined;
}

/** The whole text is `[read(path="a")]`, or a JSON object with a name and arguments, in any order. */
function isOnlyCall(text: string, { tools, asked = '' }: Prompt): boolean {
  const json = parseJson(text);
  if (!isObject(json)) {
    const called = /^\[?(?:\w+\.)?(\w+)\((?:\w+ ?=|\{)[\s\S]*\)\]?$/.exec(text)?.[1];
    return tools.some(({ name }) => name === called);
  }
  const nameKey = ['tool', 'tool_name', 'name', 'action'].find((key) => typeof json[key] === 'string');
  if (!nameKey) return false;
  const named = String(json[nameKey]);
  const tool = tools.find(({ name }) => name === named);
  if (!tool && mentionsJson.test(asked)) return false;
  if (isObject(json.arguments ?? json.action_input ?? json.tool_input)) return true;
  if (asked.includes(`"${nameKey}"`)) return false;
  const others = Object.keys(json).filter((key) => key !== nameKey);
  if (tool) {
    const own = Object.keys(tool.parameters.properties ?? {});
    return ['arguments', 'parameters', 'args', 'input', 'action_input', ...own].some((key) => others.includes(key));
  }
  // A name that is no tool's may be any data. A tool like `make_edit`, or a path beside it, is seldom given unasked.
  const isLikeTool = /[a-z][_A-Z]/.test(named) && (nameKey !== 'action' || 'command' in json);
  return nameKey !== 'name' && (isLikeTool || others.some((key) => /path/i.test(key)));
}

function isCallAsText(text: string, prompt: Prompt): boolean {
  // An answer may well quote such markup as code.
  const prose = text.replace(code, '');
  if (callMarkup.some((markup) => markup.test(prose)) || /^```tool_(code|call)/m.test(text)) return true;
  if (isOnlyCall(text.replace(/^\s*```\w*|```\s*$/g, '').trim(), prompt)) return true;
  const tools = prompt.tools.map(({ name }) => name);
  const call = jsonCall.exec(text);
  if (!call) return false;
  // A weak model acts out a whole run in prose, with a code block for each call.
  const written = [...text.matchAll(new RegExp(jsonCall, 'g'))].filter(([, name = '']) => tools.includes(name));
  if (written.length > 1) return true;
  const before = text.slice(0, call.index);
  const begins = /^\s*(```\w*)?[\s[]*(\{[^{}]*"(function|tool_calls?)":[\s[]*)*$/.test(before);
  const [ends, endsInBlock] = [/\}[\s\]]*$/.test(text), /\}[\s\]]*```\s*$/.test(text)];
  if (tools.includes(call[1] ?? '')) return begins || ends || endsInBlock;
  // With a name that is no tool's, it may be an example: one that was asked for, or that words lead to or explain.
  if (mentionsJson.test(prompt.asked ?? '')) return false;
  return begins ? ends || endsInBlock : ends && !/\w $/.test(before);
}
