import type { Attachment, Data, Stage } from '#shared/events/index.ts';
import type { RequestOption } from '#shared/events/models.ts';
import { compact } from '../../context/compaction.ts';
import { imagesOf } from '../../context/entries.ts';
import { shrinkBudget } from '../../context/fit.ts';
import { Objection, PromptTooLong, RefusedOption } from '../../models/transport/failures.ts';
import type { Run } from '../run.ts';

const overflowLimit = 2;
/** Up to this many suspect images, every combination is tried. A refused prompt costs nothing. */
const combinedImages = 3;

/** Changes one prompt until the server takes it. Each change is logged, so the prompt can be rebuilt. */
export class Adaptation {
  /** For the next `model_started` event. */
  readonly fields: Pick<Data<'model_started'>, 'refused_images' | 'refused_options' | 'turns'> = {};
  readonly #run: Run;
  readonly #refusedBefore: string[];
  #overflows = 0;
  /** The sets of images still to be tried without, and the one being tried. */
  #untried: Attachment[][] | undefined;
  #leftOut: Attachment[] = [];

  constructor(run: Run) {
    this.#run = run;
    this.#refusedBefore = run.context.refusedImages;
    // Some servers drop an image without a word, and the model would then guess at it.
    if (run.generator.vision === false) this.#leaveOutImages(true);
  }

  /** Whether the prompt has changed in a way that may answer `error`. */
  adaptTo(error: unknown, stage: Stage): boolean {
    const { session, context, generator } = this.#run;
    if (error instanceof PromptTooLong && this.#overflows++ < overflowLimit) {
      // Some servers take the output limit out of the window, and then no prompt is short enough.
      if (generator.wire.max_output_tokens * 2 > (error.windowTokens ?? Infinity) + 1) this.#leaveOut('limit');
      shrinkBudget(session, context, error.windowTokens);
      this.#run.updateSetup();
      compact(session, context, 'overflow');
      return true;
    }
    if (error instanceof RefusedOption && this.#leaveOut(error.option)) {
      const message = `${error.message} Belay leaves that option out.`;
      session.append('retry', { stage, attempt: 1, delay_ms: 0, message });
      return true;
    }
    if (!(error instanceof Objection)) return false;
    if (error.to === 'an_image' || error.to === 'all_images') return this.#leaveOutImages(error.to === 'all_images');
    if (error.to === 'turn_order' && context.turns !== 'text_only') {
      this.fields.turns = context.turns ? 'text_only' : 'alternating';
      return true;
    }
    // Reasoning can stop being valid, as when the key now belongs to another account. A compaction drops all of it.
    if (error.to === 'reasoning' && context.transcript.entries.some((entry) => 'original' in entry && entry.original)) {
      compact(session, context, 'changed');
      return true;
    }
    return false;
  }

  accepted(): void {
    if (this.#leftOut.length === 0) return;
    const names = this.#leftOut.map(({ name }) => name).join(', ');
    this.#run.session.append('notice', {
      topic: 'refused_images',
      text: `[The server refused ${names}, which may be damaged or too large. Other images are shown as usual.]`,
    });
  }

  #leaveOut(option: RequestOption): boolean {
    const { refusedOptions = [] } = this.#run.context;
    if (refusedOptions.includes(option)) return false;
    this.fields.refused_options = [...refusedOptions, option];
    return true;
  }

  /** No error says which image it means, so that is found by trying. When none is to blame, the model takes none. */
  #leaveOutImages(all: boolean): boolean {
    const { session, context } = this.#run;
    const { entries } = context.transcript;
    const inView = (from: number): Attachment[] =>
      imagesOf(entries.slice(from)).filter(({ artifact }) => !this.#refusedBefore.includes(artifact));
    if (context.blind || inView(0).length === 0) return false;
    // The server has taken those that came before its last reply, unless the model has changed.
    const lastReply = entries.findLastIndex(({ kind }) => kind === 'exchange');
    const unseen = inView(Math.max(0, lastReply));
    this.#untried ??= setsOf(unseen.length > 0 ? unseen : inView(0));
    this.#leftOut = (!all && this.#untried.shift()) || [];
    this.fields.refused_images = [...this.#refusedBefore, ...this.#leftOut.map(({ artifact }) => artifact)];
    if (this.#leftOut.length > 0) return true;
    session.append('notice', {
      topic: 'no_images',
      text: '[You cannot see images, so they are left out. Tell the user if that matters.]',
    });
    return true;
  }
}

/** What to leave out, the least first. */
function setsOf(images: Attachment[]): Attachment[][] {
  if (images.length > combinedImages) return [...images.map((image) => [image]), images];
  const subsets: Attachment[][] = [[]];
  for (const image of images) subsets.push(...subsets.map((set) => [...set, image]));
  return subsets.slice(1).sort((a, b) => a.length - b.length);
}
