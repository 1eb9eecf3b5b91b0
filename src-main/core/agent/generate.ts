import { BelayError } from '#shared/errors.ts';
import { closingChoices } from '../context/context.ts';
import { askGenerator } from './ask-generator.ts';
import { propose, skipCall } from './call.ts';
import { offloadArguments } from './offload.ts';
import { repairText } from './prompts.ts';
import { readCalls } from './read-calls.ts';
import type { Ending, Run } from './run.ts';

const repairLimit = 2;

/** Has the generator take the next step. Its calls are logged as pending; its text, when that is all, is the ending. */
export async function generate(run: Run): Promise<Ending | undefined> {
  if (offloadArguments(run)) return undefined;
  const { session, context } = run;
  const choice = context.selection?.choice ?? 'any';
  const closing = closingChoices.includes(choice);
  for (;;) {
    const reply = await askGenerator(run, closing ? 'summary' : 'arguments');
    const { text, extras } = reply;
    const answered = closing || (reply.calls.length === 0 && !context.selectedTool);
    const read = answered
      ? { calls: [], problem: text.trim() ? undefined : 'It had no text.' }
      : readCalls(run, reply.calls);
    const problem = reply.problem ?? read.problem;

    if (problem === undefined && answered) {
      return { text, extras, pause: choice === 'ask' || choice === 'blocked' ? { reason: choice } : undefined };
    }
    if (problem === undefined) {
      const logged = propose(
        session,
        read.calls.map(({ call }) => call),
        text,
        extras,
      );
      for (const [index, call] of logged.entries()) {
        if (!read.calls[index]?.selected)
          skipCall(session, call, 'not_run', `Not run: this step was for ${choice} only.`);
      }
      return undefined;
    }
    if (context.repairs.length >= repairLimit) {
      throw new BelayError(
        'MalformedReply',
        `The model gave ${repairLimit + 1} replies in a row that could not be used, and nothing in them ran. The last: ${problem} Try again, or choose another model.`,
      );
    }
    session.append('repair', { problem: repairText(problem, context.selectedTool) });
  }
}
