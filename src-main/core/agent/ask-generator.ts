import type { Stage } from '#shared/events/index.ts';
import { fitToBudget, shrinkAfterOverflow } from '../context/fit.ts';
import { ImageRefused, PromptTooLong } from '../models/failures.ts';
import type { Generation } from '../models/model.ts';
import { hasImages } from '../models/request-body.ts';
import { askModel } from './ask-model.ts';
import type { Run } from './run.ts';

const overflowLimit = 2;

/** Sends the generator its next request, and adapts the view when the server refuses it. */
export async function askGenerator(run: Run, stage: Stage, overflows = 0): Promise<Generation> {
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
      return askGenerator(run, stage, overflows);
    }
    if (!(error instanceof PromptTooLong) || overflows >= overflowLimit) throw error;
    shrinkAfterOverflow(session, context, error.windowTokens);
    return askGenerator(run, stage, overflows + 1);
  }
}
