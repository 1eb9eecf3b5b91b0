import { BelayError } from '#shared/errors.ts';
import type { Stage } from '#shared/events.ts';
import { closingChoices } from '../context/context.ts';
import { fitToBudget, shrinkAfterOverflow } from '../context/fit.ts';
import { ImageRefused, PromptTooLong } from '../models/failures.ts';
import type { Generation } from '../models/model.ts';
import { hasImages } from '../models/request-body.ts';
import { askModel } from './ask-model.ts';
import { propose, skipCall } from './call.ts';
import { offloadArguments } from './offload.ts';
import { repairText } from './prompts.ts';
import { readCalls } from './read-calls.ts';
import type { Ending, Run } from './run.ts';

const repairLimit = 2;
const overflowLimit = 2;

/** Has the generator take the next step. Its calls are logged as pending; its text, when that is all, is the ending. */
export async function generate(run: Run): Promise<Ending | undefined> {
  if (offloadArguments(run)) return undefined;
  const { session, context } = run;
  const choice = context.selection?.choice ?? 'any';
  const closing = closingChoices.includes(choice);
  for (;;) {
    const reply = await request(run, closing ? 'summary' : 'arguments');
    const { text, echo } = reply;
    const answered = closing || (reply.calls.length === 0 && !context.selectedTool);
    const read = answered
      ? { calls: [], problem: text.trim() ? undefined : 'It had no text.' }
      : readCalls(run, reply.calls);
    const problem = reply.problem ?? read.problem;

    if (problem === undefined && answered) {
      return { text, echo, pause: choice === 'ask' || choice === 'blocked' ? { reason: choice } : undefined };
    }
    if (problem === undefined) {
      const logged = propose(
        session,
        read.calls.map(({ call }) => call),
        text,
        echo,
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

async function request(run: Run, stage: Stage, overflows = 0): Promise<Generation> {
  const { session, context, generator } = run;
  // A selection or a repair has been added since the step began.
  fitToBudget(session, context, generator.windowTokens);
  const { provider, model } = generator.wire;
  const prompt = context.prompt();
  try {
    return await askModel(run, { provider, stage, model, bytes: context.bytes }, async () => {
      const masking = session.secrets.stream();
      const showText = (text: string): void => void (text && session.show('answer_delta', { text }));
      const reply = await generator.generate(prompt, {
        signal: run.signal,
        onText: (piece) => showText(masking.push(piece)),
        onProgress: (characters) => session.show('model_progress', { stage, characters }),
      });
      showText(masking.end());
      return reply;
    });
  } catch (error) {
    // No list says which models can see, so images are tried until one is refused.
    if (error instanceof ImageRefused && !context.blind && prompt.messages.some(hasImages)) {
      session.append('notice', {
        topic: 'no_images',
        text: '[You cannot see images, so they are left out. Tell the user if that matters.]',
      });
      return request(run, stage, overflows);
    }
    if (!(error instanceof PromptTooLong) || overflows >= overflowLimit) throw error;
    shrinkAfterOverflow(session, context, error.windowTokens);
    return request(run, stage, overflows + 1);
  }
}
