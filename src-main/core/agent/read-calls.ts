import { messageOf } from '#shared/errors.ts';
import type { JsonObject, ProposedCall } from '#shared/events/index.ts';
import { clip } from '#shared/format.ts';
import { repairFunction } from '../context/context.ts';
import { callsOf } from '../context/entries.ts';
import type { ModelCall } from '../models/model.ts';
import { newCallId } from '../models/reply.ts';
import { isObject } from '../platform/json.ts';
import type { Run } from './run.ts';

export interface ReadCalls {
  /** `selected` is false for a call to a tool that the router did not choose. */
  calls: { call: Omit<ProposedCall, 'call_id'>; selected: boolean }[];
  /** With a problem, none of the calls may run. */
  problem?: string;
}

/** Checks the calls of one reply against their schemas and the router's selection. */
export function readCalls({ context, toolbox }: Run, replied: ModelCall[]): ReadCalls {
  const { selectedTool } = context;
  // Some servers number their calls afresh in each reply, and others reject a request that repeats an id.
  const usedIds = new Set(callsOf(context.transcript.entries).map(({ wire_id }) => wire_id));
  const calls: ReadCalls['calls'] = [];
  let hasSelected = selectedTool === undefined;
  for (const { id, name, arguments: json, echo } of replied) {
    const { input, problem: unreadable } = parseArguments(json);
    const call =
      name === repairFunction && selectedTool ? toolbox.callFor(selectedTool, input) : { tool: name, arguments: input };
    const isSelected = selectedTool !== undefined && toolbox.fulfils(call, selectedTool);
    const selected = selectedTool === undefined || isSelected || call.tool === 'note';
    const problem = selected && (unreadable ?? toolbox.check(call));
    if (problem) return { calls, problem: `${clip(name, 64)} ${clip(json, 500)}\nwas invalid: ${clip(problem, 800)}` };
    hasSelected ||= isSelected;
    let wireId = id;
    while (usedIds.has(wireId)) wireId = newCallId();
    usedIds.add(wireId);
    // A name that a provider would not accept back must not enter the history.
    calls.push({
      call: { ...call, tool: call.tool.replace(/[^\w-]/g, '_').slice(0, 64), wire_id: wireId, echo },
      selected,
    });
  }
  return hasSelected ? { calls } : { calls, problem: `It did not call ${selectedTool}.` };
}

function parseArguments(json: string): { input: JsonObject; problem?: string } {
  try {
    const input: unknown = JSON.parse(json);
    if (isObject(input)) return { input };
    return { input: {}, problem: 'the arguments must be a JSON object.' };
  } catch (error) {
    return { input: {}, problem: `the arguments are not JSON (${messageOf(error)}).` };
  }
}
