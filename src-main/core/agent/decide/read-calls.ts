import { type Node, parseTree } from 'jsonc-parser';
import { messageOf } from '#shared/errors.ts';
import type { JsonObject, ProposedCall } from '#shared/events/index.ts';
import { clip } from '#shared/format.ts';
import { repairFunction } from '../../context/context.ts';
import { callsOf } from '../../context/entries.ts';
import { newCallId } from '../../models/formats/reply.ts';
import type { ModelCall } from '../../models/model.ts';
import { isObject } from '../../platform/json.ts';
import type { Run } from '../run.ts';
import { mayMoveShell, splitCall } from './split-call.ts';

export type ReadCall = Omit<ProposedCall, 'call_id'>;

const stringLiteral = /"[^"\\]*(?:\\[\s\S][^"\\]*)*"/g;

/** The calls of one reply as they will run: with their slips corrected, or else with their faults named. */
export async function readCalls(run: Run, replied: ModelCall[]): Promise<ReadCall[]> {
  const { context, toolbox } = run;
  const { selectedTool } = context;
  // Some servers number their calls afresh in each reply, and others refuse a prompt that repeats an id.
  const usedIds = new Set(callsOf(context.transcript.entries).map(({ wire_id }) => wire_id));
  const calls: ReadCall[] = [];
  for (const { id, name, arguments: json } of replied) {
    const { input, problem: unreadable } = parseArguments(json);
    const meant = toolbox.correct(
      name === repairFunction && selectedTool ? toolbox.callFor(selectedTool, input) : { tool: name, arguments: input },
      { workspace: run.session.state.workspace, shellMayMove: mayMoveShell(calls) },
    );
    for (const call of await splitCall(run, meant, calls)) {
      const problem = unreadable ?? toolbox.check(call);
      let wireId = id;
      while (usedIds.has(wireId)) wireId = newCallId();
      usedIds.add(wireId);
      calls.push({
        ...call,
        // A name that a provider would not accept back must not enter the history.
        tool: call.tool.replace(/[^\w-]/g, '_').slice(0, 64),
        wire_id: wireId,
        fault: problem && `Invalid call to ${clip(name, 64)}, so it was not run: ${clip(problem, 1200)}`,
      });
    }
  }
  return calls;
}

/** Forgives only what loses nothing: a code fence, JSON inside a string, and raw line breaks or tabs in a string. */
function parseArguments(json: string): { input: JsonObject; problem?: string } {
  const escaped = json
    .replace(/^\s*```(?:json)?\n([\s\S]*)```\s*$/, '$1')
    .replace(stringLiteral, (text) => text.replace(/[\n\r\t]/g, (control) => JSON.stringify(control).slice(1, -1)));
  try {
    const input: unknown = JSON.parse(escaped);
    if (typeof input === 'string' && input.trimStart().startsWith('{')) return parseArguments(input);
    return isObject(input)
      ? { input: { ...input, ...inexactValues(escaped) } }
      : { input: {}, problem: 'the arguments must be a JSON object.' };
  } catch (error) {
    return { input: {}, problem: `the arguments are not JSON (${messageOf(error)}): ${clip(json, 500)}` };
  }
}

/**
 * The arguments that hold a number which parsing changes, such as `1.10` or a long id, each as it was written. One that
 * is meant as text, as a file's is, then keeps its digits. The others get their types back from the schema.
 */
function inexactValues(json: string): JsonObject {
  const source = ({ offset, length }: Node): string => json.slice(offset, offset + length);
  const isInexact = (node: Node): boolean =>
    node.type === 'number' ? String(node.value) !== source(node) : (node.children ?? []).some(isInexact);
  const pairs = (parseTree(json)?.children ?? []).filter(isInexact).map(({ children = [] }) => children);
  return Object.fromEntries(pairs.flatMap(([name, value]) => (name && value ? [[name.value, source(value)]] : [])));
}
