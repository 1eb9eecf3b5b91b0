import type { Refusal, Wording } from './format.ts';
import { imageType } from './images.ts';
import { blocksOf, type Prompt } from './prompt.ts';

// What every service refuses, whatever its format.

/** Each call is answered once, before anything else is said. */
function pairing({ messages }: Prompt, wording: Wording): Refusal {
  const open: string[] = [];
  for (const { role, blocks } of messages) {
    if (role === 'assistant' && open[0] !== undefined) break;
    for (const block of blocks) {
      if (block.type === 'call') open.push(block.id);
      else if (block.type === 'result') {
        if (!open.includes(block.id)) return wording.orphanResult(block.id);
        open.splice(open.indexOf(block.id), 1);
      } else if (role !== 'assistant' && open[0] !== undefined) return wording.unansweredCall(open[0]);
    }
  }
  return open[0] !== undefined && wording.unansweredCall(open[0]);
}

function functions({ tools, toolChoice, messages }: Prompt, wording: Wording): Refusal {
  const names = tools.map(({ name }) => name);
  const called = blocksOf(messages, 'call').map(({ name }) => name);
  const bad = [...names, ...called].find((name) => !/^[\w-]{1,64}$/.test(name));
  if (bad !== undefined) return wording.toolName(bad);
  if (new Set(names).size < names.length) return 'Tool names must be unique';
  if (tools.some(({ parameters }) => parameters && parameters.type?.toLowerCase() !== 'object')) {
    return "Invalid schema for function: it must be a JSON Schema of type 'object'";
  }
  return typeof toolChoice === 'object' && !names.includes(toolChoice.name) && "'tool_choice' names no given tool";
}

export function commonRefusal(prompt: Prompt, wording: Wording): Refusal {
  const broken = blocksOf(prompt.messages, 'image').some(({ base64 }) => !imageType(base64));
  return pairing(prompt, wording) || functions(prompt, wording) || (broken && wording.brokenImage);
}
