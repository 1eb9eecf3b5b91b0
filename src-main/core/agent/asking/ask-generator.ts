import { randomUUID } from 'node:crypto';
import type { Block, Data, ReplyExtras, Stage } from '#shared/events/index.ts';
import { recentWords } from '#shared/session/intent.ts';
import { fitToBudget } from '../../context/fit.ts';
import { authorOf } from '../../models/formats/history.ts';
import type { Generation, ReplyBlock } from '../../models/model.ts';
import type { Run } from '../run.ts';
import { Adaptation } from './adaptation.ts';
import { askModel } from './ask-model.ts';

/** Sends the generator its next prompt, and adapts the prompt when the server refuses it. */
export async function askGenerator(run: Run, stage: Stage): Promise<Generation & { extras: ReplyExtras }> {
  const { session, context, generator } = run;
  const { provider, model } = generator.wire;
  const adaptation = new Adaptation(run);
  for (;;) {
    // A selection or a repair has been added since the step began.
    fitToBudget(session, context);
    const started = { provider, stage, model, bytes: context.bytes, ...adaptation.fields };
    const shown = { text: '', reasoning: '' };
    try {
      const reply = await askModel(run, started, () => stream(run, stage, shown));
      adaptation.accepted();
      return { ...reply, extras: extrasOf(run, reply) };
    } catch (error) {
      if (adaptation.adaptTo(error, stage)) continue;
      if (shown.text || shown.reasoning) session.append('reply_cut', shown);
      throw error;
    }
  }
}

/** One attempt. It keeps in `shown` what it has streamed to the user. */
async function stream(
  { session, context, generator, signal }: Run,
  stage: Stage,
  shown: Data<'reply_cut'>,
): Promise<Generation> {
  const masked = (
    kind: 'answer_delta' | 'reasoning_delta',
    part: keyof typeof shown,
  ): { push(piece: string): void; end(): void } => {
    const masking = session.secrets.stream();
    shown[part] = '';
    const show = (text: string): void => {
      shown[part] += text;
      if (text) session.show(kind, { text });
    };
    return { push: (piece) => show(masking.push(piece)), end: () => show(masking.end()) };
  };
  const [answer, reasoning] = [masked('answer_delta', 'text'), masked('reasoning_delta', 'reasoning')];
  const prompt = { ...context.prompt(), asked: recentWords(session.state) };
  const reply = await generator.generate(prompt, {
    signal,
    onText: answer.push,
    onReasoning: reasoning.push,
    onProgress: (characters) => session.show('model_progress', { stage, characters }),
  });
  reasoning.end();
  answer.end();
  return reply;
}

/**
 * What the log keeps of a reply's blocks. They are signed as they are, and for the prompt that led to them. So they are
 * kept only to be read if masking changes them, or if they answered a repair, which later prompts leave out.
 */
function extrasOf(run: Run, { blocks: replied, calls }: Generation): ReplyExtras {
  if (replied.length === 0) return {};
  const { session, context, generator } = run;
  const blocks = replied.map((block) => withImageSaved(run, block));
  const intact = session.secrets.stringify([blocks, calls]) === JSON.stringify([blocks, calls]);
  if (intact && context.repairs.length === 0) return { blocks, made_by: authorOf(generator.wire) };
  return { blocks: blocks.map(({ meta: _, ...readable }) => readable) };
}

function withImageSaved({ session }: Run, { image, ...block }: ReplyBlock): Block {
  if (!image) return block;
  const bytes = Buffer.from(image.base64, 'base64');
  const artifact = session.folder.writeArtifact(`image-${randomUUID()}`, bytes, { sync: true });
  return { ...block, image: { name: 'Image', mime: image.mime, bytes: bytes.length, artifact } };
}
